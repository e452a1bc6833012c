"""The columns that may hold the time, by their names and kinds of cell. `timing.py` checks each guess."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from periodfit.core.errors import UsageError
from periodfit.core.grid import grid_rate
from periodfit.reading import names
from periodfit.reading.numbers import sample_of
from periodfit.reading.numeric_dates import is_hhmm, plain_dates
from periodfit.reading.sheet import Sheet
from periodfit.reading.spelling import SEASONS, clock_ticks, split_stamp

Parts = dict[str, int]
"""The columns that make up the time: "time", perhaps with "clock" or "hour"; or "year", "month" and so on."""

PROBED = 2000
"""The first rows, which are enough to tell what a column is like."""
YEARS = range(1500, 2200)
_CLOCK_PARTS = ("hour", "minute", "second")
_DATE_PARTS = (("month", "day"), ("doy",), ("month",), ("quarter",), ("week",))
"""Those that may follow a year."""
_CODES = {"month": "|".join([r"M\d\d", *SEASONS]), "quarter": "Q0?[1-4]"}


def guesses(sheet: Sheet, free: list[int], any_cells: bool) -> Iterator[Parts]:
    """Yield the likeliest first. With `any_cells`, a format has been given that may read any column."""
    found = [_calendar_parts(sheet, free) if any(sheet.names) else _unnamed_parts(sheet, free)]
    if dates := [i for i in free if sheet.kind(i) == "date"]:
        found.insert(0, {"time": max(dates, key=lambda i: _variety(sheet, i)) if dates[1:] else dates[0]})
    yield from (with_clock(sheet, parts, free) for parts in found if parts)
    # Only a Julian date is plain enough to stand in for dates that fail.
    others = [i for i in free if not any(found) or names.is_julian(sheet.names[i])]
    merits = {i: _merit(sheet, i, free) for i in others if sheet.kind(i) in ("number", "clock")}
    if any_cells:
        merits = {i: (names.could_be_time(sheet.names[i]), *merits.get(i, ())[:2], True) for i in others}
    if merits and any(max(merits.values())):
        yield with_clock(sheet, {"time": max(merits, key=merits.__getitem__)}, free)


def _variety(sheet: Sheet, column: int) -> tuple[bool, int, bool]:
    cells = sheet.columns[column].dropna()
    distinct = min(cells[:PROBED].nunique(), sample_of(cells, PROBED).nunique())
    return len(cells) > len(sheet) / 2, distinct, column == sheet.index


def _merit(sheet: Sheet, column: int, free: list[int]) -> tuple[Any, ...]:
    """Return the signs that a column is the time, the strongest first. A reading shows none."""
    name, steps = sheet.names[column], np.diff(sheet.numbers(column)[:PROBED])
    few, most = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    # In a long table the time starts again for each series.
    ordered, leads, plain = 3 * few < most, column == free[0], names.is_plainly_time(name)
    steady = ordered and (not few if leads else grid_rate(np.abs(steps)) is not None and not few)
    return (
        column == sheet.index == 1,
        holds_dates(sheet, column) and (most >= 10 * few or names.is_time_name(name)),
        ordered and plain,
        ordered and names.is_time_name(name),
        plain,
        sheet.kind(column) == "clock" or column == sheet.index,
        steady and not (len(free) > 2 and counts_rows(sheet, column)),
        steady or (leads and (names.is_calendar_field(name) or (ordered and not name))),
    )


def named_parts(sheet: Sheet, given: str | int, free: list[int]) -> Parts:
    """Return those of --time. Columns whose names do not say are a date's parts, the largest first."""
    pieces = [given] if sheet.search(str(given)) is not None else re.split(r"\s*[+,]\s*", str(given))
    columns = [sheet.find(piece, "--time") for piece in pieces]
    if len(columns) == 1:
        return with_clock(sheet, {"time": columns[0]}, free)
    clock = {"clock": columns.pop()} if sheet.kind(columns[-1]) == "clock" else {}
    date = _calendar_parts(sheet, columns)
    if not date or ("month" in date and "day" not in date and len(columns) > len(date)):
        date = _by_position(sheet, columns)
    rest = [column for column in columns if column not in date.values()]
    if len(rest) > len(_CLOCK_PARTS):
        raise UsageError("--time joins more columns than a date and a time of day have")
    return date | dict(zip(_CLOCK_PARTS, rest, strict=False)) | clock


def _by_position(sheet: Sheet, columns: list[int]) -> Parts:
    """Return the date that the first of the columns make up: whole, or a year and what follows it."""
    if len(columns) == 1 or sheet.kind(columns[0]) != "number" or holds_dates(sheet, columns[0]):
        return {"time": columns[0]}
    order = ("year", "doy") if _counts_days(sheet, columns[1], 13) else ("year", "month", "day")
    return dict(zip(order, columns, strict=False))


