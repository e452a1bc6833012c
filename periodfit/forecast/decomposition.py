"""A series beside its fitted past: residuals, rows set aside, phases and parts."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import UsageError
from periodfit.core.grid import LOGGER_JITTER
from periodfit.core.observations import DAYS_PER_YEAR
from periodfit.core.options import Span
from periodfit.core.protocol import Prediction, Progress
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.spacing import step_of
from periodfit.forecast.table import Table
from periodfit.reading.options import MAX_ROWS
from periodfit.reading.series import Series
from periodfit.timeline import clock
from periodfit.timeline.durations import parse_duration
from periodfit.timeline.future import future_grid
from periodfit.timeline.timeline import Timeline

CLOCKS = {1.0: 0.0, 7.0: 4.0, DAYS_PER_YEAR: 0.0}
"""For a day, a week and a year: the days from 1970-01-01 to the start of one."""


def decompose(step: Span | None, id: Id, item: tuple[Forecaster, Series], progress: Progress) -> Table:
    forecaster, series = item
    stamps, values, aside = series.stamps, series.values, forecaster.set_aside(series)
    past = forecaster.predict(stamps, series.regressors, parts=True)
    mean = float(past.parts["trend"].mean()) if forecaster.settings.trend == "none" else None
    past = _at_level(past, mean)
    fitted, parts = past.center, past.parts
    if step is not None:
        stamps, values, aside, fitted, parts = _on_grid(
            forecaster, series, values - fitted, aside, step, mean
        )
    columns = {"time": stamps, "value": values, "fitted": fitted, "residual": values - fitted}
    columns |= {"outlier": aside.astype(np.int64), "phase": phases(forecaster, stamps)}
    return Table(columns | {f"part_{name}": part for name, part in parts.items()}, forecaster.timeline, id)


def _at_level(past: Prediction, mean: float | None) -> Prediction:
    """Return the past about a constant level, which leaves the level's changes in the residual."""
    if mean is None:
        return past
    level = np.full(len(past.center), mean)
    return replace(
        past, center=past.center + level - past.parts["trend"], parts=past.parts | {"trend": level}
    )


def phases(forecaster: Forecaster, stamps: pd.Index) -> Floats:
    """From midnight, Monday or New Year for a cycle on that clock, and else from its peak."""
    lines, timeline = forecaster.lines(), forecaster.timeline
    if not lines:
        return np.full(len(stamps), np.nan)
    period, times = lines[0].fundamental, timeline.times(stamps)
    days = next(
        (days for days in CLOCKS if timeline.dated and math.isclose(period, days, rel_tol=1e-6)), None
    )
    if days is None:
        peak = (lines[0].waveform or lines[0]).peak_time
        turns = (times.elapsed + forecaster.main_clock_lead(times) - peak) / period
    elif days == DAYS_PER_YEAR:
        turns = clock.fractional_months(clock.wall_ticks(stamps)) / 12
    else:
        turns = (clock.wall_ticks(stamps) - round(CLOCKS[days] * clock.DAY)) % clock.WEEK / (days * clock.DAY)
    return turns % 1 % 1  # The first remainder of a tiny negative number rounds to 1.


def even_stamps(timeline: Timeline, step: Span) -> pd.Index:
    """From the first row to the last, on the series' own grid if it has one."""
    cadence, start = timeline.cadence, timeline.first
    if not cadence.month_day:
        own = future_grid(timeline, None, None, None)
        nearest = round(own.steps_to(start))
        start = next(iter(own.between(nearest, nearest)), start)
    grid = future_grid(timeline, parse_duration(step, "--step"), start, None)
    slack = _jitter(timeline) * min(cadence.step / grid.cadence.step, 1)
    first = math.ceil(grid.steps_to(timeline.first) - slack)
    last = math.floor(grid.steps_to(timeline.last) + slack)
    if not 0 <= last - first < MAX_ROWS:
        raise UsageError(
            f"--step {step} gives {last - first + 1:,} rows, and must give from 1 to {MAX_ROWS:,}"
        )
    return grid.between(first, last)


def _jitter(timeline: Timeline) -> float:
    """In steps: how far a row may be from the time that it stands for."""
    return LOGGER_JITTER if timeline.cadence.regular else 1e-6


def _on_grid(
    forecaster: Forecaster, series: Series, residuals: Floats, aside: Mask, step: Span, mean: float | None
) -> tuple[pd.Index, Floats, Mask, Floats, dict[str, Floats]]:
    from periodfit.forecast.interpolation import interpolated  # SciPy's import is spared the other commands.

    timeline = forecaster.timeline
    stamps = even_stamps(timeline, step)
    times, wanted = timeline.times(series.stamps), timeline.times(stamps)
    t, grid = times.elapsed, wanted.elapsed
    nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, t)
    slack = np.diff(grid).min(initial=step_of(timeline)) * _jitter(timeline)
    on = np.abs(t - grid[nearest]) <= slack
    counts = np.bincount(nearest[on], minlength=len(grid))
    values = np.bincount(nearest[on], series.values[on], len(grid)) / np.where(counts, counts, np.nan)

    before = (np.searchsorted(t, grid + slack, "right") - 1).clip(0)
    known: dict[str, Any] = series.regressors
    regressors = {
        name: x[before] if x.dtype.kind == "U" else np.interp(grid, t, x) for name, x in known.items()
    }
    past = _at_level(forecaster.predict(stamps, regressors, parts=True), mean)
    # A lone outlier says nothing of its neighbours, but an episode does.
    trusted = ~aside | np.r_[False, aside[:-1]] | np.r_[aside[1:], False]
    memory = interpolated(times[trusted], residuals[trusted], ~aside[trusted], wanted) * (counts == 0)
    filled = forecaster.limits.clip(past.center + memory)
    outliers = np.bincount(nearest[on], aside[on], len(grid)) > 0
    return stamps, values, outliers, filled, past.parts | {"memory": filled - past.center}
