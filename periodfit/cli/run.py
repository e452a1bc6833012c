"""What every command does around the API: guard outputs, relay warnings, write results, set the exit code."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from periodfit.cli.messages import Bar, complain, summarize
from periodfit.cli.options import FORMATS
from periodfit.core.errors import PeriodfitWarning, UsageError
from periodfit.output.files import STANDARD_STREAM, check_outputs, is_stream, writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from periodfit.forecast.table import Table

FOUND_ABNORMAL = 3
SOME_FAILED = 4
NOT_TEXT = (".parquet", ".xlsx", ".xls", ".png", ".svg", ".pdf")


class Run:
    """Entered before any work. Nothing is written until `finish`, and then every file or none."""

    def __init__(self, options: dict[str, Any], inputs: Sequence[str], for_people: bool = False) -> None:
        """`for_people` draws a table, where CSV would go to a terminal."""
        self.quiet = bool(options.get("quiet"))
        self.bar = Bar(wanted=not self.quiet)
        self.output: str = STANDARD_STREAM if options["output"] is None else options["output"]
        self._paths = {name: options.get(name) for name in ("spectrum", "plot", "save")}
        self._on_terminal = self.output == STANDARD_STREAM and sys.stdout.isatty()
        self._format = options["format"] or (
            "table" if for_people and self._on_terminal else _format_of(self.output)
        )
        self._files: list[tuple[str, Iterable[bytes]]] = []
        self._some_failed = False
        self._stack = ExitStack()
        self._refuse_bad_outputs([*inputs, *filter(None, [options.get("at")])])

    def __enter__(self) -> Run:
        self._stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("default", PeriodfitWarning)
        warnings.showwarning = self._relay
        self._stack.callback(self.bar.close)
        self.bar.stage("Reading")
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def wants(self, option: str) -> bool:
        return self._paths[option] is not None

    def add_plot(self, draw: Callable[[], Figure]) -> None:
        if path := self._paths["plot"]:
            from periodfit.output import plots

            self.bar.stage("Drawing")
            self._files.append((path, [plots.render(draw(), path)]))

    def add_spectrum(self, tables: Callable[[], Iterable[Table]]) -> None:
        if path := self._paths["spectrum"]:
            self._files.append((path, _encode(tables(), path, _format_of(path))))

    def add_model(self, dumps: Callable[[], bytes]) -> None:
        if path := self._paths["save"]:
            self._files.append((path, [dumps()]))

    def finish(
        self, tables: Iterable[Table] | None, summary: Callable[[], str], abnormal: bool = False
    ) -> int:
        """Write the files, then the streams, whose reader may leave early; return the exit code."""
        if tables is not None:
            chunks = _encode(tables, self.output, self._format, self._on_terminal)
            # Whatever is wrong with the request shows in the first chunk, before any file is replaced.
            self._files.append((self.output, chain(list(islice(chunks, 1)), chunks)))
        with ExitStack() as drafts:
            for path, content in self._files:
                if not is_stream(path):
                    draft = drafts.enter_context(writing(path))
                    draft.writelines(content)
                    draft.flush()  # A full disk must show now, before any draft takes its place.
        self.bar.close()
        streams = [_stream(path, content) for path, content in self._files if is_stream(path)]
        if all(streams) and not self.quiet:
            summarize(summary())
        return FOUND_ABNORMAL if abnormal else SOME_FAILED if self._some_failed else 0

    def _refuse_bad_outputs(self, inputs: list[str]) -> None:
        if self._format not in FORMATS:
            raise UsageError(f"--format {self._format!r} is unknown: choose from {', '.join(FORMATS)}")
        if inputs.count(STANDARD_STREAM) > 1:
            raise UsageError("stdin can be read only once: give one of the inputs as a file")
        check_outputs({"-o": self.output} | {f"--{name}": path for name, path in self._paths.items()}, inputs)
        for option, path in (("-o", self.output), ("--spectrum", self._paths["spectrum"])):
            if path and Path(path).suffix.lower() in NOT_TEXT:
                raise UsageError(f"{option} {path}: tables are written as .csv, .csv.gz or .json")
        if self._paths["plot"]:
            from periodfit.output import plots

            plots.format_of(self._paths["plot"])

    def _relay(self, message: Warning | str, *where: Any, **more: Any) -> None:
        from periodfit.forecast.batch import SeriesFailed

        self._some_failed |= isinstance(message, SeriesFailed)
        complain("warning", str(message))


def _format_of(path: str) -> str:
    return "json" if path.lower().removesuffix(".gz").endswith(".json") else "csv"


def _encode(tables: Iterable[Table], path: str, format: str, on_terminal: bool = False) -> Iterator[bytes]:
    from periodfit.output import formats

    if format == "table":
        from periodfit.output.terminal import table_chunks

        chunks = table_chunks(tables, on_terminal)
    else:
        chunks = formats.json_chunks(tables) if format == "json" else formats.csv_chunks(tables)
    return formats.gzipped(chunks) if path.lower().endswith(".gz") else chunks


def _stream(path: str, content: Iterable[bytes]) -> bool:
    """False if the reader left early, as `head` does."""
    try:
        with writing(path) as stream:
            stream.writelines(content)
    except BrokenPipeError:
        return False
    return True
