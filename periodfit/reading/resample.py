"""Rows joined into bins: their mean, sum, count, maximum or minimum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints, Mask, Texts
from periodfit.core.errors import UsageError
from periodfit.reading.fill_codes import codes_by_column, filled_rows
from periodfit.reading.options import MAX_ROWS, ReadOptions
from periodfit.reading.series import Coverage, Measurements, Series, count_of
from periodfit.reading.time_arguments import time_ranges
from periodfit.timeline import clock
from periodfit.timeline.bins import Bins, Margins
from periodfit.timeline.spans import TimeSpan, overlapping
from periodfit.timeline.timeline import Regressors, Timeline

_VERBS = {
    "mean": "averaged",
    "sum": "summed",
    "count": "counted",
    "max": "took the largest of",
    "min": "took the smallest of",
}
_SLACK, _SLACK_OF_TOTALS = 0.1, 0.01
"""The share of a bin that may be absent beyond its usual margin. A total falls by as much; a mean hardly."""


def as_fitted(series: Series, timeline: Timeline, options: ReadOptions) -> Series:
    """Return the usable ones of later rows, in the whole bins of their model if it has any."""
    series = usable(series, timeline, options)
    return binned(series, options) if options.resample is not None and len(series) else series


def usable(series: Series, timeline: Timeline, options: ReadOptions) -> Series:
    """Return later rows on the timeline of their model, without its fill codes and excluded times."""
    reading, coverage = timeline.reading, series.coverage or Coverage.of(series.stamps)
    stamps = clock.in_zone(series.stamps, timeline.zone)
    columns = series.regressors | {reading.value_name: series.values}
    filled = filled_rows(
        columns, codes_by_column(columns, options.missing) if options.missing else reading.fill_codes
    )
    excluded = overlapping(time_ranges(timeline.last, options.exclude, reading.date_order), stamps)
    holes = coverage.holes.append(clock.in_zone(stamps[filled], getattr(coverage.holes, "tz", None)))
    notes = (
        *series.notes,
        *[f"dropped {count_of(int(filled.sum()), 'row')} with a fill code"] * bool(filled.any()),
        *[f"left out {count_of(int(excluded.sum()), 'row')} by --exclude"] * bool(excluded.any()),
    )
    series = replace(series, stamps=stamps, timeline=timeline, notes=notes).only(~filled & ~excluded)
    ends = coverage.ends if reading.pooled or not len(series) else series.stamps[[0, -1]]
    return replace(series, coverage=Coverage(ends, holes))


def binned(series: Series, options: ReadOptions, from_the_start: bool = False) -> Series:
    """Return the whole bins of rows that are `usable`. `from_the_start` vouches for the first bin."""
    assert series.coverage is not None
    timeline = series.timeline
    bins = Bins.of(options.resample, timeline.unit, timeline.first)
    head, tail = timeline.reading.margins or bins.usual_margins(series.stamps)
    excluded = time_ranges(timeline.last, options.exclude, timeline.reading.date_order)
    margins = 1.0 if from_the_start else head, tail
    data, note = resampled(series.measurements, bins, options, series.coverage, margins, excluded)
    return replace(series, **data._asdict(), notes=(*series.notes, note))


def resampled(
    data: Measurements,
    bins: Bins,
    options: ReadOptions,
    coverage: Coverage,
    margins: Margins,
    excluded: Sequence[TimeSpan],
) -> tuple[Measurements, str]:
    """The whole bins, each stamped with its start, and a note for the summary."""
    how, ends = options.aggregate or "mean", clock.in_zone(coverage.ends, bins.zone)
    numbers, (first, last) = bins.numbers(data.stamps), bins.numbers(ends)
    firsts = np.flatnonzero(np.r_[True, numbers[1:] != numbers[:-1]])
    joined, numbers = _joined(data, firsts, how), numbers[firsts]
    whole: Mask = np.ones(len(numbers), bool)
    if options.totals:
        if last - first >= MAX_ROWS:
            raise UsageError(f"--resample {options.resample} makes more than {MAX_ROWS:,} rows; lengthen it")
        occupied, numbers = numbers, np.arange(first, last + 1)
        empty = ~np.isin(numbers, occupied)
        joined = joined.only(np.maximum(occupied.searchsorted(numbers, "right") - 1, 0))
        joined.values[empty] = 0
        # Rows that were there but unusable leave a total unknown, not zero.
        holes = bins.numbers(clock.in_zone(coverage.holes, bins.zone).sort_values())
        whole = ~(empty & np.isin(numbers, holes))
        whole &= ~overlapping(excluded, bins.starts(numbers), bins.starts(numbers + 1))
    before, after = bins.margins(ends)
    slack = _SLACK_OF_TOTALS if options.totals else _SLACK
    whole[0] &= before <= margins[0] + slack
    whole[-1] &= after <= margins[1] + slack
    note = f"{_VERBS[how]} {count_of(len(data.values), 'row')} over {options.resample}"
    if partial := int(np.count_nonzero(~whole)):
        note += f" and skipped {count_of(partial, 'partial bin')}"
    joined = joined._replace(stamps=bins.starts(numbers))
    return joined.only(whole) if partial else joined, note


def _joined(data: Measurements, firsts: Ints, how: str) -> Measurements:
    """One row for each run of rows that begins at one of `firsts`."""
    counts = np.diff(firsts, append=len(data.values))

    def mean(column: Floats) -> Floats:
        return np.add.reduceat(column, firsts) / counts

    join = {"max": np.maximum, "min": np.minimum}.get(how, np.add)
    values = mean(data.values) if how == "mean" else join.reduceat(data.values, firsts)
    errors = None
    if data.errors is not None:
        errors = np.sqrt(mean(data.errors**2) * counts ** {"mean": -1.0, "sum": 1.0}.get(how, 0.0))
    columns: dict[str, Any] = data.regressors
    regressors: Regressors = {
        name: _commonest(column, counts) if column.dtype.kind == "U" else mean(column)
        for name, column in columns.items()
    }
    return Measurements(data.stamps[firsts], values, errors, regressors)


def _commonest(names: Texts, counts: Ints) -> Texts:
    codes, distinct = pd.factorize(names)
    runs = np.repeat(np.arange(len(counts)), counts)
    pairs, votes = np.unique(runs * len(distinct) + codes, return_counts=True)
    pairs = pairs[np.lexsort((-votes, pairs // len(distinct)))]
    winners = np.unique(pairs // len(distinct), return_index=True)[1]
    return np.asarray(distinct, str)[pairs[winners] % len(distinct)]
