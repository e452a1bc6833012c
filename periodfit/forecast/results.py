"""One series, its forecast and its spectrum, as tables."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from periodfit.core.errors import DataError, PeriodfitWarning, UsageError
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.table import Table, chunk_rows
from periodfit.reading.at import At
from periodfit.reading.future import plan_future
from periodfit.reading.options import When
from periodfit.reading.series import Series

DEFAULT_LEVELS = (80.0, 95.0)


@dataclass(frozen=True)
class Levels:
    """Central bands, each named by the percentage of new observations that it should hold."""

    percents: Sequence[float] = DEFAULT_LEVELS

    def __post_init__(self) -> None:
        for percent in self.percents:
            if not 1 <= percent < 100:
                raise UsageError(f"--level is a percentage from 1 to below 100, such as 90, not {percent:g}")

    def names(self) -> list[str]:
        return [f"{percent:.12g}" for percent in self.percents]

    def columns(self) -> list[str]:
        return [f"{side}_{name}" for name in self.names() for side in ("lower", "upper")]

    def probabilities(self) -> list[float]:
        return [(100 + sign * percent) / 200 for percent in self.percents for sign in (-1, 1)]


@dataclass(frozen=True)
class Request:
    when: When
    levels: Levels
    components: bool = False


def forecast_tables(request: Request, id: Id, forecaster: Forecaster) -> Iterator[Table]:
    future = plan_future(forecaster.timeline, request.when, forecaster.main_period(), id)
    for rows in chunk_rows(len(future.stamps)):
        stamps = future.stamps[rows]
        regressors = {name: column[rows] for name, column in future.regressors.items()}
        prediction = forecaster.predict(
            stamps, regressors, request.levels.probabilities(), request.components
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
    columns |= {f"regressor_{name}": column for name, column in series.regressors.items()}
    return Table(columns, series.timeline, id)
