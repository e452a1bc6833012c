"""The API's keywords, grouped as the options are, and their conversion into each layer's own settings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from difflib import get_close_matches
from typing import Any, TypedDict

import pandas as pd

from periodfit.core.errors import DataError, UsageError
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.results import DEFAULT_LEVELS, Levels, Request
from periodfit.output.files import PathLike
from periodfit.reading.at import read_at
from periodfit.reading.options import ReadOptions, When
from periodfit.reading.read import read_batch, read_series
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Timeline

Source = PathLike | pd.DataFrame | pd.Series
Column = str | int
Duration = str | float | timedelta
Instant = str | float | date


class Reading(TypedDict, total=False):
    time: Column
    value: Column
    error: Column
    id: Column
    decimal: str
    time_format: str
    time_unit: str
    timezone: str
    train_until: Instant
    resample: Duration
    max_age: Duration
    regressor: str | Sequence[str]


class Fitting(Reading, total=False):
    solver: str
    window: float
    device: str
    seed: int
    period: Duration | Sequence[Duration]
    min_period: Duration
    max_period: Duration
    holidays: str
    layers: int | Sequence[int]
    steps: int
    batch_size: int
    rate: float
    optimizer: str
    start: str
    penalty: str
    snake_a: float
    learn_a: bool
    lookback: int
    jobs: int
    scheduler: str


class Forecasting(TypedDict, total=False):
    horizon: int | Duration
    from_: Instant
    until: Instant
    step: Duration
    at: Source | Iterable[Instant]
    level: float | Sequence[float]
    components: bool


REPEATABLE = ("period", "regressor", "layers", "level")


def given(options: Mapping[str, Any], group: type) -> dict[str, Any]:
    """The options that are set, with one value of a repeatable option made a tuple like several."""
    for name in options.keys() - group.__annotations__.keys():
        close = get_close_matches(name, group.__annotations__, n=1)
        hint = f": did you mean {close[0]!r}?" if close else ""
        if name in Forecasting.__annotations__:
            hint = ": it belongs to .forecast()"
        raise TypeError(f"unexpected keyword {name!r}{hint}")
    present = {name: value for name, value in options.items() if value is not None}
    lists = {name: several(present.pop(name)) for name in REPEATABLE if name in present}
    return present | {name: values for name, values in lists.items() if values}


def several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def read_options(options: Mapping[str, Any], defaults: ReadOptions | None = None) -> ReadOptions:
    renamed = {"regressors" if name == "regressor" else name: value for name, value in options.items()}
    defaults = defaults or ReadOptions()
    return replace(defaults, **{name: value for name, value in renamed.items() if name in vars(defaults)})


def workers(options: Mapping[str, Any]) -> Workers:
    if "scheduler" in options and "id" not in options:
        raise UsageError("--scheduler shares out the series of a batch: name their column with --id")
    return Workers(options.get("jobs", 1), options.get("scheduler"))


def levels(level: float | Sequence[float] | None) -> Levels:
    return Levels(tuple(dict.fromkeys(map(float, DEFAULT_LEVELS if level is None else several(level)))))


def read_all(
    data: Source, options: ReadOptions, like: Timeline | None = None
) -> dict[Id, Series | DataError]:
    if options.id is None:
        return {None: read_series(data, options, like)}
    return dict(read_batch(data, options, like).items())


def paths(*sources: Any) -> list[PathLike]:
    """The sources that are files, which no output may overwrite."""
    return [source for source in sources if isinstance(source, str | os.PathLike)]


def request(options: Mapping[str, Any], id_column: Column | None) -> Request:
    options = given(options, Forecasting)
    at = read_at(options["at"], id_column) if "at" in options else None
    when = When(options.get("horizon"), options.get("from_"), options.get("until"), options.get("step"), at)
    return Request(when, levels(options.get("level")), bool(options.get("components")))
