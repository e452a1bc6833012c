"""A model file with one field edited is refused in one line, or else works."""

import contextlib
import json
import random
import warnings
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit

FIXTURES = sorted((Path(__file__).parent.parent / "fixtures").glob("*/*.json"))
GONE = object()
EDITS_PER_FILE = 25


def places(value, place=()):
    """Of every field, and of the first and last item of every list."""
    if place:
        yield place
    if isinstance(value, dict):
        for key, item in value.items():
            yield from places(item, (*place, key))
    elif isinstance(value, list) and value:
        for index in {0, len(value) - 1}:
            yield from places(value[index], (*place, index))


def replacements(value):
    yield from (GONE, None, "text", [], {}, -1, 0, True)
    if isinstance(value, list):
        yield from (value[:-1], value + value[-1:], [value], value[::-1])
    elif isinstance(value, str):
        yield from (value[32:], value + value, value[::-1])
    elif isinstance(value, int | float):
        yield from (-value, 0.5, 1e-300, 10**5, 10**9, 10**18, 1e300, -1e300)


def edits(document):
    return [
        (place, new) for place in places(document) for new in replacements(reduce(getitem, place, document))
    ]


def edited(text, place, new):
    document = json.loads(text)
    parent = reduce(getitem, place[:-1], document)
    if new is GONE:
        del parent[place[-1]]
    else:
        parent[place[-1]] = new
    return json.dumps(document)


def use(path, data=None):
    """Whether the file was accepted."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            fitted = periodfit.load(path)
        except periodfit.DataError as error:
            assert path.name in str(error)
            return False
        tasks = [fitted.summary, fitted.spectrum, lambda: fitted.forecast(at=data, components=True)]
        tasks.append(lambda: fitted.forecast(at=data, paths=2))
        if data is not None:
            tasks += [lambda: fitted.check(data), lambda: fitted.update(data).forecast(at=data)]
        for task in tasks:
            with contextlib.suppress(periodfit.PeriodfitError):
                task()
    return True


def fuzz(text, path, data=None, count=EDITS_PER_FILE):
    path.write_text(json.dumps(json.loads(text)))
    assert use(path, data)
    accepted = 0
    for place, new in random.Random(len(edits(json.loads(text)))).sample(edits(json.loads(text)), count):
        path.write_text(edited(text, place, new))
        try:
            accepted += use(path, data)
        except Exception as error:
            raise AssertionError(f"{place} = {new!r}") from error
    assert accepted < count


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_model_and_format(path, tmp_path):
    fuzz(path.read_text(), tmp_path / "m.json")


def rich_model():
    """With bins, closed hours, errors, regressors and a year of blocks; and its next rows."""
    rng, stamps = np.random.default_rng(0), pd.date_range("2023", periods=9000, freq="h")
    data = pd.DataFrame(
        {"time": stamps, "price": rng.normal(size=9000), "kind": rng.choice(["a", "b"], 9000)}
    )
    data["value"] = 9 + np.cos(np.arange(9000) * np.pi / 12) + data.price + rng.normal(0, 0.2, 9000)
    data = data[stamps.day_of_week < 6].assign(error=0.2)
    options = {"value": "value", "error": "error", "regressor": ["price", "kind"], "resample": "2h"}
    return periodfit.fit(data[:-51], holidays="US", **options), data[-51:]


@pytest.mark.slow
def test_a_model_with_every_option(tmp_path):
    fitted, data = rich_model()
    fitted.save(path := tmp_path / "m.json")
    fuzz(path.read_text(), path, data, count=150)
