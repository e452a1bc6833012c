import shutil
import threading
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.output.locks import locked

FIXTURES = Path(__file__).parent.parent / "fixtures"
pytestmark = pytest.mark.filterwarnings("error::periodfit.PeriodfitWarning")


def saved_bytes(fitted, tmp_path):
    fitted.save(tmp_path / "saved.json")
    return (tmp_path / "saved.json").read_bytes()


def test_the_forecast_follows_the_new_rows_and_the_old_model_stays(hourly):
    hourly.loc[300:, "value"] += 10
    old = periodfit.fit(hourly[:280])
    before = old.forecast(horizon=24)
    forecast = old.update(hourly).forecast()
    assert forecast.time[0] == pd.Timestamp("2024-01-21") and len(forecast) == 120
    assert forecast.forecast[:24].mean() == pytest.approx(30, abs=0.5)
    assert old.forecast(horizon=24).equals(before)
    assert list(old.update(hourly).decompose().value) == list(hourly.value)


def test_the_command_replaces_the_model_once(command, hourly, hourly_csv):
    command.ok("fit", hourly_csv, "--train-until", "2024-01-15", "--save", "m.json")
    first = Path("m.json").read_bytes()
    command.ok("update", "m.json", hourly_csv, "--save", "next.json")
    assert Path("m.json").read_bytes() == first
    done = command.ok("update", "m.json", hourly_csv)
    assert done.out == "" and "Took in 120 rows" in done.err and "2024-01-20T23:00:00" in done.err
    assert "no new row" in command.ok("update", "m.json", hourly_csv).err
    assert Path("m.json").read_bytes() == Path("next.json").read_bytes() != first
    assert "overwrite" in command.refusal(2, "update", "m.json", hourly_csv, "--save", hourly_csv)
    assert "stale" in command.refusal(1, "update", "m.json", hourly_csv, "--max-age", "1d")
    assert "--resample" in command.refusal(2, "update", "m.json", hourly_csv, "--resample", "1d")


def test_files_give_the_same_model_in_any_order(hourly, tmp_path):
    fitted, (first, second, third) = (
        periodfit.fit(hourly[:300]),
        (hourly[k : k + 60] for k in (300, 360, 420)),
    )
    expected = fitted.update(hourly).forecast()
    for files in ((first, second, third), (third, first, second), (second, third, second, first)):
        model = fitted
        for file in files:
            model = model.update(file)
        pd.testing.assert_frame_equal(model.forecast(), expected)
        assert saved_bytes(model.update(hourly), tmp_path) == saved_bytes(model, tmp_path)


def test_a_waiting_run_locks_the_file_that_replaced_the_one_it_waited_for(tmp_path):
    path = tmp_path / "count"
    path.write_text("0")

    def count():
        for _ in range(50):
            with locked(path):
                path.with_suffix(".new").write_text(str(int(path.read_text()) + 1))
                path.with_suffix(".new").replace(path)

    threads = [threading.Thread(target=count) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert path.read_text() == "200"


def test_two_updates_at_once_lose_no_rows(shell, hourly, tmp_path):
    periodfit.fit(hourly[:400]).save(tmp_path / "m.json")
    expected = periodfit.load(tmp_path / "m.json").update(hourly).forecast()
    hourly[400:440].to_csv(tmp_path / "a.csv", index=False)
    hourly[440:].to_csv(tmp_path / "b.csv", index=False)
    assert not shell("periodfit update m.json a.csv -q & periodfit update m.json b.csv -q; wait").stderr
    pd.testing.assert_frame_equal(periodfit.load(tmp_path / "m.json").forecast(), expected)


@pytest.mark.parametrize("growing", [False, True])
@pytest.mark.parametrize("how", ["mean", "sum", "count", "max"])
def test_bins_are_those_of_one_file_however_it_is_cut(how, growing, tmp_path):
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.choice(100 * 3600, 1500, replace=False))
    log = pd.DataFrame({"time": pd.Timestamp("2024", tz="CET") + pd.to_timedelta(seconds, "s")})
    log["value"] = rng.gamma(2, size=1500)
    options = {"resample": "1h", "aggregate": how}
    fitted = periodfit.fit(log[:1300], **options)
    for start in range(1300, 1500, 7):
        fitted = fitted.update(log[0 if growing else start : start + 7])
    found, expected = fitted.decompose()[-12:], periodfit.read(log, **options).set_index("time").value
    np.testing.assert_allclose(found.value[:-1], expected[found.time[:-1]])
    assert (found.time.diff()[1:] == pd.Timedelta("1h")).all() and found.time.iloc[-1] >= expected.index[-2]
    seen = fitted._models.first.model.foresight().values
    np.testing.assert_allclose(seen[-12:], found.value)
    assert saved_bytes(fitted.update(log[-7:]), tmp_path) == saved_bytes(fitted, tmp_path)


