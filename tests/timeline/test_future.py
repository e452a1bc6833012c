import json

import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import UsageError
from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.reading.future import plan_future
from periodfit.reading.options import When
from periodfit.timeline.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")

HOURS = pd.date_range("2024-01-01", periods=24 * 70, freq="h")
QUARTER_HOURS = pd.date_range("2024-01-01", periods=96 * 42, freq="15min")
DAYS = pd.date_range("2024-01-01", periods=200)
CALENDARS = {
    freq: pd.date_range("2011-01-01", periods=80, freq=freq)
    for freq in [
        "MS",
        "ME",
        "QS",
        "QE",
        "YS",
        "YE",
        "BMS",
        "BME",
        "2MS",
        "WOM-3FRI",
        "W-SUN",
        "2W",
        "4W",
        "30D",
        "B",
        "D",
        "5h",
        "15min",
        "250ms",
    ]
} | {
    "mid-month": pd.date_range("2011-01-01 12:00", periods=80, freq="MS") + pd.Timedelta(days=14),
    "opening hours": HOURS[(HOURS.hour >= 9) & (HOURS.hour <= 17)],
    "short Saturdays": HOURS[
        (HOURS.hour >= 9) & (HOURS.hour < np.array([18] * 5 + [13, 0])[HOURS.day_of_week])
    ],
    "market": QUARTER_HOURS[QUARTER_HOURS.indexer_between_time("9:30", "15:45")],
    "three a day": HOURS[HOURS.hour.isin([7, 12, 18])],
    "Mon Wed Fri": DAYS[DAYS.day_of_week.isin([0, 2, 4])],
    "Tue Fri": DAYS[DAYS.day_of_week.isin([1, 4])],
    "Sun to Thu": DAYS[~DAYS.day_of_week.isin([4, 5])],
    "hourly over spring": pd.date_range("2024-03-27", periods=120, freq="h", tz="Europe/Berlin"),
    "hourly over autumn": pd.date_range("2024-10-23", periods=120, freq="h", tz="Europe/Berlin"),
    "daily over spring": pd.date_range("2024-02-01", periods=70, tz="Europe/Berlin"),
    "monthly in a zone": pd.date_range("2020-01-01", periods=40, freq="MS", tz="Europe/Berlin"),
    "daily on UTC": pd.date_range("2023-09-01", periods=240, tz="UTC").tz_convert("Europe/Berlin"),
    "round on UTC": pd.date_range("2024-03-19", periods=120, freq="3h", tz="UTC").tz_convert("Europe/Berlin"),
    "local six-hourly": pd.date_range("2024-03-01", periods=140, freq="6h").tz_localize("Europe/Berlin"),
    "before 1700": pd.DatetimeIndex(np.arange("1659-01", "1665-01", dtype="M8[M]").astype("M8[us]")),
}


def rows(timeline, main_period=None, **when):
    return list(timeline.format(plan_future(timeline, When(**when), main_period).stamps))


@pytest.mark.parametrize("name", CALENDARS)
def test_future_continues_the_calendar_after_saving(timeline_of, name):
    stamps = CALENDARS[name]
    cut = len(stamps) * 3 // 4
    timeline = timeline_of(stamps[:cut])
    restored = Timeline.restore(json.loads(json.dumps(timeline.state())))
    future = plan_future(restored, When(horizon=len(stamps) - cut)).stamps
    assert restored == timeline and list(future) == list(stamps[cut:])
    assert list(restored.stamps_at(restored.times(future).elapsed)) == list(future)


@pytest.mark.parametrize(
    "name", ["MS", "ME", "QE", "BME", "mid-month", "monthly in a zone", "daily over spring"]
)
def test_calendar_rows_are_evenly_spaced(timeline_of, name):
    times = timeline_of(CALENDARS[name]).times(CALENDARS[name])
    assert np.ptp(np.diff(times.elapsed)) < 1e-9 and times.wall is None


def test_clocks_count_from_1970(timeline_of):
    monthly = timeline_of(CALENDARS["ME"])
    times = monthly.times(pd.DatetimeIndex(["1970-01-31", "1970-03-31"]))
    assert times.elapsed + monthly.axis.origin == pytest.approx([0, 2 * DAYS_PER_MONTH], abs=1e-9)
    daily = timeline_of(DAYS)
    times = daily.times(pd.DatetimeIndex(["1970-02-15"]))
    assert (times.elapsed[0] + daily.axis.origin, times.months[0]) == (45, 1.5)


