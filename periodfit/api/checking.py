"""`check`: new data, read as the fitted data was, with each series judged by its own model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from periodfit.api.models import Models
from periodfit.api.pairing import Pair, paired
from periodfit.api.sources import Source
from periodfit.core.errors import DataError
from periodfit.core.options import build
from periodfit.core.protocol import Progress
from periodfit.forecast.alerts.checking import Checked, check
from periodfit.forecast.alerts.gaps import gaps
from periodfit.forecast.alerts.incidents import incidents
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import AlertOptions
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
    stamps: pd.Index
    """With that of the row before, so that a gap which ends among the checked rows is seen."""


def checked(
    models: Models, data: Source, keywords: Mapping[str, Any], progress: Progress = silent
) -> dict[Id, Checked]:
    options, reading = build(AlertOptions, keywords), build(ReadOptions, keywords, models.reading)
    jobs = {id: _job(pair, reading, options) for id, pair in paired(models, data, reading).items()}
    rows = sum(len(job.series) for job in jobs.values() if isinstance(job, _Job))
    chance = max(options.false_alarm / max(rows, 1), SMALLEST_CHANCE)
    return dict(models.workers.each(partial(_run, chance, options, reading), jobs, progress))


def _job(pair: Pair | DataError, reading: ReadOptions, options: AlertOptions) -> _Job | DataError:
    if isinstance(pair, DataError):
        return pair
    forecaster = pair[0]
    if isinstance(series := as_fitted(pair[1], forecaster.timeline, reading), DataError):
        return series
    first = _first_wanted(series, options) if len(series) else 0
    if 0 < len(series) == first:
        return DataError(f"{series.name}: has no rows at or after --from {options.start}")
    return _Job(forecaster, series.only(slice(first, None)), series.stamps[max(first - 1, 0) :])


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
    result, timeline = check(job.forecaster, job.series, chance, id), job.forecaster.timeline
    if not options.incidents:
        return result
    excluded = time_ranges(timeline.last, reading.exclude, timeline.reading.date_order)
    return replace(result, incidents=incidents(result, gaps(job.forecaster, job.stamps, chance, excluded)))
