"""One series' fitted model with its calendar, and the rules that hold whatever the model is."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, cast

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import DataError, PeriodfitWarning
from periodfit.core.findings import Findings
from periodfit.core.lines import Line
from periodfit.core.observations import Observations
from periodfit.core.plain import decoded, plain, require
from periodfit.core.protocol import CausalModel, Model, Prediction, Progress
from periodfit.core.settings import Settings
from periodfit.core.threads import one_thread
from periodfit.forecast import registry
from periodfit.forecast.batch import Id
from periodfit.forecast.feed import Feed
from periodfit.forecast.id_types import FROM_TEXT, id_type_of
from periodfit.forecast.limits import Limits
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.spacing import step_of
from periodfit.reading.series import Series, count_of
from periodfit.timeline import clock
from periodfit.timeline.timeline import Regressors, Timeline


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
    settings: Settings = Settings()
    """As fitted. A loaded model needs none."""
    id_type: str = "text"
    feed: Feed = Feed()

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
        unfamiliar = ~self.timeline.familiar(stamps)
        if unfamiliar.any():
            _widen(prediction, unfamiliar, probabilities, self.weekly_swing)
        return prediction

    @property
    def is_causal(self) -> bool:
        return hasattr(self.model, "taking_in")

    def causal(self, task: str) -> CausalModel:
        self.entry.require_causal(task)
        if not self.is_causal:
            raise DataError(
                f"{self.name}: was saved in an earlier format, too old for {task}: fit again with --save"
            )
        return cast(CausalModel, self.model)

    def draw(self, stamps: pd.Index, regressors: Regressors, count: int, rng: np.random.Generator) -> Floats:
        """Paths × times."""
        with one_thread():
            paths = self.causal("--paths").draw(self.timeline.times(stamps, regressors), count, rng)
        if not np.isfinite(paths).all():
            raise DataError(f"{self.name}: the paths are not finite: try a shorter --horizon")
        unfamiliar = ~self.timeline.familiar(stamps)
        paths[:, unfamiliar] += self.weekly_swing * rng.standard_normal((count, 1))
        return self.limits.clip(paths)

    def findings(self, series: Series | None = None) -> Findings:
        """With the fitted rows, the outliers outside episodes are counted among those."""
        if not self.is_causal:
            return Findings()
        with one_thread():
            findings = cast(CausalModel, self.model).findings()
        if series is None:
            return findings
        return replace(findings, set_aside=int(self.lone_outliers(series, findings).sum()))

    def kept_rows(self) -> Series | None:
        """The recent rows that a causal model holds, unless it holds them less some effects."""
        if not self.is_causal or self.timeline.reading.regressors or self.findings().effects:
            return None
        with one_thread():
            kept = cast(CausalModel, self.model).foresight()
        timeline = self.timeline
        if kept.on_wall:
            ticks = np.round((kept.times + timeline.axis.origin) * clock.DAY).astype(np.int64)
            stamps: pd.Index = clock.from_wall(ticks, timeline.zone)
        else:
            stamps = timeline.stamps_at(kept.times)
        return Series(self.name, stamps, kept.values, timeline)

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

    def lines(self) -> list[Line]:
        return self.model.lines() or []

    def main_period(self) -> float | None:
        lines = self.lines()
        return lines[0].period if lines else None

    def state(self) -> dict[str, Any]:
        entry, limits = self.entry, self.limits
        small = Saved(
            entry.name,
            entry.solver,
            limits.state(),
            self.weekly_swing,
            {},
            {},
            limits.are_stated,
            self.id_type,
            self.feed,
        )
        return plain(small) | {"timeline": self.timeline.state(), "state": self.model.state()}

    @classmethod
    def restore(cls, state: dict[str, Any], name: str) -> Forecaster:
        saved = decoded(Saved, state)
        entry, timeline = registry.find(saved.model, saved.solver), Timeline.restore(saved.timeline)
        if saved.feed.last_bin:
            kinds = {name: isinstance(value, str) for name, value in saved.feed.last_bin.regressors.items()}
            expected = {name: name in timeline.reading.categories for name in timeline.reading.regressors}
            require(kinds == expected, "feed", "a bin with the model's regressors")
        return cls(
            entry,
            entry.load().restore(saved.state),
            timeline,
            replace(Limits.stated(saved.limits), are_stated=saved.limits_stated),
            saved.weekly_swing,
            name,
            id_type=saved.id_type,
            feed=saved.feed,
        )


@dataclass(frozen=True)
class Saved:
    """A series' object in the model file."""

    model: str
    solver: str | None
    limits: tuple[float | None, float | None]
    weekly_swing: float
    timeline: dict[str, Any]
    state: dict[str, Any]
    limits_stated: bool = False
    id_type: str = "text"
    feed: Feed = Feed()

    def validate(self) -> None:
        require(self.id_type in FROM_TEXT, "id_type", "a type of id")


def train(recipe: Recipe, id: Id, series: Series, progress: Progress) -> Forecaster:
    settings, module = recipe.settings(series.timeline), recipe.entry.load_for_fit()
    observations = series.observations()
    try:
        with one_thread():
            model = module.fit(observations, settings, progress)
    except DataError as error:
        # Models see only arrays, so their messages cannot name the file.
        raise DataError(f"{series.name}: {error}") from error
    return Forecaster(
        recipe.entry,
        model,
        series.timeline,
        limits=_limits(recipe, series, model),
        weekly_swing=_weekly_swing(observations),
        name=series.name,
        settings=settings,
        id_type=id_type_of([series]),
        feed=Feed(series.last_bin),
    )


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


def _widen(prediction: Prediction, rows: Mask, probabilities: Sequence[float], doubt: float) -> None:
    center = prediction.center[rows]
    for quantile, probability in zip(prediction.quantiles, probabilities, strict=True):
        score = NormalDist().inv_cdf(probability)
        quantile[rows] = center + np.sign(score) * np.hypot(quantile[rows] - center, score * doubt)
