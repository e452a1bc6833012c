"""Whether a series has a natural zero, and the scale on which its parts would multiply.

    z = asinh((y − zero) / softness)

This is a logarithm that passes smoothly through zero, so zeros and a stray negative value do no harm.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import ROUNDING, TINY, Floats

STRAY = 1e-3
"""The share of a series' total that may lie below zero before it looks like a signed quantity."""
SOFTNESS = 0.1
"""The share of the median below which the scale is linear, so that quiet hours do not dominate it."""
LEAST_GAIN, MOST_GAIN = 0.02, 1e4
"""The bounds on the size of the cycles beside their last one, which keep a level near zero from ruling."""


def positivity(values: Floats) -> float:
    """Return 1 for a series that is never negative, falling smoothly to 0 for a signed one."""
    sizes = np.abs(values) / (np.abs(values).max() + TINY)
    return math.exp(-((sizes[values < 0].sum() / (STRAY * sizes.sum() + TINY)) ** 2))


def gain(level: Floats, reference: Floats | float, exponent: float) -> Floats:
    """Return the size of the cycles and the noise at a level, over their size at the reference."""
    ratios = level / np.where(np.greater(reference, 0), reference, np.inf)
    return np.where(np.greater(reference, 0), ratios.clip(LEAST_GAIN, MOST_GAIN), 1.0) ** exponent


class LogScale(NamedTuple):
    zero: float
    softness: float

    @classmethod
    def of(cls, values: Floats, noise: float) -> LogScale:
        """A signed series gets a zero far below it, which makes the scale nearly linear."""
        zero = -2 * (1 - positivity(values)) * float(np.abs(values).max())
        return cls(zero, SOFTNESS * abs(float(np.median(values)) - zero) + noise + ROUNDING)

    def inward(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.zero) / self.softness)

    def outward(self, values: Floats) -> Floats:
        return self.zero + self.softness * np.sinh(values)
