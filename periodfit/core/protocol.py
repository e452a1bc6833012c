"""What every model can do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from periodfit.core.arrays import Floats
from periodfit.core.lines import Line
from periodfit.core.observations import Times

Progress = Callable[[float, str], None]
"""Told the fraction of the work done, and a few words on its state."""


@dataclass(frozen=True)
class Prediction:
    center: Floats
    quantiles: Floats
    """One row per probability asked for, of a new observation at each time."""
    parts: dict[str, Floats] = field(default_factory=dict)
    """Named pieces that sum to `center`, when asked for."""


class Model(Protocol):
    """A fitted model. Its module also has `fit(observations, settings, progress)` and `restore(state)`."""

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        """Evaluate at any times, in any order. A row's result does not depend on the other rows."""

    def lines(self) -> list[Line] | None:
        """The periodic components, largest first; None for a model that has no spectrum."""

    def state(self) -> dict[str, Any]:
        """All that `restore` needs, as JSON types with finite numbers."""
