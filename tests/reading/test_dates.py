import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import DataError, PeriodfitWarning, UsageError

pytestmark = pytest.mark.filterwarnings("error")


def table(cells, header="when"):
    return f"{header},load\n" + "".join(f'"{cell}",{i}\n' for i, cell in enumerate(cells))


def written(series):
    return list(series.timeline.format(series.stamps))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("31/01/2024", "01/02/2024", "2024-02-01"),
        ("1/31/24", "2/1/24", "2024-02-01"),
        ("01.02.2024", "02.02.2024", "2024-02-02"),
        ("31. 1. 2024", "1. 2. 2024", "2024-02-01"),
        ("2024/1/31", "2024/2/1", "2024-02-01"),
        ("2024.01.31", "2024.02.01", "2024-02-01"),
        ("2024年1月31日", "2024年2月1日", "2024-02-01"),
        ("31-Jan-55", "1-Feb-55", "1955-02-01"),
        ("31JAN2024", "01FEB2024", "2024-02-01"),
        ("Wednesday, January 31st, 2024", "Thursday, February 1st, 2024", "2024-02-01"),
        ("31. März 2024", "1. Mai 2024", "2024-05-01"),
        ("31 de enero de 2024", "1 de agosto de 2024", "2024-08-01"),
        ("mer. 31 janv. 2024", "mar. 6 févr. 2024", "2024-02-06"),
        ("Jan 2024", "Sept 2024", "2024-09-01"),
        ("Dec-23", "Jan-24", "2024-01-01"),
        ("12/2023", "1/2024", "2024-01-01"),
        ("2023-12", "2024-01", "2024-01-01"),
        ("2023M12", "2024M01", "2024-01-01"),
        ("202312", "202401", "2024-01-01"),
        ("2024Q1", "2024Q2", "2024-04-01"),
        ("Q3 2024", "Q4 2024", "2024-10-01"),
        ("2020-W52", "2020-W53", "2020-12-28"),
        ("20240131", "20240201", "2024-02-01"),
        ("2024013123", "2024020105", "2024-02-01T05:00:00"),
        ("202401312350", "202402010010", "2024-02-01T00:10:00"),
        ("20240131T235900Z", "20240201T000100Z", "2024-02-01T00:01:00+00:00"),
        ("20240131 23:00", "20240201 01:00", "2024-02-01T01:00:00"),
        ("1/31/2024", "1/31/2024 1:05:00 PM", "2024-01-31T13:05:00"),
        ("1/30/2024 11 pm", "1/31/2024 12 am", "2024-01-31T00:00:00"),
        ("2024-01-31 23:00", "2024-01-31 24:00", "2024-02-01T00:00:00"),
        ("2024-01-31 10:00:00,25", "2024-01-31 10:00:00,75", "2024-01-31T10:00:00.750"),
        ("2024-01-31_10-00-00", "2024-01-31_10-30-00", "2024-01-31T10:30:00"),
        ("2024:01:31 10:00:00", "2024:01:31 10:30:00", "2024-01-31T10:30:00"),
        ("31.01.2024 10.00", "31.01.2024 10.30", "2024-01-31T10:30:00"),
        ("31.01.2024 10:00 - 31.01.2024 11:00", "31.01.2024 11:00 - 31.01.2024 12:00", "2024-01-31T11:00:00"),
        ("31.01.2024 10:00-11:00", "31.01.2024 11:00-12:00", "2024-01-31T11:00:00"),
        ("2024-01-07 - 2024-01-13", "2024-01-14 - 2024-01-20", "2024-01-14"),
        ("2024-01-31 10:00:00 UTC", "2024-01-31 11:00:00 UTC", "2024-01-31T11:00:00+00:00"),
        ("2024-01-31 10:00:00+01", "2024-01-31 11:00:00+01", "2024-01-31T11:00:00+01:00"),
        ("2024-01-31 10:00:00 -0500", "2024-01-31 11:00:00 -0500", "2024-01-31T11:00:00-05:00"),
        ("2024-01-31T10:00+05:30", "2024-01-31T11:00+05:30", "2024-01-31T11:00:00+05:30"),
        (
            "2024-01-31T10:00+01:00[Europe/Paris]",
            "2024-01-31T11:00+01:00[Europe/Paris]",
            "2024-01-31T11:00:00+01:00",
        ),
        ("Wed, 31 Jan 2024 10:00:00 GMT", "Wed, 31 Jan 2024 11:00:00 GMT", "2024-01-31T11:00:00+00:00"),
        ("Wed Jan 31 10:00:00 EST 2024", "Wed Jan 31 11:00:00 EST 2024", "2024-01-31T11:00:00-05:00"),
        (
            "Wed Jan 31 2024 10:00:00 GMT+0100 (CET)",
            "Wed Jan 31 2024 11:00:00 GMT+0100 (CET)",
            "2024-01-31T11:00:00+01:00",
        ),
        ("31/Jan/2024:10:00:00 +0100", "31/Jan/2024:11:00:00 +0100", "2024-01-31T11:00:00+01:00"),
        (
            "2024-01-31T10:00:00.123456789Z",
            "2024-01-31T11:00:00.123456789Z",
            "2024-01-31T11:00:00.123456789+00:00",
        ),
        ("1700000000", "1700000600", "2023-11-14T22:23:20+00:00"),
        ("1700000000", "1700000600250", "2023-11-14T22:23:20.250+00:00"),
        ("1700000000.1", "1700000000.2", "2023-11-14T22:13:20.200+00:00"),
        ("1700000000000000000", "1700000001000000000", "2023-11-14T22:13:21+00:00"),
        ("20160101:0010", "20160101:0110", "2016-01-01T01:10:00"),
        (
            "2020-01-01T00:00:00.0/2020-02-01T00:00:00.0",
            "2020-02-01T00:00:00.0/2020-03-01T00:00:00.0",
            "2020-02-01",
        ),
        ("2020-01-01/2020-01-08", "2020-01-08/2020-01-15", "2020-01-08"),
        ("2020-01-01T05:00:00+00:00/PT1H", "2020-01-01T06:00:00+00:00/PT1H", "2020-01-01T06:00:00+00:00"),
        (
            "2020-01-01T05:00Z/2020-01-01T06:00Z",
            "2020-01-01T06:00Z/2020-01-01T07:00Z",
            "2020-01-01T06:00:00+00:00",
        ),
        ("2020-01-01T05:00/06:00", "2020-01-01T06:00/07:00", "2020-01-01T06:00:00"),
        ("20200101/20200102", "20200102/20200103", "2020-01-02"),
        ("2020-01-01/05:00", "2020-01-01/06:00", "2020-01-01T06:00:00"),
        ("2024-059", "2024-060", "2024-02-29"),
        ("2024-01-31T00-07", "2024-01-31T01-07", "2024-01-31T01:00:00-07:00"),
        ("2024-01-31T00+05:30", "2024-01-31T01+05:30", "2024-01-31T01:00:00+05:30"),
        ("2024-01-31T10:00:00−05:00", "2024-01-31T11:00:00−05:00", "2024-01-31T11:00:00-05:00"),
        ("2024-01-31 10:00:00–05:00", "2024-01-31 11:00:00–05:00", "2024-01-31T11:00:00-05:00"),
        ("31 Jan 2024 10:00 UTC−5", "31 Jan 2024 11:00 UTC−5", "2024-01-31T11:00:00-05:00"),
        ("2024-01-31 10:00 CST", "2024-01-31 11:00 CST", "2024-01-31T11:00:00"),
        ("2024-07-31 11:00 CDT", "2024-12-31 11:00 CST", "2024-12-31T11:00:00-06:00"),
        ("31/01/1749", "28/02/1749", "1749-02-28"),
    ],
)
def test_spellings(read, first, second, expected):
    series = read(table([first, second]))
    assert written(series)[1] == expected and list(series.values) == [0, 1]


