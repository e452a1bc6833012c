"""The forecaster of one series: the detected cycles, and a bounded history that every forecast comes from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats, Mask
from periodfit.core.errors import DataError
from periodfit.core.findings import Change, Findings
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import require
from periodfit.core.protocol import Prediction, Shared
from periodfit.sine.linear.cycles import Cycle, usual_clock
from periodfit.sine.linear.frame import Frame
from periodfit.sine.robust.level import UNITY, Level
from periodfit.sine.robust.outliers import Leaps, eventful
from periodfit.sine.track import findings
from periodfit.sine.track.forecasts import SAME_TIME, Forecast, Forecasts
from periodfit.sine.track.grid import TimeGrid
from periodfit.sine.track.history import History
from periodfit.sine.track.mixture import STATIONARY
from periodfit.sine.track.paths import normal_scores
from periodfit.sine.track.periods import choose_periods, is_slow

if TYPE_CHECKING:
    from periodfit.sine.detect.detection import Detection

WEIGHT_RANGE = (0.01, 4.0)
"""The least and the most weight of a row with a stated error, beside the typical row."""
SEA_YEARS = 10
"""Over fewer years, a change of sea level is weather, and a tide's mean is taken to stay where it is."""
KEPT_FORECASTS = 4
"""The trackers whose experts stay in memory. They take a megabyte or more, too much for a whole batch."""
CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
"""From four evenly spaced values to the coefficients of the spline between the middle two."""


