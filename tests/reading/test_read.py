import io
import pickle

import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import DataError, PeriodfitWarning, UsageError
from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_batch, read_series

pytestmark = pytest.mark.filterwarnings("error")

HOURS = pd.date_range("2024-01-01", periods=24 * 70, freq="h")
FRAME = pd.DataFrame({"time": HOURS, "value": np.arange(len(HOURS), dtype=float)})


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"t,v\n1,5\n2,6\n")))
    assert read_series("-", ReadOptions()).summary() == (
        "Read 2 rows of 'v' against 't' from standard input: 1 to 2, every 1."
    )


def test_repeated_times_are_kept_in_file_order(read):
    series = read("t,v\n2,7\n1,5\n2,6\n")
    assert list(series.values) == [5, 7, 6] and "1 row at a repeated time" in series.summary()


def test_a_batch_keeps_ids_as_text_in_order_and_a_failure_to_itself(write):
    rows = "".join(f"{id},{t},{t}\n" for t in (2, 1) for id in ("007", "NA", "7"))
    path = write(f"site,time,value\n{rows}stub,1,1\n\nTotal,,9\n")
    batch = pickle.loads(pickle.dumps(read_batch(path, ReadOptions(id="SITE"))))
    assert list(batch) == ["007", "NA", "7", "stub"] and list(batch["NA"].values) == [1, 2]
    assert isinstance(batch["stub"], DataError) and "'stub'" in str(batch["stub"])


def test_each_series_of_a_batch_has_its_own_repeated_hour():
    stamps = pd.date_range("2023-10-29", periods=4, freq="h", tz="Europe/London")
    frame = pd.DataFrame({"id": [1, 2] * 4, "time": stamps.tz_localize(None).repeat(2), "value": 0})
    batch = read_batch(frame, ReadOptions(id="id", timezone="Europe/London"))
    assert list(batch["1"].stamps) == list(batch["2"].stamps) == list(stamps)


def test_a_head_knows_nothing_of_later_rows(read):
    series = read(pd.concat([FRAME[:480:24], FRAME[480:]])).head(20)
    assert (series.timeline.spacing(), series.timeline.last) == ("daily", HOURS[456])


@pytest.mark.parametrize("stray", ["1970-01-01", "2025-01-01", "2204-01-01"])
def test_one_stray_date_is_dropped_aloud(read, stray):
    with pytest.warns(PeriodfitWarning, match=f"1 row far from the rest, such as the one at {stray}"):
        series = read(FRAME.to_csv(index=False) + f"{stray} 00:00:00,1\n")
    assert series.timeline == read(FRAME).timeline


def test_train_until_includes_its_whole_day(read):
    assert read(FRAME, train_until="2024-01-02").stamps[-1] == pd.Timestamp("2024-01-02 23:00")
    assert len(read(FRAME, train_until="2024-01-02T00:00")) == 25
    assert len(read("t,v\n1,1\n2,2\n3,3\n", train_until="2")) == 2
    with pytest.raises(DataError, match="--train-until"):
        read(FRAME, train_until="2023")


def test_resample_takes_means(read):
    weekly = read(FRAME.assign(error=1.0), resample="1w")
    assert list(weekly.stamps) == list(HOURS[::168]) and weekly.values[0] == 83.5
    assert weekly.errors[0] == pytest.approx(168**-0.5)
    assert read(FRAME, resample="1mo").timeline.spacing() == "monthly"
    assert list(read("t,v\n0,1\n0.1,3\n0.2,5\n0.3,7\n", resample=0.2).values) == [2, 6]


def test_max_age(read):
    fresh = pd.date_range(end=pd.Timestamp.now("Asia/Tokyo") - pd.Timedelta(hours=1), periods=5, freq="h")
    assert len(read(pd.Series(1.0, fresh), max_age="2h")) == 5
    with pytest.raises(DataError, match="stale.*--max-age is 30min"):
        read(pd.Series(1.0, fresh), max_age="30min")


def test_new_rows_are_read_like_the_fitted_ones(read):
    like = read(FRAME, timezone="Asia/Tokyo").timeline
    for stamp in ("2024-06-01 09:00", "2024-06-01T00:00Z", "1717200000"):
        series = read(f"time,other,value\n{stamp},1,2\n", like=like)
        assert list(like.format(series.stamps)) == ["2024-06-01T09:00:00+09:00"]


def test_each_series_of_a_batch_keeps_its_own_offset(write):
    rows = [
        f"{id},2024-01-0{day}T09:00{offset},1\n" for id, offset in ("aZ", ("b", "+09:00")) for day in "12"
    ]
    batch = read_batch(write("id,time,value\n" + "".join(rows)), ReadOptions(id="id"))
    assert [series.stamps[0].isoformat()[11:] for series in batch.values()] == [
        "09:00:00+00:00",
        "09:00:00+09:00",
    ]


def test_a_long_table_without_id_is_pointed_out(read):
    with pytest.warns(PeriodfitWarning, match="each 'shop'.*--id"):
        read(pd.concat([FRAME.assign(shop="a"), FRAME.assign(shop="b")]))


def test_dates_closer_than_a_microsecond_are_refused(read):
    with pytest.raises(DataError, match="plain numbers"):
        read(pd.Series(1.0, pd.to_datetime(np.arange(100) * 10, unit="ns")))


@pytest.mark.parametrize(
    ("ranges", "rows"),
    [
        (["2024-01-02..2024-01-03"], 48),
        (["..2024-01-01", "2024-03.."], 24 + 240),
        (["2024-01-02T05:00..2024-01-02T06:00"], 2),
        ([(HOURS[3], HOURS[5]), (None, HOURS[0])], 4),
    ],
)
def test_exclude(read, ranges, rows):
    series = read(FRAME, exclude=tuple(ranges))
    assert len(series) == len(FRAME) - rows and f"{rows} rows by --exclude" in series.summary()


@pytest.mark.parametrize("given", ["2024-01-02", "2024-01-03..2024-01-02", "soon..", ".."])
def test_wrong_exclusions(read, given):
    with pytest.raises((UsageError, DataError), match="--exclude"):
        read(FRAME, exclude=(given,))