@pytest.mark.parametrize("lost", [0.05, 0.3, 0.6])
@pytest.mark.parametrize("stamps", [HOURS, HOURS[:200], DAYS, DAYS[:40], QUARTER_HOURS], ids=len)
def test_rows_lost_at_random_close_no_hours(timeline_of, stamps, lost):
    for seed in range(10):
        cadence = timeline_of(stamps[np.random.default_rng(seed).random(len(stamps)) > lost]).cadence
        assert not cadence.closed


def test_one_saturday_does_not_open_the_weekend(timeline_of):
    timeline = timeline_of(pd.bdate_range("2023-01-02", "2023-12-29").union([pd.Timestamp("2023-06-10")]))
    assert rows(timeline, horizon=1) == ["2024-01-01"]
    assert list(timeline.familiar(pd.DatetimeIndex(["2024-01-05", "2024-01-06"]))) == [True, False]
    assert rows(timeline, horizon=1, step="1d") == ["2023-12-30"]


def test_a_changed_rate_a_late_row_and_jitter(timeline_of):
    assert timeline_of(HOURS[:1000:4].union(HOURS[1000:])).spacing() == "hourly"
    assert rows(timeline_of(DAYS.union([pd.Timestamp("2024-07-18 13:47")])), horizon=1) == [
        "2024-07-19T00:00:00"
    ]
    jittered = timeline_of(HOURS + pd.to_timedelta(np.random.default_rng(0).integers(-3, 4, len(HOURS)), "s"))
    assert (jittered.spacing(), rows(jittered, horizon=1)) == ("hourly", ["2024-03-11T00:00:00"])


@pytest.mark.parametrize("seed", range(5))
def test_jitter_does_not_shift_the_opening_hours(timeline_of, seed):
    stamps = CALENDARS["opening hours"]
    timeline = timeline_of(
        stamps + pd.to_timedelta(np.random.default_rng(seed).normal(0, 9, len(stamps)), "s")
    )
    assert list(plan_future(timeline, When(horizon=9)).stamps.round("h").hour) == list(range(9, 18))


def test_trading_month_ends_are_monthly(timeline_of):
    stamps = pd.date_range("2015-01-01", "2020-05-31", freq="BME")
    timeline = timeline_of(stamps - pd.to_timedelta((np.arange(len(stamps)) % 8 == 0) * 1, "D"))
    assert rows(timeline, horizon=2) == ["2020-06-30", "2020-07-31"]


@pytest.mark.parametrize(
    ("stamps", "when", "count", "first", "last"),
    [
        (DAYS, {}, 50, "2024-07-19", "2024-09-06"),
        (CALENDARS["B"][:10], {}, 2, "2011-01-17", "2011-01-18"),
        (DAYS, {"horizon": "30d"}, 30, "2024-07-19", "2024-08-17"),
        (DAYS, {"horizon": "1y"}, 365, "2024-07-19", "2025-07-18"),
        (DAYS, {"horizon": pd.Timedelta(days=2)}, 2, "2024-07-19", "2024-07-20"),
        (DAYS, {"horizon": "1w", "start": "2025-01-01"}, 7, "2025-01-01", "2025-01-07"),
        (DAYS, {"horizon": "2", "step": "12h"}, 2, "2024-07-18T12:00:00", "2024-07-19T00:00:00"),
        (DAYS, {"horizon": 2, "step": "1mo", "start": "2025-01-31"}, 2, "2025-01-31", "2025-02-28"),
        (DAYS, {"start": "2024-01-01", "until": "2024-02"}, 60, "2024-01-01", "2024-02-29"),
        (HOURS, {"until": "2024-03-11"}, 24, "2024-03-11T00:00:00", "2024-03-11T23:00:00"),
        (
            HOURS,
            {"start": "2024-04-01 10:20", "until": "2024-04-01 12:00"},
            2,
            "2024-04-01T11:00:00",
            "2024-04-01T12:00:00",
        ),
        (CALENDARS["ME"][:4], {"horizon": "1y"}, 12, "2011-05-31", "2012-04-30"),
        (CALENDARS["MS"][:12], {"until": 2013, "step": "6mo"}, 4, "2012-06-01", "2013-12-01"),
        (
            CALENDARS["hourly over spring"][:96],
            {"horizon": "1d"},
            23,
            "2024-03-31T00:00:00+01:00",
            "2024-03-31T23:00:00+02:00",
        ),
        (
            CALENDARS["hourly over spring"][:96],
            {"horizon": "24h"},
            24,
            "2024-03-31T00:00:00+01:00",
            "2024-04-01T00:00:00+02:00",
        ),
        (np.arange(100) / 10, {"until": "10.3"}, 4, "10", "10.3"),
        (np.arange(100) / 10, {"horizon": 3, "step": 0.25, "start": -1}, 3, "-1", "-0.5"),
    ],
)
def test_when(timeline_of, stamps, when, count, first, last):
    found = rows(timeline_of(stamps), **when)
    assert (len(found), found[0], found[-1]) == (count, first, last)