@dataclass(frozen=True, eq=False)
class Tracker:
    """Converts between a series' times and unit, and the positions and values of `Forecasts`."""

    frame: Frame
    cycles: list[Cycle]
    periods: list[float]
    """Each cycle's, in time steps."""
    exponent: float
    grid: TimeGrid
    unit: float
    """The history's values are in this, so that few are above 1."""
    history: History
    trend: str = "auto"
    scatter: float = 0.0
    """The standard deviation of rows about the mean of their time step."""
    dropped: int = 0
    """The outliers that were too old for the history to hold."""
    typical_error: float = 1.0
    """The median of the rows' stated errors."""
    growth: Level = UNITY
    """The size that the cycles had in the past over their last one, on the clock of `Times.elapsed`."""

    @classmethod
    def of(cls, observations: Observations, detection: Detection, trend: str = "auto") -> Tracker:
        times, cycles, frame = observations.times, detection.cycles, detection.frame
        grid = TimeGrid.of(times, on_wall=any(usual_clock(cycle.clock) == "wall" for cycle in cycles))
        pieces = frame.cycles_at(cycles, times)
        remainder = observations.values - sum(pieces) * detection.gain.at(times.elapsed)
        periods = choose_periods(observations, remainder, grid, cycles, detection.periods)
        unit = float(np.abs(observations.values[~detection.outliers]).max(initial=0)) or 1.0
        lengths, nothing = [period / grid.width for period in detection.periods], np.empty(0)
        history = History(periods, nothing, nothing, nothing, nothing, nothing)
        is_short = frame.span / grid.width < SEA_YEARS * periods.year
        if trend == "auto" and cycles and cycles[0].is_tide and is_short:
            trend = STATIONARY
        empty = cls(
            frame, cycles, lengths, detection.exponent, grid, unit, history, trend, growth=detection.gain
        )
        if observations.errors is not None:
            empty = replace(empty, typical_error=float(np.median(observations.errors)))
        rows = empty.bins(observations, pieces)
        # In the window a wild row is judged afresh, since later rows may show that it recurs.
        wild = detection.outliers & (np.arange(len(rows)) < len(rows) - periods.window)
        history = (rows[~wild] if wild.any() else rows).by_step().compacted()
        return replace(
            empty, history=history, scatter=rows[-periods.window :].scatter(), dropped=int(wild.sum())
        )

    def validate(self) -> None:
        require(len(self.periods) == len(self.cycles), "periods", "as many as the cycles")
        require(0 <= self.exponent <= 1, "exponent", "from 0 to 1")
        require(0 <= self.scatter < 1e100, "scatter", "a standard deviation")
        require(len(self.growth.values) and self.growth.values.min() > 0, "growth", "positive")
        require(min(self.unit, self.typical_error) > 0, "unit", "positive")

    def taking_in(self, observations: Observations) -> Tracker:
        """Return it with these rows in place of any that it had in their time steps."""
        history = self.history.merged(self.bins(observations))
        if (old := len(history) - history.periods.window) > history.blocks:
            wild = _outliers(history) & (np.arange(len(history)) >= history.blocks)
            history = history[np.r_[np.flatnonzero(~wild[:old]), old : len(history)]].compacted()
        if len(history) <= history.blocks:
            raise DataError("no recent row would be left to forecast from")
        return self if history.equals(self.history) else replace(self, history=history)

    def without(self, times: Times) -> Tracker:
        return replace(self, history=self.history.without(self.grid.positions(times)))

    def holds(self, times: Times, most: int) -> Mask:
        """Return the rows that are later than its blocks: whole time steps, and at most so many rows."""
        steps, history = np.rint(self.grid.positions(times)), self.history
        first = np.rint(history.positions[history.blocks]) if history.blocks else -np.inf
        return (steps >= first) & (steps > (steps[-most - 1] if len(steps) > most else -np.inf))

    def bins(self, observations: Observations, pieces: Sequence[Floats] | None = None) -> History:
        """Return one for each row. `pieces` are the cycles there, if they are known already."""
        errors, rows = observations.errors, len(observations)
        pieces = self.frame.cycles_at(self.cycles, observations.times) if pieces is None else pieces
        weights = (
            np.ones(rows) if errors is None else ((self.typical_error / errors) ** 2).clip(*WEIGHT_RANGE)
        )
        positions, values = self.grid.positions(observations.times), observations.values / self.unit
        fast, slow = self._fast_and_slow(pieces, rows) * self.growth.at(observations.times.elapsed)
        return History(self.history.periods, positions, weights, values, fast, slow)

    def _fast_and_slow(self, pieces: Sequence[Floats], rows: int) -> Floats:
        sums = np.zeros((2, rows))
        for piece, period in zip(pieces, self.periods, strict=True):
            sums[int(is_slow(period, self.history.periods.main))] += piece / self.unit
        return sums

    def _cycles_at(self, positions: Floats) -> Floats:
        """Return the cycles at positions that are no row's, by reading every clock as the grid's own."""
        t = self.frame.time(Times(self.grid.readings(positions)))
        return self._fast_and_slow([cycle.at(t) for cycle in self.cycles], len(t))

    @property
    def forecasts(self) -> Forecasts:
        return _forecasts(self)

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        forecast, correction, pieces = self._forecast(times)
        center = (forecast.center + correction) * self.unit
        named = self._parts(pieces, forecast, center) if parts else {}
        return Prediction(center, (forecast.quantiles(probabilities) + correction) * self.unit, named)

    def _forecast(self, times: Times) -> tuple[Forecast, Floats, list[Floats]]:
        """Return it, what it lacks at times between the steps, and each detected cycle."""
        pieces, positions = self.frame.cycles_at(self.cycles, times), self.grid.positions(times)
        fast, slow = self._fast_and_slow(pieces, len(times))
        forecast, correction = Forecast(self.forecasts, positions, fast, slow), np.zeros(len(times))
        between = (np.abs(positions - np.rint(positions)) > SAME_TIME) & forecast.ahead
        if self.grid.on_grid and between.any():
            correction[between] = (
                self._between_steps(positions[between]) + (fast + slow - forecast.center)[between]
            )
        return forecast, correction, pieces

    def _between_steps(self, positions: Floats) -> Floats:
        """Return what the forecast adds to the detected cycles, by a spline through the time steps around.

        Tables and autoregressions know only whole steps, and straight lines would put kinks in a tide.
        """
        around = np.maximum(np.floor(positions) + np.arange(-1, 3)[:, None], self.history.end + 1)
        steps, places = np.unique(around, return_inverse=True)
        fast, slow = self._cycles_at(steps)
        added = Forecast(self.forecasts, steps, fast, slow).center - fast - slow
        added = added[places.reshape(around.shape)]
        return np.polynomial.polynomial.polyval(positions % 1, CATMULL_ROM @ added, tensor=False)

    def _parts(self, pieces: Sequence[Floats], forecast: Forecast, center: Floats) -> dict[str, Floats]:
        """Return the trend and each cycle by its name. What the tables add counts as the main cycle's."""
        parts, shares, periods = {"trend": forecast.trend * self.unit}, forecast.shares, self.history.periods
        main = ""
        for cycle, period, piece in zip(self.cycles, self.periods, pieces, strict=True):
            slow = is_slow(period, periods.main)
            parts[cycle.name] = parts.get(cycle.name, 0) + piece * shares[int(slow)]
            main = main or ("" if slow else cycle.name)
        main = main or periods.name or "trend"
        return parts | {main: center - sum(part for name, part in parts.items() if name != main)}

    def draws(
        self, times: Times, counts: Iterable[int], rng: np.random.Generator, shared: Shared | None = None
    ) -> Iterator[tuple[Floats, Prediction]]:
        forecast, correction, _ = self._forecast(times)
        experts, leads = self.forecasts.mixtures[-1].experts, self.grid.positions(times) - self.history.end
        for count in counts:
            scores = normal_scores(experts, leads, count, rng)
            if shared:
                scores = shared.scores + np.sqrt(1 - shared.variance) * scores
            center, paths = forecast.center + correction, forecast.drawn(scores, rng) + correction
            yield scores, Prediction(center * self.unit, paths * self.unit)

    def foreseen_cycles(self, observations: Observations) -> Floats:
        """Return the detected cycles at each row, with what the earlier cycles' table adds at its phase."""
        rows, mixture = self.bins(observations), self.forecasts.mixtures[0]
        seen = mixture.regime.history
        table = mixture.experts.views.foreseen_table(rows.positions, seen.positions)
        return (rows.fast + rows.slow + table) * self.unit

    def in_episodes(self, times: Times, ongoing: bool = True) -> Mask:
        """Return the rows of past episodes and, with `ongoing`, those since a shift that may be undone."""
        parts, t = self.forecasts.parts, self.history.positions
        inside = np.zeros(len(t), bool)
        for start, stop, _ in parts.episodes:
            inside[start:stop] = True
        if ongoing and self.forecasts.regimes.is_passing:
            inside[parts.shifts[-1] :] = True
        return inside[np.searchsorted((t[1:] + t[:-1]) / 2, self.grid.positions(times))]

    def set_aside(self, observations: Observations) -> Mask:
        return self.in_episodes(observations.times, ongoing=False) | (
            _outliers(self.bins(observations)) & ~self.in_episodes(observations.times)
        )

    def findings(self) -> Findings:
        def converted(change: Change) -> Change:
            start, end = self.grid.readings(np.array([change.start, change.end or 0.0])).tolist()
            size, error = float(change.size * self.unit), change.error * self.unit
            return Change(change.kind, start, None if change.end is None else end, size, error)

        forecasts = self.forecasts
        return Findings(
            slope=findings.slope(forecasts) * self.unit / self.grid.width,
            changes=list(map(converted, findings.changes(forecasts))),
            may_end=forecasts.regimes.is_passing and forecasts.parts.unconfirmed is None,
            set_aside=self.dropped + int(forecasts.parts.outliers.sum()),
        )


@lru_cache(maxsize=KEPT_FORECASTS)
def _forecasts(tracker: Tracker) -> Forecasts:
    return Forecasts(tracker.history, tracker._cycles_at, tracker.exponent, tracker.trend, tracker.scatter)


def _outliers(rows: History) -> Mask:
    leaps = Leaps(rows.remainder, rows.fast + rows.slow, eventful(rows.values), ROUNDING)
    return leaps.outliers(rows.positions / period for period in rows.periods.recurring)
