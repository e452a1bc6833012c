"""From raw values to the lines that stand: the search, repeated as outliers and growth come to light."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats, Mask, Rows
from periodfit.core.observations import Observations
from periodfit.core.protocol import Progress
from periodfit.sine.detect import robust
from periodfit.sine.detect.categories import band_gains, rough_levels
from periodfit.sine.detect.families import Catalogue
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.growth import gain, growth_exponent, smooth_level
from periodfit.sine.detect.outliers import outliers
from periodfit.sine.detect.search import Problem, search
from periodfit.sine.detect.spikes import recurring_spikes
from periodfit.sine.detect.state import State
from periodfit.sine.linear.fourier import thinned
from periodfit.sine.linear.record import Record
from periodfit.sine.linear.regression import Fit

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
    scale: Scale
    values: Floats
    """The solver's values, with outliers replaced by the model's."""
    outliers: Mask
    eventful: Rows
    converged: bool
    levels: Floats
    """The part of the categories' coefficients that was taken from the values beforehand."""


def discover(record: Record, observations: Observations, progress: Progress) -> Discovery:
    levels = rough_levels(record, observations.values)
    raw = observations.values - levels @ record.design.values("category")
    leaps, eventful = robust.Leaps(raw), robust.eventful(raw)
    spikes = recurring_spikes(record, leaps)
    exempt = record.may_be_extreme | (spikes.rows if spikes else False)
    cleaned = leaps.screened(exempt)
    size = float(np.abs(cleaned).max()) or 1.0
    scale = Scale(float(np.median(thinned(cleaned))), float((cleaned / size).std() * size) or size)
    values = scale.inward(cleaned)
    errors = None if observations.errors is None else observations.errors / scale.unit
    problem = Problem(record, values, errors, size / scale.unit)
    finding, state, converged = search(problem, State(Catalogue(record, values, spikes)), progress)
    for remaining in reversed(range(MOST_PASSES)):
        fit = finding.fit
        modelled = values - fit.residual
        rows = robust.Surroundings(scale.inward(raw) - modelled)
        spreads = robust.row_spreads(fit.cycles, robust.Surroundings(fit.residual).scatter, eventful)
        wild = outliers(fit, rows.excursions, np.maximum(spreads, 1e-10), exempt | (spreads == 0))
        cleaned = np.where(wild, scale.outward(modelled + rows.usual), raw)
        if cleaned.min() >= 0:
            scale = _with_growth(scale, fit, cleaned)
        values, before = scale.inward(cleaned), values
        change = values - before
        gains = {} if record.frame.gains else band_gains(fit)
        if not remaining or (not gains and change @ fit.system.noise.solve(change) < 0.1 * fit.misfit):
            break
        record = record.with_gains(gains) if gains else record
        finding, state, converged = search(
            replace(problem, record=record, values=values), state, progress, fit
        )
    return Discovery(finding, scale, values, wild, eventful, converged, levels)


def _with_growth(scale: Scale, fit: Fit, cleaned: Floats) -> Scale:
    record = fit.system.record
    deseasonalised = cleaned - fit.cycles * (scale.unit * scale.gain)
    means = record.blocks.means(deseasonalised)
    if means.min() <= 0 or means.max() < max(1.05 * means.min(), 1e-4 * cleaned.max()):
        return Scale(scale.offset, scale.unit)
    level = smooth_level(record, deseasonalised)
    exponent = growth_exponent(fit, level, np.broadcast_to(scale.gain, level.shape))
    return Scale(scale.offset, scale.unit, level, gain(level, exponent), exponent)
