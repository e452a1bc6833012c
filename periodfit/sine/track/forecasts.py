"""All that a history says about any time: the fitted past, and the outlook of each regime that may hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.findings import Change
from periodfit.core.normal import normal_quantiles
from periodfit.sine.track.bank import Bank
from periodfit.sine.track.distribution import OUTER_SCORES, Distribution, mixture
from periodfit.sine.track.hindsight import Hindsight
from periodfit.sine.track.history import History
from periodfit.sine.track.outlook import Outlook
from periodfit.sine.track.regimes import Regime, Regimes

NOTABLE_SLOPE = 0.5
"""A trend is named if it moves by this share of the 80 % band's half-width in a quarter of the record."""


@dataclass(frozen=True)
class Forecast:
    branches: list[Distribution]
    """If the present regime lasts and, after a departure, if the one before it returns."""
    returned: Floats
    """The chance of the second."""
    periodic: Floats
    gains: Floats
    """The factors on the fast and on the slow cycles. These two are of the likelier branch."""

    @property
    def center(self) -> Floats:
        return np.where(self.returned > 0.5, self.branches[-1].median, self.branches[0].median)

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        chances = np.array(probabilities, float)
        if len(self.branches) == 1:
            return self.branches[0].at(normal_quantiles(probabilities).reshape(-1, 1))
        quantiles = mixture(self.branches[0], self.branches[1], self.returned, chances)
        return np.where(
            chances[:, None] < 0.5, np.minimum(quantiles, self.center), np.maximum(quantiles, self.center)
        )


class Forecasts:
    """Times are in slots. `fast` and `slow` are the detected cycles at those times."""

    def __init__(self, history: History, exponent: float, trend: str, scatter: float) -> None:
        self._history, self._exponent, self._trend, self._scatter = history, exponent, trend, scatter
        self.regimes = Regimes.of(history, exponent)

    @property
    def _possible(self) -> list[Regime]:
        departure = self.regimes.departure
        return [self.regimes.present, *([departure.other] if departure else [])]

    @cached_property
    def banks(self) -> list[Bank]:
        sizes = self.regimes.glitches[self.regimes.glitches != 0]
        return [Bank(regime.history, self._exponent, sizes, self._trend) for regime in self._possible]

    @cached_property
    def hindsight(self) -> Hindsight:
        return Hindsight.of(self._history, self.regimes, self._exponent)

    def at(self, positions: Floats, fast: Floats, slow: Floats) -> Forecast:
        leads, departure = positions - self._history.end, self.regimes.departure
        ahead = positions > self._history.positions[-1] + 1e-6
        returned = departure.ended(np.maximum(leads, 0)) if departure else np.zeros(len(leads))
        # One row for the median, the periodic part, the two gains and each offset.
        tables = np.empty((len(self._possible), 4 + len(OUTER_SCORES), len(leads)))
        if not ahead.all():
            level, gain = self.hindsight.at(positions[~ahead])
            cycles = gain * fast[~ahead], gain * slow[~ahead]
            tables[:, :, ~ahead] = [
                level + sum(cycles),
                cycles[0],
                gain,
                gain,
                *np.outer(self.hindsight.offsets, gain),
            ]
        rows = slice(None) if ahead.all() else ahead
        for table, regime, bank in (
            zip(tables, self._possible, self.banks, strict=True) if ahead.any() else ()
        ):
            outlook = Outlook(
                bank, positions[rows] - regime.history.end, fast[rows] * regime.size, slow[rows] * regime.size
            )
            table[0, rows], table[1, rows], table[4:, rows] = (
                outlook.median,
                outlook.periodic,
                outlook.offsets.T,
            )
            table[2:4, rows] = outlook.gains * regime.size
        if self._scatter:
            tables[:, 4:] = np.copysign(
                np.hypot(tables[:, 4:], self._scatter * OUTER_SCORES[:, None]), OUTER_SCORES[:, None]
            )
        likelier = np.where(returned > 0.5, tables[-1, 1:4], tables[0, 1:4])
        return Forecast(
            [Distribution(table[0], table[4:]) for table in tables], returned, likelier[0], likelier[1:]
        )

    def slope(self) -> float:
        """Per slot, of the trend that the forecast carries on, if it is plain beside the bands."""
        leads = self.banks[0].history.span * np.array([0.125, 0.25, 0.375]) + 1
        outlook = Outlook(self.banks[0], leads, 0 * leads, 0 * leads)
        rise, doubt = outlook.trend[2] - outlook.trend[0], np.ptp(outlook.offsets[1, 2:-2]) / 2
        return float(rise / (leads[2] - leads[0])) if abs(rise) > NOTABLE_SLOPE * doubt + 1e-9 else 0.0

    def changes(self) -> list[Change]:
        """In time order. A new pattern moves the mean too, which is then no shift of its own."""
        changes, pattern = self.regimes.changes, self.banks[0].seasons.change
        if pattern is None:
            return changes
        reach = 2 * self._history.periods.main
        others = [
            one
            for one in changes
            if abs(one.start - pattern.start) > reach or abs(one.size) > abs(pattern.size)
        ]
        return sorted([*others, pattern], key=lambda change: change.start)
