"""The state of the causal model: the recent rows one by one, and the older ones as block means.

Its size is bounded, so taking in rows costs the same however long the past is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats, Ints, Rows
from periodfit.core.plain import require

FEWEST_SLOTS, MOST_SLOTS = 2048, 20160
"""Kept one by one. The most is two weeks of minutes."""
CYCLES_KEPT = 8
"""Of the main cycle, and four weeks in any case, from which `check` learns what a day can do."""
MOST_BLOCKS = 512


@dataclass(frozen=True)
class Periods:
    """In slots, or 0 where there is none."""

    main: float = 0.0
    """The cycle that is followed as a table over phase."""
    repeats: int = 1
    """How often a shorter cycle fits into it, as the day does into the week."""
    year: float = 0.0
    slow: float = 0.0
    """The strongest cycle that is longer than the main one, and so counts as part of the level."""

    waves: tuple[int, int] = (0, 0)
    """How many the fast and the slow cycles have. The more were fitted, the more the past flatters them."""
    coherence: float = 0.0
    """The lead at which the main cycle's phase is unsure by a radian."""
    name: str = ""
    """The main cycle's, if it is a known clock."""

    def validate(self) -> None:
        require(self.main == 0 or 2 <= self.main <= MOST_SLOTS, "main", f"0, or from 2 to {MOST_SLOTS}")
        require(
            self.repeats == 1 or (0 < self.repeats <= self.main / 2 and self.main % self.repeats == 0),
            "repeats",
            "a divisor",
        )
        require(min(*self.waves, self.coherence) >= 0, "waves", "counts")
        require(0 <= self.year < 1e30 and 0 <= self.slow < 1e30, "year", "a length")

    @property
    def short(self) -> float:
        return self.main / self.repeats

    @property
    def window(self) -> int:
        return int(np.clip(max(CYCLES_KEPT * self.main, self.year / 13), FEWEST_SLOTS, MOST_SLOTS))


@dataclass(frozen=True)
class History:
    """Cells in time order. Each is the weighted mean of the rows in one slot, or in one older block."""

    periods: Periods
    positions: Floats
    """In slots."""
    weights: Floats
    """1 for a typical row."""
    values: Floats
    fast: Floats
    slow: Floats
    """The detected cycles up to the main period, and the longer ones."""
    blocks: int = 0
    """How many of the first cells are blocks."""

    def validate(self) -> None:
        require(
            len(self) and all(column.shape == (len(self),) for column in self._columns),
            "values",
            "as long as the other columns",
        )
        require(0 <= self.blocks < len(self), "blocks", "fewer than the cells")
        slots = np.rint(self.positions[self.blocks :])
        require((np.diff(self.positions) > 0).all() and (np.diff(slots) > 0).all(), "positions", "rising")
        require(
            max(np.abs(column).max() for column in self._columns) < 1e100 and self.weights.min() > 0,
            "weights",
            "positive",
        )
        require(np.abs(self.positions).max() < 1e15, "positions", "within reach")

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, cells: Rows) -> History:
        blocks = int(np.count_nonzero(np.arange(len(self))[cells] < self.blocks))
        positions, weights, values, fast, slow = (column[cells] for column in self._columns)
        return History(self.periods, positions, weights, values, fast, slow, blocks)

    @property
    def _columns(self) -> tuple[Floats, ...]:
        return self.positions, self.weights, self.values, self.fast, self.slow

    @cached_property
    def remainder(self) -> Floats:
        """What the detected cycles leave: the level and the noise."""
        return self.values - self.fast - self.slow

    @property
    def end(self) -> int:
        return round(self.positions[-1])

    @property
    def span(self) -> float:
        return float(self.positions[-1] - self.positions[0]) + 1

    @cached_property
    def recent(self) -> tuple[slice, Ints]:
        """The cells within the window, and the place of each on its slots."""
        start = np.searchsorted(self.positions, self.end - self.periods.window + 0.5)
        cells = slice(min(max(int(start), self.blocks), len(self) - 1), None)
        slots = np.rint(self.positions[cells]).astype(np.int64)
        return cells, slots - slots[0]

    @cached_property
    def irregular(self) -> bool:
        """Whether rows lie anywhere in their slots, so that the cells judge the detected cycles poorly."""
        positions = self.positions[self.recent[0]]
        return bool(np.abs(positions - np.rint(positions)).mean() > 0.12)

    def on_slots(self, column: Floats) -> Floats:
        """A column over every slot of the window, with NaN where there was no row."""
        cells, slots = self.recent
        dense = np.full(slots[-1] + 1, np.nan)
        dense[slots] = column[cells]
        return dense

    def scatter(self) -> float:
        """The standard deviation of the remainder within slots, while each cell is still one row."""
        _, slots, counts = np.unique(np.rint(self.positions), return_inverse=True, return_counts=True)
        within = self.remainder - (np.bincount(slots, self.remainder) / counts)[slots]
        return float(np.sqrt(np.pi / 2) * np.abs(within).mean())

    def followed_by(self, rows: History) -> History:
        """A row at the very time of the last cell replaces it, as a bin does once all its rows have come."""
        kept = self[:-1] if abs(rows.positions[0] - self.positions[-1]) < 1e-6 else self
        joined = map(np.concatenate, zip(kept._columns, rows._columns, strict=True))
        positions, weights, values, fast, slow = joined
        return History(self.periods, positions, weights, values, fast, slow, self.blocks).compacted()

    def compacted(self) -> History:
        """With one cell per slot, and blocks for all that is older than the window."""
        history = self
        slots = np.rint(self.positions[self.blocks :])
        if not (slots[1:] > slots[:-1]).all():
            # A wall clock that is put back repeats an hour.
            order = np.r_[: self.blocks, self.blocks + np.argsort(slots, kind="stable")]
            history = self[order]._joined(np.r_[slots.min() - 1 - np.arange(self.blocks), np.sort(slots)])
        old = len(history) - self.periods.window
        if old <= history.blocks:
            return history
        # Widths double, and hold whole cycles where they can, so that blocks join as the past grows.
        least = (history.positions[old] - history.positions[0]) / MOST_BLOCKS
        unit = max(round(self.periods.short), 1)
        width = max(unit * 2.0 ** math.ceil(math.log2(max(least, 1) / unit)), 1)
        keys = np.floor((history.positions[:old] + 0.5) / width)
        joined = history._joined(np.concatenate([keys, keys[-1] + 1 + np.arange(len(history) - old)]))
        return replace(joined, blocks=len(joined) - self.periods.window)

    def _joined(self, keys: Floats) -> History:
        """With one cell for each run of equal keys."""
        starts = np.flatnonzero(np.diff(keys, prepend=np.inf))
        weights = np.add.reduceat(self.weights, starts)
        positions, values, fast, slow = (
            np.add.reduceat(column * self.weights, starts) / weights
            for column in (self.positions, self.values, self.fast, self.slow)
        )
        return History(self.periods, positions, weights, values, fast, slow, self.blocks)
