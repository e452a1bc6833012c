"""A forecaster after the new rows of its feed."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from periodfit.core.errors import DataError, PeriodfitWarning
from periodfit.core.grid import LOGGER_JITTER
from periodfit.core.protocol import Progress
from periodfit.core.threads import one_thread
from periodfit.forecast.batch import Id
from periodfit.forecast.feed import Feed, merged
from periodfit.forecast.forecaster import Forecaster, train
from periodfit.forecast.pooling import Groups
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.spacing import step_of
from periodfit.reading.fill_codes import codes_by_column
from periodfit.reading.last_bin import points
from periodfit.reading.options import ReadOptions
from periodfit.reading.resample import usable
from periodfit.reading.rows import naming
from periodfit.reading.series import Series, count_of
from periodfit.reading.time_arguments import time_ranges
from periodfit.timeline import clock
from periodfit.timeline.grid import Grid
from periodfit.timeline.spans import overlapping
from periodfit.timeline.timeline import Timeline

LATEST = 15
"""The rows by which a change of the feed's schedule is judged."""
FEWEST_TIMES = 2
"""Those that a fit needs. A series that an update adds is fitted anew each time that its rows double."""


@dataclass(frozen=True)
class UpdateJob:
    forecaster: Forecaster
    """For a series that has none yet, that of another with this one's feed."""
    series: Series
    excluded: tuple[object, ...] = ()
    """The spans of --exclude that the model had not been told of."""
    is_waiting: bool = False
    """Whether the series has had too few rows for a fit."""


@dataclass(frozen=True)
class Updated:
    forecaster: Forecaster | None
    """None while the series has too few rows."""
    feed: Feed
    rows: Series
    """Those that were new or had changed."""
    has_changed: bool


def update(options: ReadOptions, id: Id, job: UpdateJob, progress: Progress) -> Updated:
    forecaster, before = job.forecaster, job.forecaster.feed
    timeline = _with_fill_codes(forecaster, job.series, options)
    new = usable(job.series, timeline, options)
    if not before.refit_at:
        new = new.only(np.asarray(new.stamps >= timeline.first))
    excluded = time_ranges(timeline.last, job.excluded, timeline.reading.date_order)
    feed = replace(before, rows=before.rows.only(~overlapping(excluded, before.rows.stamps)))
    feed = feed.joined(new, options)
    rows = replace(feed.rows, name=job.series.name, timeline=timeline, notes=new.notes)
    news = _differing(rows, before.rows)
    if 0 < feed.refit_at <= rows.stamps.nunique():
        forecaster = _fitted(forecaster, id, replace(rows, last_bin=feed.last_bin), progress)
    elif job.is_waiting:
        return Updated(None, feed, news, not feed.equals(before))
    elif len(rows):
        forecaster = _taking_in(replace(forecaster, timeline=timeline), feed, rows, news)
    elif len(before.rows):
        raise DataError(f"{rows.name}: --exclude leaves the model no recent row: fit again")
    has_changed = not forecaster.feed.equals(before) or forecaster.timeline != job.forecaster.timeline
    return Updated(forecaster, forecaster.feed, replace(news, timeline=forecaster.timeline), has_changed)


def _with_fill_codes(forecaster: Forecaster, new: Series, options: ReadOptions) -> Timeline:
    """Return its timeline with the codes that a fit to the old rows and the new would find."""
    timeline, reading = forecaster.timeline, forecaster.timeline.reading
    new = usable(new, timeline, options)
    rows = new if options.totals else merged(forecaster.rows, new)
    with naming(new.name):
        found = codes_by_column(rows.regressors | {reading.value_name: rows.values}, options.missing)
    codes = {name: sorted({*reading.fill_codes.get(name, ()), *each}) for name, each in found.items()}
    return replace(timeline, reading=replace(reading, fill_codes=reading.fill_codes | codes))


def _differing(rows: Series, before: Series) -> Series:
    """Rows that are older than all those held were taken in long ago."""
    own, old = (points(each.stamps) + 1j * each.values for each in (rows, before))
    return rows.only(~np.isin(own, old) & (own.real >= old.real.min(initial=np.inf) if len(old) else True))


