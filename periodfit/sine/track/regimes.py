"""The past as it bears on the future, both if its last shift lasts and if that shift is undone.

A shift of age d is over by lead h with the probability

    π · k·h / (k·h + d),    k = 1 + (FAULT_STEPS / d)²

If it ends at all, it is as likely to last as long again as not (the Lindy effect). k makes a few odd rows end
sooner than that.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.robust.decomposition import Decomposition
from periodfit.sine.robust.scale import gain
from periodfit.sine.robust.shifts import FEWEST_ROWS
from periodfit.sine.track.history import History, Regime

OUTAGE_ENDS, OUTLIER_ENDS, SHIFT_ENDS = 0.95, 0.85, 0.4
"""π where the series went flat, for each of one or two wild last rows, and otherwise."""
SETTLING = 0.15
"""The share of the earlier series after which a shift is e times less likely to be undone."""
FAULT_STEPS = 9
"""A shift of fewer time steps is more often a fault of the feed."""
FLAT = 0.05
"""The share of the other side's spread under which one side of a shift counts as switched off."""
USUAL = 0.9
"""The share of a side's rows that its spread is measured on."""
NEGLIGIBLE = 0.01
"""The probability under which the earlier regime is not forecast."""


class Regimes:
    def __init__(self, history: History, parts: Decomposition, exponent: float) -> None:
        self._history, self._parts, self._exponent = history, parts, exponent
        self.probability, self.age = 0.0, 1.0
        """π, and the age of the last shift in time steps."""
        self.possible = [self._until(len(history))]
        """The regime that holds now and, if the last shift may be undone, the one before it."""
        if parts.shifts:
            start = parts.shifts[-1]
            self.age = history.positions[-1] - history.positions[start] + 1
            settled = self.age / (history.span - self.age)
            if start == parts.unconfirmed:
                self.probability = OUTLIER_ENDS ** (len(history) - start)
            elif not self.possible[0].gain:
                self.probability = OUTAGE_ENDS * math.exp(-settled)
            else:
                self.probability = SHIFT_ENDS * math.exp(-settled / SETTLING)
            # A logger that comes back after a long gap has no reason to return to its old level.
            if history.positions[start] - history.positions[start - 1] > self.age + FAULT_STEPS:
                self.probability = 0.0
            if self.probability > NEGLIGIBLE:
                self.possible.append(self._until(start))

    @property
    def is_passing(self) -> bool:
        """Whether the last shift is more likely to be undone than to last."""
        return self.probability > 0.5

    def ended(self, leads: Floats) -> Floats:
        """Return the probability that the earlier regime holds at each lead."""
        pace = np.maximum(leads, 0) * (1 + (FAULT_STEPS / self.age) ** 2)
        return (len(self.possible) - 1) * self.probability * pace / (pace + self.age)

    def _until(self, stop: int) -> Regime:
        """Return the bins before `stop`, from the last time that the series was switched on or off."""
        history, parts, first, is_off = self._history, self._parts, 0, False
        edges = [0, *(row for row in parts.shifts if row < stop), stop]
        for before, row, after in zip(edges, edges[1:], edges[2:], strict=False):
            old, new = (
                _movement(history.values[a:b][~parts.aside[a:b]]) for a, b in ((before, row), (row, after))
            )
            if after - row >= FEWEST_ROWS and min(old, new) < FLAT * max(old, new):
                first, is_off = row, new < old
        rows = first + np.flatnonzero(~parts.aside[first:stop])
        kept, level = history[rows], parts.level.at(history.positions)
        recent = slice(max(first, min(history.blocks, stop - 1)), stop)
        lone = ~parts.aside[recent] | parts.outliers[recent]
        residuals = (history.remainder - level)[recent][lone]
        if is_off:
            kept = replace(kept, fast=0 * kept.fast, slow=0 * kept.slow)
            level[rows] = np.median(kept.values)
            residuals = kept.values - level[rows]
        shifts = np.searchsorted(rows, [row for row in edges[1:-1] if row > first])
        size = 0.0 if is_off else float(gain(level[rows[-1]], level[-1], self._exponent))
        return Regime(kept, level[rows], size, shifts, parts.scan.calmest, _winsorized(residuals))


def _winsorized(values: Floats) -> Floats:
    """Return the values with the two wildest on each side held near the rest, as they may be faults."""
    wildest = min(2, len(values) // 4)
    low, middle, high = np.sort(values)[[wildest, len(values) // 2, -1 - wildest]]
    return values.clip(2 * low - middle, 2 * high - middle)


def _movement(values: Floats) -> float:
    """Return the distance from their median that all but a few values keep within, such as a holiday's."""
    return (
        float(np.quantile(np.abs(values - np.median(values)), USUAL, method="lower")) if len(values) else 0.0
    )
