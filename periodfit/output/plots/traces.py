"""Series and bands against time, thinned to what the pixels can show."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints, Rows
from periodfit.output.plots.canvas import BLUE, INK, ORANGE, RED, name, share_of_page
from periodfit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BINS = 1500
MAX_DOTS = 20_000
MOST_CYCLES = 100
GAP_STEPS = 6
"""A line is broken across a gap this many times the usual spacing: longer than a long weekend."""
DATE_FORMATS: dict[str, Any] = {
    "formats": ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"],
    "zero_formats": ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"],
    "offset_formats": ["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y %H:%M"],
}
"""For ticks that are years, months, days, hours, minutes or seconds apart."""
Window = tuple[float, float]


@dataclass(frozen=True)
class Trace:
    """Values against ascending positions on the time axis."""

    x: Floats
    y: Floats

    def __getitem__(self, rows: Rows) -> Trace:
        return Trace(self.x[rows], self.y[rows])

    def within(self, window: Window | None) -> Trace:
        if window is None:
            return self
        return self[np.searchsorted(self.x, window[0]) : np.searchsorted(self.x, window[1], "right")]

    def bins(self) -> Ints:
        """The first row of each pixel column that has any."""
        edges = np.linspace(self.x[0], self.x[-1], BINS, endpoint=False)
        return np.unique(np.searchsorted(self.x, edges))

    def thinned(self) -> Trace:
        """Each pixel column's extremes, which look the same as all its rows."""
        if len(self.x) <= 4 * BINS:
            return self
        starts = self.bins()
        extremes = np.c_[np.minimum.reduceat(self.y, starts), np.maximum.reduceat(self.y, starts)]
        return Trace(np.repeat(self.x[starts], 2), extremes.ravel())


def positions(stamps: Any) -> Floats:
    """Numbers as they are, and dates as matplotlib's days."""
    if not isinstance(stamps, pd.DatetimeIndex):
        return np.asarray(stamps, float)
    instants = stamps if stamps.tz is None else stamps.tz_convert(None)
    return (instants.to_numpy() - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def time_axis(axes: Axes, timeline: Timeline) -> None:
    if not timeline.dated:
        axes.set_xlabel(name(timeline.reading.time_name))
        axes.locator_params(axis="x", nbins="auto")
        return
    from matplotlib import dates

    most = max(5, round(12 * share_of_page(axes)))
    locator = dates.AutoDateLocator(timeline.zone, minticks=max(2, most // 3), maxticks=most)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, timeline.zone, **DATE_FORMATS))


def line(axes: Axes, trace: Trace, color: str = BLUE, **style: Any) -> None:
    if not len(trace.x):
        return
    shown = trace.thinned()
    steps = np.diff(np.unique(shown.x))
    gaps = np.diff(shown.x) > GAP_STEPS * np.median(steps) if len(steps) else np.zeros(len(shown.x) - 1, bool)
    breaks = np.flatnonzero(gaps) + 1
    x, y = np.insert(shown.x, breaks, np.nan), np.insert(shown.y, breaks, np.nan)
    (drawn,) = axes.plot(x, y, color=color, **style)
    share = share_of_page(axes) * np.ptp(trace.x) / (axes.dataLim.width or 1)
    crowding = len(trace.x) / (share or 1)
    drawn.set_linewidth(1.5 if crowding < 300 else 1.0 if crowding < 1500 else 0.7)
    alone = np.r_[True, gaps] & np.r_[gaps, True]
    axes.plot(shown.x[alone], shown.y[alone], ".", color=color, markersize=3)


def dots(axes: Axes, trace: Trace, color: str = INK, **style: Any) -> None:
    count = len(trace.x)
    size, alpha = (5, 0.9) if count < 150 else (3.5, 0.7) if count < 1500 else (2, 0.3)
    every = slice(None, None, count // MAX_DOTS + 1)
    style = {"markersize": size, "alpha": alpha, "markeredgewidth": 0, "rasterized": count > 1500} | style
    axes.plot(trace.x[every], trace.y[every], "o", color=color, **style)


def observed(
    axes: Axes, trace: Trace, timeline: Timeline, color: str = INK, label: str = "observed", **style: Any
) -> None:
    """Irregular rows are dots, because a line between them would invent a shape."""
    if not len(trace.x):
        return
    draw = line if timeline.cadence.regular or len(trace.x) > MAX_DOTS else dots
    draw(axes, trace, color, label=label, **style)


def fitted(axes: Axes, trace: Trace, is_curve: bool) -> None:
    """Cycles too dense to be seen would only paint over the data, so their running mean is drawn."""
    rises = np.count_nonzero(np.diff(trace.y > trace.y.mean())) / 2 if len(trace.x) else 0
    if rises > MOST_CYCLES * share_of_page(axes) and is_curve:
        edges = np.linspace(trace.x[0], trace.x[-1], BINS + 1)
        kernel = np.hanning(max(round(6 * BINS / rises), BINS // 20) | 1)
        sums, counts = (
            np.convolve(np.histogram(trace.x, edges, weights=y)[0], kernel, "same") for y in (trace.y, None)
        )
        level = Trace((edges[1:] + edges[:-1]) / 2, sums / np.where(counts, counts, np.nan))
        axes.plot(level.x, level.y, color=ORANGE, linewidth=1.5, label="fitted", zorder=2.5)
    elif len(trace.x):
        draw = line if is_curve or len(trace.x) > MAX_DOTS else dots
        draw(axes, trace, ORANGE, label="fitted", alpha=0.75, zorder=2.5)


def set_aside(axes: Axes, trace: Trace) -> None:
    if len(trace.x):
        shown, size = trace[:: len(trace.x) // BINS + 1], 5 if len(trace.x) < 100 else 2.5
        axes.plot(shown.x, shown.y, "x", color=RED, markersize=size, label="set aside", zorder=2.8)


def band(axes: Axes, lower: Trace, upper: Trace, alpha: float, label: str) -> None:
    x, low, high = lower.x, lower.y, upper.y
    if len(x) > 2 * BINS:
        starts = lower.bins()
        x, low, high = x[starts], np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
    if len(x) == 1:
        axes.vlines(x, low, high, color=BLUE, alpha=alpha, linewidth=6, label=label)
    else:
        axes.fill_between(x, low, high, color=BLUE, alpha=alpha, linewidth=0, label=label)


def frame_values(axes: Axes, data: Trace, *always: Floats) -> None:
    """Keep a few wild values from flattening the rest: they become arrowheads at the edge."""
    if not len(data.y):
        return
    low, high = np.quantile(data.y, [0.01, 0.99])
    tame = (low - 1.5 * (high - low) <= data.y) & (data.y <= high + 1.5 * (high - low))
    if tame.all() or low == high:
        return
    shown = np.concatenate([data.y[tame], *always])
    margin = 0.05 * np.ptp(shown)
    bottom, top = shown.min() - margin, shown.max() + margin
    axes.set_ylim(bottom, top)
    for rows, edge, marker in ((data.y < bottom, bottom, "v"), (data.y > top, top, "^")):
        heights = np.full(rows.sum(), edge)
        axes.plot(data.x[rows], heights, marker, color=INK, markersize=4, clip_on=False, in_layout=False)
