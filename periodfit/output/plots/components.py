"""The panels of --components: the level and effects over time, one period of each cycle, and each curve."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.core.findings import Curve
from periodfit.core.observations import DAYS_PER_MONTH, DAYS_PER_YEAR
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.spacing import step_of
from periodfit.output import words
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import BLUE, GREY, ORANGE, name
from periodfit.output.plots.traces import Trace
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Panel = Callable[["Axes"], None]

MOST_WIDE, MOST_NARROW, COLUMNS = 5, 6, 3
MOST_PAST_ROWS = 200_000
POINTS = 400
GRAIN = 1e-9
"""Of the largest part. A flat part would otherwise be drawn as its rounding errors."""
LEGIBLE_CYCLES, SHOWN_CYCLES = 50, 28
CLOCKS = {
    "daily": (1.0, "D", "%H:%M"),
    "weekly": (7.0, "W", "%a"),
    "monthly": (DAYS_PER_MONTH, "M", "%d"),
    "yearly": (DAYS_PER_YEAR, "Y", "%b"),
}
"""Each one's length in days, the calendar period that it starts with, and how its ticks are written."""


@dataclass(frozen=True)
class Components:
    wide: list[Panel]
    narrow: list[Panel]

    @classmethod
    def of(cls, forecaster: Forecaster, series: Series | None, future: dict[str, Trace]) -> Components:
        """`future` holds the forecast's parts. Those that move the series most are drawn."""
        if not future:
            return cls([], [])
        past, periods = _past_parts(forecaster, series), _periods(forecaster)
        sizes = {
            part: max(np.ptp(each[part].y) for each in (past, future) if part in each)
            for part in past | future
        }
        ranked = sorted(
            (part for part in sizes if sizes[part] or part == "trend"), key=lambda part: -sizes[part]
        )
        timed = sorted((part for part in ranked if part not in periods), key=lambda part: part != "trend")
        lined = {line.cycle for line in forecaster.lines()} | ({"tides"} & set(timed))
        grain = GRAIN * float(max(sizes.values())) or GRAIN
        wide: list[Panel] = [
            partial(
                _over_time, forecaster.timeline, part, past.get(part), future.get(part), part in lined, grain
            )
            for part in timed[:MOST_WIDE]
        ]
        curves = [
            curve
            for curve in forecaster.findings().curves
            if curve.name in forecaster.timeline.reading.regressors
        ]
        narrow: list[Panel] = [partial(_curve, curve, forecaster) for curve in curves[: MOST_NARROW // 2]]
        cycles = [part for part in ranked if part in periods][: MOST_NARROW - len(narrow)]
        return cls(
            wide, [*(partial(_one_period, forecaster, part, periods[part]) for part in cycles), *narrow]
        )

    @property
    def heights(self) -> list[float]:
        return [1.35] * len(self.wide) + [1.9] * math.ceil(len(self.narrow) / COLUMNS)

    def draw(self, add_axes: Callable[[int, int, int], Axes]) -> None:
        """`add_axes` is given a row among `heights`, a column, and the number of columns in that row."""
        for row, panel in enumerate(self.wide):
            panel(add_axes(row, 0, 1))
        columns = max(math.ceil(len(self.narrow) / max(len(self.heights) - len(self.wide), 1)), 1)
        for place, panel in enumerate(self.narrow):
            panel(add_axes(len(self.wide) + place // columns, place % columns, columns))


def _past_parts(forecaster: Forecaster, series: Series | None) -> dict[str, Trace]:
    if series is None:
        return {}
    rows = series.only(slice(None, None, len(series) // MOST_PAST_ROWS + 1))
    x = traces.positions(rows.stamps)
    return {
        part: Trace(x, y)
        for part, y in forecaster.predict(rows.stamps, rows.regressors, (), True).parts.items()
    }


def _periods(forecaster: Forecaster) -> dict[str, float]:
    """Of the parts that repeat. The tides do not."""
    days = forecaster.timeline.axis.days_per_unit
    periods = {part: clock[0] / days for part, clock in CLOCKS.items()} if days else {}
    periods |= {
        line.cycle: line.fundamental
        for line in reversed(forecaster.lines())
        if line.cycle.startswith("cycle")
    }
    return periods


def _over_time(
    timeline: Timeline,
    part: str,
    past: Trace | None,
    future: Trace | None,
    waves: bool,
    grain: float,
    axes: Axes,
) -> None:
    """Waves too dense to see are shown for a while at the forecast's start."""
    rises = np.empty(0) if future is None else rises_of(future)
    if future is not None and (waves or past is None) and len(rises) > LEGIBLE_CYCLES:
        past, future = None, future.within((future.x[0], rises[SHOWN_CYCLES]))
    for trace, color in ((past, ORANGE), (future, BLUE)):
        if trace is not None:
            traces.line(axes, Trace(trace.x, np.round(trace.y / grain) * grain), color)
    traces.time_axis(axes, timeline)
    axes.set_xlabel("")
    axes.set_title(f"Part: {name(part)}", fontsize=9.5)


def _one_period(forecaster: Forecaster, part: str, period: float, axes: Axes) -> None:
    timeline, reading = forecaster.timeline, forecaster.timeline.reading
    stamps = _whole_period(timeline, part, period)
    # Cycles are parts of the ordinary series, so any value of a regressor will do.
    regressors = {
        each: np.full(len(stamps), "" if each in reading.categories else 0.0) for each in reading.regressors
    }
    with warnings.catch_warnings(action="ignore"):
        parts = forecaster.model.predict(timeline.times(stamps, regressors), (), True).parts
    trace = Trace(traces.positions(stamps), parts.get(part, np.zeros(len(stamps))))
    axes.plot(trace.x, trace.y, ".-" if len(stamps) < 40 else "-", color=BLUE, linewidth=1.5)
    traces.time_axis(axes, timeline)
    if timeline.dated and part in CLOCKS:
        _clock_ticks(axes, timeline, part)
    axes.set_xlabel("")
    label = f" ({part})" if part in CLOCKS else ""
    axes.set_title(f"Cycle of {words.period(period, timeline)}{label}", fontsize=9.5)


def _whole_period(timeline: Timeline, part: str, period: float) -> pd.Index:
    """The first one after the record. A cycle of a few whole rows is only known at those."""
    start: Any = timeline.last
    if timeline.dated and part in CLOCKS:
        local = (start.tz_localize(None).to_period(CLOCKS[part][1]) + 1).start_time
        start = local.tz_localize(timeline.zone, ambiguous=True, nonexistent="shift_forward")
    last, first = timeline.times(pd.Index([timeline.last, start])).elapsed
    step = step_of(timeline)
    rows = period / step
    if timeline.cadence.regular and (rows > 24 or abs(rows - round(rows)) < 0.01):
        first = last + step * max(math.ceil((first - last) / step - 1e-6), 1)
        return timeline.stamps_at(first + step * np.arange(0, round(rows), math.ceil(rows / (5 * POINTS))))
    return timeline.stamps_at(first + period * np.linspace(0.001, 0.999, POINTS))


def _clock_ticks(axes: Axes, timeline: Timeline, part: str) -> None:
    from matplotlib import dates

    zone = timeline.zone
    locators = {
        "daily": dates.HourLocator(range(0, 24, 6), tz=zone),
        "weekly": dates.DayLocator(tz=zone),
        "monthly": dates.DayLocator((1, 8, 15, 22, 29), tz=zone),
        "yearly": dates.MonthLocator((1, 4, 7, 10), tz=zone),
    }
    axes.xaxis.set_major_locator(locators[part])
    axes.xaxis.set_major_formatter(dates.DateFormatter(CLOCKS[part][2], zone))


def _curve(curve: Curve, forecaster: Forecaster, axes: Axes) -> None:
    effects, errors = np.array(curve.effects), 1.96 * np.array(curve.errors)
    axes.axhline(0, color=GREY, linewidth=0.6)
    axes.fill_between(curve.values, effects - errors, effects + errors, color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(curve.values, effects, color=BLUE, linewidth=1.5)
    lagging = curve.delay > step_of(forecaster.timeline) / 2
    delay = f", mean lag {words.span(float(f'{curve.delay:.2g}'), forecaster.timeline)}" if lagging else ""
    axes.set_xlabel(name(curve.name, 16) + delay)
    axes.set_title(f"Effect of {name(curve.name, 28)}", fontsize=9.5)


def rises_of(trace: Trace) -> Floats:
    """The times at which a trace climbs through its mean."""
    return trace.x[1:][np.diff((trace.y > trace.y.mean()).astype(int)) > 0]
