"""The saved model: one JSON file, with no code in it. docs/model-file.md describes the fields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np
import orjson

from periodfit import __version__
from periodfit.core.errors import DataError, UsageError
from periodfit.core.options import PathLike, build, declared
from periodfit.core.paths import resolved
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.output.migrations import upgrade
from periodfit.reading.options import ReadOptions
from periodfit.timeline.durations import parse_duration

FORMAT = 3
PROGRAM = "periodfit"
REMEMBERED = {
    keyword: option.field_name for keyword, option in declared(ReadOptions).items() if option.remembered
}
"""Reading options that hold for the feed's next file too. Each series' timeline keeps the rest."""


def dumps(forecasters: Mapping[Id, Forecaster], reading: ReadOptions) -> bytes:
    document = {
        "format": FORMAT,
        "program": PROGRAM,
        "version": __version__,
        "reading": {keyword: getattr(reading, name) for keyword, name in REMEMBERED.items()},
        "series": [{"id": id} | forecaster.state() for id, forecaster in forecasters.items()],
    }
    return orjson.dumps(
        document, default=_as_text, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    )


def load(path: PathLike) -> tuple[dict[Id, Forecaster], ReadOptions]:
    document = _document(path)
    try:
        upgrade(document)
        forecasters = {entry["id"]: Forecaster.restore(entry, str(path)) for entry in document["series"]}
        reading = build(ReadOptions, {keyword: document["reading"].get(keyword) for keyword in REMEMBERED})
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
        UsageError,
    ) as error:
        raise DataError(f"{path}: the model is damaged ({error!r}): fit again with --save") from error
    if not forecasters:
        raise DataError(f"{path}: the model holds no series: fit again with --save")
    return forecasters, reading


def is_model(path: PathLike) -> bool:
    """Whether a file starts like JSON. A pipe is left unread, and so counts as data."""
    try:
        if not resolved(path).is_file():
            return False
        with resolved(path).open("rb") as file:
            return re.match(rb'\s*\{\s*"', file.read(256)) is not None
    except OSError:
        return False


def _as_text(option: object) -> str:
    """A zone or a length of time that came from Python, as the command line would spell it."""
    is_length = isinstance(option, timedelta | np.timedelta64)
    return f"{parse_duration(option, '--resample').amount}s" if is_length else str(option)


def _document(path: PathLike) -> dict[str, Any]:
    try:
        document = orjson.loads(resolved(path).read_bytes())
    except OSError as error:
        raise DataError(f"{path}: cannot be read: {error.strerror}") from error
    except orjson.JSONDecodeError as error:
        cause = "the model file is cut off or damaged" if is_model(path) else "not a periodfit model"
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
    return document
