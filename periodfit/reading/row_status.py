"""Why each row that can't be used is left out, so that none goes uncounted."""

from __future__ import annotations

import re
import warnings
from collections.abc import Sequence
from enum import IntEnum

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Mask, Texts
from periodfit.core.errors import DataError, PeriodfitWarning
from periodfit.reading.numbers import is_missing
from periodfit.reading.regressors import lacking
from periodfit.reading.series import count_of
from periodfit.reading.sheet import Sheet
from periodfit.reading.time_columns import Parts

Statuses = NDArray[np.int8]

MOST_LOST, FEW_LOST = 0.1, 3
"""A reading that loses this share of the rows, and more than so many, has misunderstood the file."""
_FOOTER_LINES = 50


class RowStatus(IntEnum):
    KEPT = 0
    BLANK = 1
    NOTE = 2
    NO_VALUE = 3
    NO_EXTRA = 4
    UNREADABLE = 5


_WORDS = {
    RowStatus.NO_VALUE: "dropped {rows} with no value",
    RowStatus.NO_EXTRA: "dropped {rows} with no error or regressor",
    RowStatus.UNREADABLE: "dropped {rows} that could not be read",
    RowStatus.NOTE: "skipped {rows} of headers, comments or footer",
}


def describe_statuses(statuses: Statuses) -> list[str]:
    counts = np.bincount(statuses[statuses != RowStatus.KEPT], minlength=len(RowStatus))
    return [
        text.format(rows=count_of(int(counts[status]), "row"))
        for status, text in _WORDS.items()
        if counts[status]
    ]


def time_statuses(sheet: Sheet, parts: Parts, stamps: pd.Index) -> Statuses:
    """Tell blank lines, comments and footers from rows of data whose time can't be read."""
    statuses = np.zeros(len(sheet), np.int8)
    timeless = np.asarray(stamps.isna())
    rows = np.flatnonzero(timeless)
    if not len(rows):
        return statuses

    def matches(column: int, pattern: str) -> Mask:
        return sheet.columns[column].iloc[rows].astype(str).str.match(pattern).isin([True]).to_numpy()

    filled = sum(~_missing(cells.iloc[rows]) for cells in sheet.columns)
    time = next(iter(parts.values()))
    like_data = matches(time, r"\s*\d") | (matches(time, r".*\d") & (filled > 1))
    end = len(sheet) - int(timeless[::-1].argmin())
    has_footer = (
        sheet.layout and len(sheet.names) > 1 and len(sheet) - end <= _FOOTER_LINES * sheet.rows_per_line
    )
    # A comment starts with #, but so does a spreadsheet's #REF!.
    note = matches(0, r"\s*#([^A-Z]|[A-Z][a-z]|$)") | (bool(has_footer) & (rows >= end) & ~like_data)
    # Rows of settings may stand between the header and the first time.
    note |= (rows < timeless.argmin()) & _missing(sheet.columns[time].iloc[rows])
    if sheet.names[time]:  # Files that were joined repeat their header.
        note |= matches(time, rf"\W*{re.escape(sheet.names[time])}\s*$")
    statuses[rows] = np.select([filled == 0, note], [RowStatus.BLANK, RowStatus.NOTE], RowStatus.UNREADABLE)
    return statuses


def unreadable_time(sheet: Sheet, parts: Parts, row: int) -> str:
    cells = " ".join(_shown(sheet.columns[column].iloc[row]) for column in parts.values())
    return f"{sheet.place(row)}: {cells!r} is not a time"


def judge_rows(
    sheet: Sheet,
    parts: Parts,
    stamps: pd.Index,
    columns: dict[int, Floats | Texts],
    value: int | None,
    codes: Sequence[object],
) -> Statuses:
    """Give each row its status, and speak up about the unreadable. `codes` also stand for missing values."""
    statuses = time_statuses(sheet, parts, stamps)
    causes = {}
    if (bad := np.flatnonzero(statuses == RowStatus.UNREADABLE)).size:
        causes[bad[0]] = unreadable_time(sheet, parts, int(bad[0])), "--time and --time-format"
    if (
        sheet.overflow is not None
        and (bad := np.flatnonzero(sheet.overflow & (statuses == RowStatus.KEPT))).size
    ):
        statuses[bad] = RowStatus.UNREADABLE
        causes[bad[0]] = (
            f"{sheet.place(int(bad[0]))}: more fields than the header",
            "that commas in numbers are quoted",
        )
    for column, read in columns.items():
        rows = np.flatnonzero(lacking(read) & (statuses == RowStatus.KEPT))
        if not len(rows):
            continue
        missing = _missing(sheet.columns[column].iloc[rows], codes)
        statuses[rows] = np.where(
            missing, RowStatus.NO_EXTRA if column != value else RowStatus.NO_VALUE, RowStatus.UNREADABLE
        )
        for row in rows[~missing][:1]:
            cell = _shown(sheet.columns[column].iloc[row])
            cause = f"{sheet.place(row)}: {cell!r} in {sheet.label(column)!r} is not a usable number"
            option = "--value" if column == value else "--regressor"
            causes[row] = cause, f"{option}, or give --missing {cell!r}"
    if causes:
        cause, remedy = causes[min(causes)]
        count = np.count_nonzero(statuses == RowStatus.UNREADABLE)
        kept = np.count_nonzero(statuses == RowStatus.KEPT)
        if count > min(kept, max(MOST_LOST * (count + kept), FEW_LOST)):
            raise DataError(
                f"has {count_of(int(count), 'unreadable row')}, the first at {cause}; check {remedy}"
            )
        message = f"{sheet.source}: dropped {count_of(int(count), 'unreadable row')}, the first at {cause}"
        warnings.warn(message, PeriodfitWarning, stacklevel=2)
    return statuses


def _missing(cells: pd.Series, codes: Sequence[object] = ()) -> Mask:
    rows, kinds = pd.factorize(cells)
    missing = [is_missing(kind) or str(kind).strip() in codes for kind in kinds.tolist()]
    return np.array([*missing, True])[rows]


def _shown(cell: object) -> str:
    text = "" if is_missing(cell) else str(cell)
    return text if len(text) <= 40 else text[:39] + "…"
