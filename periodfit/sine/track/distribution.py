"""The distribution of each future row, as its quantile at any normal score, and mixtures of two."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.track.gates import SCORES

NODES = np.concatenate([-SCORES[::-1], [0], SCORES])
OUTER_SCORES = np.delete(NODES, len(SCORES))
STEEPEST_TAIL = 0.6
"""The most by which a quantile's log outgrows the normal one, per unit of score, as in Student's t(2)."""
GRID = np.sinh(np.linspace(-2.5, 2.5, 71))
"""The scores at which two distributions are merged."""


def normal_chances(scores: Floats) -> Floats:
    """Of a standard normal variable lying below each score."""
    return np.vectorize(math.erfc, otypes=[float])(-scores / math.sqrt(2)) / 2


@dataclass(frozen=True)
class Distribution:
    median: Floats
    offsets: Floats
    """The quantiles at −SCORES and SCORES, less the median, × rows."""

    @property
    def deviations(self) -> Floats:
        """Those of normal rows with the same 80 % band."""
        return (self.offsets[-3] - self.offsets[2]) / (2 * SCORES[1])

    def at(self, scores: Floats) -> Floats:
        """`scores` is some × rows, or some × 1. Linear between the known quantiles."""
        known = np.insert(self.offsets, len(SCORES), 0, axis=0)
        places = np.interp(scores, NODES, np.arange(len(NODES)))
        below = np.minimum(places.astype(np.int64), len(NODES) - 2)
        if scores.shape[1] == 1:
            lower, upper = known[below[:, 0]], known[below[:, 0] + 1]
        else:
            lower, upper = np.take_along_axis(known, below, 0), np.take_along_axis(known, below + 1, 0)
        offsets = lower + (places - below) * (upper - lower)
        if (beyond := np.maximum(np.abs(scores) - SCORES[-1], 0)).any():
            # Each tail goes on growing heavier at the pace that it has between its last two quantiles.
            ratios = (
                (np.abs(known[[0, -1]]) + 1e-300)
                / (np.abs(known[[1, -2]]) + 1e-300)
                * SCORES[-2]
                / SCORES[-1]
            )
            paces = (np.log(ratios) / (SCORES[-1] - SCORES[-2])).clip(0, STEEPEST_TAIL)
            offsets *= (1 + beyond / SCORES[-1]) * np.exp(beyond * np.where(scores < 0, *paces))
        return self.median + offsets


def mixture(first: Distribution, second: Distribution, chance: Floats, probabilities: Floats) -> Floats:
    """Probabilities × rows: the quantiles when `second` holds with this chance, and otherwise `first`."""
    masses = np.diff(normal_chances((GRID[1:] + GRID[:-1]) / 2), prepend=0, append=1)[:, None]
    values = np.concatenate([first.at(GRID[:, None]), second.at(GRID[:, None])]).T
    order = np.argsort(values, axis=1)
    masses = np.take_along_axis(np.concatenate([masses * (1 - chance), masses * chance]).T, order, 1)
    values, reached = np.take_along_axis(values, order, 1), masses.cumsum(axis=1) - masses / 2
    rows, quantiles = np.arange(len(values)), np.empty((len(probabilities), len(values)))
    for quantile, probability in zip(quantiles, probabilities, strict=True):
        above = np.count_nonzero(reached < probability, axis=1).clip(1, values.shape[1] - 1)
        low, high = reached[rows, above - 1], reached[rows, above]
        share = ((probability - low) / (high - low + 1e-300)).clip(0, 1)
        quantile[:] = values[rows, above - 1] + share * (values[rows, above] - values[rows, above - 1])
    return quantiles
