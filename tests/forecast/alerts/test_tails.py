import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import periodfit

DAY, FALSE_ALARM = 24, 0.001


def allowed(past):
    """The range that `check` gives to each of a day's rows."""
    fitted = periodfit.fit(pd.DataFrame({"time": np.arange(len(past)), "value": past}))
    table = fitted.check(pd.DataFrame({"time": len(past) + np.arange(DAY), "value": -1e9}))
    return table.lower.to_numpy(), table.upper.to_numpy()


@pytest.mark.xfail(reason="the fences are passed 19 and 12 times as often as asked; see the alerts' limits")
@pytest.mark.parametrize(("rows", "most"), [(200, 12), (2000, 2.5)])
@pytest.mark.slow
def test_the_range_is_seldom_passed_by_heavy_tails(rows, most):
    noise = stats.t(4)
    lower, upper = np.transpose([allowed(past) for past in noise.rvs((50, rows), random_state=0)], (1, 0, 2))
    assert DAY * np.mean(noise.cdf(lower) + noise.sf(upper)) < most * FALSE_ALARM


@pytest.mark.parametrize(
    ("rows", "most"),
    [(200, 6.5), pytest.param(2000, 4.6, marks=pytest.mark.xfail(reason="it reaches 5.4 σ"))],
)
def test_normal_noise_keeps_a_tight_range(rows, most):
    ranges = [allowed(past) for past in np.random.default_rng(0).normal(size=(20, rows))]
    assert 4.1 < np.median(np.abs(ranges)) < most


def test_past_incidents_do_not_blunt_later_alerts():
    past = np.random.default_rng(0).normal(size=1000)
    past[[200, 500, 800]] = 30, 50, 400
    assert np.median(allowed(past)[1]) < 6


def test_two_long_episodes_count_as_two_incidents():
    past = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], np.random.default_rng(0).normal(size=2000))
    for start in (400, 1200):
        past[start : start + 12] += 9 * np.hanning(14)[1:-1]
    assert np.median(allowed(past)[1]) < 8
