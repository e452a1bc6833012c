"""The even grid that a record's times lie on, if there is one."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats

SAMPLED_GAPS = 5000
MOSTLY_ON_GRID = 0.9
"""The share of gaps that is enough where a few stray rows do no harm."""
LOGGER_JITTER, SURVEY_JITTER = 0.15, 0.05
"""In steps. A logger that seldom misses a beat may jitter more than a survey that comes back some nights."""


def grid_rate(gaps: Floats, share: float = 0.97) -> float | None:
    """Steps per unit of time of the grid that at least this share of the gaps are near multiples of."""
    # An odd stride does not fall in step with a pattern of long and short gaps.
    gaps = gaps[:: max(1, len(gaps) // SAMPLED_GAPS) | 1]
    gaps = np.sort(gaps[gaps > 0])
    if not len(gaps):
        return None
    rises = np.diff(gaps)
    for guess in (gaps[len(gaps) // 2], gaps[0], rises[rises > 1e-3 * gaps[0]].min(initial=gaps[0])):
        steps = np.rint(gaps / guess)
        jitter = LOGGER_JITTER if np.mean(steps == 1) > 0.8 else SURVEY_JITTER
        close = (steps > 0) & (np.abs(gaps / guess - steps) < jitter)
        if close.mean() >= share:
            return float(steps[close].sum() / gaps[close].sum())
    return None
