"""The time columns of a table to one stamp per row: a date in its zone, or a number."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import DataError, UsageError
from periodfit.reading.dates import Dates, parse_dates
from periodfit.reading.dtypes import as_text
from periodfit.reading.names import DATE_WORDS, is_slot, unit_in, words_of
from periodfit.reading.numeric_dates import (
    SPREADSHEET,
    are_day_counts,
    from_parts,
    is_hhmm,
    numbers_as_dates,
    plain_dates,
    time_of_day,
)
from periodfit.reading.options import ReadOptions
from periodfit.reading.sheet import Sheet
from periodfit.reading.spelling import clock_column, month_number, plain_minus
from periodfit.reading.time_columns import Parts
from periodfit.reading.zones import written_offsets, zoned
from periodfit.timeline import clock
from periodfit.timeline.durations import parse_duration, unit_named
from periodfit.timeline.timeline import Timeline

_NUMERIC_FORMATS = {"%s": "epoch seconds", "epoch": "epoch seconds", "excel": SPREADSHEET}
_DAY_PARTS = (2, 3, 4, 6, 8, 12, 24, 48, 96, 144, 288, 1440)
_MOST_INVALID = 0.1
"""A table of whole months has a 30 February, and one of years a thirteenth month for their mean."""


@dataclass(frozen=True)
class Stamps:
    index: pd.Index
    """In the order of the rows, with NaT or NaN for what is unreadable."""
    unit: str = "d"
    date_order: str | None = None
    notes: tuple[str, ...] = ()
    offsets: Ints | None = None
    """The ticks ahead of UTC as written, if no one zone has them all."""
    day_parts: tuple[int, int] | None = None
    """If a column numbers the equal parts of each day, their count and the first number."""

    def take(self, rows: Ints) -> pd.Index:
        """Some rows, in the zone that they have in common."""
        index = self.index[rows]
        if self.offsets is None or not isinstance(index, pd.DatetimeIndex):
            return index
        return index.tz_convert(clock.zone_with_offsets(clock.utc_ticks(index), self.offsets[rows]))


def read_stamps(
    sheet: Sheet, parts: Parts, options: ReadOptions, like: Timeline | None = None, ids: Ints | None = None
) -> Stamps:
    zone = clock.zone_named(options.timezone) if options.timezone else like.zone if like else None
    day_parts = _day_parts(sheet, parts, like)
    own = {part: column for part, column in parts.items() if not (day_parts and part == "hour")}
    dates = None if like and not like.dated else _dates(sheet, own, options, like)
    if dates is None:
        return _numeric(sheet, parts, options, like, ids)
    if options.time_unit:
        raise UsageError("has dates, so --time-unit does not apply")
    index = zoned(dates, written_offsets(dates, zone), zone, ids)
    notes = [f"numbers read as {dates.numbers}"] if dates.numbers else []
    if dates.zone_texts is not None and index.tz is None and dates.zone_texts[0].isalpha():
        notes.append(f"{dates.zone_texts[0]} names no one zone, so the times have none without --timezone")
    offsets = None
    if index.tz and not (zone or dates.zone or like):
        if (clock.wall_ticks(index) != clock.utc_ticks(dates.wall)).any():
            offsets = clock.utc_ticks(dates.wall) - clock.utc_ticks(index)
        elif index.tz.utcoffset(None) is None:
            notes.append(f"the offsets are those of {index.tz}")
    if day_parts:
        # They count the time that has passed since midnight, also on a day when the clocks change.
        count, first = day_parts
        index += clock.as_timedelta((sheet.numbers(parts["hour"]) - first) * (clock.DAY / count))
        notes.append(f"{sheet.label(parts['hour'])!r} numbers the {count} parts of each day")
    if like:
        index = index.tz_convert(like.zone) if like.zone else index.tz_localize(None)
    if index.unit != "ns" or clock.precision_of(index.dropna()) != "ns":
        index = index.as_unit("us")
    return Stamps(index.rename(None), "d", dates.order, tuple(notes), offsets, day_parts)


def _day_parts(sheet: Sheet, parts: Parts, like: Timeline | None) -> tuple[int, int] | None:
    """Numbers that count up by one are no times such as 930. Up to 24, only a name tells them from hours."""
    if "hour" not in parts or "minute" in parts:
        return None
    numbers = pd.Series(sheet.numbers(parts["hour"])).dropna().drop_duplicates().sort_values()
    counts_up = numbers.diff().median() == 1 and numbers.min() in (0, 1)
    is_clock = numbers.max() <= 25 and not is_slot(sheet.names[parts["hour"]])
    if like or not counts_up or is_clock or (numbers.max() >= 100 and is_hhmm(numbers.to_numpy())):
        return like.reading.day_parts if like else None
    # A day on which the clocks go back has an hour more.
    count = next(
        (count for count in _DAY_PARTS if numbers.max() <= count * 25 / 24), clock.DAY // clock.SECOND
    )
    return count, int(numbers.min())


def _dates(sheet: Sheet, parts: Parts, options: ReadOptions, like: Timeline | None) -> Dates | None:
    """None if the times are numbers."""
    if not parts:
        return None
    if len(parts) > 1 and _spells_all(parts, options):
        first, *others = map(sheet.text, parts.values())
        return parse_dates(first.str.cat(pd.concat(others, axis=1), sep=" "), options.time_format)
    fields = {part: _field(sheet, column) for part, column in parts.items() if part not in ("time", "clock")}
    later, zones = _clock_column(sheet.columns[parts["clock"]]) if "clock" in parts else (0.0, None)
    if "year" in parts:
        dates: Dates | None = Dates(_calendar_dates(sheet, parts, fields))
    else:
        later = time_of_day(fields) if fields else later
        dates = _date_column(sheet, parts["time"], options, like, later)
    if dates is None or not np.ndim(later):
        return dates
    return replace(dates, wall=dates.wall + clock.as_timedelta(later), offsets=None, zone_texts=zones)


def _spells_all(parts: Parts, options: ReadOptions) -> bool:
    """Whether --time-format is for the columns joined by spaces, and not for the date alone."""
    time_format = options.time_format or ""
    return bool(re.search("%[HI]", time_format)) or (
        "time" not in parts and time_format.count(" ") == len(parts) - 1
    )


def _calendar_dates(sheet: Sheet, parts: Parts, fields: dict[str, Floats]) -> pd.DatetimeIndex:
    """Refuse fields that cannot be what they were taken for, rather than keep the rows that happen to fit."""
    dates = from_parts(fields)
    given = ~np.isnan(sum(fields.values()))
    wrong = np.flatnonzero(np.asarray(dates.isna()) & given)
    days = np.unique(fields.get("day", np.empty(0)))
    hours_as_days = len(days) in (23, 24) and days[-1] <= 24 and len(set(fields["month"][given])) > 2
    if len(wrong) > max(1, _MOST_INVALID * given.sum()) or hours_as_days:
        taken = ", ".join(f"{sheet.label(column)!r} as the {part}" for part, column in parts.items())
        where = f"{sheet.place(int(wrong[0]))} is no date" if len(wrong) else "every month ends early"
        raise DataError(f"{where}, with {taken}; name the columns with --time and --time-format")
    return dates


def _date_column(
    sheet: Sheet, column: int, options: ReadOptions, like: Timeline | None, later: Floats | float
) -> Dates | None:
    cells, time_format = sheet.columns[column], options.time_format
    if cells.dtype.kind == "M":
        return _typed(pd.DatetimeIndex(cells))
    if time_format and time_format not in _NUMERIC_FORMATS:
        return parse_dates(sheet.text(column), time_format)
    if sheet.kind(column) == "clock" and not like:
        return None
    if sheet.kind(column) != "number":
        return _text_dates(as_text(cells), like, later)
    numbers = sheet.numbers(column)
    kind = _NUMERIC_FORMATS.get(time_format or "")
    if not kind and not options.time_unit:
        kind = plain_dates(numbers, sheet.names[column], expected=like is not None)
        if not (kind or like or unit_in(sheet.names[column])) and are_day_counts(numbers):
            raise UsageError(
                f"has times in {sheet.label(column)!r} that may be a spreadsheet's dates or Julian days; "
                "give --time-format excel or --time-unit d"
            )
    if kind is None:
        return _text_dates(sheet.text(column), like, later) if like else None
    offsets = np.zeros(len(numbers)) if kind.startswith("epoch") else None
    return Dates(numbers_as_dates(numbers, kind), offsets, numbers=kind)


def _text_dates(cells: pd.Series, like: Timeline | None, later: Floats | float) -> Dates:
    if like and (usual := like.reading.time_format) and usual not in _NUMERIC_FORMATS:
        dates = parse_dates(cells, usual)
        if np.mean(dates.wall.notna()) >= 0.5:
            return dates
    return parse_dates(cells, None, like.reading.date_order if like else None, later)


def _typed(index: pd.DatetimeIndex) -> Dates:
    if index.tz is None:
        return Dates(index)
    name = clock.zone_name(index.tz)
    offsets = (clock.wall_ticks(index) - clock.utc_ticks(index)) / clock.MINUTE
    return Dates(index.tz_localize(None), offsets, zone=clock.zone_named(name) if name else None)


def _field(sheet: Sheet, column: int) -> Floats:
    if sheet.kind(column) == "number":
        return sheet.numbers(column)
    rows, texts = pd.factorize(as_text(sheet.columns[column]))
    return np.array([*map(month_number, texts.tolist()), np.nan])[rows]


def _clock_column(cells: pd.Series) -> tuple[Floats, NDArray[np.object_] | None]:
    if cells.dtype.kind == "m":
        return cells.to_numpy() / np.timedelta64(1, "us"), None
    rows, texts = pd.factorize(as_text(cells))
    return clock_column([plain_minus(text.strip()) or "none" for text in texts.tolist()], rows)


def _numeric(
    sheet: Sheet, parts: Parts, options: ReadOptions, like: Timeline | None, ids: Ints | None
) -> Stamps:
    column = parts.get("time")
    if options.timezone or options.holidays or options.max_age:
        option = "--timezone" if options.timezone else "--holidays" if options.holidays else "--max-age"
        raise UsageError(f"has numbers for times, and {option} needs dates; if they are, give --time-format")
    unit = unit_named(options.time_unit, "--time-unit") if options.time_unit else like.unit if like else ""
    if not parts:
        step = parse_duration(options.time_step or 1, "--time-step")
        rows = np.arange(len(sheet)) if ids is None else pd.Series(ids).groupby(ids).cumcount().to_numpy()
        unit = "s" if step.unit else unit
        times = rows * float(step.measure(unit, "--time-step"))
        return Stamps(pd.Index(times), unit, notes=("rows are timed from 0",))
    if column is None or sheet.kind(column) == "date":
        raise DataError("has dates, but the series was fitted on numeric times")
    if sheet.kind(column) == "clock":
        seconds = _clock_column(sheet.columns[column])[0] / clock.SECOND
        if sheet.columns[column].dtype.kind != "m":
            read = ~np.isnan(seconds)
            seconds[read] = np.unwrap(seconds[read], period=86400)
        return Stamps(pd.Index(seconds), "s", notes=("times read as seconds",))
    index = pd.Index(sheet.numbers(column))
    name = sheet.names[column]
    years = DATE_WORDS.intersection(words_of(name)) and 1500 < index.min() <= index.max() < 2200
    return Stamps(index, unit or unit_in(name) or ("y" if years else ""))
