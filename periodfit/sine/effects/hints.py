"""A glance at the plain regression's residual, which tells where finer features are worth trying.

Most holidays have ordinary neighbours and most regressors no lag, so this spares most of the columns.
"""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats
from periodfit.sine.effects.days import day_of
from periodfit.sine.effects.features import ANY, Feature
from periodfit.sine.effects.inputs import Inputs
from periodfit.sine.effects.regression import winsorized_deviation

HINT = 2.4
"""A score well under any bar, since the background has taken some of the effect out of the residual."""
HIDING = 6.0
"""A lag with this score leaves so much on every row that it may hide anything else."""
REACH = 28
OFFSETS = np.arange(-REACH, REACH + 1)

Window = tuple[str, int, int]


class Hints:
    def __init__(self, inputs: Inputs, residual: Floats) -> None:
        """`residual` is in standard deviations of the noise."""
        self._inputs, self._residual, self._hidden = inputs, residual - residual.mean(), False

    def lags(self, name: str, lags: list[tuple[int, int]]) -> bool:
        """Whether the regressor, or its distance from its centre, tells of the residual at some lag."""
        columns = np.array([self._inputs.lagged(name, *lag) for lag in lags])
        columns = np.concatenate([columns, np.abs(columns)])
        sizes = np.sqrt(columns.var(axis=1) * len(self._residual) + ROUNDING)
        score = float(np.max(np.abs(columns @ self._residual) / sizes))
        self._hidden |= score > HIDING
        return self._hidden or score > HINT

    def neighbours(self, source: Feature, windows: list[Window]) -> bool:
        if self._hidden or self._inputs.layout.days_per_row > 1:
            return True
        days = self._inputs.occurrences(source.kind, source.name) - self._inputs.extent[0] + 1
        sums, counts = np.take(self._by_day, days[:, None] + OFFSETS, axis=1, mode="clip").sum(axis=1)
        weights = _weights(tuple(windows))
        return bool(((weights @ sums) ** 2 > HINT**2 * (weights**2 @ counts)).any())

    @cached_property
    def _by_day(self) -> Floats:
        """Each day's mean residual and whether it has one. Holidays have none, nor a day past each end."""
        inputs, local = self._inputs, self._inputs.times.days
        assert local is not None
        days, usual = day_of(local) - inputs.extent[0] + 1, inputs.column(Feature("holiday", ANY)) == 0
        sums, counts = (np.bincount(days, each, days.max() + 2) for each in (self._residual * usual, usual))
        means = sums / np.maximum(counts, 1)
        return np.array(
            [
                means / ((winsorized_deviation(means[counts > 0]) or 1.0) if counts.max() > 1 else 1.0),
                counts > 0,
            ]
        )


@cache
def _weights(windows: tuple[Window, ...]) -> Floats:
    """Windows × `OFFSETS`."""
    return np.array(
        [
            ((first <= OFFSETS) & (last >= OFFSETS))
            * (1 - (form == "ramp") * (np.abs(OFFSETS) - 1) / max(-first, last))
            for form, first, last in windows
        ]
    )
