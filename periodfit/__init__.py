"""Find the cycles in a time series and forecast far ahead."""
