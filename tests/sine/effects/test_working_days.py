"""One calendar of working days, for rows of any length."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

import periodfit

pytestmark = pytest.mark.statistical


def held_out(stamps, values, rows, **options):
    fitted = periodfit.fit(pd.DataFrame({"time": stamps, "value": np.asarray(values)})[:-rows], **options)
    return fitted, fitted.forecast(at=stamps[-rows:]).forecast.to_numpy()


@pytest.mark.parametrize("stamp", ["MS", "ME"])
@pytest.mark.parametrize("rates", [[1, 1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 2, 3, 0]], ids=["office", "shop"])
def test_a_month_adds_up_its_days(rng, stamp, rates):
    days = pd.date_range("2012-01-01", "2022-12-31")
    truth = pd.Series(100.0 * np.take(rates, days.day_of_week), days).resample(stamp).sum()
    _, got = held_out(truth.index, truth * rng.normal(1, 0.01, len(truth)), 24)
    assert np.abs(got / truth[-24:] - 1).mean() < 0.012


def test_a_working_day_is_listed_with_its_own_size(rng):
    edges = pd.date_range("2012-01-01", periods=121, freq="MS").to_numpy("M8[D]")
    fitted, _ = held_out(edges[:-1], rng.normal(5000 + 70 * np.busday_count(edges[:-1], edges[1:]), 20), 1)
    first = fitted.effects().iloc[0]
    assert first["name"] == "one more working day" and first.effect == pytest.approx(70, abs=8)


def test_monthly_noise_seldom_gains_a_calendar(rng):
    months = pd.date_range("2015-01-01", periods=96, freq="MS")
    fits = [held_out(months, rng.normal(100, 5, 96), 1)[0] for _ in range(20)]
    assert sum("calendar" in set(fitted.effects().kind) for fitted in fits) <= 2


def test_easter_moves_between_march_and_april(rng):
    months = pd.date_range("2002-01-01", "2016-12-01", freq="MS")
    truth = np.where(months.month == [easter(year).month for year in months.year], 1250, 1000)
    _, got = held_out(months, rng.normal(truth, 15), 12, holidays="DE-BB")
    assert list(got[2:4]) == pytest.approx([1250, 1000], rel=0.05)


@pytest.mark.parametrize(("day", "move"), [(25, "rollback"), (10, "rollforward")])
def test_a_payday_moves_off_the_weekend(rng, day, move):
    days = pd.date_range("2019-01-01", "2022-12-31")
    truth = 100 + 300 * days.isin(list(map(getattr(pd.offsets.BDay(), move), days[days.day == day])))
    _, got = held_out(days, rng.normal(truth, 8), 365)
    assert np.abs(got - truth[-365:]).max() < 50


def test_work_that_a_holiday_puts_off_is_done_on_the_next_working_day(rng):
    days = pd.date_range("2018-01-01", "2022-12-31")
    off = np.array(sorted(holidays.country_holidays("US", years=range(2017, 2024))), "M8[D]")
    lost = off[np.is_busday(off)]
    next_days = days.isin(np.busday_offset(lost, 0, "forward", holidays=off))
    truth = 20 + 100 * np.is_busday(days.to_numpy("M8[D]"), holidays=off) + 80 * next_days
    _, got = held_out(days, rng.normal(truth, 4), 365, holidays="US")
    assert np.abs(got - truth[-365:])[next_days[-365:]].max() < 25


def test_a_weekend_that_makes_up_for_a_holiday_is_a_working_day(rng):
    days, china = pd.date_range("2021-01-01", "2024-12-31"), holidays.country_holidays("CN")
    works = np.array([china.is_working_day(day) for day in days.date])
    _, got = held_out(days, rng.normal(30 + 100 * works, 4), 366, holidays="CN")
    worked = (works & (days.day_of_week > 4))[-366:]
    assert worked.sum() > 4 and list(got[worked]) == pytest.approx([130] * worked.sum(), abs=15)


def test_a_job_on_the_first_of_the_month_keeps_to_its_hours(rng):
    hours = pd.date_range("2022-01-01", "2022-08-01 23:00", freq="h")
    truth = (
        50 + 10 * np.cos(hours.hour * np.pi / 12) + 200 * ((hours.day == 1) & hours.hour.isin([21, 22, 23]))
    )
    _, got = held_out(hours, rng.normal(truth, 3), 24)
    assert np.abs(got - truth[-24:]).max() < 40


def test_too_many_event_names_are_refused():
    days = pd.date_range("2020-01-01", periods=1001)
    events = pd.DataFrame({"name": [f"offer {k}" for k in range(1001)], "start": days})
    with pytest.raises(periodfit.UsageError, match="1,001 names; the limit is 1,000"):
        periodfit.fit(pd.DataFrame({"time": days, "value": np.arange(1001.0)}), events=events)
