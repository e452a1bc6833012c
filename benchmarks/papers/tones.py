"""The sine paper's Figures 3 and 4: error against the number of windows, for every architecture."""

import numpy as np

from benchmarks.papers import learners
from benchmarks.papers.lab import Lab, coloured, print_table
from benchmarks.papers.learners import WINDOW, Curve, windows_error
from periodfit.core.arrays import Floats
from periodfit.networks.sines import SineNetwork
from periodfit.networks.training import Schedule
from periodfit.output.plots.canvas import GREY

WINDOWS = (1, 2, 3, 5, 10, 20, 50, 99)
BASELINE_WIDTH = 1200
SNAKE_A = 27.5


def single_tone(lab: Lab) -> None:
    _compare(lab, learners.tones(1), 50, Schedule(lab.steps(20_000), 100, 0.01, "sgd", settle=0))


def multi_tone(lab: Lab) -> None:
    _compare(lab, learners.tones(25), 200, Schedule(lab.steps(200_000), 100, 0.001, "sgd", settle=0))


def _compare(lab: Lab, truth: Curve, width: int, schedule: Schedule) -> None:
    x = learners.random_times(1000)
    y = truth(x)
    published = learners.sine_history(learners.grid(width), x, y, "non-convex", schedule)[-1]
    solvers = {
        "--solver gradient": learners.product(x, y, solver="gradient", **lab.product_options),
        "--solver newton": learners.product(x, y),
    }
    curves = _baselines(lab, x, y) | {"regularized sine": published.curve}
    curves |= {name: learners.forecasts(fitted) for name, fitted in solvers.items()}
    errors = {name: [windows_error(curve, truth, k) for k in WINDOWS] for name, curve in curves.items()}
    _draw(lab, truth, curves, errors)
    shown = [WINDOWS.index(k) for k in (1, 10, 99)]
    rows = ([name, *np.take(series, shown)] for name, series in errors.items())
    print_table(["model", "1 window", "10 windows", "99 windows"], rows)
    strongest = published.frequencies[published.amplitudes.argmax()]
    found = [["regularized sine", learners.live(published), abs(strongest - 2)]]
    for name, fitted in solvers.items():
        lines = fitted.spectrum()["frequency"].to_numpy(float)
        found.append([name, len(lines), abs(2 * np.pi * lines[0] - 2) if len(lines) else np.nan])
    print_table(["model", "live neurons", "error in the strongest ω"], found)


def _baselines(lab: Lab, x: Floats, y: Floats) -> dict[str, Curve]:
    schedule = Schedule(lab.steps(10_000), 100, 0.003)
    curves = {
        name: learners.perceptron(name, [BASELINE_WIDTH], x, y, schedule, a=SNAKE_A)
        for name in ("relu", "tanh", "snake")
    }
    start = SineNetwork.normal(BASELINE_WIDTH, np.random.default_rng(0))
    return curves | {"plain sine": learners.sine_history(start, x, y, "none", schedule)[-1].curve}


def _draw(lab: Lab, truth: Curve, curves: dict[str, Curve], errors: dict[str, list[float]]) -> None:
    titles = ["first windows", "99th window", "mean squared error"]
    colours = coloured(reversed(curves))
    with lab.figure(4.6, [[titles[0], titles[2]], [titles[1], titles[2]]], width_ratios=[2, 1]) as panels:
        near, far, growth = (panels[title] for title in titles)
        near.axvspan(0, WINDOW, color=GREY, alpha=0.15)
        for axes, first, last in (near, 0, 2.5), (far, 98, 99):
            x = np.linspace(first * WINDOW, last * WINDOW, 1200)
            axes.plot(x, truth(x), color=GREY, linewidth=4, alpha=0.5, label="signal")
            axes.set_ylim(truth(x).min() - 1, truth(x).max() + 1)
            for name, curve in curves.items():
                axes.plot(x, curve(x), color=colours[name], linewidth=0.9, label=name)
        for name, series in errors.items():
            growth.loglog(WINDOWS, series, ".-", color=colours[name])
        growth.set_xlabel("windows")
