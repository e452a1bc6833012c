"""What following a cycle has shown, as a person would say it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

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
    low, high = (number(float(size), 3) for size in (rhythm.amplitude.min(), rhythm.amplitude.max()))
    sizes = f"Its amplitude lies between {low} and {high}."
    if rhythm.change:
        return f"The cycle {words.changed(rhythm.change, timeline)}. {sizes}"
    period = words.measured_period(rhythm.last_period, rhythm.last_error, timeline)
    return f"The cycle is steady, at {period}. {sizes}"
