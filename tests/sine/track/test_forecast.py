"""What the default solver forecasts, and whether its bands hold."""

import holidays
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit
from periodfit.sine.detect import decimation

pytestmark = pytest.mark.statistical

TIME = np.arange(1300.0)
CYCLE = np.cos(2 * np.pi * TIME / 17.3)
DAYS = pd.date_range("2015-01-01", periods=2200)


def forecast(value, rows=1000, time=TIME, **options):
    past = pd.DataFrame({"time": time[:rows], "value": value[:rows]})
    return periodfit.fit(past, **options).forecast(at=time[rows : len(value)])


def miss(table, truth):
    return np.sqrt(np.mean((table.forecast - truth[-len(table) :]) ** 2))


def coverage(table, value, level=80):
    seen = value[-len(table) :]
    return ((table[f"lower_{level}"] <= seen) & (seen <= table[f"upper_{level}"])).mean()


@pytest.mark.parametrize(
    ("truth", "tolerance"),
    [
        (CYCLE + 0.01 * TIME, 0.05),
        (CYCLE + 6 * (TIME > 500), 0.06),
        (CYCLE + 6 * (TIME > 985), 0.2),
        ((10 + 0.05 * TIME) * (1 + 0.3 * CYCLE), 0.1),
        (100.0 * (TIME % 100 == 4), 0.1),
        (TIME % 450 / 90, 0.3),
    ],
    ids=["trend", "shift", "fresh-shift", "growing-cycle", "recurring-spike", "two-sawteeth"],
)
def test_shapes_are_carried_on(rng, truth, tolerance):
    assert miss(forecast(truth + rng.normal(0, 0.1, 1300)), truth) < tolerance


def test_an_exact_trend_and_cycle_stay_exact():
    truth = CYCLE + 0.01 * TIME + 3
    assert miss(forecast(truth), truth) < 1e-9


@pytest.mark.parametrize(
    ("share", "code"),
    [(0.2, -999.0), (0.03, 0.0), (0.001, 1e15), (0.05, 60.0)],
    ids=["fill", "zeros", "huge", "spikes"],
)
def test_bad_rows_do_no_harm(rng, share, code):
    value = 20 + CYCLE + rng.normal(0, 0.1, 1300)
    value[rng.choice(990, int(share * 1000), replace=False)] = code
    fitted = periodfit.fit(pd.DataFrame({"time": TIME[:1000], "value": value[:1000]}))
    table = fitted.forecast(horizon=300)
    assert miss(table, 20 + CYCLE) < 0.04 and (table.upper_80 - table.lower_80).mean() < 0.35
    assert f"{'Dropped' if code == -999 else 'Set aside'} {int(share * 1000)} row" in fitted.summary()


@pytest.mark.parametrize("memory", [0.0, 0.9, 1.0], ids=["white", "red", "walk"])
@pytest.mark.parametrize("size", [0, 3], ids=["alone", "with-cycle"])
@pytest.mark.slow
def test_bands_cover_what_they_claim(rng, request, memory, size):
    if memory == 0.9 and size:
        request.applymarker(pytest.mark.xfail(reason="the 80 % band covers 87 %; see the method's limits"))
    values = [size * CYCLE + lfilter([1], [1, -memory], rng.normal(size=1300)) for _ in range(30)]
    covered = np.mean([[coverage(forecast(v), v, level) for level in (80, 95)] for v in values], axis=0)
    # A random walk's future is one draw per series, so its share is far less certain.
    assert covered == pytest.approx([0.8, 0.95], abs=0.12 if memory == 1 else 0.04)


def test_short_memory_starts_from_the_last_rows(rng):
    value = lfilter([1], [1, -0.9], rng.normal(size=1300))
    value[990:1000] += np.linspace(0, 6 - value[999], 10)
    table = forecast(value)
    width = table.upper_80 - table.lower_80
    assert table.forecast[0] == pytest.approx(5.4, abs=0.8) and abs(table.forecast[100]) < 1.2
    assert width[0] < 0.6 * width[100]


def test_bands_follow_noise_that_depends_on_the_phase(rng):
    value = 5 * CYCLE + (1.1 + CYCLE) * rng.normal(size=1300)
    width = (lambda table: table.upper_80 - table.lower_80)(forecast(value)).to_numpy()
    assert width[CYCLE[1000:] > 0.8].mean() > 3 * width[CYCLE[1000:] < -0.8].mean()


