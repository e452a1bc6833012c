import numpy as np
import pandas as pd
import pytest

import periodfit


def test_naive_repeats_the_last_value_in_the_band_of_a_random_walk():
    walk = np.random.default_rng(0).normal(0, 2, 4000).cumsum()
    forecast = periodfit.fit(pd.DataFrame({"time": np.arange(4000), "value": walk}), "naive").forecast(
        horizon=100
    )
    assert (forecast.forecast == walk[-1]).all()
    np.testing.assert_allclose(forecast.upper_95 - walk[-1], 1.96 * 2 * np.sqrt(np.arange(1, 101)), rtol=0.05)


@pytest.mark.parametrize(
    ("freq", "season"), [("h", 24), ("h", 168), ("D", 7), ("B", 5), ("MS", 12), ("QS", 4)]
)
def test_seasonal_naive_finds_the_calendar_season(freq, season):
    pattern = np.random.default_rng(0).normal(size=season)
    stamps = pd.date_range("2001-01-01", periods=6 * season, freq=freq)
    fitted = periodfit.fit(pd.DataFrame({"time": stamps, "value": np.tile(pattern, 6)}), "seasonal-naive")
    assert list(fitted.forecast(horizon=3 * season).forecast) == list(np.tile(pattern, 3))


@pytest.mark.parametrize("period", [None, 34])
def test_seasonal_naive_without_a_calendar(period):
    values = np.cos(2 * np.pi * np.arange(400) / 17) + 0.01 * np.arange(400)
    fitted = periodfit.fit(
        pd.DataFrame({"time": np.arange(400), "value": values}), "seasonal-naive", period=period
    )
    assert list(fitted.forecast(horizon=34).forecast) == list(np.resize(values[-(period or 17) :], 34))
