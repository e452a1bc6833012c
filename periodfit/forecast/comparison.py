"""Groups compared at one period, by the cosinor y = mean + a · cos(2πt/period) + b · sin(2πt/period).

The covariance of each fit allows for residuals that are correlated from row to row. Groups are independent,
and Welch's F test, with Satterthwaite's degrees of freedom, asks whether two have the same a and b.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import tau

import numpy as np
from scipy.signal import lfilter

from periodfit.core.arrays import TINY, Floats
from periodfit.core.errors import DataError, UsageError
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.rhythm import main_period
from periodfit.forecast.table import Table
from periodfit.reading.series import Series

TERMS = 3
WORST_CONDITION = 1e6


@dataclass(frozen=True)
class _Cosinor:
    coefficients: Floats
    covariance: Floats
    freedom: int

    @property
    def wave(self) -> complex:
        return complex(*self.coefficients[1:])

    def variance_along(self, direction: complex) -> float:
        unit = np.array([direction.real, direction.imag]) / (abs(direction) + TINY)
        return float(unit @ self.covariance[1:, 1:] @ unit)


def comparison_tables(forecasters: Mapping[Id, Forecaster], history: Mapping[Id, Series]) -> list[Table]:
    """Return a row for each group after the first, against the first."""
    first, *others = history
    if not others:
        raise UsageError("--compare needs two groups or more: name their column with --id")
    if first not in forecasters:
        raise DataError(
            f"{history[first].name}: could not be fitted, and the other groups are compared with it"
        )
    stated = forecasters[first].settings.periods
    if stated[1:]:
        raise UsageError("--compare takes one --period")
    if not (period := stated[0] if stated else main_period(forecasters[first])):
        raise DataError(f"{history[first].name}: has no cycle at which to compare; give --period")
    reference = _cosinor(forecasters[first], history[first], period)
    items = {id: history[id] for id in others if id in forecasters}
    fits = Workers().each(lambda id, series, progress: _cosinor(forecasters[id], series, period), items)
    return [Table(_differences(reference, fit, period), history[id].timeline, id) for id, fit in fits]


def _cosinor(forecaster: Forecaster, series: Series, period: float) -> _Cosinor:
    rows = forecaster.causal("--compare").ordinary(series.observations())
    clock = rows.times.elapsed if rows.times.wall is None else rows.times.wall
    angles = tau * ((rows.axis.origin + clock) / period % 1)
    weights = np.ones(len(rows)) if rows.errors is None else 1 / rows.errors
    design = np.c_[np.ones(len(rows)), np.cos(angles), np.sin(angles)] * weights[:, None]
    if len(rows) <= TERMS or np.linalg.cond(design) > WORST_CONDITION:
        raise DataError(f"{series.name}: has too few phases of the cycle to be compared")
    inverse = np.linalg.inv(design.T @ design)
    coefficients = inverse @ design.T @ (weights * rows.values)
    residual, freedom = weights * rows.values - design @ coefficients, len(rows) - TERMS
    correlation = max(residual[1:] @ residual[:-1] / (residual @ residual + TINY), 0)
    lagged = design.T @ (lfilter([1], [1, -correlation], design, axis=0) - design)
    extra = inverse @ (lagged + lagged.T) @ inverse
    # Red noise has little power at a fast cycle, but white noise may lie on top of it.
    extra[1:, 1:] *= np.trace(extra[1:, 1:]) > 0
    return _Cosinor(coefficients, (inverse + extra) * (residual @ residual + TINY) / freedom, freedom)


def _differences(first: _Cosinor, other: _Cosinor, period: float) -> dict[str, Floats]:
    both = first, other
    change, covariance = other.coefficients - first.coefficients, first.covariance + other.covariance
    shares = [np.trace(fit.covariance[1:, 1:]) / np.trace(covariance[1:, 1:]) for fit in both]
    freedom = 1 / sum(share**2 / fit.freedom for share, fit in zip(shares, both, strict=True))
    wald = change[1:] @ np.linalg.solve(covariance[1:, 1:], change[1:])
    turning = sum(fit.variance_along(1j * fit.wave) / (abs(fit.wave) ** 2 + TINY) for fit in both)
    row = {
        "period": period,
        "mean_difference": change[0],
        "mean_error": np.sqrt(covariance[0, 0]),
        "amplitude_difference": abs(other.wave) - abs(first.wave),
        "amplitude_error": np.sqrt(sum(fit.variance_along(fit.wave) for fit in both)),
        "peak_difference": period * np.angle(other.wave * first.wave.conjugate()) / tau,
        "peak_error": period * min(np.sqrt(turning) / tau, 0.5),
        "p_value": (1 + wald / freedom) ** (-freedom / 2),
    }
    return {name: np.array([value], float) for name, value in row.items()}
