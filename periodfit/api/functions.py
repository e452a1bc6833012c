"""Fit, load, read and backtest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from periodfit.api import groups
from periodfit.api.fitted import Fitted
from periodfit.api.keywords import check_files, takes
from periodfit.api.models import Models
from periodfit.api.sources import Source, read_usable
from periodfit.api.training import Training
from periodfit.core.options import PathLike, build, several
from periodfit.core.protocol import Progress
from periodfit.forecast.backtest import forecast_tables, score_tables
from periodfit.forecast.batch import silent
from periodfit.forecast.id_types import id_type_of
from periodfit.forecast.options import Levels
from periodfit.forecast.registry import DEFAULT_MODEL, with_baselines
from periodfit.forecast.results import series_table
from periodfit.forecast.table import frame
from periodfit.output import plots
from periodfit.output.tables import save_tables
from periodfit.reading.options import ReadOptions

__all__ = ["Fitted", "backtest", "fit", "load", "read"]


@takes(*groups.PLANNING)
def fit(
    data: Source, model: str = DEFAULT_MODEL, *, progress: Progress | None = None, **options: Any
) -> Fitted:
    """Fit a model to a series; with `id`, one model to each series of a long table.

    Arguments:
        data: A path, a DataFrame or a pandas Series.
        model: The model's name, as `periodfit fit --help` lists them. Default: sine-reg.
        progress: A function that is given the fraction done and a few words.
    """
    return Fitted(Training(data, [model], options).fit(progress or silent))


@takes(*groups.WORKERS)
def load(path: PathLike, **options: Any) -> Fitted:
    """Open a model that `Fitted.save` or `periodfit fit --save` wrote."""
    return Fitted(Models.load(path, options))


@takes(*groups.READING)
def read(data: Source, **options: Any) -> pd.DataFrame:
    """The series as it is understood: `time,value` in time order, without the rows that cannot be used."""
    found = read_usable(data, build(ReadOptions, options))
    return frame((series_table(id, series) for id, series in found.items()), id_type_of(found.values()))


@takes(*groups.BACKTESTING)
def backtest(
    data: Source,
    model: str | Sequence[str] = DEFAULT_MODEL,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score models on the series' own past, beside `naive` and `seasonal-naive`.

    Arguments:
        data: A path, a DataFrame or a pandas Series.
        model: One model's name, or a list. Default: sine-reg.
        progress: A function that is given the fraction done and a few words.
    """
    check_files(options, groups.BACKTESTING, data)
    training = Training(data, with_baselines(several(model)), options)
    results = training.backtest(options, progress or silent)
    if options.get("plot") is not None:
        plots.saved(plots.draw_backtest(results), options["plot"])
    if options.get("forecasts") is not None:
        save_tables(forecast_tables(results, build(Levels, options)), options["forecasts"])
    return frame(score_tables(results), id_type_of(training.usable.values()))
