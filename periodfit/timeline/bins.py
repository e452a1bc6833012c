"""Equal stretches of time, or calendar months, that rows are gathered into."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import UsageError
from periodfit.timeline import clock
from periodfit.timeline.cadence import Points
from periodfit.timeline.durations import parse_duration

Margins = tuple[float, float]
"""The shares of a bin that lie before its first row and after its last."""

_USUAL = 0.9


@dataclass(frozen=True)
class Bins:
    """Numbered from `anchor`. The step is in months, in ticks or in the unit of numeric time."""

    step: float
    anchor: float
    scale: str
    """One of number, month, wall and utc."""
    zone: tzinfo | None = None
    delay: int = 0
    """The ticks after the first of a month at which its bin begins."""

    @classmethod
    def of(cls, size: object, unit: str, start: Any) -> Bins:
        """The bins of which one begins at `start`. Months, quarters and years follow the calendar."""
        duration = parse_duration(size, "--resample")
        if not isinstance(start, pd.Timestamp):
            return cls(duration.measure(unit, "--resample"), start, "number")
        if duration.months:
            return cls(duration.months, 0, "month", start.tzinfo)
        step = round(duration.measure("us", "--resample") if duration.unit else 0)
        if not 0 < step < clock.LAST_TICK:
            raise UsageError("--resample takes a length with a unit, such as 1h, 1w or 1mo")
        # On UTC, the repeated hour stays two hours.
        scale, ticks = ("wall", clock.wall_ticks) if step > clock.HOUR else ("utc", clock.utc_ticks)
        return cls(step, int(ticks(clock.single(start))[0]), scale, start.tzinfo)

    @classmethod
    def from_midnight(cls, size: object, unit: str, first: Any) -> Bins:
        if isinstance(first, pd.Timestamp) and first.tz is None:
            first = first.normalize()
        elif isinstance(first, pd.Timestamp):  # Daylight saving can skip a midnight.
            midnight = clock.wall_ticks(clock.single(first)) // clock.DAY * clock.DAY
            first = clock.from_wall(midnight, first.tzinfo)[0]
        return cls.of(size, unit, first)

    def beginning(self, start: pd.Timestamp, on_its_day: bool) -> Bins:
        """Return bins of months of which one begins in this month, as a fiscal year does."""
        month = int(clock.month_of(clock.wall_ticks(clock.single(start)))[0])
        return replace(self, anchor=month, delay=(start.day - 1) * clock.DAY * on_its_day)

    def numbers(self, stamps: pd.Index) -> Ints:
        """The bin of each of these ascending stamps."""
        return self._numbers(self._points(stamps))

    def starts(self, numbers: Ints) -> pd.Index:
        if self.scale == "number":
            return pd.Index(self._starts(numbers), dtype=float)
        return (clock.from_utc if self.scale == "utc" else clock.from_wall)(self._starts(numbers), self.zone)

    def margins(self, ends: pd.Index) -> Margins:
        """Those of the first bin and the last, in a record with these ends."""
        first, last = self._shares(self._points(ends))
        return first, 1 - last

    def usual_margins(self, stamps: pd.Index) -> Margins:
        """The margins that most whole bins stay within. Busy bins count most, as they show a cut best."""
        points = self._points(stamps)
        firsts = np.flatnonzero(np.diff(self._numbers(points))) + 1
        if not len(firsts):
            return 1.0, 1.0
        counts = np.diff(firsts, prepend=0, append=len(points))
        heads, tails = self._shares(points[firsts]), 1 - self._shares(points[firsts - 1])
        return _usual(heads, counts[1:]), _usual(tails, counts[:-1])

    def _points(self, stamps: pd.Index) -> Points:
        if self.scale == "number":
            return stamps.to_numpy(float)
        return clock.utc_ticks(stamps) if self.scale == "utc" else clock.wall_ticks(stamps)

    def _numbers(self, points: Points) -> Ints:
        if self.scale == "number":
            return np.floor((points - self.anchor) / self.step + 1e-9).astype(np.int64)
        points = clock.month_of(points - self.delay) if self.scale == "month" else points
        # The wall clock goes back once a year.
        return np.maximum.accumulate((points - self.anchor) // self.step)

    def _starts(self, numbers: Ints) -> Points:
        points: Points = self.anchor + numbers * self.step
        return clock.month_start(points) + self.delay if self.scale == "month" else points

    def _shares(self, points: Points) -> Floats:
        """How far into its bin each point is, from 0 to 1."""
        numbers = self._numbers(points)
        starts = self._starts(numbers)
        return np.asarray((points - starts) / (self._starts(numbers + 1) - starts))


def _usual(shares: Floats, weights: Ints) -> float:
    order = np.argsort(shares)
    reached = np.cumsum(weights[order])
    return float(shares[order[reached.searchsorted(_USUAL * reached[-1])]])
