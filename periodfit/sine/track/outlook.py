"""The forecast from one regime, at any leads.

The gates are asked at a few leads for each phase, and their answers are interpolated, so a row costs
about as much as a look-up in a table.
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.sine.track import gates
from periodfit.sine.track.bank import Bank
from periodfit.sine.track.levels import FARTHEST, YEARLY
from periodfit.sine.track.records import KNOTS

LEVELS_PER_KNOT = 8
LEVELS_PER_YEAR, MOST_LEVELS = 48, 512
"""How finely the level is tabulated between two knots."""


class Outlook:
    def __init__(self, bank: Bank, leads: Floats, fast: Floats, slow: Floats) -> None:
        """`fast` and `slow` are the detected cycles at each lead."""
        self._bank, weights = bank, gates.trained()
        places = np.interp(leads, KNOTS, np.arange(len(KNOTS))).clip(0, len(KNOTS) - 1.001)
        below = places.astype(np.int64)
        used = np.flatnonzero(np.convolve(np.bincount(below) > 0, [1, 1]))
        self._leads, knots, fractions = KNOTS[used], np.searchsorted(used, below), places - below
        self._inputs = bank.level_inputs(self._leads)
        self._levels = gates.weigh_levels(weights, self._inputs)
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
        self.median, self.offsets = median, blend.offsets * widening[:, None]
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
        asked = np.zeros(len(self._leads) * count, bool)
        for pairs, _ in corners:
            asked[pairs] = True
        at, phase = np.divmod(np.flatnonzero(asked), count)
        inputs, level = bank.shape_inputs(self._inputs, self._leads, at, phase), self._inputs
        blend = gates.weigh_shapes(
            gates.trained(),
            inputs,
            self._levels.summary[at],
            level.unit[at],
            level.doubts[at, 1],
            bank.exponent,
        )
        table, rows = np.column_stack(blend), np.cumsum(asked) - 1
        mixed = sum(table[rows[pairs]] * share[:, None] for pairs, share in corners)
        single, memory, offsets = np.split(mixed, [len(blend) - 2, -blend.offsets.shape[1]], axis=1)
        return gates.Blend(*single.T, memory, offsets)  # type: ignore[call-arg]
