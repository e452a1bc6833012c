import numpy as np
import pytest

from periodfit.sine.linear import nufft


@pytest.fixture(autouse=True, params=[True, False] if nufft.USES_FINUFFT else [False])
def with_and_without_finufft(request, monkeypatch):
    monkeypatch.setattr(nufft, "USES_FINUFFT", request.param)


def assert_close(result, matrix, values, tolerance):
    """The tolerance is nominal, and against the size that a sum of such values usually has."""
    assert np.abs(result - matrix @ values).max() < 20 * tolerance * np.linalg.norm(values)


@pytest.mark.parametrize("count", [2, 7, 300, 1001])
def test_modes_match_direct_sums(count):
    rng = np.random.default_rng(count)
    angles, values = rng.uniform(-np.pi, np.pi, 200), rng.normal(size=400).view(complex)
    matrix = np.exp(-1j * np.outer(np.arange(count) - count // 2, angles))
    assert_close(nufft.to_modes(angles, count, 1e-5)(values), matrix, values, 1e-5)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("span", [0, 1, 40])
@pytest.mark.parametrize(("lowest", "highest"), [(0, 30), (-5, -5), (24, 25), (-1e-3, 1e-3)])
def test_points_match_direct_sums(sign, span, lowest, highest):
    rng = np.random.default_rng(span)
    sources, targets = 0.3 + span * rng.random(200), rng.uniform(lowest, highest, 150)
    values = rng.normal(size=400).view(complex)
    matrix = np.exp(sign * 2j * np.pi * np.outer(targets, sources))
    assert_close(nufft.to_points(sources, targets, sign)(values), matrix, values, 1e-11)
