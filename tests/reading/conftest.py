import pandas as pd
import pytest

from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_series


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Read text or bytes as a file, and anything else as it is."""

    def read(content, like=None, **options):
        source = write(content) if isinstance(content, str | bytes) else content
        return read_series(source, ReadOptions(**options), like)

    return read


@pytest.fixture
def timeline_of(read):
    def timeline_of(stamps, **options):
        return read(pd.DataFrame({"time": stamps, "value": 1.0}), **options).timeline

    return timeline_of
