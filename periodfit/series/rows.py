"""A table's rows as times and numbers, with the reason for each one that can't be used."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.errors import DataError, PeriodfitError, PeriodfitWarning, UsageError
from periodfit.forecast.protocol import Floats, Ints, Mask
from periodfit.series.columns import Parts, error_column, time_columns, value_column
from periodfit.series.numbers import is_missing
from periodfit.series.options import ReadOptions
from periodfit.series.series import count_of
from periodfit.series.stamps import Stamps, read_stamps
from periodfit.series.table import Table
from periodfit.series.timeline import Reading, Timeline


class Fate(IntEnum):
    KEPT = 0
    BLANK = 1
    NOTE = 2
    NO_VALUE = 3
    NO_EXTRA = 4
    UNREADABLE = 5


class Data(NamedTuple):
    """Usable rows in time order."""

    stamps: pd.Index
    values: Floats
    errors: Floats | None
    regressors: dict[str, Floats]


@dataclass(frozen=True)
class Rows:
    stamps: Stamps
    values: Floats
    errors: Floats | None
    regressors: dict[str, Floats]
    fates: NDArray[np.int8]
    reading: Reading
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


def read_ids(table: Table, column: int) -> tuple[Ints, tuple[str, ...]]:
    rows, names = pd.factorize(table.text(column).fillna("").str.strip())
    return rows.astype(np.int64), tuple(names.tolist())


def read_rows(table: Table, source: str, options: ReadOptions, like: Timeline | None) -> Rows:
    wanted = options.regressors or (like.reading.regressors if like else ())
    extras = {name: table.find(name, "--regressor") for name in wanted}
    given = {"--id": options.id, "--value": options.value, "--error": options.error}
    chosen = {option: table.find(name, option) for option, name in given.items() if name is not None}
    taken = {*chosen.values(), *extras.values()}
    parts = time_columns(table, options, taken)
    if len(taken) < len(chosen) + len(extras) or (options.time is not None and taken & {*parts.values()}):
        raise UsageError("one column is given for two of --time, --value, --error, --id and --regressor")
    ids, id_names = read_ids(table, chosen["--id"]) if "--id" in chosen else (None, ())
    stamps = read_stamps(table, parts, options, like, ids)
    taken |= {*parts.values()}
    value = chosen.get("--value")
    if value is None:
        value = value_column(table, taken, like.reading.value_name if like else None)
    error = chosen["--error"] if "--error" in chosen else error_column(table, value, taken | {value})

    values, errors = table.numbers(value), None if error is None else table.numbers(error)
    numbers = {column: table.numbers(column) for column in extras.values()}
    if error is not None and errors is not None:
        numbers[error] = np.where(errors > 0, errors, np.nan)
    fates = _judge(table, source, parts, stamps.index, {value: values} | numbers)
    if ids is None:
        _warn_of_many_series(table, source, stamps.index, taken | {value, *numbers})
    regressors = {table.label(column): numbers[column] for column in extras.values()}
    reading = Reading(
        "+".join(map(table.label, parts.values())) or "row",
        table.label(value),
        options.time_format,
        stamps.date_order,
        tuple(regressors),
        options.holidays,
    )
    notes = stamps.notes + (() if error is None else (f"{table.label(error)!r} is the standard error",))
    return Rows(stamps, values, errors, regressors, fates, reading, notes, ids, id_names)


def _warn_of_many_series(table: Table, source: str, stamps: pd.Index, taken: set[int]) -> None:
    labels = [i for i in range(len(table.names)) if i not in taken and table.columns[i].dtype.kind != "f"]
    if not labels or stamps.is_unique or stamps.nunique() > 0.6 * len(stamps.dropna()):
        return
    for column in labels:
        pairs = pd.DataFrame({"time": stamps, "id": table.columns[column].to_numpy()})
        if 1 < pairs["id"].nunique() <= len(pairs) / 3 and pairs.duplicated().mean() < 0.01:
            name = table.label(column)
            message = f"{source}: the times repeat for each {name!r}, and all rows are taken as one series"
            warnings.warn(f"{message}; to keep them apart, name it with --id", PeriodfitWarning, stacklevel=2)
            return


def timeless_fates(table: Table, timeless: Mask) -> NDArray[np.int8]:
    """Tell blank lines, comments and footers from rows of data whose time can't be read."""
    fates = np.zeros(len(table), np.int8)
    rows = np.flatnonzero(timeless)
    if not len(rows):
        return fates
    blank = np.logical_and.reduce([_missing(cells.iloc[rows]) for cells in table.columns])
    start = table.columns[0].iloc[rows].astype(str).str.lstrip().str[:1]
    last = len(table) - 1 - int(timeless[::-1].argmin())
    footer = (
        (rows > last)
        & ~start.isin(list("0123456789")).to_numpy()
        & (len(table) - last <= 50 * table.rows_per_line)
    )
    note = (start == "#").to_numpy(bool) | (footer & (table.layout is not None) & (len(table.names) > 1))
    fates[rows] = np.select([blank, note], [Fate.BLANK, Fate.NOTE], Fate.UNREADABLE)
    return fates


def unreadable_time(table: Table, parts: Parts, row: int) -> str:
    cells = " ".join(_shown(table.columns[column].iloc[row]) for column in parts.values())
    return f"{table.place(row)}: {cells!r} is not a time"


def _judge(
    table: Table, source: str, parts: Parts, stamps: pd.Index, numbers: dict[int, Floats]
) -> NDArray[np.int8]:
    """Give each row its fate, and speak up about the unreadable. The first of `numbers` is the value."""
    fates = timeless_fates(table, np.asarray(stamps.isna()))
    causes = {}
    if (bad := np.flatnonzero(fates == Fate.UNREADABLE)).size:
        causes[bad[0]] = unreadable_time(table, parts, bad[0]), "--time and --time-format"
    if table.overflow is not None and (bad := np.flatnonzero(table.overflow & (fates == Fate.KEPT))).size:
        fates[bad] = Fate.UNREADABLE
        causes[bad[0]] = (
            f"{table.place(bad[0])}: more fields than the header",
            "that commas in numbers are quoted",
        )
    for position, (column, read) in enumerate(numbers.items()):
        lacking = np.flatnonzero(~(np.abs(read) < 1e150) & (fates == Fate.KEPT))
        if not len(lacking):
            continue
        missing = _missing(table.columns[column].iloc[lacking])
        fates[lacking] = np.where(missing, Fate.NO_EXTRA if position else Fate.NO_VALUE, Fate.UNREADABLE)
        for row in lacking[~missing][:1]:
            cell = _shown(table.columns[column].iloc[row])
            cause = f"{table.place(row)}: {cell!r} in {table.label(column)!r} is not a usable number"
            causes[row] = cause, "--error and --regressor" if position else "--value"
    if causes:
        cause, remedy = causes[min(causes)]
        count = np.count_nonzero(fates == Fate.UNREADABLE)
        if count > np.count_nonzero(fates == Fate.KEPT):
            raise DataError(f"most rows are unreadable, the first at {cause}; check {remedy}")
        message = f"{source}: dropped {count_of(int(count), 'unreadable row')}, the first at {cause}"
        warnings.warn(message, PeriodfitWarning, stacklevel=2)
    return fates


def _missing(cells: pd.Series) -> Mask:
    rows, kinds = pd.factorize(cells)
    return np.array([*map(is_missing, kinds.tolist()), True])[rows]


def _shown(cell: object) -> str:
    text = "" if is_missing(cell) else str(cell)
    return text if len(text) <= 40 else text[:39] + "…"
