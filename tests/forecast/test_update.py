import errno
import shutil
import threading
import warnings
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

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
    seen = fitted._models.first.rows.values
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


def test_a_batch_keeps_the_series_that_have_no_rows_and_fits_a_new_one(command, sites):
    sites[sites.time < 150].to_csv("old.csv", index=False)
    sites.replace({"site": {"north": "south"}}).to_csv("new.csv", index=False)
    command.ok("fit", "old.csv", "--id", "site", "--save", "m.json")
    assert "300 rows for 3 of 4 series" in command.ok("update", "m.json", "new.csv").err
    with pytest.warns(periodfit.PeriodfitWarning, match="'north' .149. stopped"):
        forecast = periodfit.load("m.json").forecast(horizon=1)
    assert list(forecast.id) == ["north", "007", "NA", "south"] and list(forecast.time) == [
        150,
        200,
        200,
        200,
    ]


@pytest.mark.parametrize("options", [{}, {"resample": "2h", "aggregate": "sum"}], ids=["rows", "bins"])
def test_a_new_series_that_comes_row_by_row_is_fitted_as_the_others_were(hourly, options, tmp_path):
    options = options | {"id": "site", "trend": "none", "bounds": "0..90"}
    fitted = periodfit.fit(hourly[:100].assign(site=1), **options)
    for start, stop in pairwise([100, 101, 102, 103, *range(110, 481, 37)]):
        fitted = reloaded(fitted.update(hourly[start:stop].assign(site=2)), tmp_path)
        assert start > 100 or fitted.ids == [1]
    fresh = periodfit.fit(hourly[100:].assign(site=2), **options)
    assert fitted[2].spectrum().period[0] == fresh[2].spectrum().period[0]
    assert_agree(fitted[2], fresh[2])
    added = fitted._models.forecasters["2"]
    assert added.settings.trend == "none" and added.limits.high == 90


def reloaded(fitted, tmp_path):
    fitted.save(tmp_path / "saved.json")
    return periodfit.load(tmp_path / "saved.json")


def assert_agree(updated, fresh):
    want, got = fresh.forecast(horizon=24), updated.forecast(horizon=24)
    half = (want.upper_80 - want.lower_80) / 2
    assert list(got.time) == list(want.time) and ((got.forecast - want.forecast).abs() / half).mean() < 0.4
    assert 0.7 < ((got.upper_80 - got.lower_80) / 2 / half).mean() < 1.4


def fitted_with_the_cycles_of(fitted, rows):
    """The history that a fit makes of these rows, if detection finds just what it found before."""
    forecaster = fitted._models.first
    tracker, rows = (
        forecaster.model.tracker,
        replace(forecaster.rows, stamps=pd.Index(rows.time), values=rows.value.to_numpy()),
    )
    return tracker.bins(rows.observations()).by_step().compacted()


@pytest.mark.parametrize("count", [400, 2400])
@pytest.mark.parametrize("repeats", [1, 2])
def test_any_splits_overlaps_and_corrections_give_the_fit_to_the_last_word(rng, tmp_path, count, repeats):
    hours = np.arange(count).repeat(repeats)
    rows = pd.DataFrame({"time": pd.Timestamp("2024") + pd.to_timedelta(hours, "h")})
    rows["value"] = rng.normal(20 + 5 * np.cos(hours * np.pi / 12))
    first = fitted = periodfit.fit(rows[hours < count - 200])
    last = count - 200
    for stop in [*np.sort(rng.integers(count - 200, count, 8)), count]:
        # Each file goes back some way, corrects some rows, and ends with an hour that is not complete.
        file, last = (hours < stop) & (hours >= last - 1 - rng.integers(50)), stop
        rows.loc[file & (rng.random(len(rows)) < 0.1), "value"] += 0.5
        so_far = rows.value / np.where((hours == stop - 1) & (stop < count), 3, 1)
        fitted = reloaded(fitted.update(rows.assign(value=so_far)[file]), tmp_path)
    expected, found = fitted_with_the_cycles_of(first, rows), fitted._models.first.model.tracker.history
    for name in ("positions", "weights", "values", "fast"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-9)
    assert_agree(fitted, periodfit.fit(rows))


@pytest.mark.parametrize("start", [0, 474])
def test_a_fill_code_that_is_met_for_the_first_time_is_dropped(hourly, start):
    hourly.loc[474:, "value"] = -999
    assert_agree(periodfit.fit(hourly[:474]).update(hourly[start:]), periodfit.fit(hourly))


def test_exclusions_are_remembered_and_a_new_one_reaches_the_rows_that_are_held(hourly, tmp_path):
    spans = ["2024-01-16..2024-01-17", (pd.Timestamp("2024-01-20"), None)]
    hourly.loc[360:407, "value"] = hourly.loc[456:, "value"] = 0
    fitted = reloaded(periodfit.fit(hourly[:370], exclude=spans[0]).update(hourly), tmp_path)
    fitted = reloaded(fitted.update(hourly[-1:], exclude=[spans[1]]), tmp_path)
    assert fitted._models.first.rows.values.min() > 10
    assert_agree(fitted.update(hourly), periodfit.fit(hourly, exclude=spans))
    assert fitted.check(hourly).empty


