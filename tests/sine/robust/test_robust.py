"""The scale, the outliers, the shifts and the level, on plain arrays."""

import numpy as np
import pytest
from scipy.signal import lfilter

from periodfit.sine.robust.decomposition import Decomposition
from periodfit.sine.robust.scale import LogScale, positivity
from periodfit.sine.robust.shifts import ShiftScan

pytestmark = pytest.mark.statistical

ROWS = np.arange(1000.0)


def decomposed(values, cycles=0 * ROWS, periods=()):
    return Decomposition(ROWS, values, cycles, np.ones(len(ROWS)), periods, multiplies=False)


def test_positivity_falls_smoothly_and_has_no_unit(rng):
    values = rng.uniform(1, 2, 100)
    shares = [positivity(np.r_[values, -dip]) for dip in (0, 0.001, 0.1, 1)]
    assert shares[0] == 1 > shares[1] > 0.999 > shares[2] > 0.5 and shares[3] < 1e-6
    assert positivity(1e200 * np.r_[values, -0.1]) == pytest.approx(shares[2])


@pytest.mark.parametrize("mean", [0, 50])
def test_the_log_scale_keeps_order_and_can_be_undone(rng, mean):
    values = np.sort(rng.normal(mean, 5, 100))
    scale = LogScale.of(values, 1.0)
    assert (np.diff(scale.inward(values)) > 0).all()
    np.testing.assert_allclose(scale.outward(scale.inward(values)), values, atol=1e-9)


@pytest.mark.parametrize("memory", [0, 0.9, 1])
def test_noise_seldom_has_a_shift_or_an_outlier(rng, memory):
    found = [decomposed(lfilter([1], [1, -memory], rng.normal(size=1000))) for _ in range(100)]
    assert sum(bool(parts.shifts or parts.aside.any()) for parts in found) <= 5


def test_a_shift_an_episode_and_an_outlier_are_told_apart(rng):
    level = 0.004 * ROWS + 12 * (ROWS >= 600)
    parts = decomposed(rng.normal(level - 15 * ((ROWS >= 200) & (ROWS < 240)) + 20 * (ROWS == 800)))
    assert parts.shifts == [600] and np.flatnonzero(parts.outliers).tolist() == [800]
    assert [episode[:2] for episode in parts.episodes] == [(200, 240)]
    assert np.abs(parts.level.at(ROWS) - level).mean() < 0.25


def test_a_spike_that_recurs_is_no_outlier(rng):
    values = rng.normal(20.0 * (ROWS % 100 == 7))
    assert decomposed(values).outliers.sum() == 10 and not decomposed(values, periods=[100]).outliers.any()


def test_a_change_of_slope_is_no_shift(rng):
    found = [decomposed(rng.normal(np.maximum(ROWS - 950, 0), 0.1)) for _ in range(10)]
    assert sum(len(parts.shifts) for parts in found) <= 1


def test_every_shift_has_ordinary_rows_on_both_sides(rng):
    for _ in range(100):
        jumps = rng.normal(0, 30, 1000) * (rng.random(1000) < rng.uniform(0, 0.02))
        parts = decomposed(rng.standard_cauchy(1000) + jumps.cumsum())
        assert not any(stretch.all() for stretch in np.split(parts.aside, parts.shifts))


@pytest.mark.parametrize("ticks", [4, 5, 8])
def test_the_ticks_of_a_rounded_climb_are_no_jumps(ticks, rng):
    times = np.arange(720.0)
    values = np.floor(70 + rng.gamma(4, ticks / 4 / 700, 720).cumsum()) / 100
    assert ShiftScan(times, values, values, ()).jumps == []
