"""--pool, --rollup and budgets."""

import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit import DataError, PeriodfitWarning, UsageError

WEEK = np.array([0.8, 0.9, 0.9, 1.0, 1.3, 1.5, 0.6])
IDS = ["region", "shop"]


def shops(rng, rates, days=140, shared=0.0):
    stamps = pd.date_range("2024-01-01", periods=days)
    common = WEEK[stamps.day_of_week] * rng.lognormal(0, shared, days)
    return pd.concat(
        pd.DataFrame(
            {"region": ["n/a", "s"][k % 2], "shop": k, "time": stamps, "value": rng.poisson(rate * common)}
        )
        for k, rate in enumerate(rates)
    )


@pytest.fixture(scope="module")
def rows():
    return shops(np.random.default_rng(0), [0.5, 20, 50, 80], shared=0.1)


@pytest.fixture(scope="module")
def plan(rows):
    return periodfit.fit(rows, id=IDS, rollup=True)


def assert_adds_up(table):
    for column in table.filter(regex="^(forecast|path_)"):
        wide = table.pivot(index="time", columns="id", values=column)
        for total in wide.filter(like="*"):
            parts = [id for id in wide if id.startswith(total[:-1]) and "*" not in id]
            np.testing.assert_allclose(wide[total], wide[parts].sum(axis=1))


@pytest.mark.parametrize("options", [{}, {"total": "1w"}, {"from_": "2024-05-01", "total": "1mo"}], ids=str)
def test_means_and_paths_add_up_at_every_level(plan, options):
    table = plan.forecast(horizon="35d", paths=3, **options)
    assert list(table.id.unique()) == ["n/a/0", "s/1", "n/a/2", "s/3", "*", "n/a/*", "s/*"]
    assert_adds_up(table)
    assert table.filter(regex="^(forecast|path_|lower)").min().min() >= 0


def test_the_forecast_is_a_mean_and_its_parts_sum_to_it(plan):
    table = plan.forecast(horizon=28, components=True)
    assert table.forecast[table.id == "n/a/0"].mean() == pytest.approx(0.5, abs=0.15)
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.forecast)


@pytest.mark.statistical
@pytest.mark.parametrize(("shared", "spread"), [(0, 1200**-0.5), (0.15, 0.153)])
def test_the_bands_and_the_paths_of_a_sum_allow_for_what_its_series_share(rng, shared, spread):
    fitted = periodfit.fit(shops(rng, [150] * 8, shared=shared), id="shop", value="value", rollup=True)
    whole = fitted.forecast(horizon=7, paths=200).query("id == '*'")
    assert ((whole.upper_80 - whole.lower_80) / 2.56 / whole.forecast).mean() == pytest.approx(
        spread, rel=0.35
    )
    assert (whole.filter(like="path_").std(axis=1) / whole.forecast).mean() == pytest.approx(spread, rel=0.35)


def test_a_plan_is_the_same_when_saved_or_shared_out(plan, rows, tmp_path):
    plan.save(tmp_path / "plan.json")
    expected = plan.forecast(horizon=7, paths=2)
    assert periodfit.load(tmp_path / "plan.json").forecast(horizon=7, paths=2).equals(expected)
    assert periodfit.fit(rows, id=IDS, rollup=True, jobs=2).forecast(horizon=7, paths=2).equals(expected)


@pytest.mark.slow
def test_a_plan_is_the_same_on_a_cluster(plan, rows, cluster):
    fitted = periodfit.fit(rows, id=IDS, rollup=True, scheduler=cluster.address)
    assert fitted.forecast(horizon=7, paths=2).equals(plan.forecast(horizon=7, paths=2))


def test_an_update_carries_the_sums_on_and_adds_a_new_region(rows):
    fitted = periodfit.fit(rows[rows.time < "2024-05-01"], id=IDS, rollup=True)
    new = rows[(rows.shop == 3) & (rows.time > "2024-05-14")].assign(region="west", shop=9)
    updated = fitted.update(pd.concat([rows, new]))
    table = updated.forecast(horizon=7)
    assert_adds_up(table)
    assert table.time.min() == pd.Timestamp("2024-05-20")
    assert list(table.forecast[table.id == "west/*"]) == pytest.approx(list(80 * WEEK), rel=0.25)
    assert table.forecast[table.id == "*"].mean() == pytest.approx(230, rel=0.15)
    assert updated.update(pd.concat([rows, new])).forecast(horizon=7).equals(table)


@pytest.mark.parametrize("options", [{"rollup": True}, {"pool": True}], ids=str)
def test_an_id_that_stopped_is_named_and_left_out(rows, options):
    rows = rows[(rows.shop != 1) | (rows.time < "2024-02-01")]
    with pytest.warns(PeriodfitWarning, match=r"'s/1' \(2024-01-31\) stopped"):
        table = periodfit.fit(rows, id=IDS, **options).forecast(horizon=7)
    assert "s/1" not in set(table.id) and table.time.min() == pd.Timestamp("2024-05-20")
    assert_adds_up(table)


def test_a_budget_from_a_date_names_an_id_that_stopped(rows):
    fitted = periodfit.fit(rows[(rows.shop != 1) | (rows.time < "2024-02-01")], id=IDS)
    with pytest.warns(PeriodfitWarning, match="'s/1'.* forecast from its last rows"):
        assert set(fitted.forecast(from_="2024-06-01", horizon="1mo", total="1mo").time.dt.month) == {6}


