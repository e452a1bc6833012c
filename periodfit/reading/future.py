"""The rows to forecast, from the options of `When`."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd

from periodfit.core.errors import UsageError
from periodfit.reading.at import read_at
from periodfit.reading.options import MAX_HORIZON, When
from periodfit.reading.time_arguments import time_argument
from periodfit.timeline import clock
from periodfit.timeline.durations import parse_duration
from periodfit.timeline.future import default_steps, future_grid, last_within
from periodfit.timeline.grid import Grid
from periodfit.timeline.timeline import Regressors, Timeline


@dataclass(frozen=True)
class Future:
    stamps: pd.Index
    regressors: Regressors = field(default_factory=dict)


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
    start = None if when.start is None else time_argument(timeline.last, when.start, "--from", order).start
    step = None if when.step is None else parse_duration(when.step, "--step")
    anchor = None if str(when.start).lower() == "now" else start
    grid = future_grid(timeline, step, anchor, main_period)
    first = grid.first_after(timeline.last) if start is None else grid.first_from(start)

    if when.until is not None:
        last = grid.last_until(time_argument(timeline.last, when.until, "--until", order).end)
        return _rows(grid, first, last, f"--until {when.until}")
    if when.horizon is None:
        steps = min(default_steps(timeline, grid), MAX_HORIZON)
        return grid.take(first, max(1, round(steps * grid.open_share)))
    horizon = parse_duration(when.horizon, "--horizon")
    if horizon.unit is None:
        if not horizon.amount.is_integer():
            raise UsageError(
                f"--horizon {when.horizon} is not a whole number of steps; for a length, add a unit"
            )
        _require_within_limit(horizon.amount, f"--horizon {when.horizon}")
        return grid.take(first, int(horizon.amount))
    return _rows(grid, first, last_within(timeline, grid, horizon, start, first), f"--horizon {when.horizon}")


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
