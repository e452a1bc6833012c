"""Fourier sums, the lattice, the design's columns and generalised least squares."""
