import ast
import inspect
import pydoc
import re
import runpy
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits
from typer.main import get_command

import periodfit
from periodfit.cli.app import app


def test_the_api_gives_the_numbers_that_the_command_prints(command, hourly_csv):
    printed = command.ok("fit", hourly_csv, "--period", "24h", "--horizon", 9).table
    forecast = periodfit.fit(hourly_csv, period=pd.Timedelta(hours=24)).forecast(horizon=9)
    assert forecast.drop(columns="time").equals(printed.drop(columns="time"))
    assert list(forecast.time) == list(pd.date_range("2024-01-21", periods=9, freq="h"))


def test_at_keeps_its_order_and_zone(hourly):
    fitted = periodfit.fit(hourly.set_index("time").value.tz_localize("Asia/Tokyo"))
    at = pd.DatetimeIndex(["2024-02-02 16:00", "2024-02-01 04:00"], tz="Asia/Tokyo")
    forecast = fitted.forecast(at=at)
    assert list(forecast.time) == list(at) and list(forecast.forecast) == pytest.approx([25, 15], abs=0.3)


def test_an_unknown_keyword_gets_a_hint(hourly):
    with pytest.raises(TypeError, match="did you mean 'period'"):
        periodfit.fit(hourly, periods=["24h"])
    with pytest.raises(TypeError, match=r"\.forecast\(\)"):
        periodfit.fit(hourly, horizon=5)


def test_save_does_not_overwrite_the_data(command, hourly_csv):
    with pytest.raises(periodfit.UsageError, match="overwrite"):
        periodfit.fit(hourly_csv, "naive").save(hourly_csv)


def test_a_fit_runs_on_one_thread_and_gives_the_setting_back(hourly):
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    periodfit.fit(hourly)
    during = set()
    with threadpool_limits(2, "blas"):
        before = threads()
        periodfit.fit(hourly, progress=lambda fraction, state: during.update(threads()))
        assert during == {1} and threads() == before


def test_help_gives_every_keyword_its_meaning_and_default():
    text = pydoc.render_doc(periodfit.fit, renderer=pydoc.plaintext)
    flags = {parameter.name for parameter in get_command(app).commands["fit"].params}
    keywords = inspect.signature(periodfit.fit).parameters.keys()
    assert keywords - flags == {"progress"} and all(f" {keyword}: " in text for keyword in keywords)
    assert "window=10.0" in text and "min_period: The shortest cycle" in text and "Default: newton." in text


def test_the_stub_for_editors_is_current():
    maker = runpy.run_path(str(Path(__file__).with_name("make_stub.py")))
    is_current = ast.dump(ast.parse(maker["STUB"].read_text())) == ast.dump(ast.parse(maker["stub"]()))
    assert is_current, "run: python tests/api/make_stub.py"


def test_fitted_shows_only_what_the_manual_lists(hourly):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    listed = re.findall(r"^\| `(\w+)", manual.split("## Fitted")[1].split("\n## ")[0], re.MULTILINE)
    assert {name for name in dir(periodfit.fit(hourly, "naive")) if name[0] != "_"} == set(listed)
