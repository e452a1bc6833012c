"""The files that a run's options name, checked before any work is done."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from periodfit.core.errors import UsageError
from periodfit.core.options import Option, PathLike, flag
from periodfit.output import tables
from periodfit.output.files import STANDARD_STREAM, check_outputs


def check_named_files(
    options: Mapping[str, Option],
    keywords: Mapping[str, Any],
    inputs: Sequence[PathLike],
    result: PathLike | None = None,
) -> None:
    """Refuse an output that cannot be written, has no known format, or is also an input or another output."""
    named = {
        keyword: path
        for keyword, option in options.items()
        if option.file and isinstance(path := keywords.get(keyword), str | os.PathLike)
    }
    outputs = {keyword: path for keyword, path in named.items() if options[keyword].file != "input"}
    inputs = [*inputs, *(path for keyword, path in named.items() if keyword not in outputs)]
    if inputs.count(STANDARD_STREAM) > 1:
        raise UsageError("stdin can be read only once: give one of the inputs as a file")
    check_outputs({"-o": result} | {flag(keyword): path for keyword, path in outputs.items()}, inputs)
    if result is not None:
        tables.format_of(result)
    for keyword, path in outputs.items():
        if options[keyword].file == "table":
            tables.format_of(path)
        elif options[keyword].file == "plot":
            from periodfit.output import plots

            plots.format_of(path)
