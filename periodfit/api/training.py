"""The options checked and the data read: all that can be refused before the slow part starts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from periodfit.api import keywords
from periodfit.api.fitted import Fitted
from periodfit.api.keywords import Fitting, Source
from periodfit.core.errors import PeriodfitError
from periodfit.core.protocol import Progress
from periodfit.forecast.backtest import Backtest, Plan, backtest
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import train
from periodfit.forecast.recipe import recipes
from periodfit.forecast.registry import DEFAULT_ORIGINS
from periodfit.reading.future import plan_future
from periodfit.reading.series import Series


class Training:
    def __init__(self, data: Source, models: Sequence[str], options: Mapping[str, Any]) -> None:
        options = keywords.given(options, Fitting)
        self.recipes = recipes(models, options)
        self.workers = keywords.workers(options)
        self.reading = keywords.read_options(options)
        self.sources = keywords.paths(data)
        self.series = keywords.read_all(data, self.reading)
        self.usable = {id: series for id, series in self.series.items() if isinstance(series, Series)}

    def rehearse(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Refuse a forecast that no series could give. Returns its options, with `at` already read."""
        if not self.usable:
            return dict(options)
        request = keywords.request(options, self.reading.id)
        errors = []
        for id, series in self.usable.items():
            try:
                plan_future(series.timeline, request.when, id=id)
            except PeriodfitError as error:
                errors.append(error)
            else:
                return {**options, "at": request.when.at}
        raise errors[0]

    def fit(self, progress: Progress) -> Fitted:
        failures: dict[str, str] = {}
        forecasters = dict(
            self.workers.each(partial(train, self.recipes[0]), self.series, progress, failures)
        )
        return Fitted(forecasters, self.reading, self.workers, self.usable, failures, self.sources)

    def backtest(
        self,
        progress: Progress,
        horizon: Any = None,
        origins: int = DEFAULT_ORIGINS,
        level: float | Sequence[float] | None = None,
    ) -> dict[Id, Backtest]:
        task = partial(backtest, Plan(self.recipes, horizon, origins, keywords.levels(level)))
        return dict(self.workers.each(task, self.series, progress))
