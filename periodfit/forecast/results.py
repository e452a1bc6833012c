"""One series, its forecast and its spectrum, as tables."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.errors import DataError, PeriodfitWarning, UsageError
from periodfit.core.options import build, flag, given
from periodfit.core.protocol import Progress
from periodfit.forecast import answers
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.extremes import has_minutes, highs_and_lows, to_the_minute
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import Digest, Draws, ForecastOptions, Levels
from periodfit.forecast.table import Table, chunk_rows, text_as_list
from periodfit.forecast.totals import TotalBins, require_every_row, total_columns
from periodfit.reading.at import At, read_at
from periodfit.reading.future import Future, plan_future
from periodfit.reading.options import ReadOptions, When
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Timeline

CLASHES = [
    *combinations(("extremes", "total", "crossing"), 2),
    ("total", "components"),
    ("total", "step"),
    ("crossing", "components"),
    ("crossing", "paths"),
]


@dataclass(frozen=True)
class Request:
    when: When
    levels: Levels
    options: ForecastOptions
    draws: Draws
    digest: Digest
    reading: ReadOptions

    @classmethod
    def of(cls, keywords: Mapping[str, Any], reading: ReadOptions) -> Request:
        chosen = {
            keyword
            for keyword, value in given(keywords, When, ForecastOptions, Draws, Digest).items()
            if keyword == "at" or value
        }
        for first, second in CLASHES:
            if chosen >= {first, second}:
                raise UsageError(
                    f"{flag(first)} can't go with {flag(second)}: ask for each in a run of its own"
                )
        when = build(When, keywords)
        if when.at is not None:
            when = replace(when, at=read_at(when.at, reading))
        levels, options = build(Levels, keywords), build(ForecastOptions, keywords)
        return cls(when, levels, options, build(Draws, keywords), build(Digest, keywords), reading)

    @property
    def drawing_option(self) -> str | None:
        """The one that needs paths, if any does."""
        if self.digest.total is not None:
            return "--total"
        return "--crossing" if self.digest.crossings else "--paths" if self.draws.paths else None

    @property
    def total_bins(self) -> TotalBins:
        return TotalBins(self.digest.total or 0, self.when.start)

    def plan(self, timeline: Timeline, main_period: float | None, id: Id) -> Future:
        future = plan_future(timeline, self.when, main_period, id)
        if option := self.drawing_option:
            answers.require_drawable(len(future.stamps), self.draws, option)
        return future


def forecast_tables(request: Request, id: Id, forecaster: Forecaster) -> Iterator[Table]:
    future, digest = request.plan(forecaster.timeline, forecaster.main_period(), id), request.digest
    if digest.total is not None:
        require_every_row(forecaster.rows, request.reading)
        columns = total_columns(forecaster, future, request.total_bins, request.levels, request.draws, id)
    elif digest.crossings:
        columns = answers.crossings(forecaster, future, digest, request.draws.seed, id)
    else:
        rows = partial(_rows, request, id, forecaster)
        if (
            digest.extremes
            and request.when.step is None
            and request.when.at is None
            and has_minutes(forecaster.timeline)
        ):
            return to_the_minute(forecaster, future, rows)
        return highs_and_lows(rows(future)) if digest.extremes else rows(future)
    return iter([Table(columns, forecaster.timeline, id)])


def _rows(request: Request, id: Id, forecaster: Forecaster, future: Future) -> Iterator[Table]:
    paths: Floats = np.empty((0, len(future.stamps)))
    if request.draws.paths:
        paths = np.concatenate(
            list(answers.drawn(forecaster, future, request.draws.paths, request.draws.seed, id))
        )
    for rows in chunk_rows(len(future.stamps)):
        stamps = future.stamps[rows]
        regressors = {name: column[rows] for name, column in future.regressors.items()}
        prediction = forecaster.predict(
            stamps, regressors, request.levels.probabilities(), request.options.components
        )
        columns = {"time": stamps, "forecast": prediction.center}
        columns |= dict(zip(request.levels.columns(), prediction.quantiles, strict=True))
        columns |= {f"part_{name}": part for name, part in prediction.parts.items()}
        yield Table(columns | answers.path_columns(paths[:, rows]), forecaster.timeline, id)


def batch_forecast_tables(
    request: Request, forecasters: Mapping[Id, Forecaster], workers: Workers, progress: Progress
) -> Iterator[Table]:
    if request.when.at is not None:
        workers = Workers()  # Sending all of its table with every parcel would cost more than the forecasts.
    unlisted, any_rows = [], False
    for id, tables in workers.each(partial(_whole_forecast, request), forecasters, progress):
        if tables:
            any_rows = True
            yield from tables
        else:
            unlisted.append(id)
    if unlisted:
        message = f"--at has no rows for {len(unlisted):,} series, such as {unlisted[0]!r}"
        if not any_rows:
            raise DataError(message)
        warnings.warn(message, PeriodfitWarning, stacklevel=2)
    if isinstance(request.when.at, At) and (unknown := sorted(request.when.at.ids() - set(forecasters))):
        message = f"--at lists {len(unknown):,} series that the model lacks, such as {unknown[0]!r}"
        warnings.warn(message, PeriodfitWarning, stacklevel=2)


def _whole_forecast(request: Request, id: Id, forecaster: Forecaster, progress: Progress) -> list[Table]:
    """A series of a batch is written only once all of it is known to be sound."""
    if request.when.at is not None and not len(request.plan(forecaster.timeline, None, id).stamps):
        return []
    return list(forecast_tables(request, id, forecaster))


def series_table(id: Id, series: Series) -> Table:
    columns = {"time": series.stamps, "value": series.values}
    if series.errors is not None:
        columns["error"] = series.errors
    columns |= {f"regressor_{name}": text_as_list(column) for name, column in series.regressors.items()}
    return Table(columns, series.timeline, id)
