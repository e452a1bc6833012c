"""Dataclasses to what orjson writes, and back from JSON, checked against their annotations."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import date, timedelta
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

Kind = TypeVar("Kind")
Decoder = Callable[[Any], Any]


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
    """Arrays stay arrays, which orjson writes directly. Complex rows alternate real and imaginary parts."""
    if isinstance(value, np.ndarray):
        return np.ascontiguousarray(value).view(float) if value.dtype.kind in "fc" else value.tolist()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def decoded(kind: type[Kind], value: Any) -> Kind:
    """The inverse of `plain`, or `Damaged`. Numbers must be finite, and only defaults may be left out.

    A dataclass that has a method `validate` is asked to, once its fields are in place.
    """
    return _decoder(kind)(value)


def with_arrays(state: dict[str, Any], *names: str) -> dict[str, Any]:
    return state | {name: np.array(state[name], dtype=float) for name in names}


@cache
def _decoder(kind: Any) -> Decoder:
    origin, members = get_origin(kind), get_args(kind)
    if kind is Any:
        return lambda value: value
    if kind in _SCALARS:
        return partial(_scalar, *_SCALARS[kind])
    if origin is Literal:
        return partial(_scalar, f"one of {', '.join(map(repr, members))}", members.__contains__)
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
    return partial(_record, kind, {field.name: _decoder(hints[field.name]) for field in fields(kind)})


_SCALARS: dict[type, tuple[str, Callable[[Any], bool]]] = {
    NoneType: ("null", lambda value: value is None),
    bool: ("true or false", lambda value: type(value) is bool),
    int: ("a whole number", lambda value: type(value) is int),
    float: ("a number", lambda value: type(value) in (float, int) and math.isfinite(value)),
    str: ("text", lambda value: type(value) is str),
}
_NEVER_SAVED = (date, timedelta)
"""An option may be given as one of these, but is saved as text."""
_ELEMENTS = {"complex": "fiu", "float": "fiu", "int": "i", "bool": "b"}
"""The kinds that numpy may find in the list for each type of array."""


def _scalar(expected: str, suits: Callable[[Any], bool], value: Any) -> Any:
    if not suits(value):
        raise Damaged(f"must be {expected}")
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
        array = np.asarray(value)
        suits = array.ndim and (not array.size or array.dtype.kind in _ELEMENTS[element])
        if suits and np.isfinite(array).all():
            return array.astype(float).view(complex) if element == "complex" else array.astype(element)
    except ValueError:
        pass
    raise Damaged("must be an array of numbers")


def _record(kind: type, decoders: dict[str, Decoder], value: Any) -> Any:
    if not isinstance(value, dict):
        raise Damaged("must be an object")
    for name in value.keys() - decoders.keys():
        raise Damaged("is unknown", name)
    members = {name: _within(name, decoders[name], item) for name, item in value.items()}
    try:
        record = kind(**members)
    except TypeError:
        raise Damaged("is missing", next((name for name in decoders if name not in value), "")) from None
    if hasattr(record, "validate"):
        record.validate()
    return record
