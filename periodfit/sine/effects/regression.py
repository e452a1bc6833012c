"""Sparse Bayesian regression, with Huber's weights against wild rows.

Each column has a normal prior. The columns of a pool share its variance, which is the one that makes the data
likeliest (MacKay's update). Any column whose evidence passes its bar gets a variance of its own instead, and
a column of no pool is left out until then. With p columns the cost is O(np²), once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from periodfit.core.arrays import ROUNDING, TINY, Floats, Ints, Mask

HUBER = 2.5
"""Standard deviations past which a row pulls no harder."""
WILD = 4.0
"""And past which it counts as wild."""
LEAST_NOISE = 1e-5
"""Of the values' spread, which keeps the equations of a clean signal well conditioned."""
HUNCH = 0.5
"""How many columns' worth of evidence a pool's first guess counts for."""
MOST_ADDED = 16
"""Columns singled out in one round."""
FEWEST_ROUNDS, SETTLED = 3, 0.003
"""Rounds end early once one adds no column and changes the noise by less than this share."""
FULL_PULL = 1.0
"""The widest prior of a pull. A row that had little way to go would otherwise multiply it without end."""
KEPT = 0.5
"""The share of its bar under which a column's evidence must fall for it to go back."""


class Prior(NamedTuple):
    pool: str = ""
    size: float = 0.0
    """The first guess at the pool's standard deviation, in the spread of the values or of the noise."""
    unit: Literal["values", "noise", "one"] = "values"
    bar: float = math.inf
    """The squared score that singles a column out."""
    pull: bool = False
    """Whether the column is the way to some level. It is then singled out only to go towards that."""
    dormant: bool = False
    """Whether the pool stays out of the model until one of its columns is singled out."""
    rows: float = math.inf
    """How many rows the column rests on. A few prove nothing where wild rows are common."""
    first_round: int = 1
    """In which it may be singled out. A refinement waits until what it refines has had its say."""


@dataclass(frozen=True)
class Posterior:
    columns: int
    active: Ints
    """Those in the model."""
    mean: Floats
    covariance: Floats
    singled: Mask
    residual: Floats
    """Of the values as given, less their groups' means."""
    evidence: float
    """The log likelihood, less the price of the coefficients that the data decided."""

    @property
    def coefficients(self) -> Floats:
        every = np.zeros(self.columns)
        every[self.active] = self.mean
        return every


class Weighting(NamedTuple):
    groups: Ints
    """Each group of rows has a free mean."""
    whiten: Callable[[Floats], Floats]
    block: int
    """Whitened rows further apart than this are taken to be independent."""


def centred(matrix: Floats, groups: Ints) -> Floats:
    """Less each group's mean, in place."""
    counts = np.maximum(np.bincount(groups), 1)
    if len(counts) <= 32:
        members = (groups == np.arange(len(counts))[:, None]).astype(float)
        matrix -= (matrix @ members.T / counts) @ members
    else:
        for column in matrix:
            column -= (np.bincount(groups, column) / counts)[groups]
    return matrix


