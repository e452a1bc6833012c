"""What every model can do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from periodfit.core.arrays import Floats, Mask, Rows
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
    """Some rows without their known effects, beside the cycles that the rows before each foretold."""

    values: Floats
    cycles: Floats
    sizes: Floats
    """Of the cycles and the noise, beside their size at the end of the fit."""
    gains: Floats
    """What the effects multiply each row by."""
    doubts: Floats
    """The standard error of the effects, in that row's own unit."""
    is_ordinary: Mask
    """False where the series is switched off, or on a special day too unsure to tell of the others."""

    def __getitem__(self, rows: Rows) -> Foresight:
        return Foresight(*(column[rows] for column in vars(self).values()))


class Shared(NamedTuple):
    """The part of a series' normal scores that it has in common with others."""

    scores: Floats
    """Paths × rows."""
    variance: float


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
        """The model with these rows in place of any in their time steps. It keeps its cycles."""

    def without(self, times: Times) -> CausalModel:
        """The model without the rows that it `holds` at these times. It must take some in again."""

    def holds(self, times: Times, most: int | None = None) -> Mask:
        """The rows that are recent enough to be held one by one, up to so many."""

    def is_stale(self) -> bool:
        """Whether the rows taken in since the fit no longer follow its cycles."""

    def draws(
        self, times: Times, counts: Iterable[int], rng: np.random.Generator, shared: Shared | None = None
    ) -> Iterator[tuple[Floats, Prediction]]:
        """For each count, so many joint draws: their normal scores, and the quantiles of `predict` there.

        With `shared`, there is one count, which is that of its paths.
        """

    def foresight(self, observations: Observations) -> Foresight:
        """What is needed to tell how unusual the errors of recent or later rows are."""

    def narrowest_band(self, first: float, last: float) -> float:
        """The narrowest side of the ordinary series' 80 % band between these leads."""

    def ordinary(self, observations: Observations) -> Observations:
        """The rows without their known effects, less those that a switch holds at one value."""

    def main_clock_lead(self, times: Times) -> Floats:
        """How far the main cycle's own clock is ahead of `times`, if its period or phase changed."""

    def set_aside(self, observations: Observations) -> Mask:
        """Which of the fitted rows were taken for outliers, or for an episode that came and went."""

    def findings(self) -> Findings:
        """What was found beside cycles."""
