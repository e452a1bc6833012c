"""What a model is given: plain arrays, with no dates, files or terminals."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from periodfit.core.arrays import Floats, Ints, Rows, Texts

DAYS_PER_YEAR = 365.2425
DAYS_PER_MONTH = DAYS_PER_YEAR / 12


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
    holidays: dict[str, Ints] = field(default_factory=dict)
    """The days on which each falls, in order and as `days`, for some way beyond the rows."""
    categories: dict[str, Texts] = field(default_factory=dict)
    """The regressors that are text."""
    events: dict[str, Floats] = field(default_factory=dict)
    """The spans of each, as rows of an inclusive start and end on the clock of `elapsed`."""
    epoch: float | None = None
    """What the clock's reading lacks to be `days`."""
    first_month: int | None = None
    """Where rows are months or longer, the one at which `elapsed` is 0, counted from 1970-01."""
    worked: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The Saturdays and Sundays that are worked to make up for a holiday."""

    @property
    def days(self) -> Floats | None:
        """Local days since 1970-01-01. None unless dated and finer than monthly."""
        return None if self.epoch is None else (self.elapsed if self.wall is None else self.wall) + self.epoch

    def __len__(self) -> int:
        return len(self.elapsed)

    def __getitem__(self, rows: Rows) -> Times:
        return replace(
            self,
            elapsed=self.elapsed[rows],
            wall=None if self.wall is None else self.wall[rows],
            months=None if self.months is None else self.months[rows],
            regressors={name: column[rows] for name, column in self.regressors.items()},
            categories={name: column[rows] for name, column in self.categories.items()},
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
