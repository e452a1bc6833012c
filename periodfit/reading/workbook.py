"""One sheet of a workbook, as the text that saving it as CSV would give."""

from __future__ import annotations

import io
from datetime import date, time, timedelta
from typing import Any, NamedTuple

import pandas as pd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from periodfit.core.errors import DataError, UsageError

FEWEST_FIGURES = 0.05
"""A sheet with less than this share of the fullest one's numbers and dates holds notes, and no series."""
SHORTEST_ROUNDED = pd.Timedelta(seconds=10)
"""Times that are further apart are whole seconds, which a count of days holds only to within a hair."""
HAIR = timedelta(milliseconds=90)
"""The last digit of a day that is written with six decimals."""


class Workbook(NamedTuple):
    text: str
    notes: tuple[str, ...]


def read_workbook(data: bytes, wanted: str | int | None) -> Workbook:
    """`wanted` is a sheet's name, or its position from 1."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            known = {str(place): name for place, name in enumerate(book.sheet_names, 1)}
            names = [(known | {name.casefold(): name for name in book.sheet_names})[str(wanted).casefold()]]
        sheets = {name: _cells(book, name, can_merge=b"opendocument" not in data[:100]) for name in names}
    except KeyError:
        raise UsageError(f"has no --sheet {wanted!r}; its sheets are {', '.join(book.sheet_names)}") from None
    except Exception as error:  # The engine's errors share no other base.
        raise DataError(f"is not a readable workbook ({error}); save the sheet as CSV") from None
    figures = {
        name: sum(not isinstance(cell, str) for cell in cells.to_numpy().flat)
        for name, cells in sheets.items()
    }
    name = next((name for name in names if figures[name] > FEWEST_FIGURES * max(figures.values())), names[0])
    text = sheets[name].apply(_as_written).to_csv(header=False, index=False)
    return Workbook(text, (f"read the sheet {name!r}",) * (len(book.sheet_names) > 1))


def _cells(book: CalamineWorkbook, name: str, can_merge: bool) -> pd.DataFrame:
    """A cell that is merged down a column, as an id often is, holds for each of its rows."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=can_merge)
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if can_merge else ():
        for row in rows[top + 1 : bottom + 1] if top < len(rows) and left < len(rows[0]) else ():
            row[left] = rows[top][left]
    return pd.DataFrame(rows, dtype=object)


def _as_written(cells: pd.Series) -> pd.Series:
    if any(isinstance(cell, time) for cell in cells):
        cells = cells.map(lambda cell: timedelta(days=1) if cell == date(1900, 1, 1) else cell)
    cells = pd.Series(map(_shown, cells), dtype=object)
    is_dated = cells.map(lambda cell: isinstance(cell, date))
    stamps = pd.to_datetime(cells[is_dated])
    if stamps.drop_duplicates().diff().abs().median() >= SHORTEST_ROUNDED:
        stamps = stamps.dt.round("s")
    return cells.mask(is_dated, stamps.astype(str))


def _shown(cell: Any) -> Any:
    """A time of day is given to the second. At 24:00 it comes as a length, or as the first day of 1900."""
    if isinstance(cell, time):
        cell = pd.Timedelta(cell.isoformat())
    if isinstance(cell, timedelta):
        whole = pd.Timedelta(cell).round("s")
        hours, rest = divmod(whole if abs(whole - cell) < HAIR else cell, timedelta(hours=1))
        return f"{hours}{str(timedelta(seconds=rest.total_seconds()))[1:]}"
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell
