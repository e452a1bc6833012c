"""History, forecast and bands, with a close-up where the cycles are too dense to see."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.table import Table
from periodfit.forecast.totals import TotalBins, binned
from periodfit.output import cycles, words
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import (
    BLUE,
    GREY,
    INK,
    MAX_PANELS,
    legend,
    name,
    new_figure,
    small_multiples,
    value_title,
)
from periodfit.output.plots.components import Components, rises_of
from periodfit.output.plots.fold import is_magnitude
from periodfit.output.plots.hindsight import FittedPast
from periodfit.output.plots.traces import Trace, Window
from periodfit.reading.series import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LEGIBLE_CYCLES = 50
CLOSE_UP_CYCLES = 14
GRID_COLUMNS = 6
"""Which one, two or three panels in a row can share evenly."""
MAX_PATHS = 5
BAR_SHARE = 0.85
PANEL_PAST = 1.5
"""The past that a panel of a batch shows, in lengths of its forecast."""
PANEL_ROWS = 20
"""And in rows, at least."""


@dataclass(frozen=True)
class Scene:
    forecaster: Forecaster
    past: Trace
    future: dict[str, Trace]
    """The forecast table's columns, in time order."""
    hindsight: FittedPast
    has_totals: bool = False

    @classmethod
    def of(
        cls, forecaster: Forecaster, series: Series | None, tables: list[Table], total: TotalBins | None
    ) -> Scene:
        x = np.concatenate([traces.positions(table.columns["time"]) for table in tables])
        order = np.argsort(x, kind="stable")
        x = x[order]
        future = {
            column: Trace(x, np.concatenate([table.columns[column] for table in tables])[order])
            for column in list(tables[0].columns)[1:]
        }
        if series is not None and total:
            series = binned(series, total, like=tables[0].columns["time"])
        past = (
            Trace(x[:0], x[:0]) if series is None else Trace(traces.positions(series.stamps), series.values)
        )
        return cls(
            forecaster, past, future, FittedPast.of(forecaster, None if total else series, x[-1]), bool(total)
        )

    def draw(self, axes: Axes, window: Window | None = None) -> None:
        past, timeline = self.past.within(window), self.forecaster.timeline
        future = {column: trace.within(window) for column, trace in self.future.items()}
        if self.has_totals:
            self._draw_totals(axes, past, future)
            return
        if len(past.x):
            traces.observed(axes, past, timeline)
        actual = self.hindsight.draw(axes, window, timeline)
        for number, column in enumerate(
            [column for column in future if column.startswith("path_")][:MAX_PATHS]
        ):
            traces.line(axes, future[column], GREY, alpha=0.7, zorder=1.5, label=None if number else "paths")
        traces.line(axes, future["forecast"], label="forecast", zorder=3)
        levels = _levels(future)
        bounds = [(future[f"lower_{level}"], future[f"upper_{level}"]) for level in levels]
        for rank, (level, (lower, upper)) in enumerate(zip(levels, bounds, strict=True)):
            traces.band(axes, lower, upper, 0.22 / (1 + 0.7 * rank), f"{level} % band")
        traces.frame_values(
            axes, past, actual.y, future["forecast"].y, *(side.y for pair in bounds for side in pair)
        )
        traces.time_axis(axes, timeline)
        axes.set_ylabel(name(self.forecaster.value_name, 40))
        axes.yaxis.set_inverted(is_magnitude(timeline))

    def _draw_totals(self, axes: Axes, past: Trace, future: dict[str, Trace]) -> None:
        """A bar from the start of each bin, with the bands as whiskers."""
        x, heights = future["forecast"].x, future["forecast"].y
        steps = np.diff(np.r_[past.x, x])
        width = BAR_SHARE * (float(np.median(steps)) if len(steps) else 1.0)
        axes.bar(past.x, past.y, width, align="edge", color=GREY, label="observed")
        axes.bar(x, heights, width, align="edge", color=BLUE, alpha=0.6, label="forecast")
        for rank, level in enumerate(_levels(future)):
            low, high = (future[f"{side}_{level}"].y for side in ("lower", "upper"))
            axes.vlines(
                x + width / 2, low, high, GREY if rank else INK, zorder=3 - rank / 10, label=f"{level} % band"
            )
        traces.time_axis(axes, self.forecaster.timeline)
        axes.set_ylabel(name(self.forecaster.value_name, 40))

    def close_up(self) -> Window | None:
        """Some cycles at the forecast's start, if the whole is too crowded or the forecast too short."""
        x = self.future["forecast"].x
        if len(x) < 2 or x[0] == x[-1] or self.has_totals:
            return None
        start, end = np.concatenate([self.past.x[:1], x[:1]]).min(), x[-1]
        step, ahead = float(np.median(np.diff(np.unique(x)))), x[-1] - x[0]
        dense = [period for period in self._periods() if period * LEGIBLE_CYCLES < end - start]
        if dense:
            width = max(CLOSE_UP_CYCLES * dense[0], 40 * step)
            # A week of daily cycles shows both; a year of them would show neither.
            width = max([width, *(2.5 * period for period in dense if period < 10 * dense[0])])
        else:
            width = max(3 * ahead, 40 * step) if ahead < 0.08 * (end - start) else np.inf
        if width > 0.6 * (end - start):
            return None
        right = min(x[0] + (0.6 if len(self.past.within((x[0] - width, x[0])).x) else 1) * width, end)
        return right - width, right

    def recent(self) -> Window | None:
        """For a small panel: the forecast, after only as much of the past as it can be compared with."""
        x, past = self.future["forecast"].x, self.past.x
        if not len(past):
            return None
        end = min(x[0], past[-1])
        start = min(end - PANEL_PAST * (x[-1] - x[0]), past[max(np.searchsorted(past, end) - PANEL_ROWS, 0)])
        return start, x[-1]

    def _periods(self) -> list[float]:
        """The cycles that show, largest first. A model without a spectrum is judged by its forecast."""
        if lines := self.forecaster.lines():
            return [line.fundamental for line in lines if line.amplitude > lines[0].amplitude / 20]
        rises = rises_of(self.future["forecast"])
        return [float(np.median(np.diff(rises)))] if len(rises) > 2 else []

    def parts(self) -> dict[str, Trace]:
        return {column[5:]: trace for column, trace in self.future.items() if column.startswith("part_")}


