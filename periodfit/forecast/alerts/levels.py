"""The level under each row, as it could have been foreseen a given time before.

The model keeps no record of its errors at each lead, so a plain forecast stands in for it: the best of a few
moving medians, with or without a drift. Past and new rows get their errors by the same rule.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from periodfit.core.arrays import Floats, Ints

BLOCKS = 7
"""A level is the median of so many block means, which an incident among them hardly moves."""
WIDENING = 4
PREFERENCE = 1.03
"""The factor by which a shorter memory must lower the error."""
DRIFT_PREFERENCE = 1.3
"""A drift must do more, since a line drawn through a random walk flatters it."""


def foreseen_levels(times: Floats, values: Floats, known: int, lead: float) -> Floats:
    """From the first `known` rows alone, which also choose the forecast."""
    before = np.searchsorted(times[:known], times - lead * (1 - 1e-6), "right")
    after = np.searchsorted(times[:known], times[:known] + lead * (1 - 1e-6))
    half = known // 2
    slope = np.median((values[half : 2 * half] - values[:half]) / (times[half : 2 * half] - times[:half]))
    drifts = [(0 * times, 1.0)]
    if abs(slope) * (times[known - 1] - times[0]) > np.abs(np.diff(values[:known])).mean():
        drifts.append((slope * (times - times[known - 1]), DRIFT_PREFERENCE))
    best, least = values, np.inf
    for drift, handicap in drifts:
        for width, blocks in _memories(known):
            levels = drift + _medians((values - drift)[:known], width, blocks, before, after)
            error = handicap * float(np.sqrt(np.abs(values - levels)[:known]).mean()) ** 2
            if error * PREFERENCE < least:
                best, least = levels, error
    return best


def _memories(rows: int) -> list[tuple[int, int]]:
    """The width and the number of blocks, from half the record down to its last row."""
    width, widths = rows // (2 * BLOCKS), []
    while width > 1:
        widths.append(width)
        width //= WIDENING
    return [*((width, BLOCKS) for width in (*widths, 1)), (1, 1)]


def _medians(values: Floats, width: int, blocks: int, before: Ints, after: Ints) -> Floats:
    """Of the rows up to `before`. The first rows have too few, and look as far ahead, from `after` on."""
    spare = len(values) % width
    means = values[spare:].reshape(-1, width).mean(axis=1)
    medians = np.sort(sliding_window_view(means, blocks), axis=1)[:, blocks // 2]
    firsts = (before - spare) // width - blocks
    early = np.flatnonzero(firsts[: len(after)] < 0)
    firsts[early] = -((spare - after[early]) // width)
    return medians[firsts.clip(0, len(medians) - 1)]
