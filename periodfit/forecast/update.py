"""A forecaster after the new rows of its feed."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from periodfit.core.errors import PeriodfitWarning
from periodfit.core.grid import LOGGER_JITTER
from periodfit.core.protocol import Progress
from periodfit.core.threads import one_thread
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.spacing import step_of
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series, count_of
from periodfit.timeline import clock
from periodfit.timeline.grid import Grid
from periodfit.timeline.timeline import Timeline

LATEST = 15
"""The rows by which a change of the feed's schedule is judged."""


@dataclass(frozen=True)
class Updated:
    forecaster: Forecaster
    rows: Series
    """Those that were taken in."""


def update(options: ReadOptions, id: Id, item: tuple[Forecaster, Series], progress: Progress) -> Updated:
    forecaster, series = item
    rows, feed = forecaster.feed.new_rows(series, forecaster.timeline, options)
    if not len(rows):
        return Updated(forecaster if feed is forecaster.feed else replace(forecaster, feed=feed), rows)
    with one_thread():
        model = forecaster.causal("update").taking_in(rows.observations())
        if model.is_stale():
            _ask_for_refit(rows, "its recent rows no longer follow the model's cycles")
    if (change := _schedule_change(rows)) is not None:
        _ask_for_refit(rows, change)
    timeline, limits = _moved_on(forecaster.timeline, rows.stamps), forecaster.limits.admitting(rows.values)
    forecaster = replace(forecaster, model=model, timeline=timeline, limits=limits, feed=feed)
    return Updated(forecaster, replace(rows, timeline=timeline))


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
    if (last := stamps[-1]) <= timeline.last:
        return timeline
    grid, cadence = Grid(timeline.cadence, timeline.dated, timeline.zone), timeline.cadence
    end = grid.coordinate(last)
    cadence = replace(cadence, length=cadence.length + end - grid.coordinate(timeline.last))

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