def test_series_that_cover_different_times_have_not_stopped(rows):
    rows = rows[rows.time < pd.Timestamp("2024-05-20") - pd.to_timedelta(28 * rows.shop, "D")]
    assert periodfit.fit(rows, id=IDS).forecast(horizon=7, total="1w").id.nunique() == 4


def test_a_series_that_is_a_few_rows_late_is_forecast_with_the_rest(rows):
    table = periodfit.fit(rows[(rows.shop != 3) | (rows.time < "2024-05-17")], id=IDS, rollup=True).forecast(
        horizon=7
    )
    assert set(table.groupby("id").time.min()) == {pd.Timestamp("2024-05-20")}
    assert table.forecast[table.id == "*"].mean() == pytest.approx(150, rel=0.1)


@pytest.mark.statistical
@pytest.mark.parametrize("offset", [0, -100], ids=["sales", "signed"])
def test_a_new_series_borrows_the_week(rng, offset):
    rows = shops(rng, [100] * 6).eval(f"value = value + {offset}")
    fitted = periodfit.fit(
        rows[(rows.shop != 2) | (rows.time > "2024-05-15")], id="shop", value="value", pool=True
    )
    assert list(fitted[2].forecast(horizon=7).forecast) == pytest.approx(list(100 * WEEK + offset), abs=20)


@pytest.mark.statistical
def test_a_series_that_contradicts_the_group_borrows_nothing(rng):
    rows = shops(rng, [100] * 6)
    rows.loc[rows.shop == 0, "value"] = rng.poisson(100, 140)
    forecast = periodfit.fit(rows, id="shop", value="value", pool=True)[0].forecast(horizon=7).forecast
    assert np.ptp(forecast) < 12


def test_a_pooled_backtest_sees_nothing_after_its_origins(rows, tmp_path):
    def first_fold(rows):
        periodfit.backtest(rows, id=IDS, pool=True, horizon=7, origins=1, forecasts=tmp_path / "rows.csv")
        return pd.read_csv(tmp_path / "rows.csv").forecast

    assert first_fold(rows).equals(
        first_fold(rows.assign(value=rows.value + 500 * (rows.time > "2024-05-12")))
    )


def test_what_cannot_be_added_up_is_refused(rows):
    with pytest.raises(UsageError, match="--pool needs several series"):
        periodfit.fit(rows[rows.shop == 1][["time", "value"]], pool=True)
    with pytest.raises(UsageError, match="needs the default model"):
        periodfit.fit(rows, "naive", id=IDS, rollup=True)
    with pytest.raises(DataError, match="that of a sum"):
        periodfit.fit(
            rows.assign(shop=rows.shop.map(["*", "a", "b", "c"].__getitem__)), id="shop", rollup=True
        )


@pytest.mark.parametrize("start", ["2024-04-01", "2024-04-06"])
def test_a_fiscal_year_counts_the_days_that_it_has_had(start):
    days = pd.date_range("2022-01-01", "2024-09-30")
    fitted = periodfit.fit(pd.DataFrame({"time": days, "value": 10.0 + 100 * (days == "2024-05-05")}))
    table = fitted.forecast(from_=start, horizon="2y", total="1y")
    assert list(table.time) == [pd.Timestamp(start), pd.Timestamp(start.replace("2024", "2025"))]
    assert list(table.forecast) == pytest.approx([3750, 3650], abs=15)


def test_a_backtest_of_months_starts_from_their_firsts(rows, tmp_path):
    periodfit.backtest(
        rows[rows.shop == 3][["time", "value"]], horizon="1mo", total="1mo", forecasts=tmp_path / "f.csv"
    )
    months = pd.read_csv(tmp_path / "f.csv").query("model == 'sine-reg'")
    assert set(zip(months.origin, months.time, strict=True)) == {
        ("2024-02-29", "2024-03-01"),
        ("2024-03-31", "2024-04-01"),
    }


def test_totals_are_backtested_and_drawn(command, rows, tmp_path):
    rows[rows.shop == 3][["time", "value"]].to_csv("sales.csv", index=False)
    options = ["--horizon", "14d", "--total", "1w"]
    scores = command.ok(
        "backtest", "sales.csv", *options, "--forecasts", "weeks.csv", "--plot", "b.svg"
    ).table
    weeks = pd.read_csv("weeks.csv", parse_dates=["time", "origin"]).query("model == 'sine-reg'")
    assert list(weeks.value) == list(rows.value[rows.shop == 3].to_numpy()[-42:].reshape(6, 7).sum(axis=1))
    assert scores.mae[0] == pytest.approx((weeks.forecast - weeks.value).abs().mean())
    assert (weeks.time - weeks.origin).dt.days.tolist() == [1, 8] * 3
    assert scores.coverage_80.isna().tolist() == [False, True, True]
    bars = periodfit.fit("sales.csv").plot(horizon="14d", total="1w").axes[0].patches
    assert [bar.get_height() for bar in bars[-8:-2]] == list(weeks.value)
    assert bars[-1].get_height() == pytest.approx(560, rel=0.15)
