"""From raw values to the lines that stand: the search, repeated as outliers and growth come to light."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import TINY, Floats, Mask, Rows
from periodfit.core.observations import Observations
from periodfit.core.protocol import Progress
from periodfit.sine.detect.categories import band_gains, rough_levels
from periodfit.sine.detect.families import Catalogue
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.growth import growth_exponent
from periodfit.sine.detect.search import Outcome, Problem, search
from periodfit.sine.detect.spikes import recurring_spikes
from periodfit.sine.detect.state import State
from periodfit.sine.detect.tides import TIDE
from periodfit.sine.linear.fourier import thinned
from periodfit.sine.linear.lattice import Base
from periodfit.sine.linear.record import Record
from periodfit.sine.linear.regression import Fit
from periodfit.sine.robust.decomposition import Decomposition
from periodfit.sine.robust.level import UNITY, Level
from periodfit.sine.robust.outliers import Leaps, eventful
from periodfit.sine.robust.scale import gain, positivity

MOST_PASSES = 3
EXACT = 1e-10
"""The residual, beside the values' spread, below which a fit is exact."""


@dataclass(frozen=True)
class Scale:
    """The map between the data and the solver's values, in which cycles keep one size and spread is 1."""

    offset: float
    unit: float
    level: Floats | float = 0.0
    gain: Floats | float = 1.0
    exponent: float = 0.0
    growth: Level = UNITY
    """The gain at a few knots, on the clock of `Times.elapsed`."""

    @property
    def _stabilised(self) -> Floats:
        """The level, with its moves above the last level shrunk as the noise there is, as in a launch."""
        level = np.asarray(self.level)
        return level[-1] + (level - level[-1]) / np.maximum(self.gain, 1)

    def inward(self, values: Floats) -> Floats:
        if self.exponent:
            values = self._stabilised + (values - self.level) / self.gain
        return (values - self.offset) / self.unit

    def outward(self, values: Floats) -> Floats:
        values = values * self.unit + self.offset
        return self.level + (values - self._stabilised) * self.gain if self.exponent else values


@dataclass(frozen=True)
class Discovery:
    problem: Problem
    outcome: Outcome
    scale: Scale
    values: Floats
    """The solver's values, with outliers replaced by the model's."""
    outliers: Mask
    eventful: Rows
    levels: Floats
    """The part of the categories' coefficients that was taken from the values beforehand."""

    @property
    def finding(self) -> Finding:
        return self.outcome.finding


def discover(record: Record, observations: Observations, progress: Progress) -> Discovery:
    levels = rough_levels(record, observations.values)
    raw = observations.values - levels @ record.design.values("category")
    events = eventful(raw)
    leaps = Leaps(raw, np.zeros(len(raw)), events)
    spikes = recurring_spikes(record, leaps)
    exempt = record.may_be_extreme | (spikes.rows if spikes else False)
    cleaned = leaps.screened(raw, exempt)
    size = float(np.abs(cleaned).max()) or 1.0
    scale = Scale(float(np.median(thinned(cleaned))), float((cleaned / size).std() * size) or size)
    values = scale.inward(cleaned)
    errors = None if observations.errors is None else observations.errors / scale.unit
    problem = Problem(record, values, errors, size / scale.unit)
    outcome = search(problem, State(Catalogue(record, values, spikes)), progress)
    for remaining in reversed(range(MOST_PASSES)):
        fit = outcome.finding.fit
        modelled = values - fit.residual
        leaps = Leaps(scale.inward(raw) - modelled, fit.cycles, events, EXACT)
        turns = (base.frequency * record.clock(base.clock).t for base in _repeating(fit))
        wild = leaps.outliers(turns) & ~exempt & (leaps.spreads > 0)
        cleaned = np.where(wild, scale.outward(modelled + leaps.usual), raw)
        scale = _with_growth(scale, fit, cleaned)
        values, before = scale.inward(cleaned), values
        change = values - before
        gains = {} if record.frame.gains else band_gains(fit)
        if not remaining or (not gains and change @ fit.system.noise.solve(change) < 0.1 * fit.misfit):
            break
        record = record.with_gains(gains) if gains else record
        problem = replace(problem, record=record, values=values)
        outcome = search(problem, outcome.state, progress, fit.lattice, fit)
    return Discovery(problem, outcome, scale, values, wild, events, levels)


def _repeating(fit: Fit) -> list[Base]:
    """Return the cycles that come back with the same shape, which a tide does not."""
    return [base for base in dict.fromkeys(map(fit.lattice.base, fit.lattice.tones)) if base.name != TIDE]


def _with_growth(scale: Scale, fit: Fit, cleaned: Floats) -> Scale:
    """Return the scale with cycles and noise that grow with the level, as far as it has a natural zero."""
    if not (share := round(positivity(cleaned), 1)):
        return Scale(scale.offset, scale.unit)
    rows, size = len(cleaned), np.abs(cleaned).max() + TINY
    steps, cycles = rows * fit.system.record.t, fit.cycles * (scale.unit * scale.gain)
    periods = [rows / base.frequency for base in _repeating(fit)]
    # Cycles of a steady size can outweigh a level that has fallen far. It is then measured without them.
    for taken in (cycles, 0 * cycles):
        parts = Decomposition(steps, cleaned / size, taken / size, np.ones(rows), periods, multiplies=True)
        if (level := size * parts.level.at(steps)).min() > 0:
            break
    exponent = share * growth_exponent(fit, cleaned, level, np.broadcast_to(scale.gain, level.shape))
    frame, (knots, heights) = fit.system.record.frame, parts.level
    growth = Level(frame.centre + frame.span * knots / rows, gain(heights, heights[-1], exponent))
    gains = gain(level, level[-1], exponent)
    return Scale(scale.offset, scale.unit, level, gains, exponent, growth if exponent else UNITY)
