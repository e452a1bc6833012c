"""All that a history says about any time: the fitted past, and the outlook of each regime that may hold."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.normal import normal_quantiles
from periodfit.sine.robust.decomposition import Decomposition
from periodfit.sine.robust.scale import gain
from periodfit.sine.track.distribution import RESIDUALS, SHAPES, Distribution, merged, shapes_of
from periodfit.sine.track.history import CyclesAt, History
from periodfit.sine.track.mixture import Mixture
from periodfit.sine.track.outlook import Outlook
from periodfit.sine.track.regimes import Regimes

SAME_TIME = 1e-6
"""The time steps within which a time is that of the last row."""


class Forecasts:
    """Times are positions on the history's grid, and values are in its unit."""

    def __init__(
        self, history: History, cycles_at: CyclesAt, exponent: float, trend: str, scatter: float
    ) -> None:
        self.history, self.exponent, self._settings = history, exponent, (cycles_at, exponent, trend, scatter)
        cycles, periods = history.fast + history.slow, history.periods.recurring
        self.parts = Decomposition(
            history.positions, history.values, cycles, history.weights, periods, exponent > 0
        )

    @cached_property
    def regimes(self) -> Regimes:
        return Regimes(self.history, self.parts, self.exponent)

    @cached_property
    def mixtures(self) -> list[Mixture]:
        return [Mixture(regime, *self._settings) for regime in self.regimes.possible]


class Forecast:
    """The rows at some positions, where the detected cycles are `fast` and `slow`."""

    def __init__(self, forecasts: Forecasts, positions: Floats, fast: Floats, slow: Floats) -> None:
        history, level = forecasts.history, forecasts.parts.level
        self.ahead = ahead = positions > history.positions[-1] + SAME_TIME
        self._level = level.at(positions[~ahead])
        self._gain = gain(self._level, level.values[-1], forecasts.exponent)
        self._past_center = self._level + self._gain * (fast + slow)[~ahead]
        self._residuals, self._floor = forecasts.regimes.possible[-1].residuals, history.floor
        self.ended = forecasts.regimes.ended(positions[ahead] - history.end)
        """At each row ahead, the probability that the last shift has been undone."""
        self.outlooks = [
            Outlook(mixture, positions[ahead] - mixture.regime.history.end, fast[ahead], slow[ahead])
            for mixture in (forecasts.mixtures if ahead.any() else ())
        ]

    def _joined(self, past: Floats, ahead: Sequence[Floats]) -> Floats:
        """Return the past and, ahead, the likelier of the regimes. Rows are the last axis."""
        result = np.empty((*past.shape[:-1], len(self.ahead)))
        result[..., ~self.ahead] = past
        if ahead:
            result[..., self.ahead] = np.where(self.ended > 0.5, ahead[-1], ahead[0])
        return result

    @cached_property
    def center(self) -> Floats:
        return self._joined(
            self._past_center, [one.distribution.median.clip(self._floor) for one in self.outlooks]
        )

    @property
    def trend(self) -> Floats:
        return self._joined(self._level, [one.trend for one in self.outlooks])

    @property
    def shares(self) -> Floats:
        """The factors on the fast and on the slow cycles."""
        return self._joined(np.array([self._gain, self._gain]), [one.shares for one in self.outlooks])

    def _past(self, scores: Floats) -> Floats:
        amplitudes = np.zeros((2, SHAPES, len(self._gain)))
        amplitudes[:, RESIDUALS] = self._gain
        return Distribution(self._past_center, amplitudes, shapes_of(self._residuals)).at(scores)

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        scores = normal_quantiles(probabilities).reshape(-1, 1)
        if len(self.outlooks) < 2:
            ahead = [one.distribution.at(scores) for one in self.outlooks]
        else:
            ahead = [self._about_the_center(self._merged(np.array(probabilities)))]
        return self._joined(self._past(scores), [one.clip(self._floor) for one in ahead])

    def drawn(self, scores: Floats, rng: np.random.Generator) -> Floats:
        """Return the values at paths × rows of normal scores. In each path a shift ends once, if at all.

        The scores are then given the sign of their values' side of the median.
        """
        ahead = scores[:, self.ahead]
        paths = [one.distribution.at(ahead) for one in self.outlooks]
        if len(paths) > 1:
            values = np.where(rng.random((len(scores), 1)) < self.ended, paths[1], paths[0])
            scores[:, self.ahead] = np.copysign(ahead, values - self._merged_median)
            paths = [self._about_the_center(values)]
        return self._joined(self._past(scores[:, ~self.ahead]), [one.clip(self._floor) for one in paths])

    def _merged(self, probabilities: Floats) -> Floats:
        return merged(self.outlooks[0].distribution, self.outlooks[1].distribution, self.ended, probabilities)

    @cached_property
    def _merged_median(self) -> Floats:
        return self._merged(np.array([0.5]))

    def _about_the_center(self, values: Floats) -> Floats:
        """Return values of the two regimes' mixture, moved so that the likelier one's median is theirs."""
        center = self.center[self.ahead]
        return np.where(values < self._merged_median, np.minimum(values, center), np.maximum(values, center))
