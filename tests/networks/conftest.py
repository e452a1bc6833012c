import numpy as np
import pytest

from periodfit.core.network_options import NetworkOptions
from periodfit.core.observations import Axis, Observations, Times
from periodfit.core.settings import Settings
from periodfit.forecast.batch import silent
from periodfit.networks import model


@pytest.fixture(autouse=True)
def one_thread():
    with model.one_torch_thread():
        yield


@pytest.fixture
def observed():
    def make(times, values, origin=0.0):
        return Observations(Axis(origin), Times(np.asarray(times, float)), np.asarray(values, float))

    return make


@pytest.fixture
def settings():
    def make(name, *, window=10.0, seed=0, device="cpu", **options):
        return Settings(name, "gradient", window, device, seed, network=NetworkOptions(**options))

    return make


@pytest.fixture
def fit(observed, settings):
    def run(name, times, values, *, origin=0.0, progress=silent, **options):
        return model.fit(observed(times, values, origin), settings(name, **options), progress)

    return run


@pytest.fixture
def learn(observed, settings):
    """A fit without bands, at a third of the cost: the network, and its forecast as a function."""

    def run(name, times, values, **options):
        network, sample = model.train_network(observed(times, values), settings(name, **options), silent)
        return network, lambda at: model.forecast(network, sample, Times(np.asarray(at, float)))

    return run
