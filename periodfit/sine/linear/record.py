"""The sampling of a series: its clocks, its columns, and the frequencies that it can be searched at."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.core.errors import UsageError
from periodfit.core.grid import grid_rate
from periodfit.core.observations import Observations
from periodfit.core.settings import Settings
from periodfit.sine.linear.blocks import Blocks
from periodfit.sine.linear.columns import Column, Design
from periodfit.sine.linear.fourier import Clock, Sweep
from periodfit.sine.linear.frame import Frame

FEWEST_CYCLES = 1.3
"""A cycle seen fewer times than this cannot be told from a trend."""
FEWEST_REPEATS = 1.8
"""Below this, harmonics could trace any one-off shape, so only the fundamental counts as evidence."""
SPARSE_REACH = 2.0**17
"""Cycles per record searched in sparse or clustered data, which has no Nyquist limit."""
LONG_GAP = 0.04
"""In record lengths."""
FEWEST_STRETCH_ROWS = 10
MOST_CYCLES = 2e7
"""The limit on the search, in cycles per record."""


class Record:
    """Everything about a series that does not depend on its values."""

    def __init__(self, observations: Observations, settings: Settings) -> None:
        self.axis, self._times = observations.axis, observations.times
        self.frame = Frame.of(self._times)
        self.gain: Floats | float = 1.0
        """What multiplies the tones at each row."""
        self.t = self.frame.time(self._times)
        self._clocks: dict[str, Clock] = {}
        self.gaps = np.diff(self.t)
        rate = grid_rate(self.gaps)
        self.nyquist = rate and rate / 2
        steps = self._resumptions()
        level = [
            Column("mean", "trend"),
            Column("slope", "trend"),
            *(Column(f"row {k}", "shift") for k in steps),
        ]
        columns = [np.ones(len(self)), self.t, *(np.arange(len(self)) >= steps[:, None])]
        self.design = Design(
            (*level, *self.frame.columns), np.array(columns + self.frame.covariates(self._times))
        )
        self.given = [self.frame.span / period for period in settings.periods]
        for frequency, period in zip(self.given, settings.periods, strict=True):
            turns = frequency / (2 * self.nyquist) if self.nyquist else 0.0
            if round(turns) and abs(turns - round(turns)) * frequency / turns < 0.1:
                raise UsageError(
                    f"--period {period:g} cannot be seen: every row falls at the same phase of it"
                )
        self.lowest = self.frame.span / settings.max_period if settings.max_period else 0.0
        self.highest = self._highest(settings.min_period)
        """The top of the blind search."""
        self.ceiling = self.highest if settings.min_period else self.nyquist or MOST_CYCLES
        """The top for tones of the lattice, which cost no search."""

    def __len__(self) -> int:
        return len(self.t)

    def _resumptions(self) -> Ints:
        """The first rows after the long gaps of a logger. Nothing says that it came back at its old level."""
        rows = np.flatnonzero(self.gaps > LONG_GAP) + 1 if self.nyquist else np.empty(0, int)
        stretches = self.t[np.r_[rows - 1, -1]] - self.t[np.r_[0, rows]]
        counts = np.diff(np.r_[0, rows, len(self)])
        longer = self.gaps[rows - 1] > np.minimum(stretches[1:], stretches[:-1])
        return rows[longer & (np.minimum(counts[1:], counts[:-1]) >= FEWEST_STRETCH_ROWS)]

    def with_gains(self, gains: dict[str, dict[str, float]]) -> Record:
        changed = copy(self)
        changed.frame = replace(self.frame, gains=gains)
        changed.gain = changed.frame.cycle_gain(self._times) if gains else 1.0
        return changed

    def with_clock(self, name: str, leads: Floats) -> Record:
        changed = copy(self)
        changed.frame = replace(self.frame, leads=self.frame.leads | {name: leads})
        changed._clocks = dict(self._clocks)
        return changed

    @cached_property
    def bands(self) -> Floats:
        """An indicator for each name in the first text regressor, if it has several."""
        others = self.design.values("category")[: len(next(iter(self.frame.categories.values()), [""])) - 1]
        return np.vstack([1 - others.sum(axis=0), others]) if len(others) else others

    def clock(self, name: str = "elapsed") -> Clock:
        if name not in self._clocks:
            self._clocks[name] = Clock(self.t if name == "elapsed" else self.frame.time(self._times, name))
        return self._clocks[name]

    def has_clock(self, name: str) -> bool:
        return getattr(self._times, name) is not None

    @property
    def days(self) -> float | None:
        """The record's length in days, if its unit is known."""
        return self.axis.days_per_unit and self.frame.span * self.axis.days_per_unit

    @property
    def filled(self) -> float:
        """Rows per degree of freedom in the searched band: 1 on a full grid, near 0 for sparse data."""
        return min(1.0, len(self) / (2 * (self.nyquist or max(self.highest, 5 * len(self)))))

    @property
    def may_be_extreme(self) -> Mask:
        """Rows that an extreme regressor may explain, however wild they look."""
        return np.abs(self.design.values("regressor")).max(axis=0, initial=0) > 3

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.t, self.nyquist and 0.5 / self.nyquist)

    @cached_property
    def sweep(self) -> Sweep:
        # The noise level needs some bandwidth even when the search is narrow.
        top = min(max(self.highest, 64.0), self.nyquist or np.inf)
        return Sweep(self.clock(), top, 2 if len(self) > 20_000 else 4)

    def search_trials(self, frequency: Floats | float) -> Floats:
        """The price of a blind search: half the prior is even in frequency, half even in its logarithm.

        A cycle seen about twice or less pays more, because smooth trends so often resemble one.
        """
        band = max(self.highest - self.lowest, 1.0)
        # The wide search of sparse data is not charged in full to its slow cycles.
        octaves = np.log(np.clip(self.highest / max(self.lowest, FEWEST_CYCLES), 1.5, max(len(self), 100)))
        cycles = np.maximum(frequency, FEWEST_CYCLES)
        return 2 / (1 / band + 1 / (cycles * octaves)) * np.exp(5 * np.maximum(2.3 - cycles, 0))

    def _highest(self, min_period: float | None) -> float:
        if min_period:
            highest = min(self.frame.span / min_period, self.nyquist or np.inf)
            if highest > MOST_CYCLES:
                raise UsageError(
                    f"--min-period asks for {highest:.3g} trial frequencies, and the limit is"
                    f" {MOST_CYCLES:.0e}; raise --min-period"
                )
            return highest
        rows = len(self)
        if rows <= 500 or self.gaps.std() > 1.5 * self.gaps.mean():
            reach = max(SPARSE_REACH, min(5.0 * rows, 4 * SPARSE_REACH), rows / 2)
        else:
            reach = max(SPARSE_REACH / 4, min(5.0 * rows, SPARSE_REACH), rows / 2)
        if self.nyquist:
            reach = min(self.nyquist, max(reach, 4.0 * rows))
        return min(reach, MOST_CYCLES)
