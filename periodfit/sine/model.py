"""`sine-reg --solver newton`: the cycles that detection finds, followed by the causal model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.findings import Findings
from periodfit.core.lines import Line
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import plain
from periodfit.core.protocol import Foresight, Prediction, Progress
from periodfit.core.settings import Settings
from periodfit.sine.frozen import FrozenModel
from periodfit.sine.track.tracker import Tracker


def fit(observations: Observations, settings: Settings, progress: Progress) -> SineModel:
    # A saved model needs neither the search nor the time that SciPy takes to import.
    from periodfit.sine.fitting import fitted

    return SineModel(*fitted(observations, settings, progress))


def restore(state: dict[str, Any]) -> SineModel | FrozenModel:
    if "frozen" in state:
        return FrozenModel.restore(state["frozen"])
    lines = list(map(Line.restore, state["spectrum"]))
    return SineModel(
        Tracker.restore(state["tracker"]), np.array(state["coefficients"], float), lines, state["converged"]
    )


@dataclass(frozen=True)
class SineModel:
    tracker: Tracker
    coefficients: Floats
    spectrum: list[Line]
    converged: bool

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        prediction, effects = self.tracker.predict(times, probabilities, parts), self._effects(times)
        total = sum(effects.values())
        named = prediction.parts | {
            f"regressor_{name}" if name in prediction.parts else name: effect
            for name, effect in effects.items()
        }
        return Prediction(prediction.center + total, prediction.quantiles + total, named if parts else {})

    def draw(self, times: Times, count: int, rng: np.random.Generator) -> Floats:
        return self.tracker.draw(times, count, rng) + sum(self._effects(times).values())

    def taking_in(self, observations: Observations) -> SineModel:
        return replace(self, tracker=self.tracker.taking_in(self._ordinary(observations)))

    def foresight(self) -> Foresight:
        return self.tracker.foresight()

    def set_aside(self, observations: Observations) -> Mask:
        return self.tracker.set_aside(self._ordinary(observations))

    def findings(self) -> Findings:
        return replace(self.tracker.findings(), converged=self.converged)

    def lines(self) -> list[Line]:
        return self.spectrum

    def state(self) -> dict[str, Any]:
        return plain(self)

    def _ordinary(self, observations: Observations) -> Observations:
        return replace(
            observations, values=observations.values - sum(self._effects(observations.times).values())
        )

    def _effects(self, times: Times) -> dict[str, Floats]:
        frame, effects = self.tracker.frame, dict[str, Floats]()
        for column, coefficient, values in zip(
            frame.columns, self.coefficients, frame.covariates(times), strict=True
        ):
            name = "holidays" if column.kind == "holiday" else column.name
            name = name.rpartition("=")[0] if column.kind == "category" else name
            effects[name] = effects.get(name, 0) + coefficient * values
        return effects
