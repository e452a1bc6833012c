"""What is decided once about a series, robustly, for all stages: its scale, outliers, shifts and level."""
