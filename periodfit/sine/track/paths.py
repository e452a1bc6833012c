"""Joint draws of the future, through a Gaussian copula.

Each row's normal score is short memory plus an error of the level, scaled to unit variance. The first is
the autoregression's response to fresh shocks. The second is half a random walk and half one lasting error,
and holds whatever variance the first cannot account for. The cost is O(paths × rows × log rows).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.track.bank import Bank
from periodfit.sine.track.means import BLOCK, Means
from periodfit.sine.track.records import KNOTS

if TYPE_CHECKING:
    from periodfit.sine.track.tracker import Tracker

NORMAL_RATIO = np.sqrt(np.pi / 2)
"""A normal variable's standard deviation over its mean absolute value."""
SCORED_SHARE = 0.45
"""Of its lead, that a level's error is measured over."""
STEADY, FEWEST_BLOCKS = 0.1, 8
"""The share of the lasting error that is kept where so many blocks show a level that never moves."""
LUCK = 1.2
"""How far noise alone may raise a level's recorded variance. A sum is very sensitive to any excess."""


def draw(
    tracker: Tracker, positions: Floats, fast: Floats, slow: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Paths × rows, in the history's unit. `fast` and `slow` are the detected cycles at each position."""
    forecasts, end = tracker.forecasts, tracker.history.end
    forecast, paths = forecasts.at(positions, fast, slow), list[Floats]()
    means, cycles = Means(forecasts, tracker.excess), (fast + slow) * forecasts.regimes.present.size
    for branch, bank in zip(forecast.branches, forecasts.banks, strict=True):
        leads = positions - bank.history.end
        scores = normal_scores(bank, leads, branch.deviations, count, rng)
        if (past := positions <= end).any():
            scores[:, past] = rng.standard_normal((count, past.sum()))
        paths.append(branch.at(scores) if paths else means.values(branch, leads, cycles, scores))
    return np.where(rng.random((count, 1)) < forecast.returned, paths[-1], paths[0])


def normal_scores(
    bank: Bank, leads: Floats, deviations: Floats, count: int, rng: np.random.Generator
) -> Floats:
    """Paths × rows. `deviations` are the rows' standard deviations."""
    slots, rows = np.unique(np.maximum(np.rint(leads), 1), return_inverse=True)
    response = np.array([bank.noise]) if bank.memory.response is None else bank.memory.response
    response = response[: np.flatnonzero(np.abs(response) >= 1e-3 * np.abs(response).max())[-1] + 1]
    reached = np.minimum(slots, len(response)).astype(np.int64) - 1
    short = np.cumsum(response**2)[reached]
    lasting = _lasting_variance(
        bank, slots, np.bincount(rows, deviations**2) / np.bincount(rows) - short, response
    )
    scores = _short_memory(response, slots, count, rng)
    scores += rng.standard_normal((count, 1)) * np.sqrt(lasting / 2)
    scores += np.cumsum(rng.standard_normal(scores.shape) * np.sqrt(np.diff(lasting, prepend=0) / 2), axis=1)
    return (scores / np.sqrt(short + lasting + 1e-300))[:, rows]


def _short_memory(response: Floats, slots: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Gaps longer than the response are shortened to it, which changes nothing."""
    places = np.cumsum(np.minimum(np.diff(slots, prepend=0), len(response))).astype(np.int64) - 1
    shocks = rng.standard_normal((count, places[-1] + 1))
    length = 1 << int(places[-1] + len(response)).bit_length()
    return np.fft.irfft(np.fft.rfft(shocks, length) * np.fft.rfft(response, length), length)[:, places]


def _lasting_variance(bank: Bank, slots: Floats, unexplained: Floats, response: Floats) -> Floats:
    """The smaller of what the bands and the level's own record imply. It never falls with lead."""
    knots = KNOTS[: np.searchsorted(KNOTS, slots[-1]) + 1]
    long_run = np.cumsum(response)[np.minimum(knots, len(response)).astype(np.int64) - 1] ** 2
    remainder = bank.history.remainder[bank.history.recent[0]]
    heaviness = _heaviness(np.diff(remainder))
    sampling = LUCK * heaviness * long_run / (SCORED_SHARE * knots + 1)
    recorded = (NORMAL_RATIO * bank.level_inputs(knots).sizes[:, 3]) ** 2 - sampling
    nearest = np.searchsorted(knots, slots)
    asked = np.unique(nearest)
    banded = np.interp(
        knots, knots[asked], np.bincount(nearest, unexplained)[asked] / np.bincount(nearest)[asked]
    )
    least = np.minimum(long_run, 10 * response @ response) / bank.history.weights.sum()
    variances = np.maximum(np.minimum(recorded, banded) / heaviness * _wandering(remainder), least)
    rising = np.maximum.accumulate(variances) + np.minimum.accumulate(variances[::-1])[::-1]
    return np.interp(slots, knots, rising / 2)


def _wandering(remainder: Floats) -> float:
    """From 1 down to `STEADY` as block means vary no more than white noise would make them."""
    blocks = remainder[len(remainder) % BLOCK :].reshape(-1, BLOCK)
    if len(blocks) < FEWEST_BLOCKS:
        return 1.0
    ratio = BLOCK * blocks.mean(axis=1).var() / (blocks.var() + 1e-300)
    return float(np.clip(ratio - 1, STEADY, 1))


def _heaviness(noise: Floats) -> float:
    """Its variance over the one that its mean absolute value implies, by which a response is sized."""
    return max(float(noise @ noise * len(noise) / ((NORMAL_RATIO * np.abs(noise).sum()) ** 2 + 1e-300)), 1)
