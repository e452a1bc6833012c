import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.output.model_file import FORMAT, load

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.json")), ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_a_model_saved_by_an_earlier_version_gives_its_forecast(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    forecast = periodfit.load(path).forecast(horizon=12)
    assert list(forecast.columns) == list(expected.columns)
    assert list(forecast.time) == list(map(pd.Timestamp, expected.time))
    numbers = forecast.select_dtypes("number"), expected.select_dtypes("number")
    if "tracker" in json.loads(path.read_text())["series"][0]["state"]:
        # It holds its rows, and is forecast by the current method. Their noise is 0.2.
        assert np.abs(numbers[0] - numbers[1]).mean().max() < 0.2
    else:
        # Another processor may round differently, and a recurrent network feeds its rounding back.
        np.testing.assert_allclose(*numbers, rtol=1e-5)


@pytest.mark.parametrize("version", range(3, FORMAT + 1))
def test_a_model_that_holds_its_rows_opens_whole(version):
    path = FIXTURES / f"format-{version}/newton-batch.json"
    noise = np.random.default_rng(0).normal(0, 0.2, 120)
    for forecaster, level in zip(load(path)[0].values(), (10, -5), strict=True):
        rows = forecaster.rows
        assert list(rows.stamps) == list(pd.date_range("2024-06-24", periods=120, freq="3h"))
        np.testing.assert_allclose(rows.values, level + 3 * np.cos(np.arange(120) * np.pi / 4) + noise)


def test_the_current_format_has_a_fixture_for_every_model_module():
    from periodfit.forecast.registry import ENTRIES, find

    saved = [json.loads(path.read_text())["series"][0] for path in FIXTURES.glob(f"format-{FORMAT}/*.json")]
    assert {find(one["model"], one["solver"]).module for one in saved} == {entry.module for entry in ENTRIES}


@pytest.fixture
def saved(command, hourly_csv):
    command.ok("fit", hourly_csv, "--model", "seasonal-naive", "--save", "m.json")
    return Path("m.json")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-40], "cut off"),
        (lambda text: "", "not a periodfit model"),
        (lambda text: "time,value\n1,2\n", "not a periodfit model"),
        (lambda text: '{"format": 1, "name": "other"}', "not a periodfit model"),
        (lambda text: "[1]", "not a periodfit model"),
        (lambda text: text.replace(f'"format":{FORMAT}', f'"format":{FORMAT + 1}'), "newer"),
        (lambda text: text.replace('"sigma"', '"other"'), "damaged"),
        (lambda text: text.replace('"seasonal-naive"', '"os.system"'), "damaged"),
    ],
)
def test_an_unusable_file_is_refused_by_name(command, saved, spoil, cause):
    saved.write_text(spoil(saved.read_text()))
    message = command.refusal(1, "predict", saved)
    assert "m.json" in message and cause in message


def test_spectrum_tells_a_model_from_data_whatever_its_name(command, hourly_csv):
    command.ok("fit", hourly_csv, "--save", "model.csv", "--spectrum", "lines.csv")
    assert command.ok("spectrum", "model.csv").out == Path("lines.csv").read_text()
    assert "--period" in command.refusal(2, "spectrum", "model.csv", "--period", "1d")


def test_the_file_does_not_reveal_where_the_data_was(command, hourly_csv):
    command.ok("fit", Path(hourly_csv).resolve(), "--save", "m.json")
    assert hourly_csv not in Path("m.json").read_text()
