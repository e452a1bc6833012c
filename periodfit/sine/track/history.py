"""The state of the forecaster: the recent rows one by one, and the older ones as block means.

Its size is bounded, so taking in rows costs the same however long the past is.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats, Ints, Rows
from periodfit.core.plain import require

CyclesAt = Callable[[Floats], Floats]
"""The fast and the slow detected cycles at some positions."""

FEWEST_STEPS, MOST_STEPS = 2048, 20160
"""Kept one by one. The most is two weeks of minutes."""
CYCLES_KEPT = 8
"""Of the main cycle, and four weeks in any case, from which `check` learns what a day can do."""
MOST_BLOCKS = 512
JITTER = 0.12
"""The mean distance of rows from the middles of their time steps, which is 0.25 for random times."""
ACCUMULATING = 60
"""A series that has not fallen in so many rows is a running total, such as a meter's reading."""


@dataclass(frozen=True)
class Periods:
    """In time steps, or 0 where there is none."""

    main: float = 0.0
    """The cycle that is followed as a table over phase."""
    repeats: int = 1
    """How often a shorter cycle fits into it, as the day does into the week."""
    year: float = 0.0
    slow: float = 0.0
    """The strongest cycle that is longer than the main one, and so counts as part of the level."""

    slow_waves: int = 0
    """How many the slow cycles have. The more were fitted, the more the past flatters them."""
    coherence: float = 0.0
    """The lead at which the main cycle's phase is unsure by a radian."""
    name: str = ""
    """The main cycle's, if it is a known clock."""

    def validate(self) -> None:
        require(self.main == 0 or 2 <= self.main <= MOST_STEPS, "main", f"0, or from 2 to {MOST_STEPS}")
        require(
            self.repeats == 1 or (0 < self.repeats <= self.main / 2 and self.main % self.repeats == 0),
            "repeats",
            "a divisor",
        )
        require(min(self.slow_waves, self.coherence) >= 0, "coherence", "0 or more")
        require(0 <= self.year < 1e30 and 0 <= self.slow < 1e30, "year", "a length")

    @property
    def short(self) -> float:
        return self.main / self.repeats

    @property
    def recurring(self) -> list[float]:
        """Those at which a spike or an edge may come again."""
        return sorted(period for period in {self.short, self.main, self.year} if period >= 2)

    @property
    def window(self) -> int:
        return int(np.clip(max(CYCLES_KEPT * self.main, self.year / 13), FEWEST_STEPS, MOST_STEPS))


