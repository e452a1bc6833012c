"""Whether the rows taken in since the fit hold cycles other than those that were detected.

A cycle that has stopped, moved or newly begun leaves lines in the periodogram of the remainder. A change of
level, an outage or a spike leaves none. The cost is a few transforms of at most `LONGEST` steps.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.track.history import History

SHORTEST, LONGEST = 48, 2048
"""In time steps, of the latest stretches that are tested."""
TESTED_CYCLES = 4
"""Of the main cycle in a stretch, and of any other that is to count."""
NEIGHBOURS = 21
"""The frequencies whose median power is the noise at the middle one."""
LINE = 25.0
"""A line's least power over that median. Noise passes it at about one frequency in 100,000."""
NOTABLE, OVER_NOISE = 0.3, 1.5
"""The variance that the lines must hold for a refit to be worth it: of the cycles', and of all the rest's."""
LEAST_GAIN = 0.3
"""The model follows cycles that only grow, or shrink to no less than this."""


def is_stale(history: History) -> bool:
    """The fit's last row is at position 0."""
    remainder, fast = history.on_steps(history.remainder), history.on_steps(history.fast)
    periods, taken = history.periods, min(history.end, len(remainder))
    # Two weeks tell a new pattern of the day from a week of holidays.
    length = int(max(SHORTEST, 2 * periods.main if periods.repeats > 1 else TESTED_CYCLES * periods.main))
    if taken < length:
        return False
    cycles = float(np.var((history.fast + history.slow)[history.recent][-LONGEST:]))
    fit = len(remainder) - taken
    for steps in {min(length * 4**power, taken, max(LONGEST, length)) for power in range(4)}:
        lines, rest = _variances(remainder[-steps:], fast[-steps:])
        bar = max(NOTABLE * cycles, OVER_NOISE * rest)
        # What the fit itself left in the remainder, another fit would leave too.
        if lines > bar and lines - _variances(remainder[:fit][-steps:], fast[:fit][-steps:])[0] > bar:
            return True
    return False


def _variances(remainder: Floats, cycles: Floats) -> tuple[float, float]:
    """In lines, and in all else that is quick enough to be a cycle. Gaps are NaN."""
    seen = np.flatnonzero(np.isfinite(remainder))
    if len(seen) < SHORTEST / 2 or len(remainder) < SHORTEST:
        return 0.0, 0.0
    x, t = remainder[seen] - remainder[seen].mean(), seen - seen.mean()
    shape = cycles[seen] - cycles[seen].mean()
    if (change := (shape @ x) / (shape @ shape + TINY)) > LEAST_GAIN - 1:
        x -= change * shape
    filled = np.zeros(len(remainder))
    filled[seen] = x - t * (t @ x) / (t @ t)
    power = np.abs(np.fft.rfft(filled)[1:]) ** 2 * 2 / (len(filled) * len(seen))
    around = np.sort(sliding_window_view(power, NEIGHBOURS))[:, NEIGHBOURS // 2]
    noise = np.pad(around, NEIGHBOURS // 2, "edge")
    power, noise = power[TESTED_CYCLES - 1 :], noise[TESTED_CYCLES - 1 :]
    lines = power > LINE * noise + 1e-18
    return float(power[lines].sum()), float(power[~lines].sum())