def _unnamed_parts(sheet: Sheet, free: list[int]) -> Parts:
    """Return a year that repeats and the finer parts after it, in a table with no header."""
    for place, column in enumerate(free[:-1] if len(sheet.names) > 2 else ()):
        if np.isin(sheet.numbers(column)[:PROBED], YEARS).all() and repeats(sheet, {"year": column}):
            monthly = _by_position(sheet, free[place : place + 2])
            return _by_position(sheet, free[place:]) if repeats(sheet, monthly) else monthly
    return {}


def _part(sheet: Sheet, part: str, free: list[int]) -> int | None:
    """Return the column that is named for a calendar field, or holds its codes, such as M01, Q1 or DJF."""
    for column in free:
        name = sheet.names[column]
        if names.names_part(name, "day"):
            holds = part == ("doy" if _counts_days(sheet, column, 31) else "day")
        else:
            first = str(sheet.columns[column].iloc[0]).strip()
            holds = names.names_part(name, part) or bool(part in _CODES and re.fullmatch(_CODES[part], first))
        if holds:
            return column
    return None


def _calendar_parts(sheet: Sheet, free: list[int]) -> Parts:
    for rest in _DATE_PARTS:
        found = {part: column for part in ("year", *rest) if (column := _part(sheet, part, free)) is not None}
        if len(found) > len(rest):
            return found
    return {}


def with_clock(sheet: Sheet, parts: Parts, free: list[int]) -> Parts:
    """Add the columns that give the time of day, if the date has none.

    With one row a day, a time under another name is a measurement, as the sunrise is. So may "min" be.
    """
    if not ({"day", "doy"} & set(parts) or _holds_days(sheet, parts.get("time"))):
        return parts
    free, after = [i for i in free if i not in parts.values()], max(parts.values()) + 1
    for column in free:
        name, kind = sheet.names[column], sheet.kind(column)
        is_beside = column == after or names.is_time_name(name)
        if kind == "clock" and is_beside and (names.is_clock_name(name) or not name or repeats(sheet, parts)):
            return parts | {"clock": column}
        if is_beside and not name and repeats(sheet, parts) and is_hhmm(sheet.numbers(column)):
            return parts | {"hour": column}
    for part in _CLOCK_PARTS:
        numeric = [i for i in free if sheet.kind(i) == "number" and i not in parts.values()]
        hours = (i for i in numeric if names.is_clock_name(sheet.names[i]) or names.is_slot(sheet.names[i]))
        if (found := next(hours, None) if part == "hour" else _part(sheet, part, numeric)) is None:
            break
        numbers, is_named = sheet.numbers(found)[:PROBED], names.is_clock_name(sheet.names[found])
        harmless = np.nanmax(numbers) <= 24 if is_named else not np.ptp(numbers)
        if not (repeats(sheet, parts) or (harmless and len(sheet.names) > len(parts) + 1)):
            break
        parts = parts | {part: found}
    return parts


def repeats(sheet: Sheet, parts: Parts) -> bool:
    rows = list(zip(*(sheet.columns[i][:PROBED].tolist() for i in parts.values()), strict=True))
    return len(set(rows)) < 0.75 * len(rows)


def _counts_days(sheet: Sheet, column: int, above: int) -> bool:
    """Return whether numbers run too high for anything but days of the year."""
    numbers = sheet.numbers(column)
    return bool(np.mean(numbers > above) > 0.1 and np.nanmax(numbers) < 367)


def _holds_days(sheet: Sheet, column: int | None) -> bool:
    if column is None:
        return False
    if sheet.kind(column) == "number":
        return (plain_dates(sheet.numbers(column), sheet.names[column]) or "").endswith(("DD", "dates"))
    clocks = (split_stamp(str(cell))[1] for cell in sample_of(sheet.columns[column].dropna()).tolist())
    return sheet.kind(column) == "date" and not any(clock_ticks(text)[0] for text in clocks)


def holds_dates(sheet: Sheet, column: int) -> bool:
    return sheet.kind(column) == "number" and bool(plain_dates(sheet.numbers(column), sheet.names[column]))


def counts_rows(sheet: Sheet, column: int) -> bool:
    steps = np.diff(sheet.numbers(column)[:100])
    name = names.folded(sheet.names[column])
    if any(sheet.names) and (name in ("", "id", "no", "index") or name.startswith("unnamed")):
        return bool((steps % 1 == 0).all())
    return len(steps) >= 10 and bool((steps == 1).all())
