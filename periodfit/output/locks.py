"""One run at a time may read a saved model, change it and write it back."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from periodfit.core.errors import PeriodfitError
from periodfit.core.options import PathLike
from periodfit.core.paths import resolved
from periodfit.output.files import is_stream


@contextmanager
def locked(path: PathLike) -> Iterator[BinaryIO | None]:
    """Waits for its turn. The lock is on the file itself, so it leaves nothing behind and dies with its run.

    A file that does not exist yet needs none, and Windows cannot replace a file that is held open.
    """
    with ExitStack() as held:
        file = None
        while not file and sys.platform != "win32" and not is_stream(path) and resolved(path).exists():
            import fcntl

            try:
                file = held.enter_context(resolved(path).open("r+b"))
                fcntl.flock(file, fcntl.LOCK_EX)
                # The run before may have put a new file in this one's place.
                if not os.path.samestat(os.fstat(file.fileno()), resolved(path).stat()):
                    file = None
                    held.close()
            except OSError as error:
                raise PeriodfitError(
                    f"{path}: cannot be locked against other runs: {error.strerror}"
                ) from error
        yield file
