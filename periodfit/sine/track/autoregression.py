"""Autoregressions of several series at once, by Burg's method, which always gives a stable one.

    x(t) = Σ φᵢ · x(t − i) + ε(t)

Each reflection coefficient keeps the share that its t value supports (the non-negative garrote), which
chooses the order. Only unbroken stretches count. The cost is O(rows × order) for each series.
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import TINY, Floats, Mask

MOST_LAGS = 32
SIGNIFICANT = 3.0
"""The squared t value below which a lag is left out."""
FEWEST_PAIRS = 8


def burg(series: Floats, known: Mask) -> Floats:
    """Return series × MOST_LAGS coefficients, for series × rows that are centred on zero."""
    forward = backward = series
    whitening = np.eye(1, MOST_LAGS + 1).repeat(len(series), axis=0)
    for lag in range(1, MOST_LAGS + 1):
        known = known[1:] & known[:-1]
        if (pairs := np.count_nonzero(known)) < FEWEST_PAIRS + lag:
            break
        forward, backward = forward[:, 1:] * known, backward[:, :-1] * known
        power = np.vecdot(forward, forward) + np.vecdot(backward, backward)
        reflection = (2 * np.vecdot(forward, backward) / (power + TINY))[:, None]
        evidence = pairs * reflection**2 / (1 - reflection**2).clip(TINY**0.5)
        reflection *= 1 - SIGNIFICANT / evidence.clip(SIGNIFICANT)
        forward, backward = forward - reflection * backward, backward - reflection * forward
        whitening[:, : lag + 1] -= reflection * whitening[:, lag::-1]
    return -whitening[:, 1:]


def forecast_weights(coefficients: Floats, leads: int) -> Floats:
    """Return series × leads × lags: each forecast's weights on the last rows, the latest first."""
    weights = coefficients[:, None]
    companion = np.eye(MOST_LAGS, k=-1) + np.eye(MOST_LAGS, 1) * weights
    while weights.shape[1] < leads:
        weights, companion = np.concatenate([weights, weights @ companion], axis=1), companion @ companion
    return weights[:, :leads]
