"""What following a cycle has shown, as a person would say it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from periodfit.forecast.batch import Id
from periodfit.output import words
from periodfit.output.text import number

if TYPE_CHECKING:
    from periodfit.forecast.rhythm import Followed


def summary(found: Mapping[Id, Followed]) -> str:
    if None not in found:
        changed = sum(not one.rhythm.is_steady for one in found.values())
        return f"The period or phase changed in {changed:,} of {len(found):,} series."
    rhythm, timeline = found[None].rhythm, found[None].series.timeline

    def period(row: int) -> str:
        return words.measured_period(rhythm.period[row], rhythm.period_error[row], timeline)

    low, high = (number(float(size), 3) for size in (rhythm.amplitude.min(), rhythm.amplitude.max()))
    sizes = f"Its amplitude lies between {low} and {high}."
    if rhythm.is_steady:
        return f"The cycle is steady, at {period(int(rhythm.period_error.argmin()))}. {sizes}"
    steady = np.interp(rhythm.time, rhythm.time[[0, -1]], rhythm.turns[[0, -1]])
    turning = timeline.stamps_at(rhythm.time[np.abs(rhythm.turns - steady).argmax()])[0]
    when = words.moment(turning, float(np.ptp(rhythm.time)), timeline)
    ends = f"It starts at {period(0)} and ends at {period(-1)}."
    return f"The cycle changed, and is furthest from a steady one near {when}. {ends} {sizes}"
