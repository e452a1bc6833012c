"""From a file or a DataFrame to a series on a calendar, and on to its future times."""
