"""Bring a saved model of an earlier format up to the current one."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.forecast.forecaster import Forecaster
from periodfit.output.holiday_names import days_of_old_names
from periodfit.reading.series import Series
from periodfit.sine import frozen
from periodfit.sine.model import SineModel
from periodfit.sine.robust.level import UNITY, Level
from periodfit.sine.robust.scale import gain
from periodfit.timeline.clock import DAY, SECOND, from_wall


def upgrade(document: dict[str, Any]) -> None:
    for series in document["series"]:
        if document["format"] < 2 and series["solver"] == "newton":
            _from_first(series["state"])
        if document["format"] < 3:
            _from_second(series)
        if document["format"] < 4 and "tracker" in series["state"]:
            _from_third(series["state"])
        if document["format"] < 5:
            _from_fourth(series)
        if document["format"] < 6 and series["solver"] == "gradient" and series["state"]["lines"]:
            # Its own largest line set the step of an irregular series' forecast.
            series["resolved_period"] = series["state"]["lines"][0]["period"]


def _from_first(state: dict[str, Any]) -> None:
    """Format 1 gave each tail one weight, on the curve that later tails are interpolated by."""
    state["frame"] |= {"holiday_hours": False, "stand_in": None}
    shape = state["shape"]
    shape["growths"] = np.outer(shape.pop("weights"), frozen.past_shoulder(frozen.SCORES)).tolist()
    state["heaviest_score"] = float(frozen.SCORES[-1])


def _from_second(series: dict[str, Any]) -> None:
    """Format 2 knew one limit, zero, and its default model kept no rows."""
    series["limits"] = [0 if series.pop("never_negative") else None, None]
    if series["solver"] == "newton":
        state = series["state"]
        tables = state.pop("profile") | state.pop("shape")
        state["holidays"] = _holidays(state["frame"], series["timeline"])
        series["state"] = {"frozen": {"heaviest_score": 3.3} | state | tables}


def _from_third(state: dict[str, Any]) -> None:
    """Format 3 holds the same rows, which the current method forecasts."""
    tracker = state["tracker"]
    tracker["grid"] = tracker.pop("slots")
    tracker.pop("excess", None)
    periods = tracker["history"]["periods"]
    _, periods["slow_waves"] = periods.pop("waves")


def _from_fourth(series: dict[str, Any]) -> None:
    """Format 4 held its recent rows only as bins, without their effects."""
    regressors: dict[str, Any] = {name: [] for name in series["timeline"]["reading"].get("regressors", ())}
    nothing: dict[str, Any] = {"times": [], "values": [], "errors": None, "regressors": regressors}
    series["feed"] = {"rows": nothing, "strays": nothing, "last_bin": series.get("feed", {}).get("last_bin")}


def with_rows(forecaster: Forecaster) -> Forecaster:
    """Return a model of format 3 or 4 with rows for the bins that are just one. The others stay bins."""
    model, timeline = forecaster.model, forecaster.timeline
    if not isinstance(model, SineModel):
        return forecaster
    tracker, grid = model.tracker, model.tracker.grid
    level = tracker.forecasts.parts.level
    growth = Level(grid.readings(level.times), gain(level.values, level.values[-1], tracker.exponent))
    model = replace(model, tracker=replace(tracker, growth=growth if tracker.exponent else UNITY))
    forecaster, bins = replace(forecaster, model=model), tracker.history[tracker.history.blocks :]
    if model.effects or timeline.reading.regressors or not len(bins := bins[bins.weights == 1]):
        return forecaster
    times = grid.readings(bins.positions)
    if grid.on_wall:
        ticks = np.round((times + timeline.axis.origin) * DAY / SECOND).astype(np.int64) * SECOND
        stamps: pd.Index = from_wall(ticks, timeline.zone)
    else:
        stamps = timeline.stamps_at(times)
    errors = None if tracker.typical_error == 1 else np.full(len(bins), tracker.typical_error)
    return forecaster.holding(Series(forecaster.name, stamps, bins.values * tracker.unit, timeline, errors))


def _holidays(frame: dict[str, Any], timeline: dict[str, Any]) -> dict[str, Any]:
    """Format 2 knew holidays by name. The timeline is given their days, which later formats go by."""
    names, cadence, reading = frame.pop("holidays"), timeline["cadence"], timeline["reading"]
    length = int(np.clip(cadence["step"] // DAY, 1, 14)) if cadence["regular"] else 1
    if names:
        first, last = (int(np.datetime64(timeline[end][:10]).astype(int)) for end in ("first", "last"))
        reading["holiday_days"] = days_of_old_names(reading["holidays"], names, first, last + length - 1)
    hours, stand_in = frame.pop("holiday_hours"), frame.pop("stand_in")
    return {"names": names, "hours": hours, "stand_in": stand_in, "days_per_row": length}
