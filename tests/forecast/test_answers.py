import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit

FIXTURES = Path(__file__).parent.parent / "fixtures"


def daily(values, start="2021-01-01", freq="D", **more):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq=freq, **more), name="value")


def noisy(count, level=100.0):
    return level + np.random.default_rng(0).normal(size=count)


@pytest.mark.parametrize(
    ("series", "options", "starts", "rows"),
    [
        (daily(noisy(375)), {"until": "2022-04-15", "total": "1mo"}, ["2022-02-01", "2022-03-01"], [28, 31]),
        (daily(noisy(375)), {"horizon": 14, "total": "1w"}, ["2022-01-11", "2022-01-18"], [7, 7]),
        (daily(noisy(250), freq="h"), {"horizon": "8d", "total": "1w"}, ["2021-01-12"], [168]),
        (daily(noisy(260), freq="B"), {"until": "2022-01-31", "total": "1mo"}, ["2022-01-01"], [21]),
        (daily(noisy(60), freq="ME"), {"horizon": 12, "total": "1y"}, ["2026-01-01"], [12]),
        (
            daily(noisy(480), "2021-03-08", "h", tz="CET"),
            {"horizon": 23, "total": "1d"},
            ["2021-03-28"],
            [23],
        ),
    ],
)
def test_only_whole_bins_are_summed(series, options, starts, rows):
    table = periodfit.fit(series).forecast(**options)
    assert list(table.time) == [pd.Timestamp(start, tz=series.index.tz) for start in starts]
    np.testing.assert_allclose(table.forecast, 100 * np.array(rows), rtol=0.005)


def test_a_total_has_a_narrower_band_than_its_rows_together():
    fitted = periodfit.fit(daily(noisy(730)))
    rows, total = fitted.forecast(horizon=31), fitted.forecast(horizon=31, total="1mo", paths=3)
    assert list(total.columns) == [*rows.columns, "path_1", "path_2", "path_3"]
    assert (total.upper_80 - total.lower_80).item() == pytest.approx(2 * 1.28 * np.sqrt(31), rel=0.3)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: (rng.random(n) < 0.3) * rng.lognormal(1.5, 1, n),
        lambda rng, n: rng.poisson(0.2, n) * 1.0,
        lambda rng, n: (rng.random(n) < 0.05) * rng.gamma(2, 10, n),
        lambda rng, n: rng.lognormal(1, 1, n),
        lambda rng, n: -rng.lognormal(1, 1, n),
    ],
    ids=["rain", "rare sales", "lumpy sales", "lognormal", "losses"],
)
def test_the_total_of_a_skewed_series_is_its_mean(draw):
    values = draw(np.random.default_rng(0), 3653)
    table = periodfit.fit(daily(values, "2011-01-01")).forecast(horizon=365, total="1y")
    assert table.forecast.item() == pytest.approx(365 * values.mean(), rel=0.07)


def test_paths_of_a_skewed_series_keep_to_the_bands_and_the_floor():
    table = periodfit.fit(daily(np.random.default_rng(0).lognormal(0, 1, 1500))).forecast(
        horizon=50, paths=400
    )
    paths = table.filter(like="path_").to_numpy()
    for column, chance in (("lower_80", 0.1), ("forecast", 0.5), ("upper_80", 0.9), ("upper_95", 0.975)):
        edge = table[[column]].to_numpy()
        assert np.mean(paths < edge) - 0.02 < chance < np.mean(paths <= edge) + 0.02
    assert paths.min() >= 0


def test_the_seed_settles_the_paths_of_fit_and_predict(command, hourly_csv):
    paths = ("--horizon", 5, "--paths", 2, "--seed")
    first = command.ok("fit", hourly_csv, "--save", "m.json", *paths, 7).out
    assert (
        command.ok("predict", "m.json", *paths, 7).out
        == first
        != command.ok("predict", "m.json", *paths, 8).out
    )


def test_each_series_of_a_batch_has_its_own_draws(hourly):
    table = periodfit.fit(hourly.assign(copy=hourly.value), value=["value", "copy"]).forecast(
        horizon=99, paths=1
    )
    first, second = (table.path_1 - table.forecast).to_numpy().reshape(2, -1)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.5


@pytest.mark.parametrize("sign", [1, -1])
def test_a_crossing_is_met_from_the_side_that_the_forecast_starts_on(command, sign):
    daily(sign * (np.arange(300) + noisy(300, 0))).rename_axis("time").to_csv("disk.csv")
    options = ("--horizon", 200, "--crossing", sign * 400, "--crossing", sign * 900)
    done = command.ok("fit", "disk.csv", *options, "--save", "m.json", "--plot", "disk.svg")
    assert done.out.startswith("threshold,chance,time,earliest_80,latest_80\n")
    assert done.out.endswith(f"{sign * 900.0},0.0,,,\n")
    first = done.table.iloc[0]
    assert first.chance > 0.95 and first.earliest_80 <= first.time <= first.latest_80
    assert abs(pd.Timestamp(first.time) - pd.Timestamp("2022-02-05")).days <= 5
    assert json.loads(command.ok("predict", "m.json", *options, "--format", "json").out)[1]["time"] is None


