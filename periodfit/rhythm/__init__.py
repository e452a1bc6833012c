"""One cycle followed through a record: its period, phase and amplitude over time."""
