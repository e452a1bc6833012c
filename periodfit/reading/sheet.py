"""A source's columns, before any of them is taken for the time or the value."""

from __future__ import annotations

import io
import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import DataError, UsageError
from periodfit.reading.cells import cell_kind
from periodfit.reading.dtypes import as_text, plain
from periodfit.reading.layout import Layout, find_layout, joined_stamps
from periodfit.reading.names import folded
from periodfit.reading.numbers import MISSING, decimal_mark, is_number, parse_numbers, sample_of
from periodfit.reading.options import ReadOptions
from periodfit.reading.source import load, require_within_limits
from periodfit.reading.workbook import Workbook

LISTED = 15
"""The most columns that a message names."""
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:[.,]\d{3})*|0|")
_MISSING = sorted({spell(word) for word in MISSING for spell in (str.lower, str.upper, str.title)} | {"NaN"})


@dataclass
class Sheet:
    names: list[str]
    columns: list[pd.Series]
    index: int | None = None
    """The column made from a DataFrame's index."""
    layout: Layout | None = None
    body: bytes = b""
    mark: str = "."
    """The decimal mark of a column that would suit either."""
    proven_mark: bool = False
    overflow: Mask | None = None
    """The rows with a number beyond the last column, as an unquoted comma leaves."""
    rows_per_line: int = 1
    notes: tuple[str, ...] = ()
    source: str = ""
    """What messages call it."""
    units: dict[int, str] = field(default_factory=dict)
    """By column, a suffix such as K that is a unit and no multiple."""
    _kinds: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0])

    def label(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def listing(self, columns: list[int]) -> str:
        labels = [f"{i + 1} {self.names[i]!r}" if self.names[i] else str(i + 1) for i in columns]
        return ", ".join(labels[:LISTED]) + ", …" * (len(labels) > LISTED)

    def place(self, row: int) -> str:
        row //= self.rows_per_line
        return f"line {self.layout.skipped_lines + row + 1}" if self.layout else f"row {row + 1}"

    def search(self, name: str) -> int | None:
        if name in self.names:
            return self.names.index(name)
        return next((i for i, own in enumerate(self.names) if folded(own) == folded(name)), None)

    def find(self, given: str | int, option: str) -> int:
        """The column that the user named, or counted from 1."""
        if (column := self.search(str(given))) is not None:
            return column
        if str(given).isdecimal() and 1 <= int(given) <= len(self.names):
            return int(given) - 1
        listing = self.listing(list(range(len(self.names))))
        raise UsageError(f"has no column {str(given)!r} for {option}; its columns are {listing}")

    def kind(self, column: int) -> str:
        """What most of a column's cells are: date, clock, number, or else text."""
        if column not in self._kinds:
            self._kinds[column] = _kind(self.columns[column], self.names[column])
        return self._kinds[column]

    def numbers(self, column: int) -> Floats:
        """NaN for a cell that is missing, unreadable, or too large to square."""
        numbers = parse_numbers(self.columns[column], self.mark, self.units.get(column, ""))
        return np.where(np.abs(numbers) < 1e150, numbers, np.nan)

    def doubtful_number(self, column: int) -> str | None:
        """A cell such as 8.174 between semicolons, if nothing in the file says which mark that is."""
        sign = {";": ".", "\t": ","}.get(self.layout.separator) if self.layout else None
        if not sign or self.proven_mark or self.columns[column].dtype.kind in "biuf":
            return None
        cells = sample_of(self.columns[column].dropna(), 200).tolist()
        doubtful = all(re.fullmatch(rf"-?[1-9]\d{{0,2}}[{sign}]\d{{3}}", cell) for cell in cells)
        return cells[0] if cells and doubtful else None

    def text(self, column: int) -> pd.Series:
        """The cells as they were written, so that 007 and NA survive."""
        cells = self.columns[column]
        if self.layout and self.body and (cells.dtype.kind in "biuf" or cells.hasnans):
            return _parse(self.body, self.layout, usecols=[column], dtype=str, na_filter=False).iloc[:, 0]
        return as_text(cells)


def source_name(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    return f"the {type(source).__name__}"


def open_sheet(source: object, options: ReadOptions, header: Sequence[str] = ()) -> Sheet:
    """`header` is names that the table is known to have."""
    content = load(os.fspath(source), options) if isinstance(source, str | os.PathLike) else source
    if isinstance(content, pd.Series):
        content = content.to_frame("value" if content.name is None else content.name)
    if isinstance(content, pd.DataFrame):
        require_within_limits(*content.shape)
        sheet = _from_frame(content)
    elif isinstance(content, Workbook):
        sheet = _from_text(content.text, replace(options, separator=","), header)
        sheet.notes = content.notes
    elif isinstance(content, str):
        sheet = _from_text(content, options, header)
    else:
        raise UsageError("is not data; give a path, a DataFrame or a Series")
    require_within_limits(len(sheet))
    sheet.source = source_name(source)
    return sheet


def _from_text(content: str, options: ReadOptions, names: Sequence[str]) -> Sheet:
    layout = find_layout(content, options.separator, options.header_line, names)
    if layout.separator == " " and joined_stamps(content[:100_000]) != content[:100_000]:
        layout = find_layout(content := joined_stamps(content), options.separator, options.header_line, names)
    # A header of its own, with one spare column, lets rows be ragged and shows which are too long.
    header = layout.separator.join(map(str, range(len(layout.names) + 1))) + "\n"
    start = len(content[: layout.offset].encode())
    return _from_body(b"".join([header.encode(), memoryview(content.encode())[start:]]), layout, options)


def _from_frame(frame: pd.DataFrame) -> Sheet:
    if not len(frame):
        raise DataError("has no rows of data")
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    columns = [cells for _, cells in frame.items()]
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    # Unnamed whole numbers are row labels, left by filtering or sorting, unless nothing else is the time.
    levels = [level for level in levels if level.name or level.dtype.kind not in "iu" or len(names) < 2]
    names += [str(level.name or "index") for level in levels]
    columns += [pd.Series(level) for level in levels]
    return Sheet(names, list(map(plain, columns)), len(names) - 1 if levels else None)


def _from_body(body: bytes, layout: Layout, given: ReadOptions) -> Sheet:
    width = len(layout.names)
    proven = given.decimal or decimal_mark(cell for row in layout.sample for cell in row)
    mark = proven or ("," if _is_continental(layout) else ".")
    # 1.234 may be a thousand and more, which only the whole column as text can tell.
    doubtful = {
        str(i): str
        for i in range(width)
        if layout.separator in ";\t"
        and all(_GROUPED.fullmatch(cell) for row in layout.sample for cell in row[i : i + 1])
    }
    ids = {folded(str(name)) for name in given.id}
    as_written = doubtful | {str(i): str for i, name in enumerate(layout.names) if folded(name) in ids}
    options: dict[str, Any] = {"usecols": range(width + 1), "na_values": _MISSING}
    decimal = "," if proven == "," and layout.separator != "," else "."
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
            frame = _parse(body, layout, dtype=as_written, decimal=decimal, **options)
    except pd.errors.DtypeWarning, OverflowError:
        frame = _parse(body, layout, dtype=str, **options)
    *columns, spare = (as_text(cells) if cells.dtype == object else cells for _, cells in frame.items())
    sheet = Sheet(layout.names, columns, None, layout, body, mark, bool(proven))
    if layout.separator == "," and sheet.kind(width - 1) == "number":
        sheet.overflow = ~np.isnan(parse_numbers(spare))
    return sheet


def _is_continental(layout: Layout) -> bool:
    """Semicolons with commas in numbers, or with dotted dates, come from where the comma is decimal."""
    cells = (cell for row in layout.sample for cell in row)
    signs = (("," in cell and is_number(cell)) or re.match(r"\d\d\.\d\d\.\d{4}", cell) for cell in cells)
    return layout.separator == ";" and any(signs)


def _parse(body: bytes, layout: Layout, **options: Any) -> pd.DataFrame:
    separator = r"\s+" if layout.separator == " " else layout.separator
    options |= {"skipinitialspace": True, "skip_blank_lines": False, "index_col": False}
    try:
        return pd.read_csv(io.BytesIO(body), sep=separator, **options)
    except pd.errors.ParserError as error:
        cause = "a quote is never closed" if "EOF inside string" in str(error) else str(error).strip()
        raise DataError(f"is not a well-formed table: {cause}") from None


def _kind(cells: pd.Series, name: str) -> str:
    if cells.dtype.kind in "Mm":
        return "date" if cells.dtype.kind == "M" else "clock"
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return "text" if np.isnan(cells.to_numpy(float, na_value=np.nan)).all() else "number"
    kinds = Counter(cell_kind(cell.strip()) for cell in sample_of(cells.dropna()).tolist() if cell != name)
    del kinds["missing"]
    return next(
        (kind for kind in ("number", "date", "clock") if 2 * kinds[kind] >= kinds.total() > 0), "text"
    )