def test_a_crossing_on_numeric_time():
    data = pd.DataFrame({"time": np.arange(300), "value": np.arange(300) + noisy(300, 0)})
    table = periodfit.fit(data).forecast(horizon=200, crossing=[400, 900])
    assert table.time[0] == pytest.approx(400, abs=5) and np.isnan(table.time[1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--total", "1mo", "--horizon", "7d"), "no whole bin"),
        (("--total", "10min"), "shorter than the spacing"),
        (("--total", "7"), "--total"),
        (("--total", "1d", "--step", "2h"), "--step"),
        (("--total", "1d", "--crossing", 3), "--crossing"),
        (("--crossing", "nan"), "finite"),
        (("--paths", -1), "--paths"),
        (("--paths", 5000, "--horizon", 50_000), "--paths takes up to"),
        (("--paths", 5, "--model", "naive"), "--paths needs the default model"),
    ],
)
def test_a_question_without_an_answer_is_refused(command, hourly_csv, options, cause):
    assert cause in command.refusal(2, "fit", hourly_csv, *options)


def test_a_model_of_an_earlier_format_draws_no_paths(command):
    assert "fit again" in command.refusal(1, "predict", FIXTURES / "format-2/newton.json", "--total", "1d")


def test_a_total_counts_the_rows_that_were_observed_as_they_were(rng, tmp_path):
    values = rng.poisson(100, 634) + 3000 * (np.arange(634) == 620)
    periodfit.fit(daily(values, "2024-01-01")).save(tmp_path / "m.json")
    table = periodfit.load(tmp_path / "m.json").forecast(from_="2025-08-01", until="2025-09-30", total="1mo")
    assert list(table.iloc[0, 1:]) == [values[-56:-25].sum()] * 5
    assert table.forecast[1] == pytest.approx(values[-25:].sum() + 500, abs=60)


def test_a_total_of_rows_that_the_model_no_longer_holds_is_refused(rng):
    fitted = periodfit.fit(daily(rng.normal(100, 5, 3000), "2010-01-01"))
    with pytest.raises(periodfit.UsageError, match="holds its rows from 2012-08-10"):
        fitted.forecast(from_="2012-01-01", until="2018-12-31", total="1y")


def test_a_total_of_rows_that_skip_their_zeros_is_refused_until_they_are_accounted_for(rng):
    rows = daily(rng.poisson(1.5, 700))
    sold, unknown = rows[rows > 0], rows.where(rows > 0)
    with pytest.raises(periodfit.UsageError, match="--aggregate"):
        periodfit.fit(sold).forecast(horizon=28, total="7d")
    totals = periodfit.fit(sold, resample="1d", aggregate="sum").forecast(horizon=28, total="7d")
    assert totals.forecast.mean() == pytest.approx(10.5, rel=0.2)
    assert len(periodfit.fit(unknown).forecast(horizon=28, total="7d")) == 4
    weekdays = (rows + 50)[rows.index.day_of_week < 5]
    assert len(periodfit.fit(weekdays).forecast(horizon="2mo", total="7d")) > 6


def test_a_series_that_is_already_beyond_a_threshold_has_crossed_it(rng):
    fitted = periodfit.fit(daily(np.r_[rng.normal(50, 1, 300), 97]))
    assert fitted.forecast(horizon=5, crossing=95, direction="high").chance[0] == 1
    assert fitted.forecast(horizon=5, crossing=10, direction="low").chance[0] < 0.05
    with pytest.raises(periodfit.UsageError, match="--crossing"):
        fitted.forecast(direction="high")


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: np.floor(70 + rng.gamma(4, 0.01, 720).cumsum()),
        lambda rng: rng.gamma(0.7, 8, 720) * (rng.random(720) < 0.3),
        lambda rng: rng.normal(100, 5, 720) * (np.arange(720) < 710),
        lambda rng: rng.normal(100, 5, 720) + 50 * (np.arange(720) > 715),
        lambda rng: rng.normal(100, 5, 720) - 60 * (np.arange(720) % 365 == 358),
    ],
    ids=["whole percents", "rain", "outage", "fresh shift", "holiday"],
)
def test_paths_have_the_quantiles_of_the_forecast_at_every_row(rng, draw):
    table = periodfit.fit(daily(draw(rng), "2022-01-01"), holidays="US").forecast(horizon=40, paths=4000)
    paths = table.filter(like="path_").to_numpy()
    for column, share in (("lower_80", 0.1), ("forecast", 0.5), ("upper_80", 0.9)):
        edge, slack = table[[column]].to_numpy(), 1e-3 * paths.std()
        assert (paths < edge - slack).mean(axis=1).max() < share + 0.05
        assert (paths <= edge + slack).mean(axis=1).min() > share - 0.05
