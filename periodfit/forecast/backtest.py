"""Score models on a series' own past: fit up to each of several origins, and forecast what came next."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.protocol import Prediction, Progress
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.folds import folds_of
from periodfit.forecast.forecaster import train
from periodfit.forecast.options import BacktestOptions, Levels
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.table import Table
from periodfit.reading.series import Series

POOLED = ""
"""The id of the rows that score a whole batch."""


@dataclass(frozen=True)
class Plan:
    recipes: Sequence[Recipe]
    options: BacktestOptions
    levels: Levels


@dataclass(frozen=True)
class Backtest:
    scores: Table
    series: Series
    folds: list[slice]
    """The rows forecast from each origin."""
    predictions: dict[str, list[Prediction]]
    """For each model, its forecast of each fold."""

    def forecast_tables(self, levels: Levels) -> Iterator[Table]:
        """Every forecast beside the value that came, from the earliest origin on."""
        stamps = self.series.stamps
        for number, fold in enumerate(self.folds):
            count = fold.stop - fold.start
            origin = stamps[np.full(count, fold.start - 1)]
            for model, predictions in self.predictions.items():
                columns = {"model": [model] * count, "origin": origin, "time": stamps[fold]}
                columns |= {"value": self.series.values[fold], "forecast": predictions[number].center}
                columns |= dict(zip(levels.columns(), predictions[number].quantiles, strict=True))
                yield replace(self.scores, columns=columns)

    def truth(self) -> Floats:
        return _truth(self.series, self.folds)


def backtest(plan: Plan, id: Id, series: Series, progress: Progress) -> Backtest:
    folds = folds_of(series, plan.options)
    pasts = [series.head(fold.start) for fold in folds]
    scores, predictions = [], {}
    for number, recipe in enumerate(plan.recipes):
        recipe.entry.load_for_fit()  # Importing is no part of a model's time.
        made, started = [], time.perf_counter()
        for done, (past, fold) in enumerate(zip(pasts, folds, strict=True)):
            fraction = (number + done / len(folds)) / len(plan.recipes)
            progress(fraction, f"{recipe.entry.name}, origin {done + 1} of {len(folds)}")
            forecaster, future = train(recipe, id, past, silent), series.only(fold)
            made.append(forecaster.predict(future.stamps, future.regressors, plan.levels.probabilities()))
        scores.append(_score(series, folds, made, plan.levels, round(time.perf_counter() - started, 3)))
        predictions[recipe.entry.name] = made
    columns = {name: np.array([score[name] for score in scores]) for name in scores[0]}
    return Backtest(
        Table({"model": list(predictions), **columns}, series.timeline, id), series, folds, predictions
    )


def score_tables(results: Mapping[Id, Backtest]) -> list[Table]:
    """Each series' scores and, for a batch, those of all their rows together."""
    tables = [result.scores for result in results.values()]
    return tables if None in results else [*tables, _pooled(list(results.values()))]


def forecast_tables(results: Mapping[Id, Backtest], levels: Levels) -> Iterator[Table]:
    return (table for result in results.values() for table in result.forecast_tables(levels))


def _truth(series: Series, folds: list[slice]) -> Floats:
    return np.concatenate([series.values[fold] for fold in folds])


def _score(
    series: Series, folds: list[slice], predictions: list[Prediction], levels: Levels, seconds: float
) -> dict[str, float]:
    truth = _truth(series, folds)
    errors = np.concatenate([prediction.center for prediction in predictions]) - truth
    mae = np.abs(errors).mean()
    bounds = np.hstack([prediction.quantiles for prediction in predictions])
    coverage = ((bounds[0::2] <= truth) & (truth <= bounds[1::2])).mean(axis=1)
    return {
        "mae": mae,
        "rmse": np.sqrt(np.mean(errors**2)),
        "mase": _ratio(mae, np.abs(np.diff(series.values[: folds[0].start])).mean()),
        **{f"coverage_{name}": share for name, share in zip(levels.names(), coverage, strict=True)},
        "seconds": seconds,
        "bias": errors.mean(),
        "wape": _ratio(mae, np.abs(truth).mean()),
    }


def _pooled(results: list[Backtest]) -> Table:
    """Every forecast row counts once. `mase` scales each by its own series, where that has a scale."""
    truths, first = [result.truth() for result in results], results[0].scores
    rows = np.array([len(truth) for truth in truths])
    scores = {
        name: np.array([one.scores.columns[name] for one in results]) for name in list(first.columns)[1:]
    }

    def mean(by_series: Floats) -> Floats:
        return _ratio(rows @ np.nan_to_num(by_series), rows @ ~np.isnan(by_series))

    pooled = {name: mean(by_series) for name, by_series in scores.items()}
    pooled["rmse"] = np.sqrt(mean(scores["rmse"] ** 2))
    pooled["seconds"] = scores["seconds"].sum(axis=0).round(3)
    pooled["wape"] = _ratio(pooled["mae"], np.abs(np.concatenate(truths)).mean())
    return Table({"model": first.columns["model"], **pooled}, first.timeline, POOLED)


def _ratio(above: Any, below: Any) -> Any:
    return above / np.where(below > 0, below, np.nan)
