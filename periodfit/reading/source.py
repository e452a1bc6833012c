"""A file or standard input, as text or as a Parquet frame, refused as soon as it passes a limit."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import charset_normalizer
import pandas as pd

from periodfit.core.errors import DataError, UsageError
from periodfit.core.paths import resolved
from periodfit.reading.options import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, ReadOptions
from periodfit.reading.workbook import Workbook, read_workbook

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_NOT_ASCII = bytes(range(128, 256))
_CHUNK = 1 << 24
_HELD = 1 << 28
"""An archive that unpacks to more is measured to its end before any more of it is kept in memory."""
_LINES_AROUND = 1000


def load(path: str, options: ReadOptions) -> str | Workbook | pd.DataFrame:
    data = _read(path)
    if _is_workbook(data):
        return read_workbook(data, options.sheet)
    if options.sheet is not None:
        raise UsageError("is no workbook, so --sheet does not apply")
    data = _unpack(data)
    if data.startswith(b"PAR1"):
        return _parquet(data)
    text = _decode(data, options.encoding)
    start = text[:4096]
    if sum(char < " " and not char.isspace() for char in start) > 0.05 * len(start):
        raise DataError("is binary, not a table of text; export it as CSV, or give its --encoding")
    if start.lstrip().startswith(('{"', "{\n", "{\r", "[{", "[[", "[\n", "[\r", "<!", "<?xml", "<html")):
        raise DataError("is JSON, HTML or XML, not a table; export it as CSV")
    return _unwrapped(text)


def require_within_limits(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    limits = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS), "bytes": (size, MAX_BYTES)}
    for noun, (count, limit) in limits.items():
        if count > limit:
            raise DataError(f"has more than {limit:,} {noun}, which is the limit; thin or split it first")


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        # A table has too few words for statistics, so these settings take the first encoding that is valid.
        # A feed may be cut within its last character, which is left out of the judgement.
        found = charset_normalizer.from_bytes(
            data.rstrip(_NOT_ASCII), 1, 1, threshold=10, cp_isolation=_ENCODINGS
        )
        return data.decode(found[0].encoding, "replace").removeprefix("\ufeff")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise DataError(f"is not in --encoding {encoding}: {error}") from None
    except LookupError, ValueError:
        raise UsageError(f"--encoding {encoding!r} is unknown; name one such as utf-8 or shift_jis") from None


def _unwrapped(text: str) -> str:
    """Undo what a spreadsheet does to a file that it opened as one column: it quotes each whole line."""
    whole = r'"((?:[^"\r\n]|"")*)"(?=\r?$)'
    first = re.match(whole, text, re.MULTILINE)
    if not first or not re.search(r"\S[,;]\S", first[1]):
        return text
    lines = text[:10_000].splitlines()[:5]
    if not all(re.fullmatch(whole, line) for line in lines):
        return text
    return re.sub(f"(?m)^{whole}", lambda line: line[1].replace('""', '"'), text)


def _read(path: str) -> bytes:
    try:
        if path == "-":
            if sys.stdin is None:
                raise DataError("is closed")
            return b"".join(_chunks(sys.stdin.buffer))
        size = (file := resolved(path)).stat().st_size
        require_within_limits(size=size)
        # A file too short to pass the limit on rows needs no counting.
        with file.open("rb") as stream:
            return stream.read() if 0 < size <= MAX_ROWS else b"".join(_chunks(stream))
    except (OSError, ValueError) as error:
        raise DataError(f"can't be read: {getattr(error, 'strerror', None) or error}") from None


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    size = lines = 0
    while chunk := stream.read(_CHUNK):
        size, lines = size + len(chunk), lines + chunk.count(b"\n")
        require_within_limits(rows=lines - _LINES_AROUND, size=size)
        yield chunk


@contextmanager
def _intact_archive() -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        ValueError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise DataError(f"is a damaged or cut-off archive: {error}") from None


def _unpack(data: bytes) -> bytes:
    openers: dict[bytes, Callable[[io.BytesIO], Any]] = {
        b"\x1f\x8b": gzip.open,
        b"BZh": bz2.open,
        b"\xfd7zXZ": lzma.open,
        b"PK\x03\x04": _only_member,
    }
    opener = next((opener for magic, opener in openers.items() if data.startswith(magic)), None)
    if opener is None:
        return data
    with _intact_archive():
        chunks = _chunks(opener(io.BytesIO(data)))
        held = [chunk for index, chunk in enumerate(chunks) if index * _CHUNK < _HELD]
        return b"".join(held if len(held) * _CHUNK < _HELD else _chunks(opener(io.BytesIO(data))))


def _only_member(packed: io.BytesIO) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise DataError(f"is an archive of {len(names)} files; unpack the one to read")
    require_within_limits(size=archive.getinfo(names[0]).file_size)
    return archive.open(names[0])


def _is_workbook(data: bytes) -> bool:
    if not data.startswith(b"PK\x03\x04"):
        return data.startswith(b"\xd0\xcf\x11\xe0")
    with _intact_archive():
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    require_within_limits(size=sum(member.file_size for member in members))
    return any(member.filename in ("[Content_Types].xml", "mimetype") for member in members)


def _parquet(data: bytes) -> pd.DataFrame:
    try:
        from pyarrow.parquet import read_metadata

        about = read_metadata(io.BytesIO(data))
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        require_within_limits(about.num_rows, about.num_columns, size)
        # Otherwise one null turns whole numbers into floats, which merges large ids.
        return pd.read_parquet(io.BytesIO(data), "pyarrow", to_pandas_kwargs={"integer_object_nulls": True})
    except ImportError:
        raise DataError("is Parquet, which needs: pip install pyarrow") from None
    except (OSError, ValueError, TypeError, NotImplementedError) as error:
        raise DataError(f"is a damaged Parquet file: {str(error).splitlines()[0]}") from None
