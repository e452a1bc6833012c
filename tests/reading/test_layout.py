"""The same three rows, as many programs and people would save them."""

import bz2
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest

from periodfit.core.errors import DataError, PeriodfitError, PeriodfitWarning
from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_series

pytestmark = pytest.mark.filterwarnings("error")

DAYS = list(pd.date_range("2024-01-13", periods=3))
VALUES = [1.5, -2.25, 1300.0]
ROWS = "2024-01-13,1.5\n2024-01-14,-2.25\n2024-01-15,1300\n"
CLEAN = "date,load\n" + ROWS

FILES = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned by tabs": "date\t\tload\n" + ROWS.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "aligned": "  " + CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": 'date,load\n2024-01-13,"1,5"\n2024-01-14,"-2,25"\n2024-01-15,"1.300,0"\n',
    "each line quoted": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Load, by day\n\n" + CLEAN,
    "padded title": "Load report,\n,\n" + CLEAN,
    "metadata": "Station,42\nExported,2024-03-01\nTime zone,UTC\n" + CLEAN,
    "metadata table": "latitude,longitude\n52.5,13.4\n\n" + CLEAN,
    "long preamble": "some words about the data, 1 of many\n" * 300 + CLEAN,
    "comments": "# made by a logger, v2\n#\n" + CLEAN.replace("2024-01-14", "# restart\n2024-01-14"),
    "commented header": "# a note\n# date load\n" + ROWS.replace(",", " "),
    "units": "date,load\nyyyy-mm-dd,kWh\n" + ROWS,
    "units with a gap": "date,load\n,[kW]\n" + ROWS,
    "group names": "When,What\n" + CLEAN,
    "header before each row": "".join(f"date,load\n{row}" for row in ROWS.splitlines(True)),
    "metadata that speaks of time": "Start time,early\n\nwhen,load\n" + ROWS,
    "footer": CLEAN + "\nTotal,1299.25\nSource: the grid operator, 2024\n",
    "blank rows": CLEAN.replace("\n", "\n\n") + ",\n,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": "date,load\n" + ROWS.replace("\n", ",\n"),
    "newest first": "date,load\n" + "".join(reversed(ROWS.splitlines(True))),
    "value first": "load,date\n1.5,2024-01-13\n-2.25,2024-01-14\n1300,2024-01-15\n",
    "pandas index": ",date,load\n0,2024-01-13,1.5\n1,2024-01-14,-2.25\n2,2024-01-15,1300\n",
    "unnamed time": ",load\n" + ROWS,
    "R row names": '"date" "load"\n"1" 2024-01-13 1.5\n"2" 2024-01-14 -2.25\n"3" 2024-01-15 1300\n',
    "station id": "station_id,date,load\n" + ROWS.replace("2024", "7,2024"),
    "notes with commas": 'date,load,note\n2024-01-13,1.5,a, b\n2024-01-14,-2.25\n2024-01-15,1300,"c\nd"\n',
    "wrapped header": '"date\n(local)",load\n' + ROWS,
    "markdown": "| date | load |\n|---|---|\n"
    + "".join(f"| {r.replace(',', ' | ')} |\n" for r in ROWS.split()),
    "code fence": f"```csv\n{CLEAN}```\n",
    "end-of-file mark": CLEAN + "\x1a",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_saved_gives_the_clean_series(read, name):
    series = read(FILES[name])
    assert (list(series.stamps), list(series.values), series.value_name) == (DAYS, VALUES, "load")


@pytest.mark.parametrize(
    "content", [ROWS, "My readings\n" + ROWS, "# load, kW, raw\n" + ROWS, "0,1\n" + ROWS]
)
def test_no_header_loses_no_row(read, content):
    assert list(read(content).values) == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Temp (°C)", "Größe", "Año €", "µg/m³"])
def test_names_survive_each_encoding(read, name, encoding):
    assert read(f"date,{name}\n{ROWS}".encode(encoding), value=name.upper().lower()).value_name == name


