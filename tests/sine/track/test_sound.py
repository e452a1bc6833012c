"""What any sound forecaster does. Each kind is drawn several times, with sizes and times that vary."""

import numpy as np
import pandas as pd
import pytest

import periodfit

pytestmark = pytest.mark.statistical

DRAWS = range(6)


def fit(values, step="D", name="value", **options):
    stamps = pd.date_range("2018-01-01", periods=len(values), freq=step)
    return periodfit.fit(pd.DataFrame({"time": stamps, name: values}), **options)


def wave(rows, period):
    return np.cos(2 * np.pi * rows / period)


def test_one_value_just_below_zero_changes_little(rng):
    month, changes = np.arange(132), []
    for _ in DRAWS:
        values = 5 * np.exp(month / rng.uniform(25, 60)) * (1 + 0.3 * wave(month, 12))
        values *= rng.lognormal(0, 0.03, 132)
        zero, below = (fit(np.r_[first, values[1:]], "MS").forecast(horizon=24) for first in (0, -0.01))
        changes.append(np.abs(below.forecast / zero.forecast - 1).max())
    assert np.median(changes) < 0.005


def test_a_long_gap_before_the_last_rows_leaves_the_band(rng):
    widths = []
    for _ in DRAWS:
        hours = np.r_[:3000, 5000 : 5000 + rng.integers(3, 12)]
        table = periodfit.fit(pd.DataFrame({"time": hours, "value": rng.normal(50, 1, len(hours))})).forecast(
            horizon=100
        )
        widths.append((table.upper_80 - table.lower_80).mean() / 2)
    assert np.mean(widths) == pytest.approx(1.28, rel=0.15)


def test_a_sharp_yearly_peak_seen_twice_comes_again(rng):
    peaks = []
    for _ in DRAWS:
        truth = 20 + 2000 * np.exp(
            -(((np.arange(600) % 365 - rng.uniform(120, 180)) / rng.uniform(15, 25)) ** 2)
        )
        peaks.append(fit(rng.poisson(truth), period="1y").forecast(horizon=365).forecast.max())
    assert np.median(peaks) == pytest.approx(2020, rel=0.1) and max(peaks) < 2800


def test_a_running_total_never_falls_and_stays_level_once_it_has_levelled_off(rng):
    rises = []
    for _ in DRAWS:
        values = rng.poisson(
            60 * np.exp(-(((np.arange(120) - rng.uniform(40, 60)) / 25) ** 2)) + 0.3
        ).cumsum()
        table = fit(values).forecast(horizon=30)
        assert table.lower_95.min() >= values[-1] - 1e-6
        rises.append(table.forecast.iloc[-1] / values[-1])
    assert np.median(rises) < 1.03


def test_a_disk_that_began_to_fill_fast_goes_on(rng):
    rises = []
    for _ in DRAWS:
        pace = np.where(np.arange(720) > 720 - rng.integers(40, 100), 5, 0.2)
        values = 50 + (rng.gamma(4, 1 / 96, 720) * pace).cumsum()
        rises.append(fit(values, "h").forecast(horizon=48).forecast.iloc[-1] - values[-1])
    assert np.median(rises) == pytest.approx(10, abs=4)


@pytest.mark.parametrize(
    ("name", "freezes"),
    [("Temperature (°C)", True), ("air_temp", True), ("attempts", False), ("stock", False)],
)
def test_only_a_temperature_goes_below_a_zero_that_it_has_not_reached(rng, name, freezes):
    values = np.linspace(25, 2, 100) + rng.uniform(-1, 1, 100)
    assert (fit(values, name=name).forecast(horizon=45).lower_95.min() < 0) == freezes


def test_the_summary_tells_of_a_floor_that_binds(rng, command):
    values = np.linspace(25, 2, 100) + rng.uniform(-1, 1, 100)
    pd.DataFrame({"time": np.arange(100), "stock": values}).to_csv("stock.csv", index=False)
    assert "held at or above 0" in command.ok("fit", "stock.csv", "--horizon", 45).err
    assert "held" not in command.ok("fit", "stock.csv", "--at", "stock.csv", "--bounds", "..").err


