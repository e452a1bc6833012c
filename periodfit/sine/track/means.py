"""Gives the draws of a skewed series the mean that its rows have had.

The bands are learned at a few probabilities, and without the wildest rows. That leaves the mean of rain or
of rare sales undetermined, and a total is all mean. The difference goes into the far tail, as far as the
rows bear that out, and then between the learned quantiles, which stay where they are. Only for a series
that mostly rests on a limit does any that is left move the quantiles too.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.core.normal import normal_chances
from periodfit.sine.track.distribution import NODES, Distribution
from periodfit.sine.track.history import History

if TYPE_CHECKING:
    from periodfit.sine.track.forecasts import Forecasts

TAIL = float(NODES[-2])
"""The score at which the far tail starts: the edge of the 95 % band."""
GRID = np.arange(-3.95, 5, 0.1)
"""The scores over which a mean is summed. No draw goes further out."""
BLOCK = 32
"""Cells whose mean is about normal, even for rain."""
FEWEST_SLOTS, MOST_ROWS = 14, 1000
"""Of a span over which the means are compared: its length, and the rows that are sampled."""
SIGNIFICANT = 3.5
"""Standard errors, by which a skew or a recent change of the mean must stand out."""
LONE, LONE_RATIO = 2, 3.0
"""So few rows, this many times wilder than all the others, are faults of the feed and no part of a mean."""
RESTING, INTERMITTENT = 0.02, 0.3
"""The share of recent rows at an extreme that makes it a limit, and that makes the series intermittent."""
DOUBT = 0.3
"""Of a straight trend and of the detected cycles, as a share of their size."""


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
    """Of the present regime. `excess` is from `excess_of`."""

    def __init__(self, forecasts: Forecasts, excess: float) -> None:
        self._forecasts, self._history = forecasts, forecasts.banks[0].history
        recent = self._history.remainder[self._history.recent[0]]
        self._blocks = recent[len(recent) % BLOCK :].reshape(-1, BLOCK)
        glitches = forecasts.regimes.glitches
        glitches = _tamed(glitches[glitches != 0], recent.std())
        self._noise = np.append(self._blocks - self._blocks.mean(axis=1, keepdims=True), glitches)
        self._wild = (excess + glitches.sum()) / self._history.weights.sum()
        self._skew = _skew(self._noise) if len(self._blocks) else 0.0

    def values(self, distribution: Distribution, leads: Floats, cycles: Floats, scores: Floats) -> Floats:
        """The distribution at these scores, moved to the mean. `cycles` are the detected ones."""
        if not self._skew:
            return distribution.at(scores)
        shape, main = Skew(int(np.sign(self._skew)), _limits(self._history)), self._history.periods.main or 1
        # The means are matched over the first cycle or so, the second, the next two, and so on.
        turns = np.maximum(leads, 1) / (main * math.ceil(FEWEST_SLOTS / main))
        spans = np.ceil(np.log2(np.maximum(turns, 1)) - 1e-9)
        if self._intermittent(shape) and main <= FEWEST_SLOTS:
            # Quantiles that are mostly zero lose the shape of the week, so each weekday is matched alone.
            spans = spans * FEWEST_SLOTS + np.floor(np.rint(leads) % main)
        spans = np.unique(spans, return_inverse=True)[1]
        stretch, pull, scale = (
            size[spans] for size in self._sizes(shape, distribution, leads, cycles, spans)
        )
        values, tail, outwards, inwards = shape.moves(distribution, scores)
        values += stretch * tail + pull * np.where(pull > 0, outwards, inwards)
        return values + (scale - 1) * (values - shape.base) if (scale != 1).any() else values

    def _intermittent(self, shape: Skew) -> bool:
        return bool(np.mean(self._history.values[self._history.recent[0]] == shape.base) > INTERMITTENT)

    def _sizes(
        self, shape: Skew, distribution: Distribution, leads: Floats, cycles: Floats, spans: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """For each span: the tail's stretch, the pull towards a quantile, and the scale."""
        counts = np.bincount(spans)
        rows = np.random.default_rng(0).random(len(spans)) < MOST_ROWS / counts[spans]

        def mean(column: Floats) -> Floats:
            return np.bincount(spans[rows], column) / np.bincount(spans[rows])

        some = Distribution(distribution.median[rows], distribution.offsets[:, rows])
        masses = np.diff(normal_chances(GRID[1:] - 0.05), prepend=0, append=1)
        drawn, tail, outwards, inwards = (
            mean(masses @ x) for x in shape.moves(some, shape.side * GRID[:, None])
        )
        shortfall = self._shortfall(drawn, leads[rows], cycles[rows], mean)
        target, outward = drawn + shortfall, shape.side * self._noise
        seen = np.maximum(outward - np.quantile(outward, normal_chances(np.array(TAIL))), 0).mean()
        stretch = _ratio(shortfall, tail).clip(-0.9, np.maximum(_ratio(2 * seen, np.abs(tail)) - 1, 0))
        shortfall -= stretch * tail
        room = np.where(shortfall * shape.side > 0, outwards, inwards)
        pull = _ratio(shortfall, room).clip(-1, 1)
        shortfall -= pull * room
        scale = np.ones(len(counts))
        if self._intermittent(shape):
            scale += _ratio(shortfall, target - shortfall - shape.base).clip(-1, 10)
        return stretch, pull, scale

    def _shortfall(
        self, drawn: Floats, leads: Floats, cycles: Floats, mean: Callable[[Floats], Floats]
    ) -> Floats:
        """It is shrunk by what the model knows better than a mean of the past: level, trend and memory."""
        slope, noise, means = (
            self._forecasts.slope(),
            self._noise,
            self._blocks.mean(axis=1) - self._blocks.mean(),
        )
        moved = mean(slope * leads), mean(cycles)
        missing = _level(self._history, slope, self._blocks) + self._wild + sum(moved) - drawn
        memory = np.clip(noise[1:] @ noise[:-1] / (noise @ noise), 0, 1) ** np.maximum(leads, 0)
        doubt = max(means[1:] @ means[:-1] / len(means), 0) + noise.var() * mean(memory) ** 2
        return missing / (1 + (doubt + (DOUBT * np.hypot(*moved)) ** 2) / self._skew**2)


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
