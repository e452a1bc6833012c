"""The standard normal distribution, on arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from periodfit.core.arrays import Floats


def normal_chances(scores: Floats) -> Floats:
    """Of lying below each score."""
    return np.vectorize(math.erfc, otypes=[float])(-scores / math.sqrt(2)) / 2


def normal_quantiles(probabilities: Sequence[float]) -> Floats:
    return np.array([NormalDist().inv_cdf(p) for p in probabilities])
