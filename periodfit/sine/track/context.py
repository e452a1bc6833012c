"""What the gates are told of a history as a whole. Each figure has no unit, and is about 1."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.track.history import History
from periodfit.sine.track.seasons import Seasons

RECENT = 200
CYCLE_LAGS = (1, 2, 4, 8)


def context(history: History, seasons: Seasons, reds: Floats, glitches: Floats) -> Floats:
    periods, span, recent = history.periods, history.span, history.values[-RECENT:]
    counts = [
        span,
        history.weights.sum(),
        seasons.period + 1,
        seasons.cycles_seen + 1,
        seasons.scores.evidence + 1,
    ]
    calendar = [
        *np.log((np.array(periods.waves) + 0.5) / history.weights.sum()).clip(-9, 0) / 3 + 1.5,
        np.log(span / periods.year).clip(-4, 3) / 2 if periods.year else -3,
        np.log(periods.year).clip(0, 12) / 4 if periods.year else -1,
        np.log(span / periods.slow).clip(0, 5) / 2 if periods.slow else -1,
        len(history.recent[1]) / (history.recent[1][-1] + 1),
        periods.repeats > 1,
        bool(seasons.period % 1),
    ]
    resting = [np.mean(recent == recent.min()), np.mean(recent == recent.max())]
    wild = [np.sqrt(min(20 * np.count_nonzero(side * glitches > 0) / len(history), 4)) for side in (1, -1)]
    return np.concatenate(
        [np.log(counts) / 4, calendar, resting, wild, np.arcsinh(2 * np.log(reds + 0.1)) / 2, _drift(seasons)]
    )


def redness(history: History, deseasonalised: Floats) -> Floats:
    """The variance about a line of means of 2, 8 and 32 cells and of 16 long runs, over white noise's."""
    t, x, weights = history.positions, deseasonalised, history.weights
    t, x = t - np.average(t, weights=weights), x - np.average(x, weights=weights)
    x = x - t * (weights * t @ x) / (weights * t @ t + 1e-300)
    recent = x[history.blocks :]
    white = np.mean(np.diff(recent, prepend=recent[0]) ** 2) / 2 + 1e-30
    variances = [
        np.mean(recent[len(recent) % run :].reshape(-1, run).sum(axis=1) ** 2) / run
        if len(recent) >= run
        else white
        for run in (2, 8, 32)
    ]
    starts = np.unique(np.searchsorted(weights.cumsum(), np.arange(16) * weights.sum() / 16))
    variances.append(np.mean(np.add.reduceat(weights * x, starts) ** 2 / np.add.reduceat(weights, starts)))
    return np.array(variances) / white


def _drift(seasons: Seasons) -> Floats:
    """How much a phase changes over 1, 2, 4 and 8 cycles, about the detected cycles and then without them."""
    drifts = np.zeros((2, len(CYCLE_LAGS)))
    if seasons.period:
        folds = np.array([seasons.residuals, seasons.shapes])
        usual = _mean_size(seasons.residuals[None])[0] * np.sqrt(2) + 1e-15
        for place, lag in enumerate(CYCLE_LAGS):
            lag = min(lag, folds.shape[1] - 1)
            drifts[:, place] = np.log(_mean_size(folds[:, lag:] - folds[:, :-lag]) / usual + 0.01)
    return np.arcsinh(6 * drifts.ravel()) / 2


def _mean_size(folds: Floats) -> Floats:
    seen = np.isfinite(folds[0])
    return np.abs(folds[:, seen]).sum(axis=1) / max(seen.sum(), 1)
