"""--blend, with a stand-in for Chronos-2 whose answers are known."""

import sys

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import norm

import periodfit
from periodfit.api import training
from periodfit.forecast import second_opinion


class StandIn:
    """In ranges of the context, it forecasts a fifth above the mean, with a deviation of an eighth."""

    quantiles = [0.01, 0.1, 0.5, 0.9, 0.99]
    model_prediction_length, model_output_patch_size, model_context_length = 64, 16, 256

    def predict(self, inputs, prediction_length, batch_size):
        ends = [(np.nanmean(one), np.nanmax(one) - np.nanmin(one)) for one in inputs]
        levels = [mean + extent * (0.2 + norm.ppf(self.quantiles) / 8) for mean, extent in ends]
        return [torch.tensor(one)[None, :, None].repeat(1, 1, prediction_length) for one in levels]


@pytest.fixture
def stand_in(monkeypatch):
    for module in (second_opinion, training):
        monkeypatch.setattr(module, "pipeline", lambda options: StandIn())


@pytest.fixture(scope="module")
def noise():
    values = np.random.default_rng(0).normal(50, 2, 200)
    return pd.DataFrame({"time": pd.date_range("2024-01-01", periods=200), "value": values})


def test_each_is_weighted_by_its_band_as_far_as_the_other_reaches(stand_in, noise):
    fitted = periodfit.fit(noise)
    own, both = fitted.forecast(horizon=80), fitted.forecast(horizon=80, blend="x", components=True)
    extent = np.ptp(noise.value)
    weights = 1 / (1 + (2 * norm.ppf(0.9) * extent / 8 / (own.upper_80 - own.lower_80)) ** 2)
    for column, chance in (("forecast", 0.5), ("upper_95", 0.975)):
        other = noise.value.mean() + extent * (0.2 + norm.ppf(chance) / 8)
        np.testing.assert_allclose(
            both[column][:56], (own[column] + weights * (other - own[column]))[:56], 1e-6
        )
    assert both[own.columns][63:].equals(own[63:])
    np.testing.assert_allclose(both.filter(like="part_").sum(axis=1), both.forecast)


def test_paths_and_totals_follow_the_blend(stand_in, noise):
    fitted = periodfit.fit(noise)
    rows = fitted.forecast(horizon=14, blend="x", paths=2000)
    np.testing.assert_allclose(rows.filter(like="path_").quantile(0.9, axis=1), rows.upper_80, atol=0.3)
    totals = fitted.forecast(horizon=14, blend="x", total="2w")
    assert totals.forecast[0] == pytest.approx(rows.forecast.sum(), abs=2)


def test_exact_signals_and_irregular_rows_are_left_alone(stand_in):
    scattered = np.sort(np.random.default_rng(0).uniform(0, 300, 200))
    for time, noise in ((np.arange(200.0), 0), (scattered, np.random.default_rng(1).normal(0, 0.3, 200))):
        fitted = periodfit.fit(pd.DataFrame({"time": time, "value": np.cos(time / 3) + noise}))
        np.testing.assert_allclose(fitted.forecast(blend="x"), fitted.forecast(), atol=1e-9)


def test_a_backtest_and_a_saved_model_blend_too(stand_in, noise, command):
    noise.to_csv("data.csv", index=False)
    blended = command.ok("fit", "data.csv", "--blend", "x", "--save", "m.json").out
    assert (
        command.ok("predict", "m.json", "--blend", "x").out == blended != command.ok("predict", "m.json").out
    )
    plain, both = (command.ok("backtest", "data.csv", *more).table.bias for more in ((), ("--blend", "x")))
    assert both[0] > plain[0] + 0.5 and both[1] == plain[1]


def test_a_missing_extra_is_one_line(command, hourly_csv, monkeypatch):
    monkeypatch.setitem(sys.modules, "chronos", None)
    assert "'blend' extra" in command.refusal(2, "fit", hourly_csv, "--blend", "amazon/chronos-2")


@pytest.mark.slow
def test_a_folder_without_a_model_is_one_line(command, hourly_csv):
    pytest.importorskip("chronos")
    assert "no Chronos-2 model" in command.refusal(1, "fit", hourly_csv, "--blend", ".")
