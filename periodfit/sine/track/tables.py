"""Members that forecast a cycle's shape as a table over phase (seasonal exponential smoothing).

The window is folded into cycles × phases, and each member forecasts a cycle from those before it: by the
last one, an exponentially weighted mean, a median, or the mean since the pattern changed. It does so in
one of three forms, where L is the mean over one cycle and c the detected cycles:

    relative   L + gain · (share · c + table)
    ratio      L · table
    absolute   table

The cost is O(members × window).
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.track.patterns import Split, best_split

RATES = (1.0, 0.5, 0.3, 0.12, 0.0)
"""The share of its weight that a cycle loses with each later one. At 0 nothing is forgotten."""
LAST, QUICK, MEDIUM, SLOW, NEVER, SINCE = range(len(RATES) + 1)
CORRECTING, RESIZED, OWN_SHAPE, RATIOS, ABSOLUTES = 10, 1, 3, 5, 6
"""How many members add to the detected cycles, resize them, ignore them, and have the other two forms."""
RELATIVES = CORRECTING + RESIZED + OWN_SHAPE
FORMS = np.repeat(range(3), [RELATIVES, RATIOS, ABSOLUTES])
GENTLE = np.isin(range(len(FORMS)), range(CORRECTING - 3, CORRECTING + RESIZED))
"""Those that depart little from the detected cycles: smoothed corrections, and a change of size."""
NARROW, WIDE = 1 / 60, 1 / 12
"""Of a cycle: the widths over which some tables are smoothed, which follows the low harmonics alone."""


class Fold(NamedTuple):
    """Cycles × phases."""

    values: Floats
    cycles: Floats
    level: Floats
    gain: Floats
    base: Floats
    """The level, kept away from zero."""
    seen: Mask

    def split(self, parts: int) -> Fold:
        """At a period that is so many times shorter."""
        return Fold._make(column.reshape(len(column) * parts, -1) for column in self)


class Tables:
    def __init__(self, fold: Fold, last_level: float) -> None:
        self._fold = y, c, level, gain, base, seen = fold
        series = np.array([(y - level - c) / gain, (y - level) / gain, y / base, y])
        self.split: Split | None = best_split(series[0], seen)
        series = filled(np.where(seen, series, np.array([0, 0, 1, last_level])[:, None, None]), seen)
        kernels = _kernels(len(y), self.split.cycle if self.split else 0)
        residual, own, ratio, absolute = (kernels.reshape(-1, len(y)) @ series).reshape(
            4, len(kernels), len(y) + 1, -1
        )
        medians, phases = _medians(series), y.shape[1]
        self._tables = np.array(
            [
                *residual[[LAST, MEDIUM, SLOW, NEVER, SINCE]],
                *medians[:, 0],
                *smoothed(residual[[QUICK, SLOW]], max(NARROW * phases, 0.5)),
                smoothed(residual[MEDIUM], max(WIDE * phases, 1.0)),
                0 * residual[0],
                *own[[MEDIUM, SLOW]],
                medians[1, 1],
                *ratio[[LAST, MEDIUM, SLOW, SINCE]],
                medians[1, 2],
                *absolute[[LAST, MEDIUM, SLOW, SINCE]],
                *medians[:, 3],
            ]
        )
        power, overlap = (kernels[MEDIUM] @ np.sum(c * other * seen, axis=1) for other in (c, y - level))
        self._shares = np.zeros((len(FORMS), len(y) + 1))
        self._shares[:CORRECTING] = 1
        self._shares[CORRECTING] = np.clip((overlap + 1e-300) / (power + 1e-300), 0, 3)
        self.next, self.shares = self._tables[:, -1], self._shares[:, -1]
        """Each member's table for the next cycle, and its share of the detected cycles."""

    def past(self, ahead: int) -> Floats:
        """Members × cycles × phases: each cycle as forecast so many cycles before, or from the first."""
        fold, cycles = self._fold, np.arange(len(self._fold.values))
        origins = np.maximum(cycles + 1 - ahead, np.minimum(cycles, fold.seen.any(axis=1).argmax() + 1))
        past = self._tables[:, origins]
        past[:RELATIVES] *= fold.gain
        past[:RELATIVES] += fold.level
        past[: CORRECTING + RESIZED] += self._shares[: CORRECTING + RESIZED, origins, None] * fold.cycles
        past[RELATIVES : RELATIVES + RATIOS] *= fold.base
        return past


@lru_cache(maxsize=64)
def _kernels(cycles: int, change: int) -> Floats:
    """Kinds × (cycles + 1) × cycles: the weights of the earlier cycles. The first has only itself."""
    ages = np.arange(cycles + 1)[:, None] - 1 - np.arange(cycles)
    kernels = (ages >= 0) * (1 - np.array([*RATES, 0]))[:, None, None] ** np.maximum(ages, 0)
    kernels[SINCE, change + 1 :, :change] = 0
    kernels[:, 0, 0] = 1
    return kernels / kernels.sum(axis=2, keepdims=True)


def _medians(series: Floats) -> Floats:
    """Of the three and of the seven cycles before each, going round again where there were fewer."""
    later = np.arange(series.shape[1] + 1)[:, None]
    earlier = series.transpose(0, 2, 1)[:, :, (later - np.arange(1, 8)) % np.maximum(later, 1)]
    a, b, c = earlier[..., 0], earlier[..., 1], earlier[..., 2]
    three = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return np.array([three, np.sort(earlier)[..., 3]]).transpose(0, 1, 3, 2)


def filled(series: Floats, seen: Mask) -> Floats:
    """With each gap holding the last value at its phase, or before there is one, the first."""
    if seen.all():
        return series
    last = np.maximum.accumulate(np.where(seen, np.arange(len(seen))[:, None], seen.argmax(axis=0)), axis=0)
    return series[..., last, np.arange(seen.shape[1])]


def smoothed(tables: Floats, width: float) -> Floats:
    """Round the circle of phases, by a Gaussian kernel of this standard deviation."""
    if width < 0.3:
        return tables
    phases = tables.shape[-1]
    if phases <= 256:
        return tables @ _circulant(phases, width)
    return np.fft.irfft(np.fft.rfft(tables) * np.fft.rfft(_bell(phases, width)), phases)


def _bell(phases: int, width: float) -> Floats:
    distances = np.minimum(np.arange(phases), phases - np.arange(phases))
    bell = np.exp(-(np.minimum(distances / width, 9) ** 2) / 2)
    return bell / bell.sum()


@lru_cache(maxsize=32)
def _circulant(phases: int, width: float) -> Floats:
    return _bell(phases, width)[np.arange(phases)[:, None] - np.arange(phases)]
