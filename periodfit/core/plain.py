"""Dataclasses to what orjson writes, and back from JSON, checked against their annotations."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import cache
from types import NoneType
from typing import Any, cast

import numpy as np
import orjson

_SCALARS = (NoneType, bool, int, float, str)
LONG = 256
"""A longer column is compressed and saved in base 64. As a list, each number would become a Python object."""
COMPRESSED, MOST_BYTES = "zlib:", 1 << 30


class Damaged(ValueError):
    """A saved value that its field cannot hold."""

    def __init__(self, problem: str, *place: object) -> None:
        super().__init__(f"{'.'.join(map(str, place))} {problem}".strip())
        self.problem, self.place = problem, place


def require(holds: Any, name: str, expected: str) -> None:
    """For a dataclass's `validate`, which states what its annotations cannot."""
    if not holds:
        raise Damaged(f"must be {expected}", name)


def plain(value: Any) -> Any:
    """Short arrays stay arrays, which orjson writes. Complex rows alternate real and imaginary parts."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype == float and len(value) > LONG:
        return COMPRESSED + base64.b64encode(zlib.compress(value.astype("<f8").data, level=1)).decode()
    if isinstance(value, np.ndarray):
        return np.ascontiguousarray(value).view(float) if value.dtype.kind in "fc" else value.tolist()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value):
        items = ((name, getattr(value, name)) for name in value.__dataclass_fields__)
        return {name: item if type(item) in _SCALARS else plain(item) for name, item in items}
    return value


def decoded[Kind](kind: type[Kind], value: Any) -> Kind:
    """The inverse of `plain`, or `Damaged`. Only fields with defaults may be left out.

    A dataclass that has a method `validate` is asked to, once its fields are in place.
    """
    from pydantic import ValidationError

    text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    try:
        record = _adapter(cast(Hashable, kind)).validate_json(text, strict=True, extra="forbid")
    except ValidationError as error:
        first = error.errors()[0]
        raise Damaged(f"is wrong: {first['msg'].removeprefix('Value error, ')}", *first["loc"]) from None
    _validate(record)
    return record


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def _validate(value: Any, *place: object) -> None:
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    for name, item in (value if isinstance(value, dict) else getattr(value, "__dict__", {})).items():
        if type(item) not in _SCALARS:
            _validate(item, *place, name)
    try:
        getattr(value, "validate", lambda: None)()
    except Damaged as error:
        raise Damaged(error.problem, *place, *error.place) from None


@dataclass(frozen=True)
class SavedArray:
    """An annotation that tells pydantic how to read an array."""

    element: type
    kinds: str
    """Those that numpy may find in the saved list."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core.core_schema import no_info_plain_validator_function

        return no_info_plain_validator_function(self.read)

    def read(self, value: Any) -> np.ndarray:
        with suppress(ValueError, zlib.error):
            array = np.frombuffer(_bytes(value), "<f8") if type(value) is str else np.asarray(value)
            suits = array.ndim and array.dtype.kind in self.kinds if array.size else type(value) is not str
            if suits and np.isfinite(array).all():
                return (
                    array.astype(float).view(complex)
                    if self.element is complex
                    else array.astype(self.element)
                )
        raise ValueError("Input should be an array of numbers")


def _bytes(text: str) -> bytes:
    """Formats before 5 did not compress."""
    data = base64.b64decode(text.removeprefix(COMPRESSED))
    return zlib.decompressobj().decompress(data, MOST_BYTES) if text.startswith(COMPRESSED) else data
