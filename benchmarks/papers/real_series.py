"""The Snake report's three real series, with the product's models added."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import periodfit
from benchmarks.papers import learners
from benchmarks.papers.lab import Lab, coloured, print_table
from periodfit.core.arrays import Floats
from periodfit.networks.training import Schedule
from periodfit.output.plots.canvas import GREY

FILES = {
    "minamitorishima": "minamitorishima.csv",
    "body-temperature": "body_temperature.csv",
    "wilshire": "wilshire5000.csv",
}
PRODUCT: dict[str, dict[str, Any]] = {
    "sine-reg": {},
    "--solver gradient": {"solver": "gradient"},
    "--model snake": {"model": "snake"},
}
BATCH = 64
SEEDS = 5

Runs = dict[str, list[Floats]]
"""Each model's values at the times of a `Split`, once per seed."""


@dataclass(frozen=True)
class Split:
    rows: pd.DataFrame
    """`time,value`, with no value at times that are only drawn."""
    seen: int
    """The first rows, which are trained on."""

    @property
    def values(self) -> Floats:
        return self.rows["value"].to_numpy(float)

    def published(self, lab: Lab, x: Floats, learn: Callable[..., learners.Curve]) -> list[Floats]:
        return [learn(x[: self.seen], self.values[: self.seen], seed=seed)(x) for seed in lab.seeds(SEEDS)]

    def product(self, lab: Lab, **reading: Any) -> Runs:
        runs = {}
        for name, options in PRODUCT.items():
            fitted = periodfit.fit(
                self.rows[: self.seen], **reading, **(options and options | lab.product_options)
            )
            runs[name] = [fitted.forecast(at=self.rows["time"])["forecast"].to_numpy(float)]
        return runs

    def error(self, forecasts: list[Floats], rows: slice) -> str:
        """The mean squared error; over several seeds, its mean and standard deviation."""
        errors = [np.mean((forecast - self.values)[rows] ** 2) for forecast in forecasts]
        digits = max(2 - math.floor(math.log10(max(np.mean(errors), 1e-3))), 0)
        deviation = f" ± {np.std(errors):,.{digits}f}" if len(errors) > 1 else ""
        return f"{np.mean(errors):,.{digits}f}{deviation}"

    def print_errors(self, runs: Runs) -> None:
        parts = slice(self.seen), slice(self.seen, None)
        rows = ([name, *(self.error(forecasts, part) for part in parts)] for name, forecasts in runs.items())
        print_table(["model", "training error", "test error"], rows)

    def draw(self, lab: Lab, runs: Runs, unit: str, since: int = 0) -> None:
        titles = ["the report's networks, each seed", "periodfit's defaults"]
        stamps = self.rows["time"].to_numpy()
        shown = stamps.argsort(kind="stable")[since:]
        times, values = stamps[shown], self.values[shown]
        low, high = np.nanmin(values), np.nanmax(values)
        with lab.figure(4.4, [[title] for title in titles], sharex=True, sharey=True) as panels:
            for axes in panels.values():
                axes.axvspan(times[0], stamps[self.seen - 1], color=GREY, alpha=0.12, label="training span")
                axes.plot(
                    times, values, ".", color="black", markersize=2 + 4 * (self.seen < 100), label="data"
                )
                axes.set(ylabel=unit, ylim=(low - (high - low) / 3, high + (high - low) / 3))
            for name, colour in coloured(runs).items():
                for forecast in runs[name]:
                    panels[titles[name in PRODUCT]].plot(
                        times, forecast[shown], color=colour, linewidth=0.9, label=name
                    )


def minamitorishima(lab: Lab) -> None:
    """Weekly means; those under 18 °C hold fill values."""
    weeks = periodfit.read(lab.data / FILES[lab.name], resample="1w")
    split = Split(weeks[weeks["value"] >= 18], 312)
    x = split.rows.index.to_numpy(float)
    learner = partial(_learner, lab, width=100, rows=split.seen, epochs=1000, learn_a=True)
    runs = split.product(lab)
    for name in ("snake", "relu", "tanh"):
        runs[name] = split.published(lab, x, learner(name, a=30, unit=x[split.seen - 1]))
    split.draw(lab, runs, "°C")
    runs["snake, a from 1, on the week number"] = split.published(lab, x, learner("snake"))
    split.print_errors(runs | {"training mean": [np.full(len(x), split.values[: split.seen].mean())]})


def body_temperature(lab: Lab) -> None:
    readings = periodfit.read(lab.data / FILES[lab.name])
    hours = pd.DataFrame({"time": np.arange(701.0)})
    split = Split(pd.concat([readings, hours]), len(readings))
    x = split.rows["time"].to_numpy(float)
    runs = split.product(lab, time_unit="h")
    for name in ("snake", "relu", "tanh"):
        learn = _learner(lab, name, 64, split.seen, epochs=3000, a=30, unit=np.ptp(x[: split.seen]))
        runs[name] = split.published(lab, x, learn)
    split.draw(lab, runs, "°C")
    rows = []
    for name, forecasts in runs.items():
        beyond = np.array(forecasts)[:, x > x[split.seen - 1]]
        rows.append(
            [name, split.error(forecasts, slice(split.seen)), f"{beyond.min():.1f} to {beyond.max():.1f}"]
        )
    print_table(["model", "training error", "°C up to hour 700"], rows)


def wilshire(lab: Lab) -> None:
    days = periodfit.read(lab.data / FILES[lab.name], train_until="2020-05-31")
    split = Split(days, int((days["time"] <= "2020-01-31").sum()))
    x = np.arange(float(len(days)))
    runs = split.product(lab)
    learner = partial(_learner, lab, width=64, rows=split.seen, epochs=100, a=30, unit=split.seen)
    names = ("snake", "relu", "swish")
    runs |= {name: split.published(lab, x, learner(name, rate=0.001, settle=0)) for name in names}
    split.draw(lab, runs, "index", since=max(split.seen - 750, 0))
    runs |= {f"{name}, trained further": split.published(lab, x, learner(name)) for name in names}
    last_value = np.append(split.values[0], split.values[np.minimum(np.arange(len(x) - 1), split.seen - 1)])
    split.print_errors(runs | {"last value": [last_value]})


def _learner(
    lab: Lab,
    name: str,
    width: int,
    rows: int,
    epochs: int,
    rate: float = 0.01,
    settle: float = 0.5,
    **options: Any,
) -> Callable[..., learners.Curve]:
    """Two hidden layers, on raw values."""
    schedule = Schedule(lab.steps(epochs * math.ceil(rows / BATCH)), BATCH, rate, settle=settle)
    return partial(learners.perceptron, name, [width, width], schedule=schedule, **options)
