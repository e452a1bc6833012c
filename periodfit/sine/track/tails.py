"""How far the noise's tails reach, out to chances much smaller than one in the record's rows.

A tail's growth at a normal score is the log of its quantile over the normal one: 0 within the 80 % band.
"""

from __future__ import annotations

import math
from functools import cache
from itertools import product
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.detect.robust import memory

NORMAL = NormalDist()
SHOULDER = NORMAL.inv_cdf(0.9)
SCORES = np.array([SHOULDER, 1.65, 1.96, 2.3, 2.7, 3.2, 3.8, 4.5, 5.3, 6.5, 8.3])
"""Where growth is tabulated. Saved models depend on them."""
CURVES = {0.5: 0.2, 1.0: 0.3, 1.6: 0.5}
"""The power of the distance past the shoulder that growth follows, and its prior.

The first suits a mix of calm and busy days, the second Laplace's tails and the third Student's.
"""
STRENGTHS = np.geomspace(0.02, 2.0, 24)
"""The growth at a chance of 0.5 %."""
IS_NORMAL = 0.55
ALIKE = 0.6
"""The prior chances that a tail is normal, and that the two tails are the same."""
EDGES = 1.7 * 1.2 ** np.arange(17)
"""Rows are only counted between these sizes, so that ties and wild rows count for no more than others."""
TOP_ROWS = 30
"""The rows that a tail is extrapolated from. Nearer in, the quantiles are those that were seen."""
INCIDENTS = 1.5
"""Episodes of a record that lie far out because something was wrong, whatever its tails."""


class _Family(NamedTuple):
    prior: Floats
    at_edges: Floats
    """Members by edges: the chance of a row beyond it."""
    log_sizes: Floats
    at_sizes: Floats


def growth_at(growth: Floats, scores: Floats) -> Floats:
    """Between the tabulated scores, growth follows Student's curve."""
    return np.interp(past_shoulder(scores), past_shoulder(SCORES), growth)


def past_shoulder(scores: Floats | float, power: float = 1.6) -> Floats:
    return np.maximum(np.abs(scores) - SHOULDER, 0) ** power


def least_widths(residual: Floats) -> Floats:
    """Below and above, the width at which a heavy tail reaches events too rare for the 80 % band."""
    scores = np.linspace(SHOULDER, NORMAL.inv_cdf(1 - min(2 / len(residual), 0.05)), 4)
    scores = np.array([-scores, scores])
    quantiles = np.quantile(residual, _chances(-scores))
    return (quantiles / (scores * np.exp(0.5 * past_shoulder(scores)))).max(axis=1)


def growths(sides: Floats) -> Floats:
    """Of each tail at `SCORES`, from two rows of residuals that have its direction and its unit.

    A short record allows many tails, and the heavier ones give far more than their share of false alarms.
    So these are not the quantiles of the likeliest tail, but of them all, weighted by their evidence.
    """
    family, rows = _processes(), sides.shape[1]
    logs = np.array([_log_likelihood(side) for side in sides])
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    likelihood /= (likelihood @ family.prior)[:, None]
    posterior = family.prior * likelihood * (ALIKE * likelihood[::-1] + 1 - ALIKE)
    neg_log_ps = -np.log(posterior @ family.at_sizes / posterior.sum(axis=1, keepdims=True))
    chances = _chances(SCORES)
    quantiles = np.array([np.interp(-np.log(chances), side, family.log_sizes) for side in neg_log_ps])
    seen, beyond = np.log(np.quantile(sides, 1 - chances, axis=1).T.clip(SHOULDER)), chances * rows
    quantiles = np.select(
        [beyond > TOP_ROWS, beyond > TOP_ROWS / 3], [seen, np.maximum(seen, quantiles)], quantiles
    )
    return np.maximum(np.maximum.accumulate(quantiles, axis=1) - np.log(SCORES), 0) * (SCORES > SHOULDER)


def _log_likelihood(side: Floats) -> Floats:
    """Of each member. The many rows near the shoulder would outvote the few that show where a tail ends."""
    beyond = np.count_nonzero(_episode_peaks(side) > EDGES[:, None], axis=1)
    far = slice(min(np.count_nonzero(beyond > TOP_ROWS), len(EDGES) - 1), None)
    incidents = min(INCIDENTS / len(side), 0.01) * np.minimum(np.sqrt(5.5 / EDGES), 1)
    chances = -np.diff((_processes().at_edges + incidents)[:, far], prepend=1, append=0)
    return np.log(chances) @ -np.diff(beyond[far], prepend=len(side), append=0)


def _episode_peaks(side: Floats) -> Floats:
    """Rows that move together count once: a storm sets off one alert, however many rows it lasts."""
    red = min(memory(side.clip(-3, 3)), 0.99)
    length = max(min(round((1 + red) / (1 - red)), len(side) // 50), 1)
    return np.maximum.reduceat(side, np.arange(0, len(side), length))


def _chances(scores: Floats) -> Floats:
    """Of a normal variable beyond each score."""
    return np.vectorize(math.erfc)(scores / math.sqrt(2)) / 2


@cache
def _processes() -> _Family:
    scores, priors = np.linspace(1, 12, 221), STRENGTHS / (STRENGTHS + 0.25) ** 4
    members = [(0 * scores, IS_NORMAL)] + [
        (
            strength * past_shoulder(scores, power) / past_shoulder(2.576, power),
            (1 - IS_NORMAL) * share * prior,
        )
        for (power, share), (strength, prior) in product(
            CURVES.items(), zip(STRENGTHS, priors / priors.sum(), strict=True)
        )
    ]
    log_sizes, log_chances = np.log(SHOULDER) + np.linspace(0, 3.5, 200) ** 2, np.log(_chances(scores))

    def beyond(log_sizes: Floats) -> Floats:
        return np.exp([np.interp(log_sizes, np.log(scores) + growth, log_chances) for growth, _ in members])

    return _Family(
        np.array([prior for _, prior in members]), beyond(np.log(EDGES)), log_sizes, beyond(log_sizes)
    )
