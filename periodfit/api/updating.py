"""Fitted models after the new rows of their feed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from periodfit.api.keywords import paths
from periodfit.api.models import Models
from periodfit.api.sources import Source, read_all
from periodfit.core.errors import DataError, UsageError
from periodfit.core.options import build, flag
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.feed import followed_by
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.update import update
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series


def updated(
    models: Models, data: Source, keywords: Mapping[str, Any], progress: Progress = silent
) -> tuple[Models, dict[Id, Series]]:
    """The same models if nothing was new, and each series' new rows. One that fails stays as it was."""
    models.first.causal("update")
    reading = _reading(models, keywords)
    found = read_all(data, reading, like=models.first.timeline)
    items = _paired(models.forecasters, found, reading)
    results = dict(models.workers.each(partial(update, reading), items, progress))
    rows = {id: result.rows for id, result in results.items()}
    if not any(
        len(result.rows) or result.forecaster.feed != models.forecasters[id].feed
        for id, result in results.items()
    ):
        return models, rows
    return replace(
        models,
        forecasters={**models.forecasters, **{id: result.forecaster for id, result in results.items()}},
        history={id: _extended(past, rows.get(id)) for id, past in models.history.items()},
        sources=list(dict.fromkeys([*models.sources, *paths(data)])),
    ), rows


def _reading(models: Models, keywords: Mapping[str, Any]) -> ReadOptions:
    fitted, reading = models.reading, build(ReadOptions, keywords, models.reading)
    for name in ("resample", "aggregate"):
        if str(getattr(reading, name)) != str(getattr(fitted, name)):
            raise UsageError(f"{flag(name)} is that of the fit, and only a new fit can change it")
    if reading.is_batch and None in models.forecasters:
        raise UsageError("--id, or several --value, needs a model that was fitted with them")
    return reading


def _paired(
    forecasters: Mapping[Id, Forecaster], found: Mapping[Id, Series | DataError], reading: ReadOptions
) -> dict[Id, tuple[Forecaster, Series] | DataError]:
    items: dict[Id, tuple[Forecaster, Series] | DataError] = {}
    for id, series in found.items():
        if isinstance(series, DataError):
            items[id] = series
        elif id in forecasters:
            items[id] = forecasters[id], series
        else:
            items[id] = DataError(f"{series.name}: the model has no such series: fit again to add it")
    other = next((series for series in found.values() if isinstance(series, Series)), None)
    for id, forecaster in forecasters.items():
        if id in found:
            continue
        if other and forecaster.timeline.reading.pooled:
            # In a log, an id without rows had no events.
            items[id] = forecaster, replace(other.only(slice(0)), name=f"series {id!r}")
        elif reading.max_age is not None:
            items[id] = DataError("it has no rows at all, so none within --max-age")
    return items


def _extended(past: Series, rows: Series | None) -> Series:
    if not rows:
        return past
    if rows.stamps[0] == past.stamps[-1]:
        past = past.only(slice(-1))
    whole = replace(followed_by(past, rows), notes=(), held_out=None)
    return (
        whole if whole.stamps.is_monotonic_increasing else whole.only(np.argsort(whole.stamps, kind="stable"))
    )
