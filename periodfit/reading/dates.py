"""A column of text to dates, with one order of day, month and year throughout."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodfit.core.arrays import Floats
from periodfit.core.errors import DataError, UsageError
from periodfit.reading.numbers import sample_of
from periodfit.reading.numeric_dates import latest_year
from periodfit.reading.spelling import (
    clock_column,
    date_orders,
    date_words,
    lack_year,
    plain_minus,
    split_stamp,
)
from periodfit.timeline import clock

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d(?::\d\d(?::\d\d(?:\.\d+)?)?)?(?P<zone>Z|[-+]\d\d:?\d\d)?)?")
_ISO_ZONE = re.compile(r"(?:Z|[-+]\d\d:?\d\d)$")
_CODES = {"z": r"Z|[-+]\d\d(?::?\d\d)?", "Z": r"[A-Za-z_/]+", "%": "%"} | dict.fromkeys("aAbBhp", r"[^\W\d]+")


@dataclass(frozen=True)
class Dates:
    wall: pd.DatetimeIndex
    """As written, with NaT for what is unreadable."""
    offsets: Floats | None = None
    """Minutes ahead of UTC, with NaN for a row that doesn't say."""
    order: str | None = None
    """The format that the words of each day were read with."""
    zone: tzinfo | None = None
    numbers: str | None = None
    """The kind of numbers that the dates were written as."""
    zone_texts: NDArray[np.object_] | None = None
    """In place of `offsets`, each row's offset or abbreviation as written."""


def parse_dates(
    cells: pd.Series,
    time_format: str | None = None,
    usual_order: str | None = None,
    later: Floats | float = 0,
) -> Dates:
    """Read a column.

    Two things help to settle the order of day and month, though neither shows in the result otherwise:
    the `usual_order` of the series, and by how many ticks each row is `later` than its cell says.
    """
    if time_format:
        return _formatted(cells, time_format)
    probes = [_ISO.fullmatch(cell) for cell in sample_of(cells).dropna().tolist()]
    if sum(map(bool, probes)) <= 0.9 * len(probes):
        return _spelled(cells, usual_order, later)
    dates = _iso(cells, zoned=any(probe and probe["zone"] for probe in probes))
    failed = np.flatnonzero(dates.wall.isna() & cells.notna().to_numpy())
    # Padding or 24:00 stops the fast parser, and a footer does not deserve the slow one.
    if any(_ISO.match(cell.strip()) for cell in sample_of(cells.iloc[failed]).tolist()):
        return _spelled(cells, usual_order, later)
    return dates


def proven_order(cells: list[str]) -> str | None:
    """The order that reads more of a list of dates than any other. Their spacing says nothing."""
    words = [date_words(split_stamp(cell)[0]) for cell in cells]
    counts = {order: np.count_nonzero(~np.isnat(_read_days(words, order))) for order in date_orders(words)}
    best = [order for order, count in counts.items() if count == max(counts.values())]
    return best[0] if len(best) == 1 else None


def _iso(cells: pd.Series, zoned: bool) -> Dates:
    if not zoned and getattr(cells.dtype, "storage", None) == "pyarrow" and len(cells) > 10_000:
        # Arrow is many times faster, but gives up at the first odd cell.
        with suppress(ValueError):
            return Dates(pd.DatetimeIndex(cells.astype("timestamp[us][pyarrow]").astype("M8[us]")))
    utc = pd.DatetimeIndex(pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True, cache=False))
    wall = utc.tz_localize(None)
    if not zoned:
        return Dates(wall)
    rows, ends = pd.factorize(cells.str.rstrip().str[-6:])
    found = [_ISO_ZONE.search(end) for end in ends.tolist()]
    offsets = np.array(
        [*(clock.offset_minutes(match[0]) or 0.0 if match else np.nan for match in found), np.nan]
    )[rows]
    return Dates(wall + np.nan_to_num(offsets).astype("m8[m]"), offsets)


def _formatted(cells: pd.Series, time_format: str) -> Dates:
    cells, plain_format, zones = cells.str.strip(), time_format, None
    try:
        if "%" not in time_format:
            raise ValueError("it has no % codes")
        if "%z" in time_format.lower():
            cells, plain_format, zones = _without_zones(cells, time_format)
        wall = pd.DatetimeIndex(pd.to_datetime(cells, format=plain_format, errors="coerce"))
    except (ValueError, re.error) as error:
        raise UsageError(f"--time-format {time_format!r}: {error}; write one like %d/%m/%Y") from None
    named = {text for text in pd.unique(zones) if "/" in text} if zones is not None else set()
    if len(named) > 1:
        raise DataError(f"has times in several zones, such as {min(named)}; write their offsets instead")
    zone = clock.zone_named(named.pop()) if named else None
    return Dates(_in_century(wall, time_format), zone=zone, zone_texts=zones)


