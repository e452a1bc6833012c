"""What every model can do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.findings import Findings
from periodfit.core.lines import Line
from periodfit.core.observations import Observations, Times

Progress = Callable[[float, str], None]
"""Told the fraction of the work done, and a few words on its state."""


@dataclass(frozen=True)
class Prediction:
    center: Floats
    quantiles: Floats
    """One row per probability asked for, of a new observation at each time."""
    parts: dict[str, Floats] = field(default_factory=dict)
    """Named pieces that sum to `center`, when asked for."""


@dataclass(frozen=True)
class Foresight:
    """The recent rows as they came, less any known effects, beside the cycles that were foreseen for each."""

    times: Floats
    """As `Times.elapsed`, or as `Times.wall` if the cycles follow that clock."""
    values: Floats
    cycles: Floats
    """The values less these are the level and the noise, with any incidents still in them."""
    step: float
    periods: list[float]
    """Those that are followed as tables over phase, shortest first."""
    weights: Floats
    """How many typical rows each value is the mean of."""
    on_wall: bool


class Model(Protocol):
    """A fitted model. Its module also has `fit(observations, settings, progress)` and `restore(state)`."""

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        """Evaluate at any times, in any order. Only a regressor's lag ties a row to others."""

    def lines(self) -> list[Line] | None:
        """The periodic components, largest first; None for a model that has no spectrum."""

    def state(self) -> dict[str, Any]:
        """All that `restore` needs, as JSON types with finite numbers."""


@runtime_checkable
class CausalModel(Model, Protocol):
    """A model that keeps a state, and runs forward through the rows."""

    def taking_in(self, observations: Observations) -> CausalModel:
        """The model after these later rows. It keeps its cycles, and needs none of the old rows.

        A row at the very time of its last one replaces that one.
        """

    def is_stale(self) -> bool:
        """Whether the rows taken in since the fit no longer follow its cycles."""

    def ordinary(self, observations: Observations) -> Observations:
        """The rows less any known effects, as `foresight` holds them."""

    def telling(self, observations: Observations) -> Mask:
        """The rows that say something of the ordinary series: not those at which it is switched off."""

    def draw(self, times: Times, count: int, rng: np.random.Generator) -> Floats:
        """Paths × times: joint draws, whose margins are the distributions that `predict` gives."""

    def foresight(self) -> Foresight:
        """What is needed to tell how unusual a new error is."""

    def set_aside(self, observations: Observations) -> Mask:
        """Which of the fitted rows were taken for outliers, or for an episode that came and went."""

    def findings(self) -> Findings:
        """What was found beside cycles."""
