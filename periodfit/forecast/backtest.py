"""Score models on a series' own past: fit up to each of several origins, and forecast what came next."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.errors import DataError, UsageError
from periodfit.core.protocol import Prediction, Progress
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.forecaster import train
from periodfit.forecast.options import BacktestOptions, Levels
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.table import Table
from periodfit.reading.series import Series
from periodfit.timeline.durations import parse_duration

MIN_TRAINING_TIMES = 4


@dataclass(frozen=True)
class Plan:
    recipes: Sequence[Recipe]
    options: BacktestOptions
    levels: Levels


@dataclass(frozen=True)
class Backtest:
    scores: Table
    folds: list[slice]
    """The rows forecast from each origin."""
    forecasts: dict[str, list[Floats]]
    """For each model, its forecast of each fold."""


def backtest(plan: Plan, id: Id, series: Series, progress: Progress) -> Backtest:
    folds = _folds(series, plan.options.horizon, plan.options.origins)
    pasts = [series.head(fold.start) for fold in folds]
    scores, forecasts = [], {}
    for number, recipe in enumerate(plan.recipes):
        recipe.entry.load_for_fit()  # Importing is no part of a model's time.
        predictions, started = [], time.perf_counter()
        for done, (past, fold) in enumerate(zip(pasts, folds, strict=True)):
            fraction = (number + done / len(folds)) / len(plan.recipes)
            progress(fraction, f"{recipe.entry.name}, origin {done + 1} of {len(folds)}")
            forecaster, future = train(recipe, id, past, silent), series.only(fold)
            predictions.append(
                forecaster.predict(future.stamps, future.regressors, plan.levels.probabilities())
            )
        seconds = round(time.perf_counter() - started, 3)
        scores.append(_score(series.values, folds, predictions, plan.levels) | {"seconds": seconds})
        forecasts[recipe.entry.name] = [prediction.center for prediction in predictions]
    columns = {name: np.array([score[name] for score in scores]) for name in scores[0]}
    return Backtest(Table({"model": list(forecasts), **columns}, series.timeline, id), folds, forecasts)


def _folds(series: Series, horizon: Any, origins: int) -> list[slice]:
    """Back to back up to the end, or overlapping where that would leave under half the record to fit."""
    elapsed = series.timeline.times(series.stamps).elapsed
    # Counting distinct times keeps the rows of one time on one side of an origin.
    instants, first_rows = np.unique(elapsed, return_index=True)
    count = len(instants)
    if count <= MIN_TRAINING_TIMES:
        raise DataError(f"{series.name}: {count} distinct times are too few to backtest")
    reach = _reach(instants, horizon, series.timeline.unit)
    last = int(np.argmax(reach == count)) + 1
    if last < MIN_TRAINING_TIMES:
        raise UsageError(f"{series.name}: --horizon {horizon} leaves too few of its {count:,} times to fit")
    first = min(max(count - origins * (count - last), count // 2, MIN_TRAINING_TIMES), last)
    starts = np.unique(np.linspace(last, first, min(origins, count)).round().astype(int))
    rows = np.r_[first_rows, len(elapsed)]
    return [slice(int(rows[start]), int(rows[reach[start - 1]])) for start in starts]


def _reach(instants: Floats, horizon: Any, unit: str) -> Ints:
    """For each time as an origin, the index past the last one within the horizon. That holds one at least."""
    count, following = len(instants), np.arange(len(instants)) + 1
    length = parse_duration(max(count // 4, 1) if horizon is None else horizon, "--horizon")
    if length.unit is not None:
        ends = np.searchsorted(instants, instants + length.measure(unit, "--horizon") * (1 + 1e-6), "right")
    elif length.amount.is_integer():
        ends = following + int(min(length.amount, count))
    else:
        raise UsageError(f"--horizon {horizon} is not a whole number of steps; for a length, add a unit")
    return np.minimum(np.maximum(ends, following + 1), count)


def _score(
    values: Floats, folds: list[slice], predictions: list[Prediction], levels: Levels
) -> dict[str, float]:
    truth = np.concatenate([values[fold] for fold in folds])
    errors = np.abs(truth - np.concatenate([prediction.center for prediction in predictions]))
    bounds = np.hstack([prediction.quantiles for prediction in predictions])
    one_step_error = np.abs(np.diff(values[: folds[0].start])).mean()
    coverage = ((bounds[0::2] <= truth) & (truth <= bounds[1::2])).mean(axis=1)
    return {
        "mae": errors.mean(),
        "rmse": np.sqrt(np.mean(errors**2)),
        "mase": errors.mean() / one_step_error if one_step_error else np.nan,
        **{f"coverage_{name}": share for name, share in zip(levels.names(), coverage, strict=True)},
    }
