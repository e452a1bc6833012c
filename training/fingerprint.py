"""What the gate is shown for a few fixed series. Weights that were trained on other figures are stale."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.track.gate import GateInputs
from training.samples import tracker_of
from training.simulator import simulate

SEEDS = range(12)
LEADS = np.array([1.0, 5, 30, 200])


def fingerprint() -> Floats:
    """Return series × figures: the mean size of each feature, and of each expert's loss and forecast."""
    trackers = (tracker_of(simulate(seed)) for seed in SEEDS)
    return np.array([_means(tracker.forecasts.mixtures[0].inputs(LEADS)) for tracker in trackers])


def _means(inputs: GateInputs) -> Floats:
    columns = inputs.experts.mean(axis=1), inputs.context, inputs.prior, inputs.forecasts, inputs.sizes
    return np.abs(np.hstack(columns)).mean(axis=0)
