"""The default solver of the sine network: Fourier sums, lattice, noise, search and slow part."""
