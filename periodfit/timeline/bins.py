"""Equal stretches of time, or calendar months, that rows are gathered into."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import UsageError
from periodfit.timeline import clock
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
        if isinstance(first, pd.Timestamp):
            midnight = clock.wall_ticks(clock.single(first)) // clock.DAY * clock.DAY
            first = clock.from_wall(midnight, first.tzinfo)[0]
        return cls.of(size, unit, first)

    def numbers(self, stamps: pd.Index) -> Ints:
        """The bin of each of these ascending stamps."""
        if self.scale == "number":
            return np.floor((stamps.to_numpy(float) - self.anchor) / self.step + 1e-9).astype(np.int64)
        ticks = clock.utc_ticks(stamps) if self.scale == "utc" else clock.wall_ticks(stamps)
        points = clock.month_of(ticks) if self.scale == "month" else ticks
        return np.maximum.accumulate((points - int(self.anchor)) // int(self.step))

    def starts(self, numbers: Ints) -> pd.Index:
        if self.scale == "number":
            return pd.Index(self.anchor + numbers * self.step, dtype=float)
        points = int(self.anchor) + numbers * int(self.step)
        if self.scale == "utc":
            return clock.from_utc(points, self.zone)
        return clock.from_wall(clock.month_start(points) if self.scale == "month" else points, self.zone)

    def shares(self, stamps: pd.Index) -> Floats:
        """How far into its bin each stamp is, from 0 to 1."""
        numbers = self.numbers(stamps)
        starts = self.starts(numbers)
        return np.asarray((stamps - starts) / (self.starts(numbers + 1) - starts), float)

    def usual_margins(self, stamps: pd.Index) -> Margins:
        """The margins that most whole bins stay within. Busy bins count most, as they show a cut best."""
        firsts = np.flatnonzero(np.diff(self.numbers(stamps))) + 1
        if not len(firsts):
            return 1.0, 1.0
        counts = np.diff(np.r_[0, firsts, len(stamps)])
        heads, tails = self.shares(stamps[firsts]), 1 - self.shares(stamps[firsts - 1])
        head, tail = (
            float(np.quantile(shares, _USUAL, weights=weights, method="inverted_cdf"))
            for shares, weights in ((heads, counts[1:]), (tails, counts[:-1]))
        )
        return head, tail
