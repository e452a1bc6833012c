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
    assert list(table.columns) == [
        *("model", "mae", "rmse", "mase", "coverage_80", "coverage_95", "seconds"),
        "bias",
        "wape",
    ]
    assert list(table.model) == ["sine-reg", "relu", "naive", "seasonal-naive"]
    assert table.mae[0] < table.mae[3] < 0.5 < table.mae[2]


@pytest.mark.parametrize(
    "option",
    [
        ("--horizon", 479),
        ("--horizon", "1y"),
        ("--horizon", 0),
        ("--horizon", 2.5),
        ("--origins", 0),
        ("--every", "9d"),
        ("--every", 0.5),
        ("--every", "1e9y"),
    ],
)
def test_an_impossible_plan_is_refused(command, hourly_csv, option):
    assert option[0] in command.refusal(2, "backtest", hourly_csv, *option)


def test_bias_has_a_sign_and_wape_is_a_share():
    naive = periodfit.backtest(RAMP, "naive", horizon=10).iloc[0]
    assert (naive.bias, naive.wape) == pytest.approx((-11, 11 / RAMP.value[70:].mean()))


@pytest.mark.parametrize(
    ("every", "fitted"), [("7d", [77, 84, 91]), (2, [87, 89, 91]), ("1mo", [31, 60, 91])]
)
def test_origins_are_spaced_back_from_the_last(seen, every, fitted):
    periodfit.backtest(RAMP, "naive", horizon=9, every=every)
    assert seen == fitted


def test_daily_origins_keep_their_hour_when_the_clocks_change(tmp_path):
    time = pd.date_range("2024-03-20", "2024-04-02 23:00", freq="h", tz="Europe/London")
    data = pd.DataFrame({"time": time, "value": np.arange(len(time)) % 5})
    periodfit.backtest(data, "naive", horizon=24, every="2d", forecasts=tmp_path / "rows.csv")
    origins = pd.read_csv(tmp_path / "rows.csv").origin.unique()
    assert [origin[5:16] for origin in origins] == ["03-28T23:00", "03-30T23:00", "04-01T23:00"]


def test_the_pooled_row_scores_all_the_forecasts_of_a_batch(command):
    parts = [
        RAMP.assign(id="a"),
        RAMP[:60].assign(id="b", value=-(RAMP.value**2)),
        RAMP.assign(id="c", value=0),
    ]
    pd.concat(parts).to_csv("data.csv", index=False)
    words = ("backtest", "data.csv", "--id", "id", "--model", "naive", "--forecasts", "rows.csv")
    scores = command.ok(*words).table
    rows = pd.read_csv("rows.csv").query("model == 'naive'")
    assert list(rows.columns[:7]) == ["id", "model", "origin", "time", "value", "forecast", "lower_80"]
    assert (rows.origin < rows.time).all() and rows[rows.id == "a"].origin.is_monotonic_increasing
    assert list(scores.id.isna()) == [False] * 6 + [True] * 2
    pooled, error = scores.iloc[6], rows.forecast - rows.value
    assert (pooled.mae, pooled.rmse, pooled.bias, pooled.wape, pooled.coverage_80) == pytest.approx(
        (
            error.abs().mean(),
            np.sqrt((error**2).mean()),
            error.mean(),
            error.abs().sum() / rows.value.abs().sum(),
            rows.value.between(rows.lower_80, rows.upper_80).mean(),
        )
    )
    assert pooled.mase == pytest.approx(np.average(scores.mase[[0, 2]], weights=[75, 45]))
