"""The forecast from one regime, at any leads.

The gates are asked at a few leads for each phase, and their answers are interpolated, so a row costs
about as much as a look-up in a table.
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.sine.track import gates
from periodfit.sine.track.bank import Bank
from periodfit.sine.track.distribution import OUTER_SCORES
from periodfit.sine.track.levels import FARTHEST, TRIED, YEARLY
from periodfit.sine.track.memory import MEMBERS, MOST_LEADS
from periodfit.sine.track.records import KNOTS

LEVELS_PER_KNOT = 8
LEVELS_PER_YEAR, MOST_LEVELS = 48, 512
"""How finely the level is tabulated between two knots."""
BLEND_COLUMNS = len(gates.Blend._fields) - 1 + MEMBERS + 2 * len(gates.SCORES)
PAIRS_AT_ONCE = 512
REAL_SERIES = 1.03
"""Bands are this much wider than the gate's, since real series surprise more often than simulated ones."""
FEW_TRIALS = 6.0
"""The level's error at a long lead rests on few trials. Its variance gains this over their number."""
WILDEST = 3.0
"""Times the range of the past, by which the forecast may swing about its level."""
MANY_PHASES = 500
SPARSE_KNOTS = np.concatenate([KNOTS[KNOTS <= MOST_LEADS], KNOTS[KNOTS > MOST_LEADS][::4]])
"""For a cycle of many phases, each of which costs a pass through the gate at every knot."""


