"""Which column plays which part: those that the user named, and the plain choice for the rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from periodfit.errors import DataError, UsageError
from periodfit.series import names
from periodfit.series.options import ReadOptions
from periodfit.series.table import Table
from periodfit.series.time_columns import Parts, counts_rows, holds_dates, time_columns
from periodfit.series.timeline import Reading

_ERROR_WORDS = ("error", "err", "stderr")


@dataclass(frozen=True)
class Columns:
    time: Parts
    value: int
    error: int | None
    id: int | None
    regressors: list[int]

    def used(self) -> set[int | None]:
        return {*self.time.values(), self.value, self.error, self.id, *self.regressors}


def choose_columns(table: Table, options: ReadOptions, usual: Reading | None) -> Columns:
    """`usual` is how the series was read when it was fitted."""
    wanted = options.regressors or (usual.regressors if usual else ())
    regressors = list(dict.fromkeys(table.find(name, "--regressor") for name in wanted))
    given = {"--id": options.id, "--value": options.value, "--error": options.error}
    chosen = {option: table.find(name, option) for option, name in given.items() if name is not None}
    taken = {*chosen.values(), *regressors}
    time = time_columns(table, options, taken)
    if len(taken) < len(chosen) + len(regressors) or taken & {*time.values()}:
        raise UsageError("one column is given for two of --time, --value, --error, --id and --regressor")
    taken |= {*time.values()}
    value = chosen["--value"] if "--value" in chosen else _value_column(table, taken, usual)
    error = chosen["--error"] if "--error" in chosen else _error_column(table, value, taken | {value})
    return Columns(time, value, error, chosen.get("--id"), regressors)


def _value_column(table: Table, taken: set[int], usual: Reading | None) -> int:
    free = [i for i in range(len(table.names)) if i not in taken]
    for name in filter(None, (usual.value_name if usual else None, "value", "y")):
        if (column := table.search(name)) in free and (name != "y" or not _named_value(table, free)):
            return int(column)
    numeric = [i for i in free if table.kind(i) == "number"]
    if not numeric:
        listing = table.listing(list(range(len(table.names))))
        raise DataError(f"has no column of numbers beside the time; its columns are {listing}")
    if len(numeric) == 1:
        return numeric[0]
    measured = [i for i in numeric if not _describes_rows(table, i, numeric)] or numeric
    for candidates in (_named_value(table, numeric), measured, _named_value(table, measured)):
        if len(candidates) == 1:
            return candidates[0]
    raise UsageError(f"has several numeric columns; choose one with --value: {table.listing(measured)}")


def _error_column(table: Table, value: int, taken: set[int]) -> int | None:
    """A column that plainly holds the value's standard error."""
    for column in set(range(len(table.names))) - taken:
        if _is_error_of(table, column, value) and table.kind(column) == "number":
            return column if (table.numbers(column)[~np.isnan(table.numbers(value))] > 0).all() else None
    return None


def _named_value(table: Table, columns: list[int]) -> list[int]:
    return [i for i in columns if "value" in names.folded(table.names[i]) and table.kind(i) == "number"]


def _is_error_of(table: Table, column: int, value: int) -> bool:
    name, stem = ("".join(names.words_of(table.names[i])) for i in (column, value))
    return any(name in (word, stem + word) for word in _ERROR_WORDS)


def _describes_rows(table: Table, column: int, numeric: list[int]) -> bool:
    """Whether a numeric column only counts, labels or dates the rows, or is another's error."""
    name, numbers = table.names[column], table.numbers(column)
    return (
        table.columns[column].dtype.kind == "b"
        or names.is_calendar_field(name)
        or counts_rows(table, column)
        or (names.could_be_label(name) and pd.Series(numbers).nunique() == 1)
        or (names.is_time_name(name) and holds_dates(table, column))
        or any(_is_error_of(table, column, other) for other in numeric if other != column)
    )
