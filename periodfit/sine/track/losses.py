"""The backtest's losses at the leads of a forecast, and the consensus of the experts that did best there.

    trust_k ∝ loss_k^−SHARPNESS,    consensus = Σ trust_k · forecast_k

This is the plain combination that the gate improves on. Every feature is measured from it.
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.track.backtest import PastLosses
from periodfit.sine.track.history import phases_of

SHARPNESS = 6
"""The power of its loss by which an expert counts towards the consensus."""
ANY_PHASE = 0.3
"""The weight of an expert's loss at all phases, beside that at the phase of the lead."""


class Losses:
    """Arrays are leads × experts. `horizons` are the leads, held within what the gate was trained on."""

    def __init__(
        self, backtest: PastLosses, leads: Floats, horizons: Floats, forecasts: Floats, offered: Mask
    ) -> None:
        self.backtest, self.horizons, self.offered = backtest, horizons, offered
        tried = np.minimum(horizons, backtest.leads[-1])
        # A Gaussian kernel in the log of the lead keeps the weights from drawing bumps.
        kernel = np.exp(-(np.log2(tried[:, None] / backtest.leads) ** 2))
        kernel /= kernel.sum(axis=1, keepdims=True)
        self.recent, self.medium, self.long = kernel @ backtest.losses
        self.bias = kernel @ backtest.biases
        self.at_short, self.at_main = (table[phases_of(leads, period)] for period, table in backtest.by_phase)
        overall = np.where(offered, (self.medium + self.long) * (self.at_main + ANY_PHASE), np.inf)
        self.merit = overall.min(axis=1, keepdims=True) / overall
        """The best expert's loss over each one's."""
        self._trust = self.merit**SHARPNESS / np.sum(self.merit**SHARPNESS, axis=1, keepdims=True)
        self.consensus = self.typical(forecasts)
        self.growth = np.sqrt(horizons / tried)
        """That of a random walk's error, past the longest lead of the backtest."""
        self.unit = self.typical(self.medium + self.long) / 2 * np.sqrt(self.growth)
        self.offsets = (forecasts - self.consensus[:, None]) / self.unit[:, None]

    def typical(self, values: Floats) -> Floats:
        """Return the mean over the experts at each lead, by the trust in them."""
        return np.vecdot(self._trust, values)

    def relative(self, losses: Floats) -> Floats:
        return losses / self.typical(losses)[:, None]
