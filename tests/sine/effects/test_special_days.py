"""Holidays, calendar positions and events, through the Python API."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

import periodfit

pytestmark = pytest.mark.statistical

DAYS = pd.date_range("2017-01-01", "2022-12-31")
WEEK = np.array([1.2, 1.1, 1.0, 1.0, 1.3, 0.8, 0.5])[DAYS.day_of_week]
LAST_YEAR = DAYS.year == 2022


def on(*month_days, stamps=DAYS):
    return stamps.strftime("%m-%d").isin(month_days)


def fit(values, stamps=DAYS, past=~LAST_YEAR, **options):
    fitted = periodfit.fit(pd.DataFrame({"time": stamps, "value": values})[past], **options)
    return fitted, fitted.forecast(at=stamps[~past], components=True)


def effect(fitted, name):
    return fitted.effects().set_index("name").loc[name]


def test_the_rush_before_a_feast_is_learned_and_leaves_the_year_alone(rng):
    until = (pd.to_datetime(DAYS.strftime("%Y-12-25")) - DAYS).days.to_numpy()
    truth = 100 * WEEK * np.exp(0.7 * np.clip(1 - until / 18, 0, 1) * (until > 0))
    fitted, table = fit(truth * rng.lognormal(0, 0.03, len(DAYS)), holidays="GB-ENG")
    assert np.abs(table.forecast / truth[LAST_YEAR] - 1).max() < 0.08
    assert "part_yearly" not in table or np.ptp(table.part_yearly) < 3
    assert "Set aside" not in fitted.summary()


def test_a_holiday_moves_each_weekday_to_the_weekends_level(rng):
    off = DAYS.isin(pd.to_datetime(list(holidays.FR(years=range(2017, 2023)))))
    truth = np.where(off, 50, 100 * WEEK)
    table = fit(rng.normal(truth, 2), holidays="FR")[1]
    assert (DAYS[off & LAST_YEAR].day_of_week == 6).any()
    assert np.abs(table.forecast[off[LAST_YEAR]] - 50).max() < 4


@pytest.mark.parametrize("options", [{}, {"holidays": "US"}], ids=["unasked", "holidays"])
def test_a_day_that_is_always_shut_has_no_sales_and_no_band(rng, options):
    fitted, table = fit(rng.normal(100 * WEEK, 5) * ~on("12-25"), **options)
    assert (table[on("12-25")[LAST_YEAR]].filter(regex="forecast|lower|upper") == 0).all().all()
    assert table.forecast[on("12-24", "12-26")[LAST_YEAR]].min() > 70
    assert "switches the series off" in fitted.summary()
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.forecast, atol=1e-8)


POSITIONS = {
    "14 Feb": on("02-14"),
    "second Sunday of May": (DAYS.month == 5) & (DAYS.day_of_week == 6) & ((DAYS.day - 1) // 7 == 1),
    "Easter -2 d": DAYS.isin(
        [pd.Timestamp(easter(year)) - pd.Timedelta(days=2) for year in range(2017, 2023)]
    ),
    "first working day of the month": DAYS.isin(pd.date_range(DAYS[0], DAYS[-1], freq="BMS")),
    "day 15 of the month": DAYS.day == 15,
}


@pytest.mark.parametrize("name", POSITIONS)
def test_a_position_is_found_unasked(rng, name):
    truth = 100 * WEEK + 40 * POSITIONS[name]
    fitted, table = fit(rng.normal(truth, 3))
    found = effect(fitted, name)
    assert found.kind == "calendar" and abs(found.effect - 40) < 4 * found.error < 10
    assert np.abs(table.forecast - truth[LAST_YEAR]).max() < 7


def test_a_clean_monthly_wave_is_a_cycle_and_no_position(rng):
    wave = np.sin(2 * np.pi * np.arange(len(DAYS)) / 30.437)
    assert "calendar" not in set(fit(rng.normal(wave, 0.02))[0].effects().kind)


def test_one_wild_eve_is_not_repeated(rng):
    values = rng.normal(100 * WEEK, 3) + 300 * (DAYS == "2019-07-03")
    assert np.abs(fit(values, holidays="US")[1].forecast - 100 * WEEK[LAST_YEAR]).max() < 6


def test_a_holiday_that_varies_from_year_to_year_gets_a_wider_band(rng):
    off = DAYS.isin(pd.to_datetime(list(holidays.FR(years=range(2017, 2023)))))
    table = fit(rng.normal(200 - 50 * off, 2 + 18 * off), holidays="FR")[1]
    widths = (table.upper_95 - table.lower_95) / 2 / 1.96
    assert 12 < widths[off[LAST_YEAR]].median() < 30 and widths[~off[LAST_YEAR]].median() < 4


@pytest.mark.parametrize("stamp", ["first", "last"])
def test_a_week_may_be_stamped_with_either_end(rng, stamp):
    daily = pd.Series(100.0 - 90 * on("07-04", "12-25"), DAYS)[1:-6]
    weeks = daily.resample("W").sum()
    stamps = weeks.index - pd.Timedelta(days=6 * (stamp == "first"))
    past = np.asarray(stamps.year < 2022)
    table = fit(rng.normal(weeks, 4), stamps, past, holidays="US")[1]
    assert np.abs(table.forecast - weeks[~past].to_numpy()).max() < 15


def test_events_share_an_effect_by_name_and_may_belong_to_one_series(rng):
    starts = DAYS[[100, 500, 930, 1400, 1900]]
    events = pd.DataFrame({"name": "fair", "start": starts, "end": starts + pd.Timedelta(days=2), "id": "a"})
    truth = 100 + 30 * DAYS.isin([start + pd.Timedelta(days=k) for start in starts for k in range(3)])
    shops = [pd.DataFrame({"id": id, "time": DAYS, "value": rng.normal(truth, 2)})[~LAST_YEAR] for id in "ab"]
    fitted = periodfit.fit(pd.concat(shops), id="id", events=events)
    assert np.abs(fitted["a"].forecast(horizon=365).forecast - truth[LAST_YEAR]).max() < 3
    assert fitted.effects().query("kind == 'event'").id.tolist() == ["a"]


@pytest.mark.parametrize(
    "stamps",
    [
        pd.date_range("2024-03-01", periods=600, freq="h", tz="Europe/Berlin"),
        pd.date_range("1980-01-31", periods=600, freq="ME"),
        pd.Index(np.arange(600.0)),
    ],
    ids=["hours", "months", "numbers"],
)
def test_an_event_marks_its_own_rows_in_any_kind_of_time(rng, tmp_path, stamps):
    rows = np.array([50, 170, 333, 420, 570])
    starts = stamps[rows] - pd.Timedelta(days=10) if getattr(stamps, "freqstr", "") == "ME" else stamps[rows]
    truth = 20 * np.isin(np.arange(600), rows)
    events = pd.DataFrame({"name": "test", "start": starts})
    fit(rng.normal(truth), stamps, np.arange(600) < 550, events=events)[0].save(tmp_path / "model.json")
    table = periodfit.load(tmp_path / "model.json").forecast(horizon=50)
    assert np.abs(table.forecast - truth[550:]).max() < 2.5


def test_an_event_that_never_happened_only_widens_the_band(rng):
    events = pd.DataFrame({"name": ["fair", "strike"], "start": ["2020-05-05", "2022-05-05"]})
    fitted, table = fit(rng.normal(100 + 30 * (DAYS == "2020-05-05"), 2), events=events)
    strike = table.set_index("time").loc["2022-05-05"]
    assert abs(strike.forecast - 100) < 1 and strike.upper_95 > 115
    assert "No row shows what 'strike' does" in fitted.summary()


@pytest.mark.parametrize("end", ["2021-09-20", "2023-01-01"], ids=["outage", "shift"])
def test_a_holiday_is_not_blamed_for_a_change_of_level(rng, end):
    stamps = pd.date_range("2021-06-01", "2022-10-01")
    truth = 100 - 30 * ((stamps >= "2021-09-04") & (stamps < end))
    past = np.asarray(stamps < "2022-08-01")
    table = fit(rng.normal(truth, 2), stamps, past, holidays="US")[1]
    assert np.abs(table.forecast - truth[~past]).max() < 5


@pytest.mark.parametrize("weekday", [0, 5, 6], ids=["monday", "saturday", "sunday"])
def test_weekly_totals_show_each_holiday_whichever_day_they_are_stamped_with(rng, weekday):
    days = pd.date_range("2017-01-02", periods=7 * 312)
    feasts = days.isin(pd.to_datetime([easter(year) for year in range(2017, 2023)]) - pd.Timedelta(days=2))
    feasts |= on("05-01", "10-03", stamps=days)
    stamps, lost = days[weekday::7], 60 * feasts.reshape(-1, 7).sum(axis=1)
    past, misses = stamps.year < 2022, []
    for _ in range(6):
        table = fit(rng.normal(700 - lost, 8), stamps, past, holidays="DE")[1]
        misses.append(np.abs(table.forecast - 700 + lost[~past])[lost[~past] > 0].max())
    assert np.sort(misses)[-2] < 20
