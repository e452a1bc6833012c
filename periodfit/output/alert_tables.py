"""What `check` reports: the abnormal rows or the incidents, each with its reason."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Ints
from periodfit.forecast.alerts.checking import Checked
from periodfit.forecast.alerts.verdicts import HIGH, KINDS, LOW, STUCK
from periodfit.forecast.batch import Id
from periodfit.forecast.table import Table
from periodfit.output.text import number
from periodfit.reading.series import count_of

MOST_DIGITS = 15


def reports(checked: Mapping[Id, Checked]) -> list[Table]:
    return [
        Table(_rows(result) if result.gaps is None else _incidents(result), result.series.timeline, id)
        for id, result in checked.items()
    ]


def _rows(checked: Checked) -> dict[str, Any]:
    rows = checked.verdicts.abnormal
    series, verdicts = checked.series.only(rows), checked.verdicts[rows]
    columns = {"time": series.stamps, "value": series.values, "forecast": checked.forecast[rows]}
    reasons = [_reason(figures) for figures in verdicts.figures.T]
    return columns | {"lower": verdicts.ends[0], "upper": verdicts.ends[1], "reason": reasons}


def _incidents(checked: Checked) -> dict[str, Any]:
    """They come in time order. `size` is the mean of value − forecast."""
    stamps, verdicts, abnormal = (
        checked.series.stamps,
        checked.verdicts,
        np.flatnonzero(checked.verdicts.abnormal),
    )
    found: list[tuple[Any, ...]] = [
        (*gap, "missing", np.nan, f"{count_of(gap.rows, 'row')} did not come.") for gap in checked.gaps or ()
    ]
    for rows in filter(len, np.split(abnormal, np.flatnonzero(np.diff(checked.incidents[abnormal])) + 1)):
        size = float(np.mean(checked.series.values[rows] - checked.forecast[rows]))
        kind = _kind(verdicts.kinds[rows], size)
        reason = _reason(verdicts.figures[:, rows[np.argmax(verdicts.kinds[rows] == kind)]])
        found.append((*stamps[rows[[0, -1]]], len(rows), KINDS[kind], size, reason))
    found.sort(key=lambda incident: incident[0])
    starts, ends, counts, kinds, sizes, reasons = zip(*found, strict=True) if found else [()] * 6
    return {
        "start": pd.Index(starts) if found else stamps[:0],
        "end": pd.Index(ends) if found else stamps[:0],
        "rows": np.array(counts, np.int64),
        "kind": list(kinds),
        "size": np.array(sizes, float),
        "reason": list(reasons),
    }


def _kind(kinds: Ints, size: float) -> int:
    """A feed that fell to zero and stayed there is low. One that is held while its cycle goes on is stuck."""
    sides = set(kinds.tolist()) - {STUCK}
    if len(sides) == 1:
        return int(sides.pop())
    return STUCK if STUCK in kinds else HIGH if size > 0 else LOW


def _reason(figures: Floats) -> str:
    """The numbers have the digits that it takes to tell them apart."""
    *numbers, rows, is_movement = figures.tolist()
    digits = next((n for n in range(3, MOST_DIGITS) if len({number(x, n) for x in numbers}) == 3), 3)
    measured, low, high = (number(x, digits) for x in numbers)
    subject = "The value" if rows == 1 else f"The mean of {rows:.0f} rows"
    subject = f"The typical change between {rows:.0f} rows" if is_movement else subject
    return f"{subject} is {measured}, where {low} to {high} is normal."
