"""Fitted models after the new rows of their feed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from periodfit.api.keywords import paths
from periodfit.api.later import later_rows, reading_of
from periodfit.api.models import Models
from periodfit.api.planning import with_sums
from periodfit.api.sources import Source
from periodfit.core.errors import DataError, UsageError
from periodfit.core.options import flag
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.feed import Feed, merged
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.pooling import shared_events
from periodfit.forecast.update import FEWEST_TIMES, Updated, UpdateJob, recipe_of, update
from periodfit.reading.events import read_events
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Coverage, Series
from periodfit.reading.time_arguments import time_ranges
from periodfit.timeline.spans import overlapping


def updated(
    models: Models, data: Source, keywords: Mapping[str, Any], progress: Progress = silent
) -> tuple[Models, dict[Id, Series]]:
    """The same models if nothing was new, and each series' new rows. One that fails stays as it was."""
    models.first.causal("update")
    reading, fitted = reading_of(models, keywords), models.reading
    for name in ("resample", "aggregate"):
        if str(getattr(reading, name)) != str(getattr(fitted, name)):
            raise UsageError(f"{flag(name)} is that of the fit, and only a new fit can change it")
    models, excluded = models.with_events(keywords.get("events")), reading.exclude[len(fitted.exclude) :]
    found = later_rows(models, data, reading)
    found |= _without_rows(models, found, bool(excluded))
    jobs: dict[Id, UpdateJob | DataError] = {}
    for id, series in found.items():
        if isinstance(series, DataError):
            jobs[id] = series
        elif id in models.forecasters:
            jobs[id] = UpdateJob(models.forecasters[id], series, excluded)
        else:
            jobs[id] = UpdateJob(_stand_in(models, id, series, keywords), series, excluded, is_waiting=True)
    results = dict(models.workers.each(partial(update, reading), jobs, progress))
    rows = {id: result.rows for id, result in results.items()}
    if not excluded and not any(result.has_changed for result in results.values()):
        return models, rows
    forecasters = {
        **models.forecasters,
        **{id: one.forecaster for id, one in results.items() if one.forecaster},
    }
    history = {id: _history(models, id, results.get(id), reading) for id in forecasters if models.history}
    if models.first.sums:
        held = {id: one.rows for id, one in forecasters.items()}
        forecasters, sums = with_sums(forecasters, held, recipe_of(models.first), models.workers)
        history |= {id: merged(history.get(id, one), one) for id, one in sums.items() if history}
    waiting = {**models.waiting, **{id: result.feed for id, result in results.items()}}
    return replace(
        models,
        forecasters=forecasters,
        waiting={id: feed for id, feed in waiting.items() if id not in forecasters},
        reading=replace(fitted, exclude=reading.exclude),
        history=history,
        sources=list(dict.fromkeys([*models.sources, *paths(data)])),
    ), rows


def _stand_in(models: Models, id: Id, series: Series, keywords: Mapping[str, Any]) -> Forecaster:
    """Return the first forecaster with the feed of a series that has none, and the events that all share."""
    like, events = models.first, shared_events([one.timeline for one in models.parts.values()])
    reading = replace(like.timeline.reading, events=events, fill_codes={}, holiday_days=None)
    timeline = replace(like.timeline, reading=reading)
    if keywords.get("events") is not None:
        timeline = timeline.with_events(read_events(keywords["events"], models.reading).spans(timeline, id))
    feed = models.waiting.get(id) or replace(Feed.empty(like.rows), refit_at=FEWEST_TIMES)
    return replace(
        like, timeline=timeline, feed=feed, name=series.name, sums=series.sums if like.sums else ()
    )


def _without_rows(models: Models, found: Mapping[Id, Series | DataError], every: bool) -> dict[Id, Series]:
    """In a log, an id without rows had no events while the others had. An exclusion is for `every` id."""
    if (other := next((one for one in found.values() if isinstance(one, Series)), None)) is None:
        return {}
    empty = replace(
        other.only(slice(0)), coverage=Coverage.of(other.coverage.ends if other.coverage else other.stamps)
    )
    return {
        id: replace(empty, name=f"series {id!r}", notes=())
        for id, forecaster in models.parts.items()
        if id not in found and (every or forecaster.timeline.reading.pooled)
    }


def _history(models: Models, id: Id, result: Updated | None, reading: ReadOptions) -> Series:
    """Return all the rows that a model in memory has seen."""
    if not (result and result.forecaster):
        return models.history[id]
    timeline, past = result.forecaster.timeline, models.history.get(id, result.feed.rows)
    rows = merged(past, result.rows)
    excluded = overlapping(
        time_ranges(timeline.last, reading.exclude, timeline.reading.date_order), rows.stamps
    )
    rows = merged(rows.only(~excluded & (rows.stamps <= timeline.last)), result.forecaster.rows)
    return replace(rows, name=past.name, label=past.label)
