"""Write files whole or not at all, and refuse bad output paths before any work is done."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from periodfit.core.errors import PeriodfitError, UsageError
from periodfit.core.options import PathLike
from periodfit.core.paths import resolved

STANDARD_STREAM = "-"


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces `path` only if the block succeeds. Pipes and devices are written directly."""
    try:
        if path == STANDARD_STREAM:
            # A buffer of our own never writes short, and leaves Python nothing to complain of at exit.
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                yield stream
        elif is_stream(path):
            with resolved(path).open("ab") as stream:
                yield stream
        else:
            with _replacing(_target(path)) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "stdout" if path == STANDARD_STREAM else path
        raise PeriodfitError(f"{name}: cannot be written: {error.strerror or error}") from error


def is_stream(path: PathLike) -> bool:
    """/dev/stdout counts even when the shell pointed it at a file, which must stay in place."""
    target = resolved(path)
    return (
        path == STANDARD_STREAM
        or str(target).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
        or (target.exists() and not target.is_file() and not target.is_dir())
    )


def check_outputs(outputs: Mapping[str, PathLike | None], inputs: Sequence[PathLike | None] = ()) -> None:
    """Refuse an output, keyed by its option, that cannot be written or would overwrite another file."""
    taken = {_identity(path, descriptor=0): f"the input {path}" for path in inputs if path}
    for option, path in outputs.items():
        if path is None:
            continue
        identity = _identity(path, descriptor=1)
        name = "stdout" if path == STANDARD_STREAM else f"{option} {path}"
        if identity is not None and identity in taken:
            raise UsageError(f"{name} would overwrite {taken[identity]}: give {option} another path")
        taken[identity] = f"the output on {name}" if path == STANDARD_STREAM else name
        if problem := _problem(path):
            raise UsageError(f"{name} cannot be written: {problem}")


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = _draft_beside(target)
    try:
        with draft.open("xb") as file:
            if target.exists():
                _inherit(draft, target)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _inherit(draft: Path, old: Path) -> None:
    """Take over the group, owner, permissions and access list. Only root may give a file away."""
    status = old.stat()
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(draft, owner, group)
    shutil.copystat(old, draft)
    os.utime(draft)


def _target(path: PathLike) -> Path:
    """The file that writing replaces, at the end of any links."""
    return Path(os.path.realpath(resolved(path)))


def _draft_beside(target: Path) -> Path:
    return target.with_name(f".periodfit-{os.urandom(6).hex()}.tmp")


def _problem(path: PathLike) -> str | None:
    try:
        if is_stream(path):
            return None
        target = _target(path)
        with suppress(FileNotFoundError):
            target.stat()  # Unlike the tests below, this reports a loop of links.
        if target.is_dir() or str(path).endswith(os.sep):
            return "it is a folder"
        if not target.parent.is_dir():
            return f"there is no folder {Path(path).parent}"
        if target.exists() and not os.access(target, os.W_OK):
            return "it is read-only"
        draft = _draft_beside(target)
        draft.touch()
        draft.unlink()
    except OSError as error:
        return error.strerror
    return None


def _identity(path: PathLike, descriptor: int) -> Hashable | None:
    """Equal for all names of one file. None for a terminal or /dev/null, which can be shared."""
    try:
        if path == STANDARD_STREAM:
            status = os.fstat(descriptor)
        else:
            status = (resolved(path) if is_stream(path) else _target(path)).stat()
    except OSError:
        return _target(path)
    holds_data = stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode)
    return (status.st_dev, status.st_ino) if holds_data else None