@pytest.mark.parametrize("pattern", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d-%m-%y %H:%M"])
@pytest.mark.parametrize(("freq", "rows"), [("MS", 30), ("QS", 9), ("h", 60)])
def test_spacing_settles_the_order(read, pattern, freq, rows):
    stamps = pd.date_range("2015-01-01", periods=rows, freq=freq)
    assert list(read(table(stamps.strftime(pattern))).stamps) == list(stamps)


def test_very_old_dates(read):
    assert written(read(table(["1659-01-01", "1659-02-01"]))) == ["1659-01-01", "1659-02-01"]


def test_a_long_column_is_read_like_a_short_one(read):
    stamps = pd.date_range("2024-01-01", periods=12_000, freq="min")
    content = table(stamps)
    assert (read(content).stamps == stamps).all() and (read(content + "Total,5\n").stamps == stamps).all()


def test_an_order_that_stays_ambiguous_is_refused_with_both_formats(read):
    content = table(["01/02/2024", "01/03/2024", "01/04/2024"])
    with pytest.raises(DataError, match="--time-format '%d/%m/%Y' or '%m/%d/%Y'"):
        read(content)
    assert written(read(content, time_format="%m/%d/%Y")) == ["2024-01-02", "2024-01-03", "2024-01-04"]


def test_a_column_with_both_orders_is_refused(read):
    with pytest.raises(DataError, match="mixes day-first and month-first"):
        read(table(["13/01/2024", "14/01/2024", "01/15/2024"]))


def test_days_without_a_year_are_not_read_as_years(read):
    with pytest.raises(DataError, match="no year, such as 'Mar 05'"):
        read(table(["Mar 05", "Mar 06", "Mar 07"]))


def test_quarters_among_months_are_not_taken_for_months(read):
    with pytest.warns(PeriodfitWarning, match="'2024 Q1' is not a time"):
        assert len(read(table(["2024 Q1", "2024 JAN", "2024 FEB", "2024 MAR"]))) == 3


def test_later_rows_are_read_in_the_order_of_the_fitted_ones(read):
    like = read(table(["30/01/2024", "31/01/2024"])).timeline
    assert written(read(table(["03/04/2024"]), like=like)) == ["2024-04-03"]


def test_time_format_keeps_leading_zeros(read):
    assert written(read(table(["010224", "020224"]), time_format="%d%m%y")) == ["2024-02-01", "2024-02-02"]


def test_wrong_time_formats(read):
    with pytest.raises(DataError, match="line 2.*--time-format"):
        read(table(["2024-01-01", "2024-01-02"]), time_format="%d/%m/%Y")
    with pytest.raises(UsageError, match="--time-format"):
        read(table(["2024-01-01", "2024-01-02"]), time_format="%Q")


def test_numbers_are_dates_only_where_they_plainly_are(read):
    assert written(read(table([45322, 45323], "date"))) == ["2024-01-31", "2024-02-01"]
    assert written(read(table(["2023.11", "2023.12", "2024.01", "2024.02"], "month")))[2] == "2024-01-01"
    assert "epoch seconds" in read(table([1700000000, 1700000600])).summary()
    for numbers in (
        [45322, 45323],
        [200001, 200002],
        [2459000.5, 2459001.5],
        [1871, 1872],
        [2023.1, 2023.11],
    ):
        assert list(read(table(numbers, "time")).stamps) == numbers
    assert not read(table([1700000000, 1700000600]), time_unit="s").timeline.dated


@pytest.mark.parametrize(
    ("header", "days"),
    [
        ("time", None),
        ("t", None),
        ("hour", 1 / 24),
        ("Time (s)", 1 / 86400),
        ("time_ms", 1 / 864e5),
        ("MJD", 1),
    ]
    + [("HJD-2450000", 1), ("year", 365.2425), ("decimal year", 365.2425)],
)
def test_a_header_names_the_unit(read, header, days):
    assert read(table([1, 2, 3], header)).timeline.axis.days_per_unit == pytest.approx(days)


def test_offsets_that_change_bring_their_zone_along(read):
    stamps = pd.date_range("2023-03-01", "2023-09-01", freq="6h", tz="America/Chicago")
    series = read(table(stamps.map(pd.Timestamp.isoformat)))
    assert list(series.stamps) == list(stamps) and str(series.timeline.zone) == "America/Chicago"
    times = series.observations().times
    assert set(np.round((times.wall - times.elapsed) * 24)) == {-6, -5}


@pytest.mark.parametrize("step", [1, -1])
def test_the_repeated_hour_stays_two_hours(read, step):
    stamps = pd.date_range("2023-10-28 22:00", periods=16, freq="30min", tz="Europe/London")
    series = read(table(stamps.tz_localize(None)[::step]), timezone="europe/london")
    assert list(series.stamps) == list(stamps) and list(series.values) == list(range(16))[::step]


@pytest.mark.parametrize(
    ("letters", "zone", "hours"),
    [
        ("CST", "Asia/Shanghai", 8),
        ("CST", "America/Chicago", -6),
        ("CST", "+08:00", 8),
        ("PST", "Asia/Manila", 8),
        ("IST", "Asia/Kolkata", 5.5),
        ("IST", "Europe/Dublin", 1),
        ("SGT", "Asia/Singapore", 8),
        ("EST", "Europe/London", -5),
    ],
)
@pytest.mark.parametrize("time_format", [None, "%b %d %H:%M %Z %Y"])
def test_the_zone_settles_an_abbreviation(read, letters, zone, hours, time_format):
    cells = [f"Jul 30 {hour}:00 {letters} 2024" for hour in (10, 11)]
    first = read(table(cells), timezone=zone, time_format=time_format).stamps[0]
    assert first == pd.Timestamp("2024-07-30 10:00Z") - pd.Timedelta(hours=hours)


@pytest.mark.parametrize(("letters", "zone"), [(("CST", "CST"), "UTC"), (("GMT", "IST"), None)])
def test_an_abbreviation_that_stays_open_is_a_question(read, letters, zone):
    with pytest.raises(DataError, match="several zones.*--timezone"):
        read(table([f"2024-0{i + 3}-30 10:00 {each}" for i, each in enumerate(letters)]), timezone=zone)


@pytest.mark.parametrize("offset", ["-0500", "−05:00", "-05"])
@pytest.mark.parametrize("time_format", ["%a %b %d %H:%M:%S %z %Y", "%H%M%z %d-%m-%Y", "%d-%m-%Y %H:%M%z"])
def test_an_offset_anywhere_in_a_format(read, time_format, offset):
    cells = pd.date_range("2024-01-30 22:00", periods=2, freq="h").strftime(time_format.replace("%z", "@"))
    series = read(table(cells.str.replace("@", offset)), time_format=time_format)
    assert written(series)[0] == "2024-01-30T22:00:00-05:00"


@pytest.mark.parametrize("header", ["Julian Date", "Modified Julian date", "date (MJD)"])
def test_julian_dates_are_never_spreadsheet_days(read, header):
    series = read(table([45322.5, 45323.5], header))
    assert (list(series.stamps), series.timeline.unit) == ([45322.5, 45323.5], "d")


@pytest.mark.parametrize(
    ("step", "decimals"), [("100ms", 10), ("250ms", 8), ("1ms", 11), ("10min", 5), ("1s", 6)]
)
def test_spreadsheet_days_keep_fractions_of_a_second(read, step, decimals):
    stamps = pd.date_range("2024-01-31", periods=50, freq=step)
    days = (stamps - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    assert list(read(table([f"{day:.{decimals}f}" for day in days], "date")).stamps) == list(stamps)


@pytest.mark.parametrize(
    ("header", "spelling", "time_format"),
    [("date", "%d/%m/%y", None), ("date", "%d/%m/%y", "%d/%m/%y"), ("yy,mm,dd", "%y,%m,%d", None)],
)
def test_two_digit_years_follow_one_rule(read, header, spelling, time_format):
    stamps = pd.date_range(
        end=pd.Timestamp.now() + pd.DateOffset(years=10), periods=99, freq="YE", normalize=True
    )
    content = f"{header},v\n" + "".join(f"{stamp:{spelling}},1\n" for stamp in stamps)
    assert list(read(content, time_format=time_format).stamps) == list(stamps)


def test_day_counts_under_a_neutral_name_are_a_question(read):
    content = table([f"{45322 + hour / 24:.6f}" for hour in range(5)], "time")
    with pytest.raises(UsageError, match="--time-format excel or --time-unit d"):
        read(content)
    assert read(content, time_format="excel").timeline.spacing() == "hourly"


def test_unknown_zone(read):
    with pytest.raises(UsageError, match="--timezone"):
        read(table(["2024-01-01", "2024-01-02"]), timezone="Mars/Olympus")
