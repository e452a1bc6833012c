"""A cycle over time: the rows, the scalogram with its ridge, the period, the amplitude and an actogram."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.forecast.batch import Id
from periodfit.output import words
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import BLUE, ORANGE, legend, name, new_figure, small_multiples, value_title
from periodfit.output.plots.traces import Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from periodfit.forecast.rhythm import Followed

PANELS: Any = [[left, "actogram"] for left in ("rows", "power", "period", "amplitude")]
MARGIN = 2.5
"""The factor by which the scalogram reaches beyond the ridge."""
VOICES = 24
MOST_LINES, MOST_PHASES = 120, 96
"""Of the actogram. More cycles share a line."""


def draw_rhythm(found: Mapping[Id, Followed]) -> Figure:
    title = f"{value_title(one.series.value_name for one in found.values())}: the cycle over time"
    if None not in found:
        return small_multiples(list(found), title, lambda axes, id: _draw_period(axes, found[id]))
    one = found[None]
    rhythm, timeline = one.rhythm, one.series.timeline
    with new_figure(8) as figure:
        axes = figure.subplot_mosaic(PANELS, width_ratios=[3, 1], height_ratios=[2, 3, 2, 2])
        traces.observed(
            axes["rows"], Trace(_positions(one, one.rows.times.elapsed), one.rows.values), timeline
        )
        axes["rows"].plot(*_broken(one, rhythm.level), color=ORANGE, label="level")
        axes["rows"].set(title=title, ylabel=name(one.series.value_name, 20))
        _draw_power(axes["power"], one)
        _draw_period(axes["period"], one)
        _draw_estimate(axes["amplitude"], one, rhythm.amplitude, rhythm.amplitude_error)
        axes["amplitude"].set(ylabel="amplitude", ylim=(0, None))
        for panel in ("rows", "power", "period"):
            axes[panel].sharex(axes["amplitude"])
            axes[panel].tick_params(labelbottom=False)
            axes[panel].set_xlabel("")
        _draw_actogram(axes["actogram"], one)
        figure.align_ylabels()
        legend(figure)
    return figure


def _positions(one: Followed, elapsed: Floats) -> Floats:
    return traces.positions(one.series.timeline.stamps_at(elapsed))


def _broken(one: Followed, values: Floats) -> tuple[Floats, Floats]:
    """Return a line with a break where times were left out."""
    steps = np.diff(one.rhythm.time)
    gaps = np.flatnonzero(steps > 1.5 * steps.min()) + 1
    return np.insert(_positions(one, one.rhythm.time), gaps, np.nan), np.insert(values, gaps, np.nan)


def _shown(one: Followed, periods: Floats) -> tuple[Floats, str]:
    """Return periods in a unit that suits them, or as frequencies, and the axis's label."""
    usual, timeline = float(np.median(one.rhythm.period)), one.series.timeline
    if rate := words.hertz(usual, timeline):
        return rate * usual / periods, "frequency (Hz)"
    unit, factor = words.unit_for(usual, timeline)
    return periods * factor, f"period ({unit})" if unit else "period"


def _draw_estimate(axes: Axes, one: Followed, values: Floats, errors: Floats) -> None:
    (x, lower), (_, upper) = _broken(one, values - 2 * errors), _broken(one, values + 2 * errors)
    axes.fill_between(x, lower, upper, color=BLUE, alpha=0.2, linewidth=0, label="two standard errors")
    axes.plot(*_broken(one, values), color=BLUE, label="local fit")
    traces.time_axis(axes, one.series.timeline)


def _draw_period(axes: Axes, one: Followed) -> None:
    values, label = _shown(one, one.rhythm.period)
    _draw_estimate(axes, one, values, values * one.rhythm.period_error / one.rhythm.period)
    axes.set_ylabel(label)


def _draw_power(axes: Axes, one: Followed) -> None:
    from matplotlib.ticker import LogLocator

    from periodfit.rhythm.following import fastest
    from periodfit.rhythm.scalogram import TIMES, Scalogram

    elapsed, period = one.rows.times.elapsed, one.rhythm.period
    span = np.ptp(elapsed)
    t, (shortest, longest) = (elapsed - elapsed[0]) / span, np.quantile(period, [0.01, 0.99])
    highest = min(MARGIN * span / shortest, max(fastest(t), 1.2 * span / shortest))
    found = Scalogram.of(t, one.rows.values, max(span / longest / MARGIN, 1), highest, VOICES)
    heights, label = _shown(one, span / found.frequencies)
    x = _positions(one, elapsed[0] + span * np.arange(TIMES) / TIMES)
    mesh = axes.pcolormesh(x, heights, np.sqrt(found.power), cmap="magma", shading="gouraud", rasterized=True)
    axes.plot(*_broken(one, _shown(one, period)[0]), color=BLUE, linewidth=1.2)
    axes.set(ylabel=label, yscale="log", ylim=(heights.min(), heights.max()))
    axes.yaxis.set_major_locator(
        LogLocator(subs=(1, 2, 3, 5) if heights.max() < 30 * heights.min() else (1, 3))
    )
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.grid(False)
    axes.figure.colorbar(mesh, cax=axes.inset_axes((1.01, 0, 0.02, 1)), label="wavelet amplitude")


def _draw_actogram(axes: Axes, one: Followed) -> None:
    """Each line holds two cycles, so that a drifting peak stays whole. One near a day keeps the clock."""
    rows, timeline, period = one.rows, one.series.timeline, float(np.median(one.rhythm.period))
    day = 1 / (timeline.axis.days_per_unit or np.inf)
    period = day if abs(period - day) < 0.15 * period else period
    turns = (rows.times.elapsed if rows.times.wall is None else rows.times.wall) / period
    turns += rows.axis.origin / period % 1
    turns -= np.floor(turns.min())
    cycles = int(turns.max()) + 1
    bins = [min(cycles, MOST_LINES), int(np.clip(len(rows) / cycles, 4, MOST_PHASES))]
    places = np.r_[turns // 1, turns // 1 - 1], np.r_[turns % 1, turns % 1 + 1] + 1e-9
    values = np.tile(rows.values - np.interp(rows.times.elapsed, one.rhythm.time, one.rhythm.level), 2)
    sums, counts = (
        np.histogram2d(*places, [bins[0], 2 * bins[1]], [(0, cycles), (0, 2)], weights=each)[0]
        for each in (values, None)
    )
    means = np.ma.divide(sums, counts)
    low, high = np.quantile(means.compressed(), [0.01, 0.99])
    axes.imshow(
        means, "Blues", vmin=low, vmax=high, aspect="auto", extent=(0, 2, cycles, 0), interpolation="nearest"
    )
    axes.set(xlabel="cycles", ylabel="cycles from the start", xticks=[0, 0.5, 1, 1.5, 2])
    axes.set_title(f"Stacked at {words.period(period, timeline)}", fontsize=9.5)
    axes.yaxis.tick_right()
    axes.yaxis.set_label_position("right")
    axes.grid(False)
