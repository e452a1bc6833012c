"""Write periodfit/__init__.pyi, from which editors learn the keywords. Run it after changing the API."""

import inspect
import subprocess
import sys
from pathlib import Path

import periodfit
from periodfit.core import options

STUB = Path(periodfit.__file__).with_suffix(".pyi")
ALIASES = {getattr(options, name): name for name in ("Column", "Instant", "PathLike", "Span")}
HEADER = """\
# Written by tests/api/make_stub.py from the declared options, for editors and type checkers.

import datetime
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from periodfit.api.sources import Source
from periodfit.core.errors import DataError as DataError
from periodfit.core.errors import PeriodfitError as PeriodfitError
from periodfit.core.errors import PeriodfitWarning as PeriodfitWarning
from periodfit.core.errors import UsageError as UsageError
from periodfit.core.options import Column, Instant, PathLike, Span
from periodfit.core.protocol import Progress

__version__: str
"""


class Code(str):
    __repr__ = str.__str__


def annotation(option):
    kind = ALIASES.get(option.accepts) or inspect.formatannotation(option.accepts)
    return f"{kind} | Sequence[{kind}] | None" if option.is_tuple else f"{kind} | None"


def definition(name, function):
    declared, signature = getattr(function, "options", {}), inspect.signature(function)
    parameters = []
    for parameter in signature.parameters.values():
        kind = annotation(declared[parameter.name]) if parameter.name in declared else parameter.annotation
        parameters.append(parameter.replace(annotation=kind if kind is parameter.empty else Code(kind)))
    signature = signature.replace(parameters=parameters, return_annotation=Code(signature.return_annotation))
    return f"def {name}{signature}: ..."


def members(cls):
    for name, member in vars(cls).items():
        if isinstance(member, property):
            yield from ("@property", definition(name, member.fget))
        elif name in ("__getitem__", "__iter__") or not name.startswith("_"):
            yield definition(name, member)


def stub():
    functions = {name: getattr(periodfit, name) for name in periodfit.__all__ if name.islower()}
    lines = [HEADER, "class Fitted:", *(f"    {line}" for line in members(periodfit.Fitted))]
    return "\n".join([*lines, *(definition(name, function) for name, function in functions.items()), ""])


if __name__ == "__main__":
    STUB.write_text(stub())
    subprocess.run([sys.executable, "-m", "ruff", "format", STUB], check=True)
