import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.api import training
from periodfit.forecast.forecaster import Forecaster


def imported_by(shell, script):
    done = shell(script, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    return {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}


def test_help_and_version_import_nothing_numeric(shell):
    loaded = imported_by(shell, "periodfit --version && periodfit fit --help && python -c 'import periodfit'")
    assert "typer" in loaded and not loaded & {"numpy", "pandas", "scipy", "torch", "matplotlib"}


def test_the_default_run_imports_only_what_it_uses(shell, hourly_csv):
    loaded = imported_by(shell, "periodfit fit data.csv")
    assert "numpy" in loaded and not loaded & {
        "torch",
        "matplotlib",
        "rich",
        "loky",
        "distributed",
        "holidays",
        *(f"periodfit.forecast.{name}" for name in ("alerts", "backtest", "decomposition")),
        *(f"periodfit.output.{name}" for name in ("plots", "migrations", "trial")),
    }


@pytest.mark.parametrize(
    "name", ["fit", "spectrum", "backtest", "decompose", "predict", "update", "check", "read"]
)
def test_help_has_examples(command, name):
    assert f"periodfit {name} " in command.ok(name, "--help").out.split("Examples:")[1]


def test_version(command):
    assert command.ok("--version").out == f"periodfit {periodfit.__version__}\n"


def test_stdout_has_only_data_and_quiet_silences_stderr(command, hourly_csv):
    done = command.ok("fit", hourly_csv, "--horizon", "2d")
    assert list(done.table.columns) == ["time", "forecast", "lower_80", "upper_80", "lower_95", "upper_95"]
    assert "480 rows" in done.err and "48 rows" in done.err and done.err.count("\n") == 1
    quiet = command.ok("fit", hourly_csv, "--horizon", "2d", "--quiet")
    assert (quiet.out, quiet.err) == (done.out, "")


def test_levels_name_their_columns(command, hourly_csv):
    table = command.ok("fit", hourly_csv, "--level", 50, "--level", 99.5).table
    assert list(table.columns[2:]) == ["lower_50", "upper_50", "lower_99.5", "upper_99.5"]


def test_from_now_moves_a_saved_model_forward(command, hourly_csv):
    command.ok("fit", hourly_csv, "--save", "m.json")
    first = pd.Timestamp(command.ok("predict", "m.json", "--from", "now", "--horizon", 2).table.time[0])
    assert abs(first - pd.Timestamp.now()) <= pd.Timedelta(hours=1) and first.minute == 0


@pytest.mark.parametrize(
    "option",
    [
        ("--horizon", "soon"),
        ("--horizon", 10**12),
        ("--until", "2001-01-01"),
        ("--level", 0.95),
        ("--level", "many"),
        ("--model", "arima"),
        ("--solver", "exact"),
        ("--device", "tpu"),
        ("--window", 0),
        ("--seed", -1),
        ("--jobs", -2),
        ("--scheduler", "anywhere"),
        ("--format", "xml"),
        ("--layers", "wide", "--model", "snake"),
        ("--model", "naive", "--spectrum", "s.csv"),
        ("--horizn", 5),
    ],
    ids=str,
)
def test_a_bad_option_is_named_in_one_line_before_training(command, hourly_csv, monkeypatch, option):
    monkeypatch.setattr(training, "train", lambda *arguments: pytest.fail("training began"))
    assert option[0] in command.refusal(2, "fit", hourly_csv, *option)


def test_unusable_data_leaves_the_old_output(command):
    Path("bad.csv").write_text("time,value\n")
    Path("out.csv").write_text("yesterday")
    assert "bad.csv" in command.refusal(1, "fit", "bad.csv", "-o", "out.csv")
    assert "absent.json" in command.refusal(1, "predict", "absent.json", "-o", "out.csv")
    assert Path("out.csv").read_text() == "yesterday"


def test_a_terminal_gets_a_bar_and_a_table(hourly_csv, tmp_path):
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "periodfit", "spectrum", hourly_csv]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "TTY_INTERACTIVE": "1"}
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    assert process.returncode == 0
    assert b"Fitting" in screen and "±".encode() in screen and b"period_error" not in screen


def test_a_model_with_a_regressor_is_saved_without_its_future(command, hourly):
    price = np.random.default_rng(1).normal(size=480)
    hourly = hourly.assign(price=price, value=hourly.value - 2 * price)
    hourly[:400].to_csv("old.csv", index=False)
    hourly[400:].to_csv("new.csv", index=False)
    assert "--at" in command.refusal(
        2, "fit", "old.csv", "--regressor", "price", "--horizon", 5, "--save", "m.json"
    )
    assert command.ok("fit", "old.csv", "--regressor", "price", "--save", "m.json").out == ""
    assert command.ok("check", "m.json", "new.csv").table.empty
    forecast = command.ok("predict", "m.json", "--at", "new.csv").table.forecast
    assert np.std(forecast - hourly.value[400:].to_numpy()) < 0.4


@pytest.mark.parametrize("name", [(), ("fit",), ("check",)])
def test_help_names_no_python_types(command, name):
    assert "<" not in command.ok(*name, "--help").out


@pytest.mark.parametrize(
    "words", ["--horizon 5 --horizon=9", "--output a.csv -o b.csv", "--quiet -q", "--learn-a --fixed-a"]
)
def test_an_option_given_twice_is_refused(command, hourly_csv, words):
    message = command.refusal(2, "fit", hourly_csv, *words.split())
    assert words.split()[0] in message and "give it once" in message


def test_a_text_regressor_reaches_the_model_in_every_command(command, hourly, monkeypatch):
    hourly.assign(kind=np.resize(["none", "=a", "b"], 480)).to_csv("data.csv", index=False)
    seen, predict = [], Forecaster.predict_unlimited

    def spy(self, stamps, regressors, *rest):
        seen.append(set(self.timeline.times(stamps, regressors).categories["kind"]))
        return predict(self, stamps, regressors, *rest)

    monkeypatch.setattr(Forecaster, "predict_unlimited", spy)
    kind = ("data.csv", "--regressor", "kind")
    assert list(command.ok("read", *kind).table.regressor_kind[:3]) == ["none", "'=a", "b"]
    for words in (
        ("fit", *kind, "--at", "data.csv", "--save", "m.json"),
        ("predict", "m.json", "--at", "data.csv"),
        ("check", "m.json", "data.csv"),
        ("backtest", *kind, "--origins", 1),
    ):
        seen.clear()
        command.ok(*words)
        assert seen[0] == {"none", "=a", "b"}


def test_check_remembers_the_error_column(command, hourly):
    hourly = hourly.assign(doubt=0.3)
    hourly[:400].to_csv("old.csv", index=False)
    hourly.loc[450, ["value", "doubt"]] = 50, 30
    hourly[400:].to_csv("new.csv", index=False)
    command.ok("fit", "old.csv", "--value", "value", "--error", "doubt", "--save", "m.json")
    assert command.ok("check", "m.json", "new.csv").table.empty
