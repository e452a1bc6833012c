"""Where a backtest's origins lie, and which rows are forecast from each."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import DataError, UsageError
from periodfit.forecast.options import BacktestOptions
from periodfit.forecast.totals import TotalBins, whole_bins
from periodfit.reading.series import Series
from periodfit.timeline.durations import Duration, parse_duration

MIN_TRAINING_TIMES = 4
SLACK = 1e-6
"""Of a duration, so that rounding does not move a row that lies just at its end."""


def folds_of(series: Series, options: BacktestOptions) -> list[slice]:
    """With --total, the folds begin and end with whole bins."""
    folds = _of_rows(series, options)
    if options.total is None:
        return folds
    _, edges = whole_bins(series.timeline, series.stamps, TotalBins(options.total), series.stamps[folds[-1]])
    if len(edges) < 3:
        raise UsageError(f"{series.name}: has too few whole bins of --total {options.total} to backtest")
    count = int(np.clip(round((folds[-1].stop - folds[-1].start) / np.diff(edges).mean()), 1, len(edges) - 2))
    firsts = {int(np.abs(edges[1:-count] - fold.start).argmin()) + 1 for fold in folds}
    return [slice(int(edges[first]), int(edges[first + count])) for first in sorted(firsts)]


def _of_rows(series: Series, options: BacktestOptions) -> list[slice]:
    """The last fold ends with the record.

    Without `every` they lie back to back, or overlap where that would leave under half of it to fit.
    """
    horizon, origins = options.horizon, options.origins
    elapsed = series.timeline.times(series.stamps).elapsed
    # Counting distinct times keeps the rows of one time on one side of an origin.
    instants, first_rows = np.unique(elapsed, return_index=True)
    count = len(instants)
    if count <= MIN_TRAINING_TIMES:
        raise DataError(f"{series.name}: {count} distinct times are too few to backtest")
    reach = _reach(instants, horizon, series.timeline.unit)
    last = int(np.argmax(reach == count)) + 1
    if last < MIN_TRAINING_TIMES:
        raise UsageError(f"{series.name}: --horizon {horizon} leaves too few of its {count:,} times to fit")
    if options.every is None:
        first = min(max(count - origins * (count - last), count // 2, MIN_TRAINING_TIMES), last)
        starts = np.linspace(last, first, min(origins, count)).round().astype(int)
    else:
        starts = _spaced(series.only(first_rows), last, options.every, min(origins, count))
        if (room := np.sum(starts >= MIN_TRAINING_TIMES)) < origins:
            raise UsageError(
                f"{series.name}: has room for {room} of {origins} --origins with --every {options.every}"
            )
    rows = np.r_[first_rows, len(elapsed)]
    return [slice(int(rows[start]), int(rows[reach[start - 1]])) for start in np.unique(starts)]


def _spaced(distinct: Series, last: int, every: Any, origins: int) -> Ints:
    """The first time of each fold, from the last fold back. Days and months follow the calendar."""
    length, timeline, back = _length(every, "--every"), distinct.timeline, np.arange(origins)
    if length.unit is None:
        return last - back * int(min(length.amount, len(distinct)))
    times, step = timeline.times(distinct.stamps), length.measure(timeline.unit, "--every")
    wall = times.wall if length.follows_calendar else None
    clock = times.elapsed if wall is None else np.maximum.accumulate(wall)
    offsets = back * step
    if length.months and times.months is not None:
        start = distinct.stamps[last].tz_localize(None)
        for number in back[offsets < 2 * np.ptp(clock)]:
            offsets[number] = (start - (start - pd.DateOffset(months=int(number) * length.months))).days
    return np.searchsorted(clock, clock[last] - offsets - SLACK * step)


def _length(given: Any, option: str) -> Duration:
    length = parse_duration(given, option)
    if length.unit is None and not length.amount.is_integer():
        raise UsageError(f"{option} {given} is not a whole number of steps; for a length, add a unit")
    return length


def _reach(instants: Floats, horizon: Any, unit: str) -> Ints:
    """For each time as an origin, the index past the last one within the horizon. That holds one at least."""
    count, following = len(instants), np.arange(len(instants)) + 1
    length = _length(max(count // 4, 1) if horizon is None else horizon, "--horizon")
    if length.unit is not None:
        ends = np.searchsorted(instants, instants + length.measure(unit, "--horizon") * (1 + SLACK), "right")
    else:
        ends = following + int(min(length.amount, count))
    return np.minimum(np.maximum(ends, following + 1), count)
