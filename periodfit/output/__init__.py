"""Results as people and programs read them: tables, words, plots and the model file."""
