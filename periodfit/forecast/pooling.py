"""The groups of a batch, whose cycles and effects their members may borrow."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.core.observations import DAYS_PER_YEAR
from periodfit.forecast.batch import silent
from periodfit.forecast.forecaster import Forecaster, train
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.two_way import TwoWayFit
from periodfit.reading.series import Series
from periodfit.sine.model import SineModel
from periodfit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from periodfit.sine.borrowing import Borrowed

RECENT_YEARS = 6
"""Older rows tell of a shape that may no longer hold."""


@dataclass(frozen=True)
class Groups:
    """Series whose rows are months make one group, and all others another."""

    shapes: dict[bool, Borrowed | None]
    """Their frames count from 1970, or from the zero of a numeric time."""

    @classmethod
    def fitted(cls, recipe: Recipe, batch: Iterable[Series]) -> Groups:
        members: dict[bool, list[Series]] = {}
        for series in batch:
            members.setdefault(_is_monthly(series.timeline), []).append(series)
        return cls({kind: _shape(recipe, each) for kind, each in members.items() if len(each) > 1})

    @classmethod
    def borrowed_by(cls, forecaster: Forecaster) -> Groups | None:
        """Return what a saved series has borrowed, for one that joins its batch."""
        if not isinstance(forecaster.model, SineModel) or not (shape := forecaster.model.borrowed):
            return None
        shape = replace(_moved(shape, forecaster.timeline.axis.origin), shares=np.ones(len(shape.shares)))
        return cls({_is_monthly(forecaster.timeline): shape})

    def of(self, timeline: Timeline) -> Borrowed | None:
        shape = self.shapes.get(_is_monthly(timeline))
        return shape and _moved(shape, -timeline.axis.origin)


def _is_monthly(timeline: Timeline) -> bool:
    return timeline.cadence.month_day is not None


def _moved(shape: Borrowed, offset: float) -> Borrowed:
    return replace(shape, frame=replace(shape.frame, centre=shape.frame.centre + offset))


def _shape(recipe: Recipe, members: list[Series]) -> Borrowed | None:
    table = TwoWayFit(members)
    series = like_members(members, "the group", table.stamps, table.typical)
    if (days_per_unit := series.timeline.axis.days_per_unit) is not None:
        years = series.timeline.times(series.stamps).elapsed * days_per_unit / DAYS_PER_YEAR
        series = series.only(years >= min(years[-1] - RECENT_YEARS, years[-2]))
    model = train(replace(recipe, limits=None), None, series, silent).model
    assert isinstance(model, SineModel)
    shape = model.as_group(table.zero)
    return shape and _moved(shape, series.timeline.axis.origin)


def like_members(members: Sequence[Series], name: str, stamps: pd.Index, values: Floats) -> Series:
    """Return a series with their calendar and the events that they all have, but without regressors."""
    timeline = members[0].timeline
    events = shared_events([series.timeline for series in members])
    reading = replace(timeline.reading, regressors=(), categories=(), fill_codes={}, events=events)
    return Series(name, stamps, values, Timeline.of(stamps, timeline.unit, reading))


def shared_events(timelines: Sequence[Timeline]) -> dict[str, list[list[float]]]:
    first, *others = (timeline.reading.events for timeline in timelines)
    shared = {
        name: [span for span in spans if all(span in one.get(name, ()) for one in others)]
        for name, spans in first.items()
    }
    return {name: spans for name, spans in shared.items() if spans}
