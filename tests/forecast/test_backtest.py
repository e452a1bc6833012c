import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.forecast import baselines

RAMP = pd.DataFrame({"time": pd.date_range("2020-01-01", periods=100), "value": 2.0 * np.arange(100)})


@pytest.fixture
def seen(monkeypatch):
    """The rows that each fit of `naive` was given."""
    fits, fit = [], baselines.fit

    def spy(observations, settings, progress):
        fits.extend([len(observations)] * (settings.model == "naive"))
        return fit(observations, settings, progress)

    monkeypatch.setattr(baselines, "fit", spy)
    return fits


@pytest.mark.parametrize("horizon", [10, "10", "10d", pd.Timedelta(days=10)], ids=repr)
def test_scores_of_a_ramp(seen, horizon):
    naive = periodfit.backtest(RAMP, "naive", horizon=horizon).iloc[0]
    assert seen == [70, 80, 90]
    assert (naive.mae, naive.rmse, naive.mase) == pytest.approx((11, 2 * np.sqrt(38.5), 5.5))
    # The band is 1.96 × 2 × √lead wide and the error 2 × lead, so it holds the first three rows.
    assert naive.coverage_95 == pytest.approx(0.3)


def test_origins_overlap_so_that_half_the_record_is_always_fitted(seen):
    periodfit.backtest(RAMP, "naive", origins=6)
    assert seen == [50, 55, 60, 65, 70, 75]


def test_rows_at_one_time_stay_on_one_side_of_an_origin(seen):
    periodfit.backtest(pd.concat([RAMP] * 3), "naive", horizon=7, origins=2)
    assert seen == [3 * 86, 3 * 93]


def test_a_cycle_that_starts_after_the_origin_is_not_known_to_the_fit():
    time = np.arange(400)
    value = 10 * np.cos(time) * (time >= 300) + np.random.default_rng(0).normal(0, 0.1, 400)
    scores = periodfit.backtest(pd.DataFrame({"time": time, "value": value}), horizon=100, origins=1)
    assert scores.mae[0] == pytest.approx(20 / np.pi, rel=0.03)


def test_models_stand_beside_the_baselines_each_with_its_own_options(command, hourly_csv):
    models = ("--model", "sine-reg", "--model", "relu", "--steps", 10, "--period", "24h")
    table = command.ok("backtest", hourly_csv, *models, "--horizon", "2d", "--origins", 2).table
    assert list(table.columns) == ["model", "mae", "rmse", "mase", "coverage_80", "coverage_95", "seconds"]
    assert list(table.model) == ["sine-reg", "relu", "naive", "seasonal-naive"]
    assert table.mae[0] < table.mae[3] < 0.5 < table.mae[2]


@pytest.mark.parametrize(
    "option",
    [("--horizon", 479), ("--horizon", "1y"), ("--horizon", 0), ("--horizon", 2.5), ("--origins", 0)],
)
def test_an_impossible_plan_is_refused(command, hourly_csv, option):
    assert option[0] in command.refusal(2, "backtest", hourly_csv, *option)
