"""`rhythm` and `spectrum --compare`, as users meet them."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit
from periodfit import DataError, UsageError

HOURS = np.arange(480.0)


def wave(hours, period=24):
    return np.cos(2 * np.pi * hours / period)


def test_the_table_and_the_plot(command, hourly_csv, tmp_path):
    done = command("rhythm", hourly_csv, "--plot", "rhythm.svg")
    table = done.table
    assert ",".join(table) == "time,period,period_error,unit,amplitude,amplitude_error,phase,level"
    assert table.iloc[[0, -1]].time.tolist() == ["2024-01-01T00:00:00", "2024-01-20T23:00:00"]
    assert table.iloc[20][["period", "amplitude", "phase", "level"]].tolist() == pytest.approx(
        [1, 5, 60, 20], rel=0.03
    )
    assert "steady" in done.err and "Stacked at 24 h" in (tmp_path / "rhythm.svg").read_text()


def test_the_cycle_nearest_to_a_period_is_followed():
    value = 3 * wave(HOURS, 50) + wave(HOURS, 9.3) + np.random.default_rng(0).normal(0, 0.2, 480)
    fitted = periodfit.fit(pd.DataFrame({"hour": HOURS, "value": value}))
    assert fitted.rhythm().period.median() == pytest.approx(50, rel=0.01)
    assert fitted.rhythm(period="11h").period.median() == pytest.approx(9.3, rel=0.01)
    for period, cause in (("300h", "too short"), ("2h", "too few rows")):
        with pytest.raises(DataError, match=cause):
            fitted.rhythm(period=period)


def test_each_series_of_a_batch_is_followed(sites, tmp_path):
    table = periodfit.fit(sites, id="site").rhythm(plot=tmp_path / "sites.png")
    periods = table.groupby("id").period.median().to_dict()
    assert periods == pytest.approx({"north": 29.1, "007": 11.3, "NA": 7.7}, rel=0.01)


@pytest.mark.parametrize("spread", [0, 1])
def test_no_cycle_is_made_up(spread):
    noise = pd.DataFrame({"hour": HOURS, "value": np.random.default_rng(0).normal(5, spread, 480)})
    with pytest.raises(DataError, match="no cycle"):
        periodfit.fit(noise).rhythm()


def test_a_fast_cycle_is_given_in_hertz(command, tmp_path):
    seconds = np.arange(2000) / 8000
    value = wave(seconds, 1 / 440) + np.random.default_rng(0).normal(0, 0.1, 2000)
    pd.DataFrame({"seconds": seconds, "value": value}).to_csv(tmp_path / "tone.csv", index=False)
    done = command("spectrum", "tone.csv", "--format", "table", "--max-period", "0.1kHz")
    for text in (done.out, done.err):
        assert float(re.search(r"([\d.]+)( ± \S+)? Hz", text)[1]) == pytest.approx(440, abs=0.1)


def groups(values, hours):
    return pd.concat(pd.DataFrame({"id": id, "hour": hours, "value": one}) for id, one in values.items())


def test_groups_that_differ_and_start_at_different_times():
    hours, rng = np.repeat(np.arange(0, 48, 2.0), 3), np.random.default_rng(0)
    rows = pd.concat(
        [groups({"a": 10 + wave(hours - 22)}, hours), groups({"b": 9 + 2 * wave(hours + 7 - 3)}, hours + 7)]
    )
    rows["value"] += rng.normal(0, 0.1, len(rows))
    row = periodfit.fit(rows, id="id").compare().set_index("id").loc["b"]
    assert (
        row.filter(like="difference").tolist() == pytest.approx([-1, 1, 5], abs=0.1) and row.p_value < 1e-20
    )
    assert row.mean_error == pytest.approx(0.1 / 6, rel=0.3)


@pytest.mark.statistical
@pytest.mark.parametrize("memory", [0, 0.6])
def test_equal_groups_differ_as_their_errors_say(memory, rng):
    hours = np.arange(0, 96, 2.0)
    noises = lfilter([1], [1, -memory], rng.normal(0, 0.2, (24, 48)))
    fitted = periodfit.fit(groups(dict(enumerate(wave(hours) + noises)), hours), id="id", period="24h")
    table = fitted.compare()
    for name in ("mean", "amplitude", "peak"):
        assert 0.6 < table[f"{name}_difference"].std() / table[f"{name}_error"].mean() * 2**0.5 < 1.6
    assert table.p_value.median() > 0.05


def test_a_comparison_needs_groups_and_their_data(hourly, tmp_path):
    with pytest.raises(UsageError, match="--id"):
        periodfit.fit(hourly).compare()
    periodfit.fit(hourly).save(tmp_path / "model.json")
    with pytest.raises(UsageError, match="give the data"):
        periodfit.load(tmp_path / "model.json").rhythm()


def test_a_cycle_whose_second_harmonic_is_the_largest_at_scattered_times():
    rng = np.random.default_rng(0)
    hours = np.sort(rng.uniform(0, 3000, 400))
    value = 0.1 * wave(hours, 13.7) + wave(2 * hours, 13.7) + rng.normal(0, 0.05, 400)
    table = periodfit.fit(pd.DataFrame({"hour": hours, "value": value})).rhythm()
    assert table[["period", "amplitude"]].median().tolist() == pytest.approx([13.7, 1.05], rel=0.02)
