import numpy as np
import pytest

from periodfit.core.observations import Axis, Observations, Times
from periodfit.core.settings import Settings
from periodfit.sine.detect.detection import detect


def observations_of(time, value, errors=None, days=None, dated=False, **columns):
    """`days` is the length of the time's unit."""
    time = np.asarray(time, float)
    axis = Axis(time[0], 1.0 if dated else days, dated)
    return Observations(axis, Times(time - time[0], **columns), np.asarray(value, float), errors)


@pytest.fixture
def observed():
    return observations_of


@pytest.fixture
def found():
    """Detection alone, on plain arrays."""

    def run(time, value, periods=(), **more):
        return detect(observations_of(time, value, **more), Settings(periods=periods), lambda *_: None)

    return run
