"""The rows that should have come between those that did."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from periodfit.forecast.alerts.fences import FEWEST_ROWS, fences
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.spacing import step_of
from periodfit.timeline.grid import Grid
from periodfit.timeline.spans import TimeSpan, overlapping


class Gap(NamedTuple):
    start: Any
    end: Any
    """Inclusive."""
    rows: int


def gaps(forecaster: Forecaster, stamps: pd.Index, chance: float, excluded: Sequence[TimeSpan]) -> list[Gap]:
    """Each empty slot of a regular series. Of an irregular one, each silence that its past makes unlikely."""
    timeline, cadence = forecaster.timeline, forecaster.timeline.cadence
    elapsed, step = timeline.times(stamps).elapsed, step_of(timeline)
    longest = 1.5 * step if cadence.regular else _longest_silence(forecaster, chance)
    grid, found = Grid(cadence, timeline.dated, timeline.zone), []
    for row in np.flatnonzero(np.diff(elapsed) > longest).tolist():
        if cadence.regular:
            gap = Gap(*grid.slots_between(stamps[row], stamps[row + 1]))
        else:
            start, end = timeline.stamps_at([elapsed[row] + step, elapsed[row + 1] - step])
            gap = Gap(start, end, round((elapsed[row + 1] - elapsed[row]) / step) - 1)
        if gap.rows > 0 and not overlapping(excluded, pd.Index([gap.start, gap.end])).all():
            found.append(gap)
    return found


def _longest_silence(forecaster: Forecaster, chance: float) -> float:
    silences = np.diff(np.unique(forecaster.timeline.times(forecaster.rows.stamps).elapsed))
    if len(silences) < FEWEST_ROWS:
        return np.inf
    # A silence has but one tail, which reaches as far as both fences are apart.
    return float(np.ptp(fences(silences, math.isqrt(len(silences)), chance)) + 2 * np.median(silences))
