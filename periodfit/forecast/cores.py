"""Worker processes on this machine.

loky neither forks a process that has threads nor runs the caller's script again, and keeps its workers.
"""

from __future__ import annotations

import gc
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from periodfit.core.errors import DataError
from periodfit.core.threads import GC_THRESHOLD, ONE_THREAD

IDLE_SECONDS = 60
ENVIRONMENT = ONE_THREAD | {
    # Otherwise glibc returns each fit's arrays to the system, and faulting them in again slows the next.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
    # loky would take a long series or a GPU's libraries for a leak, restart the worker and warn of it.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}


def count(jobs: int) -> int:
    import loky

    return jobs or loky.cpu_count()


def results(workers: int, work: Callable[[Any], Any], parcels: Iterable[Any]) -> Iterator[Any]:
    """In the order of the parcels."""
    import loky

    with _signals_held():
        pool = loky.get_reusable_executor(
            workers, timeout=IDLE_SECONDS, env=ENVIRONMENT, initializer=_prepare
        )
    try:
        with _signals_held():
            futures = deque(pool.submit(work, parcel) for parcel in parcels)
        while futures:
            yield futures.popleft().result()
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise DataError("a worker process died, perhaps out of memory: try fewer --jobs") from error
        raise


@contextmanager
def _signals_held() -> Iterator[None]:
    """Ctrl-C and a hang-up reach the workers too. Started in this block, they leave both to their parent."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # For a system that cannot hold signals.
    # The imports' objects are put beyond the collector, which loky runs every second and again at exit.
    gc.set_threshold(GC_THRESHOLD)
    import_module("periodfit.forecast.forecaster")
    gc.freeze()
