"""A table's rows as times and numbers, in the order of the file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import PeriodfitError, UsageError
from periodfit.reading.columns import choose_columns
from periodfit.reading.ids import Ids
from periodfit.reading.numbers import doubtful_suffix
from periodfit.reading.options import ReadOptions
from periodfit.reading.regressors import is_category, read_regressor
from periodfit.reading.row_status import judge_rows
from periodfit.reading.series import Measurements
from periodfit.reading.sheet import Sheet
from periodfit.reading.stamps import Stamps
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


def read_rows(sheet: Sheet, options: ReadOptions, like: Timeline | None) -> list[ParsedRows]:
    """The rows of each value column."""
    columns = choose_columns(sheet, options, like)
    stamps = columns.stamps
    categories = [
        i for i in columns.regressors if (_was_category(sheet, i, like) if like else is_category(sheet, i))
    ]
    for column in {*columns.values, *columns.regressors} - {*categories}:
        _settle_numbers(sheet, column, options, like)
    extras = {i: read_regressor(sheet, i, i in categories) for i in columns.regressors}
    regressors = {sheet.label(column): cells for column, cells in extras.items()}
    reading = ReadingConventions(
        time_name="+".join(map(sheet.label, columns.time.values())) or "row",
        value_name="count",
        time_format=options.time_format,
        date_order=stamps.date_order,
        mark=sheet.mark,
        day_parts=stamps.day_parts,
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
        statuses = judge_rows(sheet, columns.time, stamps.index, needed, value, options.missing)
        own = reading if value is None else replace(reading, value_name=sheet.label(value))
        return ParsedRows(stamps, values, errors, regressors, statuses, own, notes, columns.ids)

    return [parsed(*pair) for pair in columns.values.items()] or [parsed(None, None)]


def _was_category(sheet: Sheet, column: int, like: Timeline) -> bool:
    return any(sheet.search(name) == column for name in like.reading.categories)


def _settle_numbers(sheet: Sheet, column: int, options: ReadOptions, like: Timeline | None) -> None:
    """Ask what the file leaves open. Later rows, which may be few, are read as the fitted ones were."""
    cell, suffix = sheet.doubtful_number(column), doubtful_suffix(sheet.columns[column])
    if like and cell:
        sheet.mark = like.reading.mark
    elif cell:
        raise UsageError(
            f"the mark in {cell} could group thousands or start decimals: give --decimal . or --decimal ,"
        )
    if suffix and not (options.suffix or like):
        raise UsageError(
            f"the {suffix} in {sheet.label(column)!r} could be a unit or a multiple: "
            "give --suffix unit or --suffix multiple"
        )
    sheet.units[column] = suffix * (options.suffix == "unit")
