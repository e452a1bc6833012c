"""What was periodic over the whole record: the periodogram, significance and the search."""
