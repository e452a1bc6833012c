"""A fitted cycle as plain arrays: waves on one clock, with amplitudes that may change over time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Complexes, Floats
from periodfit.sine.linear.fourier import Clock, Waves

TIDE = "tide"
CLOCK_NAMES = ("daily", "weekly", "monthly", "yearly")
SMALL = 100_000
"""Rows × waves up to which one matrix is quicker than a pass for each pair of knots."""


def usual_clock(clock: str) -> str:
    """Return "elapsed", "wall" or "months". The name of a cycle's own clock begins with one."""
    return clock.partition(" ")[0]


@dataclass(frozen=True)
class Cycle:
    name: str
    clock: str
    frequencies: Floats
    knots: Floats
    amplitudes: Complexes
    """Knots by waves. Linear between knots, and constant past the outer ones."""

    @property
    def is_tide(self) -> bool:
        return self.name == TIDE

    @property
    def is_on_a_clock(self) -> bool:
        return self.name in CLOCK_NAMES

    def at(self, t: Floats) -> Floats:
        if len(self.knots) == 1:
            return Waves(Clock(t), self.frequencies).synthesise(self.amplitudes[0])
        place = np.interp(t, self.knots, np.arange(len(self.knots)))
        before = np.minimum(place.astype(int), len(self.knots) - 2)
        fraction, changes = place - before, np.diff(self.amplitudes, axis=0)
        if len(t) * len(self.frequencies) <= SMALL:
            amplitudes = self.amplitudes[before] + fraction[:, None] * changes[before]
            return np.einsum("nk,nk->n", Waves(Clock(t), self.frequencies).matrix, amplitudes).real
        result = np.empty(len(t))
        order = np.argsort(before, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(before[order])) + 1):
            waves, knot = Waves(Clock(t[rows]), self.frequencies), before[rows[0]]
            result[rows] = waves.synthesise(self.amplitudes[knot]) + fraction[rows] * waves.synthesise(
                changes[knot]
            )
        return result
