import numpy as np
import pytest

from periodfit.core.observations import Axis, Observations, Times
from periodfit.core.settings import Settings
from periodfit.sine.linear.record import Record

SAMPLINGS = {
    "even": lambda rng, rows: np.arange(rows, dtype=float),
    "gappy": lambda rng, rows: np.sort(rng.choice(2 * rows, rows, replace=False)).astype(float),
    "repeated": lambda rng, rows: np.sort(rng.integers(0, rows, rows)).astype(float),
    "irregular": lambda rng, rows: np.sort(rng.uniform(0, rows, rows)),
}


@pytest.fixture(params=SAMPLINGS)
def record_of(request, rng):
    """Makes a record of so many rows, once for each kind of sampling."""

    def make(rows):
        time = SAMPLINGS[request.param](rng, rows)
        return Record(Observations(Axis(), Times(time), np.zeros(rows)), Settings())

    return make
