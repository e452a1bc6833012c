"""How heavy the noise's tails are, far beyond the largest row that was seen."""

from __future__ import annotations

from functools import cache
from statistics import NormalDist

import numpy as np

from periodfit.forecast.protocol import Floats

NORMAL = NormalDist()
SHOULDER = NORMAL.inv_cdf(0.9)
WEIGHTS = np.linspace(0, 0.5, 26)
"""0 is the normal distribution, and 0.27 about Student's t with 4 degrees of freedom."""
PRIOR = np.r_[0.6, 0.4 * np.exp(-WEIGHTS[1:] / 0.08) / np.exp(-WEIGHTS[1:] / 0.08).sum()]
EDGES = np.array([1.7, 2.1, 2.6, 3.2, 4.0, 5.5])
"""Rows are only counted between these sizes, so that ties and wild rows count for no more than others."""
INCIDENTS = 1.5
"""Rows of a record that lie past the last edge because something was wrong, whatever its tails."""
ALIKE = 0.6
"""The prior chance that both tails have one weight."""
ALERT_SCORE = 4.0
"""The normal score at which the tails are to be right: that of an alert on a day of hourly rows."""

_SCORES = np.linspace(0, 8, 161)
_LOG_CHANCES = np.log([NORMAL.cdf(-score) for score in _SCORES])


def stretched(weight: Floats | float, score: Floats | float) -> Floats:
    """A quantile over the normal one: 1 within the 80 % band, then between Laplace's and Student's."""
    return np.exp(weight * np.maximum(np.abs(score) - SHOULDER, 0) ** 1.6)


def least_widths(residual: Floats) -> Floats:
    """Below and above, the width at which the heaviest tail reaches events too rare for the 80 % band."""
    scores = np.linspace(SHOULDER, max(NORMAL.inv_cdf(1 - min(2 / len(residual), 0.05)), SHOULDER), 4)
    scores = np.array([-scores, scores])
    quantiles = np.quantile(residual, np.vectorize(NORMAL.cdf)(scores))
    return (quantiles / (scores * stretched(WEIGHTS[-1], scores))).max(axis=1)


def tail_weights(sides: Floats) -> Floats:
    """The weight of each tail, from two rows of residuals that have its direction and its unit.

    A short record allows many weights, and the heavier ones give far more than their share of false alarms.
    So the result is not the likeliest weight, but the one whose alert level all of them together respect.
    """
    rows = sides.shape[1]
    beyond = (sides[:, :, None] > EDGES).sum(axis=1)
    counts = -np.diff(beyond, prepend=rows, append=0)
    chances, alerts = _tables()
    chances = -np.diff(chances + min(INCIDENTS / rows, 0.003), prepend=1, append=0)
    logs = counts @ np.log(chances).T
    likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
    likelihood /= (likelihood @ PRIOR)[:, None]
    posterior = PRIOR * likelihood * (ALIKE * likelihood[::-1] + 1 - ALIKE)
    alarms = np.log(posterior @ alerts / posterior.sum(axis=1, keepdims=True) / NORMAL.cdf(-ALERT_SCORE))
    return np.array([np.interp(0, -side, WEIGHTS) for side in alarms])


@cache
def _tables() -> tuple[Floats, Floats]:
    """Under each weight, the chance of a row beyond each edge, and beyond each weight's alert level."""
    sizes = np.r_[EDGES, ALERT_SCORE * stretched(WEIGHTS, ALERT_SCORE)]
    logs = [np.interp(sizes, _SCORES * stretched(weight, _SCORES), _LOG_CHANCES) for weight in WEIGHTS]
    edges, alerts = np.split(np.exp(logs), [len(EDGES)], axis=1)
    return edges, alerts
