"""The data wrapped round its main cycle, under the modelled shape of that cycle."""

from __future__ import annotations

import re
from calendar import day_abbr, month_abbr
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.observations import DAYS_PER_YEAR, Observations, Times
from periodfit.forecast.decomposition import CLOCKS
from periodfit.forecast.forecaster import Forecaster
from periodfit.output import words
from periodfit.output.cycles import waves
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import BLUE, GREY, PALETTE, name, share_of_page
from periodfit.output.plots.traces import Trace
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROWS_PER_LEVEL = 24
"""The slow level is a median of at least this many rows."""
MOST_ERROR_BARS = 1500
CALENDAR_NAMES = {7.0: list(day_abbr), DAYS_PER_YEAR: month_abbr[1:]}
MAGNITUDE = re.compile(r"(^|[\W_])(psf|[a-z])?mags?($|[\W_\d])", re.IGNORECASE)


def is_magnitude(timeline: Timeline) -> bool:
    """A star's, which is drawn brightest on top. One with calendar dates may be an earthquake's."""
    title = timeline.reading.value_name
    return bool(MAGNITUDE.search(title)) or (not timeline.dated and "magnitude" in title.lower())


def draw_fold(axes: Axes, forecaster: Forecaster, series: Series | None) -> None:
    lines, timeline = forecaster.lines(), forecaster.timeline
    period = lines[0].fundamental
    calendar = _calendar(period, timeline)
    if calendar and timeline.dated:
        peaks = _clock(timeline.times(timeline.stamps_at([line.peak_time for line in lines])), calendar)
        lines = [replace(line, peak_time=peak) for line, peak in zip(lines, peaks, strict=True)]
    own = [line for line in lines if abs(period / line.period - round(period / line.period)) < 1e-6]
    # The fold starts at midnight, Monday or New Year, or else a quarter cycle before the main line's peak.
    zero = CLOCKS.get(calendar, 0.0) - timeline.axis.origin if calendar else lines[0].peak_time - period / 4
    phase, level = np.linspace(0, 1, 721), 0.0
    if series is not None:
        rows = series.observations()[
            np.sort(np.random.default_rng(0).permutation(len(series))[: traces.MAX_DOTS])
        ]
        clock = _clock(rows.times, calendar)
        others = waves([line for line in lines if line not in own], clock)
        clock = clock + forecaster.main_clock_lead(rows.times)
        shape = waves(own, clock)
        rest, gain = _less_regressors(rows, rows.values - others - shape, shape)
        level = float(np.median(rest))
        folded = Trace(
            (clock - zero) / period % 1, level + shape + (rest - _slow(clock, rest, period)) / gain
        )
        _draw_rows(axes, folded, rows, gain)
    axes.plot(phase, level + waves(own, zero + phase * period), color=BLUE, linewidth=2, label="fitted shape")
    title = "One cycle of {}" if series is None else "Folded at {}, less the trend and any other cycles"
    axes.set(title=title.format(words.period(period, timeline)), ylabel=name(forecaster.value_name, 40))
    if is_magnitude(timeline):
        axes.invert_yaxis()
    _mark_phases(axes, calendar)


def _calendar(period: float, timeline: Timeline) -> float | None:
    """The period in days, if it is a week, a year, or a whole number of hours that divides the day."""
    days = period * (timeline.axis.days_per_unit or 0)
    choices = [
        *(hours / 24 for hours in (24, 12, 8, 6, 4, 3, 2, 1)),
        *(CALENDAR_NAMES if timeline.dated else ()),
    ]
    return next((choice for choice in choices if abs(days / choice - 1) < 1e-6), None)


def _mark_phases(axes: Axes, calendar: float | None) -> None:
    if not calendar:
        axes.set_xlabel("fraction of the cycle")
        return
    ticks = 8 if calendar == 1 and share_of_page(axes) > 0.4 else 4
    minutes = (round(calendar * 1440 * k / ticks) for k in range(ticks))
    names = CALENDAR_NAMES.get(calendar) or [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes]
    every = slice(None, None, 2 if len(names) > 4 and share_of_page(axes) < 0.4 else 1)
    axes.set_xticks((np.arange(len(names)) / len(names))[every], names[every])


def _draw_rows(axes: Axes, folded: Trace, rows: Observations, gain: Floats) -> None:
    if rows.errors is not None and len(rows) <= MOST_ERROR_BARS:
        # One bar of a row that failed must not set the scale.
        bars = np.minimum(rows.errors / gain, np.ptp(folded.y) / 4)
        axes.errorbar(folded.x, folded.y, bars, fmt="none", ecolor=GREY, elinewidth=0.7, zorder=1.5)
    bands = next(iter(rows.times.categories.values()), None)
    if bands is None or len(names := np.unique(bands)) >= len(PALETTE):
        traces.dots(axes, folded, label="observed")
    else:
        for band, colour in zip(names, PALETTE[1:], strict=False):
            traces.dots(axes, folded[bands == band], colour, label=name(str(band), 20))
    traces.frame_values(axes, folded)


def _less_regressors(rows: Observations, rest: Floats, shape: Floats) -> tuple[Floats, Floats]:
    """What the regressors and each band's own level and amplitude leave, and that amplitude at each row."""
    bands = [texts == text for texts in rows.times.categories.values() for text in np.unique(texts)]
    numbers = [(column - column.mean()) / (column.std() or 1) for column in rows.times.regressors.values()]
    if not bands and not numbers:
        return rest, np.ones(len(rest))
    columns = np.array([*(band * shape for band in bands), *bands, *numbers, np.ones(len(rest))])
    weights = (
        np.ones(len(rest)) if rows.errors is None else 1 / np.hypot(rows.errors, np.median(rows.errors) * 3)
    )
    effects = np.linalg.lstsq((columns * weights).T, rest * weights)[0]
    gain = 1 + effects[: len(bands)] @ np.reshape(bands, (-1, len(rest)))
    return rest - effects @ columns + np.median(rest), np.maximum(gain, 0.2)


def _clock(times: Times, calendar: float | None) -> Floats:
    return times.wall if calendar and times.wall is not None else times.elapsed


def _slow(clock: Floats, values: Floats, period: float) -> Floats:
    """A line through the medians of stretches that each hold a whole cycle or more."""
    count = max(1, min(len(clock) // ROWS_PER_LEVEL, int(np.ptp(clock) / period)))
    centres, levels = (
        [np.median(part) for part in np.array_split(column, count)] for column in (clock, values)
    )
    return np.interp(clock, centres, levels)
