"""Outliers: rows that leap far from their surroundings and back, and that recur with no cycle.

    outlier  ⇔  |remainder − local median| > GROSS · σ(height of the cycles)

This is a Hampel filter on the medians of runs of rows, which costs O(n).
"""

from __future__ import annotations

from collections.abc import Iterable
from statistics import NormalDist

import numpy as np

from periodfit.core.arrays import TINY, Floats, Mask, Rows
from periodfit.sine.linear.fourier import thinned

GROSS = 6.0
"""The standard deviations past which a row is taken for an error."""
SCREEN = 1.5 * GROSS
"""The same before any cycle is known."""
RUNS, SHORTEST_RUN, LONGEST_RUN = 25, 7, 500
"""A series is cut into about so many runs, within these lengths. A median ignores up to half of one."""
SPREAD_QUANTILES = (0.6, 0.9)
LEAST_BULK, MOST_EXCESS = 0.4, 25
"""Skew leaves the lower one's spread at least this share of the higher's, and no spread shrinks by more."""
BY_CHANCE = 3
"""The multiple of their sampling variance by which the heights' spreads must differ."""
HEIGHT_BINS, ROWS_PER_HEIGHT = 10, 40
QUIETEST = 0.3
"""The least noise of any height beside the overall noise, since quiet hours have rare bursts too."""
FEWEST_EVENTS, ROWS_PER_EVENT = 8, 25
"""With fewer events than this, and than one in so many rows, they are the outliers of a constant."""
LEAP = 0.4
"""The share of its height that an outlier must gain, and lose again, from one row to the next."""
COMMON, MANY_TURNS = 0.02, 8
"""With this share of wild rows over so many cycles, some meet at one phase by chance, and more are needed."""


class Surroundings:
    """Each row beside the medians of the runs of rows around it."""

    def __init__(self, values: Floats) -> None:
        run = max(SHORTEST_RUN, min(len(values) // RUNS, LONGEST_RUN)) | 1
        count = len(values) // run
        runs = values[len(values) - count * run :].reshape(count, run) if count > 1 else values[None]
        medians = np.median(runs, axis=1)
        # The first and last few rows count as runs, so that a fresh shift is not taken for outliers.
        padded = np.r_[np.median(values[:SHORTEST_RUN]), medians, np.median(values[-SHORTEST_RUN:])]
        around = np.array([padded[:-2], medians, padded[2:]])
        lengths = np.full(len(runs), runs.shape[1])
        lengths[0] += len(values) - runs.size
        self.scatter = values - np.repeat(medians, lengths)
        """From the median of the row's own run."""
        low, high = np.repeat(around.min(axis=0), lengths), np.repeat(around.max(axis=0), lengths)
        self.usual = np.clip(values, low, high)
        self.excursions = values - self.usual
        """Beyond the neighbouring runs' medians too, which a shift or a trend leaves small."""


def spread(deviations: Floats) -> float:
    """Return a standard deviation from a high quantile, which skew does not shrink.

    Where outliers are so many as to reach that quantile, a lower one takes over.
    """
    scores = [NormalDist().inv_cdf((1 + share) / 2) for share in SPREAD_QUANTILES]
    middle, high = np.quantile(np.abs(thinned(deviations)), SPREAD_QUANTILES) / scores
    return float(np.clip(middle / LEAST_BULK, high / MOST_EXCESS, high)) if middle else float(high)


def eventful(values: Floats) -> Rows:
    """Return the rows that a spread is measured on: not those at a value where the series mostly rests.

    Beside all the days without rain or without a sale, every other day would be an outlier.
    """
    events = values != np.median(thinned(values))
    fewest = min(FEWEST_EVENTS, len(values) / ROWS_PER_EVENT)
    return events if fewest <= events.sum() < len(values) / 2 else slice(None)


def row_spreads(cycles: Floats, deviations: Floats, rows: Rows) -> Floats:
    """Return each row's standard deviation, by the height of the cycles: calm nights, busy noons."""
    heights, misses = thinned(cycles), np.abs(thinned(deviations))
    count, overall = min(len(heights) // ROWS_PER_HEIGHT, HEIGHT_BINS), misses.mean()
    if count < 2 or not overall or not np.ptp(heights):
        return np.full(len(cycles), spread(deviations[rows]))
    order = np.argsort(heights)[: len(heights) // count * count].reshape(count, -1)
    sizes = misses[order].mean(axis=1) / overall
    # As far as chance explains their differences, the sizes are all one.
    by_chance = misses[order].var(axis=1).mean() / overall**2 / order.shape[1]
    sizes = 1 + (sizes - 1) * max(1 - BY_CHANCE * by_chance / (sizes.var() + TINY), 0)
    sizes = np.interp(cycles, heights[order].mean(axis=1), sizes / np.sqrt(np.mean(sizes**2))).clip(QUIETEST)
    return sizes * spread((deviations / sizes)[rows])


class Leaps:
    """How far each row of a remainder is from those around it, in standard deviations.

    `cycles` are what was taken from the values to leave the remainder, and `rows` are the `eventful` ones.
    """

    def __init__(self, remainder: Floats, cycles: Floats, rows: Rows, least_spread: float = 0.0) -> None:
        around = Surroundings(remainder)
        self.usual = around.usual
        self.spreads = row_spreads(cycles, around.scatter, rows)
        self._units = np.maximum(self.spreads, least_spread)
        self.sizes = around.excursions / np.where(self._units > 0, self._units, np.inf)

    def screened(self, values: Floats, exempt: Mask) -> Floats:
        """Return the values with wild ones pulled in, but so far out that a recurring one still shows."""
        pulled = self.usual + np.copysign(SCREEN * self._units, self.sizes)
        return np.where(self.beyond(SCREEN) & ~exempt, pulled, values)

    def beyond(self, size: float) -> Mask:
        """Return the runs of rows that leap so far out and back. A peak that builds up is no error."""
        wild = np.abs(self.sizes) > size
        if len(rows := np.flatnonzero(wild)):
            starts, padded = np.flatnonzero(np.diff(rows, prepend=-2) > 1), np.pad(self.sizes, 1)
            height, rise, fall = (
                np.maximum.reduceat(np.sign(self.sizes[rows]) * (self.sizes[rows] - other), starts)
                for other in (0, padded[rows], padded[rows + 2])
            )
            wild[rows] = np.repeat(np.minimum(rise, fall) > LEAP * height, np.diff(starts, append=len(rows)))
        return wild

    def outliers(self, turns_of_cycles: Iterable[Floats]) -> Mask:
        """Return the wild rows, less those whose neighbours in the phase of some cycle are far out too."""
        wild, side = self.beyond(GROSS), np.sign(self.sizes) * (np.abs(self.sizes) > GROSS / 2)
        for turns in turns_of_cycles if wild.any() else ():
            order = np.argsort(np.round(turns % 1, 6) % 1, kind="stable")
            places = np.flatnonzero(wild[order])
            rows, near = order[places], order[(places[:, None] + np.array([-2, -1, 1, 2])) % len(order)]
            agree = (side[near] == side[rows, None]) & (np.abs(turns[near] - turns[rows, None]) > 0.5)
            needed = 2 + (wild.mean() > COMMON and np.ptp(turns) > MANY_TURNS)
            recurs = agree.sum(axis=1) >= needed
            wild[rows[recurs]] = wild[near[agree & recurs[:, None]]] = False
        return wild
