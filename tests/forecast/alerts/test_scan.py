import numpy as np
import pandas as pd
import pytest

import periodfit

DAYS = 40
NEW = slice(-24, None)


def table(values, freq="h"):
    return pd.DataFrame(
        {"time": pd.date_range("2024-01-01", periods=len(values), freq=freq), "value": values}
    )


def load(seed=0):
    """A daily cycle in noise of unit size."""
    hours = np.arange(24 * DAYS)
    return 100 - 10 * np.cos(2 * np.pi * hours / 24) + np.random.default_rng(seed).normal(size=len(hours))


def incidents(values, new=24, freq="h"):
    rows = table(values, freq)
    return periodfit.fit(rows[:-new]).check(rows[-new:], incidents=True)


def test_a_small_lasting_drop_is_listed_though_its_rows_are_within_range():
    rows = table(load())
    fitted = periodfit.fit(rows[:-24])
    assert fitted.check(rows[NEW]).empty
    found = fitted.check(rows[NEW].eval("value = value - 2"))
    assert len(found) >= 18 and found.value.between(found.lower, found.upper).mean() > 0.9


def test_a_missing_peak_is_low():
    values = load()
    values[-18:-6] = 100 + np.random.default_rng(1).normal(size=12)
    found = incidents(values)
    assert list(found.kind) == ["low"] and found["size"][0] < -5


def test_a_held_value_is_stuck_even_within_the_noise():
    values = np.random.default_rng(0).normal(size=1000)
    values[-20:-14] = 0.1
    assert incidents(values)[["rows", "kind"]].to_numpy().tolist() == [[6, "stuck"]]


@pytest.mark.parametrize(("factor", "kinds"), [(2.5, {"high", "low"}), (0.1, {"stuck"})])
def test_a_change_of_spread_is_one_incident(factor, kinds):
    values = np.random.default_rng(0).normal(size=2100)
    values[-100:] *= factor
    found = incidents(values, 100)
    assert set(found.kind) <= kinds and found.rows.max() > 80


def test_a_spike_on_a_wandering_level_is_one_row():
    values = np.random.default_rng(0).normal(size=2100).cumsum()
    values[-50] += 15
    found = incidents(values, 100)
    assert list(zip(found.start, found.rows, found.kind, strict=True)) == [
        (table(values).time[2050], 1, "high")
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_nightly_job_is_normal_at_any_minute_of_its_hours_but_not_at_noon(seed):
    rng = np.random.default_rng(seed)
    days = 10 + rng.normal(size=(12, 288))
    days[np.arange(12), rng.integers(12, 36, 12)] += rng.normal(60, 5, 12)
    rows = table(days.ravel(), "5min")
    fitted, new = periodfit.fit(rows[:-288]), rows[-288:].copy()
    assert fitted.check(new).empty
    new.loc[new.index[144], "value"] += 60
    assert list(fitted.check(new).time) == [new.time.iloc[144]]


@pytest.mark.parametrize("hours", [1, 30])
def test_past_outages_hide_neither_the_next_nor_a_milder_fault(hours):
    values = load()
    for start in (100, 407, 700):
        values[start : start + hours] = 0
    values[-20] += 10
    values[-8:-5] = 0
    assert incidents(values)[["rows", "kind"]].to_numpy().tolist() == [[1, "high"], [3, "low"]]


def test_a_record_spike_stands_out_of_past_bursts():
    values = np.random.default_rng(0).lognormal(0, 0.4, 2000)
    values[[300, 700, 1100, 1500, -5]] = 12, 15, 8, 20, 30
    assert list(incidents(values).rows) == [1]


@pytest.mark.parametrize("updated_first", [False, True])
def test_a_few_rows_at_a_time_show_a_stuck_value(updated_first):
    values = np.random.default_rng(0).normal(size=524)
    values[509:] = 0.2
    rows, kinds = table(values, "5min"), []
    fitted = periodfit.fit(rows[:500])
    for start in range(500, 524, 3):
        new = rows[start : start + 3]
        updated = fitted.update(new)
        kinds.append(list((updated if updated_first else fitted).check(new, incidents=True).kind))
        fitted = updated
    assert kinds[:3] == [[]] * 3 and kinds[-1] == ["stuck"]


def test_rows_that_the_model_has_taken_in_are_still_judged():
    values = load()
    values[-6:] += 8
    rows = table(values)
    assert list(periodfit.fit(rows).check(rows, last="1d").time) == list(rows.time[-6:])


def test_rare_counts_pass_and_a_burst_does_not():
    values = 1.0 * np.random.default_rng(0).poisson(0.05, 600)
    values[-24:] = [0] * 20 + [2, 0, 1, 0]
    assert incidents(values).empty
    values[-1] = 9
    assert list(incidents(values).kind) == ["high"]


@pytest.mark.parametrize(("freq", "period", "rows"), [("D", 7, 200), ("MS", 12, 96)])
def test_daily_and_monthly_rows_on_a_trend(freq, period, rows):
    steps = np.arange(rows)
    values = (
        50 + steps / 2 + 8 * np.sin(2 * np.pi * steps / period) + np.random.default_rng(0).normal(size=rows)
    )
    assert incidents(values, 3, freq).empty
    values[-2] -= 15
    assert incidents(values, 3, freq)[["rows", "kind"]].to_numpy().tolist() == [[1, "low"]]


def test_several_rows_at_one_time_are_judged_as_rows_and_not_as_their_mean():
    rows = pd.concat([table(load(seed)) for seed in range(9)], ignore_index=True)
    late = rows.time >= rows.time[24 * (DAYS - 1)]
    rows.loc[950, "value"] += 25
    assert list(periodfit.fit(rows[~late]).check(rows[late]).value) == [rows.value[950]]


def test_irregular_rows():
    rng = np.random.default_rng(0)
    times = np.sort(rng.uniform(0, 300, 900))
    rows = pd.DataFrame({"time": times, "value": 10 * np.sin(times * 2.1) + rng.normal(size=900)})
    fitted = periodfit.fit(rows[:850])
    assert fitted.check(rows, incidents=True).empty
    rows.loc[870, "value"] += 9
    assert list(fitted.check(rows[850:]).time) == [times[870]]


def test_a_known_effect_is_no_incident_and_its_absence_is():
    rng = np.random.default_rng(0)
    rows = table(load()).assign(promotion=1.0 * (rng.random(24 * DAYS) < 0.2))
    rows["value"] += 30 * rows.promotion
    fitted = periodfit.fit(rows[:-24], regressor="promotion")
    assert fitted.check(rows[-48:]).empty
    row = rows.index[rows.promotion == 1][-1]
    rows.loc[row, "value"] -= 30
    assert list(fitted.check(rows[NEW]).time) == [rows.time[row]]


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, -1e4)])
def test_the_unit_does_not_matter(scale, offset):
    values = load()
    values[-12:-6] += 5
    assert incidents(values * scale + offset)[["rows", "kind"]].to_numpy().tolist() == [[6, "high"]]


def test_a_model_that_keeps_no_past_is_checked_by_its_bands():
    rows = table(load())
    rows.loc[950, "value"] += 40
    assert list(periodfit.fit(rows[:-24], model="seasonal-naive").check(rows[NEW]).time) == [rows.time[950]]
