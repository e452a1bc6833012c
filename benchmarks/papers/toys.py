"""The Snake report's experiments on generated data."""

from typing import Any

import numpy as np

from benchmarks.papers import learners
from benchmarks.papers.lab import Lab, coloured, print_table
from benchmarks.papers.learners import Curve, error, perceptron
from periodfit.core.arrays import Floats
from periodfit.networks.training import Schedule
from periodfit.output.plots.canvas import GREY, INK

FUNCTIONS: dict[str, Curve] = {"x": np.positive, "tanh x": np.tanh, "sin x": np.sin, "x²": np.square}
SEEDS = 3


def analytic(lab: Lab) -> None:
    """Figures 1 and 3: training on [−5, 5] without [−1, 1]."""
    x = np.concatenate([np.linspace(-5, -1, 64), np.linspace(1, 5, 64)])
    shown = np.linspace(-15, 15, 600)
    beyond = shown[np.abs(shown) > 5]
    schedule = Schedule(lab.steps(3000), 64, 0.003)
    networks = {
        "snake, a = 1": ("snake", 1),
        "snake, a = 10": ("snake", 10),
        "relu": ("relu", 1),
        "tanh": ("tanh", 1),
    }
    rows = []
    with lab.figure(4.8, [list(FUNCTIONS)[:2], list(FUNCTIONS)[2:]], sharex=True) as panels:
        for title, truth in FUNCTIONS.items():
            runs = {
                name: [
                    perceptron(kind, [512], x, truth(x), schedule, a=a, seed=seed)
                    for seed in lab.seeds(SEEDS)
                ]
                for name, (kind, a) in networks.items()
            }
            _draw(panels[title], truth, x, truth(x), shown, runs)
            rows.append([title, *(_median_error(curves, truth, beyond) for curves in runs.values())])
    print_table(["function", *networks], rows)


def effect_of_a(lab: Lab) -> None:
    """Figure 11, on two scales of time. Each tone's amplitude is read off the fitted curve."""
    x, shown = np.linspace(-5, 5, 200), np.linspace(-5, 5, 600)
    waves = np.column_stack([np.sin(x), np.sin(4 * x)])

    def truth(x: Floats) -> Floats:
        return np.sin(x) + np.sin(4 * x) / 4

    titles = {1: "x as it is", 10: "x scaled to [0, 1]"}
    rows = []
    schedule = Schedule(lab.steps(2000), len(x), 0.001)
    with lab.figure(2.8, [list(titles.values())], sharey=True) as panels:
        for unit, title in titles.items():
            runs = {
                f"a = {a}": [
                    perceptron("snake", [64, 64], x, truth(x), schedule, a=a, unit=unit, seed=seed)
                    for seed in lab.seeds(SEEDS)
                ]
                for a in (1, 16)
            }
            _draw(panels[title], truth, x, truth(x), shown, runs)
            for name, curves in runs.items():
                amplitudes = np.median([np.linalg.lstsq(waves, curve(x))[0] for curve in curves], axis=0)
                rows.append([title, name, *amplitudes, _median_error(curves, truth, x)])
    print_table(["time", "network", "sin x (1)", "sin 4x (0.25)", "training error"], rows)


def against_rnn(lab: Lab) -> None:
    """Figure 9: 200 noisy points of sin(0.1x), and the next 100 against the clean signal."""
    x, future = np.arange(200.0), np.arange(200.0, 300)

    def truth(x: Floats) -> Floats:
        return np.sin(0.1 * x)

    titles = {noise: f"σ = {noise}" for noise in (0.1, 0.5, 1.0)}
    rows = []
    with lab.figure(2.8, [list(titles.values())], sharey=True) as panels:
        for noise, title in titles.items():
            runs: dict[str, list[Curve]] = {}
            for seed in lab.seeds(SEEDS):
                y = truth(x) + np.random.default_rng(seed).normal(0, noise, len(x))
                for name, curve in _rivals(lab, x, y, seed).items():
                    runs.setdefault(name, []).append(curve)
            _draw(panels[title], truth, x, y, future, runs)
            rows.append([noise, *(_median_error(curves, truth, future) for curves in runs.values())])
    print_table(["σ", *runs], rows)


def _rivals(lab: Lab, x: Floats, y: Floats, seed: int) -> dict[str, Curve]:
    options = lab.product_options | {"seed": seed}
    schedule = Schedule(lab.steps(1000), len(x), 0.001)
    return {
        "--model snake": learners.forecasts(learners.product(x, y, model="snake", **options)),
        "snake, a = 30": perceptron("snake", [64, 64], x, y, schedule, a=30, unit=len(x), seed=seed),
        "--model rnn --layers 64": learners.forecasts(
            learners.product(x, y, model="rnn", layers=64, **options)
        ),
    }


def _median_error(curves: list[Curve], truth: Curve, x: Floats) -> float:
    return float(np.median([error(curve, truth, x) for curve in curves]))


def _draw(axes: Any, truth: Curve, x: Floats, y: Floats, shown: Floats, runs: dict[str, list[Curve]]) -> None:
    axes.plot(shown, truth(shown), color=GREY, linewidth=4, alpha=0.5, label="signal")
    axes.plot(x, y, ".", color=INK, markersize=2, zorder=3, label="training data")
    low, high = axes.dataLim.intervaly
    for name, colour in coloured(runs).items():
        for curve in runs[name]:
            axes.plot(shown, curve(shown), color=colour, linewidth=0.8, label=name)
    axes.set_ylim(low - (high - low) / 5, high + (high - low) / 5)
