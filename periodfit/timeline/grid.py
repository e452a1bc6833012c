"""Evenly spaced times, numbered from an anchor, on whichever clock the cadence runs on."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import tzinfo
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints
from periodfit.core.errors import UsageError
from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.timeline import clock
from periodfit.timeline.cadence import Cadence
from periodfit.timeline.opening import is_open

_SLACK = 1e-6
"""In steps: what rounding may have moved a time that is on the grid."""
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Grid:
    cadence: Cadence
    dated: bool
    zone: tzinfo | None = None

    def coordinate(self, time: Any) -> float:
        """Where a stamp lies on the scale of the cadence's anchor and step."""
        if not self.dated:
            return float(time)
        tick, month_day = clock.tick(time, self.cadence.on_wall), self.cadence.month_day
        return month_day.position(np.array([tick]), snap=False).item() if month_day else tick

    def steps_to(self, time: Any) -> float:
        return min(max((self.coordinate(time) - self.cadence.anchor) / self.cadence.step, -1e18), 1e18)

    def first_from(self, time: Any) -> int:
        return math.ceil(self.steps_to(time) - (0 if self.dated else _SLACK))

    def first_after(self, last: Any) -> int:
        """A last row that came a little early still fills its own slot."""
        return math.floor(self.steps_to(last) + 0.25) + 1

    def last_until(self, time: Any) -> int:
        last = math.floor(self.steps_to(time) + (0 if self.dated else _SLACK))
        # Centuries ahead, a float no longer tells a day's last microsecond from the next day.
        return last - 1 if self.dated and self._stamps(last, last)[0] > time else last

    @property
    def open_share(self) -> float:
        return 1 - sum(end - start for start, end in self.cadence.closed) / (clock.WEEK // clock.MINUTE)

    def between(self, first: int, last: int) -> pd.Index:
        """The rows numbered `first` to `last`, less those in closed hours."""
        if not self.cadence.closed:
            return self._stamps(first, last)
        blocks = [
            self._open(k, min(k + _BLOCK - 1, last)) for k in range(first, max(first, last) + 1, _BLOCK)
        ]
        return blocks[0].append(blocks[1:])

    def slots_between(self, before: Any, after: Any) -> tuple[Any, Any, int]:
        """Return the first and the last open row that are due between two stamps, and their count."""
        first, last = round(self.steps_to(before)) + 1, round(self.steps_to(after)) - 1
        if last >= first and not self.cadence.closed:
            return self.between(first, first)[0], self.between(last, last)[0], last - first + 1
        stamps = self.between(first, last)
        return (stamps[0], stamps[-1], len(stamps)) if len(stamps) else (None, None, 0)

    def take(self, first: int, count: int) -> pd.Index:
        """The first `count` open rows from number `first`."""
        if not self.cadence.closed:
            return self._stamps(first, first + count - 1)
        size = int(count / self.open_share) + 8
        while len(stamps := self.between(first, first + size)) < count:
            size *= 2
        return stamps[:count]

    def _open(self, first: int, last: int) -> pd.Index:
        stamps = self._stamps(first, last)
        return stamps[is_open(self.cadence.closed, clock.wall_ticks(stamps))]

    def _stamps(self, first: int, last: int) -> pd.Index:
        anchor, step = self.cadence.anchor, self.cadence.step
        numbers = np.arange(first, last + 1, dtype=np.int64)
        if not self.dated:
            return pd.Index(_tidy(anchor + numbers * step, anchor, step))
        month_day = self.cadence.month_day
        require_on_calendar(
            (anchor + max(first, last) * step) * (DAYS_PER_MONTH * clock.DAY if month_day else 1)
        )
        points: Ints = int(anchor) + numbers * int(step)
        if month_day:
            return clock.from_wall(month_day.ticks(points), self.zone)
        return (clock.from_wall if self.cadence.on_wall else clock.from_utc)(points, self.zone)


def require_on_calendar(ticks: float) -> None:
    if ticks > clock.LAST_TICK:
        raise UsageError("the horizon runs past the year 9999; shorten --horizon or --step")


def _tidy(times: np.ndarray, anchor: float, step: float) -> np.ndarray:
    """Keep 0.1 + 0.2 at 0.3: times have no more decimals than their anchor and step."""
    decimals = max(-int(Decimal(repr(float(number))).as_tuple().exponent) for number in (anchor, step))
    largest = np.abs(times[[0, -1]]).max() if len(times) else 0
    exact = 0 <= decimals < 20 and largest * 10.0**decimals < 1e15
    return np.round(times.astype(float), decimals) if exact else times.astype(float)
