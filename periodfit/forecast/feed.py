"""Which rows of a feed are new to a model, whether its file grows or is replaced each time."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Mask
from periodfit.core.errors import DataError, PeriodfitWarning
from periodfit.forecast.spacing import elapsed_at, step_of
from periodfit.reading.last_bin import LastBin, points
from periodfit.reading.options import ReadOptions
from periodfit.reading.resample import as_fitted
from periodfit.reading.rows import Measurements
from periodfit.reading.series import Coverage, Series, count_of
from periodfit.reading.time_arguments import now
from periodfit.timeline import clock
from periodfit.timeline.bins import Bins
from periodfit.timeline.timeline import Timeline

MOST_GAPS, GAP_STEPS = 16, 2000
"""How many gaps stay open to late rows, and for how long: while the model still holds rows one by one."""
MOST_STRAYS = 10


@dataclass(frozen=True)
class Feed:
    """What an update must know of the rows before it."""

    last_bin: LastBin | None = None
    gaps: list[tuple[float, float]] = field(default_factory=list)
    """Stretches that no update has seen, in `Times.elapsed`. A slower run may still bring their rows."""

    def new_rows(self, series: Series, timeline: Timeline, options: ReadOptions) -> tuple[Series, Feed]:
        """From rows that were read like the timeline's. The first may be a revision of the last bin."""
        series = replace(series, stamps=clock.in_zone(series.stamps, timeline.zone), timeline=timeline)
        series = _without_strays(series)
        if options.resample is not None and self.last_bin:
            return self._new_bins(series, self.last_bin, options)
        series = _fitting(series, timeline, options) if len(series) else series
        times = timeline.times(series.stamps).elapsed
        new: Mask = np.asarray(series.stamps > timeline.last)
        for start, end in self.gaps:
            new |= (start < times) & (times < end)
        if not new.any():
            return series.only(new), self
        last, step = elapsed_at(timeline, timeline.last), step_of(timeline)
        gaps = [
            (float(start), float(end))
            for low, high in [*self.gaps, (last, np.inf)]
            for start, end in ((low, min(high, times[0])), (max(low, times[-1]), high))
            if 1.5 * step < end - start < np.inf and start > max(last, times[-1]) - GAP_STEPS * step
        ]
        return series.only(new), replace(self, gaps=gaps[-MOST_GAPS:])

    def _new_bins(self, series: Series, held: LastBin, options: ReadOptions) -> tuple[Series, Feed]:
        """The bins are those that the old rows and the new would give in one file."""
        timeline, times = series.timeline, points(series.stamps)
        if np.count_nonzero((held.first <= times) & (times <= held.last)) >= held.count:
            rows = series.only(times >= held.first)
        else:
            rows = followed_by(
                replace(series, **held.rows(timeline)._asdict()), series.only(times > held.last)
            )
        if rows.coverage and timeline.reading.pooled:
            # The log runs on to the last row of any id, unless that one is mistyped.
            end = clock.in_zone(rows.coverage.ends[-1:], timeline.zone)
            ends = rows.stamps if _strays(timeline, rows.stamps.append(end)) else rows.stamps.append(end)
            rows = replace(rows, coverage=Coverage.of(ends.sort_values(), rows.coverage.holes))
        usable = _fitting(rows, timeline, replace(options, resample=None))
        _, tail = timeline.reading.margins or (1.0, 1.0)
        whole_from_the_start = replace(timeline, reading=replace(timeline.reading, margins=(1.0, tail)))
        bins = replace(_fitting(rows, whole_from_the_start, options), timeline=timeline)
        if len(usable) <= held.count and points(usable.stamps)[-1] <= held.last:
            return bins.only(np.asarray(bins.stamps > timeline.last)), self
        data = Measurements(usable.stamps, usable.values, usable.errors, usable.regressors)
        held = LastBin.of(data, Bins.of(options.resample, timeline.unit, timeline.first), options)
        return bins.only(np.asarray(bins.stamps >= timeline.last)), replace(self, last_bin=held)


def followed_by(first: Series, second: Series) -> Series:
    """On the timeline of the second."""
    errors = None if first.errors is None or second.errors is None else np.r_[first.errors, second.errors]
    old: dict[str, Any] = first.regressors
    regressors = {name: np.r_[column, second.regressors[name]] for name, column in old.items()}
    stamps, values = first.stamps.append(second.stamps), np.r_[first.values, second.values]
    return replace(
        first, stamps=stamps, values=values, timeline=second.timeline, errors=errors, regressors=regressors
    )


def _fitting(series: Series, timeline: Timeline, options: ReadOptions) -> Series:
    if isinstance(result := as_fitted(series, timeline, options), DataError):
        raise result
    return result


def _without_strays(series: Series) -> Series:
    """A mistyped year would become the model's last row, and every true row after it would count as old."""
    if not (count := _strays(series.timeline, series.stamps)):
        return series
    rows = f"{count_of(count, 'row')} far after the rest, such as the one at {series.stamps[-1]}"
    warnings.warn(f"{series.name}: dropped {rows}", PeriodfitWarning, stacklevel=2)
    return series.only(slice(-count))


def _strays(timeline: Timeline, stamps: pd.Index) -> int:
    """How many of the last stamps follow a leap longer than the record, or one into the future."""
    first, last = (clock.tick(end) if timeline.dated else end for end in (timeline.first, timeline.last))
    tail = np.maximum(np.append(last, points(stamps))[-MOST_STRAYS - 1 :], last)
    leaps = np.diff(tail)
    stray = leaps > tail[:-1] - first
    if timeline.dated:
        # Two days cover a feed that is stamped in another zone, or with the end of its day.
        present = clock.tick(now(timeline.zone)) + 2 * clock.DAY
        stray |= (
            (tail[:-1] < present) & (tail[1:] > present) & (leaps > (2 + 3 * step_of(timeline)) * clock.DAY)
        )
    return len(stray) - int(stray.argmax()) if stray.any() else 0
