"""How an option is declared: as one field of a frozen dataclass, in the package that uses it.

The command line, the API's keywords and their documentation are all derived from these fields.
A module that declares options imports nothing numeric, so that --help stays quick.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, timedelta
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from periodfit.core.errors import UsageError

Column = str | int
Span = str | float | timedelta
"""A length of time as the user gave it, such as "30d"."""
Instant = str | float | date
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Option:
    metavar: str
    meaning: str
    default: Any = None
    unset: str = ""
    """What happens by default, where the value does not say."""
    choices: Sequence[str] = ()
    keyword: str = ""
    """The field's name, unless given."""
    flags: Sequence[str] = ()
    """The command line's spellings, if not just the keyword's."""
    panel: str = ""
    """Its heading in --help; the group's `PANEL` unless given."""
    used_by: Sequence[str] = ()
    """The models or solvers that use it, if not all do. The others refuse it."""
    file: Literal["input", "table", "plot", "model"] | None = None
    """What the file that it names holds. Outputs are checked before any work, and spare the inputs."""
    remembered: bool = False
    """Whether a saved model keeps this reading option, for the feed's next file."""
    parse: Callable[[str], Any] | None = None
    """Reads the command line's one word, for a tuple that is not given by repeating the option."""
    accepts: Any = None
    """The type of one value; the field's own unless the value is converted before it is stored."""
    field_name: str = ""
    is_tuple: bool = False

    @property
    def repeats(self) -> bool:
        return self.is_tuple and self.parse is None

    def help(self) -> str:
        default = self.unset or ("" if self.default in (None, ()) or self.default is False else self.default)
        return " ".join(
            [
                self.meaning,
                *([f"One of {either(self.choices)}."] if self.choices else []),
                *([f"Default: {default}."] if default != "" else []),
            ]
        )

    def checked(self, value: Any) -> Any:
        values = several(value) if self.is_tuple else (value,)
        for wrong in (one for one in values if self.choices and one not in self.choices):
            raise UsageError(
                f"{flag(self.keyword)} {wrong!r} is unknown: choose from {', '.join(self.choices)}"
            )
        return values if self.is_tuple else value


def option(metavar: str, meaning: str, default: Any = None, **details: Any) -> Any:
    """A field that is an option. A tuple repeats, a bool is a switch, and `details` are those of `Option`."""
    return field(default=default, metadata={"option": Option(metavar, meaning, default, **details)})


def declared(*groups: type) -> dict[str, Option]:
    """The options of some groups, by keyword."""
    return {option.keyword: option for group in groups for option in _options(group)}


def given(keywords: Mapping[str, Any], *groups: type) -> dict[str, Any]:
    """The keywords of some groups that are set, checked, and with one value of a tuple made a tuple."""
    values = {
        keyword: option.checked(keywords[keyword])
        for keyword, option in declared(*groups).items()
        if keywords.get(keyword) is not None
    }
    return {keyword: value for keyword, value in values.items() if not isinstance(value, tuple) or value}


def build[Group](group: type[Group], keywords: Mapping[str, Any], base: Group | None = None) -> Group:
    """The group with those of the keywords that belong to it. The rest is as in `base`, or the default."""
    options = declared(group)
    values = {options[keyword].field_name: value for keyword, value in given(keywords, group).items()}
    return group(**values) if base is None else replace(base, **values)  # type: ignore[type-var]


def several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def flag(keyword: str) -> str:
    """The command-line spelling of a keyword."""
    return "--" + keyword.rstrip("_").replace("_", "-")


def either(choices: Sequence[str]) -> str:
    return f"{', '.join(choices[:-1])} or {choices[-1]}"


@cache
def _options(group: Any) -> list[Option]:
    hints, options = get_type_hints(group), []
    for declaration in fields(group):
        if option := declaration.metadata.get("option"):
            kind = _without_none(hints[declaration.name])
            is_tuple = get_origin(kind) is tuple
            options.append(
                replace(
                    option,
                    keyword=option.keyword or declaration.name,
                    panel=option.panel or group.PANEL,
                    accepts=option.accepts or (get_args(kind)[0] if is_tuple else kind),
                    field_name=declaration.name,
                    is_tuple=is_tuple,
                )
            )
    return options


def _without_none(kind: Any) -> Any:
    if not isinstance(kind, UnionType):
        return kind
    first, *others = (member for member in get_args(kind) if member is not NoneType)
    for member in others:
        first |= member
    return first
