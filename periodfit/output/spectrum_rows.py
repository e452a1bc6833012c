"""The rows of a spectrum as a person reads them: each cycle's lines together, and no digit past the error."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from periodfit.forecast.table import Table
from periodfit.output import words
from periodfit.output.text import number
from periodfit.timeline.timeline import Timeline

Cells = dict[str, Any]


def line_rows(table: Table) -> Iterator[dict[str, str]]:
    cycles: dict[str, list[Cells]] = {}
    for cells in _cells(table):
        cycles.setdefault(f"{cells['fundamental']:.9g}", []).append(cells)
    for lines in cycles.values():
        first = lines[0]
        error = first["period_error"] * first["fundamental"] / first["period"]
        heading = words.measured_period(first["fundamental"], error, table.timeline)
        for cells in lines:
            is_first, order = cells is first, round(cells["fundamental"] / cells["period"])
            notes = [cells["label"], *(_doubts(cells, table.timeline) if is_first else ())]
            yield {
                "cycle": heading if is_first else "",
                "harmonic": str(order) if order > 1 or len(lines) > 1 else "",
                "amplitude": words.measured(cells["amplitude"], cells["amplitude_error"]),
                "peak": words.peak(cells["peak_time"], cells["period"], table.timeline),
                "Greenwich phase": ""
                if np.isnan(cells["greenwich_phase"])
                else f"{cells['greenwich_phase']:.1f}°",
                "snr": number(cells["snr"], 3) if cells["snr"] < 1e6 else f"{cells['snr']:.0e}",
                "note": ", ".join(filter(None, notes)),
            }


def cycle_rows(table: Table) -> Iterator[dict[str, str]]:
    timeline = table.timeline
    for cells in _cells(table):
        changed = "" if cells["steady"] else "changed"
        yield {
            "cycle": words.measured_period(cells["period"], cells["period_error"], timeline),
            "mean": number(cells["mean"], 4),
            "swing": number(cells["swing"], 3),
            "peak": words.peak(cells["peak_time"], cells["period"], timeline),
            "trough": words.peak(cells["trough_time"], cells["period"], timeline),
            "lines": str(cells["lines"]),
            "note": ", ".join(filter(None, [cells["label"], changed, *_doubts(cells, timeline)])),
        }


def _cells(table: Table) -> Iterator[Cells]:
    return ({name: column[row] for name, column in table.columns.items()} for row in range(len(table)))


def _doubts(cells: Cells, timeline: Timeline) -> list[str]:
    doubts = [f"{cells['probability']:.0%} sure"] if cells["probability"] < 0.985 else []
    if not np.isnan(cells["rival_period"]):
        whole = cells["fundamental" if "fundamental" in cells else "period"]
        unit, factor = words.unit_for(whole, timeline)
        doubts.append(f"or {cells['rival_period'] * whole / cells['period'] * factor:.6g} {unit}".strip())
    return doubts
