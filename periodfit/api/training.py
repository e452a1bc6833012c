"""The options checked and the data read: all that can be refused before the slow part starts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from periodfit.api import groups
from periodfit.api.keywords import paths
from periodfit.api.models import Models
from periodfit.api.planning import with_sums
from periodfit.api.sources import Source, read_all
from periodfit.core.errors import DataError, PeriodfitError, UsageError
from periodfit.core.options import build, declared, given
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.forecaster import train
from periodfit.forecast.options import BacktestOptions, Blending, Levels, Pooling, Rollup
from periodfit.forecast.pooling import Groups
from periodfit.forecast.recipe import recipes
from periodfit.forecast.results import Request
from periodfit.forecast.second_opinion import pipeline
from periodfit.forecast.totals import whole_bins
from periodfit.reading.options import TrainingOptions
from periodfit.reading.series import Series

if TYPE_CHECKING:
    from periodfit.forecast.backtest import Backtest


class Training:
    def __init__(self, data: Source, models: Sequence[str], keywords: Mapping[str, Any]) -> None:
        keywords = given(keywords, *groups.PLANNING, Blending)
        self.recipes = recipes(models, keywords)
        self.workers = build(Workers, keywords)
        self.reading = build(TrainingOptions, keywords)
        self._adds_sums = build(Rollup, keywords).rollup
        self._pools = build(Pooling, keywords).pool or self._adds_sums
        if self._pools:
            self._require_batch("--rollup" if self._adds_sums else "--pool")
        self._blending = build(Blending, keywords)
        if self._blending.blend is not None:
            self.recipes[0].entry.require_causal("--blend")
            pipeline(self._blending)
        inputs = [name for name, option in declared(*groups.FITTING).items() if option.file == "input"]
        self.sources = paths(data, *map(keywords.get, inputs))
        self.series = read_all(data, self.reading)
        if self.workers.scheduler and None in self.series:
            raise UsageError("--scheduler shares out the series of a batch: name their column with --id")
        self.usable = {id: series for id, series in self.series.items() if isinstance(series, Series)}
        if self._adds_sums:
            for id in self.usable.keys() & {id for series in self.usable.values() for id in series.sums}:
                raise DataError(f"--rollup: the id {id!r} is that of a sum: leave its rows out")

    def _require_batch(self, option: str) -> None:
        self.recipes[0].entry.require_causal(option)
        if not self.reading.is_batch:
            raise UsageError(f"{option} needs several series: name their column with --id")
        if self.reading.id and self.reading.value[1:]:
            raise UsageError(f"{option} would mix the quantities of several --value: give one for each run")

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
                    whole_bins(series.timeline, future.stamps.sort_values(), request.total_bins)
            except PeriodfitError as error:
                errors.append(error)
            else:
                return {**keywords, "at": request.when.at}
        raise errors[0]

    def fit(self, progress: Progress) -> Models:
        recipe, rows, failures = self.recipes[0], self.usable, dict[str, str]()
        if self._pools:
            recipe = replace(recipe, groups=Groups.fitted(recipe, rows.values()))
        forecasters = dict(self.workers.each(partial(train, recipe), self.series, progress, failures))
        if self._adds_sums:
            forecasters = {id: replace(one, sums=rows[id].sums) for id, one in forecasters.items()}
            forecasters, sums = with_sums(forecasters, rows, recipe, self.workers)
            rows = rows | sums
        return Models(forecasters, self.reading, self.workers, rows, failures, self.sources)

    def backtest(self, keywords: Mapping[str, Any], progress: Progress) -> dict[Id, Backtest]:
        from periodfit.forecast.backtest import Plan, backtest

        plan = Plan(self.recipes, build(BacktestOptions, keywords), build(Levels, keywords), self._blending)
        if self._pools:
            plan = plan.pooled(list(self.usable.values()))
        return dict(self.workers.each(partial(backtest, plan), self.series, progress))
