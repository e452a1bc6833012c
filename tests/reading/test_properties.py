"""Seeded random files: any dialect gives back its series, and garbage gives one line."""

import csv
import io
import random
import warnings

import numpy as np
import pandas as pd
import pytest

from periodfit.core.errors import PeriodfitError
from periodfit.reading.future import plan_future
from periodfit.reading.options import When

DAYS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%B %d, %Y",
    "%d-%b-%y",
    "%Y%m%d",
]
CLOCKS = [" %H:%M", " %H:%M:%S", " %I:%M %p", "T%H:%M:%S"]
PIECES = [
    *",;\t|\"' \n\r#-:/.eE\0é%",
    "2024-01-01",
    "1e999",
    "nan",
    "12:00",
    "+01:00",
    "Jan",
    "9" * 30,
    "0",
    "31",
]


def random_file(rng):
    freq, rows = rng.choice([("D", 40), ("B", 40), ("7h", 130), ("MS", 40), ("W", 30)])
    stamps = pd.date_range(f"{rng.randint(1975, 2022)}-{rng.randint(1, 12)}-01", periods=rows, freq=freq)
    values = [round(rng.gauss(0, 1) * 10 ** rng.randint(0, 4), 2) for _ in stamps]
    pattern = rng.choice(DAYS) + (rng.choice(CLOCKS) if freq == "7h" else "")
    marks = str.maketrans(*rng.choice([(",.", ",."), (",.", ".,"), (",.", " ,")]))
    spec = rng.choice([".2f", ",.2f"])
    table = [
        [t, format(v, spec).translate(marks), "a, b"]
        for t, v in zip(stamps.strftime(pattern), values, strict=True)
    ]
    table = table[:: rng.choice([1, -1])]
    if rng.random() < 0.8:
        table = [
            [rng.choice(["Date", "when", "Zeit"]), "Größe", "note"],
            *[["", "[m]", ""]] * rng.randint(0, 1),
            *table,
        ]
    order = rng.choice([(0, 1), (1, 0), (0, 1, 2), (2, 0, 1)])
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    writer.writerows(rng.choice([[], [["A title"], []], [["# a comment"]]]))
    writer.writerows([row[i] for i in order] for row in table)
    writer.writerows(rng.choice([[], [[], ["Source: somewhere"]]]))
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), stamps, values


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(8))
def test_any_dialect_gives_the_same_series(read, seed):
    rng = random.Random(seed)
    for _ in range(25):
        content, stamps, values = random_file(rng)
        series = read(content)
        assert (list(series.stamps), list(series.values)) == (list(stamps), values), content[:300]


def garbage(rng):
    if rng.random() < 0.1:
        return rng.randbytes(rng.randint(1, 300))
    if rng.random() < 0.4:
        return "".join(rng.choices(PIECES, k=rng.randint(1, 60))).encode()
    content = bytearray(random_file(rng)[0][: rng.randint(20, 600)])
    for _ in range(rng.randint(1, 12)):
        place = rng.randrange(len(content) + 1)
        content[place : place + rng.randint(0, 3)] = rng.choice(PIECES).encode()
    return bytes(content)


@pytest.mark.parametrize("seed", range(8))
def test_garbage_is_read_or_refused_in_one_line(read, seed):
    rng = random.Random(seed)
    for _ in range(60):
        try:
            with warnings.catch_warnings(action="ignore"):
                series = read(garbage(rng))
        except PeriodfitError as error:
            assert "data.csv" in str(error) and "\n" not in str(error)
        else:
            assert np.isfinite(series.values).all() and np.isfinite(series.observations().times.elapsed).all()
            assert len(plan_future(series.timeline, When(horizon=1)).stamps) == 1
