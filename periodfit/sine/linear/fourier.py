"""Fourier sums S(f) = Σ y · e^{−2πi·f·t} over the rows, and their transpose.

For K frequencies on a grid they are two matrix products, O(nK) with O(K√n) sines. Off a grid they are a
matrix when small, and otherwise a non-uniform FFT, O(n + F log F) for a band of F cycles per record.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periodfit.core.arrays import Complexes, Floats, Ints
from periodfit.core.grid import grid_rate
from periodfit.sine.linear import nufft

TAU = 2 * np.pi
DIRECT_CELLS = 1_000_000
"""The rows × frequencies product up to which a matrix is always quicker than a fast transform."""
SAMPLE = 20_000
"""Rows enough for a quantile, or for a preconditioner."""
SPARSEST_GRID = 8
"""Places per row, past which a sum over the grid is slower than one over the rows."""
GRID_FREQUENCIES = 3000
"""Past this many frequencies a fast transform beats the matrix products on a grid."""


def thinned(values: NDArray[Any]) -> NDArray[Any]:
    """A fixed sample of a long series, at irregular steps so that no cycle can hide between them."""
    if len(values) <= SAMPLE:
        return values
    return values[
        ((np.arange(SAMPLE) + np.random.default_rng(0).random(SAMPLE)) * (len(values) / SAMPLE)).astype(int)
    ]


def phasors(turns: Floats) -> Complexes:
    """e^{2πi·turns}. Whole turns are removed first, which is both faster and more exact."""
    angle = TAU * (turns - np.rint(turns))
    result = np.empty(angle.shape, complex)
    np.cos(angle, out=result.real)
    np.sin(angle, out=result.imag)
    return result


class Clock:
    """The rows' times on one clock. If they lie on a grid that is not too empty, `step` is its spacing."""

    def __init__(self, t: Floats) -> None:
        self.t = t
        self.step: float | None = None
        self.start = float(t.min())
        self.size = len(t)
        self.slots: Ints | None = None
        """Each row's place on the grid; None when the rows are the grid itself."""
        self._place_on_grid()

    def _place_on_grid(self) -> None:
        span = self.t.max() - self.start
        rate = grid_rate(np.diff(self.t[-4096:]), share=1.0)
        if rate is None or span * rate > SPARSEST_GRID * len(self.t):
            return
        steps = round(span * rate)
        places = (self.t - self.start) * (steps / span)
        slots = np.rint(places)
        places -= slots
        if max(places.max(), -places.min()) < 1e-5:
            self.step, self.size = float(span / steps), steps + 1
            if self.size != len(slots) or (np.diff(slots) != 1).any():
                self.slots = slots.astype(np.int64)

    @cached_property
    def nearly_full(self) -> bool:
        """Whether all but a few places on the grid have exactly one row."""
        return self.slots is None or bool(np.abs(np.bincount(self.slots) - 1).mean() < 0.02)

    def on_grid(self, values: Floats) -> Floats:
        return values if self.slots is None else np.bincount(self.slots, values, self.size).astype(float)


