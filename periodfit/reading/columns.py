"""Which column plays which part: those that the user named, and the plain choice for the rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from periodfit.core.errors import DataError, UsageError
from periodfit.reading import names
from periodfit.reading.options import ReadOptions
from periodfit.reading.sheet import Sheet
from periodfit.reading.time_columns import Parts, counts_rows, holds_dates, time_columns
from periodfit.timeline.timeline import ReadingConventions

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


def choose_columns(sheet: Sheet, options: ReadOptions, usual: ReadingConventions | None) -> Columns:
    """`usual` is how the series was read when it was fitted."""
    wanted = options.regressors or (usual.regressors if usual else ())
    regressors = list(dict.fromkeys(sheet.find(name, "--regressor") for name in wanted))
    given = {"--id": options.id, "--value": options.value, "--error": options.error}
    chosen = {option: sheet.find(name, option) for option, name in given.items() if name is not None}
    taken = {*chosen.values(), *regressors}
    time = time_columns(sheet, options, taken)
    if len(taken) < len(chosen) + len(regressors) or taken & {*time.values()}:
        raise UsageError("one column is given for two of --time, --value, --error, --id and --regressor")
    taken |= {*time.values()}
    value = chosen["--value"] if "--value" in chosen else _value_column(sheet, taken, usual)
    error = chosen["--error"] if "--error" in chosen else _error_column(sheet, value, taken | {value})
    return Columns(time, value, error, chosen.get("--id"), regressors)


def _value_column(sheet: Sheet, taken: set[int], usual: ReadingConventions | None) -> int:
    free = [i for i in range(len(sheet.names)) if i not in taken]
    for name in filter(None, (usual.value_name if usual else None, "value", "y")):
        if (column := sheet.search(name)) in free and (name != "y" or not _named_value(sheet, free)):
            return int(column)
    numeric = [i for i in free if sheet.kind(i) == "number"]
    if not numeric:
        listing = sheet.listing(list(range(len(sheet.names))))
        raise DataError(f"has no column of numbers beside the time; its columns are {listing}")
    if len(numeric) == 1:
        return numeric[0]
    measured = [i for i in numeric if not _describes_rows(sheet, i, numeric)] or numeric
    for candidates in (_named_value(sheet, numeric), measured, _named_value(sheet, measured)):
        if len(candidates) == 1:
            return candidates[0]
    raise UsageError(f"has several numeric columns; choose one with --value: {sheet.listing(measured)}")


def _error_column(sheet: Sheet, value: int, taken: set[int]) -> int | None:
    """A column that plainly holds the value's standard error."""
    for column in set(range(len(sheet.names))) - taken:
        if _is_error_of(sheet, column, value) and sheet.kind(column) == "number":
            return column if (sheet.numbers(column)[~np.isnan(sheet.numbers(value))] > 0).all() else None
    return None


def _named_value(sheet: Sheet, columns: list[int]) -> list[int]:
    return [i for i in columns if "value" in names.folded(sheet.names[i]) and sheet.kind(i) == "number"]


def _is_error_of(sheet: Sheet, column: int, value: int) -> bool:
    name, stem = ("".join(names.words_of(sheet.names[i])) for i in (column, value))
    return any(name in (word, stem + word) for word in _ERROR_WORDS)


def _describes_rows(sheet: Sheet, column: int, numeric: list[int]) -> bool:
    """Whether a numeric column only counts, labels or dates the rows, or is another's error."""
    name, numbers = sheet.names[column], sheet.numbers(column)
    return (
        sheet.columns[column].dtype.kind == "b"
        or names.is_calendar_field(name)
        or counts_rows(sheet, column)
        or (names.could_be_label(name) and pd.Series(numbers).nunique() == 1)
        or (names.is_time_name(name) and holds_dates(sheet, column))
        or any(_is_error_of(sheet, column, other) for other in numeric if other != column)
    )
