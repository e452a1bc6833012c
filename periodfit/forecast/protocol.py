"""What a model is given and what it returns: plain arrays, with no dates, files or terminals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Complexes = NDArray[np.complex128]
Rows = slice | Ints | Mask

DAYS_PER_YEAR = 365.2425
DAYS_PER_MONTH = DAYS_PER_YEAR / 12

Progress = Callable[[float, str], None]
"""Told the fraction of the work done, and a few words on its state."""


@dataclass(frozen=True)
class Axis:
    """What the numbers in `Times` mean. The unit is the day for dates, else the time column's own."""

    origin: float = 0.0
    """Units from t = 0 (1970-01-01 for dates) to the zero of `Times.elapsed` and `Times.wall`."""
    days_per_unit: float | None = None
    """None when the unit is unknown, which rules out the known clocks."""
    dated: bool = False


@dataclass(frozen=True)
class Times:
    """Instants, as read on each clock that a cycle may follow, and what else is known at them."""

    elapsed: Floats
    """Units since `Axis.origin`. Monthly and coarser data count every month as `DAYS_PER_MONTH` days."""
    wall: Floats | None = None
    """The local clock's reading, from the same origin. None unless the series has a zone."""
    months: Floats | None = None
    """Calendar months since 1970-01, with the fraction gone by. None unless dated and finer than monthly."""
    regressors: dict[str, Floats] = field(default_factory=dict)
    holidays: dict[str, Mask] = field(default_factory=dict)
    """The rows that fall on each holiday. A holiday that no row falls on may be left out."""

    def __len__(self) -> int:
        return len(self.elapsed)

    def __getitem__(self, rows: Rows) -> Times:
        return Times(
            self.elapsed[rows],
            None if self.wall is None else self.wall[rows],
            None if self.months is None else self.months[rows],
            {name: column[rows] for name, column in self.regressors.items()},
            {name: column[rows] for name, column in self.holidays.items()},
        )


@dataclass(frozen=True)
class Observations:
    """Finite values in time order. Times may repeat, and at least two differ."""

    axis: Axis
    times: Times
    values: Floats
    errors: Floats | None = None
    """Each row's standard error, positive."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Rows) -> Observations:
        errors = None if self.errors is None else self.errors[rows]
        return Observations(self.axis, self.times[rows], self.values[rows], errors)


@dataclass(frozen=True)
class Prediction:
    center: Floats
    quantiles: Floats
    """One row per probability asked for, of a new observation at each time."""
    parts: dict[str, Floats] = field(default_factory=dict)
    """Named pieces that sum to `center`, when asked for."""


@dataclass(frozen=True)
class Line:
    """`amplitude · cos(2π·t/period − phase)`, with t from 0 of the axis (not its origin), in its unit."""

    period: float
    period_error: float
    amplitude: float
    amplitude_error: float
    phase: float
    """Degrees, 0–360."""
    peak_time: float
    """The last maximum within the record, as `Times.elapsed`."""
    snr: float
    false_alarm: float
    fundamental: float
    rival_period: float | None = None
    label: str = ""


class Model(Protocol):
    """A fitted model. Its module also has `fit(observations, settings, progress)` and `restore(state)`."""

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        """Evaluate at any times, in any order. A row's result does not depend on the other rows."""

    def lines(self) -> list[Line] | None:
        """The periodic components, largest first; None for a model that has no spectrum."""

    def state(self) -> dict[str, Any]:
        """All that `restore` needs, as JSON types with finite numbers."""
