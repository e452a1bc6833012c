"""The verdict on each new row: by the scan if the model keeps its past, and otherwise by its bands."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.core.protocol import CausalModel, Prediction
from periodfit.forecast.alerts.errors import Errors
from periodfit.forecast.alerts.kinds import HIGH, LOW, NORMAL
from periodfit.forecast.alerts.rows import ROUNDING, joined
from periodfit.forecast.alerts.scan import scan
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.limits import Limits
from periodfit.forecast.table import Table, chunk_rows
from periodfit.reading.series import Series


@dataclass(frozen=True)
class Checked:
    """Every row that was checked, beside the range that was allowed for it alone."""

    series: Series
    rows: Table
    kinds: Ints
    incidents: Table | None = None
    """If they were asked for."""

    @property
    def abnormal(self) -> Mask:
        return self.kinds != NORMAL

    def report(self) -> Table:
        return self.rows[self.abnormal] if self.incidents is None else self.incidents


def check(forecaster: Forecaster, series: Series, chance: float, id: Id = None) -> Checked:
    """`chance` is each row's share of the run's false-alarm chance."""
    model, values = forecaster.model, series.values
    prediction = _predicted(forecaster, series, [chance / 2, 1 - chance / 2, 0.1, 0.9])
    ends, found = prediction.quantiles[:2], None
    if isinstance(model, CausalModel) and len(series):
        found = joined(model, series.observations(), prediction)
    if found:
        errors = Errors(found.rows, chance * found.rows.count).without_long_incidents()
        ends[:, found.places] = values[found.places] + found.gains * errors.margins()
    center, lower, upper = _limited(forecaster.limits, series, chance, prediction.center, *ends)
    slack = ROUNDING * np.abs(center).max(initial=0)
    kinds = np.select([values < lower - slack, values > upper + slack], [LOW, HIGH], NORMAL)
    if found:
        kinds[found.places] = scan(errors, kinds[found.places])
    columns = {"time": series.stamps, "value": values, "forecast": center, "lower": lower, "upper": upper}
    return Checked(series, Table(columns, forecaster.timeline, id), kinds)


def _limited(
    limits: Limits, series: Series, chance: float, center: Floats, lower: Floats, upper: Floats
) -> tuple[Floats, Floats, Floats]:
    """With room for each row's stated error, and held within the quantity's limits."""
    reach = 0 if series.errors is None else -NormalDist().inv_cdf(chance / 2) * series.errors
    lower, upper = np.minimum(lower, center - reach), np.maximum(upper, center + reach)
    # A first frost is no fault: a value past a limit is judged by the range as it was without that limit.
    lower = np.where(series.values < limits.low, lower, limits.clip(lower))
    upper = np.where(series.values > limits.high, upper, limits.clip(upper))
    return limits.clip(center), lower, upper


def _predicted(forecaster: Forecaster, series: Series, probabilities: list[float]) -> Prediction:
    table, parts = np.empty((2 + len(probabilities), len(series))), isinstance(forecaster.model, CausalModel)
    for rows in chunk_rows(len(series)) if len(series) else ():
        chunk = series.only(rows)
        one = forecaster.predict_unlimited(chunk.stamps, chunk.regressors, probabilities, parts)
        table[:, rows] = [one.center, one.parts.get("trend", one.center), *one.quantiles]
    return Prediction(table[0], table[2:], {"trend": table[1]})
