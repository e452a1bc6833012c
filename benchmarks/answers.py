"""Updates against fresh fits, the cost of updates and paths, and how well the bands of totals hold.

python -m benchmarks.answers [FOLDER] [--only SECTION...] [--series N]

FOLDER has tables of id,time,value as NAME.csv.gz. Times are of one CPU.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import periodfit

ORIGINS, WEEK, AHEAD = 8, 168, 48
TOTAL_ROWS, LONGEST_PAST = (7, 30, 90), 5000


def real_series(folder: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """The first series of each source."""
    for path in sorted(folder.glob("*.csv.gz")) if folder else ():
        table = pd.read_csv(path, parse_dates=["time"])
        yield path.name.partition(".")[0], table[table.id == table.id[0]][["time", "value"]][-LONGEST_PAST:]


def _cuts(rows: int, after: int) -> list[int]:
    """Spread over the second half of a record."""
    return np.linspace(rows // 2, rows - after, ORIGINS).astype(int).tolist()


def updates(folder: Path | None, count: int) -> None:
    """The error over two days, after a week of daily updates and with none, over a fresh fit's."""
    rows = []
    for name, series in real_series(folder):
        if series.time.diff().median() != pd.Timedelta("1h"):
            continue
        errors, warned = np.zeros(3), 0
        for cut in _cuts(len(series), WEEK + AHEAD):
            old = updated = periodfit.fit(series[:cut])
            with warnings.catch_warnings(record=True, action="always") as caught:
                for start in range(cut, cut + WEEK, 24):
                    updated = updated.update(series[start : start + 24])
            warned += bool(caught)
            truth = series[cut + WEEK : cut + WEEK + AHEAD]
            for k, model in enumerate((periodfit.fit(series[: cut + WEEK]), updated, old)):
                errors[k] += np.abs(model.forecast(at=truth.time).forecast - truth.value.to_numpy()).mean()
        rows.append((name, errors[1] / errors[0], errors[2] / errors[0], warned))
    table = pd.DataFrame(rows, columns=["series", "updated", "not updated", "warned"]).set_index("series")
    print(table.round(3), "\ngeometric mean", np.exp(np.log(table.iloc[:, :2]).mean()).round(3).to_dict())


def hourly(count: int, days: int) -> pd.DataFrame:
    rng, hours = np.random.default_rng(0), np.arange(24 * days)
    daily = np.exp(np.cos(2 * np.pi * (hours / 24 + rng.random((count, 1)))))
    values = 20 * daily * (1 - 0.3 * (hours // 24 % 7 > 4)) + 2 * _red(rng, (count, len(hours)), 0.7)
    stamps = pd.date_range("2020-01-06", periods=len(hours), freq="h")
    return pd.DataFrame(
        {
            "id": np.arange(count).repeat(len(hours)),
            "time": np.tile(stamps, count),
            "value": values.ravel().round(2),
        }
    )


def _red(rng: np.random.Generator, shape: tuple[int, int], memory: float) -> np.ndarray:
    noise = rng.normal(size=shape)
    for row in range(1, shape[1]):
        noise[:, row] = memory * noise[:, row - 1] + np.sqrt(1 - memory**2) * noise[:, row]
    return noise


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _command_seconds(*arguments: object) -> float:
    before = os.times()
    subprocess.run([sys.executable, "-m", "periodfit", *map(str, arguments), "--quiet"], check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def cost(folder: Path | None, count: int) -> None:
    """Whole commands: refitting hourly series, against updating them by a day."""
    for series, days in ((count, 90), *((count // 20, days) for days in (90, 365, 1460))):
        data = hourly(series, days)
        new = data.time > data.time.max() - pd.Timedelta("1D")
        with tempfile.TemporaryDirectory() as scratch:
            past, day, model, out = (
                Path(scratch, name) for name in ("past.csv", "day.csv", "m.json", "o.csv")
            )
            data[~new].to_csv(past, index=False)
            data[new].to_csv(day, index=False)
            fit = _command_seconds("fit", past, "--id", "id", "--horizon", 1, "--save", model, "-o", out)
            update, size = _command_seconds("update", model, day), model.stat().st_size / 1e6
        print(f"{series} series of {days} days: fit {fit:.1f} s, update {update:.2f} s, {size:.0f} MB")


def paths(folder: Path | None, count: int) -> None:
    """1,000 paths of 1,000 steps, as a DataFrame."""
    data = hourly(1, 90).drop(columns="id")
    for name, series in (
        ("symmetric", data),
        ("skewed", data.assign(value=np.exp(np.random.default_rng(0).normal(size=len(data))))),
    ):
        print(f"{name}: {_seconds(partial(periodfit.fit(series).forecast, horizon=1000, paths=1000)):.2f} s")


def totals(folder: Path | None, count: int) -> None:
    """The share of sums inside their 80 % and 95 % bands, and the expected sum over the true one."""
    rng, shape = np.random.default_rng(1), (max(count // 10, 20), 730 + 30)
    weekly = 20 * np.cos(np.arange(shape[1]) * 2 * np.pi / 7)
    kinds = {
        "white noise": 100 + weekly + 10 * _red(rng, shape, 0),
        "memory 0.6": 100 + weekly + 10 * _red(rng, shape, 0.6),
        "memory 0.95": 100 + weekly + 10 * _red(rng, shape, 0.95),
        "walk and noise": 300 + weekly + 10 * _red(rng, shape, 0) + 2 * _red(rng, shape, 0).cumsum(axis=1),
        "rain": (_red(rng, shape, 0.4) > 0.5) * rng.lognormal(1.5, 1, shape),
        "rare sales": rng.poisson(0.3 + weekly / 100, shape),
    }
    days = pd.date_range("2021", periods=shape[1])
    cases = {
        name: [(pd.DataFrame({"time": days, "value": row}), 30) for row in rows]
        for name, rows in kinds.items()
    }
    real = [series for _, series in real_series(folder)]
    for rows in TOTAL_ROWS:
        long_enough = (one for one in real if len(one) > 6 * rows)
        cases[f"real, {rows} rows"] = [
            (one[: cut + rows], rows) for one in long_enough for cut in _cuts(len(one), rows)
        ]
    for name, series in cases.items():
        if series:
            truth, mean, *edges = np.transpose([_sum_of_last(*case) for case in series])
            held = [np.mean((edges[k] <= truth) & (truth <= edges[-1 - k])) for k in (1, 0)]
            ratio = "" if name.startswith("real") else f", sum {mean.sum() / truth.sum():.3f}"
            print(f"{name}: {held[0]:.2f} and {held[1]:.2f} of {len(series)}{ratio}")


def _sum_of_last(series: pd.DataFrame, rows: int) -> list[float]:
    sums = (
        periodfit.fit(series[:-rows]).forecast(at=series.time[-rows:], paths=500).filter(like="path_").sum()
    )
    return [series.value[-rows:].sum(), sums.mean(), *sums.quantile([0.025, 0.1, 0.9, 0.975])]


SECTIONS = {
    "updates": updates,
    "cost": cost,
    "paths": paths,
    "totals": totals,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--series", type=int, default=1000)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for section in arguments.only:
            if arguments.folder or section != "updates":
                print(f"\n{SECTIONS[section].__doc__}")
                SECTIONS[section](arguments.folder, arguments.series)
