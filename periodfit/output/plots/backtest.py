"""Each model's forecasts over what really happened, and its error against lead time."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.forecast.backtest import Backtest
from periodfit.forecast.batch import Id
from periodfit.output import words
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import (
    GREY,
    PALETTE,
    legend,
    new_figure,
    small_multiples,
    value_title,
)
from periodfit.output.plots.traces import Trace
from periodfit.reading.series import count_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LEAD_BINS = 12


def draw_backtest(results: Mapping[Id, Backtest]) -> Figure:
    value_name = value_title(result.series.value_name for result in results.values())
    if None not in results:
        title = f"{value_name}: mean absolute error against rows ahead"
        return small_multiples(list(results), title, lambda axes, id: _errors(axes, results[id]))
    result = results[None]
    with new_figure(7.0) as figure:
        panels = figure.subplot_mosaic("AA;BC", height_ratios=[3, 2], width_ratios=[3, 2])
        _forecasts(panels["A"], result)
        panels["A"].set(
            title=f"{value_name}: forecasts from {count_of(len(result.folds), 'origin')}", ylabel=value_name
        )
        _errors(panels["B"], result)
        panels["B"].set(title="Error against lead time", xlabel="rows ahead", ylabel="mean absolute error")
        _ranking(panels["C"], result)
        legend(figure)
    return figure


def _centers(result: Backtest) -> dict[str, list[Floats]]:
    return {model: [fold.center for fold in folds] for model, folds in result.predictions.items()}


def _forecasts(axes: Axes, result: Backtest) -> None:
    series, folds = result.series, result.folds
    x, centers = traces.positions(series.stamps), _centers(result)
    first = max(0, folds[0].start - max((len(x) - folds[0].start) // 3, 12))
    past = Trace(x[first:], series.values[first:])
    draw = traces.line if series.timeline.cadence.regular else traces.dots
    draw(axes, past, GREY, label="observed")
    # Where folds overlap, each is drawn only up to the next origin.
    stops = [*(fold.start for fold in folds[1:]), len(x)]
    for rank, ((model, forecasts), color) in enumerate(zip(centers.items(), cycle(PALETTE))):
        for fold, stop, forecast in zip(folds, stops, forecasts, strict=True):
            shown = x[fold.start : min(fold.stop, stop)]
            draw(
                axes,
                Trace(shown, forecast[: len(shown)]),
                color,
                label=model,
                zorder=5 - rank / 100,
                alpha=0.85,
            )
    for fold in folds:
        axes.axvline(x[fold.start - 1], color=GREY, linestyle=":", linewidth=1)
    traces.frame_values(axes, past, *(forecast for model in centers.values() for forecast in model))
    traces.time_axis(axes, series.timeline)


def _errors(axes: Axes, result: Backtest) -> None:
    truth = result.truth()
    lead = np.concatenate([np.arange(fold.stop - fold.start) for fold in result.folds])
    count = min(LEAD_BINS, lead.max() + 1)
    bins = lead * count // (lead.max() + 1)
    sizes = np.bincount(bins)
    for (model, forecasts), color in zip(_centers(result).items(), cycle(PALETTE)):
        error = np.bincount(bins, np.abs(np.concatenate(forecasts) - truth)) / sizes
        axes.plot(np.bincount(bins, lead + 1) / sizes, error, ".-", color=color, label=model)
    axes.set_ylim(bottom=0)


def _ranking(axes: Axes, result: Backtest) -> None:
    models, errors = result.scores.columns["model"], result.scores.columns["mae"]
    bars = axes.barh(models, errors, height=0.6, color=[color for _, color in zip(models, cycle(PALETTE))])
    axes.bar_label(bars, [words.number(error, 3) for error in errors], padding=3)
    axes.set(title="Mean absolute error", xticks=[], xmargin=0.2)
    axes.invert_yaxis()
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