@pytest.mark.parametrize("encoding", ["cp932", "cp1251", "gbk"])
def test_numbers_survive_an_encoding_that_is_not_known(read, encoding):
    assert list(read(f"Дата,Нагрузка\n{ROWS}".encode(encoding)).values) == VALUES


def test_zip_and_parquet(read):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("load.csv", CLEAN)
    assert list(read(archive.getvalue()).values) == VALUES
    pytest.importorskip("pyarrow")
    assert list(read(pd.DataFrame({"load": VALUES}, index=DAYS).to_parquet()).stamps) == DAYS


def test_spaces_split_a_stamp_in_two(read):
    series = read("time level\n2024-01-13 10:00 1.5\n2024-01-13 11:00 2.5\n2024-01-13 12:00 3.5\n")
    assert (list(series.stamps.hour), series.value_name) == ([10, 11, 12], "level")


def test_short_names_are_not_taken_for_units(read):
    assert read("Source,the grid\nx,y\n1,5\n2,6\n").value_name == "y"


def test_header_of_several_rows(read):
    series = read("Price,Close,Open\nTicker,X,X\nDate,,\n" + ROWS.replace("\n", ",9\n"), value="close")
    assert list(series.values) == VALUES


def test_unquoted_decimal_commas_are_refused_and_not_cut_off(read):
    with pytest.raises(DataError, match="3 fields in its rows but 2 in its header"):
        read("date,load\n2024-01-13,1,5\n2024-01-14,2,25\n2024-01-15,3,75\n")


def test_one_unquoted_thousands_comma_is_not_read_as_a_small_number(read):
    with pytest.warns(PeriodfitWarning, match="line 5: more fields"):
        assert list(read(CLEAN + "2024-01-16,1,400\n").values) == VALUES


def test_unreadable_rows_are_counted_and_the_first_is_named(read):
    content = (
        "Title\n\n" + CLEAN + "2024-02-30,4\n2024-01-17,oops\n2024-01-18,inf\n2024-01-19,n/a\n2024-01-20,5\n"
    )
    with pytest.warns(PeriodfitWarning, match="data.csv: dropped 3 unreadable rows, the first at line 7"):
        summary = read(content).summary()
    assert "1 row with no value" in summary and "3 rows that could not be read" in summary


def test_a_bad_first_row_is_not_taken_for_the_header(read):
    with pytest.warns(PeriodfitWarning, match="line 2"):
        assert read("date,load\nsoon,4\n" + ROWS).value_name == "load"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("year\n1700\n1701\n", "no column of numbers"),
        ("time,value\n", "no rows of data"),
        ("time,value\n2024-01-01,1\n", "1 usable row"),
        ("time,value\n" + "2024-01-01,1\n" * 9, "same time"),
        ("time,value\n2024-01-01,\n2024-01-02,\n", "no usable rows"),
        ("time,value\n1,inf\n2,-inf\n3,inf\n", "line 2"),
        ("\0\1\2" * 99, "binary"),
        ('{"time": [1, 2]}', "JSON"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "save the sheet as CSV"),
        (gzip.compress(CLEAN.encode())[:-9], "cut-off"),
        (CLEAN + '2024-01-16,"4\n', "quote"),
    ],
)
def test_unusable_files_are_refused_by_name(read, content, cause):
    with pytest.raises(DataError, match=f"data.csv.*{cause}"):
        read(content)


def test_missing_file(read, tmp_path):
    with pytest.raises(DataError, match="nothing.csv: can't be read: No such file"):
        read(tmp_path / "nothing.csv")


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr("load.csv", content)
    return archive.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize(("noun", "limit"), [("rows", 2), ("columns", 1), ("bytes", 999)])
def test_limits(read, monkeypatch, pack, noun, limit):
    monkeypatch.setattr(f"periodfit.reading.source.MAX_{noun.upper()}", limit)
    with pytest.raises(DataError, match=f"more than {limit} {noun}"):
        read(pack((CLEAN + ROWS * 30).encode()))


