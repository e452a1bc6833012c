"""The highs and lows of a forecast, as in a tide table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.table import Table, chunk_rows
from periodfit.reading.future import Future
from periodfit.timeline import clock
from periodfit.timeline.timeline import Timeline

PROBES = np.array([0, -1, 1, -2, 2, -3, 3])
"""The nearest first, so that a plateau keeps its row."""


def highs_and_lows(tables: Iterable[Table]) -> Iterator[Table]:
    """The rows at which each series' forecast turns, with their `kind`. A plateau gives its first row."""
    for _, chunks in groupby(tables, lambda table: table.id):
        yield from _of_series(chunks)


def has_minutes(timeline: Timeline) -> bool:
    """Whether the series runs on between its rows, which are minutes or hours apart."""
    cadence = timeline.cadence
    return (
        timeline.dated
        and not (cadence.closed or cadence.month_day)
        and clock.MINUTE < cadence.step < clock.DAY
    )


def to_the_minute(
    forecaster: Forecaster, future: Future, rows: Callable[[Future], Iterable[Table]]
) -> Iterator[Table]:
    """Each turn among the future's rows, moved to the minute at which it falls."""
    zone, stamps = forecaster.timeline.zone, future.stamps
    turns = list(
        _of_series(
            Table(
                {"time": stamps[part], "forecast": forecaster.predict(stamps[part], {}).center},
                forecaster.timeline,
            )
            for part in chunk_rows(len(stamps))
        )
    )
    ticks = (
        np.concatenate([clock.utc_ticks(table.columns["time"]) for table in turns])
        // clock.MINUTE
        * clock.MINUTE
    )
    signs = np.array([1 if kind == "high" else -1 for table in turns for kind in table.columns["kind"]])
    reach = int(np.diff(clock.utc_ticks(stamps[:2])).max(initial=0)) // clock.MINUTE
    while reach > 1 and len(ticks):
        reach = -(-reach // 4)
        trials = ticks[:, None] + PROBES * reach * clock.MINUTE
        heights = forecaster.predict(clock.from_utc(trials.ravel(), zone), {}).center.reshape(trials.shape)
        ticks = trials[np.arange(len(ticks)), (signs[:, None] * heights).argmax(axis=1)]
    order, done = np.argsort(ticks, kind="stable"), 0
    for table in rows(Future(pd.DatetimeIndex(clock.from_utc(ticks[order], zone)).as_unit("s"))):
        yield _with_kinds(table, signs[order][done : done + len(table)])
        done += len(table)


def _of_series(chunks: Iterable[Table]) -> Iterator[Table]:
    # A row is a turn only once a later one has moved the other way, which may be in a later chunk.
    pending: Table | None = None
    height, direction = np.nan, 0.0
    for chunk in chunks:
        changes = np.nan_to_num(np.diff(chunk.columns["forecast"], prepend=height))
        moved = np.flatnonzero(changes)
        signs = np.sign(changes[moved])
        if len(moved):
            if pending is not None and signs[0] != direction:
                yield _with_kinds(pending, np.array([direction]))
            pending, direction = chunk[moved[-1:]], signs[-1]
        turns = np.flatnonzero(np.diff(signs))
        yield _with_kinds(chunk[moved[turns]], signs[turns])
        height = chunk.columns["forecast"][-1]


def _with_kinds(table: Table, signs: np.ndarray) -> Table:
    return replace(table, columns=table.columns | {"kind": np.where(signs > 0, "high", "low").tolist()})
