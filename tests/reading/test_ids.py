import pandas as pd
import pytest

from periodfit.core.errors import DataError, UsageError
from periodfit.reading.at import read_at
from periodfit.reading.future import plan_future
from periodfit.reading.options import ReadOptions, When
from periodfit.reading.read import read_batch

pytestmark = pytest.mark.filterwarnings("error")

FRAME = pd.DataFrame(
    {
        "shop": list("aabb") * 2,
        "item": list("xyxy") * 2,
        "time": [1] * 4 + [2] * 4,
        "sold": range(8),
        "lost": 0.5,
    }
)


def test_a_series_for_each_combination_and_column():
    batch = read_batch(FRAME, ReadOptions(id=("shop", "item"), value=("sold", "lost")))
    assert list(batch)[:3] == ["a/x/sold", "a/x/lost", "a/y/sold"] and len(batch) == 8
    assert (list(batch["b/x/sold"].values), batch["b/x/lost"].value_name) == ([2, 6], "lost")


def test_each_column_loses_only_its_own_missing_rows(write):
    batch = read_batch(write("t,bus,metro\n1,5,\n2,6,8\n3,,9\n"), ReadOptions(value=("BUS", 3)))
    assert {id: list(series.stamps) for id, series in batch.items()} == {"bus": [1, 2], "metro": [2, 3]}


def test_ids_that_would_merge_are_refused():
    frame = pd.DataFrame({"p": ["a/b", "a"] * 2, "q": ["c", "b/c"] * 2, "time": [1, 1, 2, 2], "value": 0})
    with pytest.raises(DataError, match="'a/b/c'"):
        read_batch(frame, ReadOptions(id=("p", "q")))


@pytest.mark.parametrize("dtype", ["Int64", object, "category", "parquet"])
def test_large_ids_beside_a_null_stay_apart(write, dtype):
    ids = [2**60, 2**60 + 1, None]
    source = pd.DataFrame({"id": pd.array(ids * 2, "Int64"), "time": [1, 1, 1, 2, 2, 2], "value": 0})
    if dtype == "parquet":
        arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
        parquet.write_table(
            arrow.table({"id": ids * 2, "time": source.time, "value": source.value}), path := write("")
        )
    batch = read_batch(path if dtype == "parquet" else source.astype({"id": dtype}), ReadOptions(id="id"))
    assert list(batch) == [str(2**60), str(2**60 + 1), ""]
    assert [series.label for series in batch.values()] == ids


@pytest.mark.parametrize("columns", [{"shop": "a", "item": "y"}, {"id": "a/y"}, {"id": "a/y/sold"}])
def test_at_finds_a_compound_id(columns):
    options = ReadOptions(id=("shop", "item"), value=("sold", "lost"))
    timeline = read_batch(FRAME, options)["a/y/sold"].timeline
    when = When(at=read_at(pd.DataFrame({"time": [7], **columns}), options))
    assert [len(plan_future(timeline, when, id=id).stamps) for id in ("a/y/sold", "a/x/sold")] == [1, 0]
    assert when.at.ids() <= {"a/y/sold"}


@pytest.mark.parametrize("spelling", ["%Y", "%Y [YR%Y]", "X%Y", "%Y*", "%m/%d/%y", "%Y-%m-%d", "%Y-Q4"])
def test_a_column_for_each_year_or_date(write, spelling):
    stamps = pd.date_range("2001", periods=6, freq="YE")
    header = "Source,the bank\n\nname,code,lat," + ",".join(stamps.strftime(spelling)) + ",\n"
    path = write(header + "North,007,1.5,1,2,3,,5,6,\nSouth,008,2.5,2001,2002,2003,2004,2005,2009,\n")
    series = read_batch(path, ReadOptions(id="code"))["007"]
    assert list(getattr(series.stamps, "year", series.stamps)) == [2001, 2002, 2003, 2005, 2006]
    assert list(series.values) == [1, 2, 3, 5, 6]


def test_lines_of_a_wide_table_are_not_merged(read):
    with pytest.raises(UsageError, match="--id: 1 'name'"):
        read("name,2001,2002,2003\nNorth,1,2,3\nSouth,4,5,6\n")
    assert list(read("name,2001,2002,2003\nNorth,1,2,3\n").values) == [1, 2, 3]


def test_a_column_for_each_year_and_a_row_for_each_month(read):
    months = pd.date_range("2001", periods=12, freq="MS")
    series = read(
        ",2001,2002,2003\n" + "".join(f"{m:%b},{i},{i + 12},{i + 24}\n" for i, m in enumerate(months))
    )
    assert list(series.values) == list(range(36)) and series.timeline.spacing() == "monthly"


def test_a_column_for_each_month_with_ids(write):
    header = "site,year," + ",".join(pd.date_range("2001", periods=12, freq="MS").strftime("%b")) + "\n"
    batch = read_batch(
        write(header + "".join(f"{id},2001{',1' * 12}\n" for id in "ab")), ReadOptions(id="site")
    )
    assert [series.stamps[-1] for series in batch.values()] == [pd.Timestamp("2001-12-01")] * 2