@pytest.mark.filterwarnings("ignore::periodfit.PeriodfitWarning")
@pytest.mark.parametrize("options", [{}, {"resample": "2h"}], ids=["rows", "bins"])
def test_a_row_that_was_stamped_too_late_blocks_nothing(hourly, options, tmp_path):
    wrong = hourly[400:410].copy()
    wrong.loc[409, "time"] += pd.Timedelta("5D")
    fitted = reloaded(periodfit.fit(hourly[:400], **options).update(wrong), tmp_path)
    assert_agree(fitted.update(hourly[408:]), periodfit.fit(hourly, **options))


def test_a_feed_that_resumes_after_a_long_gap_is_taken_in_row_by_row(hourly, tmp_path):
    hourly.loc[470:, "time"] += pd.Timedelta("100D")
    fitted = periodfit.fit(hourly[:470])
    with pytest.warns(periodfit.PeriodfitWarning, match="until more follow"):
        for row in range(470, 480):
            fitted = reloaded(fitted.update(hourly[row : row + 1]), tmp_path)
    assert list(fitted._models.first.rows.values) == list(hourly.value)


def test_late_events_do_not_replace_the_totals_of_their_bins(rng):
    seconds = np.sort(rng.integers(40 * 86400, size=8000))
    log = pd.DataFrame({"time": pd.Timestamp("2024") + pd.to_timedelta(seconds, "s"), "value": 1.0})
    options = {"resample": "1d", "aggregate": "sum"}
    fitted = periodfit.fit(log[:7000], **options)
    expected = fitted.update(log).decompose().value
    assert fitted.update(log.iloc[[4000, 5000, *range(7000, 8000)]]).decompose().value.equals(expected)
    assert (
        fitted.update(log.assign(value=1 + (log.index == 6000))).decompose().value.sum() == expected.sum() + 1
    )


def test_a_saved_model_takes_new_dates_of_its_events(command, hourly):
    starts = pd.date_range("2024-01-02T05:00", periods=14, freq="37h")
    hourly.loc[hourly.time.isin(starts), "value"] += 30
    hourly.to_csv("all.csv", index=False)
    pd.DataFrame({"name": "sale", "start": starts[:11]}).to_csv("past.csv", index=False)
    pd.DataFrame({"name": "sale", "start": starts[11:]}).to_csv("next.csv", index=False)
    command.ok(
        "fit", "all.csv", "--train-until", "2024-01-17T23:00", "--events", "past.csv", "--save", "m.json"
    )
    check = ("check", "m.json", "all.csv", "--from", "2024-01-18")
    assert command(*check).code == 3 and command(*check, "--events", "next.csv").code == 0
    predict = ("predict", "m.json", "--from", starts[-1], "--horizon", 1)
    assert (
        command.ok(*predict).table.forecast[0]
        < 30
        < command.ok(*predict, "--events", "next.csv").table.forecast[0]
    )
    command.ok("update", "m.json", "all.csv", "--events", "next.csv")
    assert command.ok(*predict).table.forecast[0] > 30
    pd.DataFrame({"name": "strike", "start": starts[-1:]}).to_csv("other.csv", index=False)
    assert "no effect for 'strike'" in command.ok(*predict, "--events", "other.csv").err


def test_a_lock_that_cannot_be_taken_stops_the_update(command, hourly_csv, monkeypatch):
    command.ok("fit", hourly_csv, "--train-until", "2024-01-15", "--save", "m.json")
    before = Path("m.json").read_bytes()
    monkeypatch.setattr("fcntl.flock", Mock(side_effect=OSError(errno.ENOLCK, "No locks available")))
    assert "cannot be locked" in command.refusal(1, "update", "m.json", hourly_csv)
    assert Path("m.json").read_bytes() == before


def test_the_locked_file_is_read_through_the_handle_that_holds_the_lock(command, hourly_csv, monkeypatch):
    command.ok("fit", hourly_csv, "--train-until", "2024-01-15", "--save", "m.json")
    opened, original = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *a, **k: opened.append(path.name) or original(path, *a, **k)
    )
    command.ok("update", "m.json", hourly_csv)
    assert opened.count("m.json") == 1


def test_a_long_hourly_series_is_saved_in_under_30_kilobytes(rng, tmp_path):
    hours = np.arange(9000)
    values = rng.normal(20 + 5 * np.cos(hours * np.pi / 12)).round(2)
    fitted = periodfit.fit(pd.Series(values, pd.date_range("2024", periods=9000, freq="h"), name="value"))
    assert len(saved_bytes(fitted, tmp_path)) < 30_000
    assert reloaded(fitted, tmp_path).forecast().equals(fitted.forecast())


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
