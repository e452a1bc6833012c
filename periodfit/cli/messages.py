"""All that goes to stderr: errors, warnings, the summary and the progress bar."""

from __future__ import annotations

import os
import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from periodfit.output.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def complain(kind: str, message: str) -> None:
    _say(f"periodfit: {kind}: {printable(' '.join(message.splitlines()))}")


def summarize(paragraph: str) -> None:
    paragraph = printable(paragraph)
    if sys.stderr.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        paragraph = textwrap.fill(paragraph, width, break_on_hyphens=False, break_long_words=False)
    _say(paragraph)


def _say(text: str) -> None:
    """A log that is full or gone is no reason to lose the result."""
    try:
        print(text, file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Drop what a failed stream still holds, on which Python would fail again at exit."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


class Bar:
    """One bar for the whole run, drawn only on a terminal and erased when done."""

    def __init__(self, wanted: bool) -> None:
        self._wanted = wanted and sys.stderr.isatty()
        self._display: Progress | None = None

    def stage(self, title: str) -> None:
        """Start again under a new title, pulsing until the first report."""
        if not self._wanted:
            return
        self._display = self._display or _start_display()
        for task in self._display.task_ids:
            self._display.remove_task(task)
        self._task = self._display.add_task(title, total=None, state="")

    def __call__(self, fraction: float, state: str) -> None:
        if self._display:
            self._display.update(self._task, total=1.0, completed=fraction, state=printable(state))

    def close(self) -> None:
        if self._display:
            try:
                self._display.stop()
            except OSError:  # The terminal has hung up.
                discard(sys.stderr)
            self._display = None


def _start_display() -> Progress:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("{task.fields[state]}", markup=False, style="dim"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    return display
