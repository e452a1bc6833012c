"""The cycles and effects that a series borrows from its group, as far as its own rows agree.

    value − zero = (1 + Σ shareₖ · partₖ(t)) · (own(t) − zero)

Each part is one of the group's cycles, or its effects, over the group's level. The shares are the posterior
mean of a regression in red noise, with a prior about 1. The rest of the model sees only the `own` part.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import require
from periodfit.core.protocol import Prediction
from periodfit.sine.effects.known import Effects
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.frame import Frame

SHARE_SPREAD = 0.35
"""The prior standard deviation of a share: how much the series of a group differ in a cycle's size."""
USUAL_NOISE, PRIOR_ROWS = 0.3, 2
"""The noise over the level that a few rows are taken to have, and the rows that this guess counts for."""
PROVEN, PROVEN_REPEATS = 100, 3
"""The χ² of the shares, and the repeats of the slowest cycle, from which a series needs no group."""
LEAST_FACTOR = 0.02
"""Where the whole group is closed, the rows still have to be divided by something."""


@dataclass(frozen=True)
class Borrowed:
    frame: Frame
    """The group's, on the clock of the series that borrows."""
    cycles: list[Cycle]
    effects: Effects
    level: float
    """The group's, about which its cycles swing."""
    zero: float
    """0, or far below series that are signed, so that the parts add."""
    shares: Floats
    """Of each cycle, and last of the effects."""

    def validate(self) -> None:
        require(self.shares.shape == (len(self.cycles) + 1,), "shares", "one for each cycle, and one more")
        require(self.level > 0, "level", "positive")

    def fitted_to(self, observations: Observations) -> Borrowed:
        """Return it with the shares that these rows support. A part that they contradict gets none.

        Nor does any if the rows prove the cycles themselves, since the forecaster then follows their changes.
        """
        from periodfit.sine.linear.noise import fit_noise

        times, heights = observations.times, observations.values - self.zero
        parts, t = self._parts(times), Frame.of(times).time(times)
        ratios = heights / (heights.sum() / self.factors(times).sum() + TINY)
        columns = np.vstack([np.ones(len(t)), parts])
        shares, spreads = np.ones(len(columns)), np.r_[1, np.full(len(parts), SHARE_SPREAD)]
        for _ in range(2):
            residual = ratios - shares @ columns
            noise = fit_noise(t, np.diff(t), residual, None, None)
            guess = PRIOR_ROWS / len(t) * min(USUAL_NOISE, float(parts.sum(axis=0).std())) ** 2
            weighted = replace(noise, white=noise.white + guess).solve(columns)
            normal = weighted @ columns.T + np.diag(spreads**-2)
            shares = 1 + np.linalg.solve(normal, weighted @ (ratios - columns.sum(axis=0)))
        shares = (shares[1:] / max(shares[0], LEAST_FACTOR)).clip(0)
        evidence = shares @ np.linalg.solve(np.linalg.inv(normal)[1:, 1:], shares)
        slowest = min((cycle.frequencies.min() for cycle in self.cycles), default=0) / self.frame.span
        is_proven = evidence > PROVEN and slowest * np.ptp(times.elapsed) > PROVEN_REPEATS
        return replace(self, shares=shares * (not is_proven))

    def _parts(self, times: Times) -> Floats:
        cycles = self.frame.cycles_at(self.cycles, times)
        ordinary = self.level + sum(cycles, np.zeros(len(times)))
        nothing, usual = np.empty((0, 1)), Prediction(ordinary, np.empty((0, len(times))))
        effects = self.effects.at(times).applied(usual, nothing).center - ordinary
        return np.array([*cycles, effects]) / self.level

    def factors(self, times: Times) -> Floats:
        return np.maximum(1 + self.shares @ self._parts(times), LEAST_FACTOR)

    def removed(self, observations: Observations) -> Observations:
        factors, errors = self.factors(observations.times), observations.errors
        values = self.zero + (observations.values - self.zero) / factors
        return replace(observations, values=values, errors=None if errors is None else errors / factors)

    def applied(self, own: Prediction, factors: Floats) -> Prediction:
        center, quantiles = (self.zero + factors * (each - self.zero) for each in (own.center, own.quantiles))
        return Prediction(center, quantiles, own.parts and own.parts | {"group": center - own.center})
