"""The rows that fall on each public holiday."""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from datetime import date
from functools import cache
from typing import Any

import numpy as np

from periodfit.core.arrays import Ints, Mask
from periodfit.core.errors import UsageError
from periodfit.timeline.clock import DAY

_EPOCH = date(1970, 1, 1).toordinal()
_ESTIMATED = re.compile(r" \(estimated\)|, estimated(?=\))")


def holiday_masks(code: str, wall: Ints, length: int) -> dict[str, Mask]:
    """Mark the rows whose `length` days, from their own, hold each holiday.

    A day off in lieu has a name of its own, "… (observed)": people don't spend it as the day itself.
    """
    days = wall // DAY
    first, last = (date.fromordinal(int(day) + _EPOCH).year for day in (days.min(), days.max() + length - 1))
    dates: dict[str, list[int]] = defaultdict(list)
    for year in range(first, last + 1):
        for day, name in _holidays_in(code, year):
            dates[name] += range(day - length + 1, day + 1)
    masks = {name: np.isin(days, dates[name]) for name in sorted(dates)}
    return {name: mask for name, mask in masks.items() if mask.any()}


@cache
def calendar_named(code: str) -> Any:
    """The calendar of a country ("US"), a part of one ("DE-BY") or a market ("NYSE")."""
    import holidays

    country, _, part = code.upper().replace("_", "-").partition("-")
    try:
        if not country.isalpha():
            raise NotImplementedError
        calendar = holidays.country_holidays(country, subdiv=part or None)
    except NotImplementedError:
        raise UsageError(
            f"--holidays: no calendar is called {code!r}; use an ISO code such as US, GB-ENG or DE-BY"
        ) from None
    # The names are saved with a model, so they must not follow the machine's locale.
    language = "en_US" if "en_US" in calendar.supported_languages else calendar.default_language
    return holidays.country_holidays(country, subdiv=part or None, language=language)


@cache
def _holidays_in(code: str, year: int) -> list[tuple[int, str]]:
    calendar = calendar_named(code)
    with warnings.catch_warnings(action="ignore"):  # Lunar calendars warn of each year beyond their tables.
        calendar.get(date(year, 1, 1))
    days = [day for day in calendar if day.year == year]
    return [(day.toordinal() - _EPOCH, _ESTIMATED.sub("", n)) for day in days for n in calendar.get_list(day)]
