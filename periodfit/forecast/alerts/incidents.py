"""Abnormal rows grouped into incidents, with the gaps in the data among them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints
from periodfit.forecast.alerts.checking import Checked
from periodfit.forecast.alerts.gaps import Gap
from periodfit.forecast.alerts.kinds import HIGH, STUCK
from periodfit.forecast.table import Table

PAUSE = 2
"""Normal rows that do not end an incident."""
MOST_TURNS = 2
"""Rows that turn between high and low more often than this are one incident, of wide swings."""


def incidents(checked: Checked, gaps: list[Gap]) -> Table:
    """In time order. `size` is the mean of value − forecast."""
    stamps, columns = checked.series.stamps, checked.rows.columns
    errors = columns["value"] - columns["forecast"]
    found: list[tuple[Any, ...]] = [(*gap, "missing", np.nan) for gap in gaps]
    for rows in _groups(checked, gaps):
        kinds, size = checked.kinds[rows], float(errors[rows].mean())
        is_high = kinds[0] == HIGH if kinds.min() == kinds.max() else size > 0
        kind = "stuck" if kinds[0] == STUCK else "high" if is_high else "low"
        found.append((stamps[rows[0]], stamps[rows[-1]], len(rows), kind, size))
    found.sort(key=lambda incident: incident[0])
    starts, ends, counts, names, sizes = ([incident[k] for incident in found] for k in range(5))
    table = {
        "start": _index(starts, stamps),
        "end": _index(ends, stamps),
        "rows": np.array(counts, np.int64),
        "kind": names,
        "size": np.array(sizes, float),
    }
    return Table(table, checked.rows.timeline, checked.rows.id)


def _index(times: list[Any], like: pd.Index) -> pd.Index:
    return pd.Index(times) if times else like[:0]


def _groups(checked: Checked, gaps: list[Gap]) -> Iterator[Ints]:
    rows, stamps = np.flatnonzero(checked.abnormal), checked.series.stamps
    spells = _index([gap.start for gap in gaps], stamps).searchsorted(stamps[rows])
    breaks = (np.diff(rows) > PAUSE + 1) | (np.diff(spells) > 0) | np.diff(checked.kinds[rows] == STUCK)
    for group in np.split(rows, np.flatnonzero(breaks) + 1) if len(rows) else ():
        turns = np.flatnonzero(np.diff(checked.kinds[group])) + 1
        yield from np.split(group, turns) if len(turns) <= MOST_TURNS else [group]
