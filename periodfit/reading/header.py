"""Which of the rows above a table's data holds its names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from periodfit.core.errors import DataError
from periodfit.reading.cells import cell_kind, period_columns
from periodfit.reading.names import folded, is_time_name, unit_in
from periodfit.reading.numbers import is_number

_DATA = ("number", "date", "clock")
_EARLY = 24
_UNIT = re.compile(r"[\[(].*[\])]|.*[°%/^²³].*|.{0,3}|[ymdhs:/. -]+|deg.*|units?|[kmg]wh", re.IGNORECASE)
Row = list[str]


def evident_header(rows: list[Row], known: Sequence[str]) -> int | None:
    """A row with the known names, or one that names a column for each year or date."""
    for index, row in enumerate(rows[:_EARLY]):
        if known and set(known) <= set(map(folded, row)):
            return index
        periods = period_columns(row)
        below = next((row for row in rows[index + 1 :] if any(row)), None) if periods else None
        if below and not data_cells(row[: periods.start] + row[periods.stop :]):
            cells = [cell for cell in below[periods.start : periods.stop] if cell]
            if not period_columns(below) and all(cell_kind(cell) != "date" for cell in cells):
                return index
    return None


def data_cells(row: Row) -> int:
    return sum(cell_kind(cell) in _DATA for cell in row)


def is_data(row: Row) -> bool:
    return any(cell_kind(cell) in _DATA for cell in row) and not row[0].startswith("#")


def is_names(row: Row) -> bool:
    return not data_cells(row) and sum(cell_kind(cell) == "text" for cell in row) >= min(2, len(row))


def find_header(
    above: list[Row], sample: list[Row], width: int, separator: str
) -> tuple[int | None, list[str]]:
    """Among the last rows above the data, tell the names from titles, group names, units and settings."""
    needed = max(i + 1 for i in range(width) if any(row[i] for row in sample))
    nearest = [(i, uncommented(row, separator)) for i, row in enumerate(above) if any(row)][-_EARLY:]
    # An empty line ends whatever came before the header.
    start = max((i for i in range(nearest[-1][0] if nearest else 0) if not any(above[i])), default=0)
    nearest = [(i, row) for i, row in nearest if any(row) and i >= start]
    fitting = [
        (i, names)
        for i, row in nearest
        if (names := fitted_names(row, sample, needed, exact=separator == " " or above[i][0].startswith("#")))
    ]
    if fitting:
        index, names = max(fitting, key=lambda pair: (_header_merit(pair[1], needed), pair[0]))
        return index, names
    if nearest and separator == "," and is_names(short := nearest[-1][1]) and 1 < len(short) < needed:
        last = [row[len(short) - 1 : needed] for row in sample]
        if all(is_number(cell) for cells in last for cell in cells if cell):
            raise DataError(
                f"has {needed} fields in its rows but {len(short)} in its header; "
                "if its numbers hold commas, quote them or separate the fields with semicolons"
            )
        return nearest[-1][0], short
    return None, [""] * width


def uncommented(row: Row, separator: str) -> Row:
    if not row[0].startswith(("#", "%")):
        return row
    first = row[0].lstrip("#% ")
    return [first, *row[1:]] if first or separator != " " else row[1:]


def fitted_names(row: Row, sample: list[Row], width: int, exact: bool) -> Row | None:
    """One name per column, if the row can be the header."""
    if any(row[width:]) and sum(map(bool, row)) == width == len(sample[-1]):  # Aligned with extra tabs.
        row = list(filter(None, row))
    if len(row) == width - 1 > 1:
        clocks = [i for i in range(1, width) if cell_kind(sample[-1][i]) == "clock"]
        if exact and clocks:  # Spaces split each stamp in two.
            return [*row[: clocks[0]], "", *row[clocks[0] :]]
        if cell_kind(sample[-1][0]) == "text" or (
            is_time_name(row[0]) and cell_kind(sample[-1][1]) == "date"
        ):
            return ["", *row]  # R leaves its row names unnamed.
    if len(row) < width or (exact and any(row[width:]) and len(row) != len(sample[-1])):
        return None
    if width > 1 and not any(row[1:]):
        return None
    return row if any(cell_kind(cell) == "text" for cell in row) else None


def _header_merit(names: Row, width: int) -> tuple[bool, ...]:
    filled = [name for name in names if name]
    return (
        not any(cell_kind(name) == "date" or name.endswith(":") for name in filled),
        len(set(filled)) >= 0.75 * width,
        any(is_time_name(name, strictly=True) for name in filled),
        any(is_time_name(name) and not unit_in(name) for name in filled),
        not all(_UNIT.fullmatch(name) for name in filled),
        not data_cells(names),
    )
