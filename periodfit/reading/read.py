"""A file or a DataFrame to one series, or to a batch of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints
from periodfit.core.errors import DataError, UsageError
from periodfit.core.grid import LOGGER_JITTER
from periodfit.reading.events import Events, read_events
from periodfit.reading.ids import WHOLE, joined_id
from periodfit.reading.kept import Kept, keep_rows
from periodfit.reading.last_bin import LastBin
from periodfit.reading.options import ReadOptions
from periodfit.reading.resample import as_fitted, resampled
from periodfit.reading.row_status import RowStatus
from periodfit.reading.rows import ParsedRows, naming, read_rows
from periodfit.reading.series import Coverage, Measurements, Series, count_of, require_span
from periodfit.reading.sheet import open_sheet, source_name
from periodfit.reading.wide import stacked
from periodfit.timeline import clock
from periodfit.timeline.bins import Bins, Margins
from periodfit.timeline.holidays import calendar_named, parts_hint
from periodfit.timeline.timeline import ReadingConventions, Timeline

_STEADY = 0.75
"""Rows of which this share are one step apart are readings, and not a log of events."""
_MANY_EVENTS = 100
"""Fewer do not show how soon a bin usually has its first."""


def read_series(source: object, options: ReadOptions, like: Timeline | None = None) -> Series:
    """Read a path, "-", a DataFrame or a pandas Series.

    With `like`, read it as that series was read, and leave the rest to `as_fitted`.
    """
    name, (parsed,) = _read(source, options, like)
    kept = keep_rows(name, parsed, np.arange(len(parsed.values)), options, like is not None)
    series = _series(kept, options, like, None)
    return series if options.events is None else _with_events(series, read_events(options.events, options))


def read_batch(
    source: object, options: ReadOptions, like: Timeline | None = None
) -> dict[str, Series | DataError]:
    """A series for each id, in the order of first appearance, and for each of several value columns."""
    name, columns = _read(source, options, like)
    found: dict[str, Kept | DataError] = {}
    labels = {}
    for id, label, parsed, group in _members(columns):
        if id in found:
            raise DataError(f"{name}: two series would have the id {id!r}; rename one")
        try:
            found[id] = keep_rows(f"{name}, series {id!r}", parsed, group, options, like is not None)
        except DataError as error:
            found[id] = error
        labels[id] = label
    if not found:
        raise DataError(f"{name}: has no rows of data")
    pool = _Pool([kept for kept in found.values() if isinstance(kept, Kept)], options)
    batch: dict[str, Series | DataError] = {}
    for id, kept in found.items():
        try:
            batch[id] = _series(kept, options, like, pool, labels[id]) if isinstance(kept, Kept) else kept
        except DataError as error:
            batch[id] = error
    sums = dict(zip(ids.names, ids.sums, strict=True)) if (ids := columns[0].ids) else {}
    batch |= {
        id: replace(one, sums=sums.get(id, (WHOLE,))) for id, one in batch.items() if isinstance(one, Series)
    }
    if options.events is not None:
        events = read_events(options.events, options)
        batch |= {id: _with_events(one, events, id) for id, one in batch.items() if isinstance(one, Series)}
    return batch


def _with_events(series: Series, events: Events, id: str | None = None) -> Series:
    return replace(series, timeline=series.timeline.with_events(events.spans(series.timeline, id)))


def _read(source: object, options: ReadOptions, like: Timeline | None) -> tuple[str, list[ParsedRows]]:
    if options.holidays:
        calendar_named(options.holidays)
    if options.time_step is not None and (options.time or options.time_format or options.time_unit):
        raise UsageError("--time-step is for rows without a time: drop --time, its format and its unit")
    if options.decimal not in (None, ".", ","):
        raise UsageError(f"--decimal is . or , and not {options.decimal!r}")
    if options.aggregate and options.resample is None:
        raise UsageError(f"--aggregate {options.aggregate} needs the length of a bin, as in --resample 1h")
    name = source_name(source)
    with naming(name):
        sheet = open_sheet(source, options)
        if not options.value and options.time is None:
            sheet = stacked(sheet)
        return name, read_rows(sheet, options, like)


def _members(columns: list[ParsedRows]) -> Iterator[tuple[str, Hashable | None, ParsedRows, Ints]]:
    """Each series' id, its id as a DataFrame held it, its column and its rows."""
    first, every = columns[0], np.arange(len(columns[0].values))
    if first.ids is None:
        yield from ((parsed.reading.value_name, None, parsed, every) for parsed in columns)
        return
    timed = first.stamps.index.notna()
    for id, label, group in zip(first.ids.names, first.ids.labels, first.ids.share_out(every), strict=True):
        # A footer has an id too, but neither a time nor a value.
        if timed[group].any() or (id and (first.statuses[group] == RowStatus.UNREADABLE).any()):
            if len(columns) == 1:
                yield id, label, first, group
            else:
                yield from ((joined_id(id, each.reading.value_name), None, each, group) for each in columns)