def test_traffic_that_rose_by_half_some_days_ago_stays_up(rng):
    hour, shares = np.arange(24 * 61), []
    rate = 60 * wave(hour - 14, 24).clip(-0.3) + 18
    for _ in DRAWS:
        truth = rate * np.where(hour >= 24 * 60 - rng.integers(55, 120), 1.5, 1)
        forecast = fit(rng.poisson(truth[:-24].clip(0)), "h").forecast(horizon=24).forecast
        shares.append(forecast.sum() / truth[-24:].sum())
    assert np.median(shares) == pytest.approx(1, abs=0.1)


def test_a_few_normal_days_end_an_outage(rng):
    for _ in DRAWS:
        values, since = rng.normal(1200, 35, 121), rng.integers(2, 6)
        values[-since - rng.integers(5, 20) : -since] = 0
        assert fit(values).forecast(horizon=3).forecast.min() > 1000


def test_the_far_level_has_no_bumps_that_no_cycle_explains(rng):
    detours = []
    for _ in DRAWS:
        path = fit(1000 + rng.normal(0.05, 1, 2000).cumsum()).forecast(horizon=700).forecast.to_numpy()[20:]
        one_turn = max(abs(2 * turn - path[0] - path[-1]) for turn in (path.min(), path.max()))
        detours.append(np.abs(np.diff(path)).sum() - one_turn)
    assert np.median(detours) < 1


def test_bands_follow_a_noise_that_depends_on_the_season(rng):
    stamps = pd.date_range("2018-01-01", "2023-12-31")
    rough = stamps.month.isin([3, 4, 5, 9, 10, 11])
    values = rng.normal(200 + 30 * wave(np.arange(len(stamps)), 365.25), np.where(rough, 20, 4))
    table = fit(values[:-365]).forecast(horizon=365)
    width = table.upper_80 - table.lower_80
    assert width[rough[-365:]].median() > 3 * width[~rough[-365:]].median()


def test_weekends_that_were_always_zero_have_next_to_no_band(rng):
    hour = np.arange(24 * 70)
    weekend, busy = hour // 24 % 7 >= 5, (hour % 24 >= 8) & (hour % 24 < 18)
    values = np.where(busy & ~weekend, rng.normal(100, 25, len(hour)).clip(0), 0)
    table = fit(values[:-672], "h").forecast(horizon=672)
    assert table.upper_95[weekend[-672:]].mean() < 2
    assert (table.upper_95 - table.lower_95)[(busy & ~weekend)[-672:]].mean() > 70


def test_a_swing_and_a_peak_lie_within_the_opening_hours(rng):
    stamps = pd.date_range("2023-01-02", periods=288 * 84, freq="5min")
    stamps = stamps[(stamps.day_of_week < 5) & (stamps.hour >= 7) & (stamps.hour < 21)]
    truth = np.interp(stamps.hour + stamps.minute / 60, [7, 10, 16, 21], [80, 300, 240, 70])
    cycle = periodfit.fit(pd.DataFrame({"time": stamps, "value": rng.poisson(truth)})).cycles().iloc[0]
    assert cycle.swing == pytest.approx(230, rel=0.1) and cycle["mean"] == pytest.approx(
        truth.mean(), rel=0.05
    )
    assert 9 <= cycle.peak_time.hour <= 11 and cycle.peak_time_error < 1 / 24


def test_the_top_of_a_record_epidemic_is_no_lasting_shift(rng):
    week = np.arange(6 * 52 + 11)
    heights, peaks = np.array([8, 30, 5, 60, 10, 15, 400]), 52 * np.arange(7) + [6, 9, 5, 11, 7, 8, 9]
    rates = 0.3 + np.exp(-(((week[:, None] - peaks) / 2.2) ** 2) / 2) @ heights
    rows = pd.DataFrame(
        {"time": pd.date_range("2001", periods=len(week), freq="7D"), "value": rng.poisson(rates)}
    )
    fitted = periodfit.fit(rows)
    assert "level rose" not in fitted.summary() and fitted.forecast(horizon=20).forecast[12:].max() < 130
