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
from periodfit.core.plain import decoded, plain
from periodfit.core.protocol import Foresight, Prediction, Progress
from periodfit.core.settings import Settings
from periodfit.sine.effects.known import Effects
from periodfit.sine.frozen import FrozenModel
from periodfit.sine.track import gate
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
        return self.effects.at(times).applied(ordinary, probabilities) if self.effects else ordinary

    def draw(self, times: Times, count: int, rng: np.random.Generator) -> Floats:
        paths = self.tracker.draw(times, count, rng)
        return self.effects.at(times).drawn(paths, rng) if self.effects else paths

    def ordinary(self, observations: Observations) -> Observations:
        """Every row as it would have been without effects. The map is affine and increasing in the value."""
        return self.effects.ordinary(observations)[0]

    def telling(self, observations: Observations) -> Mask:
        """False where the series is switched off, or on a special day too unsure to tell of the others."""
        return self.effects.ordinary(observations)[1]

    def taking_in(self, observations: Observations) -> SineModel:
        ordinary, telling = self.effects.ordinary(observations)
        tracker = self.tracker.taking_in(ordinary[telling]) if telling.any() else self.tracker
        return replace(self, tracker=tracker, effects=self.effects.taking_in(observations.times))

    def is_stale(self) -> bool:
        return is_stale(self.tracker.history)

    def foresight(self) -> Foresight:
        return self.tracker.foresight()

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
