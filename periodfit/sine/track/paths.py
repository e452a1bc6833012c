"""The normal scores of joint draws of the future: a Gaussian copula for the forecast's own quantiles.

    score(h) ∝ Σ ψⱼ · ε(h − j) + random walk(h) + error of the level

ψ is the autoregression's response to a shock. The walk holds what long means vary by beyond that. Each score
is scaled to unit variance. The cost is O(paths × rows × log rows).
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.track.experts import Experts

LUCK = 1.5
"""The standard errors by which long means must vary more than short memory explains, to be a walk."""
UNSEEN = 25
"""A walk that the series is too short to show: its variance over that length, over the whole mean's."""
FADED = 1e-3
"""The share of its peak at which a response is cut off."""


def normal_scores(experts: Experts, leads: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Return paths × rows. Rows at leads that are not ahead are independent."""
    steps, rows = np.unique(np.rint(leads).clip(1), return_inverse=True)
    response = experts.response
    response = response[: np.flatnonzero(np.abs(response) >= FADED * np.abs(response).max())[-1] + 1]
    long_run = response.sum() ** 2
    walk = _walk_variance(experts, long_run)
    level = long_run / experts.rows + np.sqrt(walk * long_run)
    # A shock that has not yet died away is part of the autoregression's own error.
    level *= np.minimum(steps / len(response), 1)
    scores = _short_memory(response, steps, count, rng) + rng.standard_normal((count, 1)) * np.sqrt(level)
    scores += np.cumsum(rng.standard_normal(scores.shape) * np.sqrt(walk * np.diff(steps, prepend=0)), axis=1)
    short = np.cumsum(response**2)[np.minimum(steps, len(response)).astype(np.int64) - 1]
    scores = (scores / np.sqrt(short + level + walk * steps + TINY))[:, rows]
    scores[:, leads <= 0] = rng.standard_normal((count, np.count_nonzero(leads <= 0)))
    return scores


def _walk_variance(experts: Experts, long_run: float) -> float:
    """Return q, per time step, of a random walk in the level.

    Neighbouring means of m rows differ by a variance of 2·long_run/m + 2·q·m/3.
    """
    variances = [0.0]
    for length in (experts.windows["medium"], experts.windows["long"]):
        if len(changes := experts.changes_of_mean(length)) > 1:
            explained = 2 * long_run / length * (1 + LUCK * np.sqrt(2 / len(changes)))
            variances.append((changes.var(ddof=1) - explained) * 1.5 / length)
    return float(max(variances) + UNSEEN * long_run / experts.rows**2)


def _short_memory(response: Floats, steps: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Gaps longer than the response are shortened to it, which changes nothing."""
    places = np.cumsum(np.minimum(np.diff(steps, prepend=0), len(response))).astype(np.int64) - 1
    shocks = rng.standard_normal((count, places[-1] + 1))
    length = 1 << int(places[-1] + len(response)).bit_length()
    return np.fft.irfft(np.fft.rfft(shocks, length) * np.fft.rfft(response, length), length)[:, places]
