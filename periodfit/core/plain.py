"""Dataclasses to what orjson writes, and back from JSON, checked against their annotations."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Callable, Hashable
from dataclasses import fields, is_dataclass
from datetime import date, timedelta
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

Decoder = Callable[[Any], Any]
LONG = 256
"""A longer column is compressed and saved in base 64. As a list, each number would become a Python object."""
COMPRESSED, MOST_BYTES = "zlib:", 1 << 30


class Damaged(ValueError):
    """A saved value that its field cannot hold."""

    def __init__(self, problem: str, *place: str) -> None:
        super().__init__(f"{'.'.join(place)} {problem}".strip())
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
    return _decoder(cast(Hashable, kind))(value)


@cache
def _decoder(kind: Any) -> Decoder:
    origin, members = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda value: value
    if types := _scalar_types(kind):
        return partial(_scalar, types)
    if origin is Literal:
        return partial(_choice, members)
    if origin in (Union, UnionType):
        return partial(_first_fitting, [_decoder(member) for member in members if member not in _NEVER_SAVED])
    if origin is dict:
        return partial(_mapping, _decoder(members[1]))
    if origin is list or (origin is tuple and members[-1] is ...):
        return partial(_sequence, origin, _decoder(members[0]))
    if origin is tuple:
        return partial(_fixed, list(map(_decoder, members)))
    if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
        return partial(_array, next(name for name in _ELEMENTS if name in str(members[-1])))
    hints = get_type_hints(kind)
    if issubclass(kind, tuple):
        members_of = partial(_fixed, list(map(_decoder, hints.values())))
        return lambda value: kind(*members_of(value))
    kinds = {field.name: hints[field.name] for field in fields(kind)}
    decoders = {name: _decoder(member) for name, member in kinds.items()}
    return partial(_record, kind, decoders, {name: _scalar_types(member) for name, member in kinds.items()})


_SCALARS = {NoneType: "null", bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_NEVER_SAVED = (date, timedelta)
"""An option may be given as one of these, but is saved as text."""
_ELEMENTS = {"complex": "fiu", "float": "fiu", "int": "i", "bool": "b"}
"""The kinds that numpy may find in the list for each type of array."""


def _scalar_types(kind: Any) -> tuple[type, ...]:
    """None unless every value of the kind is a scalar. A whole number stays one, with all its digits."""
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    if not all(member in _SCALARS for member in members):
        return ()
    return (*members, int) if float in members else members


def _scalar(types: tuple[type, ...], value: Any) -> Any:
    if type(value) not in types:
        raise Damaged(f"must be {_SCALARS[types[0]]}")
    return value


def _choice(choices: tuple[Any, ...], value: Any) -> Any:
    if value not in choices:
        raise Damaged(f"must be one of {', '.join(map(repr, choices))}")
    return value


def _first_fitting(decoders: list[Decoder], value: Any) -> Any:
    errors = []
    for decode in decoders:
        try:
            return decode(value)
        except Damaged as error:
            errors.append(error)
    raise errors[0]


def _within(name: object, decode: Decoder, value: Any) -> Any:
    try:
        return decode(value)
    except Damaged as error:
        raise Damaged(error.problem, str(name), *error.place) from None


def _mapping(decode: Decoder, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Damaged("must be an object")
    return {key: _within(key, decode, item) for key, item in value.items()}


def _sequence(container: type, decode: Decoder, value: Any) -> Any:
    if not isinstance(value, list | tuple):
        raise Damaged("must be a list")
    return container(_within(place, decode, item) for place, item in enumerate(value))


def _fixed(decoders: list[Decoder], value: Any) -> tuple[Any, ...]:
    if not isinstance(value, list | tuple) or len(value) != len(decoders):
        raise Damaged(f"must be a list of {len(decoders)}")
    return tuple(_within(place, decoders[place], item) for place, item in enumerate(value))


def _array(element: str, value: Any) -> np.ndarray:
    try:
        array = np.frombuffer(_bytes(value), "<f8") if type(value) is str else np.asarray(value)
        suits = (
            array.ndim and array.dtype.kind in _ELEMENTS[element] if array.size else type(value) is not str
        )
        if suits and np.isfinite(array).all():
            return array.astype(float).view(complex) if element == "complex" else array.astype(element)
    except ValueError, zlib.error:
        pass
    raise Damaged("must be an array of numbers")


def _bytes(text: str) -> bytes:
    """Formats before 5 did not compress."""
    data = base64.b64decode(text.removeprefix(COMPRESSED))
    return zlib.decompressobj().decompress(data, MOST_BYTES) if text.startswith(COMPRESSED) else data


def _record(
    kind: type, decoders: dict[str, Decoder], scalars: dict[str, tuple[type, ...]], value: Any
) -> Any:
    if not isinstance(value, dict):
        raise Damaged("must be an object")
    for name in value.keys() - decoders.keys():
        raise Damaged("is unknown", name)
    members = {}
    try:
        for name, item in value.items():
            members[name] = item if type(item) in scalars[name] else decoders[name](item)
    except Damaged as error:
        raise Damaged(error.problem, name, *error.place) from None
    try:
        record = kind(**members)
    except TypeError:
        raise Damaged("is missing", next((name for name in decoders if name not in value), "")) from None
    if hasattr(record, "validate"):
        record.validate()
    return record
