import json

import pandas as pd
import pytest

from periodfit.core.errors import DataError, PeriodfitWarning
from periodfit.reading.future import plan_future
from periodfit.reading.options import When
from periodfit.timeline.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")


def table(cells):
    return "time,value,kind\n" + "".join(f"{i},{i % 3},{cell}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    "cells",
    [
        "none tv none leaflet",
        "0 0 0 0 0 0 a 0 b c",
        "0 0 a 0",
        "S M L NA",
        "1 2 3 5+ 5+",
        "1a 1b 1a 1b",
        "none 5 none 10",
    ],
)
def test_text_is_a_category_and_only_an_empty_cell_is_missing(read, cells):
    times = read(table([*cells.split(), ""]), regressors=("kind",)).observations().times
    assert list(times.categories["kind"]) == cells.split() and not times.regressors


@pytest.mark.parametrize("stray", ["n/a", "None", "-"])
def test_numbers_with_a_missing_one_stay_numbers(read, stray):
    times = read(table([0, 1, stray, 1]), regressors=("kind",)).observations().times
    assert list(times.regressors["kind"]) == [0, 1, 1] and not times.categories


def test_a_word_among_measurements_is_unreadable(read):
    with pytest.warns(PeriodfitWarning, match="2 unreadable rows"):
        assert len(read(table([*range(30), "ERR", "ERR"]), regressors=("kind",))) == 30


def test_later_files_have_the_kinds_of_the_fit(read, write):
    fitted = read(table(["0", "a", "0"]), regressors=("kind",)).timeline
    like = Timeline.restore(json.loads(json.dumps(fitted.state())))
    assert list(read(table([0, 0]), like=like).regressors["kind"]) == ["0", "0"]
    for at in (write("time,kind\n5,0\n", "at.csv"), pd.DataFrame({"time": [5], "kind": [0]})):
        future = plan_future(like, When(at=at))
        assert list(like.times(future.stamps, future.regressors).categories["kind"]) == ["0"]
    with pytest.raises(DataError, match="line 2 has no value of the regressor"):
        plan_future(like, When(at=write("time,kind\n5,\n6,a\n", "at.csv")))


def test_a_bin_takes_its_commonest_name(read):
    assert list(read(table("abbccaaaa"), regressors=("kind",), resample=3).regressors["kind"]) == list("bca")
