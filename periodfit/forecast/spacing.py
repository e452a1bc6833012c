"""A timeline's instants and step, in the unit of `Times.elapsed`."""

from __future__ import annotations

from typing import Any

import pandas as pd

from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.timeline import clock
from periodfit.timeline.timeline import Timeline


def elapsed_at(timeline: Timeline, time: Any) -> float:
    return float(timeline.times(clock.single(time) if timeline.dated else pd.Index([time])).elapsed[0])


def step_of(timeline: Timeline) -> float:
    cadence = timeline.cadence
    return cadence.step * (DAYS_PER_MONTH if cadence.month_day else 1 / clock.DAY if timeline.dated else 1)
