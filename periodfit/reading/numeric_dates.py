"""Numbers that plainly are dates: 20240131, epoch seconds, a spreadsheet's day count."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.reading import names
from periodfit.timeline import clock

EPOCH_UNITS = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
SPREADSHEET = "spreadsheet dates"
_ORDINAL = "YYYYDDD"
_PACKED = {
    6: "YYYYMM",
    7: _ORDINAL,
    8: "YYYYMMDD",
    10: "YYYYMMDDhh",
    12: "YYYYMMDDhhmm",
    14: "YYYYMMDDhhmmss",
}
_DOTTED = "YYYY.MM"
_YEAR_1990, _YEAR_2100 = 6.3e8, 4.1e9
_SPREADSHEET_1970 = 25569
_MOST = 0.95


def latest_year() -> int:
    """A two-digit year is the one in the hundred years up to this."""
    return date.today().year + 10


def plain_dates(numbers: Floats, name: str, expected: bool = False) -> str | None:
    """Name the kind of date that the numbers are, if any. Less proof is needed where dates are `expected`."""
    probes = numbers[:: len(numbers) // 500 + 1]
    probes = probes[np.abs(probes) < 1e20]
    middle = float(np.sort(probes)[len(probes) // 2]) if len(probes) else 0.0
    if middle < 1000:
        return None
    words = set(names.words_of(name))
    expected = expected or bool(words & (names.DATE_WORDS - {"data"} | {"timestamp"}))
    if middle < 2200 and _are_dotted_months(probes):
        return _DOTTED
    packed = _PACKED.get(len(str(int(middle))))
    if packed and 1500 <= int(str(int(middle))[:4]) < 2200 and (probes % 1 == 0).all():
        stamps = numbers_as_dates(probes, packed)
        # A count that starts at 200001 passes for months until it reaches 13.
        proven = expected or np.ptp(probes) > {"YYYYMM": 88, _ORDINAL: 635}.get(packed, -1)
        if proven and np.mean(stamps.notna()) >= _MOST:
            return packed
    low = 1e8 if expected or words & names.EPOCH_WORDS else _YEAR_1990
    for unit, scale in EPOCH_UNITS.items():
        if low <= middle / scale <= _YEAR_2100:
            return f"epoch {unit}"
    # Beyond 50,000 the same numbers are more likely modified Julian dates.
    return SPREADSHEET if expected and 20_000 <= middle < 50_000 and not names.unit_in(name) else None


def are_day_counts(numbers: Floats) -> bool:
    """Whether numbers in the range of spreadsheet dates fall on whole minutes, as 45322.04167 does."""
    days = numbers[~np.isnan(numbers)][:500]
    minutes = days % 1 * 1440
    on_minutes = (np.abs(minutes - np.round(minutes)) < 0.01).all() and (np.round(days, 4) != days).any()
    return bool(on_minutes and days.min() >= 20_000 and days.max() < 50_000)


def _are_dotted_months(numbers: Floats) -> bool:
    months = np.round(numbers % 1 * 100, 6)
    return bool(np.isin(months, range(1, 13)).all() and len(set(months)) >= 4 and np.ptp(numbers) > 0.5)


def numbers_as_dates(numbers: Floats, kind: str) -> pd.DatetimeIndex:
    """Dates on the clock as written; epochs are on UTC."""
    numbers = np.where(np.abs(numbers) < 1e20, numbers, np.nan)
    if kind == _DOTTED:
        return numbers_as_dates(np.round(numbers * 100), "YYYYMM")
    if kind == _ORDINAL:
        return from_parts({"year": numbers // 1000, "doy": numbers % 1000})
    if kind == SPREADSHEET:
        return from_ticks(_spreadsheet_ticks(numbers))
    if kind.startswith("epoch"):
        scale = EPOCH_UNITS[kind.split()[1]]
        # Some feeds change unit partway, so a row that is a recent date in another unit is read in that.
        scales = np.full(len(numbers), scale)
        for other in EPOCH_UNITS.values():
            scales[(numbers >= _YEAR_1990 * other) & (numbers <= _YEAR_2100 * other)] = other
        return from_ticks(np.round(numbers * (clock.SECOND / scales)))
    fields = ("month", "day", "hour", "minute", "second")[: len(kind) // 2 - 2]
    parts = {field: numbers // 100**place % 100 for place, field in enumerate(reversed(fields))}
    return from_parts(parts | {"year": numbers // 100 ** len(fields)})


def _spreadsheet_ticks(days: Floats) -> Floats:
    """In the coarsest of seconds down to milliseconds that the printed digits can be a rounding of."""
    ticks, known = (days - _SPREADSHEET_1970) * clock.DAY, ~np.isnan(days)
    decimals = next((d for d in range(11) if (np.round(days[known], d) == days[known]).all()), 11)
    for unit in (clock.SECOND, 100_000, 10_000, 1000):
        rounded = np.round(ticks / unit) * unit
        # Filling a column by adding a step again and again drifts a little too.
        if (np.abs(rounded - ticks)[known] <= max(clock.DAY / 10**decimals, unit / 200)).all():
            break
    return rounded


def is_hhmm(numbers: Floats) -> bool:
    """Whether the numbers can be times of day such as 930 and 1605, and cannot be hours."""
    known = numbers[~np.isnan(numbers)]
    valid = (known % 1 == 0) & (known >= 0) & (known <= 2400) & (known % 100 < 60)
    return bool(valid.all() and known.max(initial=0) > 24 and known.max() > known.min())


def from_parts(parts: Mapping[str, Floats]) -> pd.DatetimeIndex:
    """Dates from years and finer fields, with NaT for one that no calendar has."""
    year = np.where(parts["year"] < 100, latest_year() - (latest_year() - parts["year"]) % 100, parts["year"])
    month = parts.get("month", 3 * parts.get("quarter", np.ones(len(year))) - 2)
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (year % 1 == 0) & (month % 1 == 0)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = (clock.month_start(months + k) // clock.DAY for k in (0, 12 if "doy" in parts else 1))
    day = parts.get("day", parts.get("doy", np.ones(len(year))))
    if "week" in parts:  # Week 1 holds 4 January, and 1970-01-01 was a Thursday.
        days = start + 3 - (start + 6) % 7 + 7 * (parts["week"] - 1)
        valid &= (parts["week"] >= 0) & (parts["week"] <= 53)
    else:
        days = start + day - 1
        valid &= (days >= start) & (days < end)
    return from_ticks(np.where(valid, days * clock.DAY + time_of_day(parts), np.nan))


def time_of_day(parts: Mapping[str, Floats]) -> Floats | float:
    hour, minute, second = (parts.get(field, 0.0) for field in ("hour", "minute", "second"))
    if "minute" not in parts and np.any(hour >= 10_000):
        hour, second = hour // 100, hour % 100
    if "minute" not in parts and (np.any(hour >= 100) or is_hhmm(np.atleast_1d(hour))):
        hour, minute = hour // 100, hour % 100
    ticks = np.round(hour * clock.HOUR + minute * clock.MINUTE + second * clock.SECOND)
    return np.where((ticks >= 0) & (ticks <= clock.DAY) & (minute < 60) & (second < 61), ticks, np.nan)


def from_ticks(ticks: Floats) -> pd.DatetimeIndex:
    valid = (ticks >= clock.FIRST_TICK) & (ticks <= clock.LAST_TICK)
    return pd.DatetimeIndex(clock.as_timedelta(np.where(valid, ticks, np.nan)).view("M8[us]"))
