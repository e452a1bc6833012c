"""Which columns hold the time."""

from __future__ import annotations

import re
from itertools import chain

import numpy as np

from periodfit.core.errors import UsageError
from periodfit.reading import names
from periodfit.reading.numbers import sample_of
from periodfit.reading.numeric_dates import plain_dates
from periodfit.reading.options import ReadOptions
from periodfit.reading.sheet import Sheet
from periodfit.reading.spelling import clock_ticks, split_stamp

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
    dates = [i for i in free if sheet.kind(i) == "date"]
    if dates:
        column = max(dates, key=lambda i: _variety(sheet, i)) if dates[1:] else dates[0]
        return _with_clock(sheet, {"time": column}, free)
    if parts := _calendar_parts(sheet, free):
        return _with_clock(sheet, parts, free)
    if len(sheet.names) == 1 and not (options.time_format or names.is_time_name(sheet.names[0], True)):
        return {}
    return _with_clock(sheet, {"time": _undated(sheet, free, options)}, free)


def counts_rows(sheet: Sheet, column: int) -> bool:
    steps = np.diff(sheet.numbers(column)[:100])
    name = names.folded(sheet.names[column])
    if any(sheet.names) and (name in ("", "id", "no", "index") or name.startswith("unnamed")):
        return bool((steps % 1 == 0).all())
    return len(steps) >= 10 and bool((steps == 1).all())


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
    return dict(zip((*(_DATE_PARTS[0] if yearly else ["time"]), *_CLOCK_PARTS), columns, strict=False))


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
    return next(chain(named, coded), None)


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
    for (part, (low, high)), column in zip(ranges.items(), free[:-1], strict=False):
        numbers = sheet.numbers(column)
        numbers = numbers[~np.isnan(numbers)]
        if not len(numbers) or ((numbers < low) | (numbers > high) | (numbers % 1 != 0)).any():
            break
        if parts and not _repeats(sheet, parts):
            break
        parts[part] = column
    return parts if len(parts) > 1 else {}


def _repeats(sheet: Sheet, parts: Parts) -> bool:
    rows = list(zip(*(sheet.columns[i][:2000].tolist() for i in parts.values()), strict=True))
    return len(set(rows)) < 0.75 * len(rows)


def _with_clock(sheet: Sheet, parts: Parts, free: list[int]) -> Parts:
    """Add the columns that give the time of day, if the date has none."""
    free = [i for i in free if i not in parts.values()]
    if not any(sheet.kind(i) == "clock" or _is_clock_name(sheet.names[i]) for i in free):
        return parts
    if not ({"day", "doy"} & set(parts) or "time" in parts and _holds_days(sheet, parts["time"])):
        return parts
    for column in (i for i in free if sheet.kind(i) == "clock"):
        name = sheet.names[column]
        beside = column - max(parts.values()) == 1 or names.is_time_name(name)
        # With one row a day, a time under another name is a measurement, such as the sunrise.
        if beside and (not name or _is_clock_name(name) or _repeats(sheet, parts)):
            return parts | {"clock": column}
    return _with_clock_fields(sheet, parts, [i for i in free if sheet.kind(i) == "number"])


def _with_clock_fields(sheet: Sheet, parts: Parts, numeric: list[int]) -> Parts:
    for part in _CLOCK_PARTS:
        free = [i for i in numeric if i not in parts.values()]
        hours = (i for i in free if _is_clock_name(sheet.names[i]))
        found = next(hours, None) if part == "hour" else _part(sheet, part, free)
        if found is None or len(sheet.names) == len(parts) + 1 and not _repeats(sheet, parts):
            break
        # A column "min" or "mm" may be a measurement, and "hr" a pulse.
        numbers = sheet.numbers(found)[:2000]
        harmless = np.nanmax(numbers, initial=0) <= 24 if part == "hour" else len(np.unique(numbers)) == 1
        if not (_repeats(sheet, parts) or harmless):
            break
        parts = parts | {part: found}
    return parts


def _is_clock_name(name: str) -> bool:
    words = "".join(names.words_of(name))
    return words in ("time", "timeutc", "zeit", "uhrzeit") or names.names_part(name, "hour")


def _holds_days(sheet: Sheet, column: int) -> bool:
    cells = sheet.columns[column]
    if sheet.kind(column) == "number":
        return (plain_dates(sheet.numbers(column), sheet.names[column]) or "").endswith(("DD", "dates"))
    clocks = (split_stamp(str(cell))[1] for cell in sample_of(cells.dropna()).tolist())
    return sheet.kind(column) == "date" and not any(clock_ticks(text)[0] for text in clocks)


def _undated(sheet: Sheet, free: list[int], options: ReadOptions) -> int:
    """The time column of a table with no dates in text."""
    numeric = [i for i in free if sheet.kind(i) == "number"]
    if options.time_format:
        numeric = free
    usable = [i for i in free if i in numeric or sheet.kind(i) == "clock"]
    if sheet.index == 1 and sheet.kind(0) == "number" and sheet.index in usable:
        return sheet.index
    for strictly in (True, False):
        if named := [i for i in usable if names.is_time_name(sheet.names[i], strictly)]:
            return max(named, key=lambda i: (holds_dates(sheet, i), _in_sequence(sheet, i)))
    if unread := [i for i in free if names.is_time_name(sheet.names[i])]:
        return unread[0]
    for column in usable:
        if sheet.kind(column) == "clock" or options.time_format:
            return column
        if _in_sequence(sheet, column) and holds_dates(sheet, column):
            return column
    if sheet.index in numeric:
        return int(sheet.index)
    # An unnamed counter is the time only if nothing else can be.
    ordered = [i for i in numeric if _in_sequence(sheet, i)]
    ordered.sort(key=lambda i: len(numeric) > 2 and any(sheet.names) and counts_rows(sheet, i))
    if ordered and (ordered[0] == free[0] or ordered[0] != numeric[-1] or len(free) == 2):
        return ordered[0]
    if numeric and numeric[0] == free[0] and not any(sheet.names):
        return numeric[0]
    raise UsageError(f"has no column that is plainly the time; choose one with --time: {sheet.listing(free)}")


def holds_dates(sheet: Sheet, column: int) -> bool:
    return sheet.kind(column) == "number" and bool(plain_dates(sheet.numbers(column), sheet.names[column]))


def _in_sequence(sheet: Sheet, column: int) -> bool:
    steps = np.diff(sheet.numbers(column)[:5000])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) < 0.1 * max(rises, falls) and max(rises, falls) > 0.01 * len(steps))
