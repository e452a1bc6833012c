"""A value that repeats for longer than the series' own past makes plausible."""

from __future__ import annotations

import math

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.forecast.alerts.stretches import runs

MARGIN = 2.5
"""Real pauses have a longer tail than the geometric, so a run must also outlast them by this factor."""
GOES_ON = 0.1
"""The chance that a repeat is followed by another, in a series that never had one."""
ROWS_PER_INCIDENT = 500
MOST_INCIDENTS = 3


def stuck_runs(values: Floats, known: int, first: int, chance: float) -> list[slice]:
    """Those that reach the rows from `first` on, judged by the first `known`. `chance` is for each row."""
    repeats = np.abs(np.diff(values)) <= 1e-12 * np.abs(values[1:])
    found = [slice(start, stop + 1) for start, stop in runs(repeats)]
    past = [min(run.stop, known) - run.start for run in found if run.start < known - 1]
    longest = _longest_allowed(sorted(past), known, chance)
    return [run for run in found if run.stop > first and run.stop - run.start > longest]


def _longest_allowed(lengths: list[int], rows: int, chance: float) -> float:
    """Runs are geometric, with a weak prior. A few that stand far out were incidents."""
    few = min(1 + rows // ROWS_PER_INCIDENT, MOST_INCIDENTS)
    habit = lengths[-few - 1] if len(lengths) > few else 1
    if sum(lengths[-few:]) < rows / 4:
        lengths = [length for length in lengths if length <= 4 * habit]
    begins = (len(lengths) + 1) / (rows + 2)
    goes_on = (sum(lengths) - 2 * len(lengths) + 2 * (GOES_ON + begins)) / (sum(lengths) - len(lengths) + 2)
    return max(1 + math.log(chance / begins) / math.log(goes_on), MARGIN * max(lengths, default=1))
