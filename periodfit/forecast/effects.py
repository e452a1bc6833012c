"""What holidays, events, regressors and shifts of level do to a series, as a table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.table import Table


def effect_tables(forecasters: Mapping[Id, Forecaster]) -> Iterator[Table]:
    """The largest first, then the shifts in time order."""
    for id, forecaster in forecasters.items():
        findings, timeline = forecaster.findings(), forecaster.timeline
        effects, shifts = findings.effects, [change for change in findings.changes if change.kind == "shift"]
        starts = timeline.format(timeline.stamps_at([shift.start for shift in shifts])) if shifts else []
        columns = {
            "name": [effect.name for effect in effects] + starts,
            "kind": [effect.kind for effect in effects] + ["shift"] * len(shifts),
            "effect": np.array(
                [*(effect.size for effect in effects), *(shift.size for shift in shifts)], float
            ),
            "error": np.array(
                [*(effect.error for effect in effects), *(shift.error for shift in shifts)], float
            ),
        }
        yield Table(columns, timeline, id)
