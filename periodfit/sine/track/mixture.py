"""The mixture of experts for one regime: the experts, their backtest, and all that the gate needs of them."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import TINY, Floats, Mask
from periodfit.sine.track import features
from periodfit.sine.track.backtest import PastLosses
from periodfit.sine.track.experts import (
    EXPERTS,
    HAS_TABLE,
    LINES,
    RULE_OF,
    VIEW_OF,
    WHOLE_MEAN,
    YEARLY,
    Experts,
)
from periodfit.sine.track.gate import GateInputs
from periodfit.sine.track.history import CyclesAt, Regime
from periodfit.sine.track.losses import Losses
from periodfit.sine.track.views import IS_LOG, VIEWS

STATIONARY = "stationary"
"""A trend that is known to return to its mean, as a tide's does."""
FARTHEST = 9
"""The longest lead that the gate was trained on, in lengths of the series."""
UNDECIDED_YEARS = 3
"""In a longer series, detection has judged whether there is a year, and last year is no guide without one."""
SHORTEST_WAVE = 1 / 9
"""The share of a year that a yearly wave may be fitted to."""
LARGEST_SIZE = 33
"""In the consensus's past losses. A larger measure of error would rule the band with the least weight."""

_HAS_CYCLES = np.array([view.fast for view in VIEWS.values()])[VIEW_OF]
_IS_LONG_LINE = np.isin(RULE_OF, [rule for rule, (_, slope) in LINES.items() if slope == "all"])


class Mixture:
    def __init__(
        self, regime: Regime, cycles_at: CyclesAt, exponent: float, trend: str, scatter: float
    ) -> None:
        self.regime, self._cycles_at, self._trend, self._scatter = regime, cycles_at, trend, scatter
        self.experts = Experts(regime, exponent, trend)
        self.backtest = PastLosses(self.experts, regime, exponent, cycles_at)
        self._of_series = features.of_series(regime, self.experts)

    def forecasts(self, leads: Floats, fast: Floats, slow: Floats) -> Floats:
        """Return leads × experts, from the last bin."""
        regime, experts = self.regime, self.experts
        last, (fast, slow) = np.array([len(regime.history) - 1]), np.array([fast, slow]) * regime.gain
        shifts = experts.views.shifts[:, last]
        return experts.at(last, leads - experts.times[-1], fast, slow, regime.level[last], shifts).T

    def inputs(self, leads: Floats) -> GateInputs:
        """Return what the gate needs at these whole leads."""
        regime, history = self.regime, self.regime.history
        forecasts = self.forecasts(leads, *self._cycles_at(history.end + leads))
        horizons = np.minimum(leads, history.span * (0.5 if self._trend == STATIONARY else FARTHEST))
        losses = Losses(self.backtest, leads, horizons, forecasts, self._offered(leads))
        sizes = features.sizes_of(losses, regime, self.experts)
        context = features.of_leads(losses, sizes, regime, self.experts) | self._of_series
        return GateInputs(
            np.stack(list(features.of_experts(losses).values()), axis=2) * losses.offered[:, :, None],
            np.column_stack(np.broadcast_arrays(*context.values())),
            np.log(losses.merit.clip(TINY)),
            forecasts,
            np.hypot(np.minimum(sizes, LARGEST_SIZE * losses.unit).T, self._scatter),
            np.full(len(leads), regime.residual_size),
        )

    def _offered(self, leads: Floats) -> Mask:
        """Return leads × experts: those that the series can support, and that the stated trend allows."""
        history, periods = self.regime.history, self.regime.history.periods
        offered = ~HAS_TABLE | (bool(periods.main) and len(self.experts.views.known) > periods.short)
        if history.is_irregular and history.fast.any():
            # Detection has weighed the cycles against no cycle already, and on the rows' own times.
            offered &= _HAS_CYCLES
        years = history.span / (periods.year or np.inf)
        has_year = periods.main < periods.year / 2 and (periods.slow > 0 or years < UNDECIDED_YEARS)
        fewest_years = np.where(RULE_OF == "yearly wave", SHORTEST_WAVE, 1)
        offered &= ~np.isin(RULE_OF, YEARLY) | (has_year and years > fewest_years)
        if self._trend == "linear":
            offered &= _IS_LONG_LINE & ~IS_LOG[VIEW_OF]
        elif self._trend != "auto":
            offered &= ~np.isin(RULE_OF, list(LINES))
        returned = (self._trend == STATIONARY) & (leads[:, None] > history.span / 2)
        return np.where(returned, np.arange(len(EXPERTS)) == WHOLE_MEAN, offered)
