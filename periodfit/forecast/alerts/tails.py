"""The level that a new value passes with a small chance, from a sample that is too short to show it.

The sample's upper half is reduced to the spacings between its order statistics of rank 1, 2, 4, 8 and so on.
These are close to independent gamma variables (Rényi's representation), which gives a likelihood for the
tail's shape, its scale, and the depth to which one shape holds. The level is that of the posterior
predictive distribution, so a short record or a doubtful shape widens it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.normal import normal_chances

SCORES = np.linspace(0, 9, 91)
LOG_CHANCES = np.log(normal_chances(-SCORES))
SHAPES = np.array(
    [
        SCORES,
        *(SCORES * np.exp(h * SCORES**2 / 2) for h in (0.04, 0.09, 0.18)),
        *(np.expm1(g * SCORES) / g for g in (0.15, 0.3, 0.55, 1.0)),
        LOG_CHANCES[0] - LOG_CHANCES,
    ]
)
"""Quantiles at `SCORES`: normal, Tukey's h up to about Student's t(4), log-normal, and exponential."""
PRIOR = np.array([0.55, 0.03, 0.07, 0.22, 0.03, 0.035, 0.02, 0.01, 0.035])
SYMMETRIC = np.arange(len(SHAPES)) < 4
MISFIT = 0.05
"""The relative error in a spacing that any of these shapes may have."""
FREE_DENSITY = 0.25
"""Of the log of a spacing that lies below the tail, and so may be anything."""
LEAST_DEPTH = 3
"""Spacings: the tail reaches down to rank 8 at least."""
SCALE_NODES = np.linspace(-3, 6.75, 14)
"""Standard errors of the log of the scale. The large side matters."""
HEIGHTS = np.geomspace(0.4, 40, 36)
"""The levels that are tried, over the median, with the largest value at 1."""
LIKELIEST = 24
_ROWS = 100.0 * np.arange(len(SHAPES))
_INVERSE = (np.log1p(SHAPES) + _ROWS[:, None]).ravel(), np.tile(LOG_CHANCES, len(SHAPES))
"""All shapes end to end, so that one interpolation inverts them."""


@dataclass(frozen=True)
class _Ranks:
    """All that depends on the sample's size alone."""

    ranks: Floats
    quantiles: Floats
    """Shapes × ranks."""
    orders: Floats
    """Of each spacing's gamma distribution."""
    constants: Floats
    """The terms of the log likelihood at each depth that hold no data."""


@lru_cache(maxsize=512)
def _ranks(count: int, censored: int) -> _Ranks:
    middle = max((count - censored + 1) / 2, 2)
    ranks = np.append(2.0 ** np.arange(max(math.ceil(math.log2(middle / 1.4)), 1)), middle)
    chances = np.log((ranks + censored - 0.44) / (max(count + censored, 2 * (middle + censored) - 1) + 0.12))
    quantiles = np.array([np.interp(-chances, -LOG_CHANCES, shape) for shape in SHAPES])
    orders = 1 / (1 / np.diff(ranks) + MISFIT**2)
    own = np.cumsum(
        [order * math.log(order) - math.lgamma(order) - math.log(FREE_DENSITY) for order in orders]
    )
    constants = own + [math.lgamma(total) for total in orders.cumsum()]
    constants[: min(LEAST_DEPTH, len(orders)) - 1] = -np.inf
    return _Ranks(ranks, quantiles, orders, constants)


def tail_level(sample: Floats, chance: float, cluster: float = 1.0, censored: int = 0) -> float:
    """`cluster` values count as one, and the `censored` highest clusters have been left out."""
    design = _ranks(max(round(len(sample) / cluster), 3), censored)
    places: Ints = np.minimum((design.ranks - 0.5) * cluster, len(sample) - 1).astype(np.int64)
    ordered = np.sort(sample)
    upper, lower = ordered[::-1][places], -ordered[places]
    median, height = upper[-1], upper[0] - upper[-1]
    if height <= 0:
        return float(median)
    chances = _predictive((upper - median) / height, _prior(lower / height, design), design)
    return float(median + height * np.exp(np.interp(-math.log(chance), -np.log(chances), np.log(HEIGHTS))))


def _evidence(ordered: Floats, design: _Ranks) -> tuple[Floats, Floats]:
    """Shapes × depths: the log likelihood, and the likeliest scale."""
    widths = design.quantiles[:, :-1] - design.quantiles[:, 1:]
    scales = np.maximum(ordered[:-1] - ordered[1:], 1e-9) / widths
    totals, sums = design.orders.cumsum(), np.cumsum(design.orders * scales, axis=1)
    evidence = np.cumsum(design.orders * np.log(scales), axis=1) - totals * np.log(sums)
    return evidence + design.constants, sums / totals


def _prior(other_side: Floats, design: _Ranks) -> Floats:
    """A symmetric shape that the other side rules out is unlikely on this one too."""
    evidence = _evidence(other_side, design)[0].max(axis=1)
    return PRIOR * np.where(SYMMETRIC, np.exp(np.clip(evidence - evidence[0], -3, 0)), 1)


def _predictive(ordered: Floats, prior: Floats, design: _Ranks) -> Floats:
    """The chance of passing each of `HEIGHTS`."""
    evidence, scales = _evidence(ordered, design)
    evidence += np.log(prior)[:, None]
    totals = design.orders.cumsum()
    shape, depth = np.divmod(np.argsort(-evidence, axis=None)[:LIKELIEST], len(totals))
    total = totals[depth, None]
    logs = SCALE_NODES / np.sqrt(total)
    weights = np.exp(total * (1 - logs - np.exp(-logs)))
    weights *= (np.exp(evidence[shape, depth] - evidence.max()) / weights.sum(axis=1))[:, None]
    scale = scales[shape, depth, None] * np.exp(logs)
    above = np.maximum(HEIGHTS[:, None] - ordered[depth + 1], 0)[:, :, None]
    reached = np.log1p(design.quantiles[shape, depth + 1, None] + above / scale)
    chances = np.exp(np.interp(np.minimum(reached, 20) + _ROWS[shape, None], *_INVERSE))
    return chances.reshape(len(HEIGHTS), -1) @ weights.ravel() / weights.sum()
