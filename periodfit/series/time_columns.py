"""Which columns hold the time."""

from __future__ import annotations

import re
from itertools import chain

import numpy as np

from periodfit.errors import UsageError
from periodfit.series import names
from periodfit.series.numbers import spread
from periodfit.series.numeric_dates import plain_dates
from periodfit.series.options import ReadOptions
from periodfit.series.spelling import clock_ticks, split_stamp
from periodfit.series.table import Table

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


def time_columns(table: Table, options: ReadOptions, taken: set[int]) -> Parts:
    """No parts at all means that the table has only values, and the row number is the time."""
    free = [i for i in range(len(table.names)) if i not in taken]
    if options.time is not None:
        return _named(table, options.time, free)
    dates = [i for i in free if table.kind(i) == "date"]
    if dates:
        column = max(dates, key=lambda i: _variety(table, i)) if dates[1:] else dates[0]
        return _with_clock(table, {"time": column}, free)
    if parts := _calendar_parts(table, free):
        return _with_clock(table, parts, free)
    if len(table.names) == 1 and not (options.time_format or names.is_time_name(table.names[0], True)):
        return {}
    return _with_clock(table, {"time": _undated(table, free, options)}, free)


def counts_rows(table: Table, column: int) -> bool:
    steps = np.diff(table.numbers(column)[:100])
    name = names.folded(table.names[column])
    if any(table.names) and (name in ("", "id", "no", "index") or name.startswith("unnamed")):
        return bool((steps % 1 == 0).all())
    return len(steps) >= 10 and bool((steps == 1).all())


def _named(table: Table, given: str | int, free: list[int]) -> Parts:
    pieces = [given] if table.search(str(given)) is not None else re.split(r"\s*[+,]\s*", str(given))
    columns = [table.find(piece, "--time") for piece in pieces]
    if len(columns) == 1:
        return _with_clock(table, {"time": columns[0]}, free)
    if table.kind(columns[-1]) == "clock":
        return {**_in_order(table, columns[:-1]), "clock": columns[-1]}
    return _in_order(table, columns)


def _in_order(table: Table, columns: list[int]) -> Parts:
    by_name = _calendar_parts(table, columns)
    if len(by_name) == len(columns):
        return by_name
    yearly = table.kind(columns[0]) == "number" and not (table.numbers(columns[0]) >= 10_000).any()
    return dict(zip((*(_DATE_PARTS[0] if yearly else ["time"]), *_CLOCK_PARTS), columns, strict=False))


def _variety(table: Table, column: int) -> tuple[bool, int, bool]:
    cells = table.columns[column].dropna()
    return (
        len(cells) > len(table) / 2,
        min(cells[:2000].nunique(), spread(cells, 2000).nunique()),
        column == table.index,
    )


def _part(table: Table, part: str, free: list[int]) -> int | None:
    """The column named for a calendar field, or one of codes such as M01 or Q1."""
    named = (i for i in free if names.names_part(table.names[i], part))
    code = {"month": r"M\d\d", "quarter": r"Q0?[1-4]"}.get(part)
    coded = (i for i in free if code and re.fullmatch(code, str(table.columns[i].iloc[0]).strip()))
    return next(chain(named, coded), None)


def _calendar_parts(table: Table, free: list[int]) -> Parts:
    if not any(table.names):
        return _unnamed_parts(table, free)
    for wanted in _DATE_PARTS:
        found = {part: column for part in wanted if (column := _part(table, part, free)) is not None}
        if len(found) == len(wanted):
            return found
    return {}


def _unnamed_parts(table: Table, free: list[int]) -> Parts:
    """Leading columns of years, months and so on, for as long as they are needed to tell rows apart."""
    parts: Parts = {}
    ranges = {"year": (1000, 2999), "month": (1, 12), "day": (1, 31), "hour": (0, 24), "minute": (0, 59)}
    for (part, (low, high)), column in zip(ranges.items(), free[:-1], strict=False):
        numbers = table.numbers(column)
        numbers = numbers[~np.isnan(numbers)]
        if not len(numbers) or ((numbers < low) | (numbers > high) | (numbers % 1 != 0)).any():
            break
        if parts and not _repeats(table, parts):
            break
        parts[part] = column
    return parts if len(parts) > 1 else {}


