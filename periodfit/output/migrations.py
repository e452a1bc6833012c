"""Bring a saved model of an earlier format up to the current one."""

from __future__ import annotations

from typing import Any

import numpy as np

from periodfit.output.holiday_names import days_of_old_names
from periodfit.sine import frozen
from periodfit.timeline.clock import DAY


def upgrade(document: dict[str, Any]) -> None:
    for series in document["series"]:
        if document["format"] < 2 and series["solver"] == "newton":
            _from_first(series["state"])
        if document["format"] < 3:
            _from_second(series)
        if document["format"] < 4 and "tracker" in series["state"]:
            _from_third(series["state"])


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


def _holidays(frame: dict[str, Any], timeline: dict[str, Any]) -> dict[str, Any]:
    """Format 2 knew holidays by name. The timeline is given their days, which later formats go by."""
    names, cadence, reading = frame.pop("holidays"), timeline["cadence"], timeline["reading"]
    length = int(np.clip(cadence["step"] // DAY, 1, 14)) if cadence["regular"] else 1
    if names:
        first, last = (int(np.datetime64(timeline[end][:10]).astype(int)) for end in ("first", "last"))
        reading["holiday_days"] = days_of_old_names(reading["holidays"], names, first, last + length - 1)
    hours, stand_in = frame.pop("holiday_hours"), frame.pop("stand_in")
    return {"names": names, "hours": hours, "stand_in": stand_in, "days_per_row": length}
