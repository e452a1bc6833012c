"""Members that forecast the level, and the record of each at any lead.

They are discounted least squares fits (Brown's exponential smoothing) to the deseasonalised history: a
mean, a line, a line on the log scale, and the shape of the year before. They differ in how fast they
forget. Every block of the past is an origin from which each is scored on what came next.

Blocks widen with age, so there are O(log n) of them, and each lead is scored on a past in proportion to it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.sine.track.history import History
from periodfit.sine.track.records import HOPELESS, relative_losses

BLOCKS_PER_FOLD = 40
"""A block is as wide as its age over this."""
MEMORIES = 10
"""From one slot to the whole record in even ratios. The last forgets nothing."""
FLAT = list(range(MEMORIES))
ROBUST = [2, 4, 6, 9]
LINES = [(j, j) for j in range(3, MEMORIES)] + [(0, 9), (2, 9), (4, 9), (6, 9), (0, 7), (3, 7)]
GROWTHS = [(6, 6), (9, 9), (1, 9)]
"""The memory of the level, and that of the slope."""
YEARLY = 3
MEMBERS = len(FLAT) + len(ROBUST) + len(LINES) + len(GROWTHS) + YEARLY
SLOPED = np.repeat([False, True, False], [len(FLAT) + len(ROBUST), len(LINES) + len(GROWTHS), YEARLY])
STRAIGHT = np.isin(range(MEMBERS), [len(FLAT) + len(ROBUST) + k for k, (_, j) in enumerate(LINES) if j == 9])
"""The members with the slope of the whole record."""
STATIONARY = "stationary"
"""A trend that is known to return to its mean. Far ahead, only the members that forget nothing are asked."""
LASTING = np.isin(range(MEMBERS), [MEMORIES - 1, MEMORIES + len(ROBUST) - 1, MEMBERS - YEARLY])
LOSSES, FEATURES = 4, 7
WILD = np.arange(MEMBERS) >= MEMBERS - YEARLY - len(GROWTHS)
FARTHEST = 5.0
"""Typical errors from the other members, past which one that copies last year or compounds is left out."""
COMPOUNDING = 0.3
"""Growth compounds for this share of the record's length, and then goes on in a line."""
TRIED = 0.45
"""The longest lead that is scored, as a share of the record."""
PROVEN = 8.0
"""Past that lead, slopes are damped. One that stands this many times above the level's own wandering lasts
for about one more record, and the time grows with its square."""
FEWEST_TO_COMPOUND = 10
FAR_HIGHER = 3.0
SWING_RIDGE = 0.003
"""Holds back a yearly swing that is fitted to a part of a year."""
HUBER, RUN = 1.5, 15
"""For the robust members: standard deviations at which a row is clipped, and rows in a local median."""


class LevelRecord(NamedTuple):
    """One row per lead."""

    features: Floats
    offered: Mask
    errors: Floats
    """Of the best members: the mean absolute error over a short, a longer and the whole past; the second
    again, as it would grow if the lead is longer than any that could be tried; their disagreement; the error
    of single rows, not of their mean; and what a random walk would make of the error at a short lead."""
    consensus: Floats


