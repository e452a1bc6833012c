"""Gives the draws of a skewed series the mean that its rows have had.

The bands are learned at a few probabilities, and without the wildest rows. That leaves the mean of rain or
of rare sales undetermined, and a total is all mean. The difference goes into the far tail, as far as the
rows bear that out, and then between the learned quantiles, which stay where they are. Only for a series
that mostly rests on a limit does any that is left move the quantiles too.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.track.distribution import NODES, Distribution, normal_chances
from periodfit.sine.track.history import History

if TYPE_CHECKING:
    from periodfit.sine.track.forecasts import Forecasts

TAIL = float(NODES[-2])
"""The score at which the far tail starts: the edge of the 95 % band."""
GRID = np.arange(-3.95, 5, 0.1)
"""The scores over which a mean is summed. No draw goes further out."""
BLOCK = 32
"""Cells whose mean is about normal, even for rain."""
FEWEST_ROWS, MOST_ROWS = 14, 200
"""Of the future cycle over which the means are compared."""
SIGNIFICANT = 3.5
"""Standard errors, by which a skew or a recent change of the mean must stand out."""
LONE, LONE_RATIO = 2, 3.0
"""So few rows, this many times wilder than all the others, are faults of the feed and no part of a mean."""
RESTING, INTERMITTENT = 0.02, 0.3
"""The share of recent rows at an extreme that makes it a limit, and that makes the series intermittent."""
SLOPE_DOUBT = 0.3
"""How far a trend may fall short of its line, as a share of its rise."""


@dataclass(frozen=True)
class Skew:
    side: int
    """Of the long tail."""
    limits: tuple[float, float]

    def moves(self, distribution: Distribution, scores: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The values, and how far each is past the tail's start, short of a quantile and past a quantile."""
        nodes, outward = NODES[len(NODES) // 2 : -1], np.minimum(self.side * scores, GRID[-1])
        values, known = (distribution.at(self.side * z).clip(*self.limits) for z in (outward, nodes[:, None]))
        outer = np.broadcast_to(np.searchsorted(nodes, outward).clip(1, len(nodes) - 1), values.shape)
        within = (outward > 0) & (outward <= TAIL)
        return (
            values,
            (values - known[-1]) * (outward > TAIL),
            (np.take_along_axis(known, outer, 0) - values) * within,
            (values - np.take_along_axis(known, outer - 1, 0)) * within,
        )

    @property
    def base(self) -> float:
        return self.limits[self.side < 0]


def excess_of(rows: History, wild: Mask) -> float:
    """What the rows that a history will not hold add to its sum."""
    if not wild.any():
        return 0.0
    usual = np.interp(rows.positions[wild], rows.positions[~wild], rows.remainder[~wild])
    return float(_tamed(rows.remainder[wild] - usual, rows.remainder[~wild].std()).sum())


class Means:
    """Of the present regime, after the slot `end`. `excess` is from `excess_of`."""

    def __init__(self, forecasts: Forecasts, end: int, excess: float) -> None:
        self._forecasts, self._end, self._history = forecasts, end, forecasts.banks[0].history
        recent = self._history.remainder[self._history.recent[0]]
        self._blocks = recent[len(recent) % BLOCK :].reshape(-1, BLOCK)
        glitches = forecasts.regimes.glitches
        glitches = _tamed(glitches[glitches != 0], recent.std())
        self._noise = np.append(self._blocks - self._blocks.mean(axis=1, keepdims=True), glitches)
        self._wild = (excess + glitches.sum()) / self._history.weights.sum()
        self._skew = _skew(self._noise) if len(self._blocks) else 0.0

    def values(self, distribution: Distribution, positions: Floats, scores: Floats) -> Floats:
        """The distribution at these scores, moved to the mean."""
        if not self._skew:
            return distribution.at(scores)
        shape = Skew(int(np.sign(self._skew)), _limits(self._history))
        middles, *sizes = self._sizes(shape, float(positions.max()))
        stretch, pull, scale = (np.interp(positions, middles, size) for size in sizes)
        values, tail, outwards, inwards = shape.moves(distribution, scores)
        values += stretch * tail + pull * np.where(pull > 0, outwards, inwards)
        return values + (scale - 1) * (values - shape.base) if (scale != 1).any() else values

    def _sizes(self, shape: Skew, last: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Some positions up to the last, and there the tail's stretch, the pull and the scale."""
        cycle, positions = _cycles_ahead(self._history, self._end, last)
        fast, slow = (np.tile(column, len(positions)) for column in (cycle.fast, cycle.slow))
        distribution = self._forecasts.at(positions.ravel(), fast, slow).branches[0]
        masses = np.diff(normal_chances(GRID[1:] - 0.05), prepend=0, append=1)
        drawn, tail, outwards, inwards = (
            (masses @ table).reshape(positions.shape).mean(axis=1)
            for table in shape.moves(distribution, shape.side * GRID[:, None])
        )
        middles = positions.mean(axis=1)
        shortfall = self._shortfall(drawn - np.mean(cycle.fast + cycle.slow), middles)
        target, outward = drawn + shortfall, shape.side * self._noise
        seen = np.maximum(outward - np.quantile(outward, normal_chances(np.array(TAIL))), 0).mean()
        stretch = _ratio(shortfall, tail).clip(-0.9, np.maximum(_ratio(2 * seen, np.abs(tail)) - 1, 0))
        shortfall -= stretch * tail
        room = np.where(shortfall * shape.side > 0, outwards, inwards)
        pull = _ratio(shortfall, room).clip(-1, 1)
        shortfall -= pull * room
        scale = np.ones(len(middles))
        if np.mean(self._history.values[self._history.recent[0]] == shape.base) > INTERMITTENT:
            scale += _ratio(shortfall, target - shortfall - shape.base).clip(-1, 10)
        return middles, stretch, pull, scale

    def _shortfall(self, levels: Floats, positions: Floats) -> Floats:
        """Where the level itself moves, the model knows it better than a mean of the past does."""
        slope, means = self._forecasts.slope(), self._blocks.mean(axis=1) - self._blocks.mean()
        rise = slope * (positions - self._history.end)
        missing = _level(self._history, slope, self._blocks) + rise + self._wild - levels
        doubt = max(means[1:] @ means[:-1] / len(means), 0) + (SLOPE_DOUBT * rise) ** 2
        return np.clip(missing, -abs(self._skew), abs(self._skew)) / (1 + doubt / self._skew**2)


def _ratio(wanted: Floats | float, room: Floats) -> Floats:
    return wanted / np.where(np.abs(room) > 1e-12, room, np.inf)


def _tamed(sizes: Floats, spread: float) -> Floats:
    most = LONE_RATIO * max([spread, *np.sort(np.abs(sizes))[-LONE - 1 : -LONE]])
    return sizes.clip(-most, most)


def _skew(noise: Floats) -> float:
    """In the noise's unit, and 0 unless it is significant. A mean of signed squares has a finite variance."""
    spread = float(noise.std()) + 1e-300
    skew = float(np.mean((noise - noise.mean()) * np.abs(noise - noise.mean()))) / spread
    return skew if abs(skew) > SIGNIFICANT * 0.7 * spread / math.sqrt(len(noise)) + 1e-9 else 0.0


def _limits(history: History) -> tuple[float, float]:
    recent = history.values[history.recent[0]]
    low, high = float(recent.min()), float(recent.max())
    floor = 0.0 if history.values.min() >= 0 else -math.inf
    return (
        low if np.mean(recent == low) > RESTING else floor,
        high if np.mean(recent == high) > RESTING else math.inf,
    )


def _cycles_ahead(history: History, end: int, last: float) -> tuple[History, Floats]:
    """Cells of the longest cycle that the window holds, and their positions 1, 2, 4 … cycles after `end`."""
    periods, slots = history.periods, history.recent[1][-1] + 1
    period = max(length for length in (1, periods.main, periods.slow) if length <= slots)
    length = period * math.ceil(FEWEST_ROWS / period)
    cells = np.flatnonzero(history.positions > history.end - length + 0.5)
    cycle = history[cells[np.linspace(0, len(cells) - 1, min(len(cells), MOST_ROWS)).astype(np.int64)]]
    turns = 2.0 ** np.arange(math.log2(max(last - end, 0) / length + 1) + 1)
    return cycle, cycle.positions + length * (turns[:, None] + math.ceil((end - history.end) / length))


def _level(history: History, slope: float, blocks: Floats) -> float:
    """The mean remainder over the longest stretch that no more recent one contradicts (Lepski's rule)."""
    x = (history.remainder + slope * (history.end - history.positions))[::-1]
    totals, sums = np.cumsum(history.weights[::-1]), np.cumsum(history.weights[::-1] * x)
    changes = np.diff(blocks.mean(axis=1))
    variance = max(blocks.var(axis=1).mean(), BLOCK * (changes @ changes) / (2 * len(blocks)))
    ends = np.searchsorted(totals, totals[-1] / 2.0 ** np.arange(1, 40))
    ends = np.append(len(x) - 1, ends[ends >= 2 * BLOCK])
    means, errors = sums[ends] / totals[ends], SIGNIFICANT * np.sqrt(variance / totals[ends])
    return next(float(mean) for k, mean in enumerate(means) if (np.abs(mean - means[k:]) <= errors[k:]).all())
