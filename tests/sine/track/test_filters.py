"""Each fast recursion beside a slow, plain one, and the properties of the model's state."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit
from periodfit.sine.track.autoregression import burg, forecast_weights
from periodfit.sine.track.distribution import RESIDUALS, SHAPES, Distribution, merged, shapes_of
from periodfit.sine.track.experts import EXPERTS, Experts
from periodfit.sine.track.history import MOST_BLOCKS, History, Periods, Regime


def history_of(positions, values):
    nothing = np.zeros(len(values))
    return History(Periods(24.0), np.asarray(positions, float), nothing + 1, values, nothing, nothing)


def normal(mean, deviation):
    amplitudes = np.zeros((2, SHAPES, 1))
    amplitudes[:, : RESIDUALS - 1] = deviation
    return Distribution(np.array([mean]), amplitudes, shapes_of(np.zeros(1)))


def experts_of(values):
    history, level = history_of(range(len(values)), values), np.full(len(values), 10.0)
    return Experts(Regime(history, level, 1.0, np.empty(0, int), 3, values), 0.0, "auto")


def forecasts_of(values, origin, leads):
    """By expert."""
    experts, nothing = experts_of(values), np.zeros(len(leads))
    shifts = experts.views.shifts[:, [origin]]
    forecasts = experts.at(np.array([origin]), leads, nothing, nothing, np.array([10.0]), shifts)
    return dict(zip(EXPERTS, forecasts, strict=True))


def test_an_autoregression_finds_its_process(rng):
    series = lfilter([1], [1, -1.2, 0.6], rng.normal(size=20_000))
    expected = np.r_[1.2, -0.6, np.zeros(30)]
    np.testing.assert_allclose(burg(series[None], np.ones(len(series), bool))[0], expected, atol=0.05)


def test_forecast_weights_are_the_plain_recursion(rng):
    coefficients, rows = rng.normal(0, 0.05, 32), list(rng.normal(size=32))
    expected = forecast_weights(coefficients[None], 40)[0] @ rows[::-1]
    for _ in range(40):
        rows.append(coefficients @ rows[:-33:-1])
    np.testing.assert_allclose(expected, rows[32:], atol=1e-12)


def test_simple_experts_are_what_their_names_say(rng):
    values, leads = rng.normal(10, 1, 480), np.arange(1.0, 49)
    found, days = forecasts_of(values, 399, leads), values[:400][-72:].reshape(3, 24)
    np.testing.assert_allclose(found["steady", "last"], values[399])
    np.testing.assert_allclose(found["steady", "cycle"], days[-1].mean())
    np.testing.assert_allclose(found["steady", "all"], values[:400].mean())
    np.testing.assert_allclose(found["last main", "none"], np.tile(days[-1], 2))
    np.testing.assert_allclose(found["usual main", "none"], np.tile(np.median(days, axis=0), 2))


def test_a_table_or_a_window_never_sees_the_rows_that_it_forecasts(rng):
    values, leads = rng.normal(10, 1, 480), np.arange(1.0, 80)
    before, after = (forecasts_of(values + 3 * k * (np.arange(480) > 399), 399, leads) for k in (0, 1))
    # The scale, the autoregressions, the medians and the life of a slope are fitted to all rows.
    causal = [
        (view, rule) for view, rule in EXPERTS if "log" not in view and rule in ("none", "last", "cycle")
    ]
    for expert in causal:
        np.testing.assert_allclose(before[expert], after[expert], err_msg=str(expert))
    assert len(causal) > 10


def test_normal_quantiles_stay_normal_between_and_beyond_the_known_ones():
    scores = np.linspace(-5, 5, 41)[:, None]
    np.testing.assert_allclose(normal(3, 2).at(scores), 3 + 2 * scores, atol=1e-9)


@pytest.mark.parametrize(("mean", "deviation", "chance"), [(10, 1, 0.3), (0.5, 3, 0.5), (-40, 0.2, 0.07)])
def test_a_mixture_has_the_chances_of_its_parts(mean, deviation, chance):
    probabilities = np.array([0.025, 0.1, 0.4, 0.9, 0.975])
    quantiles = merged(normal(0, 1), normal(mean, deviation), np.array([chance]), probabilities)[:, 0]
    reached = [
        (1 - chance) * NormalDist().cdf(q) + chance * NormalDist(mean, deviation).cdf(q) for q in quantiles
    ]
    np.testing.assert_allclose(reached, probabilities, atol=0.012)


def test_the_history_stays_bounded_and_loses_no_weight(rng):
    values = rng.normal(size=200_000)
    history = history_of(range(1000), values[:1000]).compacted()
    for start in range(1000, len(values), 9950):
        history = history.merged(history_of(range(start, start + 9950), values[start : start + 9950]))
        history = history.compacted()
        history.validate()
        assert len(history) <= history.periods.window + MOST_BLOCKS + 2
    assert history.weights.sum() == len(values)
    assert history.weights @ history.values == pytest.approx(values.sum())
    np.testing.assert_array_equal(history.values[-2048:], values[-2048:])


@pytest.fixture
def shop(rng):
    day = np.arange(500)
    value = 100 + 0.05 * day + 20 * (day % 7 > 4) + lfilter([1], [1, -0.6], rng.normal(0, 3, 500))
    return pd.DataFrame({"time": pd.date_range("2022-01-03", periods=500), "value": value})


@pytest.mark.parametrize("unit", [1e-30, 7.0, 1e40])
def test_the_unit_changes_nothing(shop, unit):
    plain, scaled = (periodfit.fit(shop.assign(value=shop.value * k)).forecast(horizon=90) for k in (1, unit))
    np.testing.assert_allclose(scaled.drop(columns="time") / unit, plain.drop(columns="time"), rtol=1e-5)


def test_a_row_does_not_depend_on_the_others_that_are_asked_for(shop, rng):
    fitted = periodfit.fit(shop)
    whole = fitted.forecast(from_="2022-06-01", horizon=3000, components=True)
    some = whole.iloc[rng.permutation(3000)[:20]].reset_index(drop=True)
    again = fitted.forecast(at=some.time, components=True)
    np.testing.assert_allclose(again.drop(columns="time"), some.drop(columns="time"), atol=1e-8)
