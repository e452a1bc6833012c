"""The even time steps that a series' rows are placed on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.grid import MOSTLY_ON_GRID, grid_rate
from periodfit.core.observations import Times
from periodfit.core.plain import require
from periodfit.sine.track.history import MOST_STEPS

EMPTIEST = 4
"""Irregular rows get steps of their median gap, but no more than this many steps per row."""


@dataclass(frozen=True)
class TimeGrid:
    """Positions count time steps of this `width`, from the one whose middle is `origin`."""

    origin: float
    width: float
    on_wall: bool
    on_grid: bool

    @classmethod
    def of(cls, times: Times, on_wall: bool) -> TimeGrid:
        gaps, span = np.diff(times.elapsed[-MOST_STEPS:]), float(times.elapsed[-1] - times.elapsed[0])
        gaps = gaps[gaps > 0] if gaps.any() else np.array([span])
        rate, gap = grid_rate(gaps, MOSTLY_ON_GRID), float(np.median(gaps))
        on_grid = rate is not None and rate * gap < EMPTIEST
        width = 1 / rate if rate and on_grid else max(gap, span / (EMPTIEST * len(times)))
        last = (times.wall if on_wall and times.wall is not None else times.elapsed)[-1]
        return cls(float(last), width, on_wall, on_grid)

    def validate(self) -> None:
        require(self.width > 0, "width", "positive")

    def positions(self, times: Times) -> Floats:
        reading = times.wall if self.on_wall and times.wall is not None else times.elapsed
        return (reading - self.origin) / self.width

    def readings(self, positions: Floats) -> Floats:
        return self.origin + positions * self.width
