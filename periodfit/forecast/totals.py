"""Sums over whole bins, such as months or fiscal years: of paths, and of rows that were observed."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import UsageError
from periodfit.core.options import Instant, Span
from periodfit.forecast.answers import MOST_ROWS, drawn, enough_paths, in_order, path_columns, steps_ahead
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import Draws, Levels
from periodfit.reading.future import Future
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series
from periodfit.reading.time_arguments import time_argument
from periodfit.timeline.bins import Bins
from periodfit.timeline.durations import parse_duration
from periodfit.timeline.grid import Grid
from periodfit.timeline.timeline import Timeline

SKIPPED = 0.05
"""The gaps for each row that holidays and outages account for."""


class TotalBins(NamedTuple):
    size: Span
    start: Instant | None = None
    """--from, at which a bin begins."""


class Totals:
    """The sums of paths over each whole bin. Rows that were observed count as they were."""

    def __init__(self, forecaster: Forecaster, future: Future, wanted: TotalBins) -> None:
        self._forecaster, self._future = forecaster, in_order(future)
        self.starts, self.edges = whole_bins(forecaster.timeline, self._future.stamps, wanted)
        self._observed = _observed(forecaster, self._future.stamps, self.starts[0])

    def of(self, paths: Floats) -> Floats:
        """From paths × rows in time order."""
        paths = np.where(np.isnan(self._observed), paths, self._observed)
        return np.add.reduceat(paths[:, : self.edges[-1]], self.edges[:-1], axis=1)

    def drawn(self, count: int, seed: int, id: Id) -> Floats:
        return np.concatenate(list(map(self.of, drawn(self._forecaster, self._future, count, seed, id))))


def total_columns(
    forecaster: Forecaster, future: Future, wanted: TotalBins, levels: Levels, draws: Draws, id: Id
) -> dict[str, Any]:
    bins = Totals(forecaster, future, wanted)
    sums = bins.drawn(max(enough_paths(future), draws.paths), draws.seed, id)
    bands = dict(zip(levels.columns(), np.quantile(sums, levels.probabilities(), axis=0), strict=True))
    return {"time": bins.starts, "forecast": sums.mean(axis=0)} | bands | path_columns(sums[: draws.paths])


def _observed(forecaster: Forecaster, stamps: pd.Index, start: Any) -> Floats:
    """Return the value that each row had, or NaN. The model must hold all those from `start` on."""
    timeline, rows = forecaster.timeline, forecaster.rows
    first = rows.stamps[0] if len(rows) else timeline.last
    if max(start, timeline.first) < first and stamps[-1] >= timeline.first:
        raise UsageError(
            f"--total: the model holds its rows from {timeline.format(pd.Index([first]))[0]} on; "
            "begin there with --from, or fit longer rows with --resample and --aggregate sum"
        )
    held, wanted = (np.rint(steps_ahead(timeline, each)) for each in (rows.stamps, stamps))
    return pd.Series(rows.values).groupby(held).mean().reindex(wanted).to_numpy()


def require_every_row(rows: Series, reading: ReadOptions, option: str = "--total") -> None:
    """Refuse a total of amounts whose skipped rows may be zeros, which the forecast would not count."""
    timeline = rows.timeline
    if reading.aggregate or not timeline.cadence.regular or len(rows) < 2 or not rows.values.all():
        return
    grid, stamps = Grid(timeline.cadence, timeline.dated, timeline.zone), rows.stamps
    leaps = np.flatnonzero(np.diff(steps_ahead(timeline, stamps)) > 1.5).tolist()
    gaps = sum(grid.slots_between(stamps[row], stamps[row + 1])[2] > 0 for row in leaps)
    if gaps / len(rows) - timeline.reading.unusable > SKIPPED:
        raise UsageError(
            f"{option}: the rows skip {gaps:,} times; say what those stand for with --resample and "
            "--aggregate: sum if they are zeros, or mean if they are unknown"
        )


def bins_of(timeline: Timeline, stamps: pd.Index, wanted: TotalBins) -> Bins:
    """Months begin at --from, if that is a time, and else follow the calendar."""
    size, first = wanted.size, stamps[0]
    if not timeline.cadence.regular:
        raise UsageError("--total needs evenly spaced rows: fit with --resample and --aggregate sum")
    if parse_duration(size, "--total").unit is None and timeline.dated:
        raise UsageError(f"--total {size} needs a unit, as in 1d, 1w or 1mo")
    grid = Grid(timeline.cadence, timeline.dated, timeline.zone)
    if timeline.dated and grid.first_from(first.normalize()) < grid.first_from(first):
        # Bins of several days begin with the first whole day.
        first = stamps[min(stamps.searchsorted(first.normalize() + pd.DateOffset(days=1)), len(stamps) - 1)]
    bins = Bins.from_midnight(size, timeline.unit, first)
    if bins.scale != "month" or str(wanted.start).lower() in ("none", "now"):
        return bins
    start = time_argument(timeline.last, wanted.start, "--from", timeline.reading.date_order).start
    return bins.beginning(first if timeline.cadence.month_day else start, not timeline.cadence.month_day)


def whole_bins(
    timeline: Timeline, stamps: pd.Index, wanted: TotalBins, like: pd.Index | None = None
) -> tuple[pd.Index, Ints]:
    """The start of each, and the rows at which they begin and the last one ends.

    Rows that were observed are binned `like` those of a forecast, and need not hold a whole bin.
    """
    bins = bins_of(timeline, stamps if like is None else like, wanted)
    grid = Grid(timeline.cadence, timeline.dated, timeline.zone)
    numbers, edges = np.unique(bins.numbers(stamps), return_index=True)
    edges = np.append(edges, len(stamps))

    def rows_due(number: np.int64) -> int:
        start, end = map(grid.first_from, bins.starts(np.array([number, number + 1])))
        return len(grid.between(start, min(end - 1, start + 8 * MOST_ROWS)))

    start, end = bins.starts(numbers[0] + np.arange(2))
    if grid.steps_to(end) - grid.steps_to(start) < 0.9:
        raise UsageError(
            f"--total {wanted.size} is shorter than the spacing of the rows, which is {timeline.spacing()}"
        )
    low = int(edges[1] < rows_due(numbers[0]))
    high = max(len(numbers) - int(edges[-1] - edges[-2] < rows_due(numbers[-1])), low)
    if low == high and like is None:
        first, last = timeline.format(stamps[[0, -1]])
        raise UsageError(
            f"--total {wanted.size}: the rows from {first} to {last} hold no whole bin; lengthen --horizon"
        )
    return bins.starts(numbers[low:high]), edges[low : high + 1]


def binned(series: Series, wanted: TotalBins, like: pd.Index) -> Series:
    """Return the sum in each whole bin."""
    starts, edges = whole_bins(series.timeline, series.stamps, wanted, like)
    return Series(series.name, starts, np.diff(np.r_[0, series.values.cumsum()][edges]), series.timeline)
