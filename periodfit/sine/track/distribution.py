"""The distribution of each future row, as its quantile at any normal score, and mixtures of two."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.normal import normal_chances
from periodfit.sine.track.gates import SCORES

NODES = np.concatenate([-SCORES[::-1], [0], SCORES])
OUTER_SCORES = np.delete(NODES, len(SCORES))
STEEPEST_TAIL = 0.6
"""The most by which a quantile's log outgrows the normal one, per unit of score, as in Student's t(2)."""
GRID = np.sinh(np.linspace(-2.5, 2.5, 71))
"""The scores at which two distributions are merged."""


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
        below = np.zeros(scores.shape, np.int8)
        for node in NODES[1:-1]:
            below += scores > node
        slopes = np.diff(known, axis=0) / np.diff(NODES)[:, None]
        lines = np.array([known[:-1] - slopes * NODES[:-1, None], slopes])
        if scores.shape[1] == 1:
            intercept, slope = lines[:, below[:, 0]]
        else:
            intercept, slope = lines.reshape(2, -1).take(
                below * np.int64(len(self.median)) + np.arange(len(self.median)), 1
            )
        offsets = intercept + slope * scores
        beyond = np.nonzero(np.broadcast_to(np.abs(scores) > SCORES[-1], offsets.shape))
        offsets[beyond] = _tails(known, np.broadcast_to(scores, offsets.shape)[beyond], beyond[1])
        return self.median + offsets


def _tails(known: Floats, scores: Floats, rows: Ints) -> Floats:
    """Each tail goes on growing heavier at the pace that it has between its last two quantiles."""
    last, before = (known[np.where(scores < 0, place, -1 - place), rows] for place in (0, 1))
    ratios = (np.abs(last) + 1e-300) / (np.abs(before) + 1e-300) * SCORES[-2] / SCORES[-1]
    paces = (np.log(ratios) / (SCORES[-1] - SCORES[-2])).clip(0, STEEPEST_TAIL)
    return last * np.abs(scores) / SCORES[-1] * np.exp((np.abs(scores) - SCORES[-1]) * paces)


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
