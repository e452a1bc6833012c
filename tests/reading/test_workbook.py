from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest

from periodfit.core.errors import PeriodfitError
from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_batch

pytestmark = pytest.mark.filterwarnings("error")
HOURS = pd.date_range("2024-01-01 01:00", periods=48, freq="h")


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def saved(tmp_path):
    def saved(book):
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return saved


def hourly(value):
    return [["time", "load"], *([stamp, value] for stamp in HOURS.to_pydatetime())]


def test_the_sheet_is_the_first_visible_one_with_a_series(read, saved):
    book = book_of(old=hourly(1), notes=[["Read me"], ["Made in", 2024]], data=hourly(2))
    book["old"].sheet_state, book.active = "hidden", 2
    assert [read(saved(book), sheet=sheet).values[0] for sheet in (None, "OLD", 3)] == [2, 1, 2]
    with pytest.raises(PeriodfitError, match="its sheets are old, notes, data"):
        read(saved(book), sheet="new")


@pytest.mark.parametrize("midnight", [timedelta(hours=24), "24:00"])
def test_24_00_ends_its_day(read, saved, midnight):
    clocks = [*map(time, range(1, 24)), midnight]
    rows = [[date(2024, 1, day), clock, 1.5] for day in (1, 2) for clock in clocks]
    assert list(read(saved(book_of(data=[["date", "time", "load"], *rows]))).stamps) == list(HOURS)


def test_a_hair_short_of_the_hour_is_the_hour(read, saved):
    rows = [[stamp - timedelta(milliseconds=5 * row), 1.5] for row, stamp in enumerate(HOURS.to_pydatetime())]
    assert list(read(saved(book_of(data=[["time", "load"], *rows]))).stamps) == list(HOURS)


def test_fast_samples_keep_their_fractions(read, saved):
    stamps = [datetime(2024, 1, 1, 12) + timedelta(milliseconds=250 * row) for row in range(20)]
    assert (
        list(read(saved(book_of(data=[["time", "v"], *([stamp, 1] for stamp in stamps)]))).stamps) == stamps
    )


def test_a_merged_id_holds_for_each_of_its_rows(saved):
    rows = [[shop, date(2024, 1, day), day] for shop in "ab" for day in range(1, 6)]
    book = book_of(data=[["shop", "date", "sales"], *rows])
    book["data"].merge_cells("A2:A6")
    book["data"].merge_cells("A7:A11")
    batch = read_batch(saved(book), ReadOptions(id="shop"))
    assert {id: len(series) for id, series in batch.items()} == {"a": 5, "b": 5}
