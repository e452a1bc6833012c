"""Which columns hold the time."""

from __future__ import annotations

import re
from itertools import chain

import numpy as np

from periodfit.core.errors import UsageError
from periodfit.reading import names
from periodfit.reading.numbers import sample_of
from periodfit.reading.numeric_dates import is_hhmm
from periodfit.reading.options import ReadOptions
from periodfit.reading.sheet import Sheet
from periodfit.reading.traits import (
    counts_days,
    counts_rows,
    holds_dates,
    holds_days,
    in_sequence,
    is_unread_time,
    repeats,
    subdivides,
)

Parts = dict[str, int]
"""The columns that make up the time: "time", perhaps with "clock" or "hour"; or "year", "month" and so on."""

_CLOCK_PARTS = ("hour", "minute", "second")
_DATE_PARTS = (
    ("year", "month", "day"),
    ("year", "doy"),
    ("year", "month"),
    ("year", "quarter"),
    ("year", "week"),
)


def time_columns(sheet: Sheet, options: ReadOptions, taken: set[int]) -> Parts:
    """No parts at all means that the table has only values, and the row number is the time."""
    free = [i for i in range(len(sheet.names)) if i not in taken]
    if options.time is not None:
        return _named(sheet, options.time, free)
    timed = options.time_format or options.aggregate == "count" or names.is_time_name(sheet.names[0], True)
    if dates := [i for i in free if sheet.kind(i) == "date"]:
        parts = {"time": max(dates, key=lambda i: _variety(sheet, i)) if dates[1:] else dates[0]}
    elif len(sheet.names) == 1 and not timed:
        return {}
    else:
        parts = _calendar_parts(sheet, free) or {"time": _undated(sheet, free, options)}
    parts = _with_clock(sheet, parts, free)
    _require_no_rival(sheet, parts, [i for i in free if i not in parts.values()])
    return parts


def _require_no_rival(sheet: Sheet, parts: Parts, others: list[int]) -> None:
    """Ask, if a column that could not be read looks more like the time, or like the rest of it."""
    chosen = "+".join(sheet.names[i] or str(i + 1) for i in parts.values())
    first = next(iter(parts.values()))
    dated = len(parts) > 1 or sheet.kind(first) == "date" or holds_dates(sheet, first)
    sure = names.could_be_time(sheet.names[first]) if dated else names.is_time_name(sheet.names[first], True)
    for column in others:
        name, leads = sheet.names[column], column < first
        if dated:
            suspect = names.is_time_name(name, strictly=True) and not names.names_part(name, "year")
        else:
            suspect = names.could_be_time(name) or (leads and not sure)
        if suspect and is_unread_time(sheet, column) and (leads or not sure or repeats(sheet, parts)):
            cell = str(sheet.columns[column].dropna().iloc[0])[:40]
            raise UsageError(
                f"has times such as {cell!r} in {sheet.label(column)!r} that can't be read; "
                f"give --time and --time-format, or --time {chosen!r} to use that alone"
            )
    after = [i for i in others if 0 < i - max(parts.values()) <= 3 and len(sheet.names) > len(parts) + 1]
    for following in (i for i in after if subdivides(sheet, parts, i)):
        raise UsageError(
            f"has times that repeat, and {sheet.label(following)!r} may be the rest of the time; "
            f"give --time '{chosen}+{following + 1}', --id {following + 1}, or --time {chosen!r} alone"
        )


def _named(sheet: Sheet, given: str | int, free: list[int]) -> Parts:
    pieces = [given] if sheet.search(str(given)) is not None else re.split(r"\s*[+,]\s*", str(given))
    columns = [sheet.find(piece, "--time") for piece in pieces]
    if len(columns) == 1:
        return _with_clock(sheet, {"time": columns[0]}, free)
    if sheet.kind(columns[-1]) == "clock":
        return {**_in_order(sheet, columns[:-1]), "clock": columns[-1]}
    return _in_order(sheet, columns)


