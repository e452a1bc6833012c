"""A series' calendar: its cadence, zone, future rows and holidays."""
