"""The record as a few dozen block means, and the Gaussian processes that may have made them.

Each process is white noise, plus an Ornstein–Uhlenbeck level, plus an integrated Ornstein–Uhlenbeck slope.
Their restricted likelihoods judge slow cycles. The cost is one Cholesky factor of B × B for each of about 75
processes, whatever the number of rows, and series with the same sampling share it.
"""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from itertools import product

import numpy as np
from scipy.linalg import lapack

from periodfit.core.arrays import Floats

MOST_BLOCKS = 48
LEVEL_MEMORIES = (0.03, 0.1, 0.3, 100.0)
"""In record lengths. The last is a random walk."""
SLOPE_MEMORIES = (0.1, 2.0)
LEVELS, SLOPES = np.split(np.eye(len(LEVEL_MEMORIES) + len(SLOPE_MEMORIES)), [len(LEVEL_MEMORIES)])


def _members() -> tuple[Floats, Floats]:
    """Each member's weights on the shapes of `variograms`, over its white variance, and its log prior."""
    none = 0 * LEVELS[0]
    levels = [(none, 0.2)] + [
        (size * shape, prior / 4)
        for (shape, prior), size in product(
            zip(LEVELS, (0.3, 0.3, 0.3, 0.45), strict=True), (0.05, 0.3, 2, 30)
        )
    ]
    members = [(level, 0.7 * prior) for level, prior in levels]
    for (level, prior), slope, size in product(levels, SLOPES, (0.003, 0.05, 1.0)):
        if not level[1:3].any():
            members.append((level + size * (1 + level.sum()) * slope, 0.05 * prior))
    # Smooth curves with next to no noise, which would otherwise be taken for slow cycles.
    members += [(size * slope, 0.01) for slope, size in product(SLOPES, (20, 1000))]
    weights, priors = zip(*members, strict=True)
    return np.array(weights), np.log(np.array(priors) / sum(priors))


WEIGHTS, LOG_PRIORS = _members()


def variograms(lags: Floats) -> Floats:
    """Half the mean squared change over each lag, for every shape; about ½ at a lag of one block."""
    levels = [MOST_BLOCKS * tau / 2 * -np.expm1(-lags / tau) for tau in LEVEL_MEMORIES]
    slopes = [(MOST_BLOCKS * tau) ** 2 * (lags / tau + np.expm1(-lags / tau)) for tau in SLOPE_MEMORIES]
    return np.array(levels + slopes)


class Blocks:
    """Even spans of time, counted back from the last row. The last is halved, and empty ones left out."""

    def __init__(self, t: Floats, step: float | None, most: int = MOST_BLOCKS) -> None:
        self.width = 1.0001 / most if step is None else step * math.ceil((1 / step + 0.999) / most)
        end = t[-1] + (0.0 if step is None else step / 2)
        edges = end - self.width * np.arange(math.ceil((end - t[0]) / self.width), 0, -1)
        edges = np.append(edges, end - self.width / 2)
        starts = np.unique(np.searchsorted(t, edges))
        self.starts = starts[starts < len(t)]
        self.starts[0] = 0
        self.counts = np.diff(self.starts, append=len(t))
        self.t = self.means(t)
        self._t = t

    def __len__(self) -> int:
        return len(self.starts)

    def sample_times(self, count: int) -> Floats:
        """The times of this many rows spread evenly through each block, which stand for them all."""
        return self._t[
            self.starts[:, None] + (self.counts[:, None] * (np.arange(count) + 0.5) / count).astype(int)
        ]

    def means(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1) / self.counts

    @cached_property
    def white(self) -> Floats:
        """Each block's white variance. A mean of few rows is noisier, though rows are seldom independent."""
        return (np.median(self.counts) / self.counts) ** 0.75

    @cached_property
    def processes(self) -> Processes:
        # Series in a batch often share their sampling, and with it all the factorisations.
        return _processes(self.sample_times(3).tobytes(), self.white.tobytes())


class Processes:
    """Every member's covariance of the block means' differences from the first, factorised.

    Differences need no prior on the mean. A leading corner of each whitener serves a shorter record.
    """

    def __init__(self, t: Floats, white: Floats) -> None:
        """`t` has a few times for each block, over which its mean is taken."""
        self._t, self._white = t, white
        self._among = self._variograms(len(t), t.T.ravel()).reshape(-1, len(t), *t.T.shape).mean(axis=2)
        shapes = self._among[:, 1:, :1] + self._among[:, :1, 1:] - self._among[:, 1:, 1:]
        shapes -= self._among[:, :1, :1]
        self.whiteners = np.tensordot(WEIGHTS, shapes, 1) + (np.diag(white[1:]) + white[0])
        for matrix in self.whiteners:
            upper, _ = lapack.dpotrf(matrix.T, overwrite_a=True)
            matrix[:] = lapack.dtrtri(upper, overwrite_c=True)[0].T
        self._log_roots = np.cumsum(np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)), axis=1)

    def _variograms(self, blocks: int, t: Floats) -> Floats:
        return variograms(np.abs(self._t[:blocks].T[:, :, None] - t)).mean(axis=1)

    def log_weights(self, blocks: int) -> Floats:
        """Each member's log prior, less half the log determinant of so many leading blocks."""
        return LOG_PRIORS + self._log_roots[:, blocks - 2]

    def whiten(self, series: Floats) -> Floats:
        """Members × (blocks − 1) × series, from series × blocks."""
        differences = (series[:, 1:] - series[:, :1]).T
        size = len(differences)
        return (self.whiteners.reshape(-1, size) @ differences).reshape(-1, size, len(series))


@lru_cache(maxsize=4)
def _processes(t: bytes, white: bytes) -> Processes:
    return Processes(np.frombuffer(t).reshape(-1, 3), np.frombuffer(white))


def normalised(log_weights: Floats) -> tuple[Floats, Floats]:
    """Weights that sum to one along the first axis, and the log of what they summed to."""
    top = log_weights.max(axis=0)
    weights = np.exp(log_weights - top)
    total = weights.sum(axis=0)
    return weights / total, top + np.log(total)
