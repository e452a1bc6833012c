"""How rows scatter about the model: more at some phases than at others, skewed, and with heavy tails."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from periodfit.forecast.protocol import Floats
from periodfit.sine.fourier import thinned
from periodfit.sine.robust import spread

NORMAL = NormalDist()
SHOULDER = NORMAL.inv_cdf(0.9)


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


def row_spreads(cycles: Floats, deviations: Floats) -> Floats:
    """A robust standard deviation for each row."""
    sizes = Profile.of(cycles, deviations).at(cycles).clip(0.3)
    return sizes * spread(deviations / sizes)


def _past_shoulder(z: Floats | float) -> Floats:
    return np.maximum(np.abs(z) - SHOULDER, 0) ** 1.6


@dataclass(frozen=True)
class Shape:
    """Standardised noise at the normal score z is `width·z·exp(weight·e^1.6)`, below and above.

    e is how far |z| lies past the 80 % band. The power sits between Laplace's tails and Student's.
    """

    widths: Floats
    weights: Floats

    @classmethod
    def of(cls, residual: Floats, cleaned: Floats) -> Shape:
        """The tails come from the whole residual, and the unit from the same with outliers cleaned away."""
        sample = thinned(residual) / (np.sqrt(np.mean(cleaned**2)) or 1.0)
        far = max(NORMAL.inv_cdf(1 - min(4 / len(sample), 0.05)), 1.7)
        scores = np.array([-SHOULDER, SHOULDER, -far, far])
        near, tail = (np.quantile(sample, [NORMAL.cdf(z) for z in scores]) / scores).reshape(2, 2)
        trust = len(sample) / (len(sample) + 60)
        near = 1 + trust * (np.maximum(near, 0.05) - 1)
        excess, chance = np.log(np.maximum(tail / near, 1)), 1 / (2 * far**2)
        excess = np.maximum(excess, excess.mean())
        weights = trust * excess**3 / (excess**2 + chance**2) / _past_shoulder(far)
        # A variance estimated from few rows has heavier tails of its own.
        return cls(near, np.minimum(weights + 1.7 / len(sample), 0.5))

    def offsets(self, probabilities: Sequence[float], noise: Floats, model: Floats) -> Floats:
        """Quantiles about the forecast, from the variances of the noise and of the model's own error."""
        z = np.array([NORMAL.inv_cdf(p) for p in probabilities])
        side = (z > 0).astype(int)
        stretch = self.widths[side] * np.exp(self.weights[side] * _past_shoulder(z))
        # The model's variance is itself uncertain: the tails of a t with about 6 degrees of freedom.
        doubt = np.exp(0.09 * (z**2 - SHOULDER**2) / 2)
        return z[:, None] * np.sqrt(np.outer(stretch**2, noise) + np.outer(doubt**2, model))