def _levels(columns: Iterable[str]) -> list[str]:
    return sorted((column[6:] for column in columns if column.startswith("lower_")), key=float)


def draw_forecast(
    tables: Iterable[Table],
    forecasters: Mapping[Id, Forecaster],
    history: Mapping[Id, Series],
    total: TotalBins | None = None,
) -> Figure:
    chunks: dict[Id, list[Table]] = {}
    for table in tables:
        chunks.setdefault(table.id, []).append(table)
    scenes = {
        id: Scene.of(forecasters[id], history.get(id) or forecasters[id].rows or None, chunks[id], total)
        for id in list(chunks)[:MAX_PANELS]
    }
    forecaster = next(iter(scenes.values())).forecaster
    values = value_title(scene.forecaster.value_name for scene in scenes.values())
    title = f"{values}: {forecaster.entry.name} forecast" + (
        f" of the total in each {total.size}" if total else ""
    )
    if None in scenes:
        return _one_series(scenes[None], history.get(None), title)
    return small_multiples(list(chunks), title, lambda axes, id: scenes[id].draw(axes, scenes[id].recent()))


def _one_series(scene: Scene, series: Series | None, title: str) -> Figure:
    window, components = scene.close_up(), Components.of(scene.forecaster, series, scene.parts())
    main = [3.1, 2.6] if window else [4.0]
    heights = main + components.heights
    with new_figure(sum(heights) + 0.6) as figure:
        grid = figure.add_gridspec(len(heights), GRID_COLUMNS, height_ratios=heights)

        def add_axes(row: int, column: int = 0, columns: int = 1) -> Axes:
            width = GRID_COLUMNS // columns
            return figure.add_subplot(grid[row, column * width : (column + 1) * width])

        panels = list(map(add_axes, range(len(main))))
        scene.draw(panels[0])
        panels[0].set_title(title)
        panels[0].set_title(_cycles(scene.forecaster), loc="right", fontsize=9, color=GREY)
        if window:
            scene.draw(panels[1], window)
            panels[1].set_title("Close-up", fontsize=9.5)
            panels[0].axvspan(*window, facecolor="#8d959e22", edgecolor=GREY, linewidth=0.6, zorder=0.9)
        components.draw(lambda row, *place: add_axes(len(main) + row, *place))
        figure.align_ylabels()
        legend(figure)
    return figure


def _cycles(forecaster: Forecaster) -> str:
    if not forecaster.entry.has_spectrum:
        return ""
    families = cycles.families(forecaster.lines())
    periods = [words.period(family[0].fundamental, forecaster.timeline) for family in families[:3]]
    return f"{'main ' * (len(families) > 3)}cycles: {', '.join(periods)}" if periods else "no cycle found"
