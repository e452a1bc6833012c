"""Row-to-row noise: an Ornstein–Uhlenbeck process plus white noise, exact and O(n) at any spacing.

Subtracting from each row its decayed predecessor leaves a tridiagonal covariance, so one LAPACK
factorisation gives the likelihood, the innovations and every solve.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.linalg import lapack

from periodfit.core.arrays import TINY, Floats

FITTED_ROWS = 4096
SMALLEST_VARIANCE = 1e-30
"""Of values with unit spread: rounding error."""
LEAST_GAIN = 3.0
"""The log likelihood that memory must add before it is believed."""

Point = tuple[float, float]


@dataclass(frozen=True)
class Noise:
    gaps: Floats
    white: float
    red: float = 0.0
    memory: float = 1.0
    """The red part's time constant."""
    shape: Floats | None = None
    """Each row's white variance over the typical one."""
    errors: Floats | None = None
    """The rows' stated standard errors."""

    @cached_property
    def _factor(self) -> tuple[Floats, Floats, Floats]:
        decay = np.exp(self.gaps * (-1 / self.memory))
        white = np.full(len(decay) + 1, self.white) if self.shape is None else self.white * self.shape
        beside = -decay * white[:-1]
        diagonal = white + self.red
        diagonal[1:] -= decay * (beside + self.red * decay)
        pivots, multipliers, _ = lapack.dpttrf(diagonal, beside, overwrite_d=True, overwrite_e=True)
        return decay, pivots, multipliers

    def head(self, rows: int) -> Noise:
        if rows > len(self.gaps):
            return self
        return replace(
            self, gaps=self.gaps[: rows - 1], shape=None if self.shape is None else self.shape[:rows]
        )

    def _differenced(self, values: Floats) -> Floats:
        result = values.copy()
        result[..., 1:] -= self._factor[0] * values[..., :-1]
        return result

    def solve(self, values: Floats) -> Floats:
        """The inverse covariance times a series, or times each row of a matrix of series."""
        if not self.red:
            return values / (self.white if self.shape is None else self.white * self.shape)
        decay, pivots, multipliers = self._factor
        solved = lapack.dpttrs(pivots, multipliers, self._differenced(values).T, overwrite_b=True)[0].T
        solved[..., :-1] -= decay * solved[..., 1:]
        return solved

    def innovations(self, values: Floats) -> tuple[Floats, Floats]:
        """Each row's error when forecast from the rows before it, and that error's variance."""
        _, pivots, multipliers = self._factor
        band = np.ones((2, len(values)), order="F")
        band[1, :-1] = multipliers
        return lapack.dtbtrs(band, self._differenced(values), uplo="L", diag="U")[0], pivots

    def cost_and_scale(self, values: Floats) -> tuple[float, float]:
        """Minus the log likelihood, once the variances are multiplied by the scale that suits the values."""
        _, pivots, multipliers = self._factor
        changes = self._differenced(values)
        scale = float(changes @ lapack.dpttrs(pivots, multipliers, changes)[0]) / len(values)
        return 0.5 * (len(values) * math.log(scale + TINY) + float(np.log(pivots).sum())), scale

    def last_state(self, values: Floats) -> float:
        """The red part at the last row."""
        white = self.white * (1.0 if self.shape is None else self.shape[-1])
        errors, variances = self.innovations(values)
        return float(values[-1] - white / variances[-1] * errors[-1])

    @cached_property
    def _typical_rows(self) -> tuple[Floats, Floats]:
        """A few dozen gaps that stand for them all, and the share of each."""
        gaps = np.sort(self.gaps[:: max(1, len(self.gaps) // 2000) | 1])
        if gaps[0] > 0.99 * gaps[-1]:
            return gaps[:1], np.ones(1)
        picked = gaps[((np.arange(32) + 0.5) * len(gaps) / 32).astype(int)]
        return picked, np.full(32, 1 / 32)

    def information(self, frequencies: Floats) -> Floats:
        """eᴴC⁻¹e of the phasor at each frequency: exact on a long even grid, else approximate."""
        rows = len(self.gaps) + 1
        white = self.white if self.shape is None else self.white / np.mean(1 / self.shape)
        if not self.red:
            return np.full(len(frequencies), rows / white)
        gaps, shares = self._typical_rows
        loss = -np.expm1(-gaps / self.memory)
        passed = loss**2 + 4 * (1 - loss) * np.sin(np.pi * np.outer(frequencies, gaps)) ** 2
        each = passed / (self.red * loss * (2 - loss) + white * passed + TINY)
        return rows * (each @ shares) + 1 / (self.red + white)


def fit_noise(t: Floats, gaps: Floats, residual: Floats, errors: Floats | None, start: Noise | None) -> Noise:
    """The maximum-likelihood noise of a residual. `errors` are the rows' stated standard errors."""
    shape = (
        None if errors is None else _row_variances(errors, start.white if start else float(residual.var()))
    )
    rows = _sample(len(t))
    values = residual[rows]
    kept_gaps, kept_shape = np.diff(t[rows]), None if shape is None else shape[rows]
    flat = float(np.mean(values**2 if kept_shape is None else values**2 / kept_shape))
    if len(values) < 8 or flat < 1e4 * SMALLEST_VARIANCE:
        return Noise(gaps, max(flat, SMALLEST_VARIANCE), shape=shape, errors=errors)
    cost, best = _likeliest(kept_gaps, kept_shape, values, start)
    white_cost = 0.5 * (len(values) * np.log(flat) + (0 if kept_shape is None else np.log(kept_shape).sum()))
    if cost < white_cost - LEAST_GAIN:
        return replace(best, gaps=gaps, shape=shape, errors=errors)
    return Noise(gaps, flat, shape=shape, errors=errors)


def _likeliest(
    gaps: Floats, shape: Floats | None, values: Floats, start: Noise | None
) -> tuple[float, Noise]:
    """Minus the log likelihood, and its noise.

    A compass search over (log memory in gaps, log of the red innovation over the white variance).
    """
    gap = float(np.median(gaps[gaps > 0]))

    def clamped(point: Point) -> Point:
        memory = min(gap * math.exp(max(point[0], -1.0)), 3.0)
        return math.exp(min(max(point[1], -14), 7)) / -math.expm1(-2 * gap / memory), memory

    @cache
    def cost_and_scale(red: float, memory: float) -> tuple[float, float]:
        return Noise(gaps, 1.0, red, memory, shape).cost_and_scale(values)

    def cost(point: Point) -> float:
        return cost_and_scale(*clamped(point))[0]

    starts = [(1.0, -1.0), (2.0, 3.0), (4.0, -4.0), (6.0, 1.0)]
    if start is not None and start.red:
        innovation = start.red * -math.expm1(-2 * gap / start.memory)
        starts = [starts[0], (math.log(start.memory / gap), math.log(innovation / start.white))]
    best = min(starts, key=cost)
    # From the last fit's own optimum, only a short way is left to go.
    for stride in (0.8, 0.4) if start is not None and start.red and best == starts[1] else (1.6, 0.8, 0.4):
        for _ in range(8):
            moves, bar = ((stride, 0), (-stride, 0), (0, stride), (0, -stride)), cost(best) - 0.3
            around = ((round(best[0] + a, 6), round(best[1] + b, 6)) for a, b in moves)
            better = next((point for point in around if cost(point) < bar), None)
            if better is None:
                break
            best = better
    red, memory = clamped(best)
    least, scale = cost_and_scale(red, memory)
    return least, Noise(gaps, scale, scale * red, memory, shape)


def _row_variances(errors: Floats, white: float) -> Floats:
    """Stated errors plus the scatter that they leave unexplained, over the typical sum."""
    typical = np.median(errors) ** 2
    variances = errors**2 + max(white - typical, 0.02 * typical)
    return variances / np.median(variances)


def _sample(rows: int) -> slice | np.ndarray:
    """All the rows, or runs of them spread over a long record."""
    if rows <= FITTED_ROWS:
        return slice(None)
    run = FITTED_ROWS // 16
    return (np.linspace(0, rows - run, 16).astype(int)[:, None] + np.arange(run)).ravel()
