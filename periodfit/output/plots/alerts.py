"""The checked rows in their normal range, after the days before them and with the abnormal ones marked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from periodfit.forecast.alerts.checking import Checked
from periodfit.forecast.batch import Id
from periodfit.output import alert_words
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import GREY, RED, legend, new_figure, small_multiples, value_title
from periodfit.output.plots.traces import Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WEEK, FEWEST_ROWS = 7, 60


def draw_check(checked: Mapping[Id, Checked]) -> Figure:
    value_name = value_title(result.series.value_name for result in checked.values())
    title = f"{value_name}: {alert_words.abnormal_share(checked)}"
    if None not in checked:
        worst_first = sorted(checked, key=lambda id: -checked[id].verdicts.abnormal.sum())
        return small_multiples(worst_first, title, lambda axes, id: _panel(axes, checked[id]))
    with new_figure(4.6) as figure:
        axes = figure.add_subplot(title=title, ylabel=value_name)
        _panel(axes, checked[None])
        legend(figure)
    return figure


def _panel(axes: Axes, checked: Checked) -> None:
    series, verdicts, timeline = checked.series, checked.verdicts, checked.series.timeline
    x, before = (
        traces.positions(series.stamps),
        Trace(traces.positions(checked.before.stamps), checked.before.values),
    )
    if len(x):
        # A week shows the weekday's shape, and a slower series needs some rows at least.
        recent = before.x > x[0] - max(WEEK * timeline.dated, np.ptp(x))
        traces.observed(axes, before[-max(int(recent.sum()), FEWEST_ROWS) :], timeline, GREY, "before")
    traces.observed(axes, Trace(x, series.values), timeline)
    traces.line(axes, Trace(x, checked.forecast), label="forecast")
    traces.band(axes, Trace(x, verdicts.ends[0]), Trace(x, verdicts.ends[1]), 0.16, "normal range of one row")
    if verdicts.abnormal.any():
        abnormal = Trace(x, series.values)[verdicts.abnormal]
        traces.dots(axes, abnormal, RED, label="abnormal", alpha=1, zorder=4)
    traces.time_axis(axes, timeline)
