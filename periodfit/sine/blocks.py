"""The record as a few dozen block means, and a family of Gaussian processes that may have made them.

The same family judges slow cycles and forecasts the slow part. Each member is white noise, plus a
level that wanders (for ever, or back to a mean), plus a slope that wanders.
"""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from scipy.linalg import lapack

from periodfit.forecast.protocol import Floats

from periodfit.sine.tuning import P

MOST_BLOCKS = P.blocks
LEVEL_MEMORIES = (0.03, 0.1, 0.3, 100.0)
"""In record lengths. The last is a random walk."""
SLOPE_MEMORIES = (P.slope1, P.slope2)


def _members() -> tuple[Floats, Floats]:
    """Each member's weights on the shapes of `variograms`, over its white variance, and its log prior."""
    shapes = len(LEVEL_MEMORIES) + len(SLOPE_MEMORIES)
    levels = [(0, 0.0, P.p_none)] + [
        (index, size, (P.p_ou, P.p_ou, P.p_ou, 0.44)[index] / 4)
        for index, size in product(range(len(LEVEL_MEMORIES)), (0.05, 0.3, 2.0, 30.0))
    ]
    slopes = [(0, 0.0, 0.7)] + [
        (len(LEVEL_MEMORIES) + index, size, P.p_slope / 6)
        for index, size in product(range(len(SLOPE_MEMORIES)), (0.003, 0.05, 1.0))
    ]
    rows, priors = [], []
    for (level, level_size, p), (slope, slope_size, q) in product(levels, slopes):
        if slope_size and level_size and level in (1, 2):
            continue
        row = np.zeros(shapes)
        row[level] += level_size
        row[slope] += slope_size * (1 + level_size)
        rows.append(row)
        priors.append(p * q)
    if P.two:
        for size, share, (slope, slope_size) in product(
            (1.0, 20.0), (0.02, 0.15), ((3, 0), (5, 0.002), (5, 0.03))
        ):
            row = np.zeros(shapes)
            row[0], row[3] = size, size * share * (not slope_size)
            row[slope] += slope_size * size * share * 10
            rows.append(row)
            priors.append(P.two / 12)
    return np.array(rows), np.log(np.array(priors) / sum(priors))


WEIGHTS, LOG_PRIORS = _members()


def variograms(lags: Floats) -> Floats:
    """Half the mean squared change over each lag, for every shape; about ½ at a lag of one block."""
    levels = [MOST_BLOCKS * tau / 2 * -np.expm1(-lags / tau) for tau in LEVEL_MEMORIES]
    slopes = [(MOST_BLOCKS * tau) ** 2 * (lags / tau + np.expm1(-lags / tau)) for tau in SLOPE_MEMORIES]
    return np.array(levels + slopes)


class Blocks:
    """Even spans of time, counted back from the last row. Empty ones are left out."""

    def __init__(self, t: Floats, step: float | None, most: int = MOST_BLOCKS) -> None:
        self.width = 1.0001 / most if step is None else step * math.ceil((1 / step + 0.999) / most)
        end = t[-1] + (0.0 if step is None else step / 2)
        edges = end - self.width * np.arange(math.ceil((end - t[0]) / self.width), 0, -1)
        if P.split > 1:
            edges = np.r_[edges, end - self.width * np.array([0.5, 0.25, 1.5])[: P.split - 1]]
        starts = np.unique(np.searchsorted(t, edges))
        self.starts = starts[starts < len(t)]
        self.starts[0] = 0
        self.counts = np.diff(self.starts, append=len(t))
        self.t = self.means(t)
        extent = t[self.starts + self.counts - 1] - t[self.starts]
        self._inner_lags = extent / 3 * (1 + 1 / self.counts)

    def __len__(self) -> int:
        return len(self.starts)

    def means(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1) / self.counts

    @cached_property
    def white(self) -> Floats:
        """Each block's white variance. A mean of few rows is noisier, though rows are seldom independent."""
        return (np.median(self.counts) / self.counts) ** 0.75

    @cached_property
    def family(self) -> Family:
        # Series in a batch often share their sampling, and with it all the factorisations.
        return _family(*(tuple(array.tolist()) for array in (self.t, self._inner_lags, self.white)))


class Family:
    """Every member's covariance of the block means' differences from the first, factorised.

    Differences need no prior on the mean level.
    """

    def __init__(self, t: Floats, inner_lags: Floats, white: Floats) -> None:
        self.t, self._white = t, white
        # Averaging within a block lowers its variance as a lag of a third of its width would.
        self._among = variograms(np.abs(t[:, None] - t) + np.diag(inner_lags))
        shapes = self._among[:, 1:, :1] + self._among[:, :1, 1:] - self._among[:, 1:, 1:]
        shapes -= self._among[:, :1, :1]
        self.whiteners = np.tensordot(WEIGHTS, shapes, 1) + (np.diag(white[1:]) + white[0])
        for matrix in self.whiteners:
            upper, _ = lapack.dpotrf(matrix.T, overwrite_a=True)
            matrix[:] = lapack.dtrtri(upper, overwrite_c=True)[0].T
        self.log_determinants = np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        """Of the whiteners: each member's term in a log likelihood."""
        self.log_priors = LOG_PRIORS

    def whiten(self, series: Floats) -> Floats:
        """Members × (blocks − 1) × series, from series × blocks."""
        differences = (series[:, 1:] - series[:, :1]).T
        size = len(differences)
        return (self.whiteners.reshape(-1, size) @ differences).reshape(-1, size, len(series))

    def reach(self, members: np.ndarray, t: Floats) -> tuple[Floats, Floats]:
        """For the process at `t` less the first block: its whitened covariance with the data, and variance."""
        weights = WEIGHTS[members]
        to = variograms(np.abs(self.t[:, None] - t))
        shared = self._among[:, 1:, :1] + to[:, :1] - to[:, 1:] - self._among[:, :1, :1]
        covariance = np.tensordot(weights, shared, 1) + self._white[0]
        variance = weights @ (2 * to[:, 0] - self._among[:, :1, 0]) + self._white[0]
        return self.whiteners[members] @ covariance, variance


@lru_cache(maxsize=4)
def _family(*geometry: tuple[float, ...]) -> Family:
    return Family(*map(np.array, geometry))


def normalised(log_weights: Floats) -> tuple[Floats, Floats]:
    """Weights that sum to one along the first axis, and the log of what they summed to."""
    top = log_weights.max(axis=0)
    weights = np.exp(log_weights - top)
    total = weights.sum(axis=0)
    return weights / total, top + np.log(total)
