"""A table's rows as times and numbers, in the order of the file."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import PeriodfitError, PeriodfitWarning, UsageError
from periodfit.reading.columns import choose_columns
from periodfit.reading.options import ReadOptions
from periodfit.reading.regressors import is_category, read_regressor
from periodfit.reading.row_status import judge_rows
from periodfit.reading.sheet import Sheet
from periodfit.reading.stamps import Stamps, read_stamps
from periodfit.timeline.timeline import ReadingConventions, Regressors, Timeline


class Data(NamedTuple):
    """Usable rows in time order."""

    stamps: pd.Index
    values: Floats
    errors: Floats | None
    regressors: Regressors


@dataclass(frozen=True)
class ParsedRows:
    stamps: Stamps
    values: Floats
    errors: Floats | None
    regressors: Regressors
    statuses: NDArray[np.int8]
    reading: ReadingConventions
    notes: tuple[str, ...]
    ids: Ints | None = None
    id_names: tuple[str, ...] = ()

    def data(self, stamps: pd.Index, rows: Ints) -> Data:
        errors = None if self.errors is None else self.errors[rows]
        return Data(stamps, self.values[rows], errors, {name: x[rows] for name, x in self.regressors.items()})


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the source's name in front of any failure."""
    try:
        yield
    except PeriodfitError as error:
        raise type(error)(f"{source}: {error}") from None


def read_ids(sheet: Sheet, column: int) -> tuple[Ints, tuple[str, ...]]:
    rows, names = pd.factorize(sheet.text(column).fillna("").str.strip())
    return rows.astype(np.int64), tuple(names.tolist())


def rows_by_id(ids: Ints, rows: Ints) -> list[Ints]:
    """Share out `rows` among the ids, keeping their order."""
    return np.split(rows[np.argsort(ids[rows], kind="stable")], np.cumsum(np.bincount(ids[rows]))[:-1])


def read_rows(sheet: Sheet, source: str, options: ReadOptions, like: Timeline | None) -> ParsedRows:
    columns = choose_columns(sheet, options, like.reading if like else None)
    ids, id_names = (None, ()) if columns.id is None else read_ids(sheet, columns.id)
    stamps = read_stamps(sheet, columns.time, options, like, ids)
    categories = [
        i for i in columns.regressors if (_was_category(sheet, i, like) if like else is_category(sheet, i))
    ]
    _settle_mark(sheet, (columns.value, *(i for i in columns.regressors if i not in categories)), like)
    values = sheet.numbers(columns.value)
    numbers = {columns.value: values} | {
        i: read_regressor(sheet, i, i in categories) for i in columns.regressors
    }
    errors, notes = None, stamps.notes
    if columns.error is not None:
        errors = numbers[columns.error] = sheet.numbers(columns.error)
        errors[errors <= 0] = np.nan
        notes += (f"{sheet.label(columns.error)!r} is the standard error",)
    statuses = judge_rows(sheet, source, columns.time, stamps.index, numbers)
    if ids is None:
        _warn_of_many_series(sheet, source, stamps.index, columns.used())

    regressors = {sheet.label(column): numbers[column] for column in columns.regressors}
    reading = ReadingConventions(
        time_name="+".join(map(sheet.label, columns.time.values())) or "row",
        value_name=sheet.label(columns.value),
        time_format=options.time_format,
        date_order=stamps.date_order,
        mark=sheet.mark,
        regressors=tuple(regressors),
        holidays=options.holidays,
        categories=tuple(map(sheet.label, categories)),
    )
    return ParsedRows(stamps, values, errors, regressors, statuses, reading, notes, ids, id_names)


def _was_category(sheet: Sheet, column: int, like: Timeline) -> bool:
    return any(sheet.search(name) == column for name in like.reading.categories)


def _settle_mark(sheet: Sheet, columns: tuple[int, ...], like: Timeline | None) -> None:
    if cell := next(filter(None, map(sheet.doubtful_number, columns)), None):
        if like is None:
            raise UsageError(
                f"the mark in {cell} could group thousands or start decimals: give --decimal . or --decimal ,"
            )
        sheet.mark = like.reading.mark


def _warn_of_many_series(sheet: Sheet, source: str, stamps: pd.Index, taken: set[int | None]) -> None:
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
