"""The residual in the gaps of a record: its mean given the rows on both sides, under an autoregression.

The autoregression is Burg's, from the unbroken stretches alone. The gaps then minimise its squared
innovations, which is one banded solve.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import solveh_banded

from periodfit.core.arrays import Floats, Mask
from periodfit.core.observations import Times
from periodfit.sine.track.autoregression import MOST_LAGS, burg
from periodfit.sine.track.grid import TimeGrid

FORGOTTEN = 500
"""Time steps into a gap at which the residual is taken to be 0. Longer gaps are shortened to twice this."""


def interpolated(times: Times, residuals: Floats, usual: Mask, wanted: Times) -> Floats:
    """At the wanted times. The autoregression is learned from the `usual` rows."""
    grid = TimeGrid.of(times, on_wall=False)
    filled, rows = np.unique(np.rint(grid.positions(times)), return_inverse=True)
    steps = np.diff(filled, prepend=filled[0] - MOST_LAGS)
    places = np.cumsum(np.minimum(steps, 2 * FORGOTTEN)).astype(np.int64)
    series, counts = np.full(places[-1] + MOST_LAGS + 1, np.nan), np.bincount(rows)
    series[places] = np.bincount(rows, residuals) / counts / (size := np.abs(residuals).max() + 1e-300)
    known = np.isfinite(series)
    known[places[rows[~usual]]] = False
    series = _conditioned(series, np.r_[1, -burg(np.nan_to_num(series)[None], known)[0]])
    positions = grid.positions(wanted)
    after = np.searchsorted(filled, positions).clip(max=len(filled) - 1)
    before = np.maximum(after - 1, 0)
    since, until = positions - filled[before], filled[after] - positions
    at = np.where(since < until, places[before] + since, places[after] - until)
    return np.interp(at, np.arange(len(series)), series) * (np.minimum(since, until) < FORGOTTEN) * size


def _conditioned(series: Floats, whitening: Floats) -> Floats:
    order, gaps = len(whitening) - 1, np.flatnonzero(np.isnan(series))
    precision, series = np.correlate(whitening, whitening, "full"), np.nan_to_num(series)
    by_lag = np.append(precision[order:], 0)
    band = np.zeros((min(order + 1, len(gaps)), len(gaps)))
    for offset in range(len(band)):
        count = len(gaps) - offset
        band[offset, :count] = by_lag[np.minimum(gaps[offset:] - gaps[:count], order + 1)]
    band[0] *= 1 + 1e-10  # A residual that is nearly deterministic leaves the matrix singular to rounding.
    series[gaps] = solveh_banded(band, -np.convolve(series, precision)[gaps + order], lower=True)
    return series
