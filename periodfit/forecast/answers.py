"""What joint draws of the future answer: sums over bins, and when a threshold is first reached."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import ROUNDING, Floats, Ints
from periodfit.core.errors import UsageError
from periodfit.core.options import Span
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import Digest, Draws, Levels
from periodfit.forecast.spacing import elapsed_at, step_of
from periodfit.reading.future import Future
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series
from periodfit.timeline.bins import Bins
from periodfit.timeline.durations import parse_duration
from periodfit.timeline.grid import Grid
from periodfit.timeline.timeline import Timeline

MOST_ROWS, MOST_CELLS = 1_000_000, 100_000_000
"""Of one path, and of all the paths of one series."""
SKIPPED = 0.05
"""The gaps for each row that holidays and outages account for."""
CHUNK_CELLS = 4_000_000
FEWEST_PATHS, MOST_PATHS, USUAL_CELLS = 200, 2000, 20_000_000
"""Behind a total or a crossing. With the most, the error of an expected sum is 2 % of its own spread."""


def require_drawable(rows: int, draws: Draws, option: str) -> None:
    if rows > MOST_ROWS or rows * draws.paths > MOST_CELLS:
        raise UsageError(
            f"{option} takes up to {MOST_ROWS:,} rows, and {MOST_CELLS:,} values in all paths; "
            f"this forecast has {rows:,} rows: shorten --horizon, or fit with --resample"
        )


def path_columns(paths: Floats) -> dict[str, Floats]:
    return {f"path_{number}": path for number, path in enumerate(paths, 1)}


def drawn(forecaster: Forecaster, future: Future, count: int, seed: int, id: Id) -> Iterator[Floats]:
    """Paths × rows, some paths at a time. Each series of a batch has draws of its own."""
    rng = np.random.default_rng([seed, zlib.crc32((id or "").encode(errors="replace"))])
    size = max(CHUNK_CELLS // len(future.stamps), 1)
    counts = (min(size, count - start) for start in range(0, count, size))
    return forecaster.draws(future.stamps, future.regressors, counts, rng)


def totals(
    forecaster: Forecaster, future: Future, size: Span, levels: Levels, draws: Draws, id: Id
) -> dict[str, Any]:
    future = _in_order(future)
    starts, edges = whole_bins(forecaster.timeline, future.stamps, size)
    observed = _observed(forecaster, future.stamps, starts[0])
    chunks = drawn(forecaster, future, max(_enough(future), draws.paths), draws.seed, id)
    chunks = (np.where(np.isnan(observed), paths, observed) for paths in chunks)
    sums = np.concatenate([np.add.reduceat(paths[:, : edges[-1]], edges[:-1], axis=1) for paths in chunks])
    bands = dict(zip(levels.columns(), np.quantile(sums, levels.probabilities(), axis=0), strict=True))
    return {"time": starts, "forecast": sums.mean(axis=0)} | bands | path_columns(sums[: draws.paths])


def _observed(forecaster: Forecaster, stamps: pd.Index, start: Any) -> Floats:
    """Return the value that each row had, or NaN. The model must hold all those from `start` on."""
    timeline, rows = forecaster.timeline, forecaster.rows
    first = rows.stamps[0] if len(rows) else timeline.last
    if max(start, timeline.first) < first and stamps[-1] >= timeline.first:
        raise UsageError(
            f"--total: the model holds its rows from {timeline.format(pd.Index([first]))[0]} on; "
            "begin there with --from, or fit longer rows with --resample and --aggregate sum"
        )
    held, wanted = (np.rint(_steps(timeline, each)) for each in (rows.stamps, stamps))
    return pd.Series(rows.values).groupby(held).mean().reindex(wanted).to_numpy()


def _steps(timeline: Timeline, stamps: pd.Index) -> Floats:
    """Return the time steps from the last row."""
    return (timeline.times(stamps).elapsed - elapsed_at(timeline, timeline.last)) / step_of(timeline)


def require_every_row(rows: Series, reading: ReadOptions) -> None:
    """Refuse a total of amounts whose skipped rows may be zeros, which the forecast would not count."""
    timeline = rows.timeline
    if reading.aggregate or not timeline.cadence.regular or len(rows) < 2 or not rows.values.all():
        return
    grid, stamps = Grid(timeline.cadence, timeline.dated, timeline.zone), rows.stamps
    leaps = np.flatnonzero(np.diff(_steps(timeline, stamps)) > 1.5).tolist()
    gaps = sum(grid.slots_between(stamps[row], stamps[row + 1])[2] > 0 for row in leaps)
    if gaps / len(rows) - timeline.reading.unusable > SKIPPED:
        raise UsageError(
            f"--total: the rows skip {gaps:,} times; say what those stand for with --resample and "
            "--aggregate: sum if they are zeros, or mean if they are unknown"
        )


def whole_bins(timeline: Timeline, stamps: pd.Index, size: Span) -> tuple[pd.Index, Ints]:
    """The start of each, and the rows at which they begin and the last one ends."""
    if not timeline.cadence.regular:
        raise UsageError("--total needs evenly spaced rows: fit with --resample and --aggregate sum")
    if parse_duration(size, "--total").unit is None and timeline.dated:
        raise UsageError(f"--total {size} needs a unit, as in 1d, 1w or 1mo")
    grid = Grid(timeline.cadence, timeline.dated, timeline.zone)
    first = stamps[0]
    if timeline.dated and grid.first_from(first.normalize()) < grid.first_from(first):
        # Bins of several days begin with the first whole day.
        first = stamps[min(stamps.searchsorted(first.normalize() + pd.DateOffset(days=1)), len(stamps) - 1)]
    bins = Bins.from_midnight(size, timeline.unit, first)
    numbers, edges = np.unique(bins.numbers(stamps), return_index=True)
    edges = np.append(edges, len(stamps))

    def rows_due(number: np.int64) -> int:
        start, end = map(grid.first_from, bins.starts(np.array([number, number + 1])))
        return len(grid.between(start, min(end - 1, start + 8 * MOST_ROWS)))

    start, end = bins.starts(numbers[0] + np.arange(2))
    if grid.steps_to(end) - grid.steps_to(start) < 0.9:
        raise UsageError(
            f"--total {size} is shorter than the spacing of the rows, which is {timeline.spacing()}"
        )
    low, high = (
        int(edges[1] < rows_due(numbers[0])),
        len(numbers) - int(edges[-1] - edges[-2] < rows_due(numbers[-1])),
    )
    if low >= high:
        first, last = timeline.format(stamps[[0, -1]])
        raise UsageError(
            f"--total {size}: the rows from {first} to {last} hold no whole bin; lengthen --horizon"
        )
    return bins.starts(numbers[low:high]), edges[low : high + 1]


def crossings(forecaster: Forecaster, future: Future, digest: Digest, seed: int, id: Id) -> dict[str, Any]:
    future, rows, thresholds = _in_order(future), len(future.stamps), digest.crossings
    start = forecaster.predict(
        future.stamps[:1], {name: x[:1] for name, x in future.regressors.items()}
    ).center[0]
    goes_on = digest.direction and 0 < _steps(forecaster.timeline, future.stamps[:1])[0] < 2
    last = forecaster.rows.values[-1:] if goes_on else np.empty(0)

    def first_rows(paths: Floats, threshold: float) -> Ints:
        is_high = digest.direction == "high" if digest.direction else start <= threshold
        side = 1 if is_high else -1
        reached = side * (paths - threshold) >= -ROUNDING * abs(threshold)
        reached[:, 0] |= (side * (last - threshold) >= 0).any()
        return np.where(reached.any(axis=1), reached.argmax(axis=1), rows)

    chunks = drawn(forecaster, future, _enough(future), seed, id)
    firsts = np.hstack([[first_rows(paths, threshold) for threshold in thresholds] for paths in chunks])
    quantiles = np.quantile(firsts, [0.5, 0.1, 0.9], axis=1, method="inverted_cdf")
    times = (future.stamps.take(row.clip(max=rows - 1)).where(row < rows) for row in quantiles)
    return {"threshold": np.array(thresholds, float), "chance": np.mean(firsts < rows, axis=1)} | dict(
        zip(("time", "earliest_80", "latest_80"), times, strict=True)
    )


def _enough(future: Future) -> int:
    return int(np.clip(USUAL_CELLS // len(future.stamps), FEWEST_PATHS, MOST_PATHS))


def _in_order(future: Future) -> Future:
    order = future.stamps.argsort(kind="stable")
    return Future(future.stamps[order], {name: column[order] for name, column in future.regressors.items()})
