"""Members that forecast the main cycle's shape, as tables over phase, and the record of each.

The window is folded into cycles × phases, and each member forecasts a cycle from those before it: by
the last one, by an exponentially weighted mean, or by a median (seasonal exponential smoothing). It
does so in one of three forms, where L is the mean over one cycle and c the detected cycles:

    relative   L + gain · (share · c + table)
    ratio      L · table
    absolute   table

The cost is O(members × window).
"""

from __future__ import annotations

import math
from functools import cache, lru_cache

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.sine.track.history import History
from periodfit.sine.track.records import HOPELESS, relative_losses

MOST_CYCLES = 64
RATES = (1.0, 0.5, 0.3, 0.12, 0.0)
"""The share of its weight that a cycle loses with each later one. At 0 nothing is forgotten."""
LAST, QUICK, MEDIUM, SLOW, NEVER = range(len(RATES))
FORMS = {"relative": 13, "ratio": 5, "absolute": 5}
"""How many members of each form a period has."""
STEADY, FLAT = 0, 1
"""The members that need no table: the detected cycles as they are, and no cycle at all."""
KINDS = np.array([0, 0, *np.tile(np.repeat(range(3), list(FORMS.values())), 2)])
RELATIVE, RATIO, ABSOLUTE = (kind == KINDS for kind in range(3))
MEMBERS = len(KINDS)
FEATURES = 6
LEAST_GAIN = 0.02
OUTCLASSED = 2.0
"""Times the loss of the best members."""


