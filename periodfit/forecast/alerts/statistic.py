"""A moving mean over the past and the checked rows, with the thresholds that its past sets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.forecast.alerts.kinds import SIDES
from periodfit.forecast.alerts.phases import quantile
from periodfit.forecast.alerts.rows import Judged
from periodfit.forecast.alerts.stretches import moving_means, stretches
from periodfit.forecast.alerts.thresholds import Threshold, thresholds

LENGTHS = (4, 16, 64, 256, 1024)
LOOK_BACK = 16
"""A few new rows are also judged as the end of a stretch this long."""
FEWEST_STRETCHES = 6
"""A length is scanned if the past holds it this many times."""


def lengths(rows: Judged, shortest: int) -> list[int]:
    """The last is that of all the checked rows together."""
    longest = min(max(rows.count, LOOK_BACK), rows.known // FEWEST_STRETCHES)
    shorter = [length for length in LENGTHS if shortest <= length < longest / 1.4]
    return [*shorter, longest] if longest >= shortest else []


@dataclass(frozen=True)
class Statistic:
    rows: Judged
    terms: Floats
    length: int
    chance: float
    """For both sides and all the checked rows."""
    least: float
    """No threshold is nearer than this."""
    lasting: bool = False
    """Whether an excursion that the past ends in is the new normal."""

    @cached_property
    def _means(self) -> Floats:
        return moving_means(self.terms, self.length)

    @cached_property
    def usual(self) -> float:
        return quantile(self._means[self.length - 1 : self.rows.known], 0.5)

    @cached_property
    def sides(self) -> dict[int, Threshold]:
        """By kind, at the checked rows."""
        rows = self.rows
        tries = rows.count - self.length + 1 if self.length <= rows.count else rows.count
        excesses = [side * (self._means[: rows.known] - self.usual) for side in SIDES.values()]
        found = thresholds(excesses, rows.phases, self.chance / 2, tries, self.least, self.lasting)
        return {kind: own.since(rows.first) for kind, own in zip(SIDES, found, strict=True)}

    def kinds_past(self, floor: Floats | float) -> list[int]:
        """The sides on which a checked mean goes so far. On a healthy run this spares most thresholds."""
        excess = self._means[self.rows.first :] - self.usual
        return [kind for kind, side in SIDES.items() if (side * excess > floor).any()]

    def passing(self, kind: int, reach: Floats) -> Iterator[slice]:
        """The stretches that go past `reach`. They lie within the checked rows, if those are enough."""
        first = self.rows.first
        start = first if self.length <= self.rows.count else max(first - self.length + 1, 0)
        bars = np.append(np.full(first - start, np.inf), reach)
        for found in stretches(SIDES[kind] * (self.terms[start:] - self.usual), bars, self.length):
            yield slice(start + found.start, start + found.stop)