def _in_order(sheet: Sheet, columns: list[int]) -> Parts:
    by_name = _calendar_parts(sheet, columns)
    if len(by_name) == len(columns):
        return by_name
    yearly = sheet.kind(columns[0]) == "number" and not (sheet.numbers(columns[0]) >= 10_000).any()
    date: tuple[str, ...] = ("time",)
    if yearly:
        kinds = {"doy": "doy", "day": "doy", "week": "week", "quarter": "quarter"}
        named = (kind for part, kind in kinds.items() if _part(sheet, part, columns[1:2]) is not None)
        second = next(named, "doy" if columns[1:] and counts_days(sheet, columns[1], 13) else None)
        date = ("year", second) if second else _DATE_PARTS[0]
    if len(columns) > len(date) + len(_CLOCK_PARTS):
        raise UsageError("--time joins more columns than a date and a time of day have")
    return dict(zip((*date, *_CLOCK_PARTS), columns, strict=False))


def _variety(sheet: Sheet, column: int) -> tuple[bool, int, bool]:
    cells = sheet.columns[column].dropna()
    return (
        len(cells) > len(sheet) / 2,
        min(cells[:2000].nunique(), sample_of(cells, 2000).nunique()),
        column == sheet.index,
    )


def _part(sheet: Sheet, part: str, free: list[int]) -> int | None:
    """The column named for a calendar field, or one of codes such as M01 or Q1."""
    named = (i for i in free if names.names_part(sheet.names[i], part))
    code = {"month": r"M\d\d", "quarter": r"Q0?[1-4]"}.get(part)
    coded = (i for i in free if code and re.fullmatch(code, str(sheet.columns[i].iloc[0]).strip()))
    days = (i for i in free if part == "doy" and names.names_part(sheet.names[i], "day"))
    named = (i for i in named if part != "day" or not counts_days(sheet, i, 31))
    return next(chain(named, coded, (i for i in days if counts_days(sheet, i, 31))), None)


def _calendar_parts(sheet: Sheet, free: list[int]) -> Parts:
    if not any(sheet.names):
        return _unnamed_parts(sheet, free)
    for wanted in _DATE_PARTS:
        found = {part: column for part in wanted if (column := _part(sheet, part, free)) is not None}
        if len(found) == len(wanted):
            return found
    return {}


def _unnamed_parts(sheet: Sheet, free: list[int]) -> Parts:
    """Leading columns of years, months and so on, for as long as they are needed to tell rows apart."""
    parts: Parts = {}
    ranges = {"year": (1000, 2999), "month": (1, 12), "day": (1, 31), "hour": (0, 24), "minute": (0, 59)}
    free = [i for i in free if i != len(sheet.names) - 1]
    if free[1:] and sheet.columns[free[0]].nunique() == 1 and sheet.numbers(free[0])[0] // 1000 not in (1, 2):
        free = free[1:]  # A logger's own number.
    ordinal = len(sheet) > 1 and len(free) > 1 and counts_days(sheet, free[1], 13)
    if ordinal and np.isin(np.diff(sheet.numbers(free[1])), (0, 1)).mean() > 0.9:
        ranges = {"year": (1900, 2099), "doy": (1, 366)}
    for (part, (low, high)), column in zip(ranges.items(), free, strict=False):
        numbers = sheet.numbers(column)
        numbers = numbers[~np.isnan(numbers)]
        if not len(numbers) or ((numbers < low) | (numbers > high) | (numbers % 1 != 0)).any():
            break
        if parts and not repeats(sheet, parts):
            break
        parts[part] = column
    return parts if len(parts) > 1 else {}


def _with_clock(sheet: Sheet, parts: Parts, free: list[int]) -> Parts:
    """Add the columns that give the time of day, if the date has none."""
    free = [i for i in free if i not in parts.values()]
    if not any(sheet.kind(i) == "clock" or _is_hour(sheet, parts, i) for i in free):
        return parts
    if not ({"day", "doy"} & set(parts) or "time" in parts and holds_days(sheet, parts["time"])):
        return parts
    for column in (i for i in free if sheet.kind(i) == "clock"):
        name = sheet.names[column]
        beside = column - max(parts.values()) == 1 or names.is_time_name(name)
        # With one row a day, a time under another name is a measurement, such as the sunrise.
        if beside and (not name or names.is_clock_name(name) or repeats(sheet, parts)):
            return parts | {"clock": column}
    return _with_clock_fields(sheet, parts, [i for i in free if sheet.kind(i) == "number"])