def test_an_id_that_a_log_no_longer_names_had_no_events():
    rng = np.random.default_rng(0)
    stamps = pd.Timestamp("2024") + pd.to_timedelta(np.sort(rng.integers(50 * 86400, size=3000)), "s")
    log = pd.DataFrame({"time": stamps, "page": rng.choice(["a", "b"], 3000)})
    fitted = periodfit.fit(log[log.time < "2024-02-10"], id="page", resample="1d", aggregate="count")
    table = fitted.update(log[(log.time >= "2024-02-10") & (log.page == "a")]).decompose()
    assert list(table.value[(table.id == "b") & table.time.between("2024-02-10", "2024-02-18")]) == [0] * 9
    typo = pd.DataFrame({"time": [pd.Timestamp("2204")], "page": "a"})
    with pytest.warns(periodfit.PeriodfitWarning, match="2204"):
        assert (fitted.update(pd.concat([log, typo])).forecast(horizon=1).time < "2024-03").all()


def test_a_batch_keeps_the_series_that_have_no_rows(command, sites):
    sites[sites.time < 150].to_csv("old.csv", index=False)
    sites.replace({"site": {"north": "south"}}).to_csv("new.csv", index=False)
    command.ok("fit", "old.csv", "--id", "site", "--save", "m.json")
    done = command("update", "m.json", "new.csv")
    assert done.code == 4 and "'south'" in done.err and "100 rows for 2 of 3 series" in done.err
    assert list(periodfit.load("m.json").forecast(horizon=1).time) == [150, 200, 200]


@pytest.mark.parametrize("bounds", [None, "0.."])
def test_a_found_limit_gives_way_and_a_stated_one_does_not(hourly, bounds, tmp_path):
    hourly["value"] -= np.linspace(0, 22, 480)
    periodfit.fit(hourly[:280], bounds=bounds).save(tmp_path / "m.json")
    lowest = periodfit.load(tmp_path / "m.json").update(hourly).forecast(horizon=24).forecast.min()
    assert lowest == 0 if bounds else lowest < -5


def test_a_restarted_logger_moves_the_grid(hourly):
    hourly.loc[400:, "time"] += pd.Timedelta("20min")
    assert periodfit.fit(hourly[:400]).update(hourly).forecast().time[0] == pd.Timestamp("2024-01-21 00:20")


def test_a_mistyped_year_does_not_end_the_feed(hourly):
    typo = pd.DataFrame({"time": [pd.Timestamp("2204-01-18")], "value": [20.0]})
    with pytest.warns(periodfit.PeriodfitWarning, match="2204"):
        fitted = periodfit.fit(hourly[:400]).update(pd.concat([hourly[400:420], typo]))
    assert fitted.update(hourly).forecast().time[0] == pd.Timestamp("2024-01-21")


@pytest.mark.parametrize(
    ("later", "is_stale"),
    [
        (lambda t: 5 * np.cos(t * np.pi / 12), False),
        (lambda t: 5 * np.cos(t * np.pi / 12) + 30 * (t > 1200), False),
        (lambda t: 5 * np.cos(t * np.pi / 12) * (abs(t - 1200) > 24), False),
        (lambda t: 0 * t, True),
        (lambda t: 5 * np.cos(t * np.pi / 8.7), True),
        (lambda t: 5 * np.cos(t * np.pi / 12) + 5 * np.cos(t), True),
    ],
    ids=["same", "shifted", "outage", "stopped", "other period", "new cycle"],
)
def test_a_refit_is_asked_for_only_when_the_cycles_have_changed(later, is_stale):
    t = np.arange(1400)
    values = np.where(t < 1000, 5 * np.cos(t * np.pi / 12), later(t)) + np.random.default_rng(0).normal(
        size=1400
    )
    series = pd.Series(values, pd.date_range("2024", periods=1400, freq="h"), name="value")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        periodfit.fit(series[:1000]).update(series)
    assert ["fit again" in str(warning.message) for warning in caught] == [True] * is_stale


def test_a_new_schedule_asks_for_a_refit(hourly):
    with pytest.warns(periodfit.PeriodfitWarning, match="weekdays that the forecast leaves out"):
        periodfit.fit(hourly[hourly.time.dt.day_of_week < 5]).update(hourly)
    with pytest.warns(periodfit.PeriodfitWarning, match="more often than every 2 h"):
        periodfit.fit(hourly[:400:2]).update(hourly)


def test_other_models_and_earlier_formats_say_to_fit_again(command, hourly_csv):
    shutil.copy(FIXTURES / "format-2/newton.json", "old.json")
    assert "fit again" in command.refusal(1, "update", "old.json", hourly_csv)
    command.ok("fit", hourly_csv, "--model", "naive", "--save", "m.json")
    assert "fit again" in command("update", "m.json", hourly_csv).err


@pytest.mark.parametrize(("age", "warns"), [(7, False), (50, True)])
def test_an_old_model_warns_as_it_forecasts_the_present(command, hourly, age, warns):
    hourly["time"] += pd.Timestamp.now().floor("D") - pd.Timedelta(days=age) - pd.Timestamp("2024-01-21")
    periodfit.fit(hourly).save("m.json")
    assert ("periodfit update" in command.ok("predict", "m.json", "--from", "now", "-q").err) == warns
    assert not command.ok("predict", "m.json", "-q").err
