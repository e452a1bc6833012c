import datetime

import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import PeriodfitError, UsageError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("Date,Time,v\n13/01/2024,23:00,1\n14/01/2024,01:30,2", "2024-01-14T01:30:00"),
        ("Date,Time,v\n01/02/2024,23:00,0\n02/02/2024,00:00,0\n02/02/2024,01:00,2", "2024-02-02T01:00:00"),
        ("Datum;Von;Bis;v\n13.01.2024;00:00;00:15;1\n13.01.2024;00:15;00:30;2", "2024-01-13T00:15:00"),
        ("date,hour,v\n2024-01-13,23,1\n2024-01-13,24,2", "2024-01-14T00:00:00"),
        ("date,time,v\n20240113,930,1\n20240113,1030,2", "2024-01-13T10:30:00"),
        ("date,time,v\n20240113,93000,1\n20240113,103015,2", "2024-01-13T10:30:15"),
        ("STN,YYYYMMDD,HH,v\n7,20240113,1,1\n7,20240113,2,2", "2024-01-13T02:00:00"),
        ("date,sunrise,v\n2024-01-13,08:01,1\n2024-01-14,08:00,2", "2024-01-14"),
        ("exported,day,v\n2025-01-01,2024-01-13,1\n2025-01-01,2024-01-14,2", "2024-01-14"),
        ("No,year,month,day,hour,v\n1,2024,1,13,0,1\n2,2024,1,13,1,2", "2024-01-13T01:00:00"),
        ("year,month,day,min,max\n2024,1,13,3,1\n2024,1,14,4,2", None),
        (
            "#YY MM DD hh mm v\n#yr mo dy hr mn m/s\n2024 01 13 00 10 1\n2024 01 13 00 20 2",
            "2024-01-13T00:20:00",
        ),
        ("Year,Month,v\n2023,December,1\n2024,January,2", "2024-01-01"),
        ("Jahr;Monat;Tag;v\n2024;1;13;1\n2024;1;14;2", "2024-01-14"),
        ("Year,Quarter,v\n2024,Q1,1\n2024,Q2,2", "2024-04-01"),
        ("YEAR,DOY,v\n2024,59,1\n2024,60,2", "2024-02-29"),
        ("year,week,v\n2020,53,1\n2021,1,2", "2021-01-04"),
        ("1999 11 0\n1999 12 1\n2000 1 0\n2000 2 2", "2000-02-01"),
        (
            "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Mean\n2023"
            + ",1" * 13
            + "\n2024,1,2"
            + "," * 11,
            "2024-02-01",
        ),
        ("year,period,v\n2023,M12,1\n2024,M01,2", "2024-01-01"),
        ("period,v\n2023 DEC,1\n2024 JAN,2", "2024-01-01"),
        ("Date;Time;v\n13/01/2024;18.00.00;1\n13/01/2024;18.30.00;2", "2024-01-13T18:30:00"),
        (
            "Date,Time,v\n2024-01-13,1899-12-30 01:00:00,1\n2024-01-13,1899-12-30 02:00:00,2",
            "2024-01-13T02:00:00",
        ),
        ("Date Time v\n13 Jan 2024 11:00 AM 1\n13 Jan 2024 1:00 PM 2", "2024-01-13T13:00:00"),
        ("site_no\tdatetime\t60\n15s\t20d\t14n\n7\t2024-01-13\t1\n7\t2024-01-14\t2", "2024-01-14"),
        ("id,t,v\n1,7.5,1\n2,9.5,2\n3,2.5,1", "9.5"),
        ("v,t\n5,0.5\n2,1.5", "1.5"),
        ("flux,phase\n5,1\n7,2\n2,3", "3"),
        (",x,v\n0,10,1\n1,20,2", "20"),
        ("time,v\n23:59:59,1\n00:00:01,2", "86401"),
        ("v\n7\n2", "1"),
    ],
)
def test_time_is_found(read, content, last):
    series = read(content, value="max" if last is None else None)
    assert series.timeline.format(series.stamps)[-1] == (last or "2024-01-14") and series.values[-1] == 2


def test_columns_by_name_position_or_sum(read):
    content = "a,b,c,D\n2024,1,13,5\n2024,1,14,6\n"
    assert list(read(content, time="c", value="d").stamps) == [13, 14]
    assert read(content, time="1+2+3", value=4).stamps[0] == pd.Timestamp("2024-01-13")
    with pytest.raises(UsageError, match="no column 'e' for --value; its columns are 1 'a', 2 'b'"):
        read(content, value="e")


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("time,Return,Index Values", "Index Values"),
        ("ds,price,y", "y"),
        ("time,value_flag,OBS_VALUE", "OBS_VALUE"),
    ],
)
def test_value_by_name(read, header, name):
    assert read(f"{header}\n1,5,7\n2,6,8\n").value_name == name


