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
from periodfit.core.protocol import Foresight, Prediction, Progress, Shared
from periodfit.core.settings import Settings
from periodfit.sine.borrowing import Borrowed
from periodfit.sine.effects.known import Effects
from periodfit.sine.frozen import FrozenModel
from periodfit.sine.track import gate
from periodfit.sine.track.backtest import PROBES
from periodfit.sine.track.forecasts import Forecast
from periodfit.sine.track.staleness import is_stale
from periodfit.sine.track.tracker import Tracker


def fit(
    observations: Observations, settings: Settings, progress: Progress, group: Borrowed | None = None
) -> SineModel:
    # A saved model needs neither the search nor the time that SciPy takes to import.
    from periodfit.sine.fitting import fitted

    borrowed = group and group.fitted_to(observations)
    own = borrowed.removed(observations) if borrowed else observations
    return SineModel(*fitted(own, settings, progress), borrowed=borrowed)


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
    borrowed: Borrowed | None = None

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        """A regressor that acts with a lag makes a row depend on the rows before it."""
        ordinary = self.tracker.predict(times, probabilities, parts)
        scores = normal_quantiles(probabilities).reshape(-1, 1)
        own = self.effects.at(times).applied(ordinary, scores) if self.effects else ordinary
        return self.borrowed.applied(own, self._factors(times)) if self.borrowed else own

    def draws(
        self, times: Times, counts: Iterable[int], rng: np.random.Generator, shared: Shared | None = None
    ) -> Iterator[tuple[Floats, Prediction]]:
        action, factors = self.effects.at(times), self._factors(times)
        for scores, paths in self.tracker.draws(times, counts, rng, shared):
            own = action.applied(paths, scores) if self.effects else paths
            yield scores, self.borrowed.applied(own, factors) if self.borrowed else own

    def _factors(self, times: Times) -> Floats:
        return self.borrowed.factors(times) if self.borrowed else np.ones(len(times))

    def _without_effects(self, observations: Observations) -> tuple[Observations, Mask]:
        return self.effects.ordinary(self.borrowed.removed(observations) if self.borrowed else observations)

    def as_group(self, zero: float) -> Borrowed | None:
        """Return what its series may borrow, if this is the model of their heights above `zero`."""
        tracker = self.tracker
        level = float(tracker.forecasts.parts.level.values[-1]) * tracker.unit
        shares, effects = np.ones(len(tracker.cycles) + 1), replace(self.effects, listed=[])
        has_shape = level > 0 and (tracker.cycles or effects)
        return Borrowed(tracker.frame, tracker.cycles, effects, level, zero, shares) if has_shape else None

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
        times, (ordinary, telling) = observations.times, self._without_effects(observations)
        action, growth = self.effects.at(times), self.tracker.growth.at(times.elapsed)
        cycles = self.tracker.foreseen_cycles(ordinary)
        gains = action.gains * self._factors(times)
        doubts = np.abs(gains * action.doubt(ordinary.values, np.ones(1)))
        return Foresight(ordinary.values, cycles, growth, gains, doubts, telling)

    def narrowest_band(self, first: float, last: float) -> float:
        tracker = self.tracker
        positions = tracker.history.end + np.linspace(first, last, PROBES) / tracker.grid.width
        forecast = Forecast(tracker.forecasts, np.ceil(positions), *np.zeros((2, PROBES)))
        return float(np.abs(forecast.quantiles([0.1, 0.9]) - forecast.center).min() * tracker.unit)

    def ordinary(self, observations: Observations) -> Observations:
        ordinary, telling = self._without_effects(observations)
        return ordinary[telling]

    def main_clock_lead(self, times: Times) -> Floats:
        frame, cycles = self.tracker.frame, self.tracker.cycles
        return frame.span * frame.lead(times, cycles[0].clock if cycles else "elapsed")

    def set_aside(self, observations: Observations) -> Mask:
        ordinary, aside = self._without_effects(observations)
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
