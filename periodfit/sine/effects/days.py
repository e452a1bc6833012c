"""Positions in the calendar, and the days that hold them. Days count from 1970-01-01.

A position is a rule and a whole number, its key. Each rule gives every day one key, or `NO_KEY`.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.observations import DAYS_PER_MONTH, Times

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MIDWEEK = slice(1, 3)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
ORDINALS = ("first", "second", "third", "fourth", "last")
NO_KEY = -1
BEFORE_EASTER, AFTER_EASTER = 52, 60
"""From carnival's Thursday to Corpus Christi."""
RULES = {"date": 12 * 31, "nth": 12 * 7 * 4, "last": 12 * 7, "easter": BEFORE_EASTER + AFTER_EASTER + 1}
RULES |= {"working": 2, "monthly": 31, "ending": 1}
"""How many keys each has."""
MOVES = {"back": -1, "on": 1}
"""The rules for a day of the month that moves to a working day, as a payday does, and their directions."""
WORKING_DAY = "working day"
YEARLY = ("date", "nth", "last", "easter")
ON_ONE_WEEKDAY = ("nth", "last", "easter")
LONGEST_BREAK = 14
SLACK = 1e-9
"""Of a day, so that rounding does not put midnight in the day before."""


class Position(NamedTuple):
    rule: str
    key: int

    @property
    def name(self) -> str:
        rule, key = self
        if rule == "date":
            return f"{key % 31 + 1} {MONTHS[key // 31]}"
        if rule in ("nth", "last"):
            ordinal = ORDINALS[key // 84 if rule == "nth" else -1]
            return f"{ordinal} {WEEKDAYS[key % 7]} of {MONTHS[key // 7 % 12]}"
        if rule == "easter":
            return f"Easter {key - BEFORE_EASTER:+d} d" if key != BEFORE_EASTER else "Easter"
        if rule == "working":
            return f"{('first', 'last')[key]} working day of the month"
        if rule in MOVES:
            return (
                f"day {key + 1} of the month, or the working day {'after' if MOVES[rule] > 0 else 'before'}"
            )
        return f"day {key + 1} of the month" if rule == "monthly" else "last day of the month"


def day_of(local: Floats) -> Ints:
    return np.floor(local + SLACK).astype(np.int64)


def weekday_of(days: Ints) -> Ints:
    """From Monday."""
    return (days + 3) % 7


def every_day(holidays: Mapping[str, Ints]) -> Ints:
    return np.unique(np.concatenate([np.empty(0, np.int64), *holidays.values()]))


def months_of(times: Times, lead: float = 0.0) -> Ints:
    """Return the month in which each row starts, where rows are months or longer."""
    return np.rint((times.elapsed - lead) / DAYS_PER_MONTH).astype(np.int64) + (times.first_month or 0)


def days_of_months(months: Ints) -> Ints:
    """Return the first day of each."""
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64)


def months_of_days(days: Ints) -> Ints:
    return days.astype("M8[D]").astype("M8[M]").astype(np.int64)


class Calendar:
    """Every day from the first to the last.

    Working days are Monday to Friday, less the holidays, and the weekends that are `worked` instead.
    """

    def __init__(self, first: int, last: int, holidays: Ints, worked: Ints) -> None:
        self.days, months = np.arange(first, last + 1), months_of_days(np.array([first, last]))
        self._months = np.arange(months[0], months[1] + 2)
        self._starts = days_of_months(self._months)
        self._index = np.searchsorted(self._starts, self.days, "right") - 1
        around = np.arange(self._starts[0] - LONGEST_BREAK, self._starts[-1] + LONGEST_BREAK)
        self.working = np.union1d(np.setdiff1d(around[weekday_of(around) < 5], holidays), worked)

    def moved(self, days: Ints, direction: int) -> Ints:
        """Return each day if it is a working one, and else the nearest in that direction."""
        places = self.working.searchsorted(days + (direction < 0)) - (direction < 0)
        return self.working.take(places, mode="clip")

    def days_of(self, position: Position) -> Ints:
        if position.rule in MOVES:
            days = np.minimum(self._starts[:-1] + position.key, self._starts[1:] - 1)
            return self.moved(days, MOVES[position.rule])
        return self.days[self.keys[position.rule] == position.key]

    @cached_property
    def keys(self) -> dict[str, Ints]:
        days, index = self.days, self._index
        month, day, left = (
            self._months[index] % 12,
            days - self._starts[index],
            self._starts[index + 1] - days,
        )
        weekday = month * 7 + weekday_of(days)
        years = self._months // 12
        easter = days - _easters(np.arange(years[0], years[-1] + 1) + 1970)[years[index] - years[0]]
        first, last = self.moved(self._starts[:-1], 1), self.moved(self._starts[1:] - 1, -1)
        return {
            "date": month * 31 + day,
            "nth": np.where(day < 28, day // 7 * 84 + weekday, NO_KEY),
            "last": np.where(left <= 7, weekday, NO_KEY),
            "easter": np.where(
                (easter >= -BEFORE_EASTER) & (easter <= AFTER_EASTER), easter + BEFORE_EASTER, NO_KEY
            ),
            "working": NO_KEY + (days == first[index]) + 2 * (days == last[index]),
            "monthly": day,
            "ending": np.where(left == 1, 0, NO_KEY),
        }


def _easters(years: Ints) -> Ints:
    """The Western one."""
    from dateutil.easter import easter

    return np.array([easter(min(max(year, 1), 9999)) for year in years.tolist()], "M8[D]").astype(np.int64)