@pytest.mark.slow
def test_a_wandering_cycle_is_followed_and_then_fades(rng):
    time, figures = np.arange(6000.0), []
    for _ in range(5):
        value = np.cos(2 * np.pi * time / 25 + np.cumsum(rng.normal(0, 0.08, 6000)))
        table = forecast(value + rng.normal(0, 0.1, 6000), 3000, time)
        near = np.corrcoef(table.forecast[:40], value[3000:3040])[0, 1]
        figures.append([near, table.forecast[-500:].std(), coverage(table, value)])
    near, far, covered = np.median(figures, axis=0)
    assert near > 0.7 and far < 0.2 and 0.7 < covered < 0.95


def test_nine_months_of_a_season_turn_round(rng):
    truth = 10 - 8 * np.cos(2 * np.pi * np.arange(450) / 365.25)
    assert miss(forecast(truth + rng.normal(size=450), 270, DAYS), truth) < 1.5


def test_growth_does_not_compound_for_ever(rng):
    value = np.exp(TIME[:1000] / 300 + rng.normal(0, 0.02, 1000))
    table = periodfit.fit(pd.DataFrame({"time": TIME[:1000], "value": value})).forecast(at=[1100, 11000])
    assert table.forecast[0] == pytest.approx(np.exp(1100 / 300), rel=0.05)
    assert table.forecast[1] < 100 * value.max()


def test_a_cycle_seen_in_a_few_clusters_does_not_run_away():
    for seed in range(12):
        rng = np.random.default_rng(seed)
        time = np.sort(np.r_[rng.uniform(0, 32, 60), rng.normal(rng.uniform(40, 180, 5).repeat(2), 1)])
        value = np.exp(2 * np.cos(2 * np.pi * time / rng.uniform(15, 60))) + rng.normal(0, 0.5, 70)
        far = periodfit.fit(pd.DataFrame({"time": time, "value": value})).forecast(at=np.arange(1500, 2000))
        assert abs(far.forecast.mean() - value.mean()) < 1.5 * np.ptp(value), seed


def test_sparse_rows_far_apart_beside_a_fast_cycle(rng):
    time = np.sort(rng.choice(3000, 20, replace=False).repeat(2)) + rng.uniform(0, 0.3, 40)
    truth = np.cos(2 * np.pi * time / 0.61)
    assert miss(forecast(truth + rng.normal(0, 0.02, 40), 32, time), truth) < 0.05


def test_the_first_of_the_month_follows_the_calendar(rng):
    truth = 5.0 * (DAYS.day == 1)[:1300]
    table = forecast(truth + rng.normal(0, 0.3, 1300), time=DAYS)
    assert table.forecast[truth[1000:] > 0].min() > 4 and miss(table, truth) < 0.2


def test_a_daily_shape_changes_with_the_season(rng):
    stamps = pd.date_range("2020-01-01", periods=24 * 1000, freq="h")
    days = np.arange(len(stamps)) / 24
    truth = np.cos(2 * np.pi * days) * (2 + np.cos(2 * np.pi * days / 365.2425))
    assert miss(forecast(truth + rng.normal(0, 0.3, len(days)), 24 * 750, stamps), truth) < 0.04


def test_stated_errors_weight_the_rows(rng):
    error = np.where(rng.random(1000) < 0.5, 0.02, 2.0)
    past = pd.DataFrame({"time": TIME[:1000], "value": CYCLE[:1000] + rng.normal(0, error), "error": error})
    assert periodfit.fit(past).spectrum().amplitude_error[0] < 0.03


@pytest.mark.parametrize("period", [333.3, 5.3], ids=["condensed", "too-fast-to-condense"])
@pytest.mark.slow
def test_a_long_record_gives_the_same_model_as_means_or_as_rows(rng, monkeypatch, period):
    time = np.arange(305_000.0)
    truth = np.cos(2 * np.pi * time / 1440) + 0.3 * np.cos(2 * np.pi * time / period)
    value = truth + rng.normal(size=len(time))
    table = forecast(value, 300_000, time)
    with monkeypatch.context() as patched:
        patched.setattr(decimation, "FEWEST_MEANS", 10**9)
        # The quantiles rest on samples.
        np.testing.assert_allclose(table, forecast(value, 300_000, time), atol=0.08)
    assert miss(table, truth) < 0.02


@pytest.mark.slow
def test_any_small_series_gets_a_finite_ordered_forecast():
    for seed in range(120):
        rng = np.random.default_rng(seed)
        rows = int(np.exp(rng.uniform(0.8, 5.5)))
        time = [np.arange(rows), np.cumsum(rng.exponential(size=rows) ** 3), (np.arange(rows) + 1) // 2][
            seed % 3
        ]
        shapes = [
            rng.standard_cauchy(rows),
            rng.poisson(0.1, rows),
            time**2,
            time > time.mean(),
            np.round(time) % 3,
        ]
        table = periodfit.fit(pd.DataFrame({"time": time, "value": 1.0 * shapes[seed % 5]})).forecast(
            horizon=20
        )
        ordered = table[["lower_95", "lower_80", "forecast", "upper_80", "upper_95"]].to_numpy()
        assert np.isfinite(ordered).all() and (np.diff(ordered) >= 0).all(), seed


