"""Each fast recursion beside a slow, plain one, and the properties of the model's state."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit
from periodfit.sine.track.autoregression import Autoregressions
from periodfit.sine.track.distribution import NODES, Distribution, mixture
from periodfit.sine.track.history import MOST_BLOCKS, History, Periods
from periodfit.sine.track.levels import discounted_sums
from periodfit.sine.track.tables import Fold, Tables


def history_of(positions, values):
    nothing = np.zeros(len(values))
    return History(Periods(24.0), np.asarray(positions, float), nothing + 1, values, nothing, nothing)


def normal(mean, deviation):
    return Distribution(np.array([mean]), deviation * np.delete(NODES, len(NODES) // 2)[:, None])


def test_discounted_sums_are_the_plain_sums(rng):
    t, terms = np.cumsum(rng.exponential(3, 77)), rng.normal(size=(2, 77))
    memories = np.array([0.5, 20, np.inf])
    kernels = np.tril(np.exp(-np.abs(t[:, None] - t) / memories[:, None, None]))
    np.testing.assert_allclose(
        discounted_sums(terms, t, memories), np.einsum("mij,kj->kmi", kernels, terms), atol=1e-12
    )


def test_an_autoregression_finds_its_process_and_runs_it_forward(rng):
    series = lfilter([1], [1, -1.2, 0.6], rng.normal(size=20_000))
    fitted = Autoregressions(series[None], 40)
    rows = list(series[-2:])
    for _ in range(40):
        rows.append(1.2 * rows[-1] - 0.6 * rows[-2])
    response = lfilter([1], [1, -1.2, 0.6], np.arange(40) == 0)
    np.testing.assert_allclose(fitted.responses[0], response, atol=0.05)
    np.testing.assert_allclose(fitted.forecasts[0], rows[2:], atol=0.2)
    expected = fitted.errors(np.array([1.0, 8.0]))[0, :, 1]
    np.testing.assert_allclose(expected, np.sqrt(2 / np.pi * np.cumsum(response**2)[[0, 7]]), rtol=0.04)


@pytest.mark.parametrize("ahead", [1, 4])
def test_a_table_never_sees_the_cycle_that_it_forecasts(rng, ahead):
    values, ones = rng.normal(10, 1, (12, 7)), np.ones((12, 7))
    altered = values + rng.normal(0, 0.5, values.shape) * (np.arange(12)[:, None] > 9 - ahead)
    before, after = (
        Tables(Fold(y, 0.1 * ones, 10 * ones, ones, 10 * ones, ones > 0), 10.0).past(ahead)
        for y in (values, altered)
    )
    np.testing.assert_allclose(before[:, :10], after[:, :10])
    assert not np.allclose(before[:, 10], after[:, 10])


def test_normal_quantiles_stay_normal_between_and_beyond_the_known_ones():
    scores = np.linspace(-5, 5, 41)[:, None]
    np.testing.assert_allclose(normal(3, 2).at(scores), 3 + 2 * scores, atol=1e-9)


@pytest.mark.parametrize(("mean", "deviation", "chance"), [(10, 1, 0.3), (0.5, 3, 0.5), (-40, 0.2, 0.07)])
def test_a_mixture_has_the_chances_of_its_parts(mean, deviation, chance):
    probabilities = np.array([0.025, 0.1, 0.4, 0.9, 0.975])
    quantiles = mixture(normal(0, 1), normal(mean, deviation), np.array([chance]), probabilities)[:, 0]
    reached = [
        (1 - chance) * NormalDist().cdf(q) + chance * NormalDist(mean, deviation).cdf(q) for q in quantiles
    ]
    np.testing.assert_allclose(reached, probabilities, atol=0.012)


def test_the_history_stays_bounded_and_loses_no_weight(rng):
    values = rng.normal(size=200_000)
    history = history_of(range(1000), values[:1000]).compacted()
    for start in range(1000, len(values), 9950):
        history = history.followed_by(history_of(range(start, start + 9950), values[start : start + 9950]))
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
