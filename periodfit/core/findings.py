"""What a model found beside cycles. Times are as `Times.elapsed`."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Change:
    """A lasting shift of the level, an episode that came and went, or a new pattern of the main cycle."""

    kind: Literal["shift", "episode", "pattern"]
    start: float
    end: float | None
    """An episode's last row."""
    size: float
    """In the data's unit. For a pattern, the most by which any phase changed."""
    error: float = math.nan
    """Of a shift's size."""


@dataclass(frozen=True)
class Effect:
    """What something known, or a position in the calendar, does to the series, in the data's unit."""

    name: str
    kind: Literal["holiday", "calendar", "event", "category", "regressor"]
    size: float
    """The mean over the rows that it acted on. For a regressor, the lasting change for one more of it."""
    error: float
    swing: float
    """How far it moves the series, which ranks a slope among the others."""
    form: Literal["change", "slope", "off", "unmet"]
    """A switch is "off", and an event that no row has met is "unmet"."""


@dataclass(frozen=True)
class Curve:
    """A regressor's lasting effect, over the values that were seen."""

    name: str
    values: list[float]
    effects: list[float]
    errors: list[float]
    delay: float
    """The mean lag of the effect, in the unit of time."""


@dataclass(frozen=True)
class Findings:
    slope: float = 0.0
    """Of the trend that the forecast continues, per unit of time; 0 if it continues none."""
    changes: list[Change] = field(default_factory=list)
    may_end: bool = False
    """Whether the last shift is likelier to be undone than not, as an outage is."""
    set_aside: int = 0
    """Rows left out of the fit as outliers."""
    converged: bool = True
    """False if the search for cycles stopped at its limit of rounds."""
    effects: list[Effect] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
