"""The rows to forecast, from the options of `When`."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.core.errors import UsageError
from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.reading.at import read_at
from periodfit.reading.options import MAX_HORIZON, When
from periodfit.reading.time_arguments import moment_like
from periodfit.timeline import clock
from periodfit.timeline.cadence import Cadence, round_step
from periodfit.timeline.durations import Duration, parse_duration
from periodfit.timeline.grid import Grid, require_on_calendar
from periodfit.timeline.months import MonthDay
from periodfit.timeline.timeline import Timeline

_ROWS_PER_CYCLE = 16
_DEFAULT_ROWS_IF_IRREGULAR = 100_000


@dataclass(frozen=True)
class Future:
    stamps: pd.Index
    regressors: dict[str, Floats] = field(default_factory=dict)


def plan_future(
    timeline: Timeline, when: When, main_period: float | None = None, id: str | None = None
) -> Future:
    _require_consistent(timeline, when)
    if when.at is not None:
        stamps, regressors = read_at(when.at).select(timeline, id)
    else:
        stamps, regressors = _on_grid(timeline, when, main_period), {}
    if isinstance(stamps, pd.DatetimeIndex) and timeline.precision in ("D", "s"):
        precision = clock.precision_of(stamps, timeline.precision)
        if precision != timeline.precision and precision in ("s", "ms"):
            stamps = stamps.as_unit("s" if precision == "s" else "ms")
    return Future(stamps, regressors)


def _require_consistent(timeline: Timeline, when: When) -> None:
    given = {"--horizon": when.horizon, "--until": when.until, "--from": when.start, "--step": when.step}
    others = [option for option, value in given.items() if value is not None]
    if when.at is not None and others:
        raise UsageError(f"--at lists every row to forecast, so it can't go with {others[0]}")
    if when.horizon is not None and when.until is not None:
        raise UsageError("--horizon and --until both set the end of the forecast; give one")
    if when.at is None and (names := timeline.reading.regressors):
        raise UsageError(f"the regressor {names[0]!r} needs future values; give them in a file with --at")


def _on_grid(timeline: Timeline, when: When, main_period: float | None) -> pd.Index:
    order = timeline.reading.date_order
    start = None if when.start is None else moment_like(timeline.last, when.start, "--from", order).start
    grid = _grid(timeline, when, start, main_period)
    if start is not None:
        first = grid.first_from(start)
    else:  # A last row that came a little early still fills its own slot.
        first = math.floor(grid.steps_to(timeline.last) + 0.25) + 1

    if when.until is not None:
        last = grid.last_until(moment_like(timeline.last, when.until, "--until", order).end)
        return _rows(grid, first, last, f"--until {when.until}")
    if when.horizon is None:
        steps = min(_default_steps(timeline, grid), MAX_HORIZON)
        return grid.take(first, max(1, round(steps * grid.open_share)))
    horizon = parse_duration(when.horizon, "--horizon")
    if horizon.unit is None:
        if not horizon.amount.is_integer():
            raise UsageError(
                f"--horizon {when.horizon} is not a whole number of steps; for a length, add a unit"
            )
        _require_within_limit(horizon.amount, f"--horizon {when.horizon}")
        return grid.take(first, int(horizon.amount))
    return _rows(
        grid, first, _last_within(timeline, grid, horizon, start, first), f"--horizon {when.horizon}"
    )


def _rows(grid: Grid, first: int, last: int, option: str) -> pd.Index:
    _require_within_limit((last - first + 1) * grid.open_share, option)
    stamps = grid.between(first, max(last, first - 1))
    if not len(stamps):
        raise UsageError(f"{option} ends before the first row to forecast, at {grid.take(first, 1)[0]}")
    return stamps


def _require_within_limit(rows: float, option: str) -> None:
    if rows > MAX_HORIZON:
        raise UsageError(
            f"{option} asks for {rows:.3g} rows, and the limit on a horizon is {MAX_HORIZON:,}; "
            "shorten it or lengthen --step"
        )


def _last_within(timeline: Timeline, grid: Grid, horizon: Duration, start: Any, first: int) -> int:
    """The last row of a span that runs on from the last row of data, or that begins with `start`."""
    if grid.cadence.month_day and horizon.months:
        return first + int(horizon.months // grid.cadence.step) - 1
    end = _after(timeline.last if start is None else start, horizon, timeline)
    return grid.last_until(end) if start is None else grid.first_from(end) - 1


def _after(time: Any, duration: Duration, timeline: Timeline) -> Any:
    length = duration.measure(timeline.unit, "--horizon")
    if not timeline.dated:
        return time + length
    stamps = clock.single(time)
    wall = clock.wall_ticks(stamps)
    require_on_calendar(wall[0] + length * clock.DAY)
    if duration.months:
        later = _month_day_of(time).ticks(clock.month_of(wall) + duration.months)
        return clock.from_wall(later, timeline.zone)[0]
    if duration.follows_calendar:
        return clock.from_wall(wall + round(length * clock.DAY), timeline.zone)[0]
    return clock.from_utc(clock.utc_ticks(stamps) + round(length * clock.DAY), timeline.zone)[0]


def _month_day_of(stamp: pd.Timestamp) -> MonthDay:
    wall = int(clock.wall_ticks(clock.single(stamp))[0])
    return MonthDay(31 if stamp.is_month_end else stamp.day, wall % clock.DAY)


def _default_steps(timeline: Timeline, grid: Grid) -> int:
    """A quarter of the record."""
    own, asked = timeline.cadence, grid.cadence

    def scale(cadence: Cadence) -> float:
        return DAYS_PER_MONTH * clock.DAY if cadence.month_day else 1

    steps = max(1, round((own.length + own.step) * scale(own) / (asked.step * scale(asked)) / 4))
    return steps if own.regular else min(steps, _DEFAULT_ROWS_IF_IRREGULAR)


def _grid(timeline: Timeline, when: When, start: Any, main_period: float | None) -> Grid:
    own = Grid(timeline.cadence, timeline.dated, timeline.zone)
    if when.step is None and own.cadence.regular:
        return own
    if when.step is None:
        cadence = _resolving(timeline, main_period)
    else:
        cadence = _stepping(timeline, parse_duration(when.step, "--step"))
    exact = start is not None and str(when.start).lower() != "now"
    anchor = start if exact else timeline.last
    if cadence.month_day and (exact or not own.cadence.month_day):
        cadence = replace(cadence, month_day=_month_day_of(anchor))
    coordinate = replace(own, cadence=cadence).coordinate(anchor)
    if cadence.month_day:
        coordinate = round(coordinate)
    elif when.step is None and not exact:  # Irregular rows have no phase to keep, so use round times.
        coordinate -= coordinate % min(cadence.step, clock.DAY) if timeline.dated else coordinate
    return replace(own, cadence=replace(cadence, anchor=coordinate))


def _resolving(timeline: Timeline, main_period: float | None) -> Cadence:
    """A round step for irregular data, short enough to draw its main cycle."""
    cadence = timeline.cadence
    step = cadence.step
    if main_period:
        step = min(step, main_period / _ROWS_PER_CYCLE * (clock.DAY if timeline.dated else 1))
    if timeline.precision:
        step = max(step, clock.PRECISIONS[timeline.precision])
    step = round_step(step, timeline.dated)
    closed = cadence.closed if step <= clock.HOUR or timeline.precision == "D" and step < clock.WEEK else ()
    return replace(cadence, step=step, on_wall=timeline.dated and step > clock.HOUR, closed=closed)


def _stepping(timeline: Timeline, step: Duration) -> Cadence:
    """An even grid, which includes the hours that the data never had."""
    even = Cadence(step.measure(timeline.unit, "--step"), 0, 0)
    if not timeline.dated:
        return even
    if step.months:
        return Cadence(step.months, 0, 0, on_wall=True, month_day=timeline.cadence.month_day or MonthDay())
    if step.unit is None:
        raise UsageError(
            f"--step {step.amount:g} needs a unit for dates, as in {step.amount:g}h or {step.amount:g}d"
        )
    ticks = round(step.measure("us", "--step"))
    if ticks < 1:
        raise UsageError("--step is shorter than a microsecond, the finest step for dates")
    return replace(even, step=ticks, on_wall=step.follows_calendar and ticks % clock.DAY == 0)
