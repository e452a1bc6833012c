"""Moving means, and the rows that carry one past its threshold."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from periodfit.core.arrays import Floats, Mask

ROUNDS = 3
"""A stretch that is found may have hidden a milder one beside it."""
SPIKE = 2.0
"""Typical changes from row to row: about two standard deviations of independent noise."""


def moving_means(values: Floats, length: int, partial: bool = False) -> Floats:
    """Of the stretch that ends at each row. The first are NaN, or with `partial` of the rows so far."""
    if length == 1:
        return values
    sums = np.cumsum(values)
    sums[length:] = sums[length:] - sums[:-length]
    sums[: length - 1] *= length / np.arange(1, len(sums[: length - 1]) + 1) if partial else np.nan
    return sums / length


def despiked(values: Floats, known: int) -> Floats:
    """With each row held near the median of itself and its neighbours, so that no one row makes a stretch."""
    before, after = np.append(values[2], values[:-1]), np.append(values[1:], values[-3])
    middle = np.clip(values, np.minimum(before, after), np.maximum(before, after))
    reach = SPIKE * np.median(np.abs(values - before)[:known])
    return np.clip(values, middle - reach, middle + reach)


def stretches(excess: Floats, bars: Floats, length: int) -> Iterator[slice]:
    """Those whose mean passes the bar at their last row, each cut or extended to the rows that carry it."""
    excess = excess.copy()
    for _ in range(ROUNDS):
        margins = moving_means(excess, length) - bars
        if not (passed := margins > 0).any():
            return
        for first, last in runs(passed):
            start, end = max(first - 2 * length + 1, 0), first + int(margins[first:last].argmax()) + 1
            near, window = excess[start : last + length], slice(end - length - start, end - start)
            if near[window].mean() > bars[end - 1]:
                stretch = _likeliest(near, window)
                near[stretch] = 0
                yield slice(start + stretch.start, start + stretch.stop)


def _likeliest(excess: Floats, stretch: slice) -> slice:
    """Fits a passing shift: in turn its size from its rows, and its rows from its size."""
    for _ in range(8):
        sums = np.concatenate([[0], np.cumsum(excess - excess[stretch].mean() / 2)])
        stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
        better = slice(int(np.argmin(sums[: stop + 1])), stop)
        if better == stretch or not stop:
            break
        stretch = better
    return stretch


def runs(rows: Mask) -> list[list[int]]:
    """The first row of each unbroken run, and the row after its last."""
    return np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2).tolist()