@pytest.mark.parametrize("header", ["T,Y", "X,y", "level,svalue", "effect,p-value", "status,bytes"])
def test_a_name_that_only_resembles_the_value_settles_nothing(read, header):
    with pytest.raises(UsageError, match="--value: 2 "):
        read(f"date,{header}\n2024-01-01,5,7\n2024-01-02,6,8\n")


@pytest.mark.parametrize(
    ("name", "codes"), [("status", (0, 1)), ("response", (200, 404)), ("user_id", (17, 5))]
)
def test_the_codes_of_a_log_are_not_its_series(read, name, codes):
    content = f"time,path,{name}\n2024-01-01,/a,{codes[0]}\n2024-01-02,/b,{codes[1]}\n"
    with pytest.raises(UsageError, match="--aggregate count"):
        read(content)
    assert tuple(read(content, value=name).values) == codes


def rows_of(stamps, spelling):
    return "".join(f"{stamp:{spelling}},{i * 7 % 11}.5\n" for i, stamp in enumerate(stamps))


TIMES = pd.date_range("2018-10-18 16:10", periods=400, freq="10min")


@pytest.mark.parametrize(
    ("header", "spelling", "time"),
    [
        ("", "53000,%Y%m%d,%H%M,3", None),
        ("", "%Y-%m-%d,%H%M", None),
        ("date,HHMM,v", "%Y%m%d,%H%M", None),
        ("WBAN,LST_DATE,LST_TIME,v", "53000,%Y%m%d,%H%M", None),
        ("Year,DOY,MST,v", "%Y,%j,%H%M", None),
        ("Year,DOY,logger,v", "%Y,%j,%H%M", "Year+DOY+logger"),
        ("Year,Day,Time,v", "%Y,%j,%H:%M", None),
        ("year,day,hh,mm,v", "%Y,%j,%H,%M", None),
        ("", "%Y,%j,%H%M", None),
        ("", "101,%Y,%j,%H%M", None),
        ("", "%Y,%j,%H%M", "1+2+3"),
        ("", "%Y,%j,%H,%M", "1+2+3+4"),
        ("time,T2m,v", "%Y%m%d:%H%M,%j", None),
        ("ts,response time,v", "%Y%m%d%H%M,%M", None),
    ],
)
@pytest.mark.parametrize("rows", [40, 400])
def test_times_spread_over_columns(read, header, spelling, time, rows):
    content = header + "\n" + rows_of(TIMES[:rows], spelling)
    assert list(read(content, time=time, value=spelling.count(",") + 2).stamps) == list(TIMES[:rows])


@pytest.mark.parametrize(
    ("header", "spelling", "time"),
    [
        ("time,T2m,v", "%Y_%j_%Hh%Mm_x,%j%H%M", None),
        ("Observation period,TOA,v", "P%Y%m%d%H%Mx,%j%H%M", None),
        ("key,TOA,v", "run%Y%m%d%H%M,%j%H%M", None),
        ("timestamp,updated,v", "%jd%Hh%Mm,%Y-%m-%d", None),
        ("date,time,v", "%Y-%m-%d,%H'%M", None),
        ("date,logger,v", "%Y-%m-%d,%H%M", None),
        ("", "%Y,%j,%H", None),
        ("", "%Y,%j,%m,%d,%H,%M", None),
        ("year,month,day,v", "%Y,%j,%H", None),
    ],
)
def test_no_other_column_stands_in_for_an_unreadable_time(read, header, spelling, time):
    with pytest.raises(PeriodfitError, match="--time"):
        read(header + "\n" + rows_of(TIMES, spelling), time=time, value=spelling.count(",") + 2)


@pytest.mark.parametrize(("header", "spelling"), [("", "%Y,%j"), ("", "%Y,%m,%d"), ("date,v", "%Y%j")])
def test_days_across_years(read, header, spelling):
    days = pd.date_range("2003-11-01", periods=500)
    assert list(read(header + "\n" + rows_of(days, spelling), value=spelling.count(",") + 2).stamps) == list(
        days
    )


