"""One thread per fit: the thread count changes rounding, and a batch brings its own parallelism."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
"""The environment of a process that is ours alone. Libraries read it once, as they load."""
GC_THRESHOLD = 100_000
"""For such a process too. Sweeping the imports' objects as they come would be much of a small run."""


def one_thread() -> AbstractContextManager[Any]:
    """Hold BLAS and OpenMP to one thread inside the block, and give the caller's setting back after."""
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _controller(modules_loaded: int) -> ThreadpoolController:
    """Scanning the loaded libraries is slow, so it is repeated only after something new was imported."""
    return ThreadpoolController()
