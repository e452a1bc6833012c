"""The grid on which a series goes on, and how far."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from periodfit.core.errors import UsageError
from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.timeline import clock
from periodfit.timeline.cadence import Cadence, round_step
from periodfit.timeline.durations import Duration
from periodfit.timeline.grid import Grid, require_on_calendar
from periodfit.timeline.months import MonthDay
from periodfit.timeline.timeline import Timeline

_ROWS_PER_CYCLE = 16
_DEFAULT_ROWS_IF_IRREGULAR = 100_000


def last_within(timeline: Timeline, grid: Grid, horizon: Duration, start: Any, first: int) -> int:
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


def default_steps(timeline: Timeline, grid: Grid) -> int:
    """A quarter of the record."""
    own, asked = timeline.cadence, grid.cadence

    def scale(cadence: Cadence) -> float:
        return DAYS_PER_MONTH * clock.DAY if cadence.month_day else 1

    steps = max(1, round((own.length + own.step) * scale(own) / (asked.step * scale(asked)) / 4))
    return steps if own.regular else min(steps, _DEFAULT_ROWS_IF_IRREGULAR)


def future_grid(timeline: Timeline, step: Duration | None, start: Any, main_period: float | None) -> Grid:
    """The series' own grid, or else one of `step` that passes through `start` or the last row."""
    own = Grid(timeline.cadence, timeline.dated, timeline.zone)
    if step is None and own.cadence.regular:
        return own
    cadence = _resolving(timeline, main_period) if step is None else _stepping(timeline, step)
    exact = start is not None
    anchor = start if exact else timeline.last
    if cadence.month_day and (exact or not own.cadence.month_day):
        cadence = replace(cadence, month_day=_month_day_of(anchor))
    coordinate = replace(own, cadence=cadence).coordinate(anchor)
    if cadence.month_day:
        coordinate = round(coordinate)
    elif step is None and not exact:  # Irregular rows have no phase to keep, so use round times.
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