class Seasons:
    """Arrays over phase start at the first slot after the end."""

    def __init__(self, history: History, exponent: float) -> None:
        self._history, self.period = history, history.periods.main
        self.tables, self.shares = np.zeros((MEMBERS, max(math.ceil(self.period), 1))), np.zeros(MEMBERS)
        self.shares[STEADY] = 1
        self._offered = np.arange(MEMBERS) <= FLAT
        self.past = history.fast
        """At each cell, the shape as the members with the best record foresaw it."""
        if self.period and history.recent[1][-1] >= 1.3 * self.period:
            self._tabulate(exponent)
        else:
            self.period, self.tables = 0.0, self.tables[:, :1]
            self._judge_without_tables()

    def phases(self, leads: Floats | Ints) -> Floats:
        return (leads - 1) % self.period if self.period else 0 * leads

    def consensus(self, phases: Ints, fast: Floats) -> Floats:
        """The shape ahead by the same members as `past`, given the detected cycles there."""
        return self._share * fast + self._table[phases]

    def _judge_without_tables(self) -> None:
        history = self._history
        cells = history.recent[0] if len(history.recent[1]) > 8 else slice(None)
        changes = np.diff([history.remainder[cells], (history.values - history.slow)[cells]], prepend=np.nan)
        errors = np.nan_to_num(changes[:, :, None]) / math.sqrt(2)
        self.level, self.cycles_seen = float(history.values[-8:].mean()), 0.0
        self._share, self._table, self.last_fast = 1.0, np.zeros(1), np.zeros(1)
        self._judge(errors, np.isfinite(changes[0])[:, None], np.zeros((2, 1)), cycles=16)
        self.errors = errors[STEADY, 1:, 0]

    def _tabulate(self, exponent: float) -> None:
        history, repeats = self._history, self._history.periods.repeats
        values, fast = history.on_slots(history.values), history.on_slots(history.fast)
        self.means = level = _cycle_means(values - fast, self.period)
        slots = _fold(len(values), self.period, MOST_CYCLES // repeats + 4)
        seen = (slots >= 0) & np.isfinite(values[slots])
        self.level, self.cycles_seen = float(level[-1]), len(values) / self.period
        y, c, level = (
            np.where(seen, values[slots], 0),
            np.where(seen, fast[slots], 0),
            level[np.maximum(slots, 0)],
        )
        positive = np.nanmin(values) >= 0 and self.level > 0
        base = np.maximum(level, LEAST_GAIN * self.level) if positive else np.ones(y.shape)
        gain = (base / self.level) ** exponent if positive else base
        forecasts = [level + c, level]
        self.last_fast = _filled(c, seen)[-1]
        for order, parts in enumerate((1, repeats) if repeats > 1 else (1,)):
            members = slice(2 + order * sum(FORMS.values()), 2 + (order + 1) * sum(FORMS.values()))
            folded = np.array([y, c, level, gain, base]).reshape(5, len(y) * parts, -1)
            past, tables, self.shares[members] = _members(folded, seen.reshape(folded.shape[1:]), self.level)
            self.tables[members], self._offered[members] = np.tile(tables, parts), True
            forecasts += list(past.reshape(-1, *y.shape))
        count, past = len(forecasts), np.array(forecasts)
        self._offered[RATIO] &= positive
        scale = np.where(RATIO, self.level, 1.0)[:count, None]
        following = self.tables[:count] * scale + self.level * RELATIVE[:count, None]
        following += np.outer(self.shares[:count], self.last_fast)
        judged = seen & (seen.cumsum(axis=0) > 1)
        self._judge((y - past) / gain, judged if judged.any() else seen, following, cycles=1)
        # The members' agreement on the past is what the level and the short memory are measured from.
        weights = self._trust * ~ABSOLUTE[:count]
        weights /= weights.sum()
        shape = np.tensordot(weights, past, 1) - level
        self._share = float(weights @ self.shares[:count])
        self._table = weights @ (self.tables[:count] * scale - self.level * RATIO[:count, None])
        dense = fast.copy()
        dense[slots[seen]] = shape[seen]
        cells, places = history.recent
        self.past = np.concatenate([history.fast[: cells.start], dense[places]])
        self.errors = ((y - level - shape) / gain)[judged if judged.any() else seen]
        self.shapes = np.where(seen, (y - level) / gain, np.nan)
        self.residuals = self.shapes - c / gain
        """Cycles × phases, as they were and about the detected cycles."""

    def _judge(self, errors: Floats, judged: Mask, ahead: Floats, cycles: int) -> None:
        """From members × cycles × phases. `cycles` of the fold count as one, where it has no period."""
        count, phases = len(errors), errors.shape[2]
        sizes, repeats = np.abs(errors) * judged, self._history.periods.repeats if self.period else 1
        ages = np.arange(len(judged))[::-1] / cycles
        # Few phases need more cycles for the same evidence.
        memories = np.array([0.5, 2.0, 12.0]) * max(1.0, math.sqrt(12 / phases) if self.period else 1)
        kernels = np.exp(-np.minimum(ages / memories[:, None], 30))
        totals, counts = kernels @ sizes, kernels @ judged
        pooled = totals.sum(axis=2) / (counts.sum(axis=1) + 1e-300) + 1e-15
        width = phases / repeats / 48
        local = _smoothed(totals[:, 1:], width) + 0.3 * pooled[:, 1:, None]
        local /= _smoothed(counts[1:], width) + 0.3
        daily = local[:, 0]
        if repeats > 1:
            kernel = np.exp(-np.arange(len(judged) * repeats)[::-1] / 2.5)
            weight = _smoothed(kernel @ judged.reshape(len(kernel), -1), width) + 0.3
            daily = _smoothed(kernel @ sizes.reshape(count, len(kernel), -1), width) + 0.3 * pooled[:, :1]
            daily = np.tile(daily / weight, repeats)
        offered = self._offered[:count]
        self.evidence = float(counts[2].sum())
        blended = np.sqrt(pooled[:, 1] * pooled[:, 2])
        power = min(4 + 2 * math.sqrt(self.evidence), 40)
        self._trust = (
            offered * np.minimum(blended[offered & ~ABSOLUTE[:count]].min() / blended, 1) ** power + 1e-300
        )
        trust = self._trust / self._trust.sum()
        self.noise = trust @ pooled
        """Mean absolute errors, from the last cycle to the last dozen."""
        self.local_noise = np.column_stack([trust @ daily, np.tensordot(trust, local, 1).T])
        self._offered[:count] &= pooled.min(axis=1) < HOPELESS * self.noise.max()
        self.features = np.zeros((phases, MEMBERS, FEATURES))
        self.features[:, :count, :2] = relative_losses(pooled[:, ::2], self.noise[::2])
        self.features[:, :count, 2] = relative_losses(daily, self.local_noise[:, 0]).T
        self.features[:, :count, 3:5] = relative_losses(
            local.transpose(2, 0, 1), self.local_noise[:, None, 1:]
        )
        away = (ahead - trust @ ahead) / self.local_noise[:, 2]
        self.features[:, :count, 5] = np.arcsinh(away.T).clip(-5, 5)
        # A table must have done tolerably, in all or at its phase. Far ahead, no cycle at all may be best.
        fair = (pooled / self.noise).min(axis=1) < OUTCLASSED
        fair = fair | (0.8 * self.local_noise[:, 2:] > local[:, 1].T) | (np.arange(count) <= FLAT)
        self.offered = np.pad(fair, ((0, 0), (0, MEMBERS - count))) & self._offered
        self.features *= self._offered[:, None]
        noise = (
            self.local_noise[:, 2]
            if repeats == 1
            else np.sqrt(self.local_noise[:, 2] * self.local_noise[:, 0])
        )
        self.noise_by_phase = (noise / noise.mean() + 0.05) / 1.05
        self.disagreement = np.sqrt(trust @ (ahead - trust @ ahead) ** 2)
        self.heights = trust @ ahead - (self.level if self.period else 0)


def _members(folded: Floats, seen: Mask, last_level: float) -> tuple[Floats, Floats, Floats]:
    """Each member's forecast of every cycle, its table for the next, and its share of the detected cycles."""
    y, c, level, gain, base = folded
    series = np.array([(y - level - c) / gain, (y - level) / gain, y / base, y])
    series = _filled(np.where(seen, series, np.array([0, 0, 1, last_level])[:, None, None]), seen)
    kernels = _kernels(len(y))
    means = (kernels.reshape(-1, len(y)) @ series).reshape(4, len(RATES), len(y) + 1, -1)
    residual, change, ratio, absolute = means
    medians = _medians(series)
    phases = y.shape[1]
    narrow, wide = max(phases / 60, 0.5), max(phases / 12, 1.0)
    smooth = [*_smoothed(residual[[QUICK, SLOW]], narrow), _smoothed(residual[MEDIUM], wide)]
    # The detected cycles, at the size that they have lately had.
    power, overlap = (
        kernels[MEDIUM] @ np.sum(c * c, axis=1),
        kernels[MEDIUM] @ np.sum(c * (y - level) * seen, axis=1),
    )
    size = np.clip((overlap + 1e-300) / (power + 1e-300), 0, 3)
    tables = np.array(
        [
            *residual[[LAST, MEDIUM, SLOW, NEVER]],
            *medians[:, 0],
            *smooth,
            0 * smooth[0],
            *change[[MEDIUM, SLOW]],
            medians[1, 1],
            *ratio[[LAST, MEDIUM, SLOW, NEVER]],
            medians[1, 2],
            *absolute[[LAST, MEDIUM, SLOW]],
            *medians[:, 3],
        ]
    )
    relative, ratios = FORMS["relative"], FORMS["relative"] + FORMS["ratio"]
    shares = np.zeros(len(tables))
    shares[:9], shares[9] = 1, size[-1]
    past = tables[:, :-1].copy()
    past[:relative] = level + gain * past[:relative]
    past[:9] += c
    past[9] += size[:-1, None] * c
    past[relative:ratios] *= base
    return past, tables[:, -1], shares


@cache
def _kernels(cycles: int) -> Floats:
    """Rates × (cycles + 1) × cycles: the weights of the earlier cycles. The first has only itself."""
    ages = np.arange(cycles + 1)[:, None] - 1 - np.arange(cycles)
    kernels = (ages >= 0) * (1 - np.array(RATES))[:, None, None] ** np.maximum(ages, 0)
    kernels[:, 0, 0] = 1
    return kernels / kernels.sum(axis=2, keepdims=True)


def _medians(series: Floats) -> Floats:
    """Of the three and of the seven cycles before each, or of as many as there were."""
    cycles = series.shape[1]
    before = np.arange(cycles + 1)[:, None] - np.arange(1, 8)
    earlier = series.transpose(0, 2, 1)[:, :, before % np.maximum(np.arange(cycles + 1), 1)[:, None]]
    a, b, c = earlier[..., 0], earlier[..., 1], earlier[..., 2]
    three = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return np.array([three, np.sort(earlier)[..., 3]]).transpose(0, 1, 3, 2)


def _filled(series: Floats, seen: Mask) -> Floats:
    """With each gap holding the last value at its phase, or before there is one, the first."""
    if seen.all():
        return series
    last = np.maximum.accumulate(np.where(seen, np.arange(len(seen))[:, None], seen.argmax(axis=0)), axis=0)
    return series[..., last, np.arange(seen.shape[1])]


@lru_cache(maxsize=8)
def _fold(length: int, period: float, most: int) -> Ints:
    """Cycles × phases: the slots, counted back from the end. Those before the start are −1."""
    back = np.arange(min(math.ceil(length / period), most), 0, -1)[:, None]
    return (
        np.rint(length + np.arange(math.ceil(period)) - back * period).astype(np.int64).clip(-1, length - 1)
    )


def _cycle_means(values: Floats, period: float) -> Floats:
    """The centred moving average over one period. At each end it goes on as the last cycle has moved."""
    known = np.flatnonzero(np.isfinite(values))
    length = min(round(period), len(values) - 1)
    if len(known) < len(values):
        values = np.interp(np.arange(len(values)), known, values[known])
    half = length // 2 + 1
    moves = values[length:] - values[:-length]
    before = values[length - half : length] - moves[:half].mean()
    after = values[-length:][:half] + moves[-half:].mean()
    sums = np.concatenate([[0], np.cumsum(np.concatenate([before, values, after]) - values[-1])])
    middles, edges = half + 0.5 + np.arange(len(values)), np.arange(len(sums))
    upper, lower = (np.interp(middles + side * length / 2, edges, sums) for side in (1, -1))
    return values[-1] + (upper - lower) / length


def _smoothed(tables: Floats, width: float) -> Floats:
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