class LevelMembers:
    def __init__(self, history: History, deseasonalised: Floats, trend: str) -> None:
        ages = history.end - history.positions
        keys = np.floor(BLOCKS_PER_FOLD * np.log1p((np.maximum(ages, 0) + 0.25) / BLOCKS_PER_FOLD) * 1.01)
        starts = np.flatnonzero(np.diff(keys, prepend=np.inf))
        columns = (
            np.array([np.ones(len(ages)), -ages, deseasonalised, _pulled_in(deseasonalised)])
            * history.weights
        )
        sums = np.add.reduceat(columns, starts, axis=1)
        self._weights, (self._t, self._x, robust) = sums[0], sums[1:] / sums[0]
        self._sums = np.concatenate([np.zeros((3, 1)), sums[:3].cumsum(axis=1)], axis=1)
        detrended = deseasonalised - self._whole_line(-ages)
        moments = np.add.reduceat(np.array([detrended, detrended**2]) * history.weights, starts, axis=1)
        self._moments = np.concatenate([np.zeros((2, 1)), moments.cumsum(axis=1)], axis=1)
        self._span, self._cycle, self._year = history.span, history.periods.main, history.periods.year
        self._stationary = trend == STATIONARY
        self._memories = self._span ** (np.arange(MEMORIES) / (MEMORIES - 1))
        self.offered = np.ones(MEMBERS, bool)
        self._positive = positive = history.values.min() >= 0 and np.median(self._x) > 0
        self.offered[-YEARLY - len(GROWTHS) : -YEARLY] = positive and len(self._t) >= FEWEST_TO_COMPOUND
        untabled = self._year >= 12 and not 0.9 * self._year < self._cycle
        self.offered[-YEARLY:] = untabled and self._span > np.array([0.9, 0.9, 0.12]) * self._year
        self.offered &= ~SLOPED | (len(self._t) > 3) | (trend == "linear")
        self.offered &= {"none": ~SLOPED, STATIONARY: ~SLOPED, "linear": STRAIGHT}.get(trend, True)
        self._lifetime = np.inf if trend == "linear" else self._span * (self._proof() / PROVEN) ** 2
        self._fit(robust, np.log(np.maximum(self._x, 0.01 * np.median(self._x))) if positive else 0 * robust)

    def _whole_line(self, times: Floats) -> Floats:
        when, mean = self._sums[1:, -1] / self._sums[0, -1]
        levers = self._weights * (self._t - when)
        return mean + (times - when) * (levers @ self._x) / (levers @ (self._t - when) + 1e-300)

    def _proof(self) -> float:
        """The whole line's rise, over the usual change of its residual between eighths of the rows."""
        edges = np.linspace(0, self._sums[0, -1], 9)
        means = np.diff(np.interp(edges, self._sums[0], self._moments[0])) / edges[1]
        rise = np.ptp(self._whole_line(self._t[[0, -1]]))
        return float(min(rise / (np.abs(np.diff(means)).mean() + 1e-300) + 1e-3, 1e100))

    def _fit(self, robust: Floats, logs: Floats) -> None:
        """Every member's intercept and slope, as they stood at each block."""
        t, x = self._t, self._x
        terms = np.array([np.ones(len(t)), t, t * t, x, t * x, logs, t * logs, robust]) * self._weights
        sums = discounted_sums(terms, t, np.append(self._memories[:-1], np.inf))
        when, square, mean, product, log_mean, log_product, robust_mean = sums[1:] / sums[0]
        least = 1e-3 * np.minimum(self._memories[:, None], t - t[0] + 1) ** 2
        variance = np.maximum(square - when**2, least + 0.01)
        slope, rate = (product - when * mean) / variance, (log_product - when * log_mean) / variance
        level, tilt = np.array(LINES).T
        self._flat = np.concatenate([mean, robust_mean[ROBUST]])
        self._slope, self._intercept = slope[tilt], mean[level] + slope[tilt] * (t - when[level])
        level, tilt = np.array(GROWTHS).T
        self._rate, self._log = rate[tilt], log_mean[level] + rate[tilt] * (t - when[level])
        self._log = np.minimum(self._log, logs.max() + 1)
        if self.offered[-1]:
            wave = np.exp(2j * np.pi * t / self._year)
            moments = (
                np.cumsum(np.array([wave, wave**2, wave * x]) * self._weights, axis=1) / self._sums[0, 1:]
            )
            self._middle, skew, overlap = (
                moments[0],
                moments[1] - moments[0] ** 2,
                moments[2] - moments[0] * mean[-1],
            )
            power = 1 - np.abs(self._middle) ** 2 + SWING_RIDGE
            self._swing = (
                2 * np.conj(power * overlap - skew * overlap.conj()) / (power**2 - np.abs(skew) ** 2)
            )

    def _from(self, origins: Ints, targets: Floats) -> Floats:
        """Members × pairs of a block and a later time."""
        now = self._t[origins]
        leads = targets - now
        beyond = np.maximum(leads - TRIED * self._span, 0)
        if self._lifetime < np.inf and beyond.any():
            sloping = leads - beyond - self._lifetime * np.expm1(-beyond / self._lifetime)
        else:
            sloping = leads
        rate = self._rate[:, origins]
        growth = rate * sloping
        compounded = np.minimum(growth, np.minimum(np.abs(rate) * COMPOUNDING * self._span, 3))
        flat = self._flat[:, origins]
        yearly = [flat[-1]] * YEARLY
        if self.offered[-1]:
            wave = np.exp(2j * np.pi * targets / self._year) - self._middle[origins]
            yearly[2] = flat[MEMORIES - 1] + (self._swing[origins] * wave).real
        if self.offered[-2]:
            back = self._year * np.ceil(leads / self._year + 0.04)
            then = self._around(targets - back)
            yearly[:2] = (
                then,
                then + self._around(now - 0.02 * self._year, 0.02) - self._around(now - 1.02 * self._year),
            )
        return np.concatenate(
            [
                flat,
                self._intercept[:, origins] + self._slope[:, origins] * sloping,
                np.exp(self._log[:, origins] + compounded) * (1 + growth - compounded),
                yearly,
            ]
        )

    def _around(self, times: Floats, reach: float = 0.02) -> Floats:
        """The mean of the blocks within this share of a year, or of the nearest one."""
        first = np.searchsorted(self._t, times - reach * self._year).clip(0, len(self._t) - 1)
        last = np.maximum(np.searchsorted(self._t, times + reach * self._year, side="right"), first + 1)
        return (self._sums[2, last] - self._sums[2, first]) / (self._sums[0, last] - self._sums[0, first])

    def _discounts(self, heights: Floats, noise: float) -> Floats:
        """Errors at a far higher level, as in a launch, count as they would at about today's."""
        now = FAR_HIGHER * (max(self._flat[2, -1], 0) + noise)
        return now / np.maximum(heights, now) if self._positive else np.ones(len(heights))

    def ahead(self, leads: Floats) -> Floats:
        """Leads × members."""
        return self._from(np.full(len(leads), len(self._t) - 1), leads).T

    def record(self, leads: Floats, noise: float) -> LevelRecord:
        # Every lead is also told how the members did far ahead, where a steady series is plainest.
        leads = np.append(leads, [max(self._span / 64, 1), self._span / 8])
        t, tried = self._t, np.minimum(leads, max(TRIED * self._span, 1))[:, None]
        first = np.maximum(np.searchsorted(t, t + 0.8 * tried), np.arange(1, len(t) + 1))
        usable = (first < len(t)) & (np.arange(len(t)) >= min(2, len(t) - 2))
        usable[:, 0] |= ~usable.any(axis=1)
        rows, origins = np.nonzero(usable)
        first = np.minimum(first[usable], len(t) - 1)
        last = np.maximum(np.searchsorted(t, t[origins] + 1.25 * tried[rows, 0]), first + 1)
        weight, when, total = self._sums[:, last] - self._sums[:, first]
        errors = total / weight - self._from(origins, when / weight)
        discounts = self._discounts(np.maximum(self._x[origins], total / weight), noise)
        errors *= discounts
        ages, lead = np.maximum(-when / weight, 0), tried[rows, 0]
        reaches = np.array([lead / 2 + 3, 4 * lead + 20 + 2 * min(self._cycle, 24), 100 * lead + 200])
        # Fits to the first few rows say little about the fits to them all.
        kernels = (
            np.exp(-np.minimum(ages / reaches, 30)) * self._weights[origins] * (t[origins] - t[0] + 1) ** 1.5
        )
        starts = np.searchsorted(rows, np.arange(len(leads)))
        kernels /= np.add.reduceat(kernels, starts, axis=1)[:, rows]
        spread = np.zeros((len(rows), 3 * len(leads)))
        spread[np.arange(len(rows))[:, None], 3 * rows[:, None] + np.arange(3)] = kernels.T
        losses = (np.abs(errors) @ spread).reshape(MEMBERS, -1, 3).transpose(1, 0, 2) + 1e-15
        bias = (errors @ spread[:, 1::3]).T / losses[:, :, 1]
        blended = np.where(self.offered, np.sqrt(losses[:, :, 1] * losses[:, :, 2]), np.inf)
        trust = (blended.min(axis=1, keepdims=True) / blended) ** 6
        trust /= trust.sum(axis=1, keepdims=True)
        typical = np.einsum("lm,lmk->lk", trust, losses)
        reach = tried[:, 0] if self._stationary else leads
        grown = typical[:, 1] * np.sqrt(reach / tried[:, 0])
        forecasts = self.ahead(leads)
        consensus = _weighted_medians(forecasts, trust)
        away = forecasts - consensus[:, None]
        features = np.empty((len(leads), MEMBERS, FEATURES))
        features[:, :, :3] = relative_losses(losses, typical[:, None])
        features[:, :, 3] = features[-1, :, 2]
        features[:, :, 6] = bias * np.sign(away)
        features[:, :, 5] = np.arcsinh(2 * away / (grown + 0.1 * noise)[:, None]).clip(-8, 8) / 2
        features[:, :, 4] = np.abs(features[:, :, 5])
        offered = self.offered & (losses[:, :, 1] < HOPELESS * typical[:, 1:2])
        offered &= ~(WILD & (np.abs(away) > FARTHEST * (grown + 0.3 * noise)[:, None]))
        if self._stationary:
            offered[leads > tried[:, 0]] = self.offered & LASTING
        features[~offered] = 0
        errors = np.column_stack([typical, grown, np.sum(trust * offered * np.abs(away), axis=1)])
        mean, square = (self._moments[:, last] - self._moments[:, first]) / weight
        within = np.sqrt(np.maximum(square - mean**2, 0) * 2 / np.pi) * discounts @ spread[:, 1::3]
        walk = typical[-2, 2] * np.sqrt(reach / leads[-2])
        errors = np.column_stack([errors, np.hypot(within, grown), walk])
        return LevelRecord(features[:-2], offered[:-2], errors[:-2], consensus[:-2])


