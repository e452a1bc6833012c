import json
from pathlib import Path

import holidays
import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.core.errors import PeriodfitWarning, UsageError
from periodfit.output.holiday_names import days_of_old_names
from periodfit.timeline import holidays as calendars

DAYS = pd.date_range("2018-01-01", "2022-12-31")
FIRST, LAST = DAYS[[0, -1]].to_numpy().astype("M8[D]").astype(int).tolist()


def rename(monkeypatch, renamed):
    """As another version of the package would."""
    real = calendars._year

    def year(code, number):
        days, complete = real(code, number)
        return [(day, renamed(name)) for day, name in days], complete

    monkeypatch.setattr(calendars, "_year", year)


def series(stamps=DAYS, **effects):
    value = np.random.default_rng(0).normal(100, 1, len(stamps))
    for day, size in effects.items():
        value += size * (stamps.strftime("d%m%d") == day)
    return pd.DataFrame({"time": stamps, "value": value})


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "-08:00", "+12:00"])
def test_a_holiday_falls_on_the_local_date(zone):
    data = series(pd.date_range("2023-05-01", "2023-12-31", freq="3h", tz=zone), d0704=-50)
    table = periodfit.fit(data, holidays="us").forecast(from_="2024-07-03", until="2024-07-05")
    assert (table.forecast < 75).tolist() == (table.time.dt.day == 4).tolist()


def test_names_do_not_follow_the_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    assert "New Year's Day" in calendars.holiday_days("DE-SL", FIRST, LAST)


@pytest.mark.parametrize(
    "code", ["DE-Augsburg", "de_augsburg", "B3", "deu", "NZ-South Canterbury", "US-Texas"]
)
def test_codes_that_the_package_lists(code):
    assert calendars.holiday_days(code, FIRST, LAST)


@pytest.mark.parametrize("code", ["Atlantis", "US-ZZ", "utils", "MAR-X", "JAN", "", "-"])
def test_other_codes_are_refused(code):
    with pytest.raises(UsageError, match="--holidays"):
        calendars.calendar_named(code)


def test_years_without_dates_are_named():
    first = holidays.DE().start_year
    with pytest.warns(PeriodfitWarning, match=f"{first - 2} to {first - 1};"):
        periodfit.fit(series(pd.date_range(f"{first - 2}-06-01", periods=900)), holidays="DE")


@pytest.mark.parametrize(
    "renamed",
    [
        lambda name: name[::-1],
        lambda name: "Christmas" if "Christmas" in name else name,
        lambda name: {"Labor Day": "Christmas Day", "Christmas Day": "Labor Day"}.get(name, name),
    ],
    ids=["all", "merged", "swapped"],
)
def test_a_saved_model_does_not_depend_on_names(monkeypatch, tmp_path, renamed):
    fitted = periodfit.fit(series(d0501=-30, d1225=-60, d1226=40), holidays="DE")
    fitted.save(tmp_path / "model.json")
    before = fitted.forecast(horizon=800)
    rename(monkeypatch, renamed)
    pd.testing.assert_frame_equal(periodfit.load(tmp_path / "model.json").forecast(horizon=800), before)


@pytest.mark.filterwarnings("ignore:.*its last row is")
@pytest.mark.parametrize("format", [1, 2])
def test_an_old_model_finds_a_holiday_that_was_renamed(monkeypatch, tmp_path, format):
    document = json.loads((Path(__file__).parents[1] / f"fixtures/format-{format}/newton.json").read_text())
    state = document["series"][0]["state"]
    state["coefficients"] = [5.0] * len(state["coefficients"])
    state["frame"] |= {"stand_in": None} if format == 2 else {}
    (tmp_path / "old.json").write_text(json.dumps(document))

    def forecast():
        return (
            periodfit.load(tmp_path / "old.json")
            .forecast(at=["2025-07-03T12:00", "2025-07-04T12:00"])
            .forecast
        )

    before = forecast()
    rename(monkeypatch, lambda name: name.replace("Independence Day", "Fourth of July"))
    assert before[1] > before[0] + 4 and forecast().tolist() == before.tolist()


def test_old_names_are_matched_by_likeness_also_in_the_calendars_own_language():
    old = {
        "Thanksgiving": "Thanksgiving Day",
        "Christmas (observed)": "Christmas Day (observed)",
        "Christmas": "Christmas Day",
    }
    for code, names in (("US", old), ("DE", {"Karfreitag": "Good Friday", "Neujahr": "New Year's Day"})):
        days = calendars.holiday_days(code, FIRST, LAST)
        assert days_of_old_names(code, list(names), FIRST, LAST) == {
            a: days[b].tolist() for a, b in names.items()
        }
    with pytest.warns(PeriodfitWarning, match="Zzz"):
        days_of_old_names("US", ["Zzz"], FIRST, LAST)


def test_a_saved_model_keeps_a_holiday_that_the_package_drops(tmp_path, monkeypatch):
    model = periodfit.fit(series(d0704=-50), holidays="US")
    model.save(tmp_path / "model.json")
    before, real = model.forecast(horizon="2y"), calendars._year

    def year(code, number):
        days, complete = real(code, number)
        return [(day, name) for day, name in days if "Independence Day" not in name], complete

    monkeypatch.setattr(calendars, "_year", year)
    loaded = periodfit.load(tmp_path / "model.json")
    assert before.forecast.min() < 60 and np.allclose(loaded.forecast(horizon="2y").forecast, before.forecast)
    with pytest.warns(PeriodfitWarning, match="no longer has 'Independence Day.*fit again"):
        loaded.forecast(horizon="15y")


def test_a_calendar_that_thins_out_is_named(monkeypatch):
    real = calendars._year

    def year(code, number):
        days, complete = real(code, number)
        return days[:: 1 if number < 2090 else 2], complete

    monkeypatch.setattr(calendars, "_year", year)
    with pytest.warns(PeriodfitWarning, match="2090 to 2092"):
        calendars.warn_of_missing_years("US", 118 * 365, 123 * 365)


def test_a_whole_country_hints_at_its_parts():
    assert "GB-ENG" in periodfit.fit(series(), holidays="GB").summary()
    assert not calendars.parts_hint("GB-ENG")
