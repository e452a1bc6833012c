"""Fit, load, read and backtest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import pandas as pd

from periodfit.api import keywords
from periodfit.api.fitted import Fitted
from periodfit.api.keywords import Duration, Fitting, Reading, Source
from periodfit.api.training import Training
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, Workers, silent
from periodfit.forecast.registry import DEFAULT_MODEL, DEFAULT_ORIGINS, with_baselines
from periodfit.forecast.results import series_table
from periodfit.forecast.table import frame
from periodfit.output import model_file, plots
from periodfit.output.files import PathLike, check_outputs
from periodfit.reading.series import Series


def fit(
    data: Source, model: str = DEFAULT_MODEL, *, progress: Progress = silent, **options: Unpack[Fitting]
) -> Fitted:
    """Fit a model to a file or a DataFrame; with `id`, one model to each series of a long table."""
    return Training(data, [model], options).fit(progress)


def load(path: PathLike, *, jobs: int = 1, scheduler: str | None = None) -> Fitted:
    """Open a model that `Fitted.save` or `periodfit fit --save` wrote."""
    return Fitted(*model_file.load(path), Workers(jobs, scheduler))


def read(data: Source, **options: Unpack[Reading]) -> pd.DataFrame:
    """The series as it is understood: `time,value` in time order, without the rows that cannot be used."""
    return frame(series_table(id, series) for id, series in usable(data, options).items())


def backtest(
    data: Source,
    model: str | Sequence[str] = DEFAULT_MODEL,
    *,
    horizon: int | Duration | None = None,
    origins: int = DEFAULT_ORIGINS,
    level: float | Sequence[float] | None = None,
    plot: PathLike | None = None,
    progress: Progress = silent,
    **options: Unpack[Fitting],
) -> pd.DataFrame:
    """Score models on the series' own past, beside `naive` and `seasonal-naive`."""
    check_outputs({"plot": plot}, keywords.paths(data))
    training = Training(data, with_baselines(keywords.several(model)), options)
    results = training.backtest(progress, horizon, origins, level)
    if plot is not None:
        plots.saved(plots.draw_backtest(results, training.usable), plot)
    return frame(result.scores for result in results.values())


def usable(data: Source, options: Mapping[str, Any]) -> dict[Id, Series]:
    found = keywords.read_all(data, keywords.read_options(keywords.given(options, Reading)))
    return dict(Workers().each(lambda id, series, progress: series, found))
