"""The forecasts to beat: `naive` repeats the last value and `seasonal-naive` the last season."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.normal import normal_quantiles
from periodfit.core.observations import DAYS_PER_YEAR, Observations, Times
from periodfit.core.plain import decoded, plain, require
from periodfit.core.protocol import Prediction, Progress
from periodfit.core.settings import Settings

MAX_GRID = 1 << 20
"""Points of the even grid on which a series without a calendar is searched for its season."""


@dataclass(frozen=True)
class Repeat:
    """The last season, over and over. `naive` is the season of a single step."""

    season: float
    times: Floats
    values: Floats
    sigma: float = 0.0
    """The spread of the change from one season to the next, which adds up like a random walk."""

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        clock = _clock(times)
        center = self.repeat(clock)
        seasons_ahead = np.ceil(np.abs(clock - self.times[-1]) / self.season - 1e-6)
        scores = normal_quantiles(probabilities)
        quantiles = center + np.outer(scores, self.sigma * np.sqrt(np.maximum(seasons_ahead, 1)))
        return Prediction(center, quantiles, {"repeat": center} if parts else {})

    def repeat(self, clock: Floats) -> Floats:
        """The value whose place in the season is nearest, going round its end."""
        known = np.r_[self.times[-1] - self.season, self.times]
        folded = self.times[-1] - (self.times[-1] - clock) % self.season
        return np.r_[self.values[-1], self.values][_nearest(known, folded)]

    def lines(self) -> None:
        return None

    def state(self) -> dict[str, Any]:
        return plain(self)

    def validate(self) -> None:
        require(self.season > 0 and self.sigma >= 0, "season", "positive, like sigma")
        require(self.times.shape == self.values.shape == (len(self.times),), "values", "as long as times")


def fit(observations: Observations, settings: Settings, progress: Progress | None = None) -> Repeat:
    clock, rows = np.unique(_clock(observations.times), return_inverse=True)
    values = np.bincount(rows, observations.values) / np.bincount(rows)
    step = float(np.median(np.diff(clock))) if len(clock) > 1 else 1.0
    if settings.model == "naive":
        sigma = _rms(np.diff(values) / np.sqrt(np.maximum(np.diff(clock) / step, 1)))
        return Repeat(step, clock[-1:], values[-1:], sigma)
    season = max(settings.periods, default=0) or _season(clock, values, step, observations.axis.days_per_unit)
    later = clock - season > clock[0] - step / 2
    changes = values[later] - values[_nearest(clock, clock[later] - season)]
    sigma = _rms(changes) if later.any() else float(values.std())
    return replace(_last_season(clock, values, season), sigma=sigma)


def restore(state: dict[str, Any]) -> Repeat:
    return decoded(Repeat, state)


def _season(clock: Floats, values: Floats, step: float, days_per_unit: float | None) -> float:
    """The day, week or year whose repetition best forecasts the record's last quarter."""
    span = clock[-1] - clock[0] + step
    known = [days / days_per_unit for days in (1, 7, DAYS_PER_YEAR)] if days_per_unit else []
    seasons = [season for season in known if 1.5 * step < season < span / 1.5]
    if not seasons:
        return _strongest_period(clock, values, step)
    cut = len(clock) * 3 // 4

    def error(season: float) -> float:
        forecast = _last_season(clock[:cut], values[:cut], season).repeat(clock[cut:])
        return float(np.abs(forecast - values[cut:]).mean())

    return min(seasons, key=error)


def _strongest_period(clock: Floats, values: Floats, step: float) -> float:
    """The highest peak of the detrended periodogram that the record holds twice, in whole steps."""
    count = min(round((clock[-1] - clock[0]) / step) + 1, MAX_GRID)
    if count < 4:
        return step
    grid, spacing = np.linspace(clock[0], clock[-1], count, retstep=True)
    even = np.interp(grid, clock, values)
    even -= np.polynomial.Polynomial.fit(grid, even, 1)(grid)
    padding = 4
    power = np.abs(np.fft.rfft(even, padding * count))
    cycles = (2 * padding + np.argmax(power[2 * padding :])) / padding
    return round(count * spacing / cycles / step) * step


def _last_season(clock: Floats, values: Floats, season: float) -> Repeat:
    inside = clock[-1] - clock < season * (1 - 1e-9)
    return Repeat(float(season), clock[inside], values[inside])


def _nearest(known: Floats, wanted: Floats) -> np.ndarray:
    return np.searchsorted((known[1:] + known[:-1]) / 2, wanted)


def _clock(times: Times) -> Floats:
    return times.elapsed if times.wall is None else times.wall


def _rms(changes: Floats) -> float:
    return float(np.linalg.norm(changes) / np.sqrt(max(len(changes), 1)))
