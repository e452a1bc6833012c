"""The experiments, and the claims that need both solvers."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import periodfit

ROOT = Path(__file__).parents[2]


def run(*arguments):
    command = [sys.executable, "-m", "benchmarks.papers", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def write_stand_ins(folder, rng):
    days = pd.date_range("2008-01-01", "2014-12-31")
    trading = pd.bdate_range("2019-01-01", "2020-06-30")
    files = {
        "minamitorishima.csv": (days, 25 + 3 * np.sin(np.arange(len(days)) / 58)),
        "wilshire5000.csv": (trading, 100 + rng.normal(size=len(trading)).cumsum()),
        "body_temperature.csv": (9 * np.arange(25), rng.normal(36.6, 0.3, 25)),
    }
    for name, (times, values) in files.items():
        pd.DataFrame({"time": times, "value": values}).to_csv(folder / name, index=False)


def test_quick_mode_draws_every_figure_of_the_docs(tmp_path, rng):
    write_stand_ins(tmp_path, rng)
    done = run("--quick", "--data", tmp_path, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    drawn = {path.name for path in tmp_path.glob("*.png")}
    assert drawn == {path.name for path in (ROOT / "docs/img/papers").iterdir()}
    page = (ROOT / "docs/papers.md").read_text(encoding="utf-8")
    assert all(f"img/papers/{name}" in page for name in drawn)
    assert all("| --- |" in section for section in done.stdout.split("## ")[1:])


def test_a_real_series_without_its_folder_is_refused():
    done = run("wilshire")
    assert done.returncode == 2 and "wilshire5000.csv" in done.stderr


def test_on_a_single_tone_the_solvers_agree_and_the_perceptrons_trail(learn, rng):
    x, far = np.sort(rng.uniform(0, 10, 1000)), np.linspace(0, 990, 5000)
    y, truth = np.cos(2 * x + np.pi / 12), np.cos(2 * far + np.pi / 12)
    network, forecast = learn("sine-reg", x, y)
    newton = periodfit.fit(pd.DataFrame({"time": x, "value": y})).spectrum()
    assert network.frequencies * 10 / np.ptp(x) == pytest.approx(
        2 * np.pi * newton["frequency"].to_numpy(), rel=1e-9
    )
    error = np.mean((forecast(far) - truth) ** 2)
    for name in ("relu", "tanh", "snake"):
        assert np.mean((learn(name, x, y, steps=500)[1](far) - truth) ** 2) > 1e6 * error
