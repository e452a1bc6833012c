"""Steps of the level, by binary segmentation of moving sums (MOSUM) at several widths.

    D(t) = mean of the w rows after t − mean of the w rows before t

A step is a peak of D far beyond the series' own spread of D, and so allows for any memory in the noise.
The cost is O(n log n).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.track.history import History

ABRUPT = 6.5
"""Standard deviations of D. No Gaussian process reaches this in a record of any practical length."""
COMMON, STANDING_OUT = 10, 1.8
"""Where leaps are the series' nature, a step must be this many times the tenth largest."""
LOCALLY_ABRUPT, NEARBY = 4.5, 12
"""Standard errors by the noise around a step, and the fewest cells on each side that measure it."""
MOST_STEPS = 12
FEWEST_ROWS = 3
"""After a step, before it is told from a glitch."""


class Step(NamedTuple):
    cell: int
    """The first after it."""
    size: float
    width: int
    """The rows over which it shows clearly."""


class StepScan:
    def __init__(self, history: History) -> None:
        self._history, x, t = history, history.remainder, history.positions
        lag = max(len(x) // 8, 1)
        drifts = np.sort((x[lag:] - x[:-lag]) / (t[lag:] - t[:-lag]))
        self.level: Floats = x - drifts[len(drifts) // 2] * (t - t[-1])
        """The remainder, less its steady drift."""
        typical = history.weights[history.blocks :].mean()
        self._rows = np.where(np.arange(len(x)) < history.blocks, history.weights / typical, 1.0)
        self._edges = np.concatenate([[0], np.cumsum(self._rows)])
        count = int(np.log(max(self._edges[-1] / 10, FEWEST_ROWS)) / np.log(3) + 1e-9)
        self._widths = 3 ** np.arange(1, count + 1)[:, None]
        self._judged = self._rows[:-1] <= self._widths

    def steps(self) -> list[Step]:
        """In time order."""
        level, found = self.level.copy(), list[Step]()
        contrasts = self._contrasts(level)
        spreads, bars = np.array(
            [_bars(d[j], w) for d, j, w in zip(contrasts, self._judged, self._widths[:, 0], strict=True)]
        ).T
        is_open = self._judged.copy()
        is_open[:, : FEWEST_ROWS - 1] = is_open[:, 1 - FEWEST_ROWS :] = False
        for _ in range(MOST_STEPS):
            scores = np.abs(contrasts) * is_open / bars[:, None]
            if scores.max() <= 1:
                break
            # The narrowest width that shows a step well places it best, and parts it from the next.
            scale = int(np.argmax(scores.max(axis=1) > min(scores.max() * 0.99, 1.5)))
            cell, width = int(scores[scale].argmax()) + 1, int(self._widths[scale, 0])
            is_open[scale:] &= np.abs(self._edges[1:-1] - self._edges[cell]) > self._widths[scale:]
            sharp = self._sharp(level, cell, width)
            if sharp and (size := self._size(level, sharp, width)):
                level[sharp:] -= size
                found.append(Step(sharp, size, width))
                contrasts = self._contrasts(level)
        self._calmest, self.error = int(self._widths[spreads.argmin(), 0]), float(spreads.min())
        return sorted(step for step in found if not self._recurs(step, found))

    def size(self, before: Floats, after: Floats) -> float:
        """Of the step between two stretches of the level, over the width at which the noise is least."""
        return float(after[: self._calmest].mean() - before[-self._calmest :].mean())

    def _contrasts(self, level: Floats) -> Floats:
        """Widths × the edges between cells. Near an end, a side of fewer rows counts for less."""
        sums, at = np.concatenate([[0], np.cumsum((level - level[-1]) * self._rows)]), self._edges[1:-1]
        before, after = np.minimum(self._widths, at), np.minimum(self._widths, self._edges[-1] - at)
        contrasts = (np.interp(at + after, self._edges, sums) - sums[1:-1]) / after
        contrasts -= (sums[1:-1] - np.interp(at - before, self._edges, sums)) / before
        return contrasts * np.sqrt(2 / (self._widths / before + self._widths / after))

    def _around(self, cell: int, rows: float) -> tuple[int, int]:
        first, last = np.searchsorted(self._edges, self._edges[cell] + np.array([-rows, rows]))
        return max(min(int(first), cell - FEWEST_ROWS), 0), min(
            max(int(last), cell + FEWEST_ROWS), len(self._rows)
        )

    def _sharp(self, level: Floats, cell: int, width: int) -> int:
        """The best place for a step near a cell, or 0 if a ramp or a spike explains as much."""
        first, last = self._around(cell, width)
        values = level[first:last] - level[first:last].mean()
        before, ramp = np.arange(1, len(values)), np.arange(len(values)) - (len(values) - 1) / 2
        explained = np.cumsum(values)[:-1] ** 2 * len(values) / (before * (len(values) - before))
        best = int(explained.argmax()) + 1
        means, medians = (middle(values[best:]) - middle(values[:best]) for middle in (np.mean, np.median))
        is_step = explained.max() > (ramp @ values) ** 2 / (ramp @ ramp) and medians * means > 0.7 * means**2
        return first + best if is_step and FEWEST_ROWS <= first + best <= len(level) - FEWEST_ROWS else 0

    def _size(self, level: Floats, cell: int, width: int) -> float:
        """Or 0 if it is small beside the noise right there, which may be far above the usual."""
        first, last = self._around(cell, width)
        size = float(level[cell:last].mean() - level[first:cell].mean())
        sides = level[max(min(first, cell - NEARBY), 0) : cell], level[cell : max(last, cell + NEARBY)]
        # The largest change on a side may be the other end of an episode.
        noises = [np.sort(np.abs(np.diff(side)))[:-1].mean() for side in sides]
        error = np.sqrt(np.prod(noises) * (1 / (cell - first) + 1 / (last - cell)))
        # Within an outage the remainder steps with the missing cycle, though the values do not.
        values = self._history.values
        moved = abs(values[cell:last].mean() - values[first:cell].mean()) > 0.3 * abs(size)
        return size if moved and abs(size) > LOCALLY_ABRUPT * error else 0.0

    def _recurs(self, step: Step, found: list[Step]) -> bool:
        """Whether it is an edge of a cycle's shape, which another step repeats."""
        positions, periods = self._history.positions, self._history.periods
        return any(
            other.size * step.size > max(other.size**2, step.size**2) / 4
            and abs(abs(positions[other.cell] - positions[step.cell]) - period) <= 0.5 + 0.025 * period
            for other in found
            for period in (periods.short, periods.main, periods.year)
            if period >= 2
        )


def _bars(contrasts: Floats, width: int) -> tuple[float, float]:
    """The standard deviation of D, and what a step must reach."""
    sizes = np.abs(contrasts)
    deviation = float(np.partition(sizes, int(0.75 * len(sizes)))[int(0.75 * len(sizes))]) / 1.15 + 1e-12
    peaks = np.maximum.reduceat(sizes, np.arange(0, len(sizes), 2 * width))
    # A step beside the edge of a stretch raises the next one too.
    padded = np.pad(peaks, 1)
    peaks = peaks[(peaks > padded[:-2]) & (peaks >= padded[2:])]
    common = np.sort(peaks)[-COMMON] if len(peaks) >= COMMON else 0.0
    # A spread that rests on few windows may be too small by chance.
    return deviation, max(ABRUPT * deviation * (1 + 2 * width / len(sizes)), STANDING_OUT * common)
