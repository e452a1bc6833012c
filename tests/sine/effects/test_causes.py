"""Regressors that bend, lag, name categories or switch the series off."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit
from periodfit.core.observations import Axis, Observations, Times
from periodfit.core.settings import Settings
from periodfit.sine import model

pytestmark = pytest.mark.statistical

TIME = np.arange(900)
DAYS = pd.date_range("2021-01-01", periods=900)


def fit(values, x, time=TIME, past=800):
    data = pd.DataFrame({"time": time, "value": values, "x": x})
    return periodfit.fit(data[:past], value="value", regressor="x"), data[past:].drop(columns="value")


def miss(fitted, at, truth):
    return np.abs(fitted.forecast(at=at).forecast - truth[-len(at) :]).max()


def test_a_curve_is_found_and_goes_on_straight(rng):
    x = np.r_[rng.uniform(-3, 3, 800), np.linspace(-8, 8, 100)]
    truth = 10 * np.maximum(x - 1, 0) + 4 * np.maximum(-x, 0) + 5 * np.sin(TIME / 2.3)
    fitted, at = fit(rng.normal(truth, 0.2), x)
    assert miss(fitted, at, truth) < 3
    slopes = fitted.effects().set_index("name").effect
    assert [slopes.filter(like=end).item() for end in ("below", "above")] == pytest.approx([-4, 10], abs=0.4)


def test_a_gain_does_not_grow_exponentially_beyond_what_was_seen(rng):
    x = np.r_[rng.uniform(0, 1, 800), np.linspace(2, 20, 100)]
    fitted, at = fit(rng.lognormal(np.minimum(x, 1), 0.1) * (2 + np.sin(TIME / 2.3)) * 50, x)
    gains = fitted.forecast(at=at, components=True).eval("forecast / (forecast - part_x)")
    assert np.ptp(np.diff(gains)) < 1e-6 < np.diff(gains).min()


@pytest.mark.parametrize("kernel", [[0, 0, 0, 1], 0.6 ** np.arange(12)], ids=["delay", "decay"])
def test_a_lag_is_found_and_survives_saving(rng, tmp_path, kernel):
    x = rng.normal(size=900)
    truth = 5 * lfilter(kernel, [1], x)
    fitted, at = fit(rng.normal(truth, 0.2), x, DAYS)
    fitted.save(tmp_path / "model.json")
    assert miss(periodfit.load(tmp_path / "model.json"), at, truth) < 0.6
    assert fitted.effects().effect[0] == pytest.approx(5 * np.sum(kernel), rel=0.03)


def test_a_lag_into_a_gap_takes_the_regressor_to_be_as_it_is_after_it(rng):
    x = rng.normal(size=900)
    fitted, _ = fit(rng.normal(5 * np.roll(x, 2), 0.2), x)
    far = pd.DataFrame({"time": [2000, 1000], "x": [-1.0, 2.0]})
    assert fitted.forecast(at=far).set_index("time").forecast[[2000, 1000]].tolist() == pytest.approx(
        [-5, 10], abs=0.4
    )


def test_taking_in_rows_keeps_a_lag_current(rng):
    x = rng.normal(size=900)
    rows = Observations(Axis(), Times(TIME * 1.0, regressors={"x": x}), rng.normal(5 * np.roll(x, 2), 0.2))
    fitted = model.fit(rows[:800], Settings(), lambda *_: None)
    for start in range(800, 850):
        fitted = fitted.taking_in(rows[start : start + 1])
    assert np.abs(fitted.predict(rows[850:853].times).center - 5 * x[848:851]).max() < 0.3


def test_a_regressor_that_shares_the_cycle_gets_only_its_own_effect(rng):
    x = 3 * np.sin(TIME / 3.1) + rng.normal(size=900)
    truth = 2 * np.abs(x) + 10 * np.sin(TIME / 3.1 + 1)
    assert miss(*fit(rng.normal(truth, 0.2), x), truth) < 0.6


def test_a_promotion_that_multiplies_does_so_on_every_weekday(rng):
    x = rng.random(900) < 0.3
    truth = np.array([50, 60, 70, 80, 200, 300, 20])[DAYS.day_of_week] * (1 + 0.5 * x)
    fitted, at = fit(truth * rng.lognormal(0, 0.03, 900), x * 1, DAYS)
    table = fitted.forecast(at=at, components=True)
    assert np.abs(table.forecast / truth[800:] - 1).max() < 0.04
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.forecast)


@pytest.mark.parametrize(("off", "scatter"), [(0, 0), (7, 0.1)])
def test_a_flag_switches_the_series_off(rng, off, scatter):
    x = rng.random(900) < 0.8
    truth = np.where(x, 100 + 30 * np.sin(TIME / 2.3), off)
    fitted, at = fit(rng.normal(truth, np.where(x, 3, scatter)), x * 1)
    closed = fitted.forecast(at=at)[~x[800:]]
    assert np.abs(closed[["forecast", "lower_95", "upper_95"]] - off).max().max() <= 3 * scatter
    assert miss(fitted, at, truth) < 3


def test_an_unseen_name_is_like_the_commonest_but_less_sure(rng):
    x = np.array(["none", "leaflet", "tv"])[rng.choice(3, 900, p=[0.6, 0.2, 0.2])].astype(object)
    values, x[-1] = rng.normal(20 * (x == "leaflet") + 40 * (x == "tv")), "radio"
    fitted, at = fit(values, x)
    last = fitted.forecast(at=at).iloc[-1]
    assert abs(last.forecast) < 1 and last.upper_95 > 20
    assert dict(fitted.effects()[["name", "effect"]].values) == pytest.approx(
        {"x=tv": 40, "x=leaflet": 20}, abs=0.4
    )


def test_the_errors_hold_the_true_effect():
    scores = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        x, noise = (lfilter([1], [1, -0.7], rng.normal(size=200)) for _ in "xy")
        row = fit(2 * x + noise, x, DAYS[:200])[0].effects().set_index("name").loc["x"]
        scores.append((row.effect - 2) / row.error)
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.5


@pytest.mark.parametrize("rows", [2, 9, 30])
@pytest.mark.parametrize("size", [0, 1e-100, 1e100])
def test_few_rows_and_odd_sizes_give_finite_forecasts(rng, rows, size):
    data = pd.DataFrame({"time": DAYS[:40], "value": size * rng.random(40), "x": size * rng.random(40)})
    data["kind"] = rng.choice(["a", "b"], 40)
    fitted = periodfit.fit(data[:rows], value="value", regressor=["x", "kind"], holidays="US")
    assert np.isfinite(fitted.forecast(at=data[rows:]).iloc[:, 1:]).all().all()


def test_paths_have_the_margins_of_the_bands(rng):
    x = np.r_[rng.normal(size=800), np.full(100, 30.0)]
    rows = Observations(Axis(), Times(TIME * 1.0, regressors={"x": x}), rng.normal(x, 1))
    fitted, times = model.fit(rows[:800], Settings(), lambda *_: None), rows[800:803].times
    low, high = fitted.predict(times, [0.1, 0.9]).quantiles
    drawn = np.quantile(next(fitted.draws(times, [4000], rng))[1].quantiles, [0.1, 0.9], axis=0)
    assert (high - low).min() > 3.3
    np.testing.assert_allclose(drawn, [low, high], atol=0.1 * (high - low).max())


def test_saved_effects_act_without_scipy():
    code = "import sys, periodfit.sine.effects.known; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"


def test_rows_evaluated_in_chunks_keep_their_lags(rng, monkeypatch):
    x = rng.normal(size=900)
    fitted, at = fit(rng.normal(5 * np.roll(x, 2), 0.2), x)
    whole = fitted.forecast(at=at, components=True)
    monkeypatch.setattr("periodfit.sine.effects.inputs.CHUNK_ROWS", 7)
    pd.testing.assert_frame_equal(fitted.forecast(at=at, components=True), whole)


def test_a_regressor_that_only_drifts_is_not_blamed_for_a_drifting_level():
    sizes = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        x, level = np.cumsum(rng.normal(size=(2, 500)), axis=1)
        fitted, at = fit(rng.normal(level, 2), x, DAYS[:500], past=400)
        sizes.append(np.ptp(fitted.forecast(at=at, components=True).part_x))
    assert np.quantile(sizes, 0.8) < 1.5


def test_an_ordinary_category_is_no_switch(rng):
    for _ in range(8):
        kind = rng.choice(["none", "leaflet", "tv"], 900, p=[0.6, 0.2, 0.2])
        effects = fit(rng.normal(100 + 20 * (kind == "leaflet") + 40 * (kind == "tv")), kind)[0].effects()
        assert sorted(effects.effect[effects.effect.abs() > 3]) == pytest.approx([20, 40], abs=1)
