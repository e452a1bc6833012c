"""What the gates would be shown for some future rows of an example, beside the rows' true values."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from benchmarks.gates.simulator import Example
from periodfit.core.arrays import Floats, Ints
from periodfit.core.observations import Observations
from periodfit.sine.detect.detection import Detection
from periodfit.sine.track.records import KNOTS
from periodfit.sine.track.tracker import Tracker

Samples = dict[str, Floats]
ROWS = (8, 7, 3)
"""Drawn from each origin."""
HALF_PRECISION = ("level.features", "level.context", "shape.features", "shape.context")


def samples(example: Example, detection: Detection, rng: Generator, updates: int) -> list[Samples]:
    """From the end of the past, and from later origins that the model reaches by taking in rows."""
    tracker, future, found = Tracker.of(example.past, detection), example.future, []
    ideal = np.full(len(future), np.nan) if example.ideal is None else example.ideal
    for _ in range(updates + 1):
        departure = tracker.forecasts.regimes.departure
        # What follows a departure that ends is the mixture's business.
        if not departure or departure.chance < 0.5:
            rows = _some_rows(rng, tracker, future, len(example.past))
            found.append(_from_origin(tracker, future[rows], ideal[rows]))
        count = int(rng.integers(1, max(len(example.past) // 25, 2) + 1))
        if len(future) < count + 4:
            break
        tracker, future, ideal = tracker.taking_in(future[:count]), future[count:], ideal[count:]
    return found


def _some_rows(rng: Generator, tracker: Tracker, future: Observations, seen: int) -> Ints:
    """Some are even in the log of the lead, and some over a horizon that someone might ask for.

    The rest lie at the phases on which the members disagree, which may be one minute of a day.
    """
    horizon = min(len(future), max(int(np.exp(rng.uniform(np.log(0.01), np.log(0.7))) * seen), 8))
    spread = np.exp(rng.uniform(0, np.log(len(future) + 1), ROWS[0])).astype(int) - 1
    bank = tracker.forecasts.banks[0]
    leads = tracker.slots.positions(future.times[: max(horizon, bank.seasons.phase_count)]) - bank.history.end
    odds = bank.seasons.disagreement[bank.seasons.nearest_phases(leads)] ** 1.5 + 1e-30
    disputed = rng.choice(len(odds), ROWS[2], p=odds / odds.sum())
    return np.concatenate([spread, rng.integers(horizon, size=ROWS[1]), disputed])


def _from_origin(tracker: Tracker, rows: Observations, ideal: Floats) -> Samples:
    regime, bank = tracker.forecasts.regimes.present, tracker.forecasts.banks[0]
    cells = tracker.cells(rows)
    leads = np.maximum(cells.positions - regime.history.end, 1)
    fast, slow = cells.fast * regime.size, cells.slow * regime.size
    used, knots = np.unique(
        np.rint(np.interp(leads, KNOTS, np.arange(len(KNOTS)))).astype(int), return_inverse=True
    )
    level = bank.level_inputs(KNOTS[used])
    phases = bank.seasons.nearest_phases(leads)
    shape = bank.shape_inputs(level, KNOTS[used], knots, phases)
    each = {
        "exponent": bank.exponent,
        "last_level": bank.seasons.level,
        "reference": bank.seasons.reference,
        "floor": 0.0 if tracker.history.values.min() >= 0 else -np.inf,
    }
    columns = {f"level.{name}": column[knots] for name, column in level._asdict().items()}
    columns |= {f"shape.{name}": column for name, column in shape._asdict().items()}
    columns |= {name: np.full(len(leads), value) for name, value in each.items()}
    columns |= {"levels": bank.levels.ahead(leads), "memories": bank.memory.ahead(leads, fast, slow)}
    columns |= {"fast": fast, "slow": slow, "truth": cells.values, "ideal": ideal / tracker.unit}
    columns["consensus"] = bank.seasons.consensus(phases, fast)
    return {
        name: column
        if column.dtype == bool
        else column.astype(np.float16 if name in HALF_PRECISION else np.float32)
        for name, column in columns.items()
    }
