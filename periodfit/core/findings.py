"""What a model found beside cycles. Times are as `Times.elapsed`."""

from __future__ import annotations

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
