import csv
import io
import json

import numpy as np
import pandas as pd
import pytest

from periodfit.forecast import table as tables
from periodfit.forecast.table import Table
from periodfit.output.formats import csv_chunks, json_chunks
from periodfit.output.terminal import table_chunks
from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_series


@pytest.fixture
def timeline(hourly):
    return read_series(hourly, ReadOptions()).timeline


def rows_of(*tables):
    return list(csv.reader(io.StringIO(b"".join(csv_chunks(tables)).decode(), newline="")))


def test_numbers_read_back_exactly(timeline):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=2000) * 10.0 ** rng.integers(-300, 300, 2000)
    assert [float(cell) for (cell,) in rows_of(Table({"x": numbers}, timeline))[1:]] == numbers.tolist()


def test_missing_and_infinite_numbers(timeline):
    table = Table({"a": np.array([np.nan, 1.5]), "b": np.array([np.inf, -0.0])}, timeline)
    assert rows_of(table) == [["a", "b"], ["", "inf"], ["1.5", "0.0"]]
    assert json.loads(b"".join(json_chunks([table])))[0] == {"a": None, "b": None}


@pytest.mark.parametrize("id", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1"])
def test_an_id_never_becomes_a_formula(timeline, id):
    table = Table({"x": np.ones(1)}, timeline, id)
    assert rows_of(table)[1][0] == "'" + id
    assert json.loads(b"".join(json_chunks([table])))[0]["id"] == id


@pytest.mark.parametrize("id", ["007", "-5", "", 'a "b", c', "two\nlines", "a;=1", "東京"])
def test_any_other_id_is_kept(timeline, id):
    assert rows_of(Table({"x": np.ones(1)}, timeline, id)) == [["id", "x"], [id, "1.0"]]


def test_a_terminal_table_shows_markup_and_escapes_as_text(timeline):
    drawn = b"".join(table_chunks([Table({"x": np.ones(1)}, timeline, "[red]a[/b]:smile:\x1b[2J")], False))
    assert rb"[red]a[/b]:smile:\x1b[2J" in drawn and b"\x1b" not in drawn


def test_an_empty_table_is_a_header_or_an_empty_array(timeline):
    table = Table({"time": pd.DatetimeIndex([]), "x": np.ones(0)}, timeline)
    assert rows_of(table) == [["time", "x"]] and json.loads(b"".join(json_chunks([table]))) == []


@pytest.mark.parametrize("format", ["csv", "json"])
def test_chunks_leave_no_trace(command, hourly, monkeypatch, format):
    hourly[::24].to_csv("daily.csv", index=False)
    arguments = ("fit", "daily.csv", "--model", "naive", "--step", "12h", "--horizon", 10, "--format", format)
    whole = command.ok(*arguments).out
    monkeypatch.setattr(tables, "CHUNK_ROWS", 3)
    assert command.ok(*arguments).out == whole


def test_json_holds_the_same_rows_as_csv(command, hourly_csv):
    arguments = ("fit", hourly_csv, "--model", "naive", "--horizon", 5)
    assert json.loads(command.ok(*arguments, "--format", "json").out) == command.ok(*arguments).table.to_dict(
        "records"
    )
