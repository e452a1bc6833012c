"""Fill values and outliers, told apart from level shifts and from spikes that recur every cycle."""

from __future__ import annotations

import re
import warnings
from typing import TYPE_CHECKING

import numpy as np

from periodfit.errors import PeriodfitWarning
from periodfit.forecast.protocol import Floats, Mask, Observations

if TYPE_CHECKING:
    from periodfit.sine.regression import Fit

GROSS = 6.0
"""Standard deviations past which a lone row is taken for an error."""
SAMPLE = 20_000
"""Rows enough for any quantile needed here."""


def thinned(values: Floats) -> Floats:
    """A fixed sample of a long series, at irregular steps so that no cycle can hide between them."""
    if len(values) <= SAMPLE:
        return values
    return values[(np.sort(np.arange(SAMPLE) * 0.6180339887498949 % 1) * len(values)).astype(int)]


def usable(observations: Observations) -> Observations:
    """Without fill values, and without a few rows at either end that lie many record lengths from the rest."""
    filled = fill_values(observations.values)
    if filled.any() and np.ptp(observations.times.elapsed[~filled]):
        observations = observations[~filled]
    t = observations.times.elapsed
    few = min(len(t) // 20, 10)
    reach = 10 * (t[len(t) - 1 - few] - t[few])
    first, last = np.searchsorted(t, [t[few] - reach, t[len(t) - 1 - few] + reach], side="right")
    if not few or not reach or last - first == len(t):
        return observations
    message = f"left out of the fit: {len(t) - last + first} of the rows, far in time from all the others"
    warnings.warn(message, PeriodfitWarning, stacklevel=2)
    return observations[first:last]


def fill_values(values: Floats) -> Mask:
    """Rows that hold a logger's code for "missing", such as −99.9 or 32767, far outside the real values."""
    found = np.zeros(len(values), bool)
    for extreme in (values.min(), values.max()):
        if re.fullmatch(r"-9(\.9+)?|-?99+(\.9+)?|-?3276[78]|65535|.*e\+[23]\d+", f"{extreme:.12g}"):
            rows = values == extreme
            if (~rows).sum() >= 8:
                low, middle, high = np.quantile(thinned(values[~rows]), [0.05, 0.5, 0.95])
                found |= rows & (abs(extreme - middle) > 2.5 * (high - low) > 0)
    return found


def excursions(values: Floats) -> Floats:
    """Each row's distance from the median of its surroundings, which a step or a trend leaves small."""
    run = max(7, min(len(values) // 25, 500)) | 1
    count = len(values) // run
    if count < 2:
        return values - np.median(values)
    stride = 1 + run // 100
    medians = np.median(values[len(values) - count * run :].reshape(count, run)[:, ::stride], axis=1)
    # The last few rows count as a run, so that a fresh shift is not taken for outliers.
    around = np.array([np.r_[medians[0], medians[:-1]], medians, np.r_[medians[1:], np.median(values[-7:])]])
    lengths = np.full(count, run)
    lengths[0] += len(values) - count * run
    return values - np.clip(
        values, np.repeat(around.min(axis=0), lengths), np.repeat(around.max(axis=0), lengths)
    )


def spread(deviations: Floats) -> float:
    """The standard deviation, were the deviations normal, from a quantile that skew does not shrink."""
    return float(np.quantile(np.abs(thinned(deviations)), 0.9) / 1.645)


def screened(values: Floats, exempt: Mask) -> Floats:
    """The values with wild ones pulled in, far enough out that a recurring spike still shows."""
    deviations = excursions(values)
    limit = 1.5 * GROSS * spread(deviations)
    wild = (np.abs(deviations) > limit) & ~exempt & (limit > 0)
    cleaned = values.copy()
    cleaned[wild] = (
        np.median(thinned(values))
        if np.abs(deviations).max() > 1e12 * limit
        else values[wild] - deviations[wild]
    )
    cleaned[wild] += np.sign(deviations[wild]) * limit
    return cleaned


def outliers(fit: Fit, deviations: Floats, scale: Floats, exempt: Mask) -> Mask:
    """Rows far from the model, unless the rows at the same phase of some cycle are far too."""
    wild = (np.abs(deviations) > GROSS * scale) & ~exempt & (scale > 0)
    side = np.sign(deviations) * (np.abs(deviations) > GROSS / 2 * scale) if wild.any() else deviations
    lattice, record = fit.lattice, fit.system.record
    for name in dict.fromkeys(tone[0][0] for tone in lattice.tones[:200]):
        base = lattice.bases[name]
        if base.family == "tide" or not wild.any():
            continue
        turns = np.round(base.frequency * record.clock(base.clock).t + 0.1234, 6)
        order = np.argsort(turns % 1, kind="stable")
        places = np.flatnonzero(wild[order])
        rows, near = order[places], order[(places[:, None] + [-2, -1, 1, 2]) % len(order)]
        agree = (side[near] == side[rows, None]) & (np.abs(turns[near] - turns[rows, None]) > 0.5)
        wild[rows[agree.sum(axis=1) >= 2]] = False
    return wild
