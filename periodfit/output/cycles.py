"""A spectrum's lines, put back together into the cycles that a person sees."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.lines import Line

POINTS_PER_CYCLE = 1440


def families(lines: Sequence[Line]) -> list[list[Line]]:
    """Each cycle's lines, the cycle with the largest line first."""
    grouped: dict[str, list[Line]] = {}
    for line in lines:
        grouped.setdefault(f"{line.fundamental:.9g}", []).append(line)
    return list(grouped.values())


def waves(lines: Sequence[Line], clock: Floats) -> Floats:
    """The sum of the lines, on the clock of their peak times."""
    total = np.zeros(len(clock))
    for line in lines:
        total += line.amplitude * np.cos(2 * np.pi * (clock - line.peak_time) / line.period)
    return total


def swing_and_peak(family: Sequence[Line]) -> tuple[float, float]:
    """A cycle's height from trough to crest, and the time of a crest, with its harmonics included."""
    whole = family[0].waveform
    if whole and whole.label != "tide":
        return whole.swing, whole.peak_time
    clock = family[0].peak_time - family[0].fundamental * np.arange(POINTS_PER_CYCLE) / POINTS_PER_CYCLE
    shape = waves(family, clock)
    return float(np.ptp(shape)), float(clock[shape.argmax()])