def discounted_sums(terms: Floats, t: Floats, memories: Floats) -> Floats:
    """Terms × memories × times: Σ term(s) · exp((s − t) / memory) over s ≤ t, by a parallel prefix scan."""
    sums, shift = np.repeat(terms[:, None], len(memories), axis=1), 1
    while shift < len(t):
        sums[:, :, shift:] += (
            np.exp(np.maximum((t[:-shift] - t[shift:]) / memories[:, None], -100)) * sums[:, :, :-shift]
        )
        shift *= 2
    return sums


def _weighted_medians(values: Floats, weights: Floats) -> Floats:
    order, rows = np.argsort(values, axis=1), np.arange(len(values))
    middles = np.argmax(weights[rows[:, None], order].cumsum(axis=1) >= 0.5, axis=1)
    return values[rows, order[rows, middles]]


def _pulled_in(values: Floats) -> Floats:
    """Huber's pseudo-values about the medians of short runs."""
    run = min(RUN, len(values))
    medians = np.sort(values[len(values) % run :].reshape(-1, run))[:, run // 2]
    local = np.concatenate([np.full(len(values) % run, medians[0]), np.repeat(medians, run)])
    sizes = np.abs(values - local)
    limit = HUBER * np.partition(sizes, len(sizes) // 2)[len(sizes) // 2] / 0.675
    return local + (values - local).clip(-limit, limit)
