"""The experiments of the two papers. `python -m benchmarks.papers --help` lists them."""
