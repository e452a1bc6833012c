"""The saved model: one JSON file, with no code in it. docs/model-file.md describes the fields."""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, BinaryIO

import numpy as np
import orjson

from periodfit import __version__
from periodfit.core.errors import DataError
from periodfit.core.options import PathLike, build, declared
from periodfit.core.paths import resolved
from periodfit.core.plain import decoded, plain, require
from periodfit.forecast.batch import Id
from periodfit.forecast.feed import Feed
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.saved_feed import SavedFeed
from periodfit.forecast.sums import sum_ids
from periodfit.reading.options import ReadOptions
from periodfit.timeline.durations import parse_duration

FORMAT = 6
FIRST_WITH_ROWS = 5
PROGRAM = "periodfit"
MAX_CAUSE = 120
JSON_START = re.compile(rb'\s*\{\s*"')
REMEMBERED = {
    keyword: option.field_name for keyword, option in declared(ReadOptions).items() if option.remembered
}
"""Reading options that hold for the feed's next file too. Each series' timeline keeps the rest."""


def dumps(forecasters: Mapping[Id, Forecaster], reading: ReadOptions, waiting: Mapping[Id, Feed]) -> bytes:
    document = {
        "format": FORMAT,
        "program": PROGRAM,
        "version": __version__,
        "reading": {keyword: getattr(reading, name) for keyword, name in REMEMBERED.items()},
        "series": [{"id": id} | forecaster.state() for id, forecaster in forecasters.items()],
        "waiting": {id: plain(SavedFeed.of(feed)) for id, feed in waiting.items()},
    }
    text = orjson.dumps(document, default=_as_text, option=orjson.OPT_SERIALIZE_NUMPY)
    return b"".join([memoryview(text)[:-1], _ending(memoryview(text)[:-1])])


def load(
    path: PathLike, file: BinaryIO | None = None
) -> tuple[dict[Id, Forecaster], ReadOptions, dict[Id, Feed]]:
    """A file that is as this version wrote it is spared the trial, which takes milliseconds a series."""
    from periodfit.output.migrations import upgrade, with_rows
    from periodfit.output.trial import try_out

    document, is_intact = _document(path, file)
    try:
        upgrade(document)
        forecasters = _forecasters(document["series"], str(path))
        if document["format"] < FIRST_WITH_ROWS:
            forecasters = {id: with_rows(forecaster) for id, forecaster in forecasters.items()}
        reading, timeline = _reading(document["reading"]), next(iter(forecasters.values())).timeline
        saved = decoded(dict[str, SavedFeed], document.get("waiting", {}))
        waiting: dict[Id, Feed] = {id: feed.restored(str(path), timeline) for id, feed in saved.items()}
        require(reading.is_batch == (None not in forecasters), "reading.id", "set only for a batch")
        require(forecasters.keys() >= set(sum_ids(forecasters)), "sums", "ids of the model")
        for forecaster in () if is_intact else forecasters.values():
            try_out(forecaster)
    except Exception as error:  # A number that is out of place can provoke anything.
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).removeprefix(f"{path}: ")
        raise DataError(
            f"{path}: the model is damaged ({cause[:MAX_CAUSE]}): fit again with --save"
        ) from error
    return forecasters, reading, waiting


def _forecasters(series: list[dict[str, Any]], name: str) -> dict[Id, Forecaster]:
    ids = [entry.pop("id") for entry in series]
    is_batch = all(isinstance(id, str) for id in ids) and 0 < len(ids) == len(set(ids))
    require(is_batch or ids == [None], "series", "one without an id, or some with ids that differ")
    return {id: Forecaster.restore(entry, name) for id, entry in zip(ids, series, strict=True)}


def _reading(saved: dict[str, Any]) -> ReadOptions:
    reading = build(ReadOptions, {keyword: saved.get(keyword) for keyword in REMEMBERED})
    return decoded(ReadOptions, {name: getattr(reading, name) for name in REMEMBERED.values()})


def _ending(start: memoryview) -> bytes:
    return b',"checksum":"%08x"}\n' % zlib.crc32(start)


def is_model(path: PathLike) -> bool:
    """Whether a file starts like JSON. A pipe is left unread, and so counts as data."""
    try:
        if not resolved(path).is_file():
            return False
        with resolved(path).open("rb") as file:
            return JSON_START.match(file.read(256)) is not None
    except OSError:
        return False


def _as_text(option: object) -> str:
    """A zone or a length of time that came from Python, as the command line would spell it."""
    is_length = isinstance(option, timedelta | np.timedelta64)
    return f"{parse_duration(option, '--resample').amount}s" if is_length else str(option)


def _document(path: PathLike, file: BinaryIO | None) -> tuple[dict[str, Any], bool]:
    """And whether it is as this version wrote it."""
    try:
        document = orjson.loads(text := file.read() if file else resolved(path).read_bytes())
    except OSError as error:
        raise DataError(f"{path}: cannot be read: {error.strerror}") from error
    except orjson.JSONDecodeError as error:
        cause = "the model file is cut off or damaged" if JSON_START.match(text) else "not a periodfit model"
        raise DataError(f"{path}: {cause}: make one with periodfit fit --save") from error
    if (
        not isinstance(document, dict)
        or document.get("program") != PROGRAM
        or type(document.get("format")) is not int
    ):
        raise DataError(f"{path}: not a periodfit model: make one with periodfit fit --save")
    if document["format"] > FORMAT:
        raise DataError(
            f"{path}: format {document['format']} is newer than periodfit {__version__} reads ({FORMAT}): "
            "upgrade periodfit"
        )
    start = memoryview(text)[: -len(_ending(memoryview(b"")))]
    return document, text.endswith(_ending(start)) and document.get("version") == __version__
