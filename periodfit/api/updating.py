"""Fitted models after the new rows of their feed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from periodfit.api.keywords import paths
from periodfit.api.models import Models
from periodfit.api.pairing import Pair, paired
from periodfit.api.sources import Source
from periodfit.core.errors import DataError, UsageError
from periodfit.core.options import build, flag
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.feed import followed_by
from periodfit.forecast.update import update
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Coverage, Series


def updated(
    models: Models, data: Source, keywords: Mapping[str, Any], progress: Progress = silent
) -> tuple[Models, dict[Id, Series]]:
    """The same models if nothing was new, and each series' new rows. One that fails stays as it was."""
    models.first.causal("update")
    reading = _reading(models, keywords)
    items = paired(models, data, reading)
    items |= _without_events(models, items)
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
    return reading


def _without_events(models: Models, pairs: Mapping[Id, Pair | DataError]) -> dict[Id, Pair]:
    """In a log, an id without rows had no events while the others had."""
    other = next((pair[1] for pair in pairs.values() if isinstance(pair, tuple)), None)
    if other is None or other.coverage is None:
        return {}
    empty = replace(other.only(slice(0)), coverage=Coverage.of(other.coverage.ends))
    return {
        id: (forecaster, replace(empty, name=f"series {id!r}"))
        for id, forecaster in models.forecasters.items()
        if id not in pairs and forecaster.timeline.reading.pooled
    }


def _extended(past: Series, rows: Series | None) -> Series:
    if not rows:
        return past
    if rows.stamps[0] == past.stamps[-1]:
        past = past.only(slice(-1))
    whole = replace(followed_by(past, rows), notes=(), held_out=None)
    return (
        whole if whole.stamps.is_monotonic_increasing else whole.only(np.argsort(whole.stamps, kind="stable"))
    )
