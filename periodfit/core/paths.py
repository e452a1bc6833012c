"""What a user's path means: the same to the checks, the reader and the writer."""

import os
from pathlib import Path

from periodfit.core.options import PathLike


def resolved(path: PathLike) -> Path:
    """With `~` expanded, and fixed to the present folder. Links are left to the system."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 - pathlib's raises on `~stranger`.