@dataclass(frozen=True)
class History:
    """Bins in time order. Each is the weighted mean of the rows in one time step, or in one older block."""

    periods: Periods
    positions: Floats
    """In time steps."""
    weights: Floats
    """1 for a typical row."""
    values: Floats
    fast: Floats
    slow: Floats
    """The detected cycles up to the main period, and the longer ones."""
    blocks: int = 0
    """How many of the first bins are blocks."""

    def validate(self) -> None:
        require(all(one.shape == (len(self),) for one in self._columns), "values", "as long as the others")
        require(0 <= self.blocks <= len(self), "blocks", "at most the bins")
        steps = np.rint(self.positions[self.blocks :])
        require((np.diff(self.positions) > 0).all() and (np.diff(steps) > 0).all(), "positions", "rising")
        require((np.abs(self._columns) < 1e100).all() and (self.weights > 0).all(), "weights", "positive")
        require((np.abs(self.positions) < 1e15).all(), "positions", "within reach")

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, bins: Rows) -> History:
        blocks = int(np.count_nonzero(np.arange(len(self))[bins][:-1] < self.blocks))
        positions, weights, values, fast, slow = (column[bins] for column in self._columns)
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
    def recent(self) -> slice:
        """The bins within the window."""
        start = np.searchsorted(self.positions, self.end - self.periods.window + 0.5)
        return slice(min(max(int(start), self.blocks), len(self) - 1), None)

    @cached_property
    def is_irregular(self) -> bool:
        """Whether rows lie anywhere in their time steps, so that bins judge the detected cycles poorly."""
        positions = self.positions[self.blocks :]
        return bool(np.abs(positions - np.rint(positions)).mean() > JITTER)

    @cached_property
    def floor(self) -> float:
        """The last value of a running total, which cannot fall, and otherwise minus infinity."""
        changes = np.diff(self.values)
        accumulates = len(self) >= ACCUMULATING and changes.min() >= -ROUNDING and np.sum(changes > 0) > 2
        return float(self.values[-1]) if accumulates else -math.inf

    def on_steps(self, column: Floats) -> Floats:
        """Return a column over every time step of the window, with NaN where there was no row."""
        steps = np.rint(self.positions[self.recent]).astype(np.int64)
        dense = np.full(steps[-1] - steps[0] + 1, np.nan)
        dense[steps - steps[0]] = column[self.recent]
        return dense

    def scatter(self) -> float:
        """The standard deviation of the remainder within steps, while each bin is still one row."""
        _, steps, counts = np.unique(np.rint(self.positions), return_inverse=True, return_counts=True)
        within = self.remainder - (np.bincount(steps, self.remainder) / counts)[steps]
        return float(np.sqrt(np.pi / 2) * np.abs(within).mean())

    def equals(self, other: History) -> bool:
        return all(np.array_equal(*pair) for pair in zip(self._columns, other._columns, strict=True))

    def without(self, positions: Floats) -> History:
        """Return it without the bins of these time steps. Its blocks stay."""
        taken = np.isin(np.rint(self.positions), np.rint(positions))
        return replace(self[~taken | (np.arange(len(self)) < self.blocks)], blocks=self.blocks)

    def merged(self, rows: History) -> History:
        """Return it with these rows in place of the bins of their time steps. None lies among the blocks."""
        kept = self.without(rows.positions)
        joined = map(np.concatenate, zip(kept._columns, rows._columns, strict=True))
        positions, weights, values, fast, slow = joined
        return History(self.periods, positions, weights, values, fast, slow, self.blocks).by_step()

    def by_step(self) -> History:
        """Return it with one bin for each time step, in order."""
        steps = np.rint(self.positions[self.blocks :])
        if (steps[1:] > steps[:-1]).all():
            return self
        order = np.r_[: self.blocks, self.blocks + np.argsort(steps, kind="stable")]
        return self[order]._joined(np.r_[steps.min() - 1 - np.arange(self.blocks), np.sort(steps)])

    def compacted(self) -> History:
        """Return it with blocks for all that is older than the window."""
        if (old := len(self) - self.periods.window) <= self.blocks:
            return self
        # Widths double, and hold whole cycles where they can, so that blocks join as the past grows.
        least = (self.positions[old] - self.positions[0]) / MOST_BLOCKS
        unit = max(round(self.periods.short), 1)
        width = max(unit * 2.0 ** math.ceil(math.log2(max(least, 1) / unit)), 1)
        keys = np.floor((self.positions[:old] + 0.5) / width)
        joined = self._joined(np.concatenate([keys, keys[-1] + 1 + np.arange(len(self) - old)]))
        return replace(joined, blocks=len(joined) - self.periods.window)

    def _joined(self, keys: Floats) -> History:
        """With one bin for each run of equal keys."""
        starts = np.flatnonzero(np.diff(keys, prepend=np.inf))
        weights = np.add.reduceat(self.weights, starts)
        positions, values, fast, slow = (
            np.add.reduceat(column * self.weights, starts) / weights
            for column in (self.positions, self.values, self.fast, self.slow)
        )
        return History(self.periods, positions, weights, values, fast, slow, self.blocks)


def phases_of(positions: Floats | Ints, period: float) -> Ints:
    return np.rint(positions % period).astype(np.int64) % round(period)


class Regime(NamedTuple):
    """The part of a history that a forecast is made from, without its outliers and episodes."""

    history: History
    level: Floats
    """At each bin."""
    gain: float
    """The factor on the detected cycles ahead, which is 0 if the series rests at one value."""
    shifts: Ints
    """The first bin after each."""
    shift_width: int
    """The bins on each side over which a shift's size is measured."""
    residuals: Floats
    """Of the recent rows with their outliers, which the tails of the bands must allow for."""

    @property
    def residual_size(self) -> float:
        """The loss of the best constant forecast of the residuals that the experts see, without outliers."""
        residuals = (self.history.remainder - self.level)[self.history.blocks :]
        return float(np.abs(residuals - np.median(residuals)).mean()) + ROUNDING**2
