"""The checked rows in their allowed range, with the abnormal ones marked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from periodfit.forecast.alerts.checking import Checked
from periodfit.forecast.batch import Id
from periodfit.output import alert_words
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import RED, legend, new_figure, small_multiples, value_title
from periodfit.output.plots.traces import Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_check(checked: Mapping[Id, Checked]) -> Figure:
    value_name = value_title(result.series.value_name for result in checked.values())
    title = f"{value_name}: {alert_words.abnormal_share(checked)}"
    if None not in checked:
        worst_first = sorted(checked, key=lambda id: -checked[id].abnormal.sum())
        return small_multiples(worst_first, title, lambda axes, id: _panel(axes, checked[id]))
    with new_figure(4.6) as figure:
        axes = figure.add_subplot(title=title, ylabel=value_name)
        _panel(axes, checked[None])
        legend(figure)
    return figure


def _panel(axes: Axes, checked: Checked) -> None:
    columns, timeline = checked.rows.columns, checked.rows.timeline
    x = traces.positions(columns["time"])
    traces.observed(axes, Trace(x, columns["value"]), timeline)
    traces.line(axes, Trace(x, columns["forecast"]), label="forecast")
    traces.band(axes, Trace(x, columns["lower"]), Trace(x, columns["upper"]), 0.16, "normal range of one row")
    if checked.abnormal.any():
        abnormal = Trace(x[checked.abnormal], columns["value"][checked.abnormal])
        traces.dots(axes, abnormal, RED, label="abnormal", alpha=1, zorder=4)
    traces.time_axis(axes, timeline)
