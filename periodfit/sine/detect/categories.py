"""Each name in a text regressor, such as a band or an instrument, has a level and may have an amplitude."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.detect.shapes import GAIN_SPREAD
from periodfit.sine.linear.record import Record
from periodfit.sine.linear.regression import Fit, cholesky

LEAST_GAIN = 0.05
CONVINCING = 1.5
"""The log Bayes factor from which the amplitudes are taken to differ."""


def rough_levels(record: Record, values: Floats) -> Floats:
    """The coefficients of the categories' columns, by medians. Zero points may dwarf the cycle."""
    columns, levels = record.design.values("category") > 0, list[float]()
    for texts in record.frame.categories.values():
        own = columns[len(levels) : len(levels) + len(texts) - 1]
        first = np.median(values[~own.any(axis=0)])
        steps = np.array([np.median(values[rows]) - first for rows in own])
        values = values - steps @ own
        levels += steps.tolist()
    return np.array(levels)


def band_gains(fit: Fit) -> dict[str, dict[str, float]]:
    """The size of the cycles in each band, with a mean square of 1; nothing if they are all alike.

    The cycles within each band are a column of a ridge regression, whose evidence decides.
    """
    record, noise = fit.system.record, fit.system.noise
    on_calendar = any(tone.base in ("weekly", "yearly") for tone in fit.lattice.tones)
    if not len(record.bands) or not fit.lattice.tones or on_calendar:
        return {}
    cycles = fit.system.basis.synthesise(fit.amplitudes)
    shape = cycles / record.gain
    values, levels = fit.residual + cycles - shape, record.design.matrix
    columns = np.vstack([levels, shape * record.bands])
    weighted = noise.solve(columns)
    normal = weighted @ columns.T + np.diag(
        np.r_[np.full(len(levels), 0.01), np.full(len(record.bands), GAIN_SPREAD**-2)]
    )
    factor = cholesky(normal)
    scores = np.linalg.solve(factor, weighted @ values)[len(levels) :]
    # A common change of size is the amplitudes' own affair, and costs both hypotheses the same.
    occam = np.sort(np.log(factor.diagonal()[len(levels) :] * GAIN_SPREAD))[:-1].sum()
    if scores @ scores / 2 - occam < CONVINCING:
        return {}
    gains = np.maximum(1 + np.linalg.solve(factor[len(levels) :, len(levels) :].T, scores), LEAST_GAIN)
    gains /= np.sqrt(np.mean((gains @ record.bands) ** 2))
    name, texts = next(iter(record.frame.categories.items()))
    return {name: dict(zip(texts, gains.tolist(), strict=True))}
