"""The data wrapped round its main cycle, under the modelled shape of that cycle."""

from __future__ import annotations

from calendar import day_abbr, month_abbr
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.observations import DAYS_PER_YEAR, Times
from periodfit.forecast.forecaster import Forecaster
from periodfit.output import words
from periodfit.output.cycles import waves
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import BLUE, name
from periodfit.output.plots.traces import Trace
from periodfit.reading.series import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROWS_PER_LEVEL = 24
"""The slow level is a median of at least this many rows."""
CALENDARS = {
    1.0: (0.0, [f"{hour:02}:00" for hour in range(0, 24, 3)]),
    7.0: (4.0, list(day_abbr)),
    DAYS_PER_YEAR: (0.0, month_abbr[1:]),
}
"""For a day, a week and a year: days from 1970-01-01 to the start of one, and names spread over it."""


def draw_fold(axes: Axes, forecaster: Forecaster, series: Series | None) -> None:
    lines, timeline = forecaster.lines(), forecaster.timeline
    period = lines[0].fundamental
    calendar = next((days for days in CALENDARS if timeline.dated and abs(period / days - 1) < 1e-4), None)
    if calendar:
        peaks = _clock(timeline.times(timeline.stamps_at([line.peak_time for line in lines])), calendar)
        lines = [replace(line, peak_time=peak) for line, peak in zip(lines, peaks, strict=True)]
    own = [line for line in lines if abs(period / line.period - round(period / line.period)) < 1e-6]
    # The fold starts at midnight, Monday or New Year, or else a quarter cycle before the main line's peak.
    zero = CALENDARS[calendar][0] - timeline.axis.origin if calendar else lines[0].peak_time - period / 4
    phase = np.linspace(0, 1, 721)
    level = 0.0
    if series is not None:
        every = np.sort(np.random.default_rng(0).permutation(len(series))[: traces.MAX_DOTS])
        clock = _clock(timeline.times(series.stamps[every]), calendar)
        rest = series.values[every] - waves(lines, clock)
        level = float(np.median(rest))
        alone = level + rest - _slow(clock, rest, period) + waves(own, clock)
        folded = Trace((clock - zero) / period % 1, alone)
        traces.dots(axes, folded, label="observed")
        traces.frame_values(axes, folded)
    axes.plot(
        phase,
        level + waves(own, zero + phase * period),
        color=BLUE,
        linewidth=2,
        label="latest shape",
    )
    title = "One cycle of {}" if series is None else "Folded at {}, less the trend and any other cycles"
    axes.set(title=title.format(words.period(period, timeline)), ylabel=name(forecaster.value_name, 40))
    if calendar:
        names = CALENDARS[calendar][1]
        axes.set_xticks(np.arange(len(names)) / len(names), names)
    else:
        axes.set_xlabel("fraction of the cycle")


def _clock(times: Times, calendar: float | None) -> Floats:
    return times.wall if calendar and times.wall is not None else times.elapsed


def _slow(clock: Floats, values: Floats, period: float) -> Floats:
    """A line through the medians of stretches that each hold a whole cycle or more."""
    count = max(1, min(len(clock) // ROWS_PER_LEVEL, int(np.ptp(clock) / period)))
    centres, levels = (
        [np.median(part) for part in np.array_split(column, count)] for column in (clock, values)
    )
    return np.interp(clock, centres, levels)
