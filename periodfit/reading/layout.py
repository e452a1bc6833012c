"""Where the table is in a text file: its separator, its header, and the first line of data."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from periodfit.core.errors import DataError
from periodfit.reading.cells import cell_kind
from periodfit.reading.names import is_time_name, unit_in
from periodfit.reading.numbers import is_number
from periodfit.reading.spelling import is_date

# The rarer a character is inside a cell, the earlier it comes.
_SEPARATORS = "\t;|, "
_LINES = 1000
_PROBES = 24
_UNIT = re.compile(r"[\[(].*[\])]|.*[°%/^²³].*|.{0,3}|[ymdhs:/. -]+|deg.*|units?|[kmg]wh", re.IGNORECASE)

Row = list[str]
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    """Empty text for a column without a name."""
    skipped_lines: int
    offset: int
    """Characters before the data."""
    sample: list[Row]


def find_layout(text: str) -> Layout:
    lines = list(islice(io.StringIO(text[: 1 << 19], newline=""), _LINES))
    filled = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if not filled:
        raise DataError("is empty")
    separator = _separator(filled)
    rows, ends = _rows(lines, separator)
    sample = [row for row in _probes([row for row in rows if any(row)]) if _is_data(row)]
    if not sample:
        raise DataError("has no rows of data")
    width = Counter(map(len, sample)).most_common(1)[0][0]
    sample = [row for row in sample if len(row) >= width]

    first = _first_data_row(rows, sample, width)
    header, names = _header(rows[:first], sample, width, separator)
    if header is not None:
        # What lies between is a row of units, or else data whose time is broken.
        first = next(
            (i for i in range(header + 1, first) if _is_data(rows[i]) and _has_figures(rows[i])), first
        )
    skipped = ends[first - 1] if first else 0
    return Layout(separator, names, skipped, sum(map(len, lines[:skipped])), sample)


def joined_stamps(text: str) -> str:
    """Close the spaces inside "5 Mar 2024" and "1:00 PM", for a table that spaces separate."""
    text = re.sub(r"(?i)(?<=:\d\d) (?=[ap]m\b)", "", text)
    spelled = r"(?i)(?<!\S)(?:\d\d? [a-z]{3,9}|[a-z]{3,9} \d\d?,?) \d{4}(?!\S)"
    return re.sub(spelled, lambda day: re.sub(",? ", "-", day[0]) if is_date(day[0]) else day[0], text)


def _data_cells(row: Row) -> int:
    return sum(cell_kind(cell) in ("number", "date", "clock") for cell in row)


def _is_data(row: Row) -> bool:
    return bool(_data_cells(row)) and not row[0].startswith("#")


def _has_figures(row: Row) -> bool:
    return any(re.fullmatch(r"[-+.,:/ \d]*\d", cell) for cell in row)


def _probes(items: list[_Item]) -> list[_Item]:
    """A few items from the later part, which is beyond any preamble."""
    later = items[len(items) // 3 :]
    return later[:-4][:: len(later) // _PROBES + 1] + later[-4:]


def _rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The cells of each row, and the number of its last line."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        numbered = [([cell.strip(" \t\ufeff\0\xa0") for cell in row], reader.line_num) for row in reader]
    except csv.Error as error:
        raise DataError(f"is not a table: line {reader.line_num}: {error}") from None
    return [row for row, _ in numbered], [end for _, end in numbered]


def _separator(lines: list[str]) -> str:
    """The first separator that splits the lines into times and numbers about as well as any."""
    probes = _probes(lines)
    split = {
        each: [_split(line, each) for line in probes if each in line.replace("\t", "\t ")]
        for each in _SEPARATORS
    }
    merits = {each: sum(_merit(row, each) for row in rows) for each, rows in split.items()}
    good = [each for each in _SEPARATORS if merits[each] and merits[each] >= 0.6 * max(merits.values())]
    if good == [",", " "] and _is_names(header := _split(lines[0], " ")) and "," not in lines[0]:
        # In "2024-01-31 12,5" either could be the separator, and only the header tells.
        return " " if len(header) == len(split[" "][-1]) and is_time_name(header[0]) else ","
    return good[0] if good else "\t"


def _split(line: str, separator: str) -> Row:
    return _rows([line], separator)[0][0]


def _merit(row: Row, separator: str) -> int:
    kinds = Counter(map(cell_kind, row))
    if separator == " ":
        one_stamp = not (kinds["date"] and kinds["number"]) and kinds["number"] < len(row)
        if 2 * kinds["text"] > len(row) or (one_stamp and is_date(" ".join(row))):
            return 0
    filled = _data_cells(row)
    return min(2, filled + kinds["missing"]) if filled and len(row) > 1 else 0


def _first_data_row(rows: list[Row], sample: list[Row], width: int) -> int:
    """The first row with a time where the others have one, unless a header follows close behind it."""
    kinds = [Counter(cell_kind(row[i]) for row in sample) for i in range(width)]
    key, kind = max(
        ((i, kind) for kind in ("date", "number", "clock") for i in range(width)),
        key=lambda pair: min(kinds[pair[0]][pair[1]], 0.6 * len(sample)),
    )
    data = (
        i for i, row in enumerate(rows) if len(row) > key and cell_kind(row[key]) == kind and _is_data(row)
    )
    early = [i for i in islice(data, 40) if 2 * len(rows[i]) > width] or [rows.index(sample[0])]
    first, run = early[0], 0
    for previous, following in zip(early, early[1:], strict=False):
        run += 1
        between = [row for row in rows[previous + 1 : following] if row not in rows[:first]]
        if run < 4 and any(len(row) >= width and _is_names(row) and row[0][:1] != "#" for row in between):
            first, run = following, 0
    return first


def _is_names(row: Row) -> bool:
    return not _data_cells(row) and sum(cell_kind(cell) == "text" for cell in row) >= min(2, len(row))


def _header(above: list[Row], sample: list[Row], width: int, separator: str) -> tuple[int | None, list[str]]:
    """Among the last rows above the data, tell the names from titles, group names and units."""
    needed = max(i + 1 for i in range(width) if any(row[i] for row in sample))
    nearest = [(i, _uncommented(row, separator)) for i, row in enumerate(above) if any(row)][-4:]
    # An empty line ends whatever came before the header.
    start = max((i for i in range(nearest[-1][0] if nearest else 0) if not any(above[i])), default=0)
    nearest = [(i, row) for i, row in nearest if any(row) and i >= start]
    fitting = [
        (i, names)
        for i, row in nearest
        if (names := _fitted(row, sample, needed, exact=separator == " " or above[i][0].startswith("#")))
    ]
    if fitting:
        index, names = max(fitting, key=lambda pair: (_header_merit(pair[1], needed), pair[0]))
        return index, names
    if nearest and separator == "," and _is_names(short := nearest[-1][1]) and 1 < len(short) < needed:
        last = [row[len(short) - 1 : needed] for row in sample]
        if all(is_number(cell) for cells in last for cell in cells if cell):
            raise DataError(
                f"has {needed} fields in its rows but {len(short)} in its header; "
                "if its numbers hold commas, quote them or separate the fields with semicolons"
            )
        return nearest[-1][0], short
    return None, [""] * width


def _uncommented(row: Row, separator: str) -> Row:
    if not row[0].startswith(("#", "%")):
        return row
    first = row[0].lstrip("#% ")
    return [first, *row[1:]] if first or separator != " " else row[1:]


def _fitted(row: Row, sample: list[Row], width: int, exact: bool) -> Row | None:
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
        not _data_cells(names),
    )
