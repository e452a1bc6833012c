"""Members that forecast the next rows from the last ones: autoregressions, and the method of analogues.

    u(t) = Σ φᵢ · u(t − i) + ε(t)

φ is fitted by least squares on lags that are made orthogonal in turn. Each keeps the share of its
coefficient that its t value supports (the non-negative garrote), which chooses the order. The cost is
O(window × order²).
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import lapack

from periodfit.core.arrays import Floats
from periodfit.sine.track.records import KNOTS

MOST_LAGS = 32
MOST_LEADS = 256
FITTED_SLOTS = 2048
GARROTE = 3.0
"""The squared t value below which a lag is left out."""
SCORED = 96
"""The recent rows on which an autoregression is scored at each lead."""
NEIGHBOURS, TRIALS, TAPS = 5, 10, 24
"""Analogues that are pooled, past origins at which that is scored, and rows that are compared."""


def reach(slots: int) -> int:
    """The longest lead that short memory is asked about."""
    return int(KNOTS[np.searchsorted(KNOTS, np.clip(slots / 3, 2, MOST_LEADS), side="right") - 1])


class Autoregression:
    """Of a series with NaN in its gaps."""

    def __init__(self, series: Floats, leads: int) -> None:
        series = series[-FITTED_SLOTS:]
        known = np.isfinite(series)
        if not known.all():
            series = np.interp(np.arange(len(series)), np.flatnonzero(known), series[known])
        order = int(np.clip(known.sum() // 6, 1, MOST_LAGS))
        mean = series.mean()
        series = series - mean
        # Oldest lag first. Rows that were filled in are never forecast, and seldom forecast from.
        lags = np.ascontiguousarray(sliding_window_view(series, order + 1)[:, ::-1])
        lags = lags if known.all() or known[order:].sum() <= order else lags[known[order:]]
        self.coefficients = _garrotted(lags.T @ lags, len(lags))
        self.innovations = lags[:, 0] - lags[:, 1:] @ self.coefficients
        self.innovations *= np.sqrt(
            len(lags) / max(len(lags) - 2 * np.count_nonzero(self.coefficients) ** 0.7, 1)
        )
        drive = np.zeros((max(leads, order), 2), order="F")
        drive[:order, 0] = np.correlate(self.coefficients, series[: -order - 1 : -1], "full")[order - 1 :]
        drive[0, 1] = 1
        forecast, response = recursion(self.coefficients, drive)[:leads].T
        limit = 2 * np.abs(series).max()
        self.forecast = mean + np.nan_to_num(forecast).clip(-limit, limit)
        self.response = np.nan_to_num(response).clip(-1e4, 1e4)

    def errors(self, knots: Floats) -> Floats:
        """Knots × 2: the mean absolute error over recent rows, and as the model itself expects it."""
        leads, shocks = len(self.response), self.innovations
        stride = max(1, min(2 * leads, len(shocks)) // SCORED)
        recent = sliding_window_view(np.concatenate([np.zeros(leads - 1), shocks]), leads)[::-stride][:SCORED]
        reached = np.arange(leads)[::-1, None] < knots
        errors = np.abs(recent @ (self.response[::-1, None] * reached))
        kernel = np.exp(-np.arange(len(errors))[:, None] * stride / (2 * knots + 20))
        expected = np.sqrt(self.response[::-1] ** 2 @ reached) * np.abs(shocks).mean()
        return np.column_stack([(errors * kernel).sum(axis=0) / kernel.sum(axis=0), expected])


def recursion(coefficients: Floats, drive: Floats) -> Floats:
    """u(t) = Σ φᵢ · u(t − i) + drive(t), down each column, as one banded solve."""
    band = np.empty((len(coefficients) + 1, len(drive)), order="F")
    band[0], band[1:] = 1, -coefficients[:, None]
    return lapack.dtbtrs(band, drive, uplo="L", diag="U")[0]


def _garrotted(gram: Floats, rows: int) -> Floats:
    """From the Gram matrix of a row and its lags."""
    lifted = gram[1:, 1:] + np.eye(len(gram) - 1) * (1e-11 * gram[0, 0] + 1e-200)
    factor, failed = lapack.dpotrf(lifted, lower=True)
    if failed:
        return np.zeros(len(gram) - 1)
    scores = lapack.dtrtrs(factor, gram[1:, 0], lower=True)[0]
    noise = max(gram[0, 0] - scores @ scores, 1e-11 * gram[0, 0]) / max(rows - len(scores), 1)
    bars = GARROTE * np.minimum(np.arange(1, len(gram)) / 4, 1)
    kept = np.maximum(1 - bars * noise / (scores**2 + 1e-300), 0)
    return lapack.dtrtrs(factor, scores * kept, lower=True, trans=1)[0]


def analogues(series: Floats, length: float, knots: Floats) -> tuple[Floats, Floats] | None:
    """What followed the stretches most like the last `length` slots, and two measures of its error."""
    leads, known = int(knots[-1]), np.flatnonzero(np.isfinite(series))
    taps = np.unique(np.rint(np.linspace(0, 1, TAPS) ** 1.5 * np.clip(length, 6, 300))).astype(np.int64)
    ends = np.arange(taps[-1], len(series))
    if len(ends) < 2 * leads + 20 or len(known) < 0.9 * len(series):
        return None
    series = np.interp(np.arange(len(series)), known, series[known])
    stretches = (series - series.mean())[ends[:, None] - taps]
    origins = (
        len(ends)
        - 1
        - np.rint(np.linspace(0, 1, TRIALS + 1) ** 1.5 * min(3 * leads, len(ends) / 2)).astype(int)
    )
    distances = np.einsum("nk,nk->n", stretches, stretches) - 2 * stretches[origins] @ stretches.T
    # An analogue is the best of its own neighbourhood, and must have been followed by something.
    far = distances.max() - distances.min() + 1e-300
    distances[:, 1:-1] += far * (
        (distances[:, 1:-1] > distances[:, 2:]) | (distances[:, 1:-1] > distances[:, :-2])
    )
    distances += 2 * far * (np.arange(len(ends)) > origins[:, None] - taps[-1] / 2)
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    # One that runs into the present goes round again.
    gaps = np.maximum(origins[:, None] - nearest, 1)[:, None]
    followers = series[
        np.minimum(ends[nearest][:, None] + 1 + np.arange(leads)[:, None] % gaps, len(series) - 1)
    ]
    offsets = (series[ends[origins], None] - series[ends[nearest]])[:, None]
    followers = followers + offsets * np.exp(-np.arange(1, leads + 1) / (taps[-1] / 3))[:, None]
    forecasts = np.sort(followers)[:, :, 1:-1].mean(axis=2)
    targets = ends[origins, None] + 1 + np.arange(leads)
    seen = targets < len(series)
    misses = np.abs(forecasts - series[np.minimum(targets, len(series) - 1)]) * seen
    near = np.abs(np.log(np.arange(1, leads + 1)[:, None] / knots)) < 0.5
    errors = misses.sum(axis=0) @ near / np.maximum(seen.sum(axis=0) @ near, 1)
    disagreement = np.abs(followers[0] - forecasts[0, :, None]).mean(axis=1) @ near / near.sum(axis=0)
    return forecasts[0], np.column_stack([errors, disagreement])
