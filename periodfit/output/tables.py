"""Tables as the bytes of a file, in the format that its name asks for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from periodfit.core.errors import UsageError
from periodfit.core.options import PathLike
from periodfit.output.files import writing

if TYPE_CHECKING:
    from periodfit.forecast.table import Table

NOT_TEXT = (".parquet", ".xlsx", ".xls", ".png", ".svg", ".pdf")


def format_of(path: PathLike) -> str:
    if Path(path).suffix.lower() in NOT_TEXT:
        raise UsageError(f"{path}: tables are written as .csv, .csv.gz or .json")
    return "json" if str(path).lower().removesuffix(".gz").endswith(".json") else "csv"


def encode(
    tables: Iterable[Table], path: PathLike, format: str | None = None, on_terminal: bool = False
) -> Iterator[bytes]:
    from periodfit.output import formats

    format = format or format_of(path)
    if format == "table":
        from periodfit.output.terminal import table_chunks

        chunks = table_chunks(tables, on_terminal)
    else:
        chunks = formats.json_chunks(tables) if format == "json" else formats.csv_chunks(tables)
    return formats.gzipped(chunks) if str(path).lower().endswith(".gz") else chunks


def save_tables(tables: Iterable[Table], path: PathLike) -> None:
    with writing(path) as file:
        file.writelines(encode(tables, path))
