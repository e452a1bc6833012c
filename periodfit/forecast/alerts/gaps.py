"""The rows that should have come between those that did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.core.protocol import CausalModel
from periodfit.forecast.alerts.phases import Phases
from periodfit.forecast.alerts.rows import FEWEST_ROWS
from periodfit.forecast.alerts.thresholds import thresholds
from periodfit.forecast.forecaster import Forecaster
from periodfit.timeline import clock
from periodfit.timeline.grid import Grid
from periodfit.timeline.spans import TimeSpan, overlapping
from periodfit.timeline.timeline import Timeline


class Gap(NamedTuple):
    start: Any
    end: Any
    """Inclusive."""
    rows: int


def gaps(forecaster: Forecaster, stamps: pd.Index, chance: float, excluded: Sequence[TimeSpan]) -> list[Gap]:
    """Each empty slot of a regular series. Of an irregular one, each silence that its past makes unlikely."""
    timeline, cadence = forecaster.timeline, forecaster.timeline.cadence
    step = cadence.step * (DAYS_PER_MONTH if cadence.month_day else 1 / clock.DAY if timeline.dated else 1)
    elapsed = timeline.times(stamps).elapsed
    longest = 1.5 * step if cadence.regular else max(_longest_silence(forecaster, chance), 3 * step)
    found = []
    for row in np.flatnonzero(np.diff(elapsed) > longest).tolist():
        if cadence.regular:
            gap = _empty_slots(timeline, stamps[row], stamps[row + 1])
        else:
            start, end = timeline.stamps_at([elapsed[row] + step, elapsed[row + 1] - step])
            gap = Gap(start, end, round((elapsed[row + 1] - elapsed[row]) / step) - 1)
        if gap and not overlapping(excluded, pd.Index([gap.start, gap.end])).all():
            found.append(gap)
    return found


def _empty_slots(timeline: Timeline, before: Any, after: Any) -> Gap | None:
    grid = Grid(timeline.cadence, timeline.dated, timeline.zone)
    first, last = round(grid.steps_to(before)) + 1, round(grid.steps_to(after)) - 1
    if last < first:
        return None
    if not timeline.cadence.closed:
        return Gap(grid.between(first, first)[0], grid.between(last, last)[0], last - first + 1)
    stamps = grid.between(first, last)
    return Gap(stamps[0], stamps[-1], len(stamps)) if len(stamps) else None


def _longest_silence(forecaster: Forecaster, chance: float) -> float:
    if not isinstance(forecaster.model, CausalModel):
        return np.inf
    past = forecaster.model.foresight()
    silences = np.diff(past.times)
    if len(silences) < FEWEST_ROWS:
        return np.inf
    usual, phases = float(np.median(silences)), Phases.of(past.times[1:], len(silences), past.step, 0)
    return usual + float(thresholds([silences - usual], phases, chance, 1, past.step)[0].reach[0])
