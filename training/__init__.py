"""How the gate of the mixture of experts is trained: `python -m training`."""
