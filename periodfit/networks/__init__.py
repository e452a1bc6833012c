"""Everything on torch: activations, architectures and one training loop."""