def test_early_days_of_the_year_are_not_months(read):
    hours = pd.date_range("2018-01-01", periods=24 * 9, freq="h")
    with pytest.raises(PeriodfitError, match="every month ends early|is no date"):
        read(rows_of(hours, "%Y,%j,%H"), time="1+2+3")
    assert list(read(rows_of(hours, "%Y,%j,%H"), time="1+2+3", time_format="%Y %j %H").stamps) == list(hours)


@pytest.mark.parametrize("mark", ["*", "**", " (p)", "p", "¹", "†", "[a]", " 1)"])
@pytest.mark.parametrize("first", [2000, 2010])
def test_a_footnote_mark_is_not_part_of_the_year(read, mark, first):
    rows = "".join(f"{year}{mark * (year >= first)},{year % 3}\n" for year in range(2000, 2012))
    assert list(read("Year,v\n" + rows).stamps) == list(range(2000, 2012))


def test_a_row_counter_is_not_the_value_but_a_varying_number_may_be(read):
    rows = "".join(f"2024-01-{i},{i},{i % 3}\n" for i in range(10, 30))
    assert read("date,record,load\n" + rows).value_name == "load"
    with pytest.raises(UsageError, match="--value"):
        read("date,sunspot number,spread\n2024-01-01,50,3\n2024-01-02,70,4\n")


def test_one_format_covers_a_date_and_a_time_column(read):
    series = read("a,b,v\n050324,0000,1\n050324,0130,2\n", time="a+b", time_format="%d%m%y %H%M")
    assert series.stamps[-1] == pd.Timestamp("2024-03-05 01:30")


def test_several_values_are_listed(read):
    with pytest.raises(PeriodfitError, match="--value: 2 'open', 3 'close'"):
        read("date,open,close\n2024-01-01,1,2\n2024-01-02,3,4\n")


def test_an_error_column_is_used_only_if_positive(read):
    series = read("time,mag,mag_err\n1,5,0.1\n2,6,0.2\n3,,\n\n")
    assert list(series.errors) == [0.1, 0.2] and "'mag_err' is the standard error" in series.summary()
    assert read("time,value,error\n1,5,0\n2,6,1\n").errors is None


DAYS = pd.date_range("2024-01-01", periods=3)
FRAMES = {
    "column": pd.DataFrame({"ds": DAYS, "y": [1, 2, 3]}),
    "index": pd.DataFrame({"load": [1, 2, 3]}, index=DAYS),
    "series": pd.Series([1, 2, 3], index=DAYS),
    "periods": pd.Series([1, 2, 3], index=DAYS.to_period("D")),
    "text index": pd.Series([1, 2, 3], index=DAYS.strftime("%Y-%m-%d")),
    "date objects": pd.DataFrame({"day": DAYS.date, "load": np.array([1, 2.0, 3], object)}),
    "categories": pd.DataFrame({"day": pd.Categorical(DAYS.strftime("%d %b %Y")), "load": ["1", "2", "3"]}),
    "nullable": pd.DataFrame({"day": DAYS.as_unit("s"), "load": pd.array([1, 2, 3], "Int64")}),
    "nullable text": pd.DataFrame(
        {"day": [*DAYS.strftime("%d %b %Y"), None], "load": ["1", "2", "3", None]}, dtype="string"
    ),
    "shuffled": pd.DataFrame({"day": DAYS, "load": [1, 2, 3]}).iloc[[2, 0, 1]],
    "numbered columns": pd.DataFrame({0: DAYS, 1: [1, 2, 3]}),
    "two levels": pd.DataFrame({"site": "a", "day": DAYS, "load": [1, 2, 3]}).set_index(["site", "day"]),
    "clock objects": pd.DataFrame({"date": DAYS.date, "time": datetime.time(0), "load": [1, 2, 3]}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames_are_read_and_left_alone(read, name):
    before = FRAMES[name].copy(deep=True)
    series = read(FRAMES[name])
    assert (list(series.stamps), list(series.values)) == (list(DAYS), [1, 2, 3])
    series.values[:] = 0
    assert FRAMES[name].equals(before)


def test_numeric_and_timedelta_indexes(read):
    assert list(read(pd.Series([1.0, 2, 3], index=[10, 20, 30])).stamps) == [10, 20, 30]
    assert list(read(pd.DataFrame({"hours": [3.0, 1, 2]}, index=[10, 20, 30])).values) == [3, 1, 2]
    series = read(pd.Series([1.0, 2], index=pd.to_timedelta([0, 90], "s")))
    assert (list(series.stamps), series.timeline.unit) == ([0, 90], "s")
