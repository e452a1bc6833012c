"""How much wider or narrower a statistic runs at each time of day, or each phase of the main cycle."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats, Ints

FEWEST_BINS, MOST_BINS = 4, 24
FEWEST_CYCLES = 3
SIGNIFICANT = 3.0
"""Standard errors by which a phase must differ from the others to get its own scale."""
MEDIAN_ERROR = 1.86
"""The standard error of a median of n normal values, in median absolute deviations, times √n."""
QUIETEST, LOUDEST = 0.5, 100.0
"""Scales beside the typical one. Quiet hours have rare bursts too, which a small scale would magnify."""


@dataclass(frozen=True)
class Phases:
    """The cycle and the bin of each row. The first `known` rows are the past."""

    cycles: Ints
    bins: Ints
    count: int
    """Of bins. It is 1 where there is no cycle to go by, and then each row is a cycle."""
    known: int

    @classmethod
    def of(cls, times: Floats, known: int, step: float, period: float) -> Phases:
        count = min(round(period / step), MOST_BINS)
        if count < FEWEST_BINS or times[known - 1] - times[0] + 1.5 * step < FEWEST_CYCLES * period:
            return cls(np.arange(len(times)), np.zeros(len(times), np.int64), 1, known)
        places = np.floor((times - times[0] + step / 4) / period * count).astype(np.int64)
        return cls(np.cumsum(np.diff(places // count, prepend=0) > 0), places % count, count, known)

    @property
    def past_cycles(self) -> int:
        return int(self.cycles[self.known - 1]) + 1

    def scales(self, past: Floats) -> Floats:
        """At every row: the height that most past cycles reached in its bin or a neighbouring one."""
        if self.count == 1:
            return np.ones(len(self.bins))
        peaks = np.full(self.past_cycles * self.count + 2, np.nan)
        np.fmax.at(peaks, (self.cycles * self.count + self.bins)[: self.known] + 1, past)
        peaks = np.fmax(np.fmax(peaks[:-2], peaks[2:]), peaks[1:-1]).reshape(-1, self.count)
        seen = np.isfinite(peaks).sum(axis=0)
        usable, bins, ordered = seen >= FEWEST_CYCLES, np.arange(self.count), np.sort(peaks, axis=0)
        heights = ordered[seen // 2, bins]
        if not usable.any() or heights[usable].max() <= 0:
            return np.ones(len(self.bins))
        typical = max(quantile(heights[usable], 0.5), heights[usable].max() / LOUDEST)
        deviation = quantile(np.sort(np.abs(peaks - heights), axis=0)[seen // 2, bins][usable], 0.5)
        own = usable & (np.abs(heights - typical) * np.sqrt(seen) > SIGNIFICANT * MEDIAN_ERROR * deviation)
        # A past cycle is judged by the others, as a new one is.
        others = np.where(peaks >= heights, ordered[np.maximum(seen // 2 - 1, 0), bins], heights)
        cycles = np.append(self.cycles[: self.known], np.full(len(self.bins) - self.known, -1))
        table = np.where(own, np.maximum(np.vstack([others, heights]) / typical, QUIETEST), 1.0)
        return table[cycles, self.bins]


def quantile(values: Floats, share: float) -> float:
    """One of the values, at a tenth of the cost of `np.quantile` on a short array."""
    place = int(share * len(values))
    return float(np.partition(values, place)[place])
