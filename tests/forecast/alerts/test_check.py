from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit


@pytest.fixture
def model(command, hourly_csv):
    command.ok("fit", hourly_csv, "--train-until", "2024-01-16", "--save", "m.json")
    return "m.json"


def test_a_healthy_quiet_check_prints_nothing_and_clears_old_alerts(command, model, hourly_csv):
    done = command.ok("check", model, hourly_csv, "--quiet")
    assert (done.out, done.err) == ("", "")
    Path("alerts.csv").write_text("yesterday's alerts")
    command.ok("check", model, hourly_csv, "--quiet", "-o", "alerts.csv")
    assert Path("alerts.csv").read_text() == "time,value,forecast,lower,upper,reason\n"


@pytest.mark.parametrize(
    ("options", "rows"),
    [((), [400, 455]), (("--from", "2024-01-18"), [455]), (("--last", "25h"), [455]), (("--last", "1d"), [])],
)
def test_spikes_are_listed_with_exit_code_3(command, model, hourly, options, rows):
    hourly.loc[[400, 455], "value"] += [3, -3]
    hourly[384:].to_csv("new.csv", index=False)
    done = command("check", model, "new.csv", *options)
    assert done.code == (3 if rows else 0) and list(pd.to_datetime(done.table.time)) == list(
        hourly.time[rows]
    )


@pytest.mark.parametrize("rows", [1, 200])
@pytest.mark.slow
def test_healthy_runs_alarm_at_most_at_the_stated_rate_however_many_rows(rows):
    rng = np.random.default_rng(0)

    def noise(start, count):
        return pd.DataFrame({"time": start + np.arange(count), "value": rng.normal(size=count)})

    fitted = periodfit.fit(noise(0, 5000))
    alarms = sum(len(fitted.check(noise(5000, rows), false_alarm=0.3)) > 0 for _ in range(100))
    assert alarms <= 45
    odd = noise(5000, rows)
    odd.loc[0, "value"] = 5
    assert len(fitted.check(odd, false_alarm=0.3)) and not len(fitted.check(odd, false_alarm=1e-6))


def test_a_dead_feed_is_an_error(command, model, hourly_csv):
    assert "--max-age" in command.refusal(1, "check", model, hourly_csv, "--max-age", "2h")


def test_a_constant_alarms_on_any_change_but_not_on_rounding():
    fitted = periodfit.fit(pd.DataFrame({"time": np.arange(50), "value": 0.3}))
    assert list(fitted.check(pd.DataFrame({"time": [50, 51], "value": [0.1 + 0.2, 0.301]})).time) == [51]


def test_a_batch_remembers_its_columns_and_alerts_win_over_failures(command, sites):
    sites.assign(other=1.5)[sites.time < 150].to_csv("old.csv", index=False)
    command.ok("fit", "old.csv", "--id", "site", "--value", "value", "--save", "m.json")
    new = pd.concat(
        [sites[sites.time >= 150], pd.DataFrame({"site": ["new"], "time": [150], "value": [0.0]})]
    )
    new.to_csv("new.csv", index=False)
    done = command("check", "m.json", "new.csv", "--quiet")
    assert (done.code, done.out) == (4, "") and "'new'" in done.err
    new.assign(value=new.value + ((new.site == "north") & (new.time == 160))).to_csv("new.csv", index=False)
    done = command("check", "m.json", "new.csv")
    assert done.code == 3 and done.table[["id", "time"]].to_numpy().tolist() == [["north", 160]]


def test_a_series_that_vanished_from_a_batch_is_a_dead_feed(hourly):
    fresh = hourly.assign(time=pd.date_range(end=pd.Timestamp.now().floor("h"), periods=480, freq="h"))
    fitted = periodfit.fit(pd.concat([fresh.assign(site="a"), fresh.assign(site="b")]), id="site")
    with pytest.warns(periodfit.PeriodfitWarning, match="'b'.*--max-age"):
        assert fitted.check(fresh.assign(site="a"), max_age="3h").empty


def test_each_series_is_checked_on_its_own_clock():
    rng, tables = np.random.default_rng(0), []
    for zone in ("Europe/London", "America/New_York"):
        stamps = pd.date_range("2024-02-15", periods=24 * 70, freq="h", tz=zone)
        value = 5 * np.cos(stamps.hour.to_numpy() * np.pi / 12) + rng.normal(0, 0.2, len(stamps))
        tables.append(
            pd.DataFrame({"site": zone, "time": stamps.map(pd.Timestamp.isoformat), "value": value})
        )
    table = pd.concat(tables)
    fitted = periodfit.fit(table[table.index < 1500], id="site")
    table.loc[1600, "value"] += 3
    alerts = fitted.check(table[table.index >= 1500])
    assert [stamp.isoformat() for stamp in alerts.time] == list(table.time[1600])


def test_a_resampled_model_checks_whole_bins_only(hourly, tmp_path):
    periodfit.fit(hourly[:360], resample=pd.Timedelta(days=1)).save(tmp_path / "m.json")
    fitted = periodfit.load(tmp_path / "m.json")
    hourly.loc[408:431, "value"] += 2
    assert list(fitted.check(hourly[372:462]).time) == [pd.Timestamp("2024-01-18")]


def test_a_row_is_not_abnormal_within_its_own_stated_error(hourly):
    fitted = periodfit.fit(hourly[:400].assign(error=0.3))
    new = hourly[400:].assign(error=0.3)
    new.loc[[410, 420], "value"] += 6
    new.loc[410, "error"] = 4.0
    assert list(fitted.check(new).time) == [hourly.time[420]]


@pytest.mark.parametrize("options", [(), ("--incidents",), ("--last", "1d", "--plot", "p.png")])
def test_a_file_with_no_whole_bin_yet_is_no_error(command, hourly, options):
    hourly[:456].to_csv("old.csv", index=False)
    hourly[456:462].to_csv("new.csv", index=False)
    command.ok("fit", "old.csv", "--resample", "1d", "--save", "m.json")
    assert "no whole bin" in command.ok("check", "m.json", "new.csv", *options).err


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_an_old_model_is_checked_by_its_bands(folder):
    fitted = periodfit.load(Path(__file__).parents[2] / "fixtures" / folder / "newton.json")
    new = fitted.forecast(horizon=12)[["time", "forecast"]]
    new.loc[5, "forecast"] += 1e4
    assert list(fitted.check(new, time="time", value="forecast").time) == [new.time[5]]
