"""The level of the past: a local linear regression on block means, which never smooths across a shift.

The bandwidth is chosen by leaving out each block with its neighbours, so that short memory, such as a storm
surge, stays in the residual. The cost is O(n).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats, Ints

BLOCKS, KNOTS = 64, 256
"""The knots are so many that the kinks between them make no cycle."""
BANDWIDTHS = np.geomspace(0.8, 0.0125, 7)
"""In lengths of the series, each half of the one before."""
PREFERENCE = 1.05
"""The factor by which a narrower bandwidth must lower the error."""
RIDGE = 0.01
"""In squared bandwidths. It flattens the line where a block stands alone."""


class Level(NamedTuple):
    times: Floats
    values: Floats

    def at(self, times: Floats) -> Floats:
        return np.interp(times, self.times, self.values)


UNITY = Level(np.zeros(1), np.ones(1))
"""The gain of cycles that keep their size."""


def smooth_level(
    times: Floats, remainder: Floats, weights: Floats, shifts: Sequence[int], multiplies: bool
) -> Level:
    """`shifts` are the first rows after each. A level that `multiplies` is smoothed in its logarithm."""
    rows = np.array(shifts, np.int64)
    starts = np.union1d(
        np.searchsorted(times, np.linspace(times[0], times[-1], BLOCKS, endpoint=False)), rows
    )
    totals, when, means = np.add.reduceat(weights * [np.ones(len(times)), times, remainder], starts, axis=1)
    when, means = when / totals, means / totals
    if multiplies := multiplies and means.min() > 0:
        means = np.log(means)
    knots = np.union1d(np.linspace(times[0], times[-1], KNOTS), times[np.r_[rows - 1, rows]])
    apart = np.abs(np.arange(len(when))[:, None] - np.arange(len(when))) > 1

    def smoothed(at: Floats, bandwidths: Floats, among: Floats | Ints) -> Floats:
        stretches = [np.searchsorted(times[rows], each, side="right") for each in (at[:, None], when)]
        offsets = (when - at[:, None]) / ((np.ptp(times) or 1.0) * bandwidths[:, None, None])
        kernel = (
            among * ((stretches[0] == stretches[1]) + ROUNDING**2) / (1 + offsets**2 / 6) ** 4 + ROUNDING**4
        )
        kernel /= kernel.sum(axis=2, keepdims=True)
        middle = np.sum(kernel * offsets, axis=2, keepdims=True)
        variance = np.sum(kernel * (offsets - middle) ** 2, axis=2, keepdims=True).clip(RIDGE)
        return (kernel * (1 - middle * (offsets - middle) / variance)) @ means

    errors = np.abs(smoothed(when, BANDWIDTHS, totals * apart) - means) @ totals
    best = np.argmax(errors <= PREFERENCE * errors.min())
    values = smoothed(knots, BANDWIDTHS[[best]], totals)[0]
    return Level(knots, np.exp(values) if multiplies else values)