class Waves:
    """The matrix e^{2πi·f·t} of rows by frequencies, applied in whichever way is cheapest."""

    def __init__(self, clock: Clock, frequencies: Floats) -> None:
        self.clock, self.frequencies = clock, frequencies
        rows, count = len(clock.t), len(frequencies)
        self._gridded = clock.step is not None and rows > 32 and count <= GRID_FREQUENCIES

    @cached_property
    def _direct(self) -> bool:
        """A fast transform's grid grows with the cycles that it spans, however few the rows."""
        rows, count = len(self.clock.t), len(self.frequencies)
        if rows * count <= DIRECT_CELLS or count <= 2:
            return True
        cycles = float(np.ptp(self.clock.t) * np.ptp(self.frequencies))
        return rows * count < min(5 * cycles, 10 * DIRECT_CELLS)

    @cached_property
    def _factors(self) -> tuple[Complexes, Complexes]:
        """On a grid, slot a·w + b has the phasor coarse[a]·fine[b]: a sum becomes a matrix product."""
        size, step = self.clock.size, self.clock.step or 0.0
        width = math.isqrt(size - 1) + 1
        coarse = _progression(self.clock.start, step * width, -(-size // width), self.frequencies)
        return coarse, _progression(0.0, step, width, self.frequencies)

    @cached_property
    def matrix(self) -> Complexes:
        """Rows by frequencies."""
        if not self._gridded:
            return phasors(np.outer(self.clock.t, self.frequencies))
        coarse, fine = self._factors
        whole = (coarse[:, None] * fine).reshape(-1, len(self.frequencies))
        return whole[: self.clock.size] if self.clock.slots is None else whole[self.clock.slots]

    def sums(self, values: Floats) -> Complexes:
        """Σ values · e^{−2πi·f·t} at each frequency."""
        if self._gridded:
            coarse, fine = self._factors
            grid = self.clock.on_grid(values)
            whole = len(grid) // len(fine)
            cut = whole * len(fine)
            inner = (grid[:cut].reshape(whole, -1) @ fine.view(float)).view(complex)
            total = np.einsum("ak,ak->k", inner, coarse[:whole])
            return np.conj(total + coarse[-1] * (grid[cut:] @ fine[: len(grid) - cut]))
        if self._direct:
            return np.conj((values @ self.matrix.view(float)).view(complex))
        return self._analysis(values.astype(complex))

    def synthesise(self, amplitudes: Complexes) -> Floats:
        """Re Σ amplitudes · e^{2πi·f·t} at each row."""
        if self._gridded:
            coarse, fine = self._factors
            grid = (np.conj(coarse * amplitudes).view(float) @ fine.view(float).T).ravel()
            return grid[: self.clock.size] if self.clock.slots is None else grid[self.clock.slots]
        if self._direct:
            return self.matrix.view(float) @ np.conj(amplitudes).view(float)
        return self._synthesis(np.ascontiguousarray(amplitudes)).real.copy()

    @cached_property
    def _analysis(self) -> nufft.Transform:
        return nufft.to_points(self.clock.t, self.frequencies, -1)

    @cached_property
    def _synthesis(self) -> nufft.Transform:
        return nufft.to_points(self.frequencies, self.clock.t, 1)


def _progression(start: float, step: float, count: int, frequencies: Floats) -> Complexes:
    """Phasors at `count` even steps, from about 2√count sines per frequency."""
    width = math.isqrt(count - 1) + 1
    outer = phasors(np.outer(start + step * width * np.arange(-(-count // width)), frequencies))
    inner = phasors(np.outer(step * np.arange(width), frequencies))
    return (outer[:, None] * inner).reshape(-1, len(frequencies))[:count]


def window(clock: Clock, frequencies: Floats) -> Complexes:
    """The mean of e^{−2πi·f·t} over the rows: how a line leaks to frequencies that far from it."""
    if clock.step is not None and clock.nearly_full:
        wraps = np.rint(frequencies * clock.step)
        rest = frequencies * clock.step - wraps
        turns = wraps * (clock.start / clock.step) + rest * (clock.start / clock.step + (clock.size - 1) / 2)
        return np.sinc(rest * clock.size) / np.sinc(rest) * phasors(-turns)
    sample = clock if len(clock.t) < 10 * SAMPLE else Clock(thinned(clock.t))
    sums = Waves(sample, frequencies.ravel()).sums(np.full(len(sample.t), 1 / len(sample.t)))
    return sums.reshape(frequencies.shape)


class Sweep:
    """Fourier sums at every multiple of `spacing` from 0 to `top`. The times span at most 1."""

    def __init__(self, clock: Clock, top: float, oversampling: float) -> None:
        self._clock = clock
        self._plan: nufft.Transform | None = None
        if clock.step is not None and top * clock.step < 0.501:
            self._length = _smooth_length(max(oversampling / clock.step, clock.size))
            self.spacing = 1 / (self._length * clock.step)
            self.count = min(int(top / self.spacing) + 2, self._length // 2 + 1)
            return
        self.spacing = 1 / oversampling
        self.count = int(top / self.spacing) + 2
        # The transform's modes are centred on zero; a carrier moves them up to start there.
        self._carrier = phasors(-(self.count // 2) * self.spacing * clock.t)
        self._plan = nufft.to_modes(TAU * self.spacing * clock.t, self.count, 1e-5)

    def power(self, values: Floats) -> Floats:
        """|Σ values · e^{−2πi·f·t}|² at each frequency."""
        if self._plan is None:
            sums = np.fft.rfft(self._clock.on_grid(values), self._length)[: self.count]
        else:
            sums = self._plan(values * self._carrier)
        parts = sums.view(float)
        np.square(parts, out=parts)
        return parts[::2] + parts[1::2]


def _smooth_length(least: float) -> int:
    """An even length of at least `least` that the FFT is quick at."""
    return min(odd * 2 ** max(1, math.ceil(math.log2(least / odd))) for odd in (1, 3, 5, 9, 15, 25, 45))