def _with_clock_fields(sheet: Sheet, parts: Parts, numeric: list[int]) -> Parts:
    for part in _CLOCK_PARTS:
        free = [i for i in numeric if i not in parts.values()]
        hours = (i for i in free if _is_hour(sheet, parts, i))
        found = next(hours, None) if part == "hour" else _part(sheet, part, free)
        if found is None or len(sheet.names) == len(parts) + 1 and not repeats(sheet, parts):
            break
        # A column "min" or "mm" may be a measurement, and "hr" a pulse.
        numbers = sheet.numbers(found)[:2000]
        harmless = np.nanmax(numbers, initial=0) <= 24 if part == "hour" else len(np.unique(numbers)) == 1
        if not (repeats(sheet, parts) or harmless):
            break
        parts = parts | {part: found}
    return parts


def _is_hour(sheet: Sheet, parts: Parts, column: int) -> bool:
    """Whether a column is named for the time of day or, if it has no name, holds HHMM beside the date."""
    if sheet.names[column]:
        return names.is_clock_name(sheet.names[column])
    if column != max(parts.values()) + 1 or not subdivides(sheet, parts, column):
        return False
    numbers = sheet.numbers(column)
    # Ids such as 101, 102, 103 are valid times of day too, but stay within one hour.
    return is_hhmm(numbers) and bool(np.nanmax(numbers) - np.nanmin(numbers) >= 100)


def _undated(sheet: Sheet, free: list[int], options: ReadOptions) -> int:
    """The time column of a table with no dates in text."""
    numeric = [i for i in free if sheet.kind(i) == "number"]
    if options.time_format:
        numeric = free
    usable = [i for i in free if i in numeric or sheet.kind(i) == "clock"]
    if sheet.index == 1 and sheet.kind(0) == "number" and sheet.index in usable:
        return sheet.index
    if named := [i for i in usable if _passes_for_time(sheet, i, free)]:
        return max(named, key=lambda i: _merit(sheet, i, leads=i == named[0]))
    if unread := [i for i in free if i not in usable and names.is_time_name(sheet.names[i])]:
        return unread[0]
    for column in usable:
        if sheet.kind(column) == "clock" or options.time_format:
            return column
        if not holds_dates(sheet, column):
            continue
        if in_sequence(sheet, column) or any(_is_hour(sheet, {"time": column}, i) for i in free):
            return column
    if sheet.index in numeric:
        return int(sheet.index)
    # An unnamed counter is the time only if nothing else can be.
    ordered = [i for i in numeric if in_sequence(sheet, i)]
    ordered.sort(key=lambda i: len(numeric) > 2 and any(sheet.names) and counts_rows(sheet, i))
    if ordered and (ordered[0] == free[0] or ordered[0] != numeric[-1] or len(free) == 2):
        return ordered[0]
    if numeric and numeric[0] == free[0] and not any(sheet.names):
        return numeric[0]
    raise UsageError(f"has no column that is plainly the time; choose one with --time: {sheet.listing(free)}")


def _merit(sheet: Sheet, column: int, leads: bool) -> tuple[bool, ...]:
    """In "t, response time", the order of the numbers counts for more than the name."""
    ordered, plain = in_sequence(sheet, column), names.is_time_name(sheet.names[column], strictly=True)
    return holds_dates(sheet, column), ordered and plain, ordered and leads, plain, ordered


def _passes_for_time(sheet: Sheet, column: int, free: list[int]) -> bool:
    """T2m may be a temperature and X a position, so such a column must lead or be in order."""
    name = sheet.names[column]
    doubtful = name in ("T", "X") or (len(words := names.words_of(name)) > 1 and words[0] in ("t", "x"))
    if names.is_time_name(name, strictly=True) or not (doubtful and names.is_time_name(name)):
        return names.is_time_name(name)
    return column == free[0] or len(free) <= 2 or in_sequence(sheet, column) or holds_dates(sheet, column)
