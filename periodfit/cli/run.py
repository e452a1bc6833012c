"""What every command does around the API: guard outputs, relay warnings, write results, set the exit code."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, BinaryIO

from periodfit.cli.messages import Bar, complain, summarize
from periodfit.cli.options import Keywords
from periodfit.core.errors import PeriodfitWarning
from periodfit.core.options import build
from periodfit.output.files import STANDARD_STREAM, is_stream, writing
from periodfit.output.locks import locked
from periodfit.output.named_files import check_named_files
from periodfit.output.options import Writing
from periodfit.output.tables import encode

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from periodfit.forecast.table import Table

FOUND_ABNORMAL = 3
SOME_FAILED = 4


class Run:
    """Entered before any work. Nothing is written until `finish`, and then every file or none."""

    def __init__(self, options: Keywords, inputs: Sequence[str], for_people: bool = False) -> None:
        """`for_people` draws a table, where CSV would go to a terminal."""
        chosen = build(Writing, options)
        self.quiet, self.output = chosen.quiet, chosen.output
        self.bar = Bar(wanted=not self.quiet)
        check_named_files(
            options.declared, options, inputs, self.output if "output" in options.declared else None
        )
        self._options = options
        self._on_terminal = self.output == STANDARD_STREAM and sys.stdout.isatty()
        self._format = chosen.format or ("table" if for_people and self._on_terminal else None)
        self._files: list[tuple[str, Iterable[bytes]]] = []
        self._some_failed = False
        self._said: set[str] = set()
        self._stack = ExitStack()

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
        return option in self._options

    def add_plot(self, draw: Callable[[], Figure]) -> None:
        if path := self._options.get("plot"):
            from periodfit.output import plots

            self.bar.stage("Drawing")
            self._files.append((path, [plots.render(draw(), path)]))

    def add_table(self, option: str, tables: Callable[[], Iterable[Table]]) -> None:
        if path := self._options.get(option):
            self._files.append((path, encode(tables(), path)))

    def lock_model(self) -> BinaryIO | None:
        """Until the run ends, no other can replace the model that this one saves. Returns that file."""
        path = self._options.get("save")
        return self._stack.enter_context(locked(path)) if path else None

    def add_model(self, dumps: Callable[[], bytes]) -> None:
        if path := self._options.get("save"):
            self._files.append((path, [dumps()]))

    def finish(
        self, tables: Iterable[Table] | None, summary: Callable[[], str], abnormal: bool = False
    ) -> int:
        """Draft the files, write the streams, and only then put the files in place. Returns the exit code."""
        if tables is not None:
            chunks = encode(tables, self.output, self._format, self._on_terminal)
            # Whatever is wrong with the request shows in the first chunk, before anything is written.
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

    def _relay(self, message: Warning | str, *where: Any, **more: Any) -> None:
        from periodfit.forecast.batch import SeriesFailed

        self._some_failed |= isinstance(message, SeriesFailed)
        if (text := str(message)) not in self._said:
            self._said.add(text)
            complain("warning", text)


def _stream(path: str, content: Iterable[bytes]) -> bool:
    """False if the reader left early, as `head` does."""
    try:
        with writing(path) as stream:
            stream.writelines(content)
    except BrokenPipeError:
        return False
    return True
