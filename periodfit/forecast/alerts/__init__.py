"""Find the rows and the stretches of new data that a fitted model did not expect."""
