"""Give a function the keywords of some groups of options, in its signature and its docstring."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter, cleandoc, signature
from itertools import groupby
from typing import Any

from periodfit.api.groups import FORECASTING
from periodfit.core.options import Option, PathLike, declared
from periodfit.core.paths import resolved
from periodfit.output.files import STANDARD_STREAM
from periodfit.output.named_files import check_named_files

DOCSTRING_WIDTH = 100


def takes[Function: Callable[..., Any]](*groups: type) -> Callable[[Function], Function]:
    """The function receives in its `**options` those that the caller gave. Any other keyword is refused."""
    options = declared(*groups)

    def extend(function: Function) -> Any:
        own = [p for p in signature(function).parameters.values() if p.kind != Parameter.VAR_KEYWORD]
        added = [Parameter(name, Parameter.KEYWORD_ONLY, default=o.default) for name, o in options.items()]
        known = [parameter.name for parameter in own + added]

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords.keys() - known:
                raise TypeError(f"unexpected keyword {name!r}{_hint(name, known)}")
            return function(*arguments, **keywords)

        vars(checked).update(
            __signature__=signature(function).replace(parameters=own + added), options=options
        )
        checked.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\n{_described(options)}"
        return checked

    return extend


def paths(*sources: Any) -> list[PathLike]:
    """The sources that are files, which no output may overwrite."""
    named = [source for source in sources if isinstance(source, str | os.PathLike)]
    return [path if path == STANDARD_STREAM else resolved(path) for path in named]


def check_files(keywords: Mapping[str, Any], groups: tuple[type, ...], *inputs: Any) -> None:
    """Refuse the output files that the keywords name, if they cannot be written or are also inputs."""
    check_named_files(declared(*groups), keywords, paths(*inputs))


def _hint(name: str, known: list[str]) -> str:
    if name in declared(*FORECASTING):
        return ": it belongs to .forecast()"
    close = get_close_matches(name, known, n=1)
    return f": did you mean {close[0]!r}?" if close else ""


def _described(options: Mapping[str, Option]) -> str:
    panels = [option.panel for option in options.values()]
    ordered = sorted(options.values(), key=lambda option: panels.index(option.panel))
    return "\n\n".join(
        "\n".join([f"{panel}:", *map(_entry, members)])
        for panel, members in groupby(ordered, lambda option: option.panel)
    )


def _entry(option: Option) -> str:
    text = f"{option.keyword}: {option.help()}{' One value or a list.' if option.repeats else ''}"
    return textwrap.fill(text, DOCSTRING_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8)
