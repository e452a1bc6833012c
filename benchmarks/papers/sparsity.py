"""The sine paper's Figures 1 and 7: what the start, the penalty and the grid's spacing each do."""

from typing import Any

import numpy as np

from benchmarks.papers.lab import Lab, print_table
from benchmarks.papers.learners import (
    WINDOW,
    error,
    grid,
    live,
    random_times,
    sine_history,
    tones,
    windows_error,
)
from periodfit.networks.sines import SineNetwork
from periodfit.networks.training import Schedule
from periodfit.output.plots.canvas import BLUE, GREY, INK, PALETTE, RED

FUNDAMENTAL = 1.115
TONES = 4


def trajectories(lab: Lab) -> None:
    x, truth = random_times(1000), tones(TONES, FUNDAMENTAL)
    schedule = Schedule(lab.steps(200_000), 100, 1e-3, "sgd", settle=0)
    starts = {"normal": SineNetwork.normal(50, np.random.default_rng(0)), "grid": grid(50, 0.1)}
    penalties = ("none", "l1", "non-convex")
    mosaic = [[f"{start} start, penalty {penalty}" for penalty in penalties] for start in starts]
    rows = []
    with lab.figure(5.2, mosaic, sharex=True, sharey=True) as panels:
        for start, titles in zip(starts, mosaic, strict=True):
            for penalty, title in zip(penalties, titles, strict=True):
                history = sine_history(starts[start], x, truth(x), penalty, schedule)
                _draw_trails(panels[title], history)
                curve = history[-1].curve
                rows.append(
                    [
                        start,
                        penalty,
                        live(history[-1]),
                        error(curve, truth, x),
                        windows_error(curve, truth, 99),
                    ]
                )
    print_table(["start", "penalty", "live neurons", "training error", "99 windows"], rows)


def spacing(lab: Lab) -> None:
    """Every grid reaches the same frequency, so a finer one has more neurons."""
    x, truth, shown = random_times(1000), tones(1), np.linspace(0, 5 * WINDOW, 1500)
    schedule = Schedule(lab.steps(20_000), 100, 0.01, "sgd", settle=0)
    divisions = {"δ = 2π/R": 0.5, "δ = π/R": 1, "δ = π/2R": 2, "δ = π/4R": 4}
    rows = []
    with lab.figure(5.2, [[title] for title in divisions], sharex=True, sharey=True) as panels:
        for title, division in divisions.items():
            start = grid(round(16 * division), np.pi / WINDOW / division)
            panels[title].axvspan(0, WINDOW, color=GREY, alpha=0.15, label="training window")
            panels[title].plot(shown, truth(shown), color=GREY, linewidth=3, alpha=0.5, label="signal")
            row: list[Any] = [title]
            for penalty, colour in ("none", RED), ("non-convex", BLUE):
                network = sine_history(start, x, truth(x), penalty, schedule)[-1]
                panels[title].plot(
                    shown, network.curve(shown), color=colour, linewidth=1, label=f"penalty {penalty}"
                )
                row += [live(network), windows_error(network.curve, truth, 99)]
            rows.append(row)
    print_table(["spacing", "no penalty: live", "99 windows", "non-convex: live", "99 windows"], rows)


def _draw_trails(axes: Any, history: list[SineNetwork]) -> None:
    frequencies = np.array([network.frequencies for network in history])
    amplitudes = np.array([network.amplitudes for network in history])
    k = np.arange(TONES)
    axes.plot(frequencies, amplitudes, color=RED, linewidth=0.6, alpha=0.6)
    axes.plot((k + 1) * FUNDAMENTAL, 0.8**k, "D", color=PALETTE[2], markersize=8, label="the signal's tones")
    axes.plot(frequencies[-1], amplitudes[-1], ".", color=INK, markersize=5, label="neurons at the end")
    axes.set(xlabel="ω", ylabel="amplitude", xlim=(0, 5.2), ylim=(-0.05, 1.5))
    axes.label_outer()
