"""Series with one row a month, quarter or year, and the day on which each row falls."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.timeline.clock import DAY, month_of, month_start


@dataclass(frozen=True)
class MonthDay:
    """The instant in each month that stands for it."""

    day: int = 1
    """From 1. A shorter month uses its last day, so 31 is the month's end."""
    time: int = 0
    """Ticks after midnight."""
    weekdays: str = "1111111"
    """The days allowed, from Monday. Any other moves on to the next, or back from the month's end."""
    loose: bool = False
    """Whether the rows only fall near this instant."""

    def ticks(self, months: Ints) -> Ints:
        days = np.minimum(month_start(months) // DAY + self.day, month_start(months + 1) // DAY) - 1
        dates = days.view("M8[D]")
        moved = np.busday_offset(dates, 0, "backward" if self.day == 31 else "forward", self.weekdays)
        return np.asarray(moved).view(np.int64) * DAY + self.time

    def position(self, wall: Ints, snap: bool = True) -> Floats:
        """Months since 1970-01: a whole number at each month's instant, and linear in between."""
        if not len(wall):
            return np.empty(0)
        first, last = month_of(np.array([wall.min(), wall.max()]))
        months = np.arange(first - 2, last + 2)
        position = np.interp(wall, self.ticks(months), months)
        return np.round(position) if self.loose and snap else position

    def wall(self, position: Floats) -> Ints:
        months = np.floor(position).astype(np.int64)
        start, end = self.ticks(months), self.ticks(months + 1)
        return start + np.round((position - months) * (end - start)).astype(np.int64)


def find_month_day(wall: Ints) -> MonthDay | None:
    """The rule that these distinct, ascending clock readings follow, if they are monthly or coarser."""
    gaps = np.diff(wall)
    if np.median(gaps) < 27.5 * DAY:
        return None
    months = month_of(wall)
    days = (wall - month_start(months)) // DAY + 1
    day, time = int(np.sort(days)[len(days) // 2]), int(np.sort(wall % DAY)[len(wall) // 2])
    weekday = "".join(str(int(d == (wall[-1] // DAY + 3) % 7)) for d in range(7))
    rules = [MonthDay(d, time, allowed) for allowed in ("1111111", "1111100") for d in (31, day)]
    rules += [MonthDay(d, time, weekday) for d in (31, (day - 1) // 7 * 7 + 1)]
    misses = [np.abs(rule.ticks(months) - wall) for rule in rules]
    rule, miss = min(zip(rules, misses, strict=True), key=lambda pair: np.count_nonzero(pair[1]))
    if not miss.any():
        return rule
    if (gaps % gaps.min() == 0).all() and gaps.min() >= 27 * DAY:
        return None  # Every 4 weeks or 30 days, which drifts through the month.
    if np.mean(miss <= 4 * DAY) >= 0.9:
        return replace(rule, loose=bool((miss[miss > 0] <= 4 * DAY).any()))
    return None
