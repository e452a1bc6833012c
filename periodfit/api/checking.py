"""`check`: new data, read as the fitted data was, with each series judged by its own model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from periodfit.api.later import later_rows, reading_of
from periodfit.api.models import Models
from periodfit.api.sources import Source
from periodfit.core.errors import DataError
from periodfit.core.options import build
from periodfit.core.protocol import Progress
from periodfit.forecast.alerts.checking import Checked, check
from periodfit.forecast.alerts.gaps import gaps
from periodfit.forecast.alerts.verdicts import Verdicts
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import AlertOptions
from periodfit.reading.fill_codes import filled_rows
from periodfit.reading.options import ReadOptions
from periodfit.reading.resample import as_fitted
from periodfit.reading.series import Series
from periodfit.reading.time_arguments import time_argument, time_ranges

SMALLEST_CHANCE = 2e-15
"""Below half of this, one minus a chance is one in floating point."""


@dataclass(frozen=True)
class _Job:
    forecaster: Forecaster
    series: Series
    first: int
    """The first row that is checked. Those before it show how an incident or a gap began."""


def checked(
    models: Models, data: Source, keywords: Mapping[str, Any], progress: Progress = silent
) -> dict[Id, Checked]:
    options, reading = build(AlertOptions, keywords), reading_of(models, keywords)
    models = models.with_events(keywords.get("events"))
    jobs = {
        id: _job(models.forecasters.get(id), series, reading, options)
        for id, series in later_rows(models, data, reading).items()
        if id not in models.waiting
    }
    rows = sum(len(job.series) - job.first for job in jobs.values() if isinstance(job, _Job))
    chance = max(options.false_alarm / max(rows, 1), SMALLEST_CHANCE)
    return dict(models.workers.each(partial(_run, chance, options, reading), jobs, progress))


def _job(
    forecaster: Forecaster | None, rows: Series | DataError, reading: ReadOptions, options: AlertOptions
) -> _Job | DataError:
    if isinstance(rows, DataError):
        return rows
    if forecaster is None:
        return DataError(f"{rows.name}: the model has no such series: add it with periodfit update")
    conventions = forecaster.timeline.reading
    if filled_rows(rows.regressors | {conventions.value_name: rows.values}, conventions.fill_codes).all():
        return DataError(f"{rows.name}: has no usable rows; each holds a fill code")
    series = as_fitted(rows, forecaster.timeline, reading)
    first = _first_wanted(series, options) if len(series) else 0
    if 0 < len(series) == first:
        return DataError(f"{series.name}: has no rows at or after --from {options.start}")
    return _Job(forecaster, series, first)


def _first_wanted(series: Series, options: AlertOptions) -> int:
    timeline, early = series.timeline, np.zeros(len(series), bool)
    if options.start is not None:
        start = time_argument(timeline.last, options.start, "--from", timeline.reading.date_order).start
        early |= series.stamps < start
    if options.last is not None:
        elapsed = timeline.times(series.stamps).elapsed
        early |= elapsed[-1] - elapsed >= timeline.period(options.last, "--last") * (1 - 1e-6)
    return int(early.sum())


def _run(
    chance: float, options: AlertOptions, reading: ReadOptions, id: Id, job: _Job, progress: Progress
) -> Checked:
    forecaster, series, timeline = job.forecaster, job.series, job.forecaster.timeline
    if not len(series):
        nothing = Verdicts.of_rows(series.values, np.empty((2, 0)))
        return Checked(
            series, series.values, nothing, np.arange(0), series, [] if options.incidents else None
        )
    result = check(forecaster, series, job.first, chance, options)
    if not options.incidents:
        return result
    excluded = time_ranges(timeline.last, reading.exclude, timeline.reading.date_order)
    stamps = series.stamps[:0] if options.direction else series.stamps[max(job.first - 1, 0) :]
    return replace(result, gaps=gaps(forecaster, stamps, chance, excluded))
