"""The time columns of a table to one stamp per row: a date in its zone, or a number."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import UTC, tzinfo

import numpy as np
import pandas as pd

from periodfit.errors import DataError, UsageError
from periodfit.forecast.protocol import Floats, Ints
from periodfit.series import clock
from periodfit.series.columns import Parts
from periodfit.series.dates import Dates, parse_dates
from periodfit.series.durations import unit_named
from periodfit.series.names import unit_in
from periodfit.series.numeric_dates import SPREADSHEET, from_parts, numbers_as_dates, plain_dates, time_of_day
from periodfit.series.options import ReadOptions
from periodfit.series.spelling import clock_ticks, is_clock, month_number
from periodfit.series.table import Table, as_text
from periodfit.series.timeline import Timeline

_NUMERIC_FORMATS = {"%s": "epoch seconds", "epoch": "epoch seconds", "excel": SPREADSHEET}


@dataclass(frozen=True)
class Stamps:
    index: pd.Index
    """In the order of the rows, with NaT or NaN for what is unreadable."""
    unit: str = "d"
    date_order: str | None = None
    notes: tuple[str, ...] = ()


def read_stamps(
    table: Table, parts: Parts, options: ReadOptions, like: Timeline | None = None, ids: Ints | None = None
) -> Stamps:
    zone = clock.zone_named(options.timezone) if options.timezone else like.zone if like else None
    dates, kind = (None, None) if like and not like.dated else _dates(table, parts, options, like)
    if dates is None:
        return _numeric(table, parts, options, like)
    if options.time_unit and not kind:
        raise UsageError("has dates, so --time-unit does not apply")
    if isinstance(dates, Dates):
        index, order = _zoned(_with_clock(dates, table, parts), zone, ids), dates.order
    else:
        index, order = dates.tz_convert(zone or dates.tz), None
    notes = [f"numbers read as {kind}"] if kind else []
    if zone is None and isinstance(dates, Dates) and index.tz and index.tz.utcoffset(None) is None:
        notes.append(f"the offsets are those of {index.tz}")
    if like:
        index = index.tz_convert(like.zone) if like.zone else index.tz_localize(None)
    return Stamps(
        index if index.unit == "ns" and _has_nanoseconds(index) else index.as_unit("us"),
        "d",
        order,
        (*notes,),
    )


def _has_nanoseconds(index: pd.DatetimeIndex) -> bool:
    return clock.precision_of(index.dropna()) == "ns"


def _dates(
    table: Table, parts: Parts, options: ReadOptions, like: Timeline | None
) -> tuple[Dates | pd.DatetimeIndex | None, str | None]:
    """The dates, already in a zone if they came in a named one, and what kind of numbers they were."""
    if "year" in parts:
        return Dates(
            from_parts({part: _field(table, i) for part, i in parts.items() if part != "clock"})
        ), None
    if not parts:
        return None, None
    column = parts["time"]
    cells = table.columns[column]
    if cells.dtype.kind == "M":
        return _typed(pd.DatetimeIndex(cells, name=None)), None
    time_format = options.time_format
    if time_format and time_format not in _NUMERIC_FORMATS:
        return parse_dates(table.text(column), time_format), None
    if table.kind(column) == "clock":
        return None, None
    if table.kind(column) != "number":
        return _text_dates(as_text(cells), like), None
    numbers = table.numbers(column)
    kind = _NUMERIC_FORMATS.get(time_format or "")
    if not kind and not options.time_unit:
        kind = plain_dates(numbers, table.names[column], expected=like is not None)
    if kind is None:
        return (_text_dates(table.text(column), like) if like else None), None
    wall = numbers_as_dates(numbers, kind)
    return Dates(wall, np.zeros(len(wall)) if kind.startswith("epoch") else None), kind


def _text_dates(cells: pd.Series, like: Timeline | None) -> Dates:
    if like and (usual := like.reading.time_format) and usual not in _NUMERIC_FORMATS:
        dates = parse_dates(cells, usual)
        if dates.wall.notna().mean() >= 0.5:
            return dates
    return parse_dates(cells, usual_order=like.reading.date_order if like else None)


def _typed(index: pd.DatetimeIndex) -> Dates | pd.DatetimeIndex:
    if index.tz is None:
        return Dates(index)
    if name := clock.zone_name(index.tz):
        return index.tz_convert(clock.zone_named(name))
    return Dates(index.tz_localize(None), (clock.wall_ticks(index) - clock.utc_ticks(index)) / clock.MINUTE)


def _field(table: Table, column: int) -> Floats:
    if table.kind(column) == "number":
        return table.numbers(column)
    rows, texts = pd.factorize(as_text(table.columns[column]))
    return np.array([*map(month_number, texts.tolist()), np.nan])[rows]


def _clock_column(cells: pd.Series) -> tuple[Floats, Floats]:
    if cells.dtype.kind == "m":
        return (cells / pd.Timedelta(microseconds=1)).to_numpy(float), np.full(len(cells), np.nan)
    rows, texts = pd.factorize(as_text(cells))
    read = [clock_ticks(text) if is_clock(text) else (np.nan, np.nan) for text in texts.tolist()]
    ticks, offsets = np.array([*read, (np.nan, np.nan)])[rows].T
    return ticks, offsets


def _with_clock(dates: Dates, table: Table, parts: Parts) -> Dates:
    if "clock" in parts:
        ticks, offsets = _clock_column(table.columns[parts["clock"]])
        dates = dates if np.isnan(offsets).all() else replace(dates, offsets=offsets)
    elif "time" in parts and "hour" in parts:
        ticks = np.asarray(
            time_of_day({part: table.numbers(i) for part, i in parts.items() if part != "time"})
        )
    else:
        return dates
    return replace(dates, wall=dates.wall + pd.to_timedelta(ticks, "us").as_unit("us"))


def _zoned(dates: Dates, zone: tzinfo | None, ids: Ints | None) -> pd.DatetimeIndex:
    wall = dates.wall
    if dates.offsets is None or np.isnan(dates.offsets).all():
        return wall if zone is None else clock.localize(wall, zone, _first_pass(wall, ids))
    offsets = pd.Series(dates.offsets).ffill().bfill().to_numpy().astype(np.int64)
    utc = (wall - offsets.astype("m8[m]")).tz_localize(UTC)
    read = wall.notna()
    if zone is None and read.any():
        zone = clock.zone_with_offsets(clock.utc_ticks(utc)[read], offsets[read] * clock.MINUTE)
    return utc.tz_convert(zone or UTC)


def _first_pass(wall: pd.DatetimeIndex, ids: Ints | None) -> np.ndarray:
    """Whether each row is the earlier of two with the same clock reading."""
    ticks = clock.utc_ticks(wall)
    newest_first = np.count_nonzero(ticks[1:] < ticks[:-1]) > np.count_nonzero(ticks[1:] > ticks[:-1])
    keys = pd.DataFrame({"tick": ticks} if ids is None else {"tick": ticks, "id": ids})
    return ~keys.duplicated(keep="last" if newest_first else "first").to_numpy()


def _numeric(table: Table, parts: Parts, options: ReadOptions, like: Timeline | None) -> Stamps:
    column = parts.get("time")
    if options.timezone or options.holidays or options.max_age:
        option = "--timezone" if options.timezone else "--holidays" if options.holidays else "--max-age"
        raise UsageError(f"has numbers for times, and {option} needs dates; if they are, give --time-format")
    unit = unit_named(options.time_unit, "--time-unit") if options.time_unit else like.unit if like else ""
    if column is None and not parts:
        return Stamps(pd.Index(np.arange(len(table), dtype=float)), unit, notes=("rows are timed from 0",))
    if column is None or table.kind(column) == "date":
        raise DataError("has dates, but the series was fitted on numeric times")
    if table.kind(column) == "clock":
        seconds = _clock_column(table.columns[column])[0] / clock.SECOND
        if table.columns[column].dtype.kind != "m":
            read = ~np.isnan(seconds)
            seconds[read] = np.unwrap(seconds[read], period=86400)
        return Stamps(pd.Index(seconds), "s", notes=("times read as seconds",))
    numbers = table.numbers(column)
    return Stamps(
        pd.Index(np.where(np.abs(numbers) < 1e100, numbers, np.nan)), unit or unit_in(table.names[column])
    )