def recipe_of(forecaster: Forecaster) -> Recipe:
    """Return that with which another series of its batch is fitted."""
    limits = forecaster.limits if forecaster.limits.are_stated else None
    return Recipe(forecaster.entry, forecaster.settings, {}, limits, Groups.borrowed_by(forecaster))


def _fitted(like: Forecaster, id: Id, rows: Series, progress: Progress) -> Forecaster:
    forecaster = train(recipe_of(like), id, rows.head(len(rows)), progress)
    refit_at = 2 * rows.stamps.nunique() * (len(forecaster.rows) == len(rows))
    feed = replace(forecaster.feed, refit_at=refit_at)
    return replace(forecaster, id_type=like.id_type, feed=feed, sums=like.sums)


def with_rows(forecaster: Forecaster, rows: Series) -> Forecaster:
    """Return it with these rows, which need no reading, in place of those that it holds."""
    return _taking_in(forecaster, forecaster.feed, rows, _differing(rows, forecaster.rows))


def _taking_in(forecaster: Forecaster, feed: Feed, rows: Series, news: Series) -> Forecaster:
    held = forecaster.rows
    forecaster = replace(forecaster, feed=replace(feed, rows=held))
    if rows.equals(held):
        return forecaster
    # A model of an earlier format may lack its last rows.
    if forecaster.timeline.last in held.stamps[-1:] or rows.stamps[-1] > forecaster.timeline.last:
        forecaster = replace(forecaster, timeline=_moved_on(forecaster.timeline, rows.stamps))
    forecaster = forecaster.holding(rows)
    if len(forecaster.rows) < len(rows):
        forecaster = replace(forecaster, feed=replace(forecaster.feed, refit_at=0))
    if not len(news):
        return forecaster
    if not feed.refit_at:
        with one_thread():
            if forecaster.causal("update").is_stale():
                _ask_for_refit(rows, "its recent rows no longer follow the model's cycles")
        if (change := _schedule_change(news)) is not None:
            _ask_for_refit(rows, change)
    return replace(forecaster, limits=forecaster.limits.admitting(news.values))


def _ask_for_refit(rows: Series, reason: str) -> None:
    warnings.warn(f"{rows.name}: {reason}: fit again", PeriodfitWarning, stacklevel=2)


def _schedule_change(rows: Series) -> str | None:
    timeline = rows.timeline
    if unfamiliar := int(np.count_nonzero(~timeline.familiar(rows.stamps))):
        return f"has {count_of(unfamiliar, 'row')} at hours or on weekdays that the forecast leaves out"
    if timeline.cadence.regular and len(rows) >= LATEST:
        latest = np.unique(timeline.times(rows.stamps).elapsed[-LATEST:])
        if latest[-1] - latest[0] < 0.6 * (len(latest) - 1) * step_of(timeline):
            return f"its rows now come more often than {timeline.spacing()}"
    return None


def _moved_on(timeline: Timeline, stamps: pd.Index) -> Timeline:
    if (last := stamps[-1]) == timeline.last:
        return timeline
    if last <= timeline.first:
        raise DataError("--exclude leaves the model a single row: fit again")
    grid, cadence = Grid(timeline.cadence, timeline.dated, timeline.zone), timeline.cadence
    end = grid.coordinate(last)
    cadence = replace(cadence, length=max(cadence.length + end - grid.coordinate(timeline.last), 0))

    def is_off_grid(coordinate: float) -> bool:
        return abs(((coordinate - cadence.anchor) / cadence.step + 0.5) % 1 - 0.5) > LOGGER_JITTER

    # A logger that was restarted goes on at another minute.
    if (
        not cadence.month_day
        and is_off_grid(end)
        and all(is_off_grid(grid.coordinate(t)) for t in stamps[-3:])
    ):
        cadence = replace(cadence, anchor=end)
    precision = timeline.precision and clock.precision_of(stamps, timeline.precision)
    return replace(
        timeline, last=last if timeline.dated else float(last), precision=precision, cadence=cadence
    )
