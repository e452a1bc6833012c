import pandas as pd
import pytest

from periodfit.core.errors import DataError, UsageError
from periodfit.reading.at import read_at
from periodfit.reading.future import plan_future
from periodfit.reading.options import ReadOptions, When

pytestmark = pytest.mark.filterwarnings("error")

DAYS = pd.date_range("2024-01-01", periods=200)


def rows(timeline, **when):
    return list(timeline.format(plan_future(timeline, When(**when)).stamps))


@pytest.mark.parametrize("header", ["", "time\n", "when\n"])
def test_at_gives_exactly_its_rows(timeline_of, write, header):
    at = write(header + "2030-01-02 10:00\n2024-01-01 00:00\n\n2030-01-02 10:00\n", "at.csv")
    expected = ["2030-01-02T10:00:00+09:00", "2024-01-01T00:00:00+09:00", "2030-01-02T10:00:00+09:00"]
    assert rows(timeline_of(DAYS.tz_localize("Asia/Tokyo")), at=at) == expected
    assert rows(timeline_of([1, 2]), at=write(header + "7.5\n3\n1700000000\n")) == ["7.5", "3", "1700000000"]


def test_at_takes_python_objects(timeline_of):
    for at in (DAYS[:2], list(DAYS[:2].date), ["2024-01-01", "2024-01-02"], pd.DataFrame(index=DAYS[:2])):
        assert rows(timeline_of(DAYS), at=at) == ["2024-01-01", "2024-01-02"]
    assert rows(timeline_of([1, 2]), at=range(5, 7)) == ["5", "6"]


def test_at_drops_nothing(timeline_of, write):
    with pytest.raises(DataError, match="at.csv: line 4: 'someday' is not a time"):
        rows(timeline_of(DAYS), at=write("time\n2030-01-01\n2030-01-02\nsomeday\n", "at.csv"))
    with pytest.raises(DataError, match="numeric times"):
        rows(timeline_of([1, 2]), at=DAYS)


def test_regressors_and_ids_come_from_at(read, write):
    timeline = read("time,v,Price\n1,5,2\n2,6,3\n", regressors=("price",)).timeline
    at = read_at(write("shop,time,price\n007,3,1.5\nNA,3,\n007,4,2.5\n", "at.csv"), ReadOptions(id="shop"))
    future = plan_future(timeline, When(at=at), id="007")
    assert (list(future.stamps), list(future.regressors["Price"])) == ([3, 4], [1.5, 2.5])
    with pytest.raises(DataError, match="line 3 has no value of the regressor 'Price'"):
        plan_future(timeline, When(at=at), id="NA")
    with pytest.raises(DataError, match="no column 'Price'"):
        plan_future(timeline, When(at=[3, 4]))
    with pytest.raises(UsageError, match="--at"):
        plan_future(timeline, When(horizon=2))
