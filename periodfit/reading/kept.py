"""The rows of one series that are used: in time order, and without fill codes, strays or excluded times."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints, Mask
from periodfit.core.errors import DataError, PeriodfitWarning, UsageError
from periodfit.reading.fill_codes import codes_by_column, filled_rows
from periodfit.reading.last_bin import points
from periodfit.reading.options import ReadOptions
from periodfit.reading.row_status import RowStatus, describe_statuses
from periodfit.reading.rows import ParsedRows, naming
from periodfit.reading.series import count_of
from periodfit.reading.time_arguments import now, time_argument, time_ranges
from periodfit.timeline import clock
from periodfit.timeline.durations import describe_seconds, parse_duration
from periodfit.timeline.spans import TimeSpan, overlapping

_STRAY_DATE, _STRAY_NUMBER = 1, 5
"""A stray lies this many lengths of the record away from it. Dates get mistyped; numbers rarely do."""
MOST_STRAYS = 10
_FUTURE = pd.Timedelta(days=2)
"""A row is in the future if it is further ahead than another zone, or the end of its day, would put it."""


@dataclass(frozen=True)
class Kept:
    name: str
    parsed: ParsedRows
    rows: Ints
    stamps: pd.Index
    holes: Ints
    """The rows that have a time but nothing usable."""
    codes: dict[str, list[float]]
    excluded: list[TimeSpan]
    notes: list[str]
    held_out: Ints
    """The usable rows after --train-until."""

    def hole_stamps(self) -> pd.Index:
        return self.parsed.stamps.index[self.holes]


def keep_rows(name: str, parsed: ParsedRows, group: Ints, options: ReadOptions, later: bool) -> Kept:
    """Rows that come `later` than a fit are only put in order. Their model knows which of them count."""
    statuses = parsed.statuses[group]
    notes, usable = describe_statuses(statuses), statuses == RowStatus.KEPT
    if not usable.any():
        raise DataError(f"{name}: has no usable rows" + "".join(f"; {note}" for note in notes))
    rows, holes = _in_time_order(parsed.stamps.index, group[usable]), group[~usable]
    codes, filled = (
        ({}, np.zeros(len(rows), bool)) if later else _fill_codes(name, parsed, rows, options, notes)
    )
    if filled.all():
        raise DataError(f"{name}: has no usable rows; {notes[-1]}")
    if codes:
        rows, holes = rows[~filled], np.r_[holes, rows[filled]]
    stamps, order = parsed.stamps.take(rows), parsed.reading.date_order

    wanted = np.ones(len(rows), bool) if later else _without_strays(name, stamps, notes)
    if options.max_age is not None:
        _require_fresh(name, stamps[wanted][-1], options.max_age)
    held_out = rows[:0]
    if options.train_until is not None:
        early = stamps <= time_argument(stamps[0], options.train_until, "--train-until", order).end
        if not (wanted & early).any():
            raise DataError(
                f"{name}: starts at {stamps[wanted][0]}, after --train-until {options.train_until}"
            )
        held_out = rows[wanted & ~early]
        notes.append(f"left out {count_of(len(held_out), 'row')} after --train-until")
        wanted &= early
    if excluded := [] if later else time_ranges(stamps[0], options.exclude, order):
        inside = wanted & overlapping(excluded, stamps)
        notes.append(f"left out {count_of(int(inside.sum()), 'row')} by --exclude")
        if not (wanted := wanted & ~inside).any():
            raise DataError(f"{name}: has no rows outside --exclude")
    if not wanted.all():
        rows, stamps = rows[wanted], stamps[wanted]
    return Kept(name, parsed, rows, stamps, holes, codes, excluded, notes, held_out)


def _in_time_order(stamps: pd.Index, rows: Ints) -> Ints:
    times = clock.sort_keys(stamps)[rows]
    return rows if (times[1:] >= times[:-1]).all() else rows[np.argsort(times, kind="stable")]


def _fill_codes(
    source: str, parsed: ParsedRows, rows: Ints, options: ReadOptions, notes: list[str]
) -> tuple[dict[str, list[float]], Mask]:
    every = parsed.regressors | {parsed.reading.value_name: parsed.values}
    columns = {name: column[rows] for name, column in every.items()}
    with naming(source):
        codes = codes_by_column(columns, options.missing)
    filled = filled_rows(columns, codes)
    if filled.any():
        listing = " or ".join(sorted({f"{code:.7g}" for found in codes.values() for code in found}))
        notes.append(f"dropped {count_of(int(filled.sum()), 'row')} with the fill code {listing}")
    return codes, filled


def near_the_rest(stamps: pd.Index) -> Mask:
    """Return all but the odd row far from the others, such as 1970-01-01 from a clock that was never set."""
    times, near = points(stamps), np.ones(len(stamps), bool)
    few = min(1 + len(times) // 200, MOST_STRAYS)
    first, last = times[min(few, len(times) - 1)], times[max(-1 - few, -len(times))]
    if len(times) < 12 or first == last:
        return near
    reach = (_STRAY_DATE if isinstance(stamps, pd.DatetimeIndex) else _STRAY_NUMBER) * float(last - first)
    latest = last + reach
    if isinstance(stamps, pd.DatetimeIndex) and last < (present := clock.tick(now(stamps.tz) + _FUTURE)):
        latest = min(latest, max(present, last + few * np.diff(times[-few - 12 : -few]).max()))
    near[:few], near[-few:] = times[:few] >= first - reach, times[-few:] <= latest
    return near


def _without_strays(name: str, stamps: pd.Index, notes: list[str]) -> Mask:
    near = near_the_rest(stamps)
    if count := int(np.count_nonzero(~near)):
        notes.append(f"dropped {count_of(count, 'row')} far from the rest")
        stray = stamps[-1 if near[0] else 0]
        warnings.warn(f"{name}: {notes[-1]}, such as the one at {stray}", PeriodfitWarning, stacklevel=2)
    return near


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
