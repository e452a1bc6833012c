"""One series' fitted model with its calendar, and the rules that hold whatever the model is."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import DataError, PeriodfitWarning
from periodfit.core.findings import Findings
from periodfit.core.lines import Line
from periodfit.core.normal import normal_quantiles
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import decoded, plain, require
from periodfit.core.protocol import CausalModel, Model, Prediction, Progress, Shared
from periodfit.core.settings import Settings
from periodfit.core.threads import one_thread
from periodfit.forecast import registry
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.feed import Feed
from periodfit.forecast.id_types import FROM_TEXT, id_type_of
from periodfit.forecast.limits import Limits
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.saved_feed import SavedFeed
from periodfit.forecast.spacing import step_of
from periodfit.reading.series import Series, count_of
from periodfit.timeline.timeline import Regressors, Timeline

MOST_ROWS = 30_000
"""Those that a model holds, however many share a time step."""
SAVED_SETTINGS = ("periods", "min_period", "max_period", "trend")
"""Those of the default model, with which an update fits a series that the model lacks."""


@dataclass(frozen=True)
class Forecaster:
    entry: registry.Entry
    model: Model
    timeline: Timeline
    limits: Limits
    weekly_swing: float
    """How far the series moves within a typical week: the doubt about an hour or weekday never observed."""
    name: str
    """What messages call the series."""
    feed: Feed
    settings: Settings = Settings()
    id_type: str = "text"
    sums: tuple[str, ...] = ()
    """With --rollup, the ids of the sums that it is a part of, from the whole down."""
    resolved_period: float | None = None
    """Of the default model's largest line, where this is another model of irregular rows."""

    @property
    def value_name(self) -> str:
        return self.timeline.reading.value_name

    def predict(
        self,
        stamps: pd.Index,
        regressors: Regressors,
        probabilities: Sequence[float] = (),
        parts: bool = False,
    ) -> Prediction:
        return self.limits.applied(self.predict_unlimited(stamps, regressors, probabilities, parts))

    def predict_unlimited(
        self,
        stamps: pd.Index,
        regressors: Regressors,
        probabilities: Sequence[float],
        parts: bool = False,
    ) -> Prediction:
        with one_thread():
            prediction = self.model.predict(self.timeline.times(stamps, regressors), probabilities, parts)
        if not (np.isfinite(prediction.center).all() and np.isfinite(prediction.quantiles).all()):
            raise DataError(
                f"{self.name}: the {self.entry.name} forecast is not finite: "
                "try a shorter --horizon or another --model"
            )
        if parts and not prediction.parts:
            prediction.parts["model"] = prediction.center
        return self._widened(prediction, stamps, normal_quantiles(probabilities).reshape(-1, 1))

    def _widened(self, prediction: Prediction, stamps: pd.Index, scores: Floats) -> Prediction:
        """Return it with wider quantiles at the hours and weekdays that were never observed."""
        if (unfamiliar := ~self.timeline.familiar(stamps)).any():
            center, doubt = prediction.center, scores * self.weekly_swing
            wide = center + np.sign(scores) * np.hypot(prediction.quantiles - center, doubt)
            return replace(prediction, quantiles=np.where(unfamiliar, wide, prediction.quantiles))
        return prediction

    @property
    def is_causal(self) -> bool:
        return hasattr(self.model, "taking_in")

    @property
    def is_pooled(self) -> bool:
        """Whether it has borrowed from its group."""
        return getattr(self.model, "borrowed", None) is not None

    def causal(self, task: str) -> CausalModel:
        self.entry.require_causal(task)
        if not self.is_causal:
            raise DataError(
                f"{self.name}: was saved in an earlier format, too old for {task}: fit again with --save"
            )
        return cast(CausalModel, self.model)

    def draws(
        self,
        stamps: pd.Index,
        regressors: Regressors,
        counts: Iterable[int],
        rng: np.random.Generator,
        shared: Shared | None = None,
    ) -> Iterator[Floats]:
        """For each count, so many paths × times. They have the quantiles of `predict`."""
        draws = self.causal("--paths").draws(self.timeline.times(stamps, regressors), counts, rng, shared)
        while True:
            with one_thread():
                if not (drawn := next(draws, None)):
                    return
            scores, paths = drawn
            if not np.isfinite(paths.quantiles).all():
                raise DataError(f"{self.name}: the paths are not finite: try a shorter --horizon")
            yield self.limits.clip(self._widened(paths, stamps, scores).quantiles)

    @property
    def rows(self) -> Series:
        """The recent rows that the model holds. Only the default model holds any."""
        return replace(self.feed.rows, name=self.name, timeline=self.timeline, notes=())

    def holding(self, rows: Series) -> Forecaster:
        """Return it with these rows in place of those that it holds. It keeps only the most recent."""
        rows, model = replace(rows, timeline=self.timeline), self.causal("update")
        observations = rows.observations()
        held = model.holds(observations.times)
        if len(self.rows):
            model = model.without(self.rows.observations().times)
        # The model is last given just the rows that it keeps, so that a saved one is restored to the bit.
        while True:
            if not held.all():
                rows = rows.only(held)
                observations = rows.observations()
            with one_thread():
                model = model.taking_in(observations)
            if (held := model.holds(observations.times, MOST_ROWS)).all():
                return replace(self, model=model, feed=replace(self.feed, rows=rows))

    def findings(self, series: Series | None = None) -> Findings:
        """With the fitted rows, the outliers outside episodes are counted among those."""
        if not self.is_causal:
            return Findings()
        with one_thread():
            findings = cast(CausalModel, self.model).findings()
        if series is None:
            return findings
        return replace(findings, set_aside=int(self.lone_outliers(series, findings).sum()))

    def lone_outliers(self, series: Series, findings: Findings) -> Mask:
        aside = self.set_aside(series)
        times, slack = self.timeline.times(series.stamps[aside]).elapsed, step_of(self.timeline) / 2
        spans = [(change.start, change.end) for change in findings.changes if change.end is not None]
        inside = sum(((start - slack < times) & (times < end + slack) for start, end in spans), 0 * times)
        aside[np.flatnonzero(aside)[inside > 0]] = False
        return aside

    def set_aside(self, series: Series) -> Mask:
        """Which of the fitted rows were taken for outliers, or for an episode."""
        if not self.is_causal:
            return np.zeros(len(series), bool)
        with one_thread():
            return cast(CausalModel, self.model).set_aside(series.observations())

    def main_clock_lead(self, times: Times) -> Floats:
        return (
            cast(CausalModel, self.model).main_clock_lead(times) if self.is_causal else np.zeros(len(times))
        )

    def lines(self) -> list[Line]:
        return self.model.lines() or []

    def main_period(self) -> float | None:
        """Return the period that the future of irregular rows must resolve, whatever the model."""
        lines = self.lines() if self.entry.is_causal else []
        return lines[0].period if lines else self.resolved_period

    def state(self) -> dict[str, Any]:
        """What follows from the rows that it holds is left out."""
        entry, limits, model = self.entry, self.limits, self.model
        if len(self.rows):
            model = self.causal("--save").without(self.rows.observations().times)
        saved = Saved(
            entry.name,
            entry.solver,
            limits.state(),
            self.weekly_swing,
            {},
            {},
            SavedFeed.of(self.feed),
            limits.are_stated,
            self.id_type,
            {name: getattr(self.settings, name) for name in SAVED_SETTINGS},
            self.sums,
            self.resolved_period,
        )
        return plain(saved) | {"timeline": self.timeline.state(), "state": model.state()}

    @classmethod
    def restore(cls, state: dict[str, Any], name: str) -> Forecaster:
        saved = decoded(Saved, state)
        entry, timeline = registry.find(saved.model, saved.solver), Timeline.restore(saved.timeline)
        feed, model = saved.feed.restored(name, timeline), entry.load().restore(saved.state)
        if len(feed.rows):
            with one_thread():
                model = model.taking_in(feed.rows.observations())
        limits = replace(Limits.stated(saved.limits), are_stated=saved.limits_stated)
        settings = decoded(Settings, saved.settings)
        kept = {name: getattr(saved, name) for name in ("id_type", "sums", "resolved_period")}
        return cls(entry, model, timeline, limits, saved.weekly_swing, name, feed, settings, **kept)