def test_times_rounded_in_print_keep_their_true_step(timeline_of):
    timeline = timeline_of(np.round(2000 + np.arange(0.5, 240) / 12, 3))
    assert plan_future(timeline, When(horizon=120)).stamps[-1] == pytest.approx(2030 - 0.5 / 12, abs=2e-3)


def test_from_now_stays_on_the_grid(timeline_of):
    first = plan_future(timeline_of(HOURS.tz_localize("UTC")), When(horizon=1, start="now")).stamps[0]
    assert first.minute == 0 and -60 < (first - pd.Timestamp.now("UTC")).total_seconds() <= 3600


def test_irregular_rows_get_a_step_that_resolves_the_cycle(timeline_of):
    timeline = timeline_of(np.random.default_rng(0).uniform(0, 1000, 60))
    stamps = plan_future(timeline, When(horizon=50), main_period=0.55).stamps
    assert stamps[0] > timeline.last and np.diff(stamps) == pytest.approx(0.02)


def test_slices_of_a_future_are_written_alike(timeline_of):
    timeline = timeline_of(DAYS)
    stamps = plan_future(timeline, When(horizon=2, step="12h")).stamps
    assert [*timeline.format(stamps[:1]), *timeline.format(stamps[1:])] == list(timeline.format(stamps))


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ({"horizon": 10**12}, "limit on a horizon"),
        ({"horizon": "100y", "step": "1ms"}, "limit on a horizon"),
        ({"horizon": 10**7}, "year 9999"),
        ({"horizon": "1e30y"}, "year 9999"),
        ({"horizon": 0}, "positive"),
        ({"horizon": "-3"}, "positive"),
        ({"horizon": "2.5"}, "whole number"),
        ({"horizon": "3m"}, "ambiguous"),
        ({"horizon": "1h"}, "before the first row"),
        ({"until": "2020-01-01"}, "before the first row"),
        ({"until": "soon"}, "not a date"),
        ({"until": "03/04/2030"}, "ambiguous"),
        ({"until": "2030-01-01", "horizon": 3}, "give one"),
        ({"at": ["2030-01-01"], "step": "1h"}, "--step"),
    ],
)
def test_wrong_options(timeline_of, when, cause):
    with pytest.raises(UsageError, match=cause):
        plan_future(timeline_of(DAYS), When(**when))


def test_periods(timeline_of):
    assert timeline_of(DAYS).period("12 h 25 min") == pytest.approx(745 / 1440)
    assert timeline_of([1, 2], time_unit="hours").period("1d") == timeline_of([1, 2]).period(24) == 24
    with pytest.raises(UsageError, match="--time-unit"):
        timeline_of([1, 2]).period("24h")


def test_weeks_that_holidays_cut_short_still_end_on_friday(timeline_of):
    fridays = pd.date_range("2023-01-06", periods=41, freq="W-FRI")
    timeline = timeline_of(fridays - pd.to_timedelta((np.arange(41) % 8 == 0) * 1, "D"))
    assert rows(timeline, horizon=2) == ["2023-10-20", "2023-10-27"]


@pytest.mark.parametrize("until", ["2300", "2300-12", "2300-12-31", "31 Dec 2300", "2300-12-01T00:00"])
def test_far_years(timeline_of, until):
    assert rows(timeline_of(CALENDARS["MS"]), until=until)[-1] == "2300-12-01"


@pytest.mark.parametrize(("freq", "field", "slot"), [("D", "day_of_week", 5), ("h", "hour", 20)])
@pytest.mark.parametrize("stopped", [True, False])
def test_the_last_months_decide_what_is_open(timeline_of, freq, field, slot, stopped):
    stamps = pd.date_range("2022-01-01", "2023-12-31", freq=freq)
    absent = (getattr(stamps, field) == slot) & ((stamps > "2023-10-25") == stopped)
    future = plan_future(timeline_of(stamps[~absent]), When(horizon="14d")).stamps
    assert set(getattr(future, field)) == set(getattr(stamps, field)) - ({slot} if stopped else set())
