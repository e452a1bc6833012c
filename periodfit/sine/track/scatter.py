"""How rows scatter about the model: more at some phases than at others, skewed, and with heavy tails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.linear.fourier import thinned
from periodfit.sine.track import tails
from periodfit.sine.track.tails import NORMAL, SHOULDER

SHARED_SCORE = 3.3
"""Rarer chances come of sharing a run's among its rows, and the model's error is one draw for them all."""


@dataclass(frozen=True)
class Profile:
    """The noise's size, over its overall size, at each height of the cycles: calm nights, busy noons."""

    heights: Floats
    sizes: Floats

    @classmethod
    def of(cls, cycles: Floats, residual: Floats) -> Profile:
        cycles, residual = thinned(cycles), np.abs(thinned(residual))
        count, overall = min(len(cycles) // 40, 10), residual.mean()
        if count < 2 or not overall or not np.ptp(cycles):
            return cls(np.zeros(1), np.ones(1))
        order = np.argsort(cycles)[: len(cycles) // count * count].reshape(count, -1)
        sizes = residual[order].mean(axis=1) / overall
        chance = 3 * residual[order].var(axis=1).mean() / overall**2 / order.shape[1]
        sizes = np.maximum(1 + (sizes - 1) * max(1 - chance / (sizes.var() + 1e-12), 0), 0.05)
        return cls(cycles[order].mean(axis=1), sizes / np.sqrt(np.mean(sizes**2)))

    def at(self, cycles: Floats) -> Floats:
        return np.interp(cycles, self.heights, self.sizes)


@dataclass(frozen=True)
class Shape:
    """Standardised noise at the normal score z is `width·z·exp(growth)`, below and above."""

    widths: Floats
    growths: Floats
    """At `tails.SCORES`."""

    @classmethod
    def of(cls, residual: Floats, cleaned: Floats) -> Shape:
        """The tails come from the whole residual, and the unit from the same with outliers cleaned away."""
        unit = np.sqrt(np.mean(cleaned**2)) or 1.0
        sample = thinned(residual) / unit
        near = np.quantile(sample, [0.1, 0.9]) / [-SHOULDER, SHOULDER]
        near = 1 + len(sample) / (len(sample) + 60) * (np.maximum(near, 0.05) - 1)
        near = np.maximum(near, tails.least_widths(thinned(cleaned) / unit))
        growths = tails.growths(np.outer([-1 / near[0], 1 / near[1]], sample))
        # A variance estimated from few rows has heavier tails of its own.
        return cls(near, growths + 0.5 / len(sample) * tails.past_shoulder(tails.SCORES))

    def offsets(self, probabilities: Sequence[float], noise: Floats, model: Floats) -> Floats:
        """Quantiles about the forecast, from the variances of the noise and of the model's own error."""
        z = np.array([NORMAL.inv_cdf(p) for p in probabilities])
        below, above = self.widths[:, None] * np.exp([tails.growth_at(side, z) for side in self.growths])
        stretch = np.where(z > 0, above, below)
        # The model's variance is itself uncertain: the tails of a t with about 6 degrees of freedom.
        doubt = np.exp(0.09 * (np.minimum(z**2, SHARED_SCORE**2) - SHOULDER**2) / 2)
        return z[:, None] * np.sqrt(np.outer(stretch**2, noise) + np.outer(doubt**2, model))
