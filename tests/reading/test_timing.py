"""Time that a file only implies, and guesses that the whole file refutes."""

import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import PeriodfitError

pytestmark = pytest.mark.filterwarnings("error")


def numbered(stamps, name, first=1):
    days = stamps.strftime("%Y-%m-%d")
    numbers = pd.Series(days).groupby(days).cumcount() + first
    return pd.DataFrame({"date": days, name: numbers, "load": 0.5}).to_csv(index=False)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("step", ["5min", "15min", "30min", "2h"])
def test_numbered_parts_of_a_day(read, step, first):
    stamps = pd.date_range("2024-01-01", "2024-01-04", freq=step, inclusive="left")
    assert list(read(numbered(stamps, "period", first)).stamps) == list(stamps)


def test_the_option_that_the_question_names_gives_half_hours(read):
    stamps = pd.date_range("2024-01-01", periods=144, freq="30min")
    with pytest.raises(PeriodfitError, match=r"--time 'date\+2'"):
        read(numbered(stamps, "sp"), value="load")
    assert list(read(numbered(stamps, "sp"), time="date+2").stamps) == list(stamps)


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
def test_half_hours_run_on_through_a_change_of_the_clocks(read, start):
    stamps = pd.date_range(start, periods=140, freq="30min", tz="Europe/London")
    assert list(read(numbered(stamps, "period"), timezone="Europe/London").stamps) == list(stamps)


def test_a_later_file_of_one_morning_keeps_the_parts_of_the_fit(read):
    stamps = pd.date_range("2024-01-01", periods=150, freq="30min")
    timeline = read(numbered(stamps[:144], "period")).timeline
    assert list(read(numbered(stamps[144:], "period"), like=timeline).stamps) == list(stamps[144:])


def test_a_season_is_its_middle_month(read):
    series = read("SEAS YR ANOM\nNDJ 1950 0.1\nDJF 1951 0.2\nJFM 1951 0.3\n")
    assert list(series.stamps) == list(pd.date_range("1950-12", periods=3, freq="MS"))


def test_a_reading_is_not_the_time(read):
    samples = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["x", "volts"])
    with pytest.raises(PeriodfitError, match="--time-step"):
        read(samples.to_csv(index=False), value="volts")
    for step in ("2ms", "500Hz"):
        series = read(samples.to_csv(index=False), value="volts", time_step=step)
        assert series.timeline.unit == "s" and np.allclose(series.stamps, np.arange(50) / 500)


def test_a_julian_date_stands_in_for_dates_that_cannot_be_read(read):
    rows = "".join(
        f"{2460310.5 + day},0{1 + day % 9}/0{1 + day // 9}/0{day % 2},{day % 3}\n" for day in range(40)
    )
    assert list(read("JD,UT date,mag\n" + rows).stamps) == list(2460310.5 + np.arange(40))


def test_ids_beside_a_date_are_no_time_of_day(read):
    rows = "".join(f"2024-01-{day},{id},0.5\n" for day in range(10, 30) for id in (101, 105, 109))
    with pytest.raises(PeriodfitError, match="--time"):
        read(rows, value=3)


@pytest.mark.parametrize("order", [slice(None), np.random.default_rng(0).permutation(48)])
def test_the_hours_of_replicates_are_the_time(read, order):
    hours = np.tile([0, 0, 0, 8, 8, 8, 16, 16], 6)[order]
    assert list(read(pd.DataFrame({"hour": hours, "value": 0.5})).stamps) == sorted(hours)
