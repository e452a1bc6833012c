"""Ways to learn a curve from points: the papers' own on raw values, and the product's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import periodfit
from periodfit.core.arrays import Floats
from periodfit.forecast.batch import silent
from periodfit.networks.perceptron import Perceptron
from periodfit.networks.regularized import DEAD
from periodfit.networks.sines import Penalty, SineNetwork, SineObjective
from periodfit.networks.training import Schedule, train

Curve = Callable[[Floats], Floats]
WINDOW = 10.0


def tones(count: int, fundamental: float = 2.0) -> Curve:
    """The sine paper's signal, Σ (−0.8)ᵏ cos((k + 1)·ω·x + π/12)."""
    k = np.arange(count)
    return lambda x: np.cos(np.outer(x, (k + 1) * fundamental) + np.pi / 12) @ (-0.8) ** k


def random_times(count: int, seed: int = 0) -> Floats:
    return np.sort(np.random.default_rng(seed).uniform(0, WINDOW, count))


def error(curve: Curve, truth: Curve, x: Floats) -> float:
    return float(np.mean((curve(x) - truth(x)) ** 2))


def windows_error(curve: Curve, truth: Curve, windows: float) -> float:
    """The paper's Lₖ. Random points, since a grid could fall in step with the signal."""
    return error(curve, truth, windows * random_times(5000, seed=1))


def grid(width: int, spacing: float = np.pi / WINDOW) -> SineNetwork:
    return SineNetwork.silent(spacing * np.arange(1.0, width + 1))


def live(network: SineNetwork) -> int:
    return int((network.amplitudes > DEAD).sum())


def table(x: Floats, y: Floats) -> Tensor:
    return torch.from_numpy(np.column_stack([x, y]))


def sine_history(
    start: SineNetwork, x: Floats, y: Floats, penalty: str, schedule: Schedule
) -> list[SineNetwork]:
    """The network all through its training, as published: no standardising, and no clean-up after."""
    objective = SineObjective(start, table(x, y), Penalty(penalty, schedule.rate))
    history = [start]
    train(objective, schedule, np.random.default_rng(0), lambda *_: history.append(objective.network()))
    return history


def perceptron(
    activation: str,
    layers: Sequence[int],
    x: Floats,
    y: Floats,
    schedule: Schedule,
    *,
    a: float = 1.0,
    learn_a: bool = False,
    unit: float = 1.0,
    seed: int = 0,
) -> Curve:
    """From a random start, with time counted from the first point in steps of `unit`."""
    rng, first = np.random.default_rng(seed), x.min()
    network = Perceptron(activation, layers, learn_a)
    network.randomise(rng, float(np.ptp(x)) / unit, a)
    train(network.objective(table((x - first) / unit, y)), schedule, rng, silent)
    return lambda at: network.curve((at - first) / unit)


def product(x: Floats, y: Floats, **options: Any) -> periodfit.Fitted:
    return periodfit.fit(pd.DataFrame({"x": x, "y": y}), time="x", value="y", **options)


def forecasts(fitted: periodfit.Fitted) -> Curve:
    return lambda at: fitted.forecast(at=at)["forecast"].to_numpy(float)
