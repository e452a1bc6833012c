"""The rows so far of a resampled series' last bin, which later rows may still join."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.plain import require
from periodfit.reading.options import MAX_ROWS, ReadOptions
from periodfit.reading.series import Measurements
from periodfit.timeline import clock
from periodfit.timeline.bins import Bins
from periodfit.timeline.cadence import Points
from periodfit.timeline.timeline import Timeline


@dataclass(frozen=True)
class LastBin:
    """As so many equal rows, which join to the same bin as the real ones. Times are as from `points`."""

    first: int | float
    last: int | float
    count: int
    value: float
    error: float | None
    regressors: dict[str, float | str]

    @classmethod
    def of(cls, data: Measurements, bins: Bins, options: ReadOptions) -> LastBin:
        numbers = bins.numbers(data.stamps)
        stamps, values, errors, regressors = data.only(slice(numbers.searchsorted(numbers[-1]), None))
        typical: Any = {"max": np.max, "min": np.min}.get(options.aggregate or "", np.mean)
        first, last = points(stamps)[[0, -1]].tolist()
        return cls(
            first,
            last,
            len(values),
            float(typical(values)),
            None if errors is None else float(np.sqrt(np.mean(errors**2))),
            {name: _typical(column) for name, column in regressors.items()},
        )

    def validate(self) -> None:
        require(0 < self.count <= MAX_ROWS, "count", "a number of rows")

    def rows(self, timeline: Timeline) -> Measurements:
        times = np.repeat([self.first, self.last], [1, self.count - 1])
        return Measurements(
            stamps_of(times, timeline),
            np.full(self.count, float(self.value)),
            None if self.error is None else np.full(self.count, self.error),
            {name: np.full(self.count, value) for name, value in self.regressors.items()},
        )


def points(stamps: pd.Index) -> Points:
    """Ticks on UTC, or the numbers themselves."""
    return clock.utc_ticks(stamps) if isinstance(stamps, pd.DatetimeIndex) else stamps.to_numpy(float)


def stamps_of(times: Points, timeline: Timeline) -> pd.Index:
    """The inverse of `points`."""
    return clock.from_utc(times.astype(np.int64), timeline.zone) if timeline.dated else pd.Index(times)


def _typical(column: Any) -> float | str:
    return str(pd.Series(column).mode()[0]) if column.dtype.kind == "U" else float(column.mean())
