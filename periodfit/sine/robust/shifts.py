"""Level shifts and episodes, by binary segmentation of moving sums (MOSUM) at several widths.

    D(t) = mean of the w rows after t − mean of the w rows before t

A jump is a peak of D far beyond the series' own spread of D, which allows for any memory in the noise. A jump
that is soon undone begins an episode, and one that lasts is a shift. The cost is O(n log n).
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import ROUNDING, TINY, Floats, Ints

FEWEST_ROWS = 3
"""The rows on each side of a jump that tell it from an outlier. It is also the ratio of the widths."""
SHORTEST_SERIES = 20
FEWEST_WIDTHS = 10
"""The widest sum fits so often into the series."""
ABRUPT = 5.6
"""The multiple of D's upper quartile that a jump must reach: 6.5 standard deviations of a normal D."""
COMMON, OUTSTANDING = 10, 3
"""A jump must be so many times the tenth largest, or jumps are the series' nature. No more are sought."""
TICKS = 1.5
"""The steps of its last digit by which a rounded series must jump."""
NEARBY = 12
"""The rows on each side over which the noise around a jump is measured."""
UNDONE = 0.3
"""The share of a jump that may remain when its episode is over."""
STRIDE = 0.1
"""The share of a jump that a row must add to count as a part of it."""
LONGEST_EPISODE = 0.35
"""The share of the series past which neither level is the usual one."""
PERIOD_SLACK = 0.025
"""The share of a period by which the edge of a cycle's shape may come early or late."""


class Jump(NamedTuple):
    row: int
    """The first after it."""
    size: float
    width: int
    """The rows over which it shows clearly."""


class Episode(NamedTuple):
    start: int
    stop: int
    size: float


class ShiftScan:
    """The jumps of a remainder. `values` still hold the cycles, whose `periods` are in `times`' unit."""

    def __init__(self, times: Floats, remainder: Floats, values: Floats, periods: Sequence[float]) -> None:
        self.level = without_drift(times, remainder)
        """The remainder, less its steady drift."""
        self.calmest, self.error = FEWEST_ROWS, 0.0
        """The width at which D is least noisy, and its spread there: the error of a shift's size."""
        self.jumps = sorted(self._search(times, values, periods)) if len(times) >= SHORTEST_SERIES else []

    def _search(self, times: Floats, values: Floats, periods: Sequence[float]) -> list[Jump]:
        level, found = self.level.copy(), list[Jump]()
        count = max(int(np.log(len(level) / FEWEST_WIDTHS) / np.log(FEWEST_ROWS)), 1)
        widths = FEWEST_ROWS ** np.arange(1, count + 1)[:, None]
        contrasts, noise = _contrasts(level, widths), _local_noise(level)
        sizes = np.sort(np.abs(contrasts) / noise, axis=1) + ROUNDING
        quarter = len(level) // 4
        quartiles = sizes[:, -quarter, None]
        commonest = np.take_along_axis(sizes, -np.minimum(COMMON * widths, quarter), 1)
        # A spread that rests on few windows may be too small by chance.
        bars = np.maximum(ABRUPT * quartiles * (1 + 2 * widths / len(level)), OUTSTANDING * commonest) * noise
        # Close to an end one side is short, and has the noise of narrower sums, which may be far greater.
        edges, roots = np.arange(1, len(level)), np.sqrt(widths)
        is_short = np.minimum(edges, edges[::-1]) < widths / 2
        bars = np.where(is_short, np.maximum.accumulate(bars * roots) / roots, bars)
        # Less its drift, a series in whole numbers is a sawtooth, whose teeth are no jumps.
        bars = np.maximum(bars, TICKS * _tick(values))
        self.calmest, self.error = int(widths[quartiles.argmin(), 0]), float(quartiles.min())
        for _ in range(COMMON):
            scores = (np.abs(contrasts) / bars).clip(max=2).max(axis=1)
            if scores.max() <= 1:
                break
            # The narrowest width that shows a jump well places it best, and parts it from the next.
            scale = int(scores.argmax())
            row = int(np.argmax(np.abs(contrasts[scale]) / bars[scale])) + 1
            near = np.abs(edges - row) <= widths
            jump = _jump_near(level, values, row, int(widths[scale, 0]))
            # An edge of a cycle's shape may lie within a shift that only wider sums show.
            recurs = jump and _recurs(jump, self.level, times, periods)
            spent = slice(scale, scale + 1 if recurs else None)
            bars[spent][near[spent]] = np.inf
            # In a smooth series, a jump that the narrowest sums do not show is a change of slope.
            narrowest = np.abs(contrasts[0]) + 2 * quartiles[0]
            is_abrupt = jump and narrowest[jump.row - 1] > (1 - UNDONE) * abs(jump.size)
            is_abrupt = jump and is_abrupt and not _builds_up(jump, level)
            if jump and is_abrupt and not recurs and all(jump.row != other.row for other in found):
                level[jump.row :] -= jump.size
                found.append(jump)
                contrasts = _contrasts(level, widths)
        return found

    def sorted_out(self) -> tuple[list[Episode], list[int]]:
        """Return the episodes, and the first row after each shift."""
        count, episodes, lasting = len(self.level), list[Episode](), []
        for row, size, width in self.jumps:
            if episodes and row <= episodes[-1].stop + width // 2:
                continue
            if length := _duration(self.level, row, size, width):
                episodes.append(Episode(row, row + length, size))
            # It may be the sudden end of an episode that began by degrees, if enough has followed it.
            elif 0 < (length := _duration(self.level[::-1], count - row, -size, width)) < count - row + width:
                episodes.append(Episode(row - length, row, -size))
            else:
                lasting.append(row)
        return episodes, [row for row in lasting if not any(a <= row <= b for a, b, _ in episodes)]


