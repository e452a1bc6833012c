"""One series, its forecast and its spectrum, as tables."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from periodfit.core.errors import DataError, PeriodfitWarning
from periodfit.core.options import build
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.extremes import highs_and_lows
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import Digest, ForecastOptions, Levels
from periodfit.forecast.table import Table, chunk_rows, text_as_list
from periodfit.reading.at import At, read_at
from periodfit.reading.future import plan_future
from periodfit.reading.options import ReadOptions, When
from periodfit.reading.series import Series


@dataclass(frozen=True)
class Request:
    when: When
    levels: Levels
    options: ForecastOptions

    @classmethod
    def of(cls, keywords: Mapping[str, Any], reading: ReadOptions) -> Request:
        when = build(When, keywords)
        if when.at is not None:
            when = replace(when, at=read_at(when.at, reading))
        return cls(when, build(Levels, keywords), build(ForecastOptions, keywords))


def digested(tables: Iterable[Table], keywords: Mapping[str, Any]) -> Iterable[Table]:
    return highs_and_lows(tables) if build(Digest, keywords).extremes else tables


def forecast_tables(request: Request, id: Id, forecaster: Forecaster) -> Iterator[Table]:
    future = plan_future(forecaster.timeline, request.when, forecaster.main_period(), id)
    for rows in chunk_rows(len(future.stamps)):
        stamps = future.stamps[rows]
        regressors = {name: column[rows] for name, column in future.regressors.items()}
        prediction = forecaster.predict(
            stamps, regressors, request.levels.probabilities(), request.options.components
        )
        columns = {"time": stamps, "forecast": prediction.center}
        columns |= dict(zip(request.levels.columns(), prediction.quantiles, strict=True))
        columns |= {f"part_{name}": part for name, part in prediction.parts.items()}
        yield Table(columns, forecaster.timeline, id)


def batch_forecast_tables(
    request: Request, forecasters: Mapping[Id, Forecaster], workers: Workers, progress: Progress
) -> Iterator[Table]:
    if request.when.at is not None:
        workers = Workers()  # Sending all of its table with every parcel would cost more than the forecasts.
    unlisted, any_rows = [], False
    for id, tables in workers.each(partial(_whole_forecast, request), forecasters, progress):
        if len(tables[0]):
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
    return list(forecast_tables(request, id, forecaster))


def spectrum_table(id: Id, forecaster: Forecaster) -> Table:
    lines, timeline = forecaster.lines(), forecaster.timeline

    def column(name: str) -> np.ndarray:
        return np.array([getattr(line, name) for line in lines], dtype=float)

    columns = {
        "period": column("period"),
        "period_error": column("period_error"),
        "unit": [timeline.unit] * len(lines),
        "frequency": 1 / column("period"),
        **{name: column(name) for name in ("amplitude", "amplitude_error", "phase")},
        "peak_time": timeline.stamps_at(column("peak_time")),
        **{name: column(name) for name in ("snr", "false_alarm", "fundamental", "rival_period")},
        "label": [line.label for line in lines],
    }
    return Table(columns, timeline, id)


def series_table(id: Id, series: Series) -> Table:
    columns = {"time": series.stamps, "value": series.values}
    if series.errors is not None:
        columns["error"] = series.errors
    columns |= {f"regressor_{name}": text_as_list(column) for name, column in series.regressors.items()}
    return Table(columns, series.timeline, id)
