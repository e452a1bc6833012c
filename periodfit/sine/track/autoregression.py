"""Autoregressions of several series at once.

    u(t) = Σ φᵢ · u(t − i) + ε(t)

φ is fitted by least squares on lags that are made orthogonal in turn. Each keeps the share of its
coefficient that its t value supports (the non-negative garrote), which chooses the order. The cost is
O(slots × order²) for each series.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from periodfit.core.arrays import Floats

MOST_LAGS = 32
GARROTE = 3.0
"""The squared t value below which a lag is left out. The first few lags need less."""
SCORED = 64
"""The recent rows on which each is scored at every lead."""


class Autoregressions:
    """Of series × slots, with NaN in the gaps."""

    def __init__(self, series: Floats, leads: int) -> None:
        known = np.isfinite(series)
        order = int(np.clip(known[0].sum() // 6, 1, MOST_LAGS))
        if not known.all():
            slots = np.arange(series.shape[1])
            series = np.array(
                [np.interp(slots, slots[k], one[k]) for one, k in zip(series, known, strict=True)]
            )
        means = series.mean(axis=1, keepdims=True)
        series = series - means
        # Series × a row and then its lags × rows. Rows that were filled in are never forecast.
        lags = sliding_window_view(series, series.shape[1] - order, axis=1)[:, ::-1] * known[:, None, order:]
        self.judged = known[:, order:]
        rows = np.maximum(self.judged.sum(axis=1, keepdims=True), 1)
        coefficients = _garrotted(lags @ lags.transpose(0, 2, 1), rows)
        used = 2 * np.count_nonzero(coefficients, axis=1, keepdims=True) ** 0.7
        self.innovations = (lags[:, 0] - (coefficients[:, None] @ lags[:, 1:])[:, 0]) * np.sqrt(
            rows / np.maximum(rows - used, 1)
        )
        self.sizes = np.abs(self.innovations).sum(axis=1) / rows[:, 0]
        """The mean absolute innovation of each."""
        ahead = _ahead(coefficients, leads)
        limits = 2 * np.abs(series).max(axis=1, keepdims=True)
        self.forecasts = means + (ahead @ series[:, : -order - 1 : -1, None])[:, :, 0].clip(-limits, limits)
        self.responses = np.concatenate([np.ones((len(series), 1)), ahead[:, :-1, 0]], axis=1)
        """To one shock, at each lead."""

    def errors(self, knots: Floats) -> Floats:
        """Series × knots × 2: the mean absolute error over recent rows, and as the model expects it."""
        leads, shocks = self.responses.shape[1], self.innovations
        stride = max(1, min(2 * leads, shocks.shape[1]) // SCORED)
        padded = np.concatenate([np.zeros((len(shocks), leads - 1)), shocks], axis=1)
        recent = np.ascontiguousarray(sliding_window_view(padded, leads, axis=1)[:, ::-stride][:, :SCORED])
        reached = self.responses[:, ::-1, None] * (np.arange(leads)[::-1, None] < knots)
        kernel = np.exp(-np.arange(recent.shape[1])[:, None] * stride / (2 * knots + 20))
        kernel = kernel * (self.judged[:, ::-stride][:, :SCORED, None] + 1e-9)
        seen = np.sum(np.abs(recent @ reached) * kernel, axis=1) / kernel.sum(axis=1)
        expected = (
            np.sqrt(np.cumsum(self.responses**2, axis=1)[:, knots.astype(np.int64) - 1]) * self.sizes[:, None]
        )
        return np.stack([seen, expected], axis=2)


def _garrotted(grams: Floats, rows: Floats) -> Floats:
    """From the Gram matrices of a row and its lags."""
    order, total = grams.shape[1] - 1, grams[:, :1, 0]
    lift = 1e-11 * np.trace(grams, axis1=1, axis2=2) / order + 1e-200
    whiteners = np.linalg.inv(np.linalg.cholesky(grams[:, 1:, 1:] + np.eye(order) * lift[:, None, None]))
    scores = (whiteners @ grams[:, 1:, :1])[:, :, 0]
    noise = np.maximum(total - np.sum(scores**2, axis=1, keepdims=True), 1e-11 * total) / np.maximum(
        rows - order, 1
    )
    bars = GARROTE * np.minimum(np.arange(1, order + 1) / 4, 1)
    kept = np.maximum(1 - bars * noise / (scores**2 + 1e-300), 0)
    return ((scores * kept)[:, None] @ whiteners)[:, 0]


def _ahead(coefficients: Floats, leads: int) -> Floats:
    """Series × leads × lags: each forecast's weights on the last rows, by squaring the companion matrix."""
    count, order = coefficients.shape
    weights = coefficients[:, None]
    power = np.concatenate([weights, np.broadcast_to(np.eye(order)[:-1], (count, order - 1, order))], axis=1)
    while weights.shape[1] < leads:
        # An explosive fit is held to numbers that can be squared. Its record rules it out.
        weights = np.concatenate([weights, weights @ power], axis=1).clip(-1e6, 1e6)
        power = (power @ power).clip(-1e6, 1e6)
    return weights[:, :leads]