def winsorized_deviation(deviations: Floats) -> float:
    """A standard deviation that a few wild rows do not move, and that is positive if any deviation is."""
    sizes = np.abs(deviations)
    high = np.partition(sizes, len(sizes) * 4 // 5)[len(sizes) * 4 // 5] / 1.28
    return float(np.sqrt(np.mean(np.minimum(sizes, 3 * high) ** 2)) or np.sqrt(np.mean(sizes**2)))


def regress(columns: Floats, priors: list[Prior], values: Floats, rows: Weighting, rounds: int) -> Posterior:
    """`columns` is columns × rows, already `centred`."""
    groups, design = rows.groups, rows.whiten(columns)
    values, plain_gram = centred(values[None].copy(), groups)[0], design @ design.T
    residual, weights = values, np.ones(len(values))
    size = max(winsorized_deviation(values), ROUNDING)
    variances, noise = (
        _Variances(priors, size),
        max(winsorized_deviation(rows.whiten(values)), LEAST_NOISE * size),
    )
    variance = noise**2
    for turn in range(rounds):
        wild = np.flatnonzero(weights < 1)
        lost = design[:, wild] * np.sqrt(1 - weights[wild])
        gram = (plain_gram - lost @ lost.T) / variance
        sums = design @ (weights * rows.whiten(values)) / variance
        prior = variances.each(noise)
        active, mean, covariance = _solved(gram, sums, prior)
        bars = variances.bars(turn, _surprise(weights))
        if added := variances.single_out(gram, sums, active, mean, covariance, bars):
            prior = variances.each(noise)
            active, mean, covariance = _solved(gram, sums, prior)
        used = np.maximum(1 - covariance.diagonal() / prior[active], 0)
        residual = values - mean @ columns[active]
        offsets = np.bincount(groups, weights * residual) / np.maximum(np.bincount(groups, weights), ROUNDING)
        values, residual = values - offsets[groups], residual - offsets[groups]
        whitened = rows.whiten(residual)
        spare = max(1 - (used.sum() + np.count_nonzero(offsets)) / len(values), 0.1)
        noise, before = max(winsorized_deviation(whitened) / math.sqrt(spare), LEAST_NOISE * size), noise
        weights = (HUBER * noise / np.maximum(np.abs(whitened), HUBER * noise)).astype(float)
        variance = noise**2 * _inflation(weights * whitened, rows.block)
        if turn == rounds - 1 or (
            turn >= FEWEST_ROUNDS - 1 and not added and abs(noise / before - 1) < SETTLED
        ):
            break
        variances.update(active, mean, used, covariance.diagonal(), noise)
    evidence = -len(values) * math.log(np.abs(whitened).mean() + LEAST_NOISE * size) - 2 * float(used.sum())
    return Posterior(len(columns), active, mean, covariance, variances.own[active] > 0, residual, evidence)


def _surprise(weights: Floats) -> float:
    """The squared score that is as rare as a wild row is here."""
    return -2 * math.log(np.mean(weights < HUBER / WILD) + 1e-9) + 1e-6


def _solved(gram: Floats, sums: Floats, prior: Floats) -> tuple[Ints, Floats, Floats]:
    active = np.flatnonzero(prior)
    precision = gram[active][:, active]
    precision.flat[:: len(active) + 1] += np.maximum(1 / prior[active], 1e-11 * precision.diagonal())
    covariance = np.linalg.inv(precision)
    return active, covariance @ sums[active], covariance


def _inflation(residual: Floats, block: int) -> float:
    """How much more the sums over blocks vary than they would if rows were independent."""
    count = len(residual) // block
    if block < 2 or count < 8 or not residual.any():
        return 1.0
    sums = residual[: count * block].reshape(count, -1).sum(axis=1)
    return max(float(np.mean(sums**2) / np.mean(residual**2)) / block, 1.0)


class _Variances:
    """The prior variance of each column."""

    def __init__(self, priors: list[Prior], size: float) -> None:
        pools = {prior.pool: prior for prior in priors}
        places = {name: place for place, name in enumerate(pools)}
        self._pool, self._size = np.array([places[prior.pool] for prior in priors]), size
        self._guesses = np.array([prior.size for prior in pools.values()])
        self._units = [prior.unit for prior in pools.values()]
        self._dormant = np.array([prior.dormant for prior in pools.values()])
        self._rows = np.array([prior.rows for prior in priors])
        self._first_rounds = np.array([prior.first_round for prior in priors])
        self._bars = np.array([prior.bar for prior in priors])
        self._pulls = np.array([prior.pull for prior in priors])
        self._most = np.where(self._pulls, FULL_PULL**2, math.inf)
        self._shared: Floats | None = None
        self.own = np.zeros(len(priors))

    def _hunches(self, noise: float) -> Floats:
        units = {"values": self._size, "noise": noise, "one": 1.0}
        return (self._guesses * [units[unit] for unit in self._units]) ** 2

    def each(self, noise: float) -> Floats:
        self._dormant &= np.bincount(self._pool, self.own > 0) == 0
        return ((self._hunches(noise) if self._shared is None else self._shared) * ~self._dormant)[
            self._pool
        ] + self.own

    def update(self, active: Ints, mean: Floats, used: Floats, doubts: Floats, noise: float) -> None:
        """`used` is the share of each coefficient that the data, and not the prior, decided."""
        singled = self.own[active] > 0
        strong = mean**2 / self._bars[active] > KEPT * doubts * used
        self.own[active] = np.where(singled & strong, mean**2 / np.maximum(used, 0.1), 0)
        self.own = np.minimum(self.own, self._most)
        pools, count = self._pool[active[~singled]], len(self._guesses)
        squares, shares = (np.bincount(pools, each[~singled], count) for each in (mean**2, used))
        self._shared = (squares + HUNCH * self._hunches(noise)) / (shares + HUNCH) * (self._guesses > 0)

    def bars(self, turn: int, surprise: float) -> Floats:
        barred = (self.own > 0) | (self._rows * surprise < self._bars) | (turn < self._first_rounds)
        return np.where(barred, math.inf, self._bars)

    def single_out(
        self, gram: Floats, sums: Floats, active: Ints, mean: Floats, covariance: Floats, bars: Floats
    ) -> bool:
        """One column at a time, the best first. Each changes the evidence for the rest by a rank of one."""
        if np.isinf(bars).all():
            return False
        overlap = gram[:, active]
        explained = overlap @ covariance
        information = gram.diagonal() - np.einsum("ij,ij->i", explained, overlap)
        scores, floor = sums - overlap @ mean, 1e-7 * gram.diagonal() + TINY
        updates = np.empty((MOST_ADDED, len(sums)))
        for count, update in enumerate(updates):
            allowed, known = (
                (information > floor) & ~(self._pulls & (scores < 0)),
                np.maximum(information, floor),
            )
            evidence = allowed * scores**2 / (known + 1 / self._most)
            best = int(np.argmax(evidence - bars))
            if evidence[best] < bars[best]:
                return count > 0
            self.own[best], bars[best] = min((evidence[best] - 1) / known[best], self._most[best]), math.inf
            root = math.sqrt(1 / self.own[best] + information[best])
            update[:] = (
                gram[best] - explained @ overlap[best] - updates[:count, best] @ updates[:count]
            ) / root
            scores, information = scores - update * (scores[best] / root), information - update**2
        return True
