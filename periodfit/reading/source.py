"""A file or standard input, as text or as a Parquet frame."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path

import charset_normalizer
import pandas as pd

from periodfit.core.errors import DataError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_WORKBOOK = "is a spreadsheet workbook; save the sheet as CSV"


def load(path: str) -> str | pd.DataFrame:
    data = _unpack(_read(path))
    if data.startswith(b"PAR1"):
        return _parquet(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(_WORKBOOK)
    # A table has too few words for statistics, so these settings take the first encoding that is valid.
    text = str(charset_normalizer.from_bytes(data, 1, 1, threshold=10, cp_isolation=_ENCODINGS).best())
    start = text[:4096]
    if sum(char < " " and not char.isspace() for char in start) > 0.05 * len(start):
        raise DataError("is binary, not a table of text; export it as CSV")
    if start.lstrip().startswith(('{"', "{\n", "{\r", "[{", "[[", "[\n", "[\r", "<!", "<?xml", "<html")):
        raise DataError("is JSON, HTML or XML, not a table; export it as CSV")
    return _unwrapped(text)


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
        return sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except (OSError, ValueError) as error:
        raise DataError(f"can't be read: {getattr(error, 'strerror', None) or error}") from None


def _unpack(data: bytes) -> bytes:
    unpackers: dict[bytes, Callable[[bytes], bytes]] = {
        b"\x1f\x8b": gzip.decompress,
        b"BZh": bz2.decompress,
        b"\xfd7zXZ": lzma.decompress,
        b"PK\x03\x04": _unzip,
    }
    unpack = next((unpack for magic, unpack in unpackers.items() if data.startswith(magic)), bytes)
    try:
        return unpack(data)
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


def _unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if {"[Content_Types].xml", "mimetype"} & set(names):
            raise DataError(_WORKBOOK)
        if len(names) != 1:
            raise DataError(f"is an archive of {len(names)} files; unpack the one to read")
        return archive.read(names[0])


def _parquet(data: bytes) -> pd.DataFrame:
    try:
        return pd.read_parquet(io.BytesIO(data))
    except ImportError:
        raise DataError("is Parquet, which needs: pip install pyarrow") from None
    except (OSError, ValueError, TypeError, NotImplementedError) as error:
        raise DataError(f"is a damaged Parquet file: {str(error).splitlines()[0]}") from None
