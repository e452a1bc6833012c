"""A fitted series' lines, cycles and periodogram, as tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.errors import DataError
from periodfit.core.protocol import Progress
from periodfit.core.threads import one_thread
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.table import Table
from periodfit.reading.series import Series

if TYPE_CHECKING:
    from periodfit.sine.detect.periodogram import Periodogram


def line_table(id: Id, forecaster: Forecaster) -> Table:
    lines, timeline = forecaster.lines(), forecaster.timeline
    columns: dict[str, Any] = {
        **_numbers(lines, "period", "period_error"),
        "unit": [timeline.unit] * len(lines),
        "frequency": 1 / _column(lines, "period"),
        **_numbers(lines, "amplitude", "amplitude_error", "phase"),
        "peak_time": timeline.stamps_at(_column(lines, "peak_time")),
        **_numbers(lines, "snr", "false_alarm", "fundamental", "rival_period"),
        "label": [line.label for line in lines],
        **_numbers(lines, "phase_error", "greenwich_phase", "probability"),
    }
    return Table(columns, timeline, id)


def cycle_table(id: Id, forecaster: Forecaster) -> Table:
    lines, timeline = forecaster.lines(), forecaster.timeline
    if lines and not any(line.waveform for line in lines):
        raise DataError(
            f"{forecaster.name}: holds only lines, not whole cycles: fit again with the default solver"
        )
    described = sorted(
        ((line.waveform, line) for line in lines if line.waveform), key=lambda pair: -pair[0].swing
    )
    shapes = [shape for shape, _ in described]
    members = [[line for line in lines if line.cycle == first.cycle] for _, first in described]
    columns: dict[str, Any] = {
        "period": np.array([shape.change.last if shape.change else shape.period for shape in shapes]),
        "period_error": np.array([s.change.last_error if s.change else s.period_error for s in shapes]),
        "unit": [timeline.unit] * len(shapes),
        **_numbers(shapes, "mean", "swing"),
        "peak_time": timeline.stamps_at(_column(shapes, "peak_time")),
        "peak_time_error": _column(shapes, "peak_time_error"),
        "trough_time": timeline.stamps_at(_column(shapes, "trough_time")),
        "lines": np.array(list(map(len, members)), np.int64),
        "residual_rms": _column(shapes, "residual_rms"),
        "false_alarm": np.array([min(line.false_alarm for line in own) for own in members], float),
        "probability": _column([first for _, first in described], "probability"),
        "rival_period": _column(shapes, "rival_period"),
        "label": [shape.label for shape in shapes],
        "steady": np.array([not shape.change for shape in shapes], np.int64),
    }
    return Table(columns, timeline, id)


def periodogram_of(forecaster: Forecaster, series: Series) -> Periodogram:
    from periodfit.sine.detect.periodogram import periodogram  # SciPy's import is spared a saved model.

    with one_thread():
        return periodogram(series.observations(), forecaster.settings)


def periodogram_table(id: Id, item: tuple[Forecaster, Series], progress: Progress) -> Table:
    """In units of variance: a line of amplitude A has the power A² / 2."""
    found = periodogram_of(*item)
    columns = {
        "frequency": found.frequency,
        "period": 1 / found.frequency,
        "power": found.raw**2 / 2,
        "noise": found.noise**2 / 2,
        "threshold": (found.threshold + found.leakage) ** 2 / 2,
    }
    return Table(columns, item[0].timeline, id)


def _column(rows: Sequence[object], name: str) -> Floats:
    return np.array([getattr(row, name) for row in rows], dtype=float)


def _numbers(rows: Sequence[object], *names: str) -> dict[str, Floats]:
    return {name: _column(rows, name) for name in names}
