"""The normal range of a statistic, from how far it went on each past day.

    fence = usual daily extreme + half the range between the two · (ln(chance) / ln(its own chance) − 1)

This is Tukey's fence on block extremes, with the width that an exponential tail gives. The cost is O(n).
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats

FEWEST_ROWS = 20
"""A shorter past says too little."""
WILD_DAYS = 0.04
"""The share of past days, on each side, that may have had an incident."""
MOST_DAYS, GROSS = (0.8, 0.9), 8
"""A day that went beyond this share of the others by so many times their range plainly had one.
The lower side comes first: outages that recur are still outages, but bursts are sooner a habit."""
SIDES = np.array([[-1], [1]])


def fences(past: Floats, block: int, chance: Floats | float) -> Floats:
    """Return the lower and the upper one, as a column. `chance` is that of a row passing either."""
    count = max(len(past) // block, 1)
    days = past[-count * block :].reshape(count, -1)
    extremes = np.array([-days.min(axis=1), days.max(axis=1)])
    most = np.quantile(extremes, MOST_DAYS, axis=1, method="higher").diagonal()
    calm = (side[side <= edge + GROSS * most.sum()] for side, edge in zip(extremes, most, strict=True))
    usual = np.array([[np.quantile(side, 1 - WILD_DAYS)] for side in calm])
    own_chance = max(WILD_DAYS, 1 / (count + 1)) / days.shape[1]
    # A short past may have been calm by luck.
    factor = np.log(chance / 2) / np.log(own_chance) * (1 + FEWEST_ROWS / len(past))
    return SIDES * (usual + usual.mean() * np.maximum(factor - 1, 0))
