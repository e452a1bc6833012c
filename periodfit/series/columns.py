"""Which columns hold the time, the value and its error."""

from __future__ import annotations

import re

import numpy as np

from periodfit.errors import DataError, UsageError
from periodfit.series import names
from periodfit.series.numbers import spread
from periodfit.series.numeric_dates import plain_dates
from periodfit.series.options import ReadOptions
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
_ERROR_WORDS = ("error", "err", "stderr")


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
    if len(table.names) == 1 and options.time_format is None:
        return {}
    return _with_clock(table, {"time": _undated(table, free, options)}, free)


def value_column(table: Table, taken: set[int], usual: str | None = None) -> int:
    free = [i for i in range(len(table.names)) if i not in taken]
    for name in filter(None, (usual, "value", "y")):
        if (column := table.search(name)) in free and (name != "y" or not _named_value(table, free)):
            return int(column)
    numeric = [i for i in free if table.kind(i) == "number"]
    if not numeric:
        raise DataError(
            f"has no column of numbers beside the time; its columns are {table.listing(free + [*taken])}"
        )
    measured = [i for i in numeric if not _describes_rows(table, i, numeric)] or numeric
    for candidates in (measured, _named_value(table, measured)):
        if len(candidates) == 1:
            return candidates[0]
    raise UsageError(f"has several numeric columns; choose one with --value: {table.listing(measured)}")


def error_column(table: Table, value: int, taken: set[int]) -> int | None:
    """A column that plainly holds the value's standard error."""
    for column in set(range(len(table.names))) - taken:
        if _is_error_of(table, column, value) and table.kind(column) == "number":
            return column if (table.numbers(column) > 0).all() else None
    return None


def _named_value(table: Table, columns: list[int]) -> list[int]:
    return [i for i in columns if "value" in names.folded(table.names[i]) and table.kind(i) == "number"]


def _is_error_of(table: Table, column: int, value: int) -> bool:
    name, stem = ("".join(names.words_of(table.names[i])) for i in (column, value))
    return any(name in (word, stem + word) for word in _ERROR_WORDS)


def _describes_rows(table: Table, column: int, numeric: list[int]) -> bool:
    name = table.names[column]
    if table.columns[column].dtype.kind == "b":
        return True
    if not name:
        return any(table.names) and bool((np.diff(table.numbers(column)[:100]) > 0).all())
    if names.is_label(name) or any(
        _is_error_of(table, column, other) for other in numeric if other != column
    ):
        return True
    return names.is_time_name(name) and _holds_dates(table, column)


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
    yearly = table.kind(columns[0]) == "number" and np.nanmax(table.numbers(columns[0])) < 10_000
    return dict(zip((*(_DATE_PARTS[0] if yearly else ["time"]), *_CLOCK_PARTS), columns, strict=False))


def _variety(table: Table, column: int) -> tuple[bool, int, bool]:
    cells = table.columns[column].dropna()
    return (
        len(cells) > len(table) / 2,
        min(cells[:2000].nunique(), spread(cells, 2000).nunique()),
        column == table.index,
    )


def _part(table: Table, part: str, free: list[int]) -> int | None:
    return next((i for i in free if names.names_part(table.names[i], part)), None)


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
    if len(table.names) == len(parts):
        return parts
    if not {"time", "day", "doy"} & set(parts) or ("time" in parts and not _holds_days(table, parts["time"])):
        return parts
    for column in free:
        name = table.names[column]
        beside = column - max(parts.values()) == 1 or names.is_time_name(name)
        if (
            table.kind(column) == "clock"
            and beside
            and (not name or _is_clock_name(name) or _repeats(table, parts))
        ):
            return parts | {"clock": column}
    for part in _CLOCK_PARTS:
        numeric = [i for i in free if i not in parts.values() and table.kind(i) == "number"]
        found = _part(table, part, numeric)
        if found is None and part == "hour":
            found = next((i for i in numeric if _is_clock_name(table.names[i])), None)
        if found is None or len(table.names) == len(parts) + 1:
            break
        # A column "min" or "mm" may be a measurement, and "hr" a pulse.
        numbers = table.numbers(found)[:2000]
        harmless = np.nanmax(numbers, initial=0) <= 24 if part == "hour" else len(np.unique(numbers)) == 1
        if not (_repeats(table, parts) or harmless):
            break
        parts = parts | {part: found}
    return parts


def _is_clock_name(name: str) -> bool:
    return "".join(names.words_of(name)) in ("time", "zeit", "uhrzeit", "heure", "hora", "hour", "timeutc")


def _holds_days(table: Table, column: int) -> bool:
    cells = table.columns[column]
    if table.kind(column) == "number":
        return (plain_dates(table.numbers(column), table.names[column]) or "").endswith(("DD", "dates"))
    probes = spread(cells.dropna()).tolist()
    return table.kind(column) == "date" and not any(
        re.search(r"[1-9]\d?:|:\d?[1-9]", str(p)[8:19]) for p in probes
    )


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
            return max(named, key=lambda i: (_holds_dates(table, i), _in_sequence(table, i)))
    if unread := [i for i in free if names.is_time_name(table.names[i], strictly=True)]:
        return unread[0]
    for column in usable:
        if table.kind(column) == "clock" or options.time_format:
            return column
        if _in_sequence(table, column) and _holds_dates(table, column):
            return column
    if table.index in numeric:
        return int(table.index)
    # An unnamed counter is the time only if nothing else can be.
    ordered = [i for i in numeric if _in_sequence(table, i)]
    ordered.sort(key=lambda i: len(numeric) > 2 and names.is_label(table.names[i]))
    if ordered and (ordered[0] == free[0] or ordered[0] != numeric[-1] or len(free) == 2):
        return ordered[0]
    if numeric and numeric[0] == free[0] and not any(table.names):
        return numeric[0]
    raise UsageError(f"has no column that is plainly the time; choose one with --time: {table.listing(free)}")


def _holds_dates(table: Table, column: int) -> bool:
    return table.kind(column) == "number" and bool(plain_dates(table.numbers(column), table.names[column]))


def _in_sequence(table: Table, column: int) -> bool:
    steps = np.diff(table.numbers(column)[:5000])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) < 0.1 * max(rises, falls) and max(rises, falls) > 0.01 * len(steps))
