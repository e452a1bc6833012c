"""A table's rows as times and numbers, in the order of the file."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import PeriodfitError, PeriodfitWarning, UsageError
from periodfit.reading.columns import choose_columns
from periodfit.reading.ids import Ids, read_ids
from periodfit.reading.options import ReadOptions
from periodfit.reading.regressors import is_category, read_regressor
from periodfit.reading.row_status import judge_rows
from periodfit.reading.series import Measurements
from periodfit.reading.sheet import Sheet
from periodfit.reading.stamps import Stamps, read_stamps
from periodfit.timeline.timeline import ReadingConventions, Regressors, Timeline


@dataclass(frozen=True)
class ParsedRows:
    stamps: Stamps
    values: Floats
    errors: Floats | None
    regressors: Regressors
    statuses: NDArray[np.int8]
    reading: ReadingConventions
    notes: tuple[str, ...]
    ids: Ids | None = None

    def data(self, stamps: pd.Index, rows: Ints) -> Measurements:
        errors = None if self.errors is None else self.errors[rows]
        return Measurements(
            stamps, self.values[rows], errors, {name: x[rows] for name, x in self.regressors.items()}
        )


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the source's name in front of any failure."""
    try:
        yield
    except PeriodfitError as error:
        raise type(error)(f"{source}: {error}") from None


def read_rows(sheet: Sheet, source: str, options: ReadOptions, like: Timeline | None) -> list[ParsedRows]:
    """The rows of each value column."""
    columns = choose_columns(sheet, options, like.reading if like else None)
    ids = read_ids(sheet, columns.ids) if columns.ids else None
    stamps = read_stamps(sheet, columns.time, options, like, ids.codes if ids else None)
    categories = [
        i for i in columns.regressors if (_was_category(sheet, i, like) if like else is_category(sheet, i))
    ]
    _settle_mark(sheet, [i for i in (*columns.values, *columns.regressors) if i not in categories], like)
    extras = {i: read_regressor(sheet, i, i in categories) for i in columns.regressors}
    regressors = {sheet.label(column): cells for column, cells in extras.items()}
    if ids is None and not options.aggregate:
        _notice_many_series(sheet, source, stamps.index, columns.used())
    reading = ReadingConventions(
        time_name="+".join(map(sheet.label, columns.time.values())) or "row",
        value_name="count",
        time_format=options.time_format,
        date_order=stamps.date_order,
        mark=sheet.mark,
        regressors=tuple(regressors),
        holidays=options.holidays,
        categories=tuple(map(sheet.label, categories)),
    )

    def parsed(value: int | None, error: int | None) -> ParsedRows:
        values: Floats = np.ones(len(sheet))
        errors, notes = None, sheet.notes + stamps.notes
        needed = dict(extras)
        if value is not None:
            named = options.aggregate == "count" and sheet.kind(value) != "number"
            numbers = np.where(sheet.columns[value].isna(), np.nan, 1) if named else sheet.numbers(value)
            needed = {value: numbers} | needed
            values = values if options.aggregate == "count" else numbers
        if error is not None:
            errors = needed[error] = sheet.numbers(error)
            errors[errors <= 0] = np.nan
            notes += (f"{sheet.label(error)!r} is the standard error",)
        statuses = judge_rows(sheet, source, columns.time, stamps.index, needed, value)
        own = reading if value is None else replace(reading, value_name=sheet.label(value))
        return ParsedRows(stamps, values, errors, regressors, statuses, own, notes, ids)

    return [parsed(*pair) for pair in columns.values.items()] or [parsed(None, None)]


def _was_category(sheet: Sheet, column: int, like: Timeline) -> bool:
    return any(sheet.search(name) == column for name in like.reading.categories)


def _settle_mark(sheet: Sheet, columns: list[int], like: Timeline | None) -> None:
    if cell := next(filter(None, map(sheet.doubtful_number, columns)), None):
        if like is None:
            raise UsageError(
                f"the mark in {cell} could group thousands or start decimals: give --decimal . or --decimal ,"
            )
        sheet.mark = like.reading.mark


def _notice_many_series(sheet: Sheet, source: str, stamps: pd.Index, taken: set[int | None]) -> None:
    if sheet.rows_per_line > 1 and stamps.dropna().has_duplicates and stamps.nunique() <= sheet.rows_per_line:
        listing = sheet.listing([i for i in range(len(sheet.names)) if i not in taken])
        raise UsageError(f"has a series on each line; choose what names them with --id: {listing}")
    labels = [i for i in range(len(sheet.names)) if i not in taken and sheet.columns[i].dtype.kind != "f"]
    if not labels or stamps.is_unique or stamps.nunique() > 0.6 * len(stamps.dropna()):
        return
    for column in labels:
        pairs = pd.DataFrame({"time": stamps, "id": sheet.columns[column].to_numpy()})
        if 1 < pairs["id"].nunique() <= len(pairs) / 3 and pairs.duplicated().mean() < 0.01:
            name = sheet.label(column)
            message = f"{source}: the times repeat for each {name!r}, and all rows are taken as one series"
            warnings.warn(f"{message}; to keep them apart, name it with --id", PeriodfitWarning, stacklevel=2)
            return
