"""What holds now: the model that forecasts, given the cycles that were detected."""
