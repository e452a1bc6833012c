"""The causal model: the detected cycles, and a bounded history from which every forecast is made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.findings import Change, Findings
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import require
from periodfit.core.protocol import Foresight, Prediction
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.frame import Frame
from periodfit.sine.track import means, paths
from periodfit.sine.track.forecasts import Forecasts
from periodfit.sine.track.glitches import glitches
from periodfit.sine.track.history import History
from periodfit.sine.track.levels import STATIONARY
from periodfit.sine.track.slots import Slots, choose_periods, is_slow

if TYPE_CHECKING:
    from periodfit.sine.detect.detection import Detection

WEIGHT_RANGE = (0.01, 4.0)
"""Of a row with a stated error, beside the typical row."""
SEA_YEARS = 10
"""Over fewer, a change of sea level is weather, and a tide's mean is taken to stay where it is."""


@dataclass(frozen=True)
class Tracker:
    """Converts between a series' times and unit, and the slots and values of `Forecasts`."""

    frame: Frame
    cycles: list[Cycle]
    periods: list[float]
    """Of each cycle, in slots."""
    exponent: float
    slots: Slots
    unit: float
    """The history's values are in this, so that few are above 1."""
    history: History
    trend: str = "auto"
    scatter: float = 0.0
    """The standard deviation of rows about the mean of their slot."""
    dropped: int = 0
    """Outliers that were too old for the history to hold."""
    excess: float = 0.0
    """What they add to the sum of its values."""
    typical_error: float = 1.0
    """Of the rows' stated errors."""

    @classmethod
    def of(cls, observations: Observations, detection: Detection, trend: str = "auto") -> Tracker:
        times, cycles, frame = observations.times, detection.cycles, detection.frame
        slots = Slots.of(times, on_wall=any(cycle.clock == "wall" for cycle in cycles))
        pieces = [piece * detection.gain for piece in _pieces(frame, cycles, times)]
        periods = choose_periods(
            observations, observations.values - sum(pieces), slots, cycles, detection.periods
        )
        unit = float(np.abs(observations.values[~detection.outliers]).max(initial=0)) or 1.0
        lengths, nothing = [period / slots.width for period in detection.periods], np.empty(0)
        history = History(periods, nothing, nothing, nothing, nothing, nothing)
        is_tide = bool(cycles) and cycles[0].name == "tide"
        if trend == "auto" and is_tide and frame.span / slots.width < SEA_YEARS * periods.year:
            trend = STATIONARY
        empty = cls(frame, cycles, lengths, detection.exponent, slots, unit, history, trend)
        if observations.errors is not None:
            empty = replace(empty, typical_error=float(np.median(observations.errors)))
        rows = empty.cells(observations, pieces)
        # In the window a wild row is judged afresh, since later rows may show that it recurs.
        wild = detection.outliers & (np.arange(len(rows)) < len(rows) - periods.window)
        history = (rows[~wild] if wild.any() else rows).compacted()
        scatter, excess = rows[-periods.window :].scatter(), means.excess_of(rows, wild)
        return replace(empty, history=history, scatter=scatter, dropped=int(wild.sum()), excess=excess)

    def validate(self) -> None:
        require(len(self.periods) == len(self.cycles), "periods", "as many as the cycles")
        require(0 <= self.exponent <= 1, "exponent", "from 0 to 1")
        require(min(self.unit, self.typical_error) > 0, "unit", "positive")

    def taking_in(self, observations: Observations) -> Tracker:
        return replace(self, history=self.history.followed_by(self.cells(observations)))

    def cells(self, observations: Observations, pieces: Sequence[Floats] | None = None) -> History:
        """One for each row. `pieces` are the cycles there, if they are known already."""
        errors, rows = observations.errors, len(observations)
        pieces = _pieces(self.frame, self.cycles, observations.times) if pieces is None else pieces
        weights = (
            np.ones(rows) if errors is None else ((self.typical_error / errors) ** 2).clip(*WEIGHT_RANGE)
        )
        positions, values = self.slots.positions(observations.times), observations.values / self.unit
        return History(self.history.periods, positions, weights, values, *self._fast_and_slow(pieces, rows))

    def _fast_and_slow(self, pieces: Sequence[Floats], rows: int) -> tuple[Floats, Floats]:
        fast, slow = sums = np.zeros((2, rows))
        for piece, period in zip(pieces, self.periods, strict=True):
            sums[int(is_slow(period, self.history.periods.main))] += piece
        sums /= self.unit
        return fast, slow

    @cached_property
    def forecasts(self) -> Forecasts:
        return Forecasts(self.history, self.exponent, self.trend, self.scatter)

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        pieces, positions = _pieces(self.frame, self.cycles, times), self.slots.positions(times)
        fast, slow = self._fast_and_slow(pieces, len(times))
        forecast, rounding = self.forecasts.at(positions, fast, slow), np.zeros(len(times))
        between = (np.abs(positions - np.rint(positions)) > 1e-4) & (positions > self.history.end)
        if self.slots.on_grid and between.any():
            rounding[between] = self._between_slots(times[between]) + (fast + slow - forecast.center)[between]
        center, named = (forecast.center + rounding) * self.unit, {}
        if parts:
            named = self._parts(pieces, (forecast.periodic + rounding) * self.unit, forecast.gains)
            named = {"trend": center - sum(named.values()), **named}
        return Prediction(center, (forecast.quantiles(probabilities) + rounding) * self.unit, named)

    def _between_slots(self, times: Times) -> Floats:
        """What the forecast adds to the detected cycles, by a Catmull–Rom spline through the slots around.

        Tables and short memory know only whole slots, and straight lines between would put kinks in a tide.
        """
        positions = self.slots.positions(times)
        around = np.maximum(np.floor(positions) + np.arange(-1, 3)[:, None], self.history.end + 1)
        slots, first, places = np.unique(around, return_index=True, return_inverse=True)
        rows = first % len(times)
        whole = self.slots.moved(times[rows], slots - positions[rows])
        fast, slow = self._fast_and_slow(_pieces(self.frame, self.cycles, whole), len(slots))
        a, b, c, d = (self.forecasts.at(slots, fast, slow).center - fast - slow)[places.reshape(around.shape)]
        x = positions % 1
        return b + x * (c - a + x * (2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a))) / 2

    def _parts(self, pieces: Sequence[Floats], periodic: Floats, gains: Floats) -> dict[str, Floats]:
        """Each cycle by its name. What the tables add to the fast ones counts as the main cycle's."""
        parts: dict[str, Floats] = {}
        periods, main = self.history.periods, None
        for cycle, period, piece in zip(self.cycles, self.periods, pieces, strict=True):
            slow = is_slow(period, periods.main)
            parts[cycle.name] = parts.get(cycle.name, 0) + piece * gains[int(slow)]
            periodic = periodic - (0 if slow else piece * gains[0])
            main = main or (None if slow else cycle.name)
        if main or periods.main:
            parts[main or periods.name] = parts.get(main or periods.name, 0) + periodic
        return parts

    def draw(self, times: Times, count: int, rng: np.random.Generator) -> Floats:
        cycles = self._fast_and_slow(_pieces(self.frame, self.cycles, times), len(times))
        return paths.draw(self, self.slots.positions(times), *cycles, count, rng) * self.unit

    def foresight(self) -> Foresight:
        history, bank = self.history, self.forecasts.banks[0]
        cells, seen = history.recent[0], bank.history
        positions = history.positions[cells]
        usual = history.fast[cells] + history.slow[cells]
        kept = np.isin(positions, seen.positions)
        usual[kept] = (bank.seasons.past + seen.slow)[np.searchsorted(seen.positions, positions[kept])]
        values, periods = history.values[cells] * self.unit, history.periods
        lengths = sorted({length * self.slots.width for length in (periods.short, periods.main) if length})
        return Foresight(
            self.slots.readings(positions),
            values,
            usual * self.unit,
            self.slots.width,
            lengths,
            history.weights[cells],
            self.slots.on_wall,
        )

    def in_episodes(self, times: Times) -> Mask:
        """The rows of past episodes, and of a fresh shift or an outage that is still going on."""
        return self.forecasts.regimes.in_episodes(self.slots.positions(times), ongoing=True)

    def share_in_episodes(self) -> float:
        """Of the squared residual about a straight line."""
        history = self.history
        odd = self.forecasts.regimes.in_episodes(history.positions, ongoing=True)
        if not odd.any() or (~odd).sum() < 8:
            return 0.0
        x = history.remainder - self.forecasts.regimes.glitches
        line = np.polynomial.Polynomial.fit(history.positions[~odd], x[~odd], 1)
        squares = history.weights * (x - line(history.positions)) ** 2
        return float(squares[odd].sum() / squares.sum())

    def set_aside(self, observations: Observations) -> Mask:
        rows, regimes = self.cells(observations), self.forecasts.regimes
        gain = self.forecasts.hindsight.at(rows.positions)[1]
        rows = replace(rows, fast=rows.fast * gain, slow=rows.slow * gain)
        return regimes.in_episodes(rows.positions, ongoing=False) | (glitches(rows) != 0)

    def findings(self) -> Findings:
        def converted(change: Change) -> Change:
            start, end = self.slots.readings(np.array([change.start, change.end or 0.0])).tolist()
            size, error = float(change.size * self.unit), change.error * self.unit
            return Change(change.kind, start, None if change.end is None else end, size, error)

        forecasts = self.forecasts
        departure, wild = forecasts.regimes.departure, int(np.count_nonzero(forecasts.regimes.glitches))
        return Findings(
            slope=forecasts.slope() * self.unit / self.slots.width,
            changes=list(map(converted, forecasts.changes())),
            may_end=bool(departure and departure.chance > 0.5),
            set_aside=self.dropped + wild,
        )


def _pieces(frame: Frame, cycles: list[Cycle], times: Times) -> list[Floats]:
    gain = frame.cycle_gain(times)
    return [
        cycle.at(frame.time(times, cycle.clock)) * gain if len(times) else np.empty(0) for cycle in cycles
    ]
