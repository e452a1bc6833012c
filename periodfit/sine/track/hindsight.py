"""The fitted past: a smooth level that steps where the series did, under the detected cycles.

The level is a local linear regression on block means, whose bandwidth is chosen by leaving out each block
with its neighbours, so that short memory stays in the residual.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.normal import normal_chances
from periodfit.sine.track.distribution import NODES
from periodfit.sine.track.history import History
from periodfit.sine.track.regimes import Regimes
from periodfit.sine.track.seasons import LEAST_GAIN

BLOCKS = 64
BANDWIDTHS = np.array([30, 0.3, 0.12, 0.05, 0.025, 0.012])
"""In record lengths, the smoothest first."""
PREFERENCE = 1.05
"""The factor by which a narrower bandwidth must lower the error."""


@dataclass(frozen=True)
class Hindsight:
    knots: Floats
    levels: Floats
    offsets: Floats
    """Of the residual's quantiles, as in `Distribution`."""
    exponent: float

    @classmethod
    def of(cls, history: History, regimes: Regimes, exponent: float) -> Hindsight:
        usual = ~regimes.in_episodes(history.positions, ongoing=False)
        t, weights = history.positions[usual], history.weights[usual]
        shifts = [change for change in regimes.changes if change.kind == "shift"]

        def stepped(positions: Floats) -> Floats:
            return sum((shift.size * (positions >= shift.start) for shift in shifts), 0 * positions)

        x = (history.remainder - regimes.glitches)[usual]
        starts = np.unique(np.searchsorted(t, np.linspace(t[0], t[-1], BLOCKS, endpoint=False)))
        totals, when, means = np.add.reduceat(
            np.array([weights, weights * t, weights * (x - stepped(t))]), starts, 1
        )
        edges = [shift.start - side for shift in shifts for side in (0, 0.5)]
        knots = np.unique([*np.linspace(t[0], t[-1] + 0.5, 2 * BLOCKS), *edges])
        span = history.span
        levels = _smoothed(when / totals / span, means / totals, totals, knots / span) + stepped(knots)
        residual = (x - np.interp(t, knots, levels))[-history.periods.window :]
        offsets = np.delete(
            np.quantile(residual, normal_chances(NODES)) - np.median(residual), len(NODES) // 2
        )
        return cls(knots, levels, offsets, exponent if levels[-1] > 0 else 0.0)

    def at(self, positions: Floats) -> tuple[Floats, Floats]:
        """The level, and the size of the cycles and the noise there."""
        level = np.interp(positions, self.knots, self.levels)
        relative = np.maximum(level / self.levels[-1], LEAST_GAIN) if self.exponent else np.ones(len(level))
        return level, relative**self.exponent


def _smoothed(t: Floats, values: Floats, weights: Floats, at: Floats) -> Floats:
    best, least = BANDWIDTHS[0], np.inf
    apart = np.abs(np.arange(len(t))[:, None] - np.arange(len(t))) > 1
    for bandwidth in BANDWIDTHS if len(t) >= 8 else ():
        error = float(np.abs(_local_line(t, values, weights * apart, t, bandwidth) - values) @ weights)
        if error * PREFERENCE < least:
            best, least = bandwidth, error
    return _local_line(t, values, weights, at, best)


def _local_line(t: Floats, values: Floats, weights: Floats, at: Floats, bandwidth: float) -> Floats:
    offsets = t - at[:, None]
    kernel = weights / (1 + (offsets / bandwidth) ** 2 / 6) ** 4
    kernel /= kernel.sum(axis=1, keepdims=True)
    middle = np.sum(kernel * offsets, axis=1)
    centred = offsets - middle[:, None]
    variance = np.maximum(np.sum(kernel * centred**2, axis=1), 0.01 * min(bandwidth, 0.3) ** 2)
    return kernel @ values - middle * ((kernel * centred) @ (values - values[0])) / variance
