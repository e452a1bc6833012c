"""What the gate would be shown for some future rows of an example, beside the rows' true values.

Each row is measured from the experts' consensus, in units of their past loss at its lead.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from periodfit.core.arrays import TINY, Floats, Ints
from periodfit.core.observations import Observations
from periodfit.core.settings import Settings
from periodfit.forecast.batch import silent
from periodfit.sine.fitting import tracked
from periodfit.sine.track.distribution import MASSES, RESIDUALS, SCORES_PER_UNIT, shapes_of
from periodfit.sine.track.experts import EXPERTS
from periodfit.sine.track.features import Sizes
from periodfit.sine.track.history import History
from periodfit.sine.track.losses import SHARPNESS
from periodfit.sine.track.mixture import Mixture
from periodfit.sine.track.tracker import Tracker
from training.simulator import Example

Samples = dict[str, Floats]

PLACES = np.array([4, 8, 13, 20, 26, 31, 38, 48])
"""Among the distribution's tabulated scores, those at which the quantiles of each side are learned."""
SCORES = PLACES / SCORES_PER_UNIT
NEAR, FAR, ANY, DISPUTED = 10, 7, 4, 3
"""The rows that are drawn from each origin: within a usual horizon, within a third of the series' length, at
any lead, and where the rival shapes differ most, which may be one minute of a day."""
USUAL_HORIZONS = {60: 8, 5: 12, 0.9: 28, 0.02: 48, 0: 72}
"""For rows that are more than so many days apart, how many a user commonly asks for."""
RIVALS = [
    EXPERTS.index(expert)
    for expert in [("steady", "cycle"), ("raw", "cycle"), ("last main", "none"), ("last short", "none")]
]
WILDEST = 1e4
QUIETEST = 0.02
"""The least loss at a row's phase, over that at all phases, that its own loss is weighed by."""


def tracker_of(example: Example) -> Tracker:
    return tracked(example.past, Settings(), silent)[0]


def joined(parts: list[Samples]) -> Samples:
    """The parts are emptied, so that no row is held twice."""
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def samples(tracker: Tracker, example: Example, origins: int, rng: Generator) -> list[Samples]:
    """Return those from the end of the past, and from later origins that are reached by taking in rows."""
    found, future = [], example.future
    unknown = np.full(len(future), np.nan)
    ideal = np.column_stack([unknown if one is None else one for one in (example.ideal, example.mean)])
    seen = round(tracker.history.weights.sum())
    for _ in range(origins):
        rows = some_rows(tracker, future, seen, rng)
        found.append(from_origin(tracker, future[rows], ideal[rows]))
        count = int(rng.integers(1, max(seen // 20, 3) + 1))
        if len(future) < count + 4:
            break
        tracker, future, ideal = tracker.taking_in(future[:count]), future[count:], ideal[count:]
    return found


def some_rows(tracker: Tracker, future: Observations, seen: int, rng: Generator) -> Ints:
    days = tracker.grid.width * (future.axis.days_per_unit or 1.0)
    near = min(next(rows for least, rows in USUAL_HORIZONS.items() if days > least), len(future))
    far = min(max(min(seen // 3, 900), near), len(future))
    usual = np.r_[rng.integers(near, size=NEAR), rng.integers(far, size=FAR)]
    some = rng.integers(min(max(near, round(tracker.history.periods.main)), len(future)), size=200)
    mixture, bins = tracker.forecasts.mixtures[0], tracker.bins(future[some])
    forecasts = mixture.forecasts(bins.positions - mixture.regime.history.end, bins.fast, bins.slow)
    odds = forecasts[:, RIVALS].var(axis=1) + TINY
    anywhere = np.exp(rng.uniform(0, np.log(len(future) + 1), ANY)).astype(int) - 1
    disputed = rng.choice(some, DISPUTED, p=odds / odds.sum())
    return np.r_[usual, anywhere, disputed]


def from_origin(tracker: Tracker, rows: Observations, ideal: Floats) -> Samples:
    """After a shift that may be undone, each row teaches the regime that came true."""
    history, bins = tracker.history, tracker.bins(rows)
    floor = max(history.floor, 0.0 if history.values.min() >= 0 else -np.inf)
    first, *others = (
        _of_regime(one, bins, ideal / tracker.unit, floor) for one in tracker.forecasts.mixtures
    )
    for other in others:
        undone = np.abs(other["truth"] * other["unit"]) < np.abs(first["truth"] * first["unit"])
        for name, column in first.items():
            column[undone] = other[name][undone]
    halved = ("experts", "context", "prior")
    return {
        name: column.astype(np.float16 if name in halved else np.float32) for name, column in first.items()
    }


def _of_regime(mixture: Mixture, bins: History, ideal: Floats, floor: float) -> Samples:
    regime = mixture.regime
    leads = bins.positions - regime.history.end
    inputs = mixture.inputs(np.rint(leads).clip(1))
    forecasts = mixture.forecasts(leads, bins.fast, bins.slow)
    consensus = np.average(forecasts, axis=1, weights=np.exp(SHARPNESS * inputs.prior))
    sizes = Sizes(*inputs.sizes.T)
    unit = (sizes.recent + sizes.medium + sizes.long + sizes.grown) / 4

    def sized(column: Floats) -> Floats:
        return (column.T / unit).T.clip(-WILDEST, WILDEST)

    # The residuals' shape is given in its own unit, and its mean follows its quantiles as a last column.
    shape = shapes_of(regime.residuals)[:, RESIDUALS] / regime.residual_size
    return inputs._asdict() | {
        "forecasts": sized(forecasts - consensus[:, None]),
        "sizes": sized(inputs.sizes),
        "residual_size": np.ones(len(leads)),
        "shape": np.tile(np.c_[shape[:, PLACES], shape @ MASSES], (len(leads), 1, 1)),
        "season": mixture.backtest.season(bins.positions),
        "truth": sized(bins.values - consensus),
        "ideal": sized(ideal - consensus[:, None]),
        "floor": sized(floor - consensus),
        "unit": unit,
        "quiet": (sizes.least_at_phase / sizes.long).clip(QUIETEST, 1),
    }
