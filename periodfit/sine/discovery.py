"""From raw values to the lines that stand: the search, repeated as outliers and growth come to light."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.forecast.protocol import DAYS_PER_YEAR, Floats, Mask, Observations, Progress
from periodfit.sine import robust
from periodfit.sine.fitted import gain
from periodfit.sine.growth import growth_exponent
from periodfit.sine.record import Record
from periodfit.sine.regression import Fit
from periodfit.sine.scatter import row_spreads
from periodfit.sine.search import Finding, Search
from periodfit.sine.slow import END, Slow, forecast_slow
from periodfit.sine.tuning import P

MOST_PASSES = 3


@dataclass(frozen=True)
class Scale:
    """The map between the data and the solver's values, in which cycles keep one size and spread is 1."""

    offset: float
    unit: float
    level: Floats | float = 0.0
    gain: Floats | float = 1.0
    exponent: float = 0.0

    def inward(self, values: Floats) -> Floats:
        if self.exponent:
            values = self.level + (values - self.level) / self.gain
        return (values - self.offset) / self.unit

    def outward(self, values: Floats) -> Floats:
        values = values * self.unit + self.offset
        return self.level + (values - self.level) * self.gain if self.exponent else values


@dataclass(frozen=True)
class Discovery:
    finding: Finding
    required: list
    scale: Scale
    values: Floats
    """The solver's values, with outliers replaced by the model's."""
    outliers: Mask


def trend_of(fit: Fit) -> Floats:
    return fit.coefficients[0] + fit.coefficients[1] * fit.system.record.t


def slow_part(fit: Fit, deseasonalised: Floats) -> Slow:
    """Of values in the data's unit."""
    record = fit.system.record
    years = record.days and record.days / DAYS_PER_YEAR
    searched = years and record.lowest <= years <= record.highest
    unproved = not any(abs(f - (years or 0)) < 0.6 for f in fit.lattice.frequencies)
    seasonal = bool(years and searched and 0.12 < years < len(record.blocks) / 5 and unproved)
    return forecast_slow(record.t, record.blocks, deseasonalised, years, seasonal)


def discover(record: Record, observations: Observations, progress: Progress) -> Discovery:
    raw = observations.values
    # A holiday or an extreme regressor may explain a row that would otherwise look wild.
    exempt = (np.abs(record.columns[2:]) > 3).any(axis=0)
    exempt |= record.columns[2 + len(record.frame.regressors) :].any(axis=0)
    cleaned = robust.screened(raw, exempt)
    size = float(np.abs(cleaned).max()) or 1.0
    scale = Scale(float(np.median(robust.thinned(cleaned))), float((cleaned / size).std() * size) or size)
    values = scale.inward(cleaned)
    errors = None if observations.errors is None else observations.errors / scale.unit
    search = Search(record, values, errors, size / scale.unit)
    finding = search.run(values, progress)
    for remaining in reversed(range(MOST_PASSES)):
        fit = finding.fit
        cycles = values - fit.residual - trend_of(fit)
        modelled = values - fit.residual
        rows = robust.Surroundings(scale.inward(raw) - modelled)
        spreads = row_spreads(cycles, robust.Surroundings(fit.residual).scatter)
        wild = robust.outliers(fit, rows.excursions, np.maximum(spreads, 1e-10), exempt | (spreads == 0))
        cleaned = np.where(wild, scale.outward(modelled + rows.usual), raw)
        if P.gain and cleaned.min() >= 0:
            scale = _with_growth(scale, fit, cycles, cleaned)
        values, before = scale.inward(cleaned), values
        change = values - before
        if not remaining or change @ fit.system.noise.solve(change) < 0.1 * fit.misfit:
            break
        finding = search.run(values, progress, fit)
    return Discovery(finding, search.catalogue.required, scale, values, wild)


def _with_growth(scale: Scale, fit: Fit, cycles: Floats, cleaned: Floats) -> Scale:
    record = fit.system.record
    deseasonalised = cleaned - cycles * (scale.unit * scale.gain)
    means = record.blocks.means(deseasonalised)
    if means.min() <= 0 or means.max() < 1.05 * means.min():
        return Scale(scale.offset, scale.unit)
    slow = slow_part(fit, deseasonalised)
    level = slow.at(record.t)
    exponent = growth_exponent(fit, cycles, level, np.broadcast_to(scale.gain, level.shape))
    return Scale(scale.offset, scale.unit, level, gain(level, slow.at(np.array(END)), exponent), exponent)
