"""The distribution of each future row, as its quantile at any normal score z.

    quantile(z) = median + Σ amplitudeⱼ · shapeⱼ(z)

Every shape rises with z and is zero on one side of the median, and no amplitude is negative, so quantiles
never cross. The shapes are ramps, a heavy tail, and the quantiles of the series' own residuals.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.core.normal import normal_chances, normal_quantiles

FARTHEST, SCORES_PER_UNIT = 9, 16
SCORES = np.arange(FARTHEST * SCORES_PER_UNIT + 1) / SCORES_PER_UNIT
"""The normal scores on one side at which the shapes are tabulated."""
MASSES = np.exp(-(SCORES**2) / 2) / (np.sqrt(2 * np.pi) * SCORES_PER_UNIT)
"""The probability of each."""
RAMP_STARTS = normal_quantiles([0.5, 0.7, 0.9, 0.975])
_PAST = np.maximum(SCORES - RAMP_STARTS[:, None], 0)
FIXED_SHAPES = np.vstack([-np.diff(_PAST, axis=0, append=0), _PAST[-1] ** 2])
"""The ramps add up to the normal distribution's quantiles."""
RESIDUALS, SHAPES = len(FIXED_SHAPES), len(FIXED_SHAPES) + 1
_PROBABILITIES = normal_chances(np.array([-SCORES, SCORES]))
MERGED_SCORES = np.sinh(np.linspace(-2.5, 2.5, 71))
"""Those at which two distributions are merged."""


def shapes_of(residuals: Floats) -> Floats:
    """Return sides × SHAPES × SCORES, as distances from the median. The lower side comes first."""
    places = _PROBABILITIES * len(residuals) - 0.5
    quantiles = np.interp(places, np.arange(len(residuals)), np.sort(residuals))
    return np.array([np.vstack([FIXED_SHAPES, np.abs(side - side[0])]) for side in quantiles])


class Distribution(NamedTuple):
    median: Floats
    amplitudes: Floats
    """Sides × SHAPES × rows."""
    shapes: Floats

    def at(self, scores: Floats) -> Floats:
        """Return the quantiles at scores that are some × rows, or some × 1."""
        places = np.minimum(np.abs(scores) * SCORES_PER_UNIT, len(SCORES) - 2)
        below, upper = places.astype(np.int64), scores > 0
        fractions, below = places - below, below + upper * len(SCORES)
        total = np.zeros(np.broadcast_shapes(scores.shape, self.median.shape))
        for shape, amplitudes in zip(
            np.hstack(tuple(self.shapes)), self.amplitudes.swapaxes(0, 1), strict=True
        ):
            heights = shape.take(below) + fractions * np.diff(shape).take(below)
            total += heights * np.where(upper, amplitudes[1], -amplitudes[0])
        return self.median + total


def merged(first: Distribution, second: Distribution, share: Floats, probabilities: Floats) -> Floats:
    """Return probabilities × rows: the quantiles if `second` holds with this probability, else `first`."""
    edges = normal_chances((MERGED_SCORES[1:] + MERGED_SCORES[:-1]) / 2)
    masses = np.diff(edges, prepend=0, append=1)[:, None]
    values = np.concatenate([each.at(MERGED_SCORES[:, None]) for each in (first, second)])
    order = np.argsort(values, axis=0)
    masses = np.take_along_axis(np.concatenate([masses * (1 - share), masses * share]), order, 0)
    values, reached = np.take_along_axis(values, order, 0), masses.cumsum(axis=0) - masses / 2
    above = np.count_nonzero(reached < probabilities[:, None, None], axis=1).clip(1, len(values) - 1)
    (low, high), (start, end) = (
        [np.take_along_axis(each, above - step, 0) for step in (1, 0)] for each in (reached, values)
    )
    return start + (end - start) * ((probabilities[:, None] - low) / (high - low + TINY)).clip(0, 1)
