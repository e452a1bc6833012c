"""Members that forecast the next rows from the last ones, and the record of each at every lead."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.track.analogues import analogues
from periodfit.sine.track.autoregression import Autoregressions
from periodfit.sine.track.history import History
from periodfit.sine.track.records import KNOTS
from periodfit.sine.track.seasons import Seasons

REMAINDER, RAW, DESEASONALISED, SCALED, CHANGE, ANALOGUES = range(MEMBERS := 6)
"""Autoregressions of what the detected cycles leave, of the values, of what the tables leave, of the same
over the noise at its phase, and of the change over one cycle; and the analogues."""
MOST_LEADS = 256
FITTED_SLOTS = 1536
FEWEST_ROWS, EMPTIEST = 12, 0.2
"""Of the fitted slots: how many, and what share, must have a row."""
FEWEST_PHASES = 12
"""An autoregression spans a shorter cycle twice over, and leaves analogues nothing to add."""


class Memory:
    def __init__(self, history: History, seasons: Seasons) -> None:
        self._seasons, slots = seasons, history.recent[1][-1] + 1
        knots = KNOTS[np.clip(slots / 3, 2, MOST_LEADS) >= KNOTS]
        self.reach = int(knots[-1])
        """The longest lead that short memory is asked about."""
        self.errors = np.full((len(knots), MEMBERS, 2), np.nan)
        """At each knot, as recently seen and as expected. NaN where a member has nothing to offer."""
        self._forecasts, self._slow = np.zeros((MEMBERS, self.reach)), history.slow[-1]
        self.response: Floats | None = None
        """Of the remainder to a shock of one standard deviation."""
        self.gain = 0.0
        """The log of the factor by which it beats both the mean and the last row, at the first step."""
        self.surprises = np.zeros(3)
        """The last innovations of the remainder, over their usual size."""
        values = history.on_slots(history.values)
        recent = np.isfinite(values[-FITTED_SLOTS:])
        if recent.sum() >= max(FEWEST_ROWS, EMPTIEST * len(recent)):
            self._regress(history, values, knots)
            if seasons.period >= FEWEST_PHASES and (found := analogues(values, history.periods.short, knots)):
                self._forecasts[ANALOGUES], self.errors[:, ANALOGUES] = found

    def _regress(self, history: History, values: Floats, knots: Floats) -> None:
        seasons, series = self._seasons, [history.on_slots(history.remainder)]
        if seasons.period or history.slow.any() or history.fast.any():
            series.append(values)
        lag = round(seasons.period if seasons.cycles_seen >= 3 else history.periods.short)
        if seasons.period:
            deseasonalised = history.on_slots(history.values - seasons.past - history.slow)
            noise = seasons.noise_by_phase[seasons.nearest_phases(np.arange(1 - len(values), 1))]
            series += [
                deseasonalised,
                (deseasonalised + history.on_slots(history.slow) - seasons.means) / noise,
            ]
            change = np.concatenate([np.full(lag, np.nan), values[lag:] - values[:-lag]])
            if np.isfinite(change[-FITTED_SLOTS:]).sum() >= FEWEST_ROWS and np.isfinite(values[-lag:]).all():
                series.append(change)
        fitted = Autoregressions(np.array(series)[:, -FITTED_SLOTS:], self.reach)
        self._forecasts[: len(series)] = fitted.forecasts
        self.errors[:, : len(series)] = fitted.errors(knots).transpose(1, 0, 2)
        self.response = fitted.responses[REMAINDER] * fitted.sizes[REMAINDER] * np.sqrt(np.pi / 2)
        remainder = series[REMAINDER][-FITTED_SLOTS:]
        plain = min(
            np.nanmean(np.abs(remainder - np.nanmean(remainder))),
            np.nanmean(np.abs(np.diff(remainder, append=remainder[-1]))),
        )
        self.gain = float(np.log(max(plain / (fitted.sizes[REMAINDER] + 1e-15), 1)))
        self.surprises = fitted.innovations[REMAINDER, -3:] / (fitted.sizes[REMAINDER] + 1e-15)
        if len(series) > CHANGE:
            self._forecasts[CHANGE] += np.resize(values[-lag:], self.reach)
            self.errors[knots > lag, CHANGE] = np.nan

    def level(self, leads: Floats) -> Floats:
        """The forecast of what the cycles and the tables leave."""
        member = DESEASONALISED if self._seasons.period else REMAINDER
        return np.interp(leads, np.arange(1, self.reach + 1), self._forecasts[member])

    def ahead(self, leads: Floats, fast: Floats | None = None, slow: Floats | None = None) -> Floats:
        """Rows × members, given the detected cycles at each row, or else with them as they last were."""
        seasons, whole = self._seasons, np.arange(1, self.reach + 1)
        phases = seasons.nearest_phases(leads)
        fast, slow = (seasons.last_fast[phases], self._slow) if fast is None or slow is None else (fast, slow)
        result = np.array([np.interp(leads, whole, forecast) for forecast in self._forecasts])
        shape = seasons.consensus(phases, fast) + slow
        result[REMAINDER] += fast + slow
        result[DESEASONALISED] += shape
        result[SCALED] = result[SCALED] * seasons.noise_by_phase[phases] + shape + seasons.level - self._slow
        return result.T