class Outlook:
    def __init__(self, bank: Bank, leads: Floats, fast: Floats, slow: Floats) -> None:
        """`fast` and `slow` are the detected cycles at each lead."""
        self._bank, weights = bank, gates.trained()
        every = KNOTS if bank.seasons.phase_count <= MANY_PHASES else SPARSE_KNOTS
        places = np.interp(leads, every, np.arange(len(every))).clip(0, len(every) - 1.001)
        below = places.astype(np.int64)
        used = np.flatnonzero(np.convolve(np.bincount(below) > 0, [1, 1]))
        self._leads, knots, fractions = every[used], np.searchsorted(used, below), places - below
        self._inputs = bank.level_inputs(self._leads)
        self._levels = gates.hedged(
            gates.weigh_levels(weights, self._inputs), self._inputs, self._leads / bank.history.span
        )
        self.trend = self._trend(leads, np.flatnonzero(np.bincount(knots)))
        blend = self._blend(leads, knots, fractions)
        change = gates.growth(self.trend, bank.seasons.level, bank.seasons.reference)
        slow_gain = np.interp(leads, self._leads, self._levels.slow_share) * (1 + bank.exponent * change)
        level = self.trend + slow * slow_gain
        change = gates.growth(level, bank.seasons.level, bank.seasons.reference)
        self.gains = np.array([1 + blend.exponent * change, slow_gain])
        median, widening = gates.blended(blend, level, change, fast, None)
        if len(near := np.flatnonzero(leads <= bank.memory.reach)):
            memories = bank.memory.ahead(leads[near], fast[near], slow[near])
            part = gates.Blend(*(column[near] for column in blend))
            median[near] = gates.blended(part, level[near], change[near], fast[near], memories)[0]
            level[near] += (1 - part.memory[:, 0]) * (bank.memory.level(leads[near]) - self.trend[near])
        level_error = np.interp(leads, self._leads, self._inputs.sizes[:, 1])
        doubt = level_error * np.sqrt(FEW_TRIALS * np.clip(leads / bank.history.span, 0, TRIED))
        offsets = np.sqrt(
            (REAL_SERIES * widening * blend.offsets.T) ** 2 + np.outer(OUTER_SCORES**2, doubt**2)
        )
        # Parts that cancel inside the record must not explode outside it.
        values = bank.history.values
        reach = WILDEST * np.ptp(values) * np.maximum(np.abs(level) / (np.abs(values).max() + 1e-300), 1)
        median = median.clip(level - reach, level + reach)
        self.median, self.offsets = median, (offsets * np.sign(OUTER_SCORES)[:, None]).T
        self.periodic = median - level
        """All but the level, with its slow cycles and its short memory."""

    def _trend(self, leads: Floats, intervals: Ints) -> Floats:
        first, last = self._leads[intervals], self._leads[intervals + 1]
        counts = np.full(len(intervals), LEVELS_PER_KNOT)
        if self._bank.levels.offered[-1]:
            years = (last - first) / self._bank.history.periods.year
            counts = np.clip(years * LEVELS_PER_YEAR, LEVELS_PER_KNOT, MOST_LEVELS).astype(np.int64)
        owners = np.repeat(np.arange(len(counts)), counts + 1)
        shares = (np.arange(len(owners)) - np.searchsorted(owners, owners)) / counts[owners]
        grid = first[owners] + shares * (last - first)[owners]
        grid[0] = 0 if grid[0] == 1 else grid[0]
        before, after = self._levels.weights[intervals[owners]], self._levels.weights[intervals[owners] + 1]
        weights = before + shares[:, None] * (after - before)
        members = self._bank.levels.ahead(grid)
        # Last year's course can take a wild turn between two knots, where the gate does not look.
        centre, unit = (
            np.interp(grid, self._leads, row)[:, None] for row in (self._inputs.consensus, self._inputs.unit)
        )
        members[:, -YEARLY:] = members[:, -YEARLY:].clip(centre - FARTHEST * unit, centre + FARTHEST * unit)
        return np.interp(leads, grid, np.sum(weights * members, axis=1))

    def _blend(self, leads: Floats, knots: Ints, fractions: Floats) -> gates.Blend:
        """At each row, from the two knots and the two phases around it."""
        bank, count = self._bank, self._bank.seasons.phase_count
        phases = np.round(bank.seasons.phases(leads), 6)
        whole = phases.astype(np.int64)
        sides = [(whole % count, 1 - (phases - whole))]
        if (phases != whole).any():
            sides.append(((whole + 1) % count, phases - whole))
        corners = [
            ((knots + step) * count + phase, share * along)
            for step, along in enumerate((1 - fractions, fractions))
            for phase, share in sides
        ]
        asked = np.zeros((len(self._leads), count), bool)
        for pairs, _ in corners:
            asked.flat[pairs] = True
        table, mixed = (
            self._answers(asked).reshape(asked.size, -1).T.copy(),
            np.zeros((BLEND_COLUMNS, len(leads))),
        )
        singles = len(gates.Blend._fields) - 2
        remembers = np.arange(singles, singles + 1 + MEMBERS)
        for column in np.delete(
            np.arange(BLEND_COLUMNS), remembers if leads.min() > bank.memory.reach else []
        ):
            for pairs, share in corners:
                mixed[column] += table[column].take(pairs) * share
        return gates.Blend._make([*mixed[:singles], mixed[remembers].T, mixed[remembers[-1] + 1 :].T])

    def _answers(self, asked: Mask) -> Floats:
        """Knots × phases × the columns of a `Blend`. They are kept, since a long forecast comes in chunks."""
        bank, level = self._bank, self._inputs
        blank = np.full((asked.shape[1], BLEND_COLUMNS), np.nan)
        table = np.array([bank.answers.get(lead, blank) for lead in self._leads])
        knots, phases = np.nonzero(asked & np.isnan(table[:, :, 0]))
        for start in range(0, len(knots), PAIRS_AT_ONCE):
            at, phase = knots[start : start + PAIRS_AT_ONCE], phases[start : start + PAIRS_AT_ONCE]
            inputs, summary = bank.shape_inputs(level, self._leads, at, phase), self._levels.summary[at]
            blend = gates.weigh_shapes(
                gates.trained(), inputs, summary, level.unit[at], level.doubts[at, 1], bank.exponent
            )
            table[at, phase] = np.column_stack(blend)
        if asked.shape[1] > MANY_PHASES:
            bank.answers = dict(zip(self._leads[-2:].tolist(), table[-2:].copy(), strict=True))
        return table
