"""Tables as CSV and JSON, a chunk at a time. Numbers keep every digit."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import orjson

from periodfit.core.floats import float_text
from periodfit.forecast.table import TIME_COLUMNS, Table

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def csv_chunks(tables: Iterable[Table]) -> Iterator[bytes]:
    for number, chunk in enumerate(_chunks(tables)):
        if number == 0:
            yield (",".join(map(_cell, chunk.with_id())) + "\n").encode()
        if len(chunk):
            yield ("\n".join(map(",".join, zip(*_csv_columns(chunk), strict=True))) + "\n").encode()


def json_chunks(tables: Iterable[Table]) -> Iterator[bytes]:
    """One array of objects, a row to a line."""
    separator = b"[\n"
    for chunk in filter(len, _chunks(tables)):
        columns = {name: _json_column(chunk, name, column) for name, column in chunk.with_id().items()}
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        yield separator + b",\n".join(map(orjson.dumps, rows))
        separator = b",\n"
    yield b"[]\n" if separator == b"[\n" else b"\n]\n"


def gzipped(chunks: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=31)  # The gzip framing, with no date in it.
    yield from map(packer.compress, chunks)
    yield packer.flush()


def _chunks(tables: Iterable[Table]) -> Iterator[Table]:
    return (chunk for table in tables for chunk in table.chunks())


def _csv_columns(table: Table) -> Iterator[Iterable[str]]:
    """The text of each column. Neighbouring columns of numbers come as one, already joined."""
    columns = table.with_id()
    for kind, names in groupby(columns, lambda name: _number_kind(name, columns[name])):
        if kind:
            yield float_text(np.column_stack([columns[name] for name in names]), bare_integers=kind == "i")
            continue
        for name in names:
            yield table.times_as_text(name) if name in TIME_COLUMNS else map(_cell, columns[name])


def _number_kind(name: str, column: Any) -> str:
    return column.dtype.kind if name not in TIME_COLUMNS and isinstance(column, np.ndarray) else ""


@lru_cache(maxsize=256)
def _cell(text: str) -> str:
    """Quoted where needed, and with an apostrophe where a spreadsheet would run it as a formula."""
    if FORMULA.match(text) and not PLAIN_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _json_column(table: Table, name: str, column: Any) -> Iterable[Any]:
    if name in TIME_COLUMNS and table.timeline.axis.dated:
        return (text or None for text in table.times_as_text(name))
    return column if isinstance(column, list) else column.tolist()
