import json

import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import DataError, UsageError
from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_batch, read_series
from periodfit.reading.resample import as_fitted
from periodfit.timeline.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")

HOURS = pd.date_range("2024-01-01", periods=24 * 91, freq="h")
FRAME = pd.DataFrame({"time": HOURS, "value": np.random.default_rng(0).normal(5, 1, len(HOURS))})


def log(seed=0, rate=30):
    counts = np.random.default_rng(seed).poisson(np.where(HOURS[:240].hour >= 8, rate, 0))
    seconds = np.random.default_rng(seed).integers(3600, size=counts.sum())
    stamps = (HOURS[:240].repeat(counts) + pd.to_timedelta(seconds, "s")).sort_values()
    return pd.DataFrame({"time": stamps, "path": "/"}), pd.Series(counts, HOURS[:240])


@pytest.mark.parametrize("how", ["mean", "sum", "count", "max", "min"])
@pytest.mark.parametrize(("size", "rule"), [("5h", "5h"), ("1d", "D"), ("1mo", "MS")])
@pytest.mark.parametrize("zone", [None, "Europe/London"])
def test_bins_match_pandas(read, how, size, rule, zone):
    values = FRAME.set_index("time").value.tz_localize("UTC").tz_convert(zone).loc[:"2024-03-31"]
    values = values[:1200] if size == "5h" else values
    series, expected = read(values, resample=size, aggregate=how), values.resample(rule).agg(how)
    assert list(series.stamps) == list(expected.index) and series.values == pytest.approx(expected.to_numpy())


def test_a_log_is_counted_with_its_empty_bins_and_without_its_unfinished_one(read):
    frame, counts = log()
    series = read(
        frame[frame.time < "2024-01-10 12:30"].to_csv(index=False), resample="1h", aggregate="count"
    )
    expected = counts["2024-01-01 08:00":"2024-01-10 11:00"]
    assert (list(series.stamps), list(series.values)) == (list(expected.index), list(expected))
    assert series.value_name == "count" and "1 partial bin" in series.summary()


@pytest.mark.parametrize("value", [None, "page"])
def test_a_short_log_keeps_its_first_bin(read, value):
    content = "time,page\n" + "".join(
        f"2024-01-01 {time},a\n" for time in ("00:40", "00:50", "02:10", "03:05")
    )
    assert list(read(content, resample="1h", aggregate="count", value=value).values) == [2, 0, 1]


def test_a_lone_column_of_epochs_is_counted(read):
    content = "".join(f"{1_699_999_200 + 600 * i}\n" for i in range(18))
    assert list(read(content, resample="1h", aggregate="count").values) == [6, 6, 6]


def test_a_total_is_not_zero_where_it_is_unknown(read):
    frame = FRAME[12 : 24 * 9].assign(value=1.0).set_index("time")
    frame.loc["2024-01-03"] = np.nan
    frame = frame.drop(frame.loc["2024-01-05"].index)
    series = read(frame, resample="1d", aggregate="sum", exclude=("2024-01-07 12:00..2024-01-08",))
    assert dict(zip(series.stamps.day, series.values, strict=True)) == {2: 24, 4: 24, 5: 0, 6: 24, 9: 24}


def test_in_a_log_a_quiet_id_has_zeros_but_a_late_meter_has_none():
    frame = pd.concat([log()[0].assign(id="busy"), log(1, 2)[0][:50].assign(id="quiet")])
    frame = pd.concat([frame, pd.DataFrame({"time": HOURS[:72], "id": "meter"})])
    batch = read_batch(frame, ReadOptions(id="id", resample="1d", aggregate="count"))
    assert [len(series) for series in batch.values()] == [10, 10, 3] and batch["quiet"].values[-1] == 0


@pytest.mark.parametrize("how", ["mean", "sum"])
@pytest.mark.parametrize(
    ("hours", "bins"), [((0, 6), 0), ((12, 24), 0), ((0, 24), 1), ((12, 60), 1), ((0, 1), 0)]
)
def test_the_fit_knows_a_partial_bin_in_a_later_file(how, hours, bins):
    options = ReadOptions(resample="1d", aggregate=how)
    timeline = Timeline.restore(json.loads(json.dumps(read_series(FRAME[:240], options).timeline.state())))
    later = read_series(FRAME[240:][slice(*hours)], options, timeline)
    assert len(as_fitted(later, timeline, options)) == bins


def test_a_later_bin_with_few_events_is_still_whole():
    frame, options = log()[0], ReadOptions(resample="1d", aggregate="count")
    timeline = read_series(frame, options).timeline
    few = pd.DataFrame({"time": pd.to_datetime(["2024-01-11 08:00", "2024-01-11 23:59"])})
    assert list(as_fitted(read_series(few, options, timeline), timeline, options).values) == [2]


def test_wrong_options(read):
    with pytest.raises(UsageError, match="--resample"):
        read(FRAME, aggregate="sum")
    with pytest.raises(UsageError, match="lengthen"):
        read(FRAME, aggregate="sum", resample="1ms")
    with pytest.raises(DataError, match="at least 2"):
        read(FRAME, resample="1y")
