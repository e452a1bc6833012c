"""Worker processes on this machine.

loky neither forks a process that has threads nor runs the caller's script again, and keeps its workers.
"""

from __future__ import annotations

import gc
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from importlib import import_module
from typing import Any

from periodfit.errors import DataError
from periodfit.forecast.threads import ONE_THREAD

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


def start(jobs: int, module: str) -> None:
    """Returns at once, while the workers start and import the module."""
    pool = _pool(jobs)
    for _ in range(count(jobs)):
        pool.submit(_load, module)


def results(jobs: int, work: Callable[[Any], Any], parcels: Iterable[Any]) -> Iterator[Any]:
    """In the order of the parcels."""
    pool = _pool(jobs)
    futures: deque[Future[Any]] = deque()
    try:
        futures.extend(pool.submit(work, parcel) for parcel in parcels)
        while futures:
            yield futures.popleft().result()
    except GeneratorExit:
        for future in futures:
            future.cancel()
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise DataError("a worker process died, perhaps out of memory: try fewer --jobs") from error
        raise


def _pool(jobs: int) -> Any:
    import loky

    # Ctrl-C reaches the workers too; they leave it to this process, which stops them quietly.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    return loky.get_reusable_executor(count(jobs), timeout=IDLE_SECONDS, env=ENVIRONMENT, **deaf)


def _load(module: str) -> None:
    """The imports' objects are put beyond the collector, which loky runs every second and again at exit."""
    gc.set_threshold(100_000)
    import_module("periodfit.forecast.forecaster")
    import_module(module)
    gc.freeze()
