"""One time given as an option, such as --until 2030-01-01 or --from now."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np
import pandas as pd

from periodfit.core.errors import DataError, UsageError
from periodfit.reading.dates import parse_dates
from periodfit.reading.numeric_dates import numbers_as_dates, plain_dates
from periodfit.reading.zones import written_offsets
from periodfit.timeline import clock
from periodfit.timeline.spans import TimeSpan


def now(zone: tzinfo | None) -> pd.Timestamp:
    """The time in a zone, or on this machine's clock for dates that have none."""
    return pd.Timestamp.now(zone).as_unit("us")


def _numeric(given: object, option: str) -> TimeSpan:
    try:
        number = float(given)  # type: ignore[arg-type]
    except TypeError, ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise UsageError(f"{option}: {str(given)!r} is not a number, and the series' times are numbers")
    return TimeSpan(number, number)


def _dated(given: object, option: str, zone: tzinfo | None, date_order: str | None) -> TimeSpan:
    text = str(given).strip()
    if text.lower() == "now":
        return TimeSpan(*[now(zone)] * 2)
    if isinstance(given, datetime | np.datetime64):
        start, span = pd.Timestamp(given), None
    else:
        start, span = _parse(
            str(now(zone).date()) if text.lower() == "today" else text, option, date_order, zone
        )
    if pd.isna(start):
        raise UsageError(f"{option}: {text!r} is not a date; write it like 2030-01-31 or 2030-01-31T18:00")
    end = start if span is None else start + span - timedelta(microseconds=1)
    return TimeSpan(_in_zone(start, zone), _in_zone(end, zone))


@lru_cache(4096)
def _parse(
    text: str, option: str, date_order: str | None, zone: tzinfo | None
) -> tuple[pd.Timestamp, pd.DateOffset | None]:
    if re.fullmatch(r"[12]\d{3}", text):
        return pd.Timestamp(date(int(text), 1, 1)).as_unit("us"), pd.DateOffset(years=1)
    if re.fullmatch(r"[0-9]{6,19}", text) and (
        kind := plain_dates(np.array([float(text)]), "", expected=True)
    ):
        stamp = numbers_as_dates(np.array([float(text)]), kind)[0]
        span = {"YYYYMM": pd.DateOffset(months=1), "YYYYMMDD": pd.DateOffset(days=1)}.get(kind)
        return stamp.tz_localize(UTC) if kind.startswith("epoch") else stamp, span
    try:
        dates = parse_dates(pd.Series([text]), usual_order=date_order)
        offsets = written_offsets(dates, zone)
    except DataError:
        raise UsageError(
            f"{option}: {text!r} is ambiguous; write it like 2030-01-31 or 2030-01-31T18:00Z"
        ) from None
    stamp = dates.wall.as_unit("us")[0]
    if offsets is not None and not pd.isna(stamp):
        return stamp.tz_localize(clock.zone_named(clock.offset_text(int(offsets[0]) * 60))), None
    if pd.isna(stamp) or ":" in text or stamp != stamp.normalize():
        return stamp, None
    if dates.order is None or re.search("%d|%u", dates.order):
        return stamp, pd.DateOffset(days=1)
    return stamp, pd.DateOffset(months=3 if "q" in dates.order else 1)


def _in_zone(stamp: pd.Timestamp, zone: tzinfo | None) -> pd.Timestamp:
    if stamp.tz is None:
        return clock.from_wall(clock.utc_ticks(clock.single(stamp)), zone)[0]
    return stamp.tz_convert(zone) if zone else stamp.tz_localize(None)


def time_argument(sample: object, given: object, option: str, date_order: str | None) -> TimeSpan:
    """Read a time for a series of which `sample` is one stamp."""
    if isinstance(sample, pd.Timestamp):
        return _dated(given, option, sample.tzinfo, date_order)
    return _numeric(given, option)


def time_ranges(sample: object, ranges: Iterable[object], date_order: str | None) -> list[TimeSpan]:
    """Read each FROM..TO of --exclude, or each pair of times."""
    spans = []
    for given in ranges:
        ends = list(given) if isinstance(given, tuple | list) else str(given).split("..")
        if len(ends) != 2:
            raise UsageError(f"--exclude {given}: write FROM..TO, such as 2024-03-01..2024-03-31")
        first, last = (
            None
            if end is None or not str(end).strip()
            else time_argument(sample, end, "--exclude", date_order)
            for end in ends
        )
        if first and last and last.end < first.start:
            raise UsageError(f"--exclude {given} ends before it starts")
        spans.append(TimeSpan(first.start if first else None, last.end if last else None))
    return spans