@dataclass(frozen=True)
class Saved:
    """A series' object in the model file."""

    model: str
    solver: str | None
    limits: tuple[float | None, float | None]
    weekly_swing: float
    timeline: dict[str, Any]
    state: dict[str, Any]
    feed: SavedFeed
    limits_stated: bool = False
    id_type: str = "text"
    settings: dict[str, Any] = field(default_factory=dict)
    sums: tuple[str, ...] = ()
    resolved_period: float | None = None

    def validate(self) -> None:
        require(self.resolved_period is None or self.resolved_period > 0, "resolved_period", "positive")
        require(self.id_type in FROM_TEXT, "id_type", "a type of id")


def train(recipe: Recipe, id: Id, series: Series, progress: Progress) -> Forecaster:
    settings, module = recipe.settings(series.timeline), recipe.entry.load_for_fit()
    observations = series.observations()
    group = {"group": recipe.groups.of(series.timeline)} if recipe.groups else {}
    try:
        with one_thread():
            model = module.fit(observations, settings, progress, **group)
    except DataError as error:
        # Models see only arrays, so their messages cannot name the file.
        raise DataError(f"{series.name}: {error}") from error
    forecaster = Forecaster(
        recipe.entry,
        model,
        series.timeline,
        limits=_limits(recipe, series, model),
        weekly_swing=_weekly_swing(observations),
        name=series.name,
        settings=settings,
        id_type=id_type_of([series]),
        feed=Feed.empty(series),
    )
    if not forecaster.is_causal:
        is_regular = series.timeline.cadence.regular
        return forecaster if is_regular else replace(forecaster, resolved_period=_largest_line(observations))
    recent = replace(series.only(slice(-2 * MOST_ROWS, None)), held_out=None)
    held = forecaster.causal("fit").holds(recent.observations().times, MOST_ROWS)
    return forecaster.holding(recent.only(held))


def _largest_line(observations: Observations) -> float | None:
    from periodfit.sine.detect.detection import detect

    with one_thread():
        return next((line.period for line in detect(observations, Settings(), silent).lines), None)


def _limits(recipe: Recipe, series: Series, model: Model) -> Limits:
    if recipe.limits is None:
        return Limits.found(series.values, model.lines() or [], series.value_name)
    if outside := int(recipe.limits.excludes(series.values).sum()):
        message = f"{series.name}: has {count_of(outside, 'row')} outside --bounds, fitted like the rest"
        warnings.warn(message, PeriodfitWarning, stacklevel=2)
    return recipe.limits


def _weekly_swing(observations: Observations) -> float:
    if not observations.axis.dated:
        return 0.0
    elapsed, values = observations.times.elapsed, observations.values
    starts = np.flatnonzero(np.diff(np.floor((elapsed - elapsed[0]) / 7), prepend=-1))
    swings = np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
    return float(max(np.median(swings), np.abs(np.diff(values)).mean()))
