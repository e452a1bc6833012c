"""The sine paper's Figure 5: the error of a frequency against noise, beside the Cramér–Rao bound."""

import numpy as np

from benchmarks.papers import learners
from benchmarks.papers.lab import Lab, coloured, print_table
from benchmarks.papers.learners import WINDOW
from periodfit.core.arrays import Floats
from periodfit.networks.training import Schedule
from periodfit.output.plots.canvas import INK

LOWEST, HIGHEST = 1.59, 15.0
NOISES = (0.001, 0.01, 0.1, 0.3, 1.0)
METHODS = ("--solver newton", "regularized sine", "periodogram")


def against_noise(lab: Lab) -> None:
    noises = NOISES[:2] if lab.quick else NOISES
    titles = {100: "100 points", 1000: "1,000 points"}
    rows = []
    with lab.figure(3.6, [list(titles.values())], sharey=True) as panels:
        for count, title in titles.items():
            misses = np.array(
                [[_misses(lab, count, noise, seed) for seed in lab.seeds(15)] for noise in noises]
            )
            errors = np.sqrt(np.nanmean(misses**2, axis=1))
            bounds = np.sqrt(24 / count) * np.array(noises) / WINDOW
            for (method, colour), series in zip(coloured(METHODS).items(), errors.T, strict=True):
                panels[title].loglog(noises, series, "o-", color=colour, label=method)
            panels[title].loglog(noises, bounds, "--", color=INK, linewidth=1, label="Cramér–Rao bound")
            panels[title].set(xlabel="noise σ, at amplitude 1", ylabel="root mean square error of ω")
            panels[title].label_outer()
            unfound = np.isnan(misses[:, :, 0]).sum(axis=1)
            rows += [[count, *row] for row in zip(noises, bounds, *(errors.T / bounds), unfound, strict=True)]
    print_table(
        ["points", "σ", "bound", *(f"{method} / bound" for method in METHODS), "newton finds none"], rows
    )


def _misses(lab: Lab, count: int, noise: float, seed: int) -> Floats:
    """Each method's error on one random tone; NaN where the newton solver finds nothing significant."""
    rng = np.random.default_rng([seed, count, round(1000 * noise)])
    frequency, x = rng.uniform(LOWEST, HIGHEST), np.sort(rng.uniform(0, WINDOW, count))
    y = np.cos(frequency * x + rng.uniform(0, 2 * np.pi)) + rng.normal(0, noise, count)
    lines = learners.product(x, y).spectrum()["frequency"].to_numpy(float)
    schedule = Schedule(lab.steps(5000), count, 0.02, "sgd", settle=0)
    network = learners.sine_history(learners.grid(50), x, y, "non-convex", schedule)[-1]
    newton = 2 * np.pi * lines[0] if len(lines) else np.nan
    return (
        np.array([newton, network.frequencies[network.amplitudes.argmax()], _periodogram(x, y)]) - frequency
    )


def _periodogram(x: Floats, y: Floats) -> float:
    """Where |Σ y·e^{−iωx}| is largest, on finer and finer grids."""
    trials = np.linspace(LOWEST / 2, HIGHEST + 1, 200)
    for _ in range(6):
        best = trials[np.abs(np.exp(-1j * np.outer(trials, x)) @ y).argmax()]
        trials = best + (trials[1] - trials[0]) * np.linspace(-1, 1, 21)
    return float(best)
