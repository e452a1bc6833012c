"""When a cycle took a new shape: the least squares split of its fold into a before and an after."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Mask

FEWEST_CYCLES = 2
EXPLAINED = 0.3
"""The share of the variation between cycles that the split must explain."""
CLEAR = 5.0
"""The least change of some phase, in standard errors, and in half standard deviations of a row."""


class Split(NamedTuple):
    explained: float
    cycle: int
    """The first of the new shape."""
    size: float
    """The change of the phase that shows it best."""


def best_split(folded: Floats, seen: Mask) -> Split | None:
    """Of cycles × phases, if it is clear."""
    if len(folded) <= 2 * FEWEST_CYCLES:
        return None
    values = folded * seen
    counts, sums = seen.cumsum(axis=0), values.cumsum(axis=0)
    before, after, everything = counts[:-1], counts[-1] - counts[:-1], np.maximum(counts[-1], 1)
    changes = (sums[-1] - sums[:-1]) / np.maximum(after, 1) - sums[:-1] / np.maximum(before, 1)
    evidence = before * after / everything * (np.minimum(before, after) >= FEWEST_CYCLES)
    gains = np.sum(evidence * changes**2, axis=1)
    best, total = int(gains.argmax()), np.sum(values**2) - np.sum(sums[-1] ** 2 / everything)
    noise = np.sqrt(max(total - gains[best], 0) / max(seen.sum() - 2 * folded.shape[1], 1)) + 1e-9
    clarity = np.abs(changes[best]) * np.minimum(np.sqrt(evidence[best]), 2) / noise
    # With few cycles, any split explains much by chance.
    if clarity.max() < CLEAR or gains[best] < (EXPLAINED + folded.shape[1] / seen.sum()) * total:
        return None
    return Split(float(gains[best] / total), best + 1, float(changes[best, clarity.argmax()]))
