"""Score models on a series' own past: fit up to each of several origins, and forecast what came next."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.core.errors import PeriodfitError
from periodfit.core.options import Span
from periodfit.core.protocol import Prediction, Progress
from periodfit.forecast.answers import enough_paths
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.folds import folds_of
from periodfit.forecast.forecaster import Forecaster, train
from periodfit.forecast.options import BacktestOptions, Blending, Levels
from periodfit.forecast.pooling import Groups
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.second_opinion import blended
from periodfit.forecast.table import Table
from periodfit.forecast.totals import TotalBins, Totals, binned
from periodfit.reading.future import Future
from periodfit.reading.series import Series

POOLED = ""
"""The id of the rows that score a whole batch."""


@dataclass(frozen=True)
class Plan:
    recipes: Sequence[Recipe]
    options: BacktestOptions
    levels: Levels
    blending: Blending
    groups: Mapping[Any, Groups] = field(default_factory=dict)
    """With --pool, what there was to borrow at each origin."""

    def pooled(self, batch: Sequence[Series]) -> Plan:
        origins = set()
        for series in batch:
            with suppress(PeriodfitError):  # The series' own backtest will say what is wrong.
                origins |= {series.stamps[fold.start - 1] for fold in folds_of(series, self.options)}

        def known(origin: Any) -> Iterator[Series]:
            ends = ((series, series.stamps.searchsorted(origin, "right")) for series in batch)
            return (series.only(slice(end)) for series, end in ends if end)

        return replace(
            self, groups={origin: Groups.fitted(self.recipes[0], known(origin)) for origin in origins}
        )


@dataclass(frozen=True)
class Backtest:
    scores: Table
    series: Series
    folds: list[slice]
    """The rows forecast from each origin."""
    predictions: dict[str, list[Prediction]]
    """For each model, its forecast of each fold."""
    origins: list[Any]

    def forecast_tables(self, levels: Levels) -> Iterator[Table]:
        """Every forecast beside the value that came, from the earliest origin on."""
        stamps = self.series.stamps
        for number, fold in enumerate(self.folds):
            count = fold.stop - fold.start
            origin = pd.Index([self.origins[number]]).repeat(count)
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
    scored = (series, folds) if plan.options.total is None else _as_totals(series, folds, plan.options.total)
    scores, predictions = [], {}
    for number, recipe in enumerate(plan.recipes):
        recipe.entry.load_for_fit()  # Importing is no part of a model's time.
        made, started = [], time.perf_counter()
        for done, (past, fold) in enumerate(zip(pasts, folds, strict=True)):
            fraction = (number + done / len(folds)) / len(plan.recipes)
            progress(fraction, f"{recipe.entry.name}, origin {done + 1} of {len(folds)}")
            groups = plan.groups.get(past.timeline.last) if recipe.entry.is_causal else None
            forecaster = train(replace(recipe, groups=groups), id, past, silent)
            made.append(_predicted(plan, id, forecaster, series.only(fold)))
        scores.append(_score(*scored, made, plan.levels, round(time.perf_counter() - started, 3)))
        predictions[recipe.entry.name] = made
    columns = {name: np.array([score[name] for score in scores]) for name in scores[0]}
    table = Table({"model": list(predictions), **columns}, series.timeline, id)
    return Backtest(table, *scored, predictions, [past.timeline.last for past in pasts])


def _predicted(plan: Plan, id: Id, forecaster: Forecaster, rows: Series) -> Prediction:
    """A model that draws no paths has the sums of its rows for totals, and no bands."""
    future, wanted = Future(rows.stamps, rows.regressors), plan.levels.probabilities()
    if plan.blending.blend is not None and forecaster.is_causal:
        forecaster = blended(plan.blending, {id: forecaster}, {id: rows.stamps})[id]
    if plan.options.total is None:
        return forecaster.predict(rows.stamps, rows.regressors, wanted)
    if forecaster.is_causal:
        sums = Totals(forecaster, future, TotalBins(plan.options.total)).drawn(enough_paths(future), 0, id)
        return Prediction(sums.mean(axis=0), np.quantile(sums, wanted, axis=0))
    predicted = replace(rows, values=forecaster.predict(rows.stamps, rows.regressors).center)
    center = binned(predicted, TotalBins(plan.options.total), rows.stamps).values
    return Prediction(center, np.full((len(wanted), len(center)), np.nan))


def _as_totals(series: Series, folds: list[slice], size: Span) -> tuple[Series, list[slice]]:
    """Return the total in each whole bin, and the bins of each fold."""
    totals = binned(series, TotalBins(size), series.stamps[folds[-1]])
    ends = (totals.stamps.searchsorted(series.stamps[[fold.start, fold.stop - 1]], "right") for fold in folds)
    return totals, [slice(int(first) - 1, int(last)) for first, last in ends]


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
    coverage[np.isnan(bounds[0::2, 0])] = np.nan
    changes = np.abs(np.diff(series.values[: folds[0].start]))
    return {
        "mae": mae,
        "rmse": np.sqrt(np.mean(errors**2)),
        "mase": _ratio(mae, changes.sum() / max(len(changes), 1)),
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
