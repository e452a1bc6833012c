import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from periodfit.sine.track.scatter import Shape

CHANCE = 2e-5
"""Each side's share of the default false-alarm chance, over a day of hourly rows."""


def alert_levels(residual):
    shape, variance = Shape.of(residual, residual), np.array([np.mean(residual**2)])
    return shape.offsets([CHANCE, 1 - CHANCE], variance, 0 * variance).ravel()


@pytest.mark.parametrize("rows", [200, 2000])
@pytest.mark.parametrize("noise", [stats.norm(), stats.t(8), stats.t(4), stats.laplace(), stats.gamma(4, -4)])
def test_alert_levels_are_seldom_passed_whatever_the_tails(rng, noise, rows):
    lower, upper = np.transpose([alert_levels(noise.rvs(rows, random_state=rng)) for _ in range(200)])
    assert np.mean(noise.cdf(lower) + noise.sf(upper)) < (12 if rows == 200 else 3.5) * 2 * CHANCE


@pytest.mark.parametrize(("rows", "most"), [(200, 6.5), (2000, 4.6)])
def test_normal_noise_keeps_tight_alert_levels(rng, rows, most):
    assert 4.1 < np.median(np.abs([alert_levels(rng.normal(size=rows)) for _ in range(100)])) < most


def test_past_incidents_do_not_blunt_later_alerts(rng):
    cleaned = rng.normal(size=1000)
    residual = np.r_[cleaned[:-3], 30, 50, 400]
    assert Shape.of(residual, cleaned).offsets([1 - CHANCE], np.ones(1), np.zeros(1)) < 6


def test_two_long_episodes_count_as_two_incidents(rng):
    residual = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.normal(size=5000))
    for start in (1000, 3000):
        residual[start : start + 12] += 9 * np.hanning(14)[1:-1]
    assert alert_levels(residual)[1] < 8
