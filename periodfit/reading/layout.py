"""Where the table is in a text file: its separator, its header, and the first line of data."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from periodfit.core.errors import DataError, UsageError
from periodfit.reading.cells import cell_kind
from periodfit.reading.header import (
    Row,
    data_cells,
    evident_header,
    find_header,
    fitted_names,
    is_data,
    is_names,
    uncommented,
)
from periodfit.reading.names import is_time_name
from periodfit.reading.source import require_within_limits
from periodfit.reading.spelling import is_date

# The rarer a character is inside a cell, the earlier it comes.
_SEPARATORS = "\t;|, "
_LINES = 1000
_PROBES = 24
_PROBED_WIDTH = 2000
"""Characters of a line that are enough to tell its separator."""


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    """Empty text for a column without a name."""
    skipped_lines: int
    offset: int
    """Characters before the data."""
    sample: list[Row]


def find_layout(
    text: str, separator: str | None = None, header_line: int | None = None, known: Sequence[str] = ()
) -> Layout:
    """A `header_line` of 0 says that there is none. `known` names tell the header, too."""
    if header_line is not None and header_line < 0:
        raise UsageError(f"--header-line counts from 1, or is 0 for no header, and not {header_line}")
    above = list(islice(re.finditer(r"\r\n?|\n", text), max((header_line or 0) - 1, 0)))
    start = above[-1].end() if above else 0
    if len(above) + 1 < (header_line or 0) or (above and start == len(text)):
        raise UsageError(f"ends before --header-line {header_line}")
    lines = list(islice(io.StringIO(text[start : start + (1 << 19)], newline=""), _LINES))
    filled = [line[:_PROBED_WIDTH] for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if not filled:
        raise DataError("is empty")
    separator = _separator(filled) if separator is None else _separator_named(separator)
    rows, ends = _rows(lines, separator)
    require_within_limits(columns=max(map(len, rows)))
    header = 0 if header_line else None if header_line == 0 else evident_header(rows, known)
    if header is None:
        first, names, sample = _table(rows, separator, headed=header_line is None)
    else:
        first, names, sample = _table_below(rows, header, separator)
        first = header + 1 if known else first
    skipped = ends[first - 1] if first else 0
    return Layout(separator, names, len(above) + skipped, start + sum(map(len, lines[:skipped])), sample)


def _separator_named(given: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given.lower(), given)
    if len(separator) != 1 or not separator.isascii() or separator.isdigit() or separator in '"\r\n\0':
        raise UsageError(f"--separator is one ASCII character, tab or space, and not {given!r}")
    return separator


def _table_below(rows: list[Row], header: int, separator: str) -> tuple[int, Row, list[Row]]:
    """The first row of data, the names, and a sample of the rows."""
    if not any(rows[header]):
        raise UsageError("has no column names on the line that --header-line gives")
    names = uncommented(rows[header], separator)
    data = [i for i in range(header + 1, len(rows)) if is_data(rows[i])]
    if not data:
        raise DataError("has no rows of data")
    sample = _probes([rows[i] for i in data])
    width = Counter(map(len, sample)).most_common(1)[0][0]
    if len(names) == width - 1:
        names = (
            fitted_names(names, [row for row in sample if len(row) >= width], width, separator == " ")
            or names
        )
    return data[0], names, sample


def _table(rows: list[Row], separator: str, headed: bool) -> tuple[int, Row, list[Row]]:
    """As `_table_below`, from the rows alone."""
    sample = [row for row in _probes([row for row in rows if any(row)]) if is_data(row)]
    if not sample:
        raise DataError("has no rows of data")
    width = Counter(map(len, sample)).most_common(1)[0][0]
    sample = [row for row in sample if len(row) >= width]

    first = _first_data_row(rows, sample, width)
    header, names = find_header(rows[:first] if headed else [], sample, width, separator)
    if header is not None:
        # What lies between is a row of units, or else data whose time is broken.
        first = next(
            (i for i in range(header + 1, first) if is_data(rows[i]) and _has_figures(rows[i])), first
        )
    return first, names, sample


def joined_stamps(text: str) -> str:
    """Close the spaces inside "5 Mar 2024" and "1:00 PM", for a table that spaces separate."""
    text = re.sub(r"(?i)(?<=:\d\d) (?=[ap]m\b)", "", text)
    spelled = r"(?i)(?<!\S)(?:\d\d? [a-z]{3,9}|[a-z]{3,9} \d\d?,?) \d{4}(?!\S)"
    return re.sub(spelled, lambda day: re.sub(",? ", "-", day[0]) if is_date(day[0]) else day[0], text)


def _has_figures(row: Row) -> bool:
    return any(re.fullmatch(r"[-+.,:/ \d]*\d", cell) for cell in row)


def _probes[Item](items: list[Item]) -> list[Item]:
    """A few items from the later part, which is beyond any preamble."""
    later = items[len(items) // 3 :]
    return later[:-4][:: len(later) // _PROBES + 1] + later[-4:]


def _rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The cells of each row, and the number of its last line."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
        # An IPAC table has its names between bars, with keywords above and types and units below.
        barred = [i for i, line in enumerate(lines) if line.startswith("|") and not is_data(line.split("|"))]
        lines = ["\n" if line.startswith("\\") else line for line in lines]
        for index in barred:
            names = [f'"{name.strip(" -")}"' for name in lines[index].strip().strip("|").split("|")]
            lines[index] = " ".join(names) + "\n" if index == barred[0] else "\n"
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
    if good == [",", " "] and is_names(header := _split(lines[0], " ")) and "," not in lines[0]:
        # In "2024-01-31 12,5" either could be the separator, and only the header tells.
        return " " if len(header) == len(split[" "][-1]) and is_time_name(header[0]) else ","
    return good[0] if good else "\t"


def _split(line: str, separator: str) -> Row:
    return _rows([line], separator)[0][0]


def _merit(row: Row, separator: str) -> int:
    kinds = Counter(map(cell_kind, row))
    if separator == " ":
        has_value = (kinds["date"] and kinds["number"]) or re.fullmatch(r"-?\d*\.\d+", row[-1])
        one_stamp = not has_value and kinds["number"] < len(row)
        if 2 * kinds["text"] > len(row) or (one_stamp and is_date(" ".join(row))):
            return 0
    filled = data_cells(row)
    return min(2, filled + kinds["missing"]) if filled and len(row) > 1 else 0


def _first_data_row(rows: list[Row], sample: list[Row], width: int) -> int:
    """The first row with a time where the others have one, unless a header follows close behind it."""
    kinds = [Counter(cell_kind(row[i]) for row in sample) for i in range(width)]
    key, kind = max(
        ((i, kind) for kind in ("date", "number", "clock") for i in range(width)),
        key=lambda pair: min(kinds[pair[0]][pair[1]], 0.6 * len(sample)),
    )
    data = (
        i for i, row in enumerate(rows) if len(row) > key and cell_kind(row[key]) == kind and is_data(row)
    )
    early = [i for i in islice(data, 40) if 2 * len(rows[i]) > width] or [rows.index(sample[0])]
    first, run = early[0], 0
    for previous, following in zip(early, early[1:], strict=False):
        run += 1
        between = [row for row in rows[previous + 1 : following] if row not in rows[:first]]
        if run < 4 and any(len(row) >= width and is_names(row) and row[0][:1] != "#" for row in between):
            first, run = following, 0
    return first
