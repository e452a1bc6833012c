"""Fill values, wild rows and the spread of the others, judged without a model."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Mask, Rows
from periodfit.sine.linear.fourier import thinned

GROSS = 6.0
"""Standard deviations past which a lone row is taken for an error."""
FEWEST_EVENTS = 8


class Surroundings:
    """Each row beside the medians of the runs of rows around it."""

    def __init__(self, values: Floats) -> None:
        run = max(7, min(len(values) // 25, 500)) | 1
        count = len(values) // run
        runs = values[len(values) - count * run :].reshape(count, run) if count > 1 else values[None]
        medians = np.median(runs[:, :: 1 + run // 100], axis=1)
        # The first and last few rows count as runs, so that a fresh shift is not taken for outliers.
        padded = np.concatenate([[np.median(values[:7])], medians, [np.median(values[-7:])]])
        around = np.array([padded[:-2], medians, padded[2:]])
        lengths = np.full(len(runs), runs.shape[1])
        lengths[0] += len(values) - runs.size
        self.scatter = values - np.repeat(medians, lengths)
        """From the row's own run's median."""
        low, high = np.repeat(around.min(axis=0), lengths), np.repeat(around.max(axis=0), lengths)
        self.usual = np.clip(values, low, high)
        self.excursions = values - self.usual
        """Beyond the neighbouring runs' medians too, which a step or a trend leaves small."""


def spread(deviations: Floats) -> float:
    """The standard deviation, were the deviations normal, from a high quantile that skew does not shrink.

    Where outliers are so many as to reach that quantile, a lower one takes over.
    """
    middle, high = np.quantile(np.abs(thinned(deviations)), [0.6, 0.9]) / [0.842, 1.645]
    return float(np.clip(2.5 * middle, high / 20, high)) if middle else float(high)


def row_spreads(cycles: Floats, deviations: Floats, eventful: Rows) -> Floats:
    """A robust standard deviation for each row, by the height of the cycles: calm nights, busy noons."""
    heights, misses = thinned(cycles), np.abs(thinned(deviations))
    count, overall = min(len(heights) // 40, 10), misses.mean()
    if count < 2 or not overall or not np.ptp(heights):
        return np.full(len(cycles), spread(deviations[eventful]))
    order = np.argsort(heights)[: len(heights) // count * count].reshape(count, -1)
    sizes = misses[order].mean(axis=1) / overall
    # As far as chance explains their differences, the sizes are all one.
    chance = 3 * misses[order].var(axis=1).mean() / overall**2 / order.shape[1]
    sizes = np.maximum(1 + (sizes - 1) * max(1 - chance / (sizes.var() + 1e-12), 0), 0.05)
    sizes = np.interp(cycles, heights[order].mean(axis=1), sizes / np.sqrt(np.mean(sizes**2))).clip(0.3)
    return sizes * spread((deviations / sizes)[eventful])


def memory(residuals: Floats) -> float:
    """The correlation of each row with the next, if positive."""
    covariance = float(residuals[1:] @ residuals[:-1])
    return covariance / float(residuals @ residuals) if covariance > 0 else 0.0


def eventful(values: Floats) -> Rows:
    """The rows that a spread is measured on: not those at a value where the series mostly rests.

    Beside all the days without rain or without a sale, every other day would be an outlier.
    """
    sample = thinned(values)
    middle = np.partition(sample, len(sample) // 2)[len(sample) // 2]
    if np.mean(sample == middle) <= 0.5:
        return slice(None)
    events = values != middle
    return (
        events
        if events.sum() >= max(min(FEWEST_EVENTS, len(values) / 20), len(values) / 2000)
        else slice(None)
    )


def abrupt(wild: Mask, excursions: Floats) -> Mask:
    """The runs of wild rows that leap out and leap back. A peak that builds row by row is no error."""
    rows = np.flatnonzero(wild)
    if not len(rows):
        return wild
    starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    padded = np.pad(excursions, 1)
    sign = np.sign(excursions[rows])
    height, rise, fall = (
        np.maximum.reduceat(sign * (excursions[rows] - other), starts)
        for other in (0, padded[rows], padded[rows + 2])
    )
    result = wild.copy()
    result[rows] = np.repeat(np.minimum(rise, fall) > 0.4 * height, np.diff(starts, append=len(rows)))
    return result


class Leaps:
    """How far each row is from those around it, in standard deviations."""

    def __init__(self, values: Floats) -> None:
        self._values, self._rows = values, Surroundings(values)
        self._unit = spread(self._rows.scatter[eventful(values)])
        self.sizes = self._rows.excursions / self._unit if self._unit else np.zeros(len(values))

    def beyond(self, size: float, exempt: Mask) -> Mask:
        return abrupt((np.abs(self.sizes) > size) & ~exempt, self.sizes)

    def screened(self, exempt: Mask) -> Floats:
        """The values with wild ones pulled in, but left far enough out that a recurring one still shows."""
        pulled = self._rows.usual + np.copysign(1.5 * GROSS * self._unit, self.sizes)
        return np.where(self.beyond(1.5 * GROSS, exempt), pulled, self._values)
