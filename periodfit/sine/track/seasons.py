"""The members that forecast the main cycle's shape, from the window folded at its period."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.findings import Change
from periodfit.sine.track.history import History
from periodfit.sine.track.scoring import FEATURES, LOSSES, Scores
from periodfit.sine.track.tables import FORMS, GENTLE, Fold, Tables, filled

MOST_CYCLES = 64
FEWEST_CYCLES = 1.3
STEADY, FLAT = 0, 1
"""The members that need no table: the detected cycles as they are, and no cycle at all."""
RELATIVE, RATIO, ABSOLUTE = (np.array([0, 0, *FORMS, *FORMS]) == form for form in range(3))
"""The tables of the main period come next, then those of the shorter one."""
MEMBERS = len(RELATIVE)
NEAR_STEADY = np.array([True, False, *GENTLE, *GENTLE])
FAR = 4
"""The cycles ahead at which members are also scored."""
LEAST_GAIN = 0.02
BELOW_ZERO = 0.05
RECENT = 60
FEWEST_PHASES = 8
"""For a table of irregular rows."""
SETTLED = 0.85
ROWS_PER_CYCLE = 16
"""Without a period, how many rows count as one in a member's record."""


class Seasons:
    """Arrays over phase start at the first slot after the end."""

    def __init__(self, history: History, exponent: float) -> None:
        self._history, period = history, history.periods.main
        self.period = period if history.recent[1][-1] >= FEWEST_CYCLES * period else 0.0
        self.phase_count = max(math.ceil(self.period), 1)
        self.tables, self.shares = np.zeros((MEMBERS, self.phase_count)), np.zeros(MEMBERS)
        self.shares[STEADY] = 1
        self.past = history.fast
        """At each cell, the shape as the members with the best record foresaw it."""
        self.change: Change | None = None
        self.reference: float
        """What growth of the level is measured against. Infinite if the series has no natural zero."""
        if self.period:
            self._tabulate(exponent)
        else:
            self._do_without_tables()

    def phases(self, leads: Floats | Ints) -> Floats:
        return (leads - 1.0) % self.period if self.period else 0.0 * leads

    def nearest_phases(self, leads: Floats | Ints) -> Ints:
        return np.rint(self.phases(leads)).astype(np.int64) % self.phase_count

    def consensus(self, phases: Ints, fast: Floats) -> Floats:
        """The shape ahead by the same members as `past`, given the detected cycles there."""
        return self._share * fast + self._table[phases]

    def _do_without_tables(self) -> None:
        """The two members are judged by the changes from cell to cell that they leave."""
        history = self._history
        cells = history.recent[0] if len(history.recent[1]) > 8 else slice(None)
        series = np.array([history.remainder[cells], (history.values - history.slow)[cells]])
        errors = np.diff(series, prepend=series[:, :1])[:, :, None] / math.sqrt(2)
        judged = np.arange(errors.shape[1])[:, None] > 0
        self.level, self.cycles_seen, self.errors = (
            float(history.values[-8:].mean()),
            0.0,
            errors[STEADY, 1:, 0],
        )
        positive = history.values.min() >= 0 and self.level > 0
        self.reference = (
            max(self.level, np.abs(errors[STEADY, -RECENT:]).mean() * math.sqrt(2)) if positive else np.inf
        )
        self._share, self._table, self.last_fast = 1.0, np.zeros(1), np.zeros(1)
        sizes, offered = np.abs(errors), np.array([True, history.fast.any()])
        self._describe(Scores(sizes, sizes, judged, offered, ROWS_PER_CYCLE, 1), np.zeros((2, 1)))

    def _tabulate(self, exponent: float) -> None:
        repeats = self._history.periods.repeats
        fold, slots, positive = self._folded(exponent)
        y, c, level, gain, _, seen = fold
        banks = [Tables(fold.split(parts), self.level) for parts in sorted({1, repeats})]
        count = 2 + len(banks) * len(FORMS)
        self.tables[2:count] = np.concatenate(
            [np.tile(bank.next, y.shape[1] // bank.next.shape[1]) for bank in banks]
        )
        self.shares[2:count] = np.concatenate([bank.shares for bank in banks])
        past, far = (
            np.concatenate([[level + c, level], *(bank.past(ahead).reshape(-1, *y.shape) for bank in banks)])
            for ahead in (1, FAR)
        )
        judged = seen & (seen.cumsum(axis=0) > 1)
        judged = judged if judged.any() else seen
        offered, weights = ~RATIO[:count] | positive, judged / gain
        pace = max(1.0, math.sqrt(12 / self.phase_count))
        scores = Scores(np.abs(y - past) * weights, np.abs(y - far) * weights, judged, offered, pace, repeats)
        self.last_fast = filled(c, seen)[-1]
        shapes = (
            self.tables[:count] * np.where(RATIO, self.level, 1)[:count, None]
            - self.level * ~RELATIVE[:count, None]
        )
        self._describe(scores, shapes + np.outer(self.shares[:count], self.last_fast))
        # The level and short memory are measured from the members' agreement, which must follow the level.
        trust = scores.trusted(offered & ~ABSOLUTE[:count])
        self._share, self._table = float(trust @ self.shares[:count]), trust @ shapes
        agreed = np.tensordot(trust, past, 1) - level
        self._unfold(agreed[seen], slots[seen])
        self.errors = ((y - level - agreed) / gain)[judged]
        self.shapes = np.where(seen, (y - level) / gain, np.nan)
        self.residuals = self.shapes - c / gain
        """Cycles × phases, as they were and about the detected cycles."""
        if splits := [(bank.split, bank.next.shape[1]) for bank in banks if bank.split]:
            split, phases = max(splits)
            ago = (y.size - split.cycle * phases) * self.period / self.phase_count
            # One at the very start is the series settling in.
            if ago < SETTLED * len(y) * self.period:
                self.change = Change("pattern", self._history.end + 1 - ago, None, split.size)

    def _folded(self, exponent: float) -> tuple[Fold, Ints, bool]:
        """Also the slot at each place in it, and whether the series has a natural zero."""
        history = self._history
        values, fast = history.on_slots(history.values), history.on_slots(history.fast)
        self.means = _cycle_means(values - fast, self.period)
        self.level, self.cycles_seen = float(self.means[-1]), len(values) / self.period
        slots = _fold(len(values), self.period, MOST_CYCLES // history.periods.repeats + 4)
        seen, level = (slots >= 0) & np.isfinite(values[slots]), self.means[np.maximum(slots, 0)]
        # Taking out a holiday's effect can leave a closed day a little below zero.
        positive = bool(self.level > 0 and np.nanmin(values) >= -BELOW_ZERO * self.level)
        base = np.maximum(level, LEAST_GAIN * self.level) if positive else np.ones(level.shape)
        # A level that is within the noise of zero, as with rare sales, says nothing of the noise's size.
        least = np.abs(np.diff([history.remainder[-RECENT:], history.values[-RECENT:]])).mean(axis=1).min()
        self.reference = max(self.level, least) if positive else np.inf
        gain = (np.maximum(base, least) / self.reference) ** exponent if positive else base
        return (
            Fold(np.where(seen, values[slots], 0), np.where(seen, fast[slots], 0), level, gain, base, seen),
            slots,
            positive,
        )

    def _unfold(self, shape: Floats, slots: Ints) -> None:
        history = self._history
        dense, (cells, places) = history.on_slots(history.fast), history.recent
        dense[slots] = shape
        self.past = np.concatenate([history.fast[: cells.start], dense[places]])

    def _describe(self, scores: Scores, shapes: Floats) -> None:
        """`shapes` are the members' forecasts of the next cycle, about its level."""
        count, self.scores = len(shapes), scores
        self.heights = scores.trust @ shapes
        away = shapes - self.heights
        self.disagreement = np.sqrt((scores.trust + scores.possible / count / 10) @ away**2)
        self.features = np.zeros((self.phase_count, MEMBERS, FEATURES))
        self.features[:, :count, :LOSSES] = scores.losses
        self.features[:, :count, LOSSES] = np.arcsinh(away / scores.local_noise[:, 1]).T.clip(-5, 5)
        self.features[:, :count] *= scores.possible[:, None]
        self.offered = np.zeros((self.phase_count, MEMBERS), bool)
        tolerable = (scores.fair | (np.arange(count) == STEADY)) & scores.possible
        sound = tolerable & ~scores.missed
        if self._history.irregular and self._history.fast.any():
            # Detection has weighed the cycles against no cycle already, and on the rows' own times.
            sound[:, 1 : 2 if self.period >= FEWEST_PHASES else count], sound[:, STEADY] = False, True
        self.offered[:, :count] = np.where(sound.any(axis=1, keepdims=True), sound, scores.possible)
        noise = np.sqrt(scores.local_noise[:, 0] * scores.local_noise[:, 1])
        self.noise_by_phase = (noise / noise.mean() + 0.05) / 1.05


@lru_cache(maxsize=8)
def _fold(length: int, period: float, most: int) -> Ints:
    """Cycles × phases: the slots, counted back from the end. Those before the start are −1."""
    back = np.arange(min(math.ceil(length / period), most), 0, -1)[:, None]
    slots = np.rint(length + np.arange(math.ceil(period)) - back * period)
    return slots.astype(np.int64).clip(-1, length - 1)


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
