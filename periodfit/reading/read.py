"""A file or a DataFrame to one series, or to one per id."""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints
from periodfit.core.errors import DataError, PeriodfitWarning, UsageError
from periodfit.reading.options import ReadOptions
from periodfit.reading.resample import resampled
from periodfit.reading.row_status import RowStatus, describe_statuses
from periodfit.reading.rows import ParsedRows, naming, read_rows, rows_by_id
from periodfit.reading.series import Series, count_of, require_span
from periodfit.reading.sheet import open_sheet, source_name, stacked_months
from periodfit.reading.time_arguments import now, time_argument
from periodfit.timeline import clock
from periodfit.timeline.durations import describe_seconds, parse_duration
from periodfit.timeline.holidays import calendar_named
from periodfit.timeline.timeline import Timeline

_STRAY_DATE, _STRAY_NUMBER = 1, 5
"""A stray lies this many lengths of the record away from it. Dates get mistyped; numbers rarely do."""
_MOST_STRAYS = 10


def read_series(source: object, options: ReadOptions, like: Timeline | None = None) -> Series:
    """Read a path, "-", a DataFrame or a pandas Series. With `like`, read it as that series was read."""
    name, rows = _read(source, options, like)
    return _series(name, rows, None, options, like)


def read_batch(
    source: object, options: ReadOptions, like: Timeline | None = None
) -> dict[str, Series | DataError]:
    """Split a long table by `options.id`, in the order of first appearance."""
    name, rows = _read(source, options, like)
    if rows.ids is None:
        raise UsageError(f"{name}: a batch needs --id")
    groups = rows_by_id(rows.ids, np.arange(len(rows.ids)))
    timed = rows.stamps.index.notna()
    batch: dict[str, Series | DataError] = {}
    for id, group in zip(rows.id_names, groups, strict=True):
        # A footer has an id too, but neither a time nor a value.
        if timed[group].any() or (id and (rows.statuses[group] == RowStatus.UNREADABLE).any()):
            try:
                batch[id] = _series(f"{name}, series {id!r}", rows, group, options, like)
            except DataError as error:
                batch[id] = error
    if not batch:
        raise DataError(f"{name}: has no rows of data")
    return batch


def _read(source: object, options: ReadOptions, like: Timeline | None) -> tuple[str, ParsedRows]:
    if options.holidays:
        calendar_named(options.holidays)
    if options.decimal not in (None, ".", ","):
        raise UsageError(f"--decimal is . or , and not {options.decimal!r}")
    name = source_name(source)
    with naming(name):
        sheet = open_sheet(source, options.decimal)
        if options.value is None and options.time is None and options.id is None:
            sheet = stacked_months(sheet)
        return name, read_rows(sheet, name, options, like)


def _series(
    name: str, rows: ParsedRows, group: Ints | None, options: ReadOptions, like: Timeline | None
) -> Series:
    statuses = rows.statuses if group is None else rows.statuses[group]
    notes = describe_statuses(statuses)
    kept = np.flatnonzero(statuses == RowStatus.KEPT) if group is None else group[statuses == RowStatus.KEPT]
    if not len(kept):
        raise DataError(f"{name}: has no usable rows" + "".join(f"; {note}" for note in notes))
    kept = _in_time_order(rows.stamps.index, kept)
    stamps = rows.stamps.take(kept)

    span = slice(0, len(stamps)) if like else _without_strays(name, stamps, notes)
    if options.max_age is not None:
        _require_fresh(name, stamps[span.stop - 1], options.max_age)
    if options.train_until is not None:
        span = _until(name, stamps, span, options.train_until, rows.reading.date_order, notes)
    data = rows.data(stamps[span], kept[span])
    if options.resample is not None:
        notes.append(f"averaged {count_of(len(data.values), 'row')} over {options.resample}")
        data = resampled(data, options.resample, rows.stamps.unit, like.first if like else data.stamps[0])
    elif repeats := np.count_nonzero(_same_as_next(data.stamps)):
        notes.append(f"kept {count_of(int(repeats), 'row')} at a repeated time")

    if like is None:
        require_span(name, data.stamps)
    timeline = like or Timeline.of(data.stamps, rows.stamps.unit, rows.reading)
    if options.holidays and timeline.cadence.month_day:
        notes.append("holidays are left out, since each row is a month or more")
    return Series(
        name, data.stamps, data.values, timeline, data.errors, data.regressors, (*rows.notes, *notes)
    )


def _in_time_order(stamps: pd.Index, rows: Ints) -> Ints:
    times = clock.sort_keys(stamps)[rows]
    return rows if (times[1:] >= times[:-1]).all() else rows[np.argsort(times, kind="stable")]


def _same_as_next(stamps: pd.Index) -> np.ndarray:
    times = clock.sort_keys(stamps)
    return times[1:] == times[:-1]


def _until(
    name: str, stamps: pd.Index, span: slice, time: object, order: str | None, notes: list[str]
) -> slice:
    end = time_argument(stamps[0], time, "--train-until", order).end
    stop = int(np.count_nonzero(stamps[: span.stop] <= end))
    if stop <= span.start:
        raise DataError(f"{name}: starts at {stamps[span.start]}, after --train-until {time}")
    notes.append(f"left out {count_of(span.stop - stop, 'row')} after --train-until")
    return slice(span.start, stop)


def _without_strays(name: str, stamps: pd.Index, notes: list[str]) -> slice:
    """Leave out the odd row far from all others, such as 1970-01-01 from a clock that was never set."""
    times = clock.sort_keys(stamps)
    few = min(1 + len(times) // 200, _MOST_STRAYS)
    first, last = times[min(few, len(times) - 1)], times[max(-1 - few, -len(times))]
    if len(times) < 12 or first == last:
        return slice(0, len(times))
    reach = (_STRAY_DATE if isinstance(stamps, pd.DatetimeIndex) else _STRAY_NUMBER) * float(last - first)
    span = slice(
        int(np.count_nonzero(times[:few] < first - reach)),
        len(times) - int(np.count_nonzero(times[-few:] > last + reach)),
    )
    if count := len(times) - (span.stop - span.start):
        notes.append(f"dropped {count_of(count, 'row')} far from the rest")
        stray = stamps[0 if span.start else -1]
        warnings.warn(f"{name}: {notes[-1]}, such as the one at {stray}", PeriodfitWarning, stacklevel=2)
    return span


def _require_fresh(name: str, last: pd.Timestamp, max_age: object) -> None:
    duration = parse_duration(max_age, "--max-age")
    if duration.unit is None:
        raise UsageError(f"--max-age {max_age} needs a unit, as in {max_age}h")
    age = (now(last.tzinfo) - last).total_seconds()
    if age > duration.measure("s", "--max-age"):
        raise DataError(
            f"{name}: is stale: its last row, at {last}, is {describe_seconds(age)} old, "
            f"and --max-age is {max_age}"
        )
