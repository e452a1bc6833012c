"""The script that learns the gates, at a small size."""

import numpy as np
import pytest
import torch

from benchmarks.gates import training
from benchmarks.gates.samples import samples
from benchmarks.gates.simulator import simulate
from periodfit.core.settings import Settings
from periodfit.forecast.batch import silent
from periodfit.sine.fitting import tracked
from periodfit.sine.track import gates


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    examples = [one for one in map(simulate, range(10**6, 10**6 + 90)) if len(one.past) < 1200]
    found = [
        part for one in examples for part in samples(one, tracked(one.past, Settings(), silent)[1], rng, 0)
    ]
    return training.with_scales({name: np.concatenate([part[name] for part in found]) for name in found[0]})


def loss(weights, data):
    """On a fixed scale. In training it is half the band's own width, which would favour wide bands here."""
    data = data | {"scale": 100 * data["scale"]}
    tensors = {name: torch.as_tensor(array).detach().float() for name, array in weights.items()}
    return (
        training.losses(tensors, training.rows_of(data, torch.arange(len(data["truth"]))))[0]
        .mul(50)
        .log1p()
        .mean()
        .item()
    )


def test_the_shipped_weights_beat_untrained_ones_on_new_series(data):
    assert loss(gates.trained(), data) < 0.93 * loss(
        training.initial(training.rows_of(data, torch.arange(2))), data
    )


def test_training_lowers_the_loss(data):
    untrained = training.initial(training.rows_of(data, torch.arange(2)))
    assert loss(training.train(data, torch.ones(len(data["truth"])), 40), data) < 0.95 * loss(untrained, data)
