"""The verdict on each row, with the figures behind it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask, Rows

KINDS = ("normal", "high", "low", "stuck")
NORMAL, HIGH, LOW, STUCK = range(len(KINDS))
CENTRAL = (0.1, 0.9)
"""The quantiles of a single row that any abnormal row or stretch lies outside."""


@dataclass
class Verdicts:
    """Rows are the last axis of each."""

    ends: Floats
    """The lower and the upper end of the range for the row alone."""
    kinds: Ints
    fired: Mask
    """The rows at which something could first be told. A stretch begins before."""
    figures: Floats
    """What was measured, the ends of its range, the rows that it took, and 1 if it is their movement."""

    @classmethod
    def of_rows(cls, values: Floats, ends: Floats) -> Verdicts:
        kinds, ones = (
            np.select([values < ends[0], values > ends[1]], [LOW, HIGH], NORMAL),
            np.ones(len(values)),
        )
        return cls(ends, kinds, kinds != NORMAL, np.array([values, *ends, ones, 0 * ones]))

    @property
    def abnormal(self) -> Mask:
        return self.kinds != NORMAL

    def __getitem__(self, rows: Rows) -> Verdicts:
        return Verdicts(*(column[..., rows] for column in vars(self).values()))

    def __setitem__(self, rows: Rows, other: Verdicts) -> None:
        for name, column in vars(self).items():
            column[..., rows] = getattr(other, name)

    def mark(self, stretch: slice, fired: int, kind: int, figures: tuple[float, ...]) -> None:
        """Rows that are abnormal already keep their verdict."""
        rows = stretch.start + np.flatnonzero(self.kinds[stretch] == NORMAL)
        self.kinds[rows], self.figures[:, rows], self.fired[fired] = kind, np.c_[list(figures)], True
