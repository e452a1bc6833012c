"""Tables with a column for each month, year or date, turned into one row for each value."""

from __future__ import annotations

import numpy as np
import pandas as pd

from periodfit.reading import names
from periodfit.reading.cells import period_columns, period_in
from periodfit.reading.dtypes import plain
from periodfit.reading.numbers import parse_numbers, sample_of
from periodfit.reading.sheet import Sheet
from periodfit.reading.spelling import month_number


def stacked(sheet: Sheet) -> Sheet:
    """Any other table stays as it is."""
    months = [month_number(name) if name.rstrip(".").isalpha() else None for name in sheet.names]
    first = months.index(1) if 1 in months else 0
    if first and months[first : first + 12] == list(range(1, 13)):
        named = (i for i in range(first) if names.names_part(sheet.names[i], "year"))
        year = next(named, next((i for i in range(first) if sheet.kind(i) == "number"), 0))
        long = _stack(sheet, range(first, first + 12), "month", list(range(1, 13)), {year: "year"})
        # A line without a year is a footer or a repeated header, and has no months either.
        long.columns[-2] = long.columns[-2].where(~np.isnan(parse_numbers(long.columns[year])))
        return long
    periods = period_columns(sheet.names)
    labels = [i for i in range(len(sheet.names)) if i not in periods]
    if not periods or any(_is_time(sheet, i) for i in labels):
        return sheet
    times = [period_in(sheet.names[i]) for i in periods]
    named_months = {i: "month" for i in labels[:1] if _holds_months(sheet.columns[i])}
    return _stack(sheet, periods, "year" if times[0].isdigit() else "date", times, named_months)


def _is_time(sheet: Sheet, column: int) -> bool:
    """Beside a time of its own, a column named 2021 is a sensor or a model year."""
    kind = sheet.kind(column)
    return kind == "date" or (kind == "number" and names.is_time_name(sheet.names[column], strictly=True))


def _holds_months(cells: pd.Series) -> bool:
    words = [str(cell) for cell in sample_of(cells.dropna()).tolist()]
    return sum(word.isalpha() and month_number(word) > 0 for word in words) > len(words) / 2


def _stack(
    sheet: Sheet, periods: range, name: str, times: list[int] | list[str], renamed: dict[int, str]
) -> Sheet:
    labels = [i for i in range(len(sheet.names)) if i not in periods]
    kept = [sheet.text(i) if sheet.body and i not in renamed else sheet.columns[i] for i in labels]
    cells = pd.concat([sheet.columns[i] for i in periods], axis=1).astype(object).to_numpy().ravel()
    columns = [*(each.repeat(len(periods)) for each in kept), pd.Series(times * len(sheet)), pd.Series(cells)]
    return Sheet(
        [*(renamed.get(i, sheet.names[i]) for i in labels), name, "value"],
        [plain(column.reset_index(drop=True)) for column in columns],
        layout=sheet.layout,
        mark=sheet.mark,
        rows_per_line=len(periods),
        notes=sheet.notes,
        source=sheet.source,
    )
