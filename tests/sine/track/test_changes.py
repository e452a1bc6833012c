"""Series that stop being what they were, in several variants of each fault."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit

pytestmark = pytest.mark.statistical

WEEK = np.array([90, 100, 105, 110, 130, 70, 50.0])


def fit(values, step="D", **options):
    stamps = pd.date_range("2018-01-01", periods=len(values), freq=step)
    return periodfit.fit(pd.DataFrame({"time": stamps, "value": values}), **options)


def miss(forecast, truth):
    return np.sqrt(np.mean((np.asarray(forecast) - truth) ** 2))


def weekly(days):
    return WEEK[np.arange(days) % 7]


@pytest.mark.parametrize(("weeks", "sunday"), [(6, 150), (12, 0), (30, 100)])
def test_one_weekday_takes_a_new_level(rng, weeks, sunday):
    day = np.arange(714)
    truth = np.where((day % 7 == 6) & (day >= 700 - 7 * weeks), sunday, weekly(714))
    fitted = fit(rng.poisson(truth[:700] * 10) / 10)
    assert np.abs(fitted.forecast(horizon=14).forecast - truth[700:]).max() < 10
    changed = pd.Timestamp("2018-01-01") + pd.Timedelta(weeks=100 - weeks)
    assert f"changed its shape around {changed:%Y-%m-%d}" in fitted.summary()


@pytest.mark.parametrize(("hours", "days"), [(2, 15), (-5, 6)])
def test_a_working_day_moves(rng, hours, days):
    row = np.arange(24 * 61)
    truth = 5 + 40.0 * ((row - hours * (row >= 24 * (60 - days))) % 24 // 9 == 1)
    forecast = fit(rng.normal(truth[:-24]), "h").forecast(horizon=24).forecast
    assert np.abs(forecast - truth[-24:]).max() < 6


def test_a_cycle_that_has_stopped_is_not_forecast(rng):
    values = np.where(np.arange(700) < 600, weekly(700), WEEK.mean()) + rng.normal(0, 3, 700)
    assert miss(fit(values).forecast(horizon=28).forecast, WEEK.mean()) < 3


@pytest.mark.parametrize(("ago", "length", "share"), [(12, 7, 0.3), (40, 20, 0), (150, 90, 0.5), (9, 5, 2.5)])
def test_a_past_episode_is_neither_trend_nor_season(rng, ago, length, share):
    day = np.arange(1400)
    truth = weekly(1400) * (1 + 0.1 * np.sin(2 * np.pi * day / 365.25))
    odd = (day >= 1200 - ago) & (day < 1200 - ago + length)
    fitted = fit(rng.normal(truth * np.where(odd, share, 1), 3)[:1200])
    assert miss(fitted.forecast(horizon=200).forecast, truth[1200:]) < 4
    assert "episode" in fitted.summary()


def test_an_outage_may_end_at_any_time_and_will_in_the_end(rng):
    table = fit(rng.poisson(weekly(600) * (np.arange(600) < 585))).forecast(horizon=120)
    assert table.forecast[:3].max() == 0 and table.upper_95[1:7].min() > 30
    assert miss(table.forecast[60:], weekly(720)[660:]) < 6


def test_an_outage_does_not_undo_the_shift_before_it(rng):
    day = np.arange(700)
    truth = weekly(700) + 60 * (day > 400)
    table = fit(rng.normal(truth, 3)[:600] * (day[:600] < 594)).forecast(horizon=100)
    assert miss(table.forecast[40:], truth[640:]) < 6


@pytest.mark.parametrize("zeros", [1, 2, 4])
def test_a_few_zeros_at_the_end_are_a_fault_of_the_feed(rng, zeros):
    week = np.arange(1052)
    truth = 330 + 0.03 * week + 3 * np.cos(2 * np.pi * week / 52.1775)
    values = rng.normal(truth, 0.3)[:1000] * (week[:1000] < 1000 - zeros)
    assert miss(fit(values, "7D").forecast(horizon=52).forecast, truth[1000:]) < 0.5


@pytest.mark.parametrize(("peak", "days"), [(3e4, 12), (2e3, 5), (5e5, 6)])
def test_a_launch_that_settled_stays_settled(rng, peak, days):
    day = np.arange(390)
    truth = (1 + peak / 100 * np.exp(-day / days)) * weekly(390)
    table = fit(rng.poisson(truth[:300])).forecast(horizon=90)
    assert miss(table.forecast, truth[300:]) < 12 and table.upper_95.max() < 260


@pytest.mark.parametrize("purges", [[1500], [500, 1100]])
def test_a_purge_leaves_the_slope_alone(rng, purges):
    hour = np.arange(4500)
    truth = 30 + 0.01 * hour - 8 * np.searchsorted(purges, hour)
    fitted = fit(rng.normal(truth, 0.2)[:3000], "h")
    assert miss(fitted.forecast(horizon=1500).forecast, truth[3000:]) < 1.5
    assert "trend rises" in fitted.summary()


def test_a_spike_of_one_row_on_a_few_nights_is_a_cycle(rng):
    row = np.arange(288 * 7)
    truth = 3 + 50.0 * (row % 288 == 40)
    forecast = fit(rng.normal(truth[:-288]), "5min").forecast(horizon=288).forecast
    assert np.abs(forecast - truth[-288:]).max() < 5


@pytest.mark.parametrize("weights", [[-0.7], [1.4, -0.8]], ids=["alternating", "ringing"])
@pytest.mark.slow
def test_the_next_row_is_forecast_nearly_as_well_as_can_be(rng, weights):
    misses = []
    for _ in range(30):
        shocks = rng.normal(size=501)
        values = lfilter([1], [1, *-np.array(weights)], shocks)
        misses.append(fit(values[:500]).forecast(horizon=1).forecast[0] - (values[500] - shocks[500]))
    assert miss(misses, 0) < 0.45


def test_a_year_of_weather_proves_no_slope(rng):
    slopes = []
    for _ in range(12):
        values = lfilter([1], [1, -0.97], rng.normal(size=565))[200:]
        away = (fit(values).forecast(at=["2019-12-31", "2026-12-31"]).forecast - values.mean()).abs()
        slopes.append((away[1] - away[0]) / values.std())
    assert max(slopes) < 1 and np.mean(slopes) < 0.2


def test_the_trend_can_be_stated(rng):
    values = 50 + 0.05 * np.arange(400) + rng.normal(0, 2, 400)
    level = fit(values, trend="none").forecast(horizon=2000).forecast
    line = fit(values, trend="linear").forecast(horizon=2000).forecast
    assert abs(level.iloc[-1] - level.iloc[500]) < 5 and line.iloc[-1] == pytest.approx(170, abs=6)


def test_three_outages_at_nearly_even_intervals_are_no_cycle(rng):
    truth = 60 + 8 * np.sin(2 * np.pi * np.arange(1400) / 24)
    values = rng.normal(truth)[:1000]
    for start in (150, 480, 790):
        values[start : start + 40] = 0
    fitted = fit(values, "h")
    assert (
        list(fitted.spectrum().period) == [1]
        and miss(fitted.forecast(horizon=400).forecast, truth[1000:]) < 0.5
    )


def test_the_week_is_measured_after_a_launch_and_not_in_it(rng):
    day = np.arange(400)
    fitted = fit(rng.poisson((80 + 2e5 * np.exp(-day / 9)) * (1 + 0.25 * np.sin(2 * np.pi * day / 7))))
    assert fitted.spectrum().amplitude[0] == pytest.approx(20, rel=0.2)


def test_a_month_of_tide_keeps_its_mean_and_its_band(rng):
    hour = np.arange(720)
    tide = np.cos(2 * np.pi * hour / 12.4206) + 0.3 * np.cos(2 * np.pi * hour / 12) + 0.5 * (hour / 720) ** 6
    table = fit(tide + lfilter([1], [1, -0.95], rng.normal(0, 0.03, 720)), "h").forecast(horizon="1y")
    width = table.upper_95 - table.lower_95
    assert (
        abs(table.forecast[-720:].mean() - 0.07) < 0.15 and width[-720:].mean() < 1.3 * width[360:720].mean()
    )


def test_a_closed_day_stays_closed_while_the_year_and_the_month_swing(rng):
    days = pd.date_range("2018-01-01", periods=1200)
    swing = (1 + 0.3 * np.sin(2 * np.pi * np.arange(1200) / 365.25)) * (1.4 - 0.02 * days.day.to_numpy())
    truth = np.where(days.day_of_week == 0, 2, 800 * swing)
    forecast = fit(rng.normal(truth, 0.04 * truth)[:1050]).forecast(horizon=150).forecast
    assert forecast[days.day_of_week[1050:] == 0].max() < 50


def test_a_rhythm_in_a_few_irregular_rows_is_kept(rng):
    hour = np.sort(rng.uniform(0, 300, 36))
    rows = pd.DataFrame({"hour": hour, "value": np.cos(2 * np.pi * hour / 24) + rng.normal(0, 0.4, 36)})
    assert np.ptp(periodfit.fit(rows).forecast(at=np.arange(800, 848)).forecast) > 1.4


def test_two_wild_last_rows_leave_the_forecast_but_widen_the_band(rng):
    table = fit(rng.normal(np.where(np.arange(300) < 298, 50, 20))).forecast(horizon=10)
    assert miss(table.forecast, 50) < 0.5 and table.lower_80.max() < 22
