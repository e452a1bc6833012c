"""Which column plays which part: those that the user named, and the plain choice for the rest."""

from __future__ import annotations

from dataclasses import dataclass
from http import HTTPStatus
from itertools import islice

import numpy as np
import pandas as pd

from periodfit.core.errors import DataError, UsageError
from periodfit.reading import names
from periodfit.reading.ids import Ids, read_ids
from periodfit.reading.options import ReadOptions
from periodfit.reading.sheet import LISTED, Sheet
from periodfit.reading.stamps import Stamps
from periodfit.reading.time_columns import Parts, counts_rows, holds_dates
from periodfit.reading.timing import read_time
from periodfit.timeline.timeline import ReadingConventions, Timeline

_ERROR_WORDS = ("error", "err", "stderr")
_COUNT = "to count the rows, give --resample and --aggregate count"


@dataclass(frozen=True)
class Columns:
    time: Parts
    stamps: Stamps
    values: dict[int, int | None]
    """Each value column, with that of its standard error. Empty if rows are only counted."""
    ids: Ids | None
    regressors: list[int]


def choose_columns(sheet: Sheet, options: ReadOptions, like: Timeline | None) -> Columns:
    """`like` is the series as it was fitted."""
    usual = like.reading if like else None
    given = {
        "--regressor": options.regressors or (usual.regressors if usual else ()),
        "--id": options.id,
        "--value": options.value,
        "--error": () if options.error is None else (options.error,),
    }
    regressors, id_columns, values, errors = found = [
        list(dict.fromkeys(sheet.find(name, option) for name in wanted)) for option, wanted in given.items()
    ]
    if len(values) < len(options.value):
        raise UsageError("--value names one column twice")
    taken = {column for columns in found for column in columns}
    ids = read_ids(sheet, id_columns) if id_columns else None
    time, stamps = read_time(sheet, options, like, taken, ids.codes if ids else None)
    if len(taken) < sum(map(len, found)) or taken & {*time.values()}:
        raise UsageError("one column is given for two of --time, --value, --error, --id and --regressor")
    taken |= {*time.values()}
    if options.aggregate == "count":
        return Columns(time, stamps, dict.fromkeys(values), ids, regressors)
    values = values or [_value_column(sheet, time, taken, usual)]
    pairs = {i: errors[0] if errors else _error_column(sheet, i, taken | {*values}) for i in values}
    return Columns(time, stamps, pairs, ids, regressors)


def _value_column(sheet: Sheet, time: Parts, taken: set[int], usual: ReadingConventions | None) -> int:
    free = [i for i in range(len(sheet.names)) if i not in taken]
    beside_ds = [names.folded(sheet.names[i]) for i in time.values()] == ["ds"]
    for name in filter(None, (usual.value_name if usual else None, "value", "y" if beside_ds else None)):
        if (column := sheet.search(name)) in free:
            return int(column)
    if len(named := [i for i in free if _is_value_name(sheet.names[i]) and sheet.kind(i) == "number"]) == 1:
        return named[0]
    numeric = (i for i in free if sheet.kind(i) == "number")
    errors_of = {_plain_name(sheet.names[i]) + word for i in free for word in _ERROR_WORDS}.union(
        _ERROR_WORDS
    )
    measured = (i for i in numeric if not _describes_rows(sheet, i, errors_of))
    # A question lists only the first few, so a very wide table is not examined to its end.
    candidates = list(islice(measured, LISTED + 1)) or [i for i in free if sheet.kind(i) == "number"]
    if not candidates:
        listing = sheet.listing(list(range(len(sheet.names))))
        raise DataError(f"has no column of numbers beside the time; its columns are {listing}; {_COUNT}")
    if candidates[1:]:
        raise UsageError(f"has several numeric columns; choose one with --value: {sheet.listing(candidates)}")
    if _holds_codes(sheet, candidates[0]):
        label = sheet.label(candidates[0])
        raise UsageError(f"has only codes in {label!r}; {_COUNT}, or name the column to model with --value")
    return candidates[0]


def _error_column(sheet: Sheet, value: int, taken: set[int]) -> int | None:
    """A column that plainly holds the value's standard error."""
    for column in set(range(len(sheet.names))) - taken:
        if _is_error_of(sheet, column, value) and sheet.kind(column) == "number":
            return column if (sheet.numbers(column)[~np.isnan(sheet.numbers(value))] > 0).all() else None
    return None


def _is_value_name(name: str) -> bool:
    """As "Index Values" is, but not "svalue", "p-value" or "value_flag"."""
    words = names.words_of(name)
    qualified = words[:1] == ("p",) or names.is_code_name(name) or not set(words).isdisjoint(_ERROR_WORDS)
    return not {"value", "values"}.isdisjoint(words) and not qualified


def _holds_codes(sheet: Sheet, column: int) -> bool:
    """Whether a column labels the rows of a log, by its name or by holding nothing but HTTP statuses."""
    numbers = set(pd.Series(sheet.numbers(column)).dropna().unique()[:100])
    statuses = 200 in numbers and numbers <= {*HTTPStatus, 499} and any(number % 100 for number in numbers)
    return statuses or names.is_code_name(sheet.names[column])


def _plain_name(name: str) -> str:
    return "".join(names.words_of(name))


def _is_error_of(sheet: Sheet, column: int, value: int) -> bool:
    name, stem = _plain_name(sheet.names[column]), _plain_name(sheet.names[value])
    return any(name in (word, stem + word) for word in _ERROR_WORDS)


def _describes_rows(sheet: Sheet, column: int, error_names: set[str]) -> bool:
    """Whether a numeric column only counts, labels or dates the rows, or is another's error."""
    name, numbers = sheet.names[column], sheet.numbers(column)
    return (
        sheet.columns[column].dtype.kind == "b"
        or names.is_calendar_field(name)
        or counts_rows(sheet, column)
        or (names.could_be_label(name) and pd.Series(numbers).nunique() == 1)
        or (names.is_time_name(name) and holds_dates(sheet, column))
        or _plain_name(name) in error_names
    )
