"""The warning that a saved model has missed much of what came since its last row."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from periodfit.core.errors import PeriodfitError, PeriodfitWarning
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.results import Request
from periodfit.forecast.spacing import elapsed_at, step_of
from periodfit.reading.series import count_of
from periodfit.reading.time_arguments import now
from periodfit.timeline.timeline import Timeline

OLD_DAYS, OLD_STEPS = 14, 12
"""A weekly refit is never old, nor are monthly figures that are published late."""


def warn_if_old(forecasters: Mapping[Id, Forecaster], request: Request) -> None:
    """Only a forecast that skips time which has already gone by has missed anything."""
    if request.when.start is None and request.when.at is None:
        return
    timelines = {
        id: forecaster.timeline for id, forecaster in forecasters.items() if forecaster.timeline.dated
    }
    old = [id for id, timeline in timelines.items() if is_old(timeline, now(timeline.zone))]
    if not old:
        return
    forecaster, timeline = forecasters[old[0]], timelines[old[0]]
    with suppress(PeriodfitError):  # The forecast itself will say what is wrong.
        stamps = request.plan(timeline, forecaster.main_period(), old[0]).stamps
        if len(stamps) and is_old(timeline, stamps.min()):
            age = count_of(int(_days(timeline, now(timeline.zone))), "day")
            whose = (
                "its" if old == [None] else f"{len(old):,} series, such as {old[0]!r}, are stale: that one's"
            )
            remedy = "run periodfit update, or fit again" if forecaster.is_causal else "fit again"
            message = f"{forecaster.name}: {whose} last row is {age} old: {remedy}"
            warnings.warn(message, PeriodfitWarning, stacklevel=2)


def is_old(timeline: Timeline, time: pd.Timestamp) -> bool:
    days = OLD_DAYS / (timeline.axis.days_per_unit or math.inf)
    return _days(timeline, time) > max(days, OLD_STEPS * step_of(timeline))


def _days(timeline: Timeline, time: pd.Timestamp) -> float:
    return elapsed_at(timeline, time) - elapsed_at(timeline, timeline.last)
