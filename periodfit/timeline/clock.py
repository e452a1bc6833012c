"""Dates as ticks (whole microseconds since 1970) on the UTC or the wall clock, and the zones between them."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.core.errors import UsageError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
FIRST_TICK, LAST_TICK = np.array(["0001-01-03", "9999-12-01"], "M8[us]").view(np.int64).tolist()

PRECISIONS = {"D": DAY, "s": SECOND, "ms": 1000, "us": 1, "ns": 1}
_OFFSET = re.compile(r"(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?", re.IGNORECASE)
# Many zones share their rules. These are tried first, so that the name is one that people know.
_COMMON_ZONES = (
    "America/New_York America/Chicago America/Denver America/Los_Angeles America/Halifax America/Anchorage "
    "Europe/London Europe/Berlin Europe/Athens Australia/Sydney Australia/Adelaide Pacific/Auckland"
)


def offset_minutes(text: str) -> int | None:
    if not (match := _OFFSET.fullmatch(text)):
        return None
    minutes = 60 * int(match[2]) + int(match[3] or 0)
    return int(match[1] + str(minutes)) if minutes < 24 * 60 else None


def offset_text(seconds: int) -> str:
    minutes, rest = divmod(abs(seconds), 60)
    return f"{'-' if seconds < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}" + (f":{rest:02}" * bool(rest))


@cache
def zone_named(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z"):
        return UTC
    if (minutes := offset_minutes(name)) is not None:
        return timezone(timedelta(minutes=minutes))
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        for known in available_timezones():
            if known.lower() == name.lower():
                return ZoneInfo(known)
    raise UsageError(f"--timezone: {name!r} is not a zone; use a name such as Europe/London, or +01:00")


def zone_name(zone: tzinfo | None) -> str | None:
    """The name that `zone_named` takes. None for no zone, or one that varies and doesn't tell its name."""
    if zone is None:
        return None
    if (offset := zone.utcoffset(None)) is not None:
        return offset_text(int(offset.total_seconds())) if offset else "UTC"
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def zone_with_offsets(utc: Ints, offsets: Ints) -> tzinfo:
    """A zone that has these offsets at these instants, or else the latest offset, held fixed."""
    order = np.argsort(utc, kind="stable")
    changes = np.flatnonzero(np.diff(offsets[order]))[-50:]
    probes = order[np.r_[changes, changes + 1]]
    facts = [
        (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=tick), timedelta(microseconds=offset))
        for tick, offset in zip(utc[probes].tolist(), offsets[probes].tolist(), strict=True)
    ]
    for names in (_COMMON_ZONES.split, lambda: sorted(available_timezones())) if facts else ():
        for zone in map(ZoneInfo, names()):
            if all(instant.astimezone(zone).utcoffset() == offset for instant, offset in facts):
                return zone
    return timezone(timedelta(microseconds=int(offsets[order[-1]])))


def sort_keys(stamps: pd.Index) -> NDArray[Any]:
    """Plain numbers in the order of the stamps, with every digit."""
    if isinstance(stamps, pd.DatetimeIndex):
        return stamps.asi8
    return stamps.to_numpy(float)


def utc_ticks(stamps: pd.Index) -> Ints:
    assert isinstance(stamps, pd.DatetimeIndex)
    return sort_keys(stamps).view(f"M8[{stamps.unit}]").astype("M8[us]", copy=False).view(np.int64)


def wall_ticks(stamps: pd.Index) -> Ints:
    assert isinstance(stamps, pd.DatetimeIndex)
    return utc_ticks(stamps if stamps.tz is None else stamps.tz_localize(None))


def from_utc(ticks: Ints, zone: tzinfo | None) -> pd.DatetimeIndex:
    stamps = pd.DatetimeIndex(ticks.view("M8[us]"), copy=False)
    return stamps if zone is None else stamps.tz_localize(UTC).tz_convert(zone)


def from_wall(ticks: Ints, zone: tzinfo | None) -> pd.DatetimeIndex:
    return localize(from_utc(ticks, None), zone, np.ones(len(ticks), bool))


def in_zone(stamps: pd.Index, zone: tzinfo | None) -> pd.Index:
    """Numbers, and dates without a zone, stay as they are."""
    return stamps.tz_convert(zone) if zone and isinstance(stamps, pd.DatetimeIndex) and stamps.tz else stamps


def single(stamp: pd.Timestamp) -> pd.DatetimeIndex:
    return from_utc(np.array([stamp.asm8], "M8[us]").view(np.int64), stamp.tzinfo)


def tick(stamp: pd.Timestamp, on_wall: bool = False) -> int:
    return int((stamp.tz_localize(None) if on_wall else stamp).asm8.astype("M8[us]").view(np.int64))


def localize(wall: pd.DatetimeIndex, zone: tzinfo | None, first_pass: Mask) -> pd.DatetimeIndex:
    """Place clock readings in a zone. `first_pass` settles the hour that repeats in autumn."""
    if zone is None:
        return wall
    return wall.tz_localize(zone, ambiguous=first_pass, nonexistent=timedelta(hours=1))


def as_timedelta(ticks: Floats | float) -> NDArray[np.timedelta64]:
    """NaN becomes NaT."""
    return np.asarray(np.nan_to_num(np.round(ticks), nan=-(2.0**63))).astype(np.int64).astype("m8[us]")


def month_of(wall: Ints) -> Ints:
    return wall.view("M8[us]").astype("M8[M]").view(np.int64)


def month_start(months: Ints) -> Ints:
    return months.view("M8[M]").astype("M8[us]").view(np.int64)


def fractional_months(wall: Ints) -> Floats:
    """Calendar months since 1970-01, with the fraction gone by."""
    if not len(wall):
        return np.empty(0)
    first, last = month_of(np.array([wall.min(), wall.max()]))
    months = np.arange(first, last + 2)
    starts = month_start(months)
    return np.interp(wall - starts[0], starts - starts[0], months)


def precision_of(stamps: pd.Index, at_least: str = "D") -> str:
    """The coarsest of `PRECISIONS` that loses no digit."""
    assert isinstance(stamps, pd.DatetimeIndex)
    if stamps.unit == "ns" and (sort_keys(stamps) % 1000).any():
        return "ns"
    names = list(PRECISIONS)
    ticks = utc_ticks(stamps)
    coarsest = max(names.index(at_least), stamps.tz is not None)
    return next(name for name in names[coarsest:] if not (ticks % PRECISIONS[name]).any())


def iso_text(stamps: pd.DatetimeIndex, precision: str) -> NDArray[np.str_]:
    wall = stamps.tz_localize(None)
    width = {"D": 10, "s": 19, "ms": 23, "us": 26, "ns": 29}[precision]
    # Going through bytes is several times faster than numpy's own conversion to text.
    codes = wall.to_numpy(f"M8[{precision}]").astype(f"S{width}").view(np.uint8)
    text = codes.astype(np.uint32).view(f"U{width}")
    if stamps.tz is None:
        return text
    rows, offsets = pd.factorize((utc_ticks(wall) - utc_ticks(stamps)) // SECOND)
    return np.strings.add(text, np.array([offset_text(offset) for offset in offsets.tolist()], str)[rows])
