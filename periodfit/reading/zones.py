"""Dates as written, placed in their zone by offsets, by abbreviations or by --timezone."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import DataError
from periodfit.reading.dates import Dates
from periodfit.timeline import clock

_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_HOURS |= {"JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5}
_HOURS |= {"MDT": -6, "MST": -7, "PDT": -7}
_AMBIGUOUS = {"CST": "CDT", "PST": "PDT", "IST": "", "AST": ""}
"""Each names zones many hours apart. Beside its summer time, it is an hour behind that."""


def written_offsets(dates: Dates, zone: tzinfo | None) -> Floats | None:
    """Each row's minutes ahead of UTC, with NaN where it doesn't say; None if no row does."""
    if dates.zone_texts is None:
        return dates.offsets
    rows, texts = pd.factorize(dates.zone_texts)
    names = [text.upper() for text in texts]
    own = _abbreviations(zone, dates.wall) if zone and any(map(str.isalpha, names)) else {}
    minutes = np.array([_minutes(name, names, own) for name in names])
    for name in (name for name, known in zip(names, minutes, strict=True) if name and np.isnan(known)):
        # Without a zone, the clock readings stand as they are, unless they must be aligned with others.
        if (name in _AMBIGUOUS and own) or (name.isalpha() and not np.isnan(minutes).all()):
            raise DataError(
                f"has times in {name}, which could be any of several zones; name it with --timezone"
            )
    return None if np.isnan(minutes).all() else minutes[rows]


def zoned(dates: Dates, offsets: Floats | None, zone: tzinfo | None, ids: Ints | None) -> pd.DatetimeIndex:
    wall = dates.wall
    if offsets is None or np.isnan(offsets).all() or _end_ranges(wall, offsets):
        zone = dates.zone or zone
        return wall if zone is None else clock.localize(wall, zone, _first_pass(wall, ids))
    ticks = np.round(pd.Series(offsets).ffill().bfill().to_numpy() * clock.MINUTE).astype(np.int64)
    utc = (wall - ticks.view("m8[us]")).tz_localize(UTC)
    zone, read = zone or dates.zone, np.asarray(wall.notna())
    if zone is None and read.any():
        zone = clock.zone_with_offsets(clock.utc_ticks(utc)[read], ticks[read])
    return utc.tz_convert(zone or UTC)


def _abbreviations(zone: tzinfo, wall: pd.DatetimeIndex) -> dict[str, float]:
    """What the zone called its winter and summer times in the years of the record."""
    years = sorted(set(wall.dropna().year.unique()))
    days = [datetime(year, month, 1, tzinfo=zone) for year in years for month in (1, 7)]
    offsets = {day.tzname() or "": day.utcoffset() or timedelta() for day in days}
    return {name: offset.total_seconds() / 60 for name, offset in offsets.items() if name.isalpha()}


def _minutes(name: str, names: list[str], own: dict[str, float]) -> float:
    if name in own:
        return own[name]
    if name in _HOURS:
        return 60.0 * _HOURS[name]
    if (summer := _AMBIGUOUS.get(name)) and summer in names:
        return _minutes(summer, names, own) - 60
    minutes = clock.offset_minutes(name)
    return np.nan if minutes is None else minutes


def _end_ranges(wall: pd.DatetimeIndex, offsets: Floats) -> bool:
    """Whether the offsets are really the ends of ranges, as in 10:00-11:00, 11:00-12:00."""
    known = np.asarray(wall[:50].notna()) & ~np.isnan(offsets[:50])
    ends = -offsets[:50][known] * clock.MINUTE
    return len(set(ends)) > 1 and len(set((ends - clock.utc_ticks(wall[:50])[known]) % clock.DAY)) == 1


def _first_pass(wall: pd.DatetimeIndex, ids: Ints | None) -> np.ndarray:
    """Whether each row is the earlier of two with the same clock reading."""
    ticks = clock.utc_ticks(wall)
    newest_first = np.count_nonzero(ticks[1:] < ticks[:-1]) > np.count_nonzero(ticks[1:] > ticks[:-1])
    keys = pd.DataFrame({"tick": ticks} if ids is None else {"tick": ticks, "id": ids})
    return ~keys.duplicated(keep="last" if newest_first else "first").to_numpy()
