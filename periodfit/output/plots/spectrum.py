"""The periodogram with its noise level and labelled lines, over the data folded at the main period."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.lines import Line
from periodfit.core.observations import DAYS_PER_YEAR
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.spectrum import periodogram_of
from periodfit.output import words
from periodfit.output.plots.canvas import (
    BLUE,
    GREY,
    INK,
    MAX_PANELS,
    RED,
    legend,
    name,
    new_figure,
    share_of_page,
)
from periodfit.output.plots.fold import draw_fold
from periodfit.reading.series import Series, count_of
from periodfit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BINS = 1500
PALE = "#d5d9de"
MAX_LABELS = 9
LABEL_WIDTH, LABEL_HEIGHT = 0.085, 0.09
"""The room that a label needs, as a share of the panel."""
TICK_SECONDS = (1e-3, 1e-2, 0.1, 1, 10, 60, 600, 3600, 3 * 3600, 6 * 3600, 12 * 3600)
TICK_YEARS = (1 / 12, 1 / 4, 1, 3, 10, 30, 100, 300, 1000)
TICK_DAYS = (
    *(seconds / 86400 for seconds in TICK_SECONDS),
    1,
    3,
    7,
    *(years * DAYS_PER_YEAR for years in TICK_YEARS),
)


def draw_spectrum(forecasters: Mapping[Id, Forecaster], history: Mapping[Id, Series]) -> Figure:
    value_name = name(next(iter(forecasters.values())).value_name)
    if None not in forecasters:
        return _batch(forecasters, history, value_name)
    forecaster, series = forecasters[None], history.get(None)
    lines = forecaster.lines()
    with new_figure(7.0 if lines else 4.4) as figure:
        axes = figure.add_subplot(2 if lines else 1, 1, 1)
        _panel(axes, forecaster, series, MAX_LABELS)
        found = count_of(len(lines), "line") if lines else "no cycle stands out from the noise"
        axes.set_title(f"{value_name}: {found}")
        if lines:
            draw_fold(figure.add_subplot(2, 1, 2), forecaster, series)
        figure.align_ylabels()
        legend(figure)
    return figure


def _batch(forecasters: Mapping[Id, Forecaster], history: Mapping[Id, Series], value_name: str) -> Figure:
    """The periodogram of each of the first series, and beside it the fold."""
    ids = list(forecasters)[:MAX_PANELS]
    columns = 2 if len(ids) <= 5 else 4
    rows = -(-2 * len(ids) // columns)
    with new_figure(0.9 + 2.0 * rows) as figure:
        for place, id in enumerate(ids):
            forecaster = forecasters[id]
            titles = {figure.add_subplot(rows, columns, 2 * place + 1): name(str(id), 90 // columns)}
            _panel(figure.axes[-1], forecaster, history.get(id), 1)
            if lines := forecaster.lines():
                draw_fold(
                    fold := figure.add_subplot(rows, columns, 2 * place + 2), forecaster, history.get(id)
                )
                titles[fold] = f"folded at {words.period(lines[0].fundamental, forecaster.timeline)}"
            for axes, title in titles.items():
                axes.set(xlabel="", ylabel="")
                axes.set_title(title, fontsize=9.5)
                axes.tick_params(labelsize=8)
        rest = f" ({len(ids)} of {len(forecasters):,} series)" if len(forecasters) > len(ids) else ""
        figure.suptitle(f"{value_name}: amplitude against period{rest}", x=0.01, ha="left", fontsize=11)
        legend(figure)
    return figure


def _panel(axes: Axes, forecaster: Forecaster, series: Series | None, labels: int) -> None:
    lines = [line for line in forecaster.lines() if line.amplitude > 0]
    heights = [line.amplitude for line in lines]
    axes.set(xscale="log", yscale="log", ylabel="amplitude", xmargin=0.03 if series else 0.1)
    if series is not None:
        heights += _periodogram(axes, forecaster, series)
    top = max(heights, default=0) or 1.0
    bottom = max(min(heights, default=0) / 4, top * 1e-6)
    axes.set_ylim(bottom, top * (top / bottom) ** 0.15)
    if lines:
        periods, amplitudes = [line.period for line in lines], [line.amplitude for line in lines]
        if series is None:
            axes.vlines(periods, bottom, amplitudes, color=BLUE, linewidth=0.8)
        axes.plot(
            periods, amplitudes, "o", color=BLUE, markersize=4 if len(lines) < 40 else 2.5, label="line"
        )
    _ticks(axes, forecaster.timeline)
    _label(axes, lines, forecaster.timeline, labels)


def _periodogram(axes: Axes, forecaster: Forecaster, series: Series) -> list[float]:
    """Draw the tallest value in each pixel column. Returns the heights that must be in view."""
    scan = periodogram_of(forecaster, series)
    if not len(scan.frequency) or not scan.raw.any():
        return []
    edges = np.geomspace(scan.frequency[scan.frequency > 0][0], scan.frequency[-1], BINS, endpoint=False)
    starts = np.unique(np.searchsorted(scan.frequency, edges))
    period, amplitude = 1 / scan.frequency[starts], np.maximum.reduceat(scan.clean, starts)
    raw = np.maximum.reduceat(scan.raw, starts)
    # A pixel's threshold is that of the frequency in it that comes nearest to being a line.
    threshold = amplitude / np.maximum.reduceat(scan.clean / (scan.threshold + 1e-300), starts).clip(1e-300)
    axes.plot(period, raw, color=PALE, linewidth=0.7, label="with aliases and side lobes")
    axes.plot(period, amplitude, color=GREY, linewidth=0.7, label="periodogram")
    axes.plot(period, scan.noise[starts], color=INK, linewidth=1, label="noise level")
    axes.plot(period, threshold, color=RED, linewidth=0.8, label="threshold")
    return [float(raw.max()), float(np.median(threshold)), float(scan.noise.min())]


def _ticks(axes: Axes, timeline: Timeline) -> None:
    from matplotlib import ticker

    for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
        axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: words.number(value)))
        axis.set_minor_locator(ticker.NullLocator())
    days_per_unit, (low, high) = timeline.axis.days_per_unit, axes.get_xlim()
    axes.set_xlabel("period" if days_per_unit else f"period, in units of {name(timeline.reading.time_name)}")
    if days_per_unit:
        ticks = [days / days_per_unit for days in TICK_DAYS if low <= days / days_per_unit <= high]
        if len(ticks) > 1:
            room = round(14 * share_of_page(axes))
            axes.set_xticks(ticks[:: -(-len(ticks) // room)])
        axes.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: words.period(value, timeline)))


def _label(axes: Axes, lines: list[Line], timeline: Timeline, most: int) -> None:
    """Name the largest lines, skipping any whose label would touch an earlier label or a taller line."""
    to_panel = axes.transScale + axes.transLimits
    spots = [to_panel.transform((line.period, line.amplitude)) for line in lines]
    placed: list[np.ndarray] = []
    for rank, (line, spot) in enumerate(zip(lines, spots, strict=True)):
        is_under_taller = any(abs(spot[0] - other[0]) < LABEL_WIDTH / 3 for other in spots[:rank])
        touches = any((np.abs(spot - other) < (LABEL_WIDTH, LABEL_HEIGHT)).all() for other in placed)
        if len(placed) == most or is_under_taller or touches or spot[1] < 0:
            continue
        placed.append(spot)
        text = words.period(line.period, timeline)
        axes.annotate(
            f"{line.label}\n{text}" if line.label and most > 1 else text,
            (line.period, line.amplitude),
            xytext=(0, 5),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            color=BLUE,
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5},
        )
