"""The data under its fitted past, above the residual and the parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from periodfit.forecast.table import Table
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import INK, legend, name, new_figure, small_multiples, value_title
from periodfit.output.plots.fold import is_magnitude
from periodfit.output.plots.traces import Trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_PARTS = 5


def draw_decomposition(tables: Sequence[Table]) -> Figure:
    title = f"{value_title(table.timeline.reading.value_name for table in tables)}: fitted past"
    if tables[0].id is not None:
        by_id = {table.id: table for table in tables}
        return small_multiples(list(by_id), title, lambda axes, id: _draw_fit(axes, by_id[id]))
    table = tables[0]
    parts = [column for column in table.columns if column.startswith("part_")]
    parts = sorted(parts, key=lambda part: (part != "part_trend", -np.ptp(table.columns[part])))[:MAX_PARTS]
    heights = [3.0, 1.6] + [1.1] * len(parts)
    with new_figure(sum(heights) + 0.6) as figure:
        fit, residual, *others = figure.subplots(len(heights), height_ratios=heights, sharex=True)
        _draw_fit(fit, table)
        fit.set_title(title)
        _draw_rows(residual, table, "residual")
        residual.axhline(0, color=INK, linewidth=0.6)
        residual.set_title("Residual", fontsize=9.5)
        for axes, part in zip(others, parts, strict=True):
            traces.line(axes, _trace(table, part))
            axes.set_title(f"Part: {name(part.removeprefix('part_'))}", fontsize=9.5)
        fit.set_xlabel("")
        traces.time_axis(figure.axes[-1], table.timeline)
        figure.align_ylabels()
        legend(figure)
    return figure


def _trace(table: Table, column: str) -> Trace:
    return Trace(traces.positions(table.columns["time"]), table.columns[column])


def _draw_fit(axes: Axes, table: Table) -> None:
    rows, fitted = _draw_rows(axes, table, "value"), _trace(table, "fitted")
    traces.fitted(axes, fitted, table.timeline.cadence.regular)
    traces.frame_values(axes, rows, fitted.y)
    traces.time_axis(axes, table.timeline)
    axes.set_ylabel(name(table.timeline.reading.value_name, 40))
    axes.yaxis.set_inverted(is_magnitude(table.timeline))


def _draw_rows(axes: Axes, table: Table, column: str) -> Trace:
    rows = _trace(table, column)
    observed = rows[np.isfinite(rows.y)]
    traces.observed(axes, observed, table.timeline)
    traces.set_aside(axes, rows[table.columns["outlier"] > 0])
    return observed
