"""Level shifts: changes between blocks too abrupt for any member of the Gaussian family."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.sine.linear.blocks import Blocks

ABRUPT = 7.0
"""A shift is this many times the usual change between blocks."""
MOST_SHIFTS = 4
FEWEST_ROWS = 3
"""On either side of a shift, before it is believed."""


def find_shifts(blocks: Blocks, values: Floats) -> Ints:
    """The first row after each shift. A shift must dwarf the usual change, and take place within a block."""
    found: list[int] = []
    means = blocks.means(values)
    if len(blocks) < 12:
        return np.array(found, int)
    bounds = np.append(blocks.starts, len(values))
    scale = np.sqrt(blocks.white[1:] + blocks.white[:-1])
    changes = np.diff(means)
    changes = (changes - np.median(changes)) / scale
    usual = np.quantile(np.abs(changes), 0.8) / 1.28 + 1e-9 * np.ptp(means)
    for index in np.argsort(-np.abs(changes))[: 2 * MOST_SHIFTS]:
        if abs(changes[index]) <= ABRUPT * usual:
            break
        first, last = bounds[index], bounds[index + 2]
        row = _best_step(values[first:last])
        if row and FEWEST_ROWS <= first + row <= len(values) - FEWEST_ROWS:
            found.append(first + row)
    return np.array(sorted(list(dict.fromkeys(found))[:MOST_SHIFTS]), int)


def _best_step(values: Floats) -> int:
    """Where one step explains most, or 0 if a straight line explains more."""
    centred, before = values - values.mean(), np.arange(1, len(values))
    explained = np.cumsum(centred)[:-1] ** 2 * len(values) / (before * (len(values) - before))
    ramp = np.arange(len(values)) - (len(values) - 1) / 2
    best, sloped = int(np.argmax(explained)), (ramp @ centred) ** 2 / (ramp @ ramp)
    return best + 1 if len(values) < 5 or explained[best] > sloped else 0
