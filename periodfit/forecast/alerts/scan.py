"""Every test on stretches, in the order in which they name a row."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from periodfit.core.arrays import Ints
from periodfit.forecast.alerts.changes import spreads, with_jumps
from periodfit.forecast.alerts.errors import Errors
from periodfit.forecast.alerts.kinds import NORMAL, STUCK, STUCK_SHARE
from periodfit.forecast.alerts.stuck import stuck_runs


def scan(errors: Errors, alone: Ints) -> Ints:
    """The verdicts on the checked rows, given those on each row alone."""
    rows = errors.rows
    kinds = _marked(np.append(np.full(rows.first, NORMAL), alone), errors.shifts())
    if not rows.like_the_past:
        return kinds[rows.first :]
    kinds = with_jumps(errors, kinds)
    kinds = _marked(kinds, spreads(errors, kinds))
    for run in stuck_runs(rows.values, rows.known, rows.first, errors.chance * STUCK_SHARE / rows.count):
        own = kinds[max(run.start, rows.first) : run.stop]
        # A feed that fell to zero and stayed there is better called low.
        if own[0] == NORMAL or own.min() != own.max():
            own[:] = STUCK
    return kinds[rows.first :]


def _marked(kinds: Ints, stretches: Iterable[tuple[slice, int]]) -> Ints:
    kinds = kinds.copy()
    for rows, kind in stretches:
        kinds[rows][kinds[rows] == NORMAL] = kind
    return kinds
