"""Run one task on every series: in this process, on several cores or on a Dask cluster."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from periodfit.core.errors import DataError, PeriodfitError, PeriodfitWarning, UsageError
from periodfit.core.protocol import Progress
from periodfit.forecast import cores
from periodfit.forecast.options import WorkerOptions

Id = str | None
"""A series' id in a batch. The only series of a plain file has None."""
Outcome = tuple[Any, list[str]]
"""A task's result or its `PeriodfitError`, and the warnings it gave."""

MAX_PARCEL = 16
"""Series sent to a worker at once: enough to hide the sending, few enough to share the work evenly."""
CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60

# Catching warnings and seeding torch are process-wide, and a Dask worker may run several threads.
_one_at_a_time = threading.Lock()


class SeriesFailed(PeriodfitWarning):
    """One series of a batch was left out; the others went on."""


def silent(fraction: float, state: str) -> None:
    """The `Progress` that shows nothing."""


@dataclass(frozen=True)
class Workers(WorkerOptions):
    def each[Item, Result](
        self,
        task: Callable[[Id, Item, Progress], Result],
        items: Mapping[Id, Item | PeriodfitError],
        progress: Progress = silent,
        failures: dict[str, str] | None = None,
    ) -> Iterator[tuple[Id, Result]]:
        """Results in input order. A series that fails is warned of and left out, unless all of them fail."""
        if None in items:
            if isinstance(only := items[None], PeriodfitError):
                raise only
            yield None, task(None, only, _never_back(progress))
            return
        failed: dict[str, PeriodfitError] = {}
        outcomes = self._outcomes(task, list(items.items()))
        for done, (id, (result, messages)) in enumerate(zip(items, outcomes, strict=True), 1):
            progress(done / len(items), f"{done:,} of {len(items):,} series")
            for message in messages:
                warnings.warn(_naming(id, message), PeriodfitWarning, stacklevel=2)
            if isinstance(result, PeriodfitError):
                failed[str(id)] = result
            else:
                yield id, result
        _report(failed, len(items))
        if failures is not None:
            failures.update({id: str(error) for id, error in failed.items()})

    def _outcomes(self, task: Callable[..., Any], items: list[Any]) -> Iterator[Outcome]:
        if self.scheduler:
            return _on_cluster(self.scheduler, task, items)
        if self.jobs == 1 or len(items) == 1:
            return (_attempt(task, *item) for item in items)
        return _on_cores(self.jobs, task, items)


def _never_back(progress: Progress) -> Progress:
    """A search that starts again has still done the work before."""
    reached = 0.0

    def forward(fraction: float, state: str) -> None:
        nonlocal reached
        reached = max(reached, fraction)
        progress(reached, state)

    return forward


def _report(failed: dict[str, PeriodfitError], total: int) -> None:
    if failed and len(failed) == total:
        usage = [error for error in failed.values() if isinstance(error, UsageError)]
        raise usage[0] if usage else DataError(f"no series is usable: {_naming(*next(iter(failed.items())))}")
    for id, error in failed.items():
        warnings.warn(f"{_naming(id, error)} (left out)", SeriesFailed, stacklevel=3)


def _naming(id: Id, message: object) -> str:
    name = f"series {id!r}"
    return str(message) if name in str(message) else f"{name}: {message}"


def _attempt(task: Callable[..., Any], id: Id, item: Any) -> Outcome:
    if isinstance(item, PeriodfitError):
        return item, []
    with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PeriodfitWarning)
        try:
            result = task(id, item, silent)
        except PeriodfitError as error:
            result = error
        except Exception as error:  # Whatever one series provokes must not cost the others.
            result = DataError(f"{type(error).__name__}: {error}")
    return result, [str(warning.message) for warning in caught]


def _attempt_parcel(task: Callable[..., Any], parcel: Sequence[Any]) -> list[Outcome]:
    return [_attempt(task, *item) for item in parcel]


def _parcels(items: list[Any], workers: int) -> list[list[Any]]:
    size = max(1, min(MAX_PARCEL, len(items) // (8 * workers)))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _on_cores(jobs: int, task: Callable[..., Any], items: list[Any]) -> Iterator[Outcome]:
    workers = min(cores.count(jobs), len(items))
    for outcomes in cores.results(workers, partial(_attempt_parcel, task), _parcels(items, workers)):
        yield from outcomes


def _on_cluster(address: str, task: Callable[..., Any], items: list[Any]) -> Iterator[Outcome]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UsageError("--scheduler needs Dask: install periodfit with its 'cluster' extra") from error
    try:
        with Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
            parcels = _parcels(items, len(client.nthreads()))
            # Bound into the call, a parcel stays opaque to Dask, and any worker can redo it.
            futures = [client.submit(partial(_attempt_parcel, task, part), pure=False) for part in parcels]
            for parcel, future in zip(parcels, futures, strict=True):
                try:
                    yield from _awaited(client, future)
                except KilledWorker:
                    yield from [(DataError("every worker that took it died"), []) for _ in parcel]
                future.release()
    except Exception as error:
        raise DataError(f"--scheduler {address}: {str(error) or type(error).__name__}") from error


def _awaited(client: Any, future: Any) -> list[Outcome]:
    """A parcel may take any time, but a cluster that has lost all its workers must not hang a nightly job."""
    while True:
        with suppress(TimeoutError):
            return future.result(timeout=CONNECT_SECONDS)
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
