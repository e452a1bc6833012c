"""Gives the draws of a skewed series the mean that its rows have had.

The bands are learned at a few probabilities, and without the wildest rows. That leaves the mean of rain or
of rare sales undetermined, and a total is all mean. The difference goes into the far tail, as far as the
rows bear that out, and then between the learned quantiles, which stay where they are.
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
GRID = np.arange(-5.975, 6, 0.05)
BLOCK = 32
"""Cells whose mean is about normal, even for rain."""
MOST_ROWS = 400
"""The future rows over which the means are compared."""
SIGNIFICANT = 3.5
"""Standard errors, by which a skew or a recent change of the mean must stand out."""
LONE, LONE_RATIO = 2, 3.0
"""So few rows, this many times wilder than all the others, are faults of the feed and no part of a mean."""
RESTING = 0.02
"""The share of recent rows at an extreme that makes it a limit."""


@dataclass(frozen=True)
class Tilt:
    side: int = 1
    """Of the long tail."""
    stretch: float = 0.0
    """What the far tail gains, as a share of itself."""
    pull: float = 0.0
    """The share of the way to the next learned quantile outwards, or if negative inwards."""
    limits: tuple[float, float] = (-math.inf, math.inf)

    def at(self, distribution: Distribution, scores: Floats) -> Floats:
        if not (self.stretch or self.pull):
            return distribution.at(scores)
        values, tail, outwards, inwards = self.room(distribution, scores)
        return values + self.stretch * tail + self.pull * (outwards if self.pull > 0 else inwards)

    def room(self, distribution: Distribution, scores: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The values, and how far each is past the tail's start, short of a quantile and past a quantile."""
        nodes, outward = NODES[len(NODES) // 2 : -1], self.side * scores
        values, known = (distribution.at(z).clip(*self.limits) for z in (scores, self.side * nodes[:, None]))
        outer = np.broadcast_to(np.searchsorted(nodes, outward).clip(1, len(nodes) - 1), values.shape)
        within = (outward > 0) & (outward <= TAIL)
        return (
            values,
            (values - known[-1]) * (outward > TAIL),
            (np.take_along_axis(known, outer, 0) - values) * within,
            (values - np.take_along_axis(known, outer - 1, 0)) * within,
        )


def excess_of(rows: History, wild: Mask) -> float:
    """What the rows that a history will not hold add to its sum."""
    if not wild.any():
        return 0.0
    usual = np.interp(rows.positions[wild], rows.positions[~wild], rows.remainder[~wild])
    return float(_tamed(rows.remainder[wild] - usual, rows.remainder[~wild].std()).sum())


def tilt(forecasts: Forecasts, end: int, excess: float) -> Tilt:
    """For the present regime, after the slot `end`. `excess` is from `excess_of`."""
    history = forecasts.banks[0].history
    cells = history.recent[0]
    blocks = history.remainder[cells][len(history.recent[1]) % BLOCK :].reshape(-1, BLOCK)
    if not len(blocks):
        return Tilt()
    means = blocks.mean(axis=1)
    noise = (blocks - means[:, None]).ravel()
    glitches = _tamed(forecasts.regimes.glitches[forecasts.regimes.glitches != 0], noise.std())
    noise = np.concatenate([noise, glitches])
    if not (skew := _skew(noise)):
        return Tilt()
    untilted = Tilt(int(np.sign(skew)), limits=_limits(history))
    ahead = _next_cycle(history, end)
    distribution = forecasts.at(ahead.positions, ahead.fast, ahead.slow).branches[0]
    masses = np.diff(normal_chances(np.append(GRID - 0.025, np.inf)))
    drawn, tail, outwards, inwards = (
        float(masses @ table.mean(axis=1)) for table in untilted.room(distribution, GRID[:, None])
    )
    expected = _level(history, forecasts.slope(), ahead.positions.mean()) + np.mean(ahead.fast + ahead.slow)
    expected += (excess + glitches.sum()) / history.weights.sum()
    # Where the level itself moves, the model knows it better than a mean of the past does.
    wander = (
        max(float(np.mean((means[1:] - means.mean()) * (means[:-1] - means.mean()))), 0)
        if means[1:].size
        else 0
    )
    shortfall = np.clip(expected - drawn, -abs(skew), abs(skew)) * skew**2 / (skew**2 + wander)
    outward = untilted.side * noise
    seen = np.maximum(outward - np.quantile(outward, normal_chances(np.array(TAIL))), 0).mean()
    stretch = float(np.clip(shortfall / tail, -0.9, max(2 * seen / abs(tail) - 1, 0))) if tail else 0.0
    shortfall -= stretch * tail
    room = outwards if shortfall * skew > 0 else inwards
    return Tilt(
        untilted.side, stretch, float(np.clip(shortfall / room, -1, 1)) if room else 0.0, untilted.limits
    )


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
    low, high = (
        float(end) if np.mean(recent == end) > RESTING else None for end in (recent.min(), recent.max())
    )
    floor = 0.0 if history.values.min() >= 0 else -math.inf
    return floor if low is None else low, math.inf if high is None else high


def _next_cycle(history: History, end: float) -> History:
    """Some cells of the longest cycle that the window holds, moved on by whole cycles to just after `end`."""
    periods, slots = history.periods, history.recent[1][-1] + 1
    period = max(length for length in (1, periods.main, periods.slow) if length <= slots)
    length = period * math.ceil(min(2 * BLOCK, slots) / period)
    cells = np.flatnonzero(history.positions > history.end - length + 0.5)
    spread = np.linspace(0, len(cells) - 1, min(len(cells), MOST_ROWS)).astype(np.int64)
    last = history[cells[spread]]
    positions = last.positions + length * (1 + math.ceil(max(end - history.end - 1, 0) / length))
    return History(periods, positions, last.weights, last.values, last.fast, last.slow)


def _level(history: History, slope: float, position: float) -> float:
    """The mean remainder over the longest stretch that no more recent one contradicts (Lepski's rule)."""
    x = (history.remainder + slope * (position - history.positions))[::-1]
    weights = history.weights[::-1]
    totals, sums = np.cumsum(weights), np.cumsum(weights * x)
    recent = x[: len(history.recent[1]) // BLOCK * BLOCK].reshape(-1, BLOCK)
    variance = max(
        recent.var(axis=1).mean(),
        BLOCK * np.mean(np.diff(recent.mean(axis=1), prepend=recent[0].mean()) ** 2) / 2,
    )
    ends = np.searchsorted(totals, totals[-1] / 2.0 ** np.arange(40)).clip(max=len(x) - 1)
    ends = ends[ends >= BLOCK - 1]
    means, errors = sums[ends] / totals[ends], np.sqrt(variance / totals[ends])
    agreeing = (np.all(np.abs(means[k] - means[k:]) <= SIGNIFICANT * errors[k:]) for k in range(len(ends)))
    return float(
        next((mean for mean, agrees in zip(means, agreeing, strict=True) if agrees), sums[-1] / totals[-1])
    )
