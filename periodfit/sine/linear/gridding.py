"""Non-uniform fast Fourier transforms by gridding, on NumPy and SciPy alone.

Each point is smeared over w cells of a grid by the Kaiser–Bessel kernel sinh(β·√(1 − z²)) / √(1 − z²), the
grid gets an FFT, and the result is divided by the kernel's own transform, π·I₀(√(β² − k²)). Each cell of
w buys about a digit. For n points and m cells, a transform costs O(n·w + m·log m).
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy import fft, sparse, special

from periodfit.core.arrays import Complexes, Floats

OVERSAMPLING = 2
"""The cells of the grid for each mode, which keeps the kernel's aliases clear of the modes."""


class Kernel:
    def __init__(self, tolerance: float) -> None:
        self.width = math.ceil(-math.log10(tolerance)) + 2
        self.beta = np.pi * self.width * (1 - 0.5 / OVERSAMPLING)

    def matrix(self, places: Floats, cells: int) -> sparse.csr_array:
        """Points by cells of a circular grid. `places` are in cells."""
        reached = np.ceil(places - self.width / 2)[:, None] + np.arange(self.width)
        root = np.sqrt(np.maximum(1 - np.square((reached - places[:, None]) * (2 / self.width)), 1e-30))
        weights, columns = np.sinh(self.beta * root) / root, reached.astype(np.int64) % cells
        starts = self.width * np.arange(len(places) + 1)
        return sparse.csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(places), cells))

    def transform(self, frequencies: Floats) -> Floats:
        """At these radians per cell."""
        half = self.width / 2
        return half * np.pi * special.i0(np.sqrt(self.beta**2 - np.square(half * frequencies)))

    def grid(self, count: int) -> tuple[int, Floats]:
        """The cells that `count` modes need, and the kernel's transform at those modes."""
        cells = fft.next_fast_len(OVERSAMPLING * count)
        return cells, self.transform((np.arange(count) - count // 2) * (2 * np.pi / cells))


def to_modes(angles: Floats, count: int, tolerance: float) -> Callable[[Complexes], Complexes]:
    """As `nufft.to_modes`."""
    kernel = Kernel(tolerance)
    cells, gains = kernel.grid(count)
    smear = kernel.matrix(angles * (cells / (2 * np.pi)), cells).T
    return lambda values: np.roll(fft.fft(_times(smear, values)), count // 2)[:count] / gains


def to_points(sources: Floats, targets: Floats, tolerance: float) -> Callable[[Complexes], Complexes]:
    """c ↦ Σⱼ cⱼ·exp(i·target·sourceⱼ). The smeared sources are the modes of a series, read at the targets."""
    kernel = Kernel(tolerance)
    source_centre, target_centre = ((points.min() + points.max()) / 2 for points in (sources, targets))
    x, s = sources - source_centre, targets - target_centre
    step = np.pi / OVERSAMPLING / (np.abs(s).max() or 1 / (np.abs(x).max() or 1))
    middle = math.ceil(np.abs(x).max() / step) + kernel.width
    cells, gains = kernel.grid(2 * middle)
    smear = kernel.matrix(x / step + middle, 2 * middle).T
    read = kernel.matrix(s * (step * cells / (2 * np.pi)), cells)
    before = np.exp(1j * target_centre * x)
    after = np.exp(1j * source_centre * targets) / kernel.transform(s * step)

    def transform(values: Complexes) -> Complexes:
        modes = np.pad(_times(smear, values * before) / gains, (0, cells - 2 * middle))
        return _times(read, fft.ifft(np.roll(modes, -middle), norm="forward")) * after

    return transform


def _times(matrix: sparse.sparray, vector: Complexes) -> Complexes:
    """The real and imaginary parts side by side, which spares SciPy a complex copy of the matrix."""
    return (matrix @ vector.view(float).reshape(-1, 2)).view(complex).ravel()
