"""Rows that leap far from their neighbours and back, and recur with no cycle (a Hampel filter)."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.detect.robust import GROSS, eventful, spread
from periodfit.sine.track.history import History

UNCONFIRMED = 2
"""The last rows, which no later ones yet show to be a glitch or the start of a step."""
SAME = 0.1
RECURS = 0.4
"""The share of its size at which a leap has come back."""


def glitches(history: History) -> Floats:
    """How far each cell is from where it would have been; 0 for most."""
    x, excess = history.remainder, np.zeros(len(history))
    if len(x) < 12:
        return excess
    padded = np.concatenate([x[[3, 2]], x, x[[-3, -4]]])
    leaps = x - np.sort([padded[k : k + len(x)] for k in range(5)], axis=0)[2]
    changes = np.diff(x, prepend=x[1])
    rows = eventful(history.values)
    bar = GROSS * max(spread(changes[rows]) / np.sqrt(2), spread(leaps[rows])) + 1e-12
    # Within an outage the remainder leaps with the missing cycle, though the values do not.
    wild = np.flatnonzero((np.abs(leaps) > bar) & _moving(history.values))
    if not len(wild):
        return excess
    periods, positions = history.periods, history.positions
    lags = np.unique(np.outer([-2, -1, 1, 2], [periods.short, periods.main, periods.year]))
    wanted = positions[wild, None] + lags[np.abs(lags) >= 2]
    others = np.searchsorted(positions, wanted - 0.51).clip(0, len(x) - 1)
    found = np.abs(positions[others] - wanted) < 0.51
    again = found & (leaps[others] / leaps[wild, None] > RECURS)
    # A row that is just as it always is at its phase shows a fault of the detected cycles, not of the feed.
    same = found & (np.abs((history.values[others] - history.values[wild, None]) / leaps[wild, None]) < SAME)
    # Where leaps are common, one will fall at the same phase by chance.
    wild = wild[(again.sum(axis=1) < (1 if len(wild) < 0.01 * len(x) else 2)) & (same.sum(axis=1) < 2)]
    excess[wild] = leaps[wild]
    for cell in wild[wild >= len(x) - UNCONFIRMED]:
        alike = np.flatnonzero(changes[:-UNCONFIRMED] / leaps[cell] > 0.5)
        lasted = ~(excess[alike].astype(bool) | excess[alike - 1].astype(bool))
        excess[cell] *= 2 * lasted.sum() <= len(alike)
    return excess


def _moving(values: Floats) -> Mask:
    """False in a run of three or more equal values."""
    still = (values[2:] == values[1:-1]) & (values[1:-1] == values[:-2])
    return np.convolve(still, [1, 1, 1]) == 0