def _repeats(table: Table, parts: Parts) -> bool:
    rows = list(zip(*(table.columns[i][:2000].tolist() for i in parts.values()), strict=True))
    return len(set(rows)) < 0.75 * len(rows)


def _with_clock(table: Table, parts: Parts, free: list[int]) -> Parts:
    """Add the columns that give the time of day, if the date has none."""
    free = [i for i in free if i not in parts.values()]
    if not any(table.kind(i) == "clock" or _is_clock_name(table.names[i]) for i in free):
        return parts
    if not ({"day", "doy"} & set(parts) or "time" in parts and _holds_days(table, parts["time"])):
        return parts
    for column in (i for i in free if table.kind(i) == "clock"):
        name = table.names[column]
        beside = column - max(parts.values()) == 1 or names.is_time_name(name)
        # With one row a day, a time under another name is a measurement, such as the sunrise.
        if beside and (not name or _is_clock_name(name) or _repeats(table, parts)):
            return parts | {"clock": column}
    return _with_clock_fields(table, parts, [i for i in free if table.kind(i) == "number"])


def _with_clock_fields(table: Table, parts: Parts, numeric: list[int]) -> Parts:
    for part in _CLOCK_PARTS:
        free = [i for i in numeric if i not in parts.values()]
        hours = (i for i in free if _is_clock_name(table.names[i]))
        found = next(hours, None) if part == "hour" else _part(table, part, free)
        if found is None or len(table.names) == len(parts) + 1 and not _repeats(table, parts):
            break
        # A column "min" or "mm" may be a measurement, and "hr" a pulse.
        numbers = table.numbers(found)[:2000]
        harmless = np.nanmax(numbers, initial=0) <= 24 if part == "hour" else len(np.unique(numbers)) == 1
        if not (_repeats(table, parts) or harmless):
            break
        parts = parts | {part: found}
    return parts


def _is_clock_name(name: str) -> bool:
    words = "".join(names.words_of(name))
    return words in ("time", "timeutc", "zeit", "uhrzeit") or names.names_part(name, "hour")


def _holds_days(table: Table, column: int) -> bool:
    cells = table.columns[column]
    if table.kind(column) == "number":
        return (plain_dates(table.numbers(column), table.names[column]) or "").endswith(("DD", "dates"))
    clocks = (split_stamp(str(cell))[1] for cell in spread(cells.dropna()).tolist())
    return table.kind(column) == "date" and not any(clock_ticks(text)[0] for text in clocks)


def _undated(table: Table, free: list[int], options: ReadOptions) -> int:
    """The time column of a table with no dates in text."""
    numeric = [i for i in free if table.kind(i) == "number"]
    if options.time_format:
        numeric = free
    usable = [i for i in free if i in numeric or table.kind(i) == "clock"]
    if table.index == 1 and table.kind(0) == "number" and table.index in usable:
        return table.index
    for strictly in (True, False):
        if named := [i for i in usable if names.is_time_name(table.names[i], strictly)]:
            return max(named, key=lambda i: (holds_dates(table, i), _in_sequence(table, i)))
    if unread := [i for i in free if names.is_time_name(table.names[i])]:
        return unread[0]
    for column in usable:
        if table.kind(column) == "clock" or options.time_format:
            return column
        if _in_sequence(table, column) and holds_dates(table, column):
            return column
    if table.index in numeric:
        return int(table.index)
    # An unnamed counter is the time only if nothing else can be.
    ordered = [i for i in numeric if _in_sequence(table, i)]
    ordered.sort(key=lambda i: len(numeric) > 2 and any(table.names) and counts_rows(table, i))
    if ordered and (ordered[0] == free[0] or ordered[0] != numeric[-1] or len(free) == 2):
        return ordered[0]
    if numeric and numeric[0] == free[0] and not any(table.names):
        return numeric[0]
    raise UsageError(f"has no column that is plainly the time; choose one with --time: {table.listing(free)}")


def holds_dates(table: Table, column: int) -> bool:
    return table.kind(column) == "number" and bool(plain_dates(table.numbers(column), table.names[column]))


def _in_sequence(table: Table, column: int) -> bool:
    steps = np.diff(table.numbers(column)[:5000])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) < 0.1 * max(rises, falls) and max(rises, falls) > 0.01 * len(steps))
