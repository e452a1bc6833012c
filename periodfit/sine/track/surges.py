"""A stretch at many times the level that the series has since settled at, such as a launch.

It has no sharp edges for a step to show, and its noise alone would drown every later row.
"""

from __future__ import annotations

import numpy as np

from periodfit.sine.track.history import History

RUNS = 24
SHORTEST_RUN = 7
"""The record is judged by the medians of so many runs of cells, of at least this length."""
SETTLED, TOWERING = 0.45, 6.0
"""The last share of the record must keep to a narrow range, and the surge reach this many times its top."""
NARROW, SUBSIDED = 2.5, 1.3
"""The top of that range over its foot, and over that top at which the surge is over."""


def surge(history: History) -> slice | None:
    """Its cells."""
    count = min(RUNS, len(history) // SHORTEST_RUN)
    if count < RUNS / 3 or history.values.min() < 0:
        return None
    run = len(history) // count
    levels = np.median(history.values[len(history) - count * run :].reshape(count, run), axis=1)
    settled = levels[-round(SETTLED * count) :]
    if not (settled.max() < NARROW * settled.min() and levels.max() > TOWERING * settled.max()):
        return None
    high = np.flatnonzero(levels > SUBSIDED * settled.max())
    if len(high) < high[-1] - high[0] + 1:
        return None
    first, last = len(history) - (count - np.array([high[0] - 1, high[-1] + 1])) * run
    return slice(0 if high[0] <= 1 else int(first), int(last))