def test_an_archive_is_refused_before_its_end(read, monkeypatch):
    monkeypatch.setattr("periodfit.reading.source.MAX_ROWS", 2)
    monkeypatch.setattr("periodfit.reading.source._CHUNK", 1000)
    with pytest.raises(DataError, match="more than 2 rows"):
        read(gzip.compress(ROWS.encode() * 9000)[:-9])


def test_an_archive_too_large_to_hold_unmeasured_is_read_whole(read, monkeypatch):
    monkeypatch.setattr("periodfit.reading.source._CHUNK", 8)
    monkeypatch.setattr("periodfit.reading.source._HELD", 16)
    assert list(read(gzip.compress(CLEAN.encode())).values) == VALUES


def test_closed_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(DataError, match="standard input: is closed"):
        read_series("-", ReadOptions())


def test_a_workbook(read, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "load.xlsx") as book:
        pd.DataFrame().to_excel(book, sheet_name="empty")
        pd.DataFrame({"date": DAYS, "load": VALUES}).to_excel(
            book, sheet_name="data", index=False, startrow=2
        )
        book.sheets["data"]["A1"] = "Load, by day"
        pd.DataFrame({"about": ["the grid"]}).to_excel(book, sheet_name="notes")
    for series in (read(path), read(path, header_line=3)):
        assert (list(series.stamps), list(series.values), series.value_name) == (DAYS, VALUES, "load")
        assert "the sheet 'data'" in series.summary()


def test_binary_columns_of_parquet(read):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame({"day": [str(day).encode() for day in DAYS], "blob": b"\xff\0", "load": VALUES})
    assert list(read(frame.to_parquet()).stamps) == DAYS


def test_names_between_bars(read):
    head = '\\STAR = "x"\n|  JD  | radial speed |  e |\n| double | double | double |\n| days | m/s | m/s |\n'
    series = read(head + " 2450001.5 7.5 1\n 2450003.5 8.5 2\n", value="radial speed")
    assert (list(series.stamps), list(series.values)) == ([2450001.5, 2450003.5], [7.5, 8.5])


def test_options_override_the_guesses(read):
    assert read(f"日付,気温\n{ROWS}".encode("shift_jis"), encoding="shift_jis").value_name == "気温"
    assert list(read(CLEAN.replace(",", "~"), separator="~").values) == VALUES
    assert list(read(CLEAN.replace(",", "\t"), separator="tab").values) == VALUES
    content = "2023-01-01,4\n" * 1200 + "a,7\ndate,kW\n" + ROWS + "2024-01-16,x\n"
    with pytest.warns(PeriodfitWarning, match="line 1206"):
        series = read(content, header_line=1201)
    assert (series.value_name, list(series.values)) == ("7", VALUES)
    assert read(CLEAN, header_line=0).value_name == "column 2"


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "ascii"},
        {"separator": "::"},
        {"header_line": 9},
        {"header_line": -1},
    ],
)
def test_wrong_overrides_are_named(read, options):
    with pytest.raises(PeriodfitError, match=f"--{next(iter(options)).replace('_', '-')}"):
        read(CLEAN.replace("load", "é"), **options)


def test_settings_under_the_header_are_not_the_header(read):
    settings = "Unit,mV,mV\nRange,auto,auto\nFilter,off,off\nCoupling,DC,AC\nProbe,x10,x1\n"
    rows = "".join(f"{row / 10},{row % 3},{row % 4}\n" for row in range(30))
    assert len(read("Time,Left,Right\n" + settings + rows, value="Left")) == 30


def test_a_feed_cut_within_its_last_character_is_still_utf_8(read):
    content = "date,größe,place\n2024-01-01,1,Köln\n2024-01-02,2,Kö".encode()
    assert read(content[:-1]).value_name == "größe"


def test_parquet_keeps_an_index_of_months(read, tmp_path):
    months = pd.period_range("2020-01", periods=5, freq="M")
    pd.DataFrame({"sales": range(5)}, months).to_parquet(tmp_path / "sales.parquet")
    assert list(read(tmp_path / "sales.parquet").stamps) == list(months.to_timestamp())
