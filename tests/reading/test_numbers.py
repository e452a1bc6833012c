import numpy as np
import pytest

from periodfit.core.errors import PeriodfitError, PeriodfitWarning, UsageError

pytestmark = pytest.mark.filterwarnings("error")


def table(cells, separator):
    return f"t{separator}v\n" + "".join(f'{i}{separator}"{cell}"\n' for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1,234", "987", "12,345,678"], [1234, 987, 12345678]),
        (",", ["1,234", "2,345"], [1234, 2345]),
        (",", ["1,234.5", "1,23,456.75"], [1234.5, 123456.75]),
        (",", ["0,271", "1,107"], [0.271, 1.107]),
        (",", ["1.234", "2.345"], [1.234, 2.345]),
        (";", ["1,234", "2,345"], [1.234, 2.345]),
        (";", ["1.234", "0.345"], [1.234, 0.345]),
        (";", ["1.234", "987", "1.002"], [1234, 987, 1002]),
        (";", ["1,234", "987", "1,002"], [1234, 987, 1002]),
        (";", ["1.234", "2", "1.002"], [1.234, 2, 1.002]),
        (";", ["1.234", "1.234,5"], [1234, 1234.5]),
        (";", ["1.234.567", "2.000"], [1234567, 2000]),
        (";", ["1 234,5", "1\u00a0235,5", "1\u202f236"], [1234.5, 1235.5, 1236]),
        (";", ["1'234.50", "1’235.50"], [1234.5, 1235.5]),
        (";", ["1,5E-03", "2,5e+2"], [0.0015, 250]),
        (",", ["$1,200.50", "-$3.00", "($4.50)", "$(5)"], [1200.5, -3, -4.5, -5]),
        (";", ["12,50 €", "-3,00 €"], [12.5, -3]),
        (",", ["4.5%", "-1%"], [4.5, -1]),
        (",", ["21.5 °C", "-3 °C"], [21.5, -3]),
        (",", ["950", "65.5K", "1.2M"], [950, 65500, 1200000]),
        (",", ["−2.5", "3-", "+4", "５"], [-2.5, -3, 4, 5]),
        (",", ["1.5D+02", ".5"], [150, 0.5]),
        (",", ["TRUE", "FALSE", "TRUE"], [1, 0, 1]),
    ],
)
def test_spellings(read, separator, cells, values):
    assert list(read(table(cells, separator)).values) == values


@pytest.mark.parametrize(("separator", "cell", "grouping"), [(";", "8.174", ","), ("\t", "8,174", ".")])
def test_a_mark_that_nothing_settles_is_asked_for(read, separator, cell, grouping):
    text = table([cell, cell], separator)
    with pytest.raises(UsageError, match=f"{cell} could group thousands.*--decimal"):
        read(text)
    assert read(text, decimal=cell[1]).values[0] == 8.174
    assert read(text, decimal=grouping).values[0] == 8174


def test_dotted_dates_settle_the_mark_only_with_a_hint_from_the_numbers(read):
    with pytest.raises(UsageError, match="--decimal"):
        read("Datum;Zahl\n13.01.2024;8.174\n14.01.2024;8.085\n")
    assert list(read("Datum;Zahl\n13.01.2024;1.174\n14.01.2024;985\n").values) == [1174, 985]


@pytest.mark.parametrize(("earlier", "value"), [("1.5", 8.174), ("1.234,5", 8174)])
def test_a_later_file_keeps_the_mark_of_the_first(read, earlier, value):
    first = read(table([earlier, earlier], ";"))
    assert read(table(["8.174"], ";"), like=first.timeline).values[0] == value


def test_another_column_settles_the_decimal_mark(read):
    assert list(read("t;a;b\n1;1.234;0,5\n2;2.345;1,5\n", value="a").values) == [1234, 2345]


@pytest.mark.parametrize(
    "missing", ["", " ", "NA", "n/a", "NaN", "null", "None", ".", "-", "?", "#N/A", "\\N"]
)
def test_missing_values_are_counted_without_a_warning(read, missing):
    series = read(table([1, missing, 3], ","))
    assert list(series.values) == [1, 3] and "1 row with no value" in series.summary()


@pytest.mark.parametrize("odd", ["#DIV/0!", "about 3", "2 MB", "1.2.3", "1e999"])
def test_what_is_not_a_number_is_not_guessed(read, odd):
    with pytest.warns(PeriodfitWarning, match="line 3"):
        assert list(read(table(["1 kB", odd, "3 kB", "4 kB"], ",")).values) == [1, 3, 4]


@pytest.mark.parametrize("footer", ["", "Total,n/a or so\n"])
def test_every_digit_is_kept(read, footer):
    numbers = np.random.default_rng(0).normal(size=500)
    series = read("t,v\n" + "".join(f"{i},{x!r}\n" for i, x in enumerate(numbers.tolist())) + footer)
    assert np.array_equal(series.values, numbers)


@pytest.mark.parametrize(
    ("cell", "number"),
    [("<1", 0.5), ("> 40", 40), ("143.9#", 143.9), ("7.5 (p)", 7.5), ("12e", 12), ("3²", 3)],
)
def test_a_bound_or_a_flag_leaves_the_number(read, cell, number):
    assert list(read(table(["1", cell, "3"], ",")).values) == [1, number, 3]


@pytest.mark.parametrize(
    ("cells", "multiplied"), [(["290.1K", "288K"], [290_100, 288_000]), (["512B", "64B"], [512e9, 64e9])]
)
def test_a_letter_after_every_number_is_a_question(read, cells, multiplied):
    with pytest.raises(PeriodfitError, match="--suffix unit or --suffix multiple"):
        read(table(cells, ","))
    assert list(read(table(cells, ","), suffix="multiple").values) == multiplied
    assert list(read(table(cells, ","), suffix="unit").values) == [float(cell[:-1]) for cell in cells]


def test_losing_many_rows_is_a_question(read):
    content = table(["trace" if row % 4 == 1 else str(row) for row in range(40)], ",")
    with pytest.raises(PeriodfitError, match="10 unreadable rows.*--missing 'trace'"):
        read(content)
    assert len(read(content, missing="trace")) == 30
