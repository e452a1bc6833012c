"""A moving mean over the past and the checked rows, with the thresholds that its past sets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.forecast.alerts.kinds import SIDES
from periodfit.forecast.alerts.phases import quantile
from periodfit.forecast.alerts.rows import Rows
from periodfit.forecast.alerts.stretches import moving_means, stretches
from periodfit.forecast.alerts.thresholds import Threshold, thresholds

LENGTHS = (4, 16, 64, 256, 1024)
LOOK_BACK = 16
"""A few new rows are also judged as the end of a stretch this long."""
FEWEST_STRETCHES = 6
"""A length is scanned if the past holds it this many times."""


def lengths(rows: Rows, shortest: int) -> list[int]:
    """The last is that of all the checked rows together."""
    longest = min(max(rows.count, LOOK_BACK), rows.known // FEWEST_STRETCHES)
    shorter = [length for length in LENGTHS if shortest <= length < longest / 1.4]
    return [*shorter, longest] if longest >= shortest else []


@dataclass(frozen=True)
class Statistic:
    rows: Rows
    terms: Floats
    length: int
    usual: float
    """The past's median."""
    sides: dict[int, Threshold]
    """By kind, at the checked rows."""

    @classmethod
    def of(
        cls, rows: Rows, terms: Floats, length: int, chance: float, least: float, lasting: bool = False
    ) -> Statistic:
        """`chance` is for both sides and all the checked rows. No threshold is nearer than `least`."""
        past = moving_means(terms[: rows.known], length)
        usual = quantile(past[length - 1 :], 0.5)
        tries = rows.count - length + 1 if length <= rows.count else rows.count
        excesses = [side * (past - usual) for side in SIDES.values()]
        found = zip(SIDES, thresholds(excesses, rows.phases, chance / 2, tries, least, lasting), strict=True)
        return cls(rows, terms, length, usual, {kind: own.since(rows.first) for kind, own in found})

    def passing(self, kind: int, reach: Floats) -> Iterator[slice]:
        """The stretches that go past `reach`. They lie within the checked rows, if those are enough."""
        first = self.rows.first
        start = first if self.length <= self.rows.count else max(first - self.length + 1, 0)
        bars = np.append(np.full(first - start, np.inf), reach)
        for found in stretches(SIDES[kind] * (self.terms[start:] - self.usual), bars, self.length):
            yield slice(start + found.start, start + found.stop)
