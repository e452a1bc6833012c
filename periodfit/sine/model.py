"""`sine-reg --solver newton`: the cycles that detection finds, followed by the causal model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.findings import Findings
from periodfit.core.lines import Line
from periodfit.core.normal import normal_quantiles
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import decoded, plain
from periodfit.core.protocol import Foresight, Prediction, Progress
from periodfit.core.settings import Settings
from periodfit.sine.effects.known import Effects
from periodfit.sine.frozen import FrozenModel
from periodfit.sine.track import gate
from periodfit.sine.track.backtest import PROBES
from periodfit.sine.track.forecasts import Forecast
from periodfit.sine.track.staleness import is_stale
from periodfit.sine.track.tracker import Tracker


def fit(observations: Observations, settings: Settings, progress: Progress) -> SineModel:
    # A saved model needs neither the search nor the time that SciPy takes to import.
    from periodfit.sine.fitting import fitted

    return SineModel(*fitted(observations, settings, progress))


def restore(state: dict[str, Any]) -> SineModel | FrozenModel:
    if "frozen" in state:
        return decoded(FrozenModel, state["frozen"])
    return decoded(SineModel, state)


@dataclass(frozen=True)
class SineModel:
    """The tracker follows the ordinary series, which the effects turn into the one that is seen."""

    tracker: Tracker
    effects: Effects
    spectrum: list[Line]
    converged: bool
    gate: str = ""
    """The version of the gate's weights when the model was saved. It is forecast by the installed ones."""

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        """A regressor that acts with a lag makes a row depend on the rows before it."""
        ordinary = self.tracker.predict(times, probabilities, parts)
        scores = normal_quantiles(probabilities).reshape(-1, 1)
        return self.effects.at(times).applied(ordinary, scores) if self.effects else ordinary

    def draws(
        self, times: Times, counts: Iterable[int], rng: np.random.Generator
    ) -> Iterator[tuple[Floats, Prediction]]:
        action = self.effects.at(times)
        for scores, paths in self.tracker.draws(times, counts, rng):
            yield scores, action.applied(paths, scores) if self.effects else paths

    def taking_in(self, observations: Observations) -> SineModel:
        tracker = self.tracker.taking_in(self.ordinary(observations))
        return replace(self, tracker=tracker, effects=self.effects.taking_in(observations.times))

    def without(self, times: Times) -> SineModel:
        return replace(self, tracker=self.tracker.without(times))

    def holds(self, times: Times, most: int | None = None) -> Mask:
        return self.tracker.holds(times, most or len(times))

    def is_stale(self) -> bool:
        return is_stale(self.tracker.history)

    def foresight(self, observations: Observations) -> Foresight:
        times, (ordinary, telling) = observations.times, self.effects.ordinary(observations)
        action, growth = self.effects.at(times), self.tracker.growth.at(times.elapsed)
        cycles = self.tracker.foreseen_cycles(ordinary)
        doubts = np.abs(action.gains * action.doubt(ordinary.values, np.ones(1)))
        return Foresight(ordinary.values, cycles, growth, action.gains, doubts, telling)

    def narrowest_band(self, first: float, last: float) -> float:
        tracker = self.tracker
        positions = tracker.history.end + np.linspace(first, last, PROBES) / tracker.grid.width
        forecast = Forecast(tracker.forecasts, np.ceil(positions), *np.zeros((2, PROBES)))
        return float(np.abs(forecast.quantiles([0.1, 0.9]) - forecast.center).min() * tracker.unit)

    def ordinary(self, observations: Observations) -> Observations:
        ordinary, telling = self.effects.ordinary(observations)
        return ordinary[telling]

    def main_clock_lead(self, times: Times) -> Floats:
        frame, cycles = self.tracker.frame, self.tracker.cycles
        return frame.span * frame.lead(times, cycles[0].clock if cycles else "elapsed")

    def set_aside(self, observations: Observations) -> Mask:
        ordinary, aside = self.effects.ordinary(observations)
        if aside.any():
            aside[aside.copy()] = self.tracker.set_aside(ordinary[aside])
        return aside

    def findings(self) -> Findings:
        effects = self.effects
        return replace(
            self.tracker.findings(), converged=self.converged, effects=effects.listed, curves=effects.curves
        )

    def lines(self) -> list[Line]:
        return self.spectrum

    def state(self) -> dict[str, Any]:
        return plain(replace(self, gate=str(gate.trained()["version"])))
