"""Find the rows of new data that a fitted model did not expect."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from periodfit.core.arrays import Mask
from periodfit.core.errors import DataError, UsageError
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.table import Table, chunk_rows
from periodfit.reading.series import Series
from periodfit.reading.time_arguments import time_argument

ROUNDING = 1e-9
"""A band is at least this wide, relative to the values, so that exact data does not alarm on rounding."""
SMALLEST_TAIL = 1e-15
"""Below this, one minus the tail is one in floating point."""


@dataclass(frozen=True)
class Checked:
    """Every row that was checked, beside the range that was allowed for it."""

    series: Series
    rows: Table
    abnormal: Mask

    def alerts(self) -> Table:
        return self.rows[self.abnormal]


def tail_probability(false_alarm: float, rows: int) -> float:
    """Each side's share of the run's false-alarm chance. The sum bounds it however the rows correlate."""
    if not 0 < false_alarm < 1:
        raise UsageError(
            f"--false-alarm is a probability between 0 and 1, such as 0.001, not {false_alarm:g}"
        )
    return max(false_alarm / (2 * max(rows, 1)), SMALLEST_TAIL)


def recent(series: Series, start: object, last: object) -> Series | DataError:
    """The rows from the time `start` on, and within the duration `last` of the newest. Either may be None."""
    timeline, rows = series.timeline, np.ones(len(series), bool)
    if start is not None:
        rows &= (
            series.stamps >= time_argument(timeline.last, start, "--from", timeline.reading.date_order).start
        )
    if last is not None:
        elapsed = timeline.times(series.stamps).elapsed
        rows &= elapsed[-1] - elapsed < timeline.period(last, "--last") * (1 - 1e-6)
    if not rows.any():
        return DataError(f"{series.name}: has no rows at or after --from {start}")
    return series.only(rows)


def check(tail: float, id: Id, item: tuple[Forecaster, Series], progress: Progress) -> Checked:
    forecaster, series = item
    values = series.values
    center, lower, upper = np.empty((3, len(values)))
    for rows in chunk_rows(len(values)):
        chunk = series.only(rows)
        prediction = forecaster.predict_unlimited(chunk.stamps, chunk.regressors, (tail, 1 - tail))
        center[rows], (lower[rows], upper[rows]) = prediction.center, prediction.quantiles
    if series.errors is not None:
        reach = -NormalDist().inv_cdf(tail) * series.errors
        lower, upper = np.minimum(lower, center - reach), np.maximum(upper, center + reach)
    # A first frost is no fault: a value past a limit is judged by the band as it was without that limit.
    limits = forecaster.limits
    center[:] = limits.clip(center)
    lower = np.where(values < limits.low, lower, limits.clip(lower))
    upper = np.where(values > limits.high, upper, limits.clip(upper))
    slack = ROUNDING * np.abs(center).max()
    columns = {"time": series.stamps, "value": values, "forecast": center, "lower": lower, "upper": upper}
    return Checked(
        series, Table(columns, forecaster.timeline, id), (values < lower - slack) | (values > upper + slack)
    )
