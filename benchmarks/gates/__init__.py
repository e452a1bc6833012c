"""How the weights of the causal model's gates are learned: `python -m benchmarks.gates`."""
