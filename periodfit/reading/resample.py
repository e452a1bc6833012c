"""Means over equal spans of time."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints, Texts
from periodfit.core.errors import UsageError
from periodfit.reading.rows import Data
from periodfit.timeline import clock
from periodfit.timeline.durations import Duration, parse_duration


def resampled(data: Data, size: object, unit: str, first: Any) -> Data:
    """Average each span that has rows, and stamp it with its start. The spans are counted from `first`."""
    duration = parse_duration(size, "--resample")
    stamps, values, errors, regressors = data
    if isinstance(stamps, pd.DatetimeIndex):
        labels: pd.Index = _dated_starts(stamps, duration, first)
    else:
        step = duration.measure(unit, "--resample")
        labels = pd.Index(first + np.floor((stamps.to_numpy(float) - first) / step + 1e-9) * step)
    _, firsts, spans = np.unique(clock.sort_keys(labels), return_index=True, return_inverse=True)

    def mean(column: Floats) -> Floats:
        return np.bincount(spans, column) / counts

    counts = np.bincount(spans)
    errors = None if errors is None else np.sqrt(mean(errors**2) / counts)
    regressors = {name: _mode(x, spans) if x.dtype.kind == "U" else mean(x) for name, x in regressors.items()}
    return Data(labels[firsts], mean(values), errors, regressors)


def _mode(names: Texts, bins: Ints) -> Texts:
    """The commonest name in each bin that has rows."""
    codes, distinct = pd.factorize(names)
    pairs, counts = np.unique(bins * len(distinct) + codes, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs // len(distinct)))]
    firsts = np.unique(pairs // len(distinct), return_index=True)[1]
    return np.asarray(distinct, str)[pairs[firsts] % len(distinct)]


def _dated_starts(stamps: pd.DatetimeIndex, duration: Duration, first: pd.Timestamp) -> pd.DatetimeIndex:
    wall = clock.wall_ticks(stamps)
    if months := duration.months:
        return clock.from_wall(clock.month_start(clock.month_of(wall) // months * months), stamps.tz)
    step = round(duration.measure("us", "--resample") if duration.unit else 0)
    if not 0 < step < clock.LAST_TICK:
        raise UsageError("--resample takes a length with a unit, such as 1h, 1w or 1mo")
    midnight = clock.wall_ticks(clock.single(first))[0] // clock.DAY * clock.DAY
    into = (wall - midnight) % step
    if step > clock.HOUR:
        return clock.from_wall(wall - into, stamps.tz)
    return clock.from_utc(clock.utc_ticks(stamps) - into, stamps.tz)  # The repeated hour stays two hours.