@pytest.mark.parametrize("rate", [0.03, 0.3])
def test_occasional_sales_are_no_outliers(rng, rate):
    value = rng.poisson(rate, 2200)
    fitted = periodfit.fit(pd.DataFrame({"time": DAYS[:2000], "value": value[:2000]}))
    table = fitted.forecast(horizon=200)
    assert "Set aside" not in fitted.summary() and fitted.spectrum().empty
    assert table.forecast.max() < 0.2 and table.upper_95.max() < 3
    assert fitted.forecast(horizon=210, total="1mo").forecast.mean() == pytest.approx(30.4 * rate, rel=0.3)
    assert list(fitted.check(pd.DataFrame({"time": DAYS[2000:2003], "value": [0, 1, 40]})).value) == [40]


def test_occasional_sales_keep_the_size_of_their_week(rng):
    truth = 0.25 + 0.2 * np.cos(2 * np.pi * np.arange(2200) / 7)
    fitted = periodfit.fit(pd.DataFrame({"time": DAYS[:2000], "value": rng.poisson(truth)[:2000]}))
    assert miss(fitted.forecast(horizon=200, total="1d"), truth) < 0.05


def test_one_glitch_leaves_a_constant_alone():
    value = np.where(TIME == 400, 90.0, 3.0)
    np.testing.assert_allclose(forecast(value).forecast, 3, atol=1e-3)


def test_a_few_events_after_a_long_rest_get_a_forecast():
    for seed in range(40):
        value = np.random.default_rng(seed).poisson(0.01, 110)
        assert 0 <= forecast(value, 100, DAYS).forecast.mean() < 0.5, seed


def test_a_holiday_empties_the_working_hours_under_slow_noise(rng):
    stamps = pd.date_range("2019-01-01", "2022-07-31", freq="h")
    work = 100 * np.sin(np.pi * stamps.hour.to_numpy() / 24) ** 2
    off = (stamps.month == 7) & (stamps.day == 4)
    value = 500 + work * ~off + lfilter([1], [1, -0.99], rng.normal(size=len(stamps)))
    table = forecast(value, 3 * 8766, stamps, holidays="US")
    assert np.abs(table.forecast[off[3 * 8766 :]] - 500).max() < 15


def test_the_bands_allow_for_a_fresh_shift_to_be_undone(rng):
    value = 20 + CYCLE + rng.normal(0, 0.1, 1300)
    fresh = forecast(value - 6 * ((TIME > 980) & (TIME < 1000)))[60:]
    assert (fresh.upper_95 > 20 + CYCLE[1060:]).mean() > 0.95
    settled = forecast(value - 6 * (TIME > 500))
    assert (settled.upper_95 - settled.forecast).max() < 6 / 4


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_price_that_changed_once_is_not_taken_for_a_shift_of_level(rng, noise):
    price = 1.0 * ((TIME > 500) & (TIME < 1100))
    table = pd.DataFrame({"time": TIME, "value": rng.normal(6 * price, noise), "price": price})
    future = periodfit.fit(table[:1000], regressor="price").forecast(at=table[1000:])
    assert miss(future, 6 * price) < 0.1


def test_a_regressor_that_never_changed_has_no_effect(rng):
    table = pd.DataFrame(
        {"time": TIME, "value": rng.normal(CYCLE, 0.1), "x": np.where(TIME < 1000, 0.1, 0.3)}
    )
    assert miss(periodfit.fit(table[:1000], regressor="x").forecast(at=table[1000:]), CYCLE) < 0.03


def test_fill_values_in_a_regressor_do_not_hide_its_effect(rng):
    x = rng.normal(10, 2, 1300)
    table = pd.DataFrame({"time": TIME, "value": rng.normal(3 * x, 0.1), "x": x})
    table.loc[[5, 300, 800], "x"] = -999
    assert miss(periodfit.fit(table[:1000], regressor="x").forecast(at=table[1000:]), 3 * x) < 0.03


def test_a_holiday_never_met_is_like_the_others(rng):
    truth = 100 - 40.0 * DAYS[:365].isin(pd.to_datetime(list(holidays.US(years=2015))))
    assert np.abs(forecast(rng.normal(truth), 300, DAYS, holidays="US").forecast - truth[300:]).max() < 3
