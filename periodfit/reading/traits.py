"""What the cells of a column look like, taken together."""

from __future__ import annotations

import numpy as np
import pandas as pd

from periodfit.reading import names
from periodfit.reading.numbers import sample_of
from periodfit.reading.numeric_dates import is_hhmm, plain_dates
from periodfit.reading.sheet import Sheet
from periodfit.reading.spelling import clock_ticks, split_stamp

_SLOTS_A_DAY = (24, 25, 48, 50, 96, 100, 144, 288)


def is_unread_time(sheet: Sheet, column: int) -> bool:
    """Whether text varies and holds figures; without a name to go by, a year and more."""
    cells = sample_of(sheet.columns[column].dropna()).astype(str) if sheet.kind(column) == "text" else None
    if cells is None or cells.nunique() < 2:
        return False
    named = names.could_be_time(sheet.names[column])
    return bool(cells.str.contains(r"\d" if named else r"(?:19|20)\d\d\D?\d\d").mean() > 0.5)


def subdivides(sheet: Sheet, parts: dict[str, int], column: int) -> bool:
    """Whether whole numbers count up within each repeated time, as hours or days would."""
    if sheet.kind(column) != "number" or not repeats(sheet, parts):
        return False
    numbers = sheet.numbers(column)[:2000]
    same = [np.diff(pd.factorize(sheet.columns[i][:2000])[0]) == 0 for i in parts.values()]
    steps = np.diff(numbers)[np.all(same, axis=0)]
    if (numbers % 1 > 0).any() or not (steps > 0).any() or np.mean(steps < 0) > 0.02:
        return False
    distinct, name = len(pd.unique(numbers)), sheet.names[column]
    like_clock = distinct in _SLOTS_A_DAY or (
        distinct >= 12 and is_hhmm(numbers) and np.nanmax(numbers) > 1000
    )
    return not name or names.is_calendar_field(name) or bool(like_clock and not names.could_be_label(name))


def counts_rows(sheet: Sheet, column: int) -> bool:
    steps = np.diff(sheet.numbers(column)[:100])
    name = names.folded(sheet.names[column])
    if any(sheet.names) and (name in ("", "id", "no", "index") or name.startswith("unnamed")):
        return bool((steps % 1 == 0).all())
    return len(steps) >= 10 and bool((steps == 1).all())


def counts_days(sheet: Sheet, column: int, above: int) -> bool:
    """Whether numbers run too high for anything but days of the year."""
    numbers = sheet.numbers(column)
    return bool(np.mean(numbers > above) > 0.1 and np.nanmax(numbers) < 367)


def repeats(sheet: Sheet, parts: dict[str, int]) -> bool:
    rows = list(zip(*(sheet.columns[i][:2000].tolist() for i in parts.values()), strict=True))
    return len(set(rows)) < 0.75 * len(rows)


def holds_days(sheet: Sheet, column: int) -> bool:
    cells = sheet.columns[column]
    if sheet.kind(column) == "number":
        return (plain_dates(sheet.numbers(column), sheet.names[column]) or "").endswith(("DD", "dates"))
    clocks = (split_stamp(str(cell))[1] for cell in sample_of(cells.dropna()).tolist())
    return sheet.kind(column) == "date" and not any(clock_ticks(text)[0] for text in clocks)


def holds_dates(sheet: Sheet, column: int) -> bool:
    return sheet.kind(column) == "number" and bool(plain_dates(sheet.numbers(column), sheet.names[column]))


def in_sequence(sheet: Sheet, column: int) -> bool:
    steps = np.diff(sheet.numbers(column)[:5000])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) < 0.1 * max(rises, falls) and max(rises, falls) > 0.01 * len(steps))
