"""Time and memory beside the peers, in one run on the same cores.

python -m benchmarks.speed [CORPUS] [--training FOLDER] [--only SECTION...]

FOLDER holds the real series that `training/sources.csv` lists. Generated ones flatter periodfit.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import periodfit
from benchmarks import collection, peers, signals
from benchmarks.timing import Cost, call, command
from periodfit.sine.linear.fourier import Clock, Sweep

ours = partial(command, "-m", "periodfit")
theirs = partial(command, "-m", "benchmarks.peer_command")
READ = "import sys, pandas; pandas.to_datetime(pandas.read_csv(sys.argv[1])['time'])"


class Row(NamedTuple):
    work: str
    cost: Cost
    peer: str = ""
    peer_cost: Cost | None = None


def _saved(table: pd.DataFrame, folder: Path) -> Path:
    path = folder / f"{len(table)}-{table.shape[1]}.csv"
    table.to_csv(path, index=False)
    return path


def _fit(table: pd.DataFrame) -> object:
    return periodfit.fit(table).forecast(horizon=100)


def commands(folder: Path) -> Iterator[Row]:
    yield Row("--version", ours("--version"))
    yield Row("--help", ours("--help"))
    for rows, freq, seasons in ((2000, "D", (7, 365)), (17_520, "h", (24, 168))):
        path = _saved(signals.business(rows, freq), folder)
        cost = ours("fit", path, "--horizon", 100, "--save", folder / "model.json")
        yield Row(f"fit, {rows:,} rows", cost, "Prophet", theirs("prophet", path))
        yield Row(f"fit, {rows:,} rows", cost, "MSTL", theirs("mstl", path, *seasons))
    yield Row("fit --plot, 17,520 rows", ours("fit", path, "--plot", folder / "plot.png"))
    for name in ("read", "spectrum", "backtest"):
        yield Row(f"{name}, 17,520 rows", ours(name, path))
    yield Row("predict", ours("predict", folder / "model.json", "--horizon", 100))
    yield Row("check, 17,520 rows", ours("check", folder / "model.json", path, "--false-alarm", 1e-9))
    yield Row("decompose, 17,520 rows", ours("decompose", path))
    yield Row(
        "predict --total 1mo, a year",
        ours("predict", folder / "model.json", "--horizon", "1y", "--total", "1mo"),
    )
    ours(
        "fit",
        _saved(signals.business(rows, freq)[:-24], folder),
        "--horizon",
        1,
        "--save",
        folder / "model.json",
    )
    yield Row(
        "update by a day", ours("update", folder / "model.json", path, "--save", folder / "updated.json")
    )
    records = {name: table.dropna() for name, table, _ in collection.tuning_records()}
    for work, table in (
        ("2,000 real days", records["Chicago ridership"][:2000]),
        ("27,716 real calls", records["bank calls"]),
    ):
        path = _saved(table, folder)
        yield Row(f"fit, {work}", ours("fit", path, "--horizon", 100), "Prophet", theirs("prophet", path))
    yield Row("fit, six-year hourly tide", ours("fit", _saved(signals.tide(), folder), "--horizon", 100))


def in_process(folder: Path) -> Iterator[Row]:
    import nifty_ls
    import utide

    for tones in (1, 25):
        yield Row(f"the paper's {tones}-tone signal", call(partial(_fit, signals.paper(tones))))
    tide = signals.tide()
    stamps, heights = tide["time"].to_numpy(), tide["value"].to_numpy()
    solve = partial(utide.solve, stamps, heights, lat=50, trend=False, verbose=False)
    yield Row("six-year hourly tide", call(partial(_fit, tide)), "UTide", call(solve))
    star = signals.scattered(1000, 1)
    time, value, count = star["time"].to_numpy(), star["value"].to_numpy(), 700_000
    scan = call(lambda: Sweep(Clock(time / 1000 - 0.5), count / 4, 4).power(value))
    peer = call(
        lambda: nifty_ls.lombscargle(time, value, fmin=1 / 4000, fmax=count / 4000, Nf=count, nthreads=1)
    )
    yield Row("one scan of 700,000 frequencies", scan, "nifty-ls", peer)


def sizes(folder: Path) -> Iterator[Row]:
    for rows in (25, 1000, 100_000, 10**7):
        yield Row(
            f"{rows:,} regular rows",
            call(partial(_fit, signals.business(rows, "min" if rows > 1000 else "D"))),
        )
        for lines in (2, 30) if rows > 25 else (1,):
            yield Row(
                f"{rows:,} irregular rows, {lines} lines", call(partial(_fit, signals.scattered(rows, lines)))
            )


def large(folder: Path) -> Iterator[Row]:
    for rows in (10**6, 10**7):
        path = _saved(signals.business(rows, "min"), folder)
        yield Row(
            f"fit, {rows:,} rows",
            ours("fit", path, "--horizon", 100),
            "pandas read",
            command("-c", READ, path),
        )
    path = _saved(signals.business(20_000, "min"), folder)
    for steps in (10**6, 10**7):
        yield Row(f"fit, horizon of {steps:,}", ours("fit", path, "--horizon", steps))


def batch(folder: Path) -> Iterator[Row]:
    shops = [signals.business(1000, "D", seed).assign(id=f"shop {seed}") for seed in range(1000)]
    fit = partial(ours, "fit", "--id", "id", "--horizon", 100)
    yield Row("250 series, one job", fit(_saved(pd.concat(shops[:250]), folder)))
    path = _saved(pd.concat(shops), folder)
    two = fit(path, "--jobs", 2, patience=20)
    yield Row("1,000 series, two jobs", two, "one job", fit(path, patience=20))
    yield Row("1,000 series, two jobs", two, "Prophet, two jobs", theirs("prophet", path))


def real_commands(training: Path | None, folder: Path) -> Iterator[Row]:
    if training is None:
        return
    tables = {path.name: pd.read_csv(path, dtype={"id": str}) for path in sorted(training.glob("*.csv.gz"))}
    steps = {name: pd.to_datetime(table["time"][:50]).diff().median() for name, table in tables.items()}
    for rows, step in ((2000, "1D"), (12_000, "1h")):
        firsts = [
            table[table["id"] == table["id"][0]]
            for name, table in tables.items()
            if steps[name] == pd.Timedelta(step)
        ]
        paths = (_saved(one[["time", "value"]][-rows:], folder) for one in firsts if len(one) >= rows)
        pairs = [
            (ours("fit", path, "--horizon", 100, patience=2), theirs("prophet", path, patience=2))
            for path in islice(paths, 5)
        ]
        own, peer = (Cost(*np.exp(np.log(costs).mean(axis=0))) for costs in zip(*pairs, strict=True))
        yield Row(f"fit, {rows:,} rows of {step}, mean of {len(pairs)}", own, "Prophet", peer)
    daily = pd.concat(
        table.groupby("id").tail(1000).assign(id=name + table["id"])
        for name, table in tables.items()
        if steps[name] == pd.Timedelta("1D")
    )
    path, work = _saved(daily, folder), f"{daily['id'].nunique()} daily series, one job"
    yield Row(
        work,
        ours("fit", path, "--id", "id", "--horizon", 100),
        "Prophet, a loop",
        theirs("prophet", path, "--loop"),
    )


def plans(folder: Path) -> Iterator[Row]:
    months, rng = pd.date_range("2021-01-01", periods=48, freq="MS"), np.random.default_rng(0)
    for count in (100, 10_000):
        ids = pd.MultiIndex.from_product(
            [range(count // 20), range(20), months], names=["region", "item", "time"]
        )
        rates = np.outer(rng.lognormal(3, 1, count), 1 + 0.3 * np.cos(months.month * np.pi / 6))
        path = _saved(ids.to_frame().assign(value=rng.poisson(rates).ravel()), folder)
        fit = partial(ours, "fit", path, "--id", "region", "--id", "item", "--horizon", 12)
        yield Row(f"--rollup, {count:,} monthly series", fit("--rollup"), "plain batch", fit())


def real_series(cases: list[collection.Case]) -> Iterator[Row]:
    """Fit and forecast of each whole series, as a geometric mean."""
    cases = [case for case in cases if case.name.endswith(" 0-1")]

    def forecast(case: collection.Case) -> object:
        return periodfit.fit(case.past).forecast(at=case.future["time"])

    mean = [
        np.exp(np.mean([np.log(call(partial(f, c), 0.5).seconds) for c in cases]))
        for f in (forecast, peers.prophet)
    ]
    yield Row(f"{len(cases)} real series, geometric mean", Cost(mean[0]), "Prophet", Cost(mean[1]))


def _show(row: Row) -> None:
    def words(cost: Cost) -> str:
        return f"{cost.seconds:8.3f} s" + (
            " " * 10 if np.isnan(cost.mebibytes) else f"{cost.mebibytes:6.0f} MiB"
        )

    line = f"  {row.work:38}{words(row.cost)}"
    if row.peer_cost:
        time, memory = np.divide(row.peer_cost, row.cost)
        line += f"   {row.peer:18}{words(row.peer_cost)}   {time:.2f} × our time"
        line += "" if np.isnan(memory) else f", {memory:.2f} × our memory"
    print(line, flush=True)


def main() -> None:
    sections: dict[str, Callable[[Path], Iterator[Row]]] = {
        section.__name__: section for section in (commands, in_process, sizes, large, batch, plans)
    }
    sections["real_series"] = lambda _: real_series(
        list(collection.corpus(args.corpus) if args.corpus else collection.packaged("held-out"))
    )
    sections["real_commands"] = lambda folder: real_commands(args.training, folder)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder of series with a manifest.csv")
    parser.add_argument("--training", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(sections), default=list(sections))
    args = parser.parse_args()
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")})
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name in args.only:
            print(name.replace("_", " "))
            for row in sections[name](Path(folder)):
                _show(row)


if __name__ == "__main__":
    main()