def _without_zones(cells: pd.Series, time_format: str) -> tuple[pd.Series, str, NDArray[np.object_]]:
    """Cut %z or %Z out of the format and the cells, since pandas would keep only the instant."""

    def pattern(piece: str) -> str:
        if piece.startswith("%"):
            return f"(?:{_CODES.get(piece[1:], '[ 0-9]?[0-9]*')})"
        return r"\s+" if piece.isspace() else re.escape(piece)

    before, code, after = re.split("(%[zZ])", time_format, maxsplit=1)
    groups = ["".join(map(pattern, re.findall(r"%.|\s+|.", part))) for part in (before, code, after)]
    found = cells.map(plain_minus, na_action="ignore").str.extract("^({})({})({})$".format(*groups))
    return found[0] + "@" + found[2], f"{before}@{after}", found[1].fillna("").to_numpy(object)


def _in_century(days: pd.DatetimeIndex, time_format: str) -> pd.DatetimeIndex:
    if "%y" not in time_format:
        return days
    return days.where(~(days.year > latest_year()), days - pd.DateOffset(years=100))


def _spelled(cells: pd.Series, usual_order: str | None, later: Floats | float) -> Dates:
    """Split each cell into a day and a time of day. Both repeat often, so each spelling is read once."""
    pairs = [split_stamp(cell) for cell in cells.fillna("").tolist()]
    day_rows, days = pd.factorize(np.array([day for day, _ in pairs], object))
    time_rows, times = pd.factorize(np.array([time for _, time in pairs], object))
    ticks, zones = clock_column(list(times), time_rows)
    time_of_day = clock.as_timedelta(ticks)

    words = [date_words(day) for day in days]
    if lack_year(words):
        raise DataError(
            f"has dates with no year, such as {days[0]!r}; add it, or say where it is with --time-format"
        )
    readings = {order: _read_days(words, order)[day_rows] + time_of_day for order in date_orders(words)}
    if not readings:
        return Dates(pd.DatetimeIndex(np.full(len(cells), "NaT", "M8[us]")))
    shift = clock.as_timedelta(np.nan_to_num(later))
    order = _choose_order({order: days + shift for order, days in readings.items()}, cells, usual_order)
    return Dates(pd.DatetimeIndex(readings[order]), order=order, zone_texts=zones)


def _read_days(words: list[str], order: str) -> np.ndarray:
    return _in_century(pd.to_datetime(words, format=order, errors="coerce"), order).to_numpy("M8[us]")


def _choose_order(readings: dict[str, np.ndarray], cells: pd.Series, usual: str | None) -> str:
    readable = {order: ~np.isnat(stamps) for order, stamps in readings.items()}
    best = max(readable, key=lambda order: readable[order].sum())
    for order, rows in readable.items():
        swapped = order[:5] == f"{best[3:5]} {best[:2]}" and order[5:] == best[5:]
        if swapped and (others := np.flatnonzero(rows & ~readable[best])).size > 0.02 * len(cells):
            raise DataError(
                f"mixes day-first and month-first dates, such as {cells.iloc[others[0]]!r}; "
                "write them one way, or keep one kind with --time-format"
            )
    rivals = {
        order: stamps[readable[best]].view(np.int64)
        for order, stamps in readings.items()
        if np.array_equal(readable[order], readable[best])
    }
    if usual in rivals:
        return str(usual)
    if all(np.array_equal(ticks, rivals[best]) for ticks in rivals.values()):
        return best
    example = cells.iloc[int(readable[best].argmax())].strip()
    orders = _likeliest(rivals, dotted=bool(re.match(r"\d+\. ?\d+\.", example)))
    if len(orders) > 1:
        separator = re.findall(r"[-/. ]", example + " ")[0]
        time = {0: "", 1: " %H:%M"}.get(example.count(":"), " %H:%M:%S")
        formats = " or ".join(repr(order.replace(" ", separator) + time) for order in orders)
        raise DataError(
            f"has dates such as {example!r}, whose order is ambiguous; give --time-format {formats}"
        )
    return orders[0]


def _likeliest(rivals: dict[str, np.ndarray], dotted: bool) -> list[str]:
    """Narrow the orders by what each implies: rows in sequence, evenly spaced, in a customary spelling."""
    gaps = {order: np.diff(pd.unique(ticks)) for order, ticks in rivals.items()}
    orders = [o for o in rivals if (gaps[o] > 0).all() or (gaps[o] < 0).all()] or list(rivals)
    unevenness = {order: _unevenness(rivals[order]) for order in orders}
    least = min(unevenness.values())
    orders = [order for order in orders if unevenness[order] < 2 * least or least > 5]
    if dotted:
        orders = [order for order in orders if not order.startswith("%m")] or orders
    # A two-digit year rarely comes first, so that reading needs the shorter span to stay a rival.
    shortest = min(orders, key=lambda order: np.ptp(rivals[order]))
    return [order for order in orders if not order.startswith("%y") or order == shortest]


def _unevenness(ticks: np.ndarray) -> float:
    gaps = np.diff(np.unique(ticks)) / clock.DAY
    return float(gaps.mean() / np.sort(gaps)[(len(gaps) - 1) // 2]) if len(gaps) else 1.0
