"""Joint draws of the future, and when they first reach a threshold."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import ROUNDING, Floats, Ints
from periodfit.core.errors import UsageError
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import Digest, Draws
from periodfit.forecast.spacing import elapsed_at, step_of
from periodfit.reading.future import Future
from periodfit.timeline.timeline import Timeline

MOST_ROWS, MOST_CELLS = 1_000_000, 100_000_000
"""Of one path, and of all the paths of one series."""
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


def generator(seed: int, id: Id) -> np.random.Generator:
    """Each series of a batch has draws of its own."""
    return np.random.default_rng([seed, zlib.crc32((id or "").encode(errors="replace"))])


def drawn(forecaster: Forecaster, future: Future, count: int, seed: int, id: Id) -> Iterator[Floats]:
    """Paths × rows, some paths at a time."""
    size = max(CHUNK_CELLS // len(future.stamps), 1)
    counts = (min(size, count - start) for start in range(0, count, size))
    return forecaster.draws(future.stamps, future.regressors, counts, generator(seed, id))


def steps_ahead(timeline: Timeline, stamps: pd.Index) -> Floats:
    """Return the time steps from the last row."""
    return (timeline.times(stamps).elapsed - elapsed_at(timeline, timeline.last)) / step_of(timeline)


def crossings(forecaster: Forecaster, future: Future, digest: Digest, seed: int, id: Id) -> dict[str, Any]:
    future, rows, thresholds = in_order(future), len(future.stamps), digest.crossings
    start = forecaster.predict(
        future.stamps[:1], {name: x[:1] for name, x in future.regressors.items()}
    ).center[0]
    goes_on = digest.direction and 0 < steps_ahead(forecaster.timeline, future.stamps[:1])[0] < 2
    last = forecaster.rows.values[-1:] if goes_on else np.empty(0)

    def first_rows(paths: Floats, threshold: float) -> Ints:
        is_high = digest.direction == "high" if digest.direction else start <= threshold
        side = 1 if is_high else -1
        reached = side * (paths - threshold) >= -ROUNDING * abs(threshold)
        reached[:, 0] |= (side * (last - threshold) >= 0).any()
        return np.where(reached.any(axis=1), reached.argmax(axis=1), rows)

    chunks = drawn(forecaster, future, enough_paths(future), seed, id)
    firsts = np.hstack([[first_rows(paths, threshold) for threshold in thresholds] for paths in chunks])
    quantiles = np.quantile(firsts, [0.5, 0.1, 0.9], axis=1, method="inverted_cdf")
    times = (future.stamps.take(row.clip(max=rows - 1)).where(row < rows) for row in quantiles)
    return {"threshold": np.array(thresholds, float), "chance": np.mean(firsts < rows, axis=1)} | dict(
        zip(("time", "earliest_80", "latest_80"), times, strict=True)
    )


def enough_paths(future: Future) -> int:
    return int(np.clip(USUAL_CELLS // len(future.stamps), FEWEST_PATHS, MOST_PATHS))


def in_order(future: Future) -> Future:
    order = future.stamps.argsort(kind="stable")
    return Future(future.stamps[order], {name: column[order] for name, column in future.regressors.items()})
