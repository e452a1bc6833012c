"""The days of each public holiday, from the `holidays` package. Days count from 1970-01-01.

That package renames holidays from one version to the next. So a saved model keeps the days on which each
fell, and a holiday is recognised by those. It also keeps the days to come, for one that the package drops.
"""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import MAXYEAR, MINYEAR, date
from functools import cache
from typing import Any

import numpy as np

from periodfit.core.arrays import Ints
from periodfit.core.errors import PeriodfitWarning, UsageError
from periodfit.core.observations import DAYS_PER_YEAR

MARGIN = 120
"""Days beyond the rows whose holidays may still act on them, or lie within a quarter's row."""
SAVED_YEARS = 10
"""After its last row, those for which a model keeps the days."""
FEWEST_LACKING = 2
"""A later year that lacks so many of today's yearly holidays is past the end of a lunar table."""
EPOCH = date(1970, 1, 1).toordinal()
_ESTIMATED = re.compile(r" \(estimated\)|, estimated(?=\))")

HolidayDays = Mapping[str, Sequence[int]]


def holiday_days(code: str, first: int, last: int, saved: HolidayDays | None = None) -> dict[str, Ints]:
    """Each holiday's days, in order, in the years around these. With `saved`, under the names it has.

    A day off in lieu has a name of its own, "… (observed)": people don't spend it as the day itself.
    """
    days = _by_name(code, year_of(first - MARGIN), year_of(last + MARGIN))
    if saved is not None:
        dropped = _dropped(code, saved)
        days = _renamed(days, code, saved) | {name: list(saved[name]) for name in dropped}
        if dropped and last > (end := max(max(saved[name]) for name in dropped)) + DAYS_PER_YEAR / 2:
            message = f"the calendar {code} no longer has {dropped[0]!r}, which the model knows until"
            warnings.warn(f"{message} {year_of(end)}: fit again", PeriodfitWarning, stacklevel=2)
    return {name: np.unique(days[name]) for name in sorted(days)}


def worked_weekends(code: str, first: int, last: int) -> Ints:
    """Return the Saturdays and Sundays of the years around these days that make up for a holiday."""
    _by_name(code, year_of(first - MARGIN), year_of(last + MARGIN))
    return np.array(
        sorted(day.toordinal() - EPOCH for day in calendar_named(code).weekend_workdays), np.int64
    )


def warn_of_missing_years(code: str, first: int, last: int) -> None:
    years = [year for year in range(year_of(first), year_of(last) + 1) if not _is_whole(code, year)]
    if years:
        runs = np.split(years, np.flatnonzero(np.diff(years) > 1) + 1)
        spans = ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        message = (
            f"--holidays {code}: the calendar lacks some or all dates of {spans}; they count as ordinary"
        )
        warnings.warn(message, PeriodfitWarning, stacklevel=2)


def _is_whole(code: str, year: int) -> bool:
    """The names of this year and the two before show which holidays every year should have."""
    now = date.today().year
    recent = range(now - 2, now + 1) if year > now else [year]
    own, *others = ({name for _, name in _year(code, each)[0]} for each in (year, *recent))
    lacking = set.intersection(*others) - own
    return _year(code, year)[1] and sum("(" not in name for name in lacking) < FEWEST_LACKING


def parts_hint(code: str) -> str:
    """Return a note for the calendar of a whole country whose parts keep more holidays, or else ""."""
    calendar = calendar_named(code)
    if calendar.subdiv or not calendar.subdivisions:
        return ""
    part = f"{code}-{calendar.subdivisions[0]}"
    return f"{code} has only the holidays of the whole country, and a part such as {part} may have more"


def _dropped(code: str, saved: HolidayDays) -> list[str]:
    """Return the saved holidays most of whose days are none in the calendar as it is now."""
    years = {year_of(day) for each in saved.values() for day in (*each[:1], *each[-1:])}
    current = _by_name(code, min(years, default=1), max(years, default=0))
    known = {day for each in current.values() for day in each}
    return [name for name, each in saved.items() if 2 * len(known.intersection(each)) < len(each)]


def year_of(day: int) -> int:
    return int(np.clip(np.datetime64(day, "D").astype("M8[Y]").astype(int) + 1970, MINYEAR, MAXYEAR))


@cache
def calendar_named(code: str, language: str = "en_US") -> Any:
    """The calendar of a country ("US"), a part of one ("DE-BY") or a market ("NYSE"), in any letter case."""
    import holidays
    from holidays.registry import COUNTRIES, FINANCIAL

    country, _, part = code.replace("_", "-").partition("-")
    if not any(country.upper() in entry[1:] for entry in (*COUNTRIES.values(), *FINANCIAL.values())):
        raise UsageError(
            f"--holidays: no calendar is called {code!r}; use an ISO code such as US, GB-ENG or DE-BY"
        )
    entity = getattr(holidays, country.upper())
    whole = entity()
    parts = {name.casefold(): name for name in (*whole.subdivisions, *whole.subdivisions_aliases)}
    if part and part.casefold() not in parts:
        known = ", ".join(whole.subdivisions) or "none"
        raise UsageError(f"--holidays: {country.upper()} has no part called {part!r}; it has {known}")
    # Left unset, the language would follow the machine's locale.
    language = language if language in whole.supported_languages else whole.default_language
    return entity(subdiv=parts.get(part.casefold()), language=language)


@cache
def _year(code: str, year: int) -> tuple[list[tuple[int, str]], bool]:
    """Its days and names, and whether those are all. Lunar calendars warn of a year beyond their tables."""
    calendar = calendar_named(code)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        calendar.get(date(year, 1, 1))
    found = [
        (day.toordinal() - EPOCH, _ESTIMATED.sub("", name))
        for day in calendar
        if day.year == year
        for name in calendar.get_list(day)
    ]
    return found, bool(found) and not any(issubclass(one.category, UserWarning) for one in caught)


def _by_name(code: str, first_year: int, last_year: int) -> dict[str, list[int]]:
    days = defaultdict(list)
    for year in range(first_year, last_year + 1):
        for day, name in _year(code, year)[0]:
            days[name].append(day)
    return {name: sorted(each) for name, each in days.items()}


def _renamed(days: dict[str, list[int]], code: str, saved: HolidayDays) -> dict[str, list[int]]:
    """Each day takes the saved name that held the same holiday's days when the model was fitted."""
    every = [day for each in saved.values() for day in each]
    then = _by_name(code, year_of(min(every)), year_of(max(every))) if every else {}
    sets = {name: set(each) for name, each in saved.items()}
    renamed: dict[str, list[int]] = defaultdict(list)
    for name, each in days.items():
        earlier = then.get(name, [])
        if sets.get(name) == set(earlier):
            renamed[name] += each
            continue
        # Two holidays in a row may have been given one name, so each place in a run is matched alone.
        fallback = _best_match(earlier, sets) or (f"{name} (new)" if name in saved else name)
        places = _places(earlier)
        for day, place in zip(each, _places(each), strict=True):
            alike = [one for one, other in zip(earlier, places, strict=True) if other == place]
            renamed[_best_match(alike, sets) or fallback].append(day)
    return renamed


def _places(days: list[int]) -> list[int]:
    """How many days in a row came before each."""
    places: list[int] = []
    for number, day in enumerate(days):
        places.append(places[-1] + 1 if number and day == days[number - 1] + 1 else 0)
    return places


def _best_match(days: list[int], saved: dict[str, set[int]]) -> str | None:
    """The name that has over half of these days: the most of them, and the fewest others."""
    scores = {name: (len(each.intersection(days)), -len(each)) for name, each in saved.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and 2 * scores[best][0] > len(days) else None
