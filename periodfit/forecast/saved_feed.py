"""A feed as the model file holds it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.plain import require
from periodfit.forecast.feed import Feed
from periodfit.reading.last_bin import LastBin, points, stamps_of
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Timeline


@dataclass(frozen=True)
class SavedRows:
    times: Floats
    """The numbers themselves or, for dates, the microseconds since the row before or since 1970."""
    values: Floats
    errors: Floats | None
    regressors: dict[str, list[str] | Floats]

    @classmethod
    def of(cls, rows: Series) -> SavedRows:
        times = np.diff(points(rows.stamps), prepend=0) if rows.timeline.dated else points(rows.stamps)
        columns: dict[str, Any] = rows.regressors
        return cls(times.astype(float), rows.values, rows.errors, columns)

    def restored(self, name: str, timeline: Timeline) -> Series:
        times = self.times.astype(np.int64).cumsum() if timeline.dated else self.times
        reading, columns = timeline.reading, (self.values, self.errors, *self.regressors.values())
        require(all(one is None or len(one) == len(times) for one in columns), "values", "one for each time")
        require((np.diff(times) >= 0).all(), "times", "rising")
        regressors = {
            name: np.array(self.regressors[name], str if name in reading.categories else float)
            for name in reading.regressors
        }
        return Series(name, stamps_of(times, timeline), self.values, timeline, self.errors, regressors)


@dataclass(frozen=True)
class SavedFeed:
    rows: SavedRows
    strays: SavedRows
    last_bin: LastBin | None = None
    refit_at: int = 0

    @classmethod
    def of(cls, feed: Feed) -> SavedFeed:
        return cls(SavedRows.of(feed.rows), SavedRows.of(feed.strays), feed.last_bin, feed.refit_at)

    def restored(self, name: str, timeline: Timeline) -> Feed:
        if self.last_bin:
            kinds = {name: isinstance(value, str) for name, value in self.last_bin.regressors.items()}
            expected = {name: name in timeline.reading.categories for name in timeline.reading.regressors}
            require(kinds == expected, "feed", "a bin with the model's regressors")
        rows, strays = (each.restored(name, timeline) for each in (self.rows, self.strays))
        return Feed(rows, strays, self.last_bin, self.refit_at)
