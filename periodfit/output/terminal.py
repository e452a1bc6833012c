"""Tables drawn for a person. Only this module and the progress bar load rich."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from io import StringIO
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from periodfit.forecast.table import TIME_COLUMNS, Table
from periodfit.output import words
from periodfit.output.spectrum_rows import cycle_rows, line_rows
from periodfit.output.text import printable

PAGE_ROWS = 1000
"""Rows laid out at once: rich holds a whole table in memory, many times over."""
FILE_WIDTH = 10_000
HEIGHTS, CHANGES = ("value", "fitted", "forecast", "lower", "upper", "path_"), ("residual", "part_")
TEXT_COLUMNS = ("id", "model", "time", "label", "note", "peak", "trough", "kind", "cycle", "name", "reason")


def table_chunks(tables: Iterable[Table], to_terminal: bool) -> Iterator[bytes]:
    page: list[dict[str, str]] = []
    for table in tables:
        for row in _rows(table):
            page.append(row)
            if len(page) == PAGE_ROWS:
                yield _draw(page, to_terminal)
                page = []
    if page:
        yield _draw(page, to_terminal)


def _draw(rows: list[dict[str, str]], to_terminal: bool) -> bytes:
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in names:
        justify: Any = "left" if name in TEXT_COLUMNS else "right"
        grid.add_column(Text(printable(name)), justify=justify, overflow="fold", no_wrap=name == "cycle")
    for row in rows:
        grid.add_row(*(Text(printable(row[name])) for name in names))
    text = StringIO()
    Console(file=text, force_terminal=to_terminal, width=None if to_terminal else FILE_WIDTH).print(grid)
    return text.getvalue().encode()


def _rows(table: Table) -> Iterator[dict[str, str]]:
    if "fundamental" in table.columns:
        rows: Iterable[dict[str, str]] = line_rows(table)
    elif "swing" in table.columns:
        rows = cycle_rows(table)
    else:
        columns = {name: _cells(table, name) for name in table.columns}
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return ({"id": "(all)" if table.id == "" else table.id or ""} | row for row in rows)


def _cells(table: Table, name: str) -> Iterable[str]:
    column = table.columns[name]
    if name in TIME_COLUMNS:
        return (text or "" for text in table.times_as_text(name))
    if isinstance(column, list):
        return column
    if name.startswith("coverage_"):
        return ("" if np.isnan(share) else f"{share:.0%}" for share in column)
    if column.dtype.kind in "iu":
        return (f"{count:,}" for count in column)
    if name == "wape":
        return ("" if np.isnan(share) else f"{share:.1%}" for share in column)
    if name in ("mae", "rmse", "mase", "bias"):
        return map(words.number, column)
    if name == "seconds":
        return (f"{seconds:.2f}" for seconds in column)
    # The same decimals for all that is in the data's unit, and enough of them to tell the rows apart.
    alike = [each for other, each in table.columns.items() if other.startswith(HEIGHTS)]
    finite = np.concatenate(alike if alike and name.startswith((*HEIGHTS, *CHANGES)) else [column])
    finite = finite[np.isfinite(finite)]
    size = float(np.ptp(finite) or np.abs(finite).max()) if len(finite) else 0.0
    if not 1e-6 < size < 1e12:
        return ("" if np.isnan(value) else words.number(value, 6) for value in column)
    decimals = max(0, 2 - math.floor(math.log10(size)))
    return ("" if np.isnan(value) else f"{value:z,.{decimals}f}" for value in column)