def shift_sizes(times: Floats, remainder: Floats, rows: Ints, width: int) -> Floats:
    """Return the size of the shift before each of these rows, from up to `width` rows on each side."""
    if not len(rows):
        return np.empty(0)
    stretches = np.split(without_drift(times, remainder), rows)
    return np.array([after[:width].mean() - before[-width:].mean() for before, after in pairwise(stretches)])


def without_drift(times: Floats, remainder: Floats) -> Floats:
    """Return the remainder less its median slope, which no shift moves."""
    lag = len(times) // FEWEST_WIDTHS + 1
    slopes = (remainder[lag:] - remainder[:-lag]) / (times[lag:] - times[:-lag] + ROUNDING)
    return remainder - (np.median(slopes) if len(slopes) else 0) * (times - times[-1])


def _side_means(values: Floats, widths: Ints | int, skipped: int = 0) -> tuple[Floats, Floats, Floats]:
    """Return the means before and after each edge, and the harmonic mean of their counts over the width."""
    sums, edges = np.r_[0, np.cumsum(values)], np.arange(1 - skipped, len(values))
    before, after = np.minimum(widths, edges), np.minimum(widths, len(values) - edges - skipped)
    return (
        (sums[edges] - sums[edges - before]) / before.clip(1),
        (sums[edges + skipped + after] - sums[edges + skipped]) / after.clip(1),
        2 * before * after / (widths * (before + after)),
    )


def _contrasts(level: Floats, widths: Ints) -> Floats:
    """Return D for widths × the edges between rows. Near an end, a side of fewer rows counts for less."""
    before, after, share = _side_means(level - level[-1], widths)
    return (after - before) * np.sqrt(share)


def _local_noise(level: Floats) -> Floats:
    """Return the size of the changes on both sides of each edge over their usual size, and at least 1."""
    changes = np.abs(np.diff(level))
    before, after, _ = _side_means(changes, NEARBY, skipped=1)
    noise = np.sqrt(np.maximum(before * after, 0))
    return np.maximum(noise / (np.median(noise) + ROUNDING), 1)


def _jump_near(level: Floats, values: Floats, row: int, width: int) -> Jump | None:
    """Return the best jump within a width of a row, unless a ramp or a spike explains as much."""
    first, last = max(row - width, 0), min(row + width, len(level))
    centred = level[first:last] - level[first:last].mean()
    count = len(centred)
    before, ramp = np.arange(1, count), np.arange(count) - (count - 1) / 2
    explained = np.cumsum(centred)[:-1] ** 2 * count / (before * (count - before))
    row = first + int(explained.argmax()) + 1
    sides = slice(max(row - width, 0), row), slice(row, row + width)
    size, by_medians, in_values = (
        float(middle(series[sides[1]]) - middle(series[sides[0]]))
        for middle, series in ((np.mean, level), (_median_of_means, level), (np.mean, values))
    )
    is_sharp = explained.max() > (ramp @ centred) ** 2 / (ramp @ ramp)
    # Within an outage the remainder jumps with the missing cycle, though the values do not.
    is_real = by_medians / (size + TINY) > 1 - UNDONE and abs(in_values) > UNDONE * abs(size)
    return Jump(row, size, width) if is_sharp and is_real and row >= FEWEST_ROWS else None


def _builds_up(jump: Jump, level: Floats) -> bool:
    """Return whether a jump took several rows that each rose clearly, as the start of a peak does."""
    changes = np.diff(level) * np.sign(jump.size)
    least = max(STRIDE * abs(jump.size), FEWEST_ROWS * float(np.median(np.abs(changes))))
    around = changes[max(jump.row - FEWEST_ROWS, 0) : jump.row + FEWEST_ROWS - 1]
    return bool(np.count_nonzero(around > least) >= FEWEST_ROWS and around.min() > -least)


def _tick(values: Floats) -> float:
    """Return the last digit of a rounded series that has drifted by several, or 0."""
    changes = np.abs(np.diff(values))
    tick = changes[changes > ROUNDING].min(initial=np.inf)
    return float(tick) if abs(values[-1] - values[0]) / tick > FEWEST_ROWS - 0.5 else 0.0


def _median_of_means(values: Floats) -> float:
    """A spike does not move it, and a shift that shows only in the busy hours does."""
    return float(np.median([part.mean() for part in np.array_split(values, min(FEWEST_ROWS, len(values)))]))


def _recurs(jump: Jump, level: Floats, times: Floats, periods: Sequence[float]) -> bool:
    """Return whether a jump is an edge of a cycle's shape, which shows again about one period away."""
    before, after, _ = _side_means(level, jump.width)
    distances = np.abs(times[1:] - times[jump.row])
    return any(
        np.any(
            ((after - before) / jump.size > 0.5) & (np.abs(distances - period) <= 0.5 + PERIOD_SLACK * period)
        )
        for period in periods
        if period > 2 * jump.width
    )


def _duration(level: Floats, row: int, size: float, width: int) -> int:
    """Return the rows after which a jump is undone, at once or by degrees, or 0. This is a CUSUM test."""
    away = (level[row:] - np.median(level[max(row - FEWEST_ROWS * width, 0) : row])) / size
    evidence = np.cumsum(away - UNDONE)
    back = np.flatnonzero(np.maximum.accumulate(evidence) - evidence > UNDONE * (width / 2 - 1))
    if not len(back):
        return 0
    length = int(evidence[: back[0]].argmax()) + 1
    # A fall far past the old level is a new jump, and no return.
    returns = np.median(away[length : length + width]) > -2 * UNDONE
    return length if returns and length <= LONGEST_EPISODE * len(level) else 0
