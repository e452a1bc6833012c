"""The options checked and the data read: all that can be refused before the slow part starts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from periodfit.api import groups
from periodfit.api.keywords import paths
from periodfit.api.models import Models
from periodfit.api.sources import Source, read_all
from periodfit.core.errors import PeriodfitError, UsageError
from periodfit.core.options import build, declared, given
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.forecaster import train
from periodfit.forecast.options import BacktestOptions, Levels
from periodfit.forecast.recipe import recipes
from periodfit.forecast.results import Request
from periodfit.reading.options import TrainingOptions
from periodfit.reading.series import Series

if TYPE_CHECKING:
    from periodfit.forecast.backtest import Backtest


class Training:
    def __init__(self, data: Source, models: Sequence[str], keywords: Mapping[str, Any]) -> None:
        keywords = given(keywords, *groups.FITTING)
        self.recipes = recipes(models, keywords)
        self.workers = build(Workers, keywords)
        self.reading = build(TrainingOptions, keywords)
        inputs = [name for name, option in declared(*groups.FITTING).items() if option.file == "input"]
        self.sources = paths(data, *map(keywords.get, inputs))
        self.series = read_all(data, self.reading)
        if self.workers.scheduler and None in self.series:
            raise UsageError("--scheduler shares out the series of a batch: name their column with --id")
        self.usable = {id: series for id, series in self.series.items() if isinstance(series, Series)}

    def rehearse(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Refuse a forecast that no series could give. Returns its keywords, with `at` already read."""
        if not self.usable:
            return dict(keywords)
        request = Request.of(keywords, self.reading)
        if option := request.drawing_option:
            self.recipes[0].entry.require_causal(option)
        errors = []
        for id, series in self.usable.items():
            try:
                future = request.plan(series.timeline, None, id)
                if request.digest.total is not None and len(future.stamps):
                    from periodfit.forecast.answers import whole_bins

                    whole_bins(series.timeline, future.stamps.sort_values(), request.digest.total)
            except PeriodfitError as error:
                errors.append(error)
            else:
                return {**keywords, "at": request.when.at}
        raise errors[0]

    def fit(self, progress: Progress) -> Models:
        failures: dict[str, str] = {}
        forecasters = dict(
            self.workers.each(partial(train, self.recipes[0]), self.series, progress, failures)
        )
        return Models(forecasters, self.reading, self.workers, self.usable, failures, self.sources)

    def backtest(self, keywords: Mapping[str, Any], progress: Progress) -> dict[Id, Backtest]:
        from periodfit.forecast.backtest import Plan, backtest

        plan = Plan(self.recipes, build(BacktestOptions, keywords), build(Levels, keywords))
        return dict(self.workers.each(partial(backtest, plan), self.series, progress))