class _Pool:
    """All the rows of a batch. In a log, an id with no recent rows had no events while the others had."""

    def __init__(self, members: list[Kept], options: ReadOptions) -> None:
        self._members, self._size = members, options.resample

    @cached_property
    def stamps(self) -> pd.Index:
        rows = np.concatenate([kept.rows for kept in self._members])
        return self._members[0].parsed.stamps.index[rows].sort_values()

    @cached_property
    def margins(self) -> Margins:
        unit = self._members[0].parsed.stamps.unit
        return Bins.from_midnight(self._size, unit, self.stamps[0]).usual_margins(self.stamps)


def _series(
    kept: Kept, options: ReadOptions, like: Timeline | None, pool: _Pool | None, label: Hashable | None = None
) -> Series:
    parsed, notes, coverage, last_bin = kept.parsed, list(kept.notes), None, None
    data = parsed.data(kept.stamps, kept.rows)
    reading = replace(parsed.reading, fill_codes=kept.codes, unusable=len(kept.holes) / len(kept.rows))
    if options.resample is None:
        if repeats := np.count_nonzero(np.diff(clock.sort_keys(data.stamps)) == 0):
            notes.append(f"kept {count_of(int(repeats), 'row')} at a repeated time")
    elif like:
        coverage = Coverage.of(pool.stamps if pool else kept.stamps, kept.hole_stamps())
    else:
        data, reading, last_bin, note = _binned(kept, data, reading, options, pool)
        notes.append(note)
    if like is None:
        require_span(kept.name, data.stamps)
    timeline = like or Timeline.of(data.stamps, parsed.stamps.unit, reading)
    if options.holidays and (hint := parts_hint(options.holidays)):
        notes.append(hint)
    stamps, values, errors, regressors = data
    notes = [*parsed.notes, *notes]
    series = Series(
        kept.name, stamps, values, timeline, errors, regressors, tuple(notes), label, coverage, last_bin
    )
    return (
        replace(series, held_out=_held_out(kept, series, options))
        if len(kept.held_out) and not like
        else series
    )


def _held_out(kept: Kept, series: Series, options: ReadOptions) -> Series | None:
    """The bin that --train-until cuts needs the rows on both sides."""
    rows = kept.held_out if options.resample is None else np.r_[kept.rows, kept.held_out]
    data = kept.parsed.data(kept.parsed.stamps.take(rows), rows)
    later = as_fitted(replace(series, **data._asdict()), series.timeline, options)
    return later.only(np.asarray(later.stamps > series.timeline.last))


def _binned(
    kept: Kept, data: Measurements, reading: ReadingConventions, options: ReadOptions, pool: _Pool | None
) -> tuple[Measurements, ReadingConventions, LastBin, str]:
    steady = options.totals and _is_steady(data.stamps)
    pool = pool if options.totals and not steady else None
    coverage = Coverage.of(data.stamps, kept.hole_stamps() if options.totals else None)
    first = data.stamps[0]
    if pool:
        ends = clock.in_zone(pool.stamps.take([0, -1]), getattr(first, "tz", None))
        first, coverage = ends[0], replace(coverage, ends=data.stamps[:1].append(ends[1:]))
    bins = Bins.from_midnight(options.resample, kept.parsed.stamps.unit, first)
    margins = pool.margins if pool else bins.usual_margins(data.stamps)
    # An odd first bin does a fit little harm, so only a total that is plainly cut short goes.
    plain = steady or (options.totals and not pool and len(data.stamps) >= _MANY_EVENTS)
    head = 2 * margins[0] if plain else 1.0
    last_bin = LastBin.of(data, bins, options)
    data, note = resampled(data, bins, options, coverage, (head, margins[1]), kept.excluded)
    return data, replace(reading, margins=margins, pooled=pool is not None), last_bin, note


def _is_steady(stamps: pd.Index) -> bool:
    gaps = np.diff(clock.sort_keys(stamps))
    step = np.median(gaps) if len(gaps) >= 10 else 0
    return bool(step and np.mean(np.abs(gaps - step) < LOGGER_JITTER * step) >= _STEADY)
