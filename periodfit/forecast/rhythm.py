"""One cycle of a fitted series, followed through its record, as a table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.errors import DataError
from periodfit.core.observations import Observations
from periodfit.core.options import Span
from periodfit.core.protocol import Progress
from periodfit.core.threads import one_thread
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.recipe import named_period
from periodfit.forecast.table import Table
from periodfit.reading.series import Series
from periodfit.rhythm.following import NEAR, Rhythm, fastest, follow

FEWEST_CYCLES, FEWEST_ROWS, FEWEST_PER_CYCLE = 2, 12, 2.5


@dataclass(frozen=True)
class Followed:
    series: Series
    rows: Observations
    """Those of the series, without their known effects."""
    rhythm: Rhythm

    def table(self, id: Id) -> Table:
        rhythm, timeline = self.rhythm, self.series.timeline
        columns = {
            "time": timeline.stamps_at(rhythm.time),
            "period": rhythm.period,
            "period_error": rhythm.period_error,
            "unit": [timeline.unit] * len(rhythm.time),
            "amplitude": rhythm.amplitude,
            "amplitude_error": rhythm.amplitude_error,
            "phase": 360 * (rhythm.turns % 1),
            "level": rhythm.level,
        }
        return Table(columns, timeline, id)


def followed(wanted: Span | None, id: Id, item: tuple[Forecaster, Series], progress: Progress) -> Followed:
    forecaster, series = item
    rows = forecaster.causal("rhythm").ordinary(series.observations())
    period, elapsed = _period(forecaster, wanted), rows.times.elapsed
    if len(np.unique(elapsed)) < FEWEST_ROWS or (period and FEWEST_CYCLES * period > np.ptp(elapsed)):
        raise DataError(
            f"{series.name}: is too short: a rhythm needs {FEWEST_CYCLES} cycles and {FEWEST_ROWS} times"
        )
    if period and series.timeline.cadence.regular and period * fastest(elapsed) < FEWEST_PER_CYCLE / 2:
        raise DataError(f"{series.name}: has too few rows in each cycle to follow it")
    with one_thread():
        orders = (
            round(line.fundamental / line.period) for line in forecaster.lines() if line.fundamental == period
        )
        rhythm = follow(rows, period, next(orders, 1))
    if rhythm is None:
        raise DataError(f"{series.name}: has no cycle that stands out from the noise; name one with --period")
    return Followed(series, rows, rhythm)


def main_period(forecaster: Forecaster) -> float | None:
    """Return that of the cycle with the largest swing."""
    shapes = [line.waveform for line in forecaster.lines() if line.waveform]
    return max(shapes, key=lambda shape: shape.swing).period if shapes else None


def _period(forecaster: Forecaster, wanted: Span | None) -> float | None:
    if wanted is None:
        return main_period(forecaster)
    stated = named_period(wanted, forecaster.timeline, "--period")
    distances = {line.fundamental: abs(np.log(line.fundamental / stated)) for line in forecaster.lines()}
    distances.setdefault(stated, np.log(NEAR))
    return min(distances, key=distances.__getitem__)
