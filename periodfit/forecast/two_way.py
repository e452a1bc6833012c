"""The typical series of a batch, and the size of each of its members.

    value(series, t) − zero ≈ size(series) · typical(t)

Alternating weighted means fit the two, so a series that begins, ends or has a gap leaves no step.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from periodfit.core.arrays import TINY, Floats
from periodfit.reading.series import Series
from periodfit.sine.robust.scale import positivity

ALTERNATIONS = 5
FAR_BELOW = 20
"""The zero of signed series, in their largest size. So far below them, a product is nearly a sum."""


class TwoWayFit:
    def __init__(self, members: Sequence[Series]) -> None:
        places, self.stamps = pd.factorize(
            members[0].stamps.append([one.stamps for one in members[1:]]), sort=True
        )
        owners = np.repeat(np.arange(len(members)), list(map(len, members)))
        # The rows that a series has at one time count as their mean.
        firsts = np.flatnonzero(np.diff(places, prepend=-1) | np.diff(owners, prepend=-1))
        values = np.concatenate([series.values for series in members])
        self._values = np.add.reduceat(values, firsts) / np.diff(firsts, append=len(values))
        self._places, self._owners = places, owners = places[firsts], owners[firsts]
        self.zero = -FAR_BELOW * float(np.abs(values).max()) * (positivity(values) < 0.5)
        heights = self._values - self.zero
        sums, squares = (np.bincount(owners, each) for each in (heights, heights**2))
        # A series counts for less the more it varies beside its size, as a rare item does.
        weights = (sums**2 / (squares * np.bincount(owners) + TINY))[owners]
        self.typical = np.ones(len(self.stamps))
        for _ in range(ALTERNATIONS):
            self._sizes = sums / (np.bincount(owners, self.typical[places]) + TINY)
            ratios = heights / np.where(self._sizes > 0, self._sizes, np.inf)[owners]
            self.typical = np.bincount(places, weights * ratios) / (np.bincount(places, weights) + TINY)

    def total(self) -> Floats:
        """Return the sum at each time. A series that has no row there counts with its fitted value."""
        places, lacking = self._places, len(self._sizes) - np.bincount(self._places)
        sizes = self._sizes.sum() - np.bincount(places, self._sizes[self._owners])
        return np.bincount(places, self._values) + (sizes * self.typical + lacking * self.zero) * (
            lacking > 0
        )
