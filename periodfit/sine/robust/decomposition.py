"""One robust decomposition of a series whose cycles are known.

value = cycles + level + episodes + outliers + noise, where the level is smooth between its shifts
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats
from periodfit.sine.robust.level import Level, smooth_level
from periodfit.sine.robust.outliers import Leaps, eventful
from periodfit.sine.robust.shifts import FEWEST_ROWS, Episode, ShiftScan

FRESH = 1 / 9
"""The last share of a series, in which the rows since a shift are too few to judge one another by."""


class Decomposition:
    """The values are at most about 1. `periods` are those at which a spike or an edge may recur."""

    def __init__(
        self,
        times: Floats,
        values: Floats,
        cycles: Floats,
        weights: Floats,
        periods: Sequence[float],
        multiplies: bool,
    ) -> None:
        self._times, self._weights, self._multiplies = times, weights, multiplies
        self.remainder = values - cycles
        leaps = Leaps(self.remainder, cycles, eventful(values), ROUNDING)
        self.outliers = leaps.outliers(times / period for period in periods)
        # Wild last rows have not yet come back, so they are no outliers. They may begin a shift.
        start = len(times) - int(np.argmin(self.outliers[::-1]))
        self.outliers[start:] = False
        cleaned = np.where(self.outliers, leaps.usual, self.remainder)
        self.scan = ShiftScan(times, cleaned, cleaned + cycles, periods)
        self.episodes, self.shifts = self.scan.sorted_out()
        self._settle_the_end(start)
        edges = np.flatnonzero(np.diff(self.outliers, prepend=False, append=False)).reshape(-1, 2)
        self.aside = self.outliers.copy()
        """The rows that say nothing of the future: outliers and episodes."""
        for start, stop in edges[np.diff(edges)[:, 0] >= FEWEST_ROWS].tolist():
            if stop < len(times) and not any(a < stop and start < b for a, b, _ in self.episodes):
                self.episodes.append(Episode(start, stop, (self.remainder - cleaned)[start:stop].mean()))
        for start, stop, _ in self.episodes:
            self.aside[start:stop], self.outliers[start:stop] = True, False
        # A shift needs a row of its own on each side.
        stretches = pairwise([*self.shifts, len(times)])
        self.shifts = [a for a, b in stretches if not (self.aside[:a].all() or self.aside[a:b].all())]

    def _settle_the_end(self, start: int) -> None:
        """Take wild last rows for a shift, unless they end an episode or are usual, as floods are."""
        count = len(self._times)
        self.shifts = [row for row in self.shifts if row < min(start, count - FEWEST_ROWS + 1)]
        if start < count and all(episode.stop < start for episode in self.episodes):
            changes = np.diff(self.remainder[: start + 1])
            alike = np.flatnonzero(changes[:-1] * changes[-1] > changes[-1] ** 2 / 2)
            if 2 * np.count_nonzero(self.outliers[alike] | self.outliers[alike + 1]) >= len(alike):
                self.shifts.append(start)
        fresh = self.shifts and count - self.shifts[-1] < FEWEST_ROWS
        self.unconfirmed = self.shifts[-1] if fresh else None
        """The first of too few last rows to be called a shift."""
        if self.shifts and count - self.shifts[-1] < FRESH * count:
            self.outliers[self.shifts[-1] :] = False

    @cached_property
    def level(self) -> Level:
        kept = np.flatnonzero(~self.aside)
        shifts = np.searchsorted(kept, self.shifts).tolist()
        return smooth_level(
            self._times[kept], self.remainder[kept], self._weights[kept], shifts, self._multiplies
        )
