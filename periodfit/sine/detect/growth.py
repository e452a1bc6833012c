"""Cycles and noise that grow with the level: their size is level^exponent, with an exponent from 0 to 1.

It is the slope of a spread-versus-level plot, in logs, over a dozen stretches of the record: O(n).
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import ROUNDING, TINY, Floats
from periodfit.sine.linear.regression import Fit

PRIOR_EXPONENT, PRIOR_SPREAD = 0.8, 0.5
"""Of positive series whose level moves, most have cycles that grow nearly in proportion."""


def growth_exponent(fit: Fit, values: Floats, level: Floats, applied: Floats) -> float:
    """Regress the size of the cycles, and of the changes between rows, on the level of each stretch.

    `applied` is the gain that the fitted values were already divided by.
    """
    stretches = min(len(level) // 6, 12)
    if stretches < 4 or level.min() <= 0 or level.max() < 1.05 * level.min():
        return 0.0
    starts = np.linspace(0, len(level), stretches, endpoint=False).astype(int)

    def sums(values: Floats) -> Floats:
        return np.add.reduceat(values, starts)

    counts = np.diff(starts, append=len(level))
    heights, scales = np.log(sums(level) / counts), sums(applied) / counts
    misses, variances = fit.system.noise.innovations(fit.residual)
    noise = sums(np.abs(misses) / np.sqrt(variances)) / counts
    # The fit's residual would mislead here: cycles of the wrong size fill it where the level is low.
    spreads = sums(np.abs(np.diff(values - level, prepend=values[1] - level[1]))) / counts
    slopes = [(PRIOR_EXPONENT, PRIOR_SPREAD**2), _slope(heights, spreads, np.ones(stretches), 0.1)]
    if fit.lattice.tones:
        weighted = fit.system.noise.solve(fit.cycles)
        energy = sums(weighted * fit.cycles)
        energy = np.maximum(energy, 1e-9 * np.abs(energy).max() + 1e-100)
        sizes = np.maximum(1 + sums(weighted * fit.residual) / energy, 0.05)
        slopes.append(_slope(heights, sizes * scales, energy * sizes**2 / noise.clip(1e-3) ** 2, 0.0))
    estimates, variances = np.array(slopes).T
    exponent, error = np.average(estimates, weights=1 / variances), np.sum(1 / variances) ** -0.5
    absent = exponent < 2 * error < 0.3 or exponent * heights.std() < 0.003
    return 0.0 if absent else float(min(exponent, 1.0))


def _slope(heights: Floats, sizes: Floats, weights: Floats, least_error: float) -> tuple[float, float]:
    """The slope of log size on log level, and its variance from the scatter."""
    weights = weights / weights.sum()
    x, y = heights - weights @ heights, np.log(sizes + TINY)
    y = y - weights @ y
    lever = weights @ x**2 + ROUNDING
    slope = weights @ (x * y) / lever
    return float(slope), float(
        2 * weights @ (y - slope * x) ** 2 / (len(x) - 2) / lever + least_error**2 + ROUNDING
    )
