import pandas as pd
import pytest

from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_series


@pytest.fixture
def timeline_of():
    def timeline_of(stamps, **options):
        return read_series(pd.DataFrame({"time": stamps, "value": 1.0}), ReadOptions(**options)).timeline

    return timeline_of
