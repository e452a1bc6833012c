"""How well `rhythm` follows a period, beside pyBOAT: `python -m benchmarks.rhythm [DRAWS]`."""

from __future__ import annotations

import sys
import timeit
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from pyboat import WAnalyzer
from scipy.signal import lfilter

import periodfit
from periodfit.core.arrays import Floats

STEP = 0.5
HOURS = np.arange(0, 24 * 21, STEP)
MIDDLE = HOURS.mean()
TURNS: dict[str, Callable[[Floats], Floats]] = {
    "a drift": lambda hour: hour / 23 - hour**2 / 3e5,
    "a wobble": lambda hour: hour / 24.4 + 0.2 * np.sin(hour / 50),
    "a new period": lambda hour: hour / 24 + np.maximum(hour - MIDDLE, 0) * (1 / 22.8 - 1 / 24),
    "a jump of phase": lambda hour: (hour - 6 * (hour > MIDDLE)) / 24,
    "damping": lambda hour: hour / 25.2,
}
NOISES = (0.1, 0.3, 1.0)
SETTINGS = list(product([None, 48], [None, 49, 145, 337]))
"""pyBOAT's cut-off period for detrending, and the rows over which it smooths the ridge."""


def ours(hours: Floats, values: Floats) -> pd.DataFrame:
    return periodfit.fit(pd.DataFrame({"hour": hours, "value": values})).rhythm()


def ridges(values: Floats, settings: list[tuple[int | None, int | None]]) -> list[Floats]:
    analyzer, found = WAnalyzer(np.linspace(18, 32, 200), STEP), []
    for cut_off in dict.fromkeys(cut_off for cut_off, _ in settings):
        analyzer.compute_spectrum(values, T_c=cut_off, do_plot=False)
        windows = (window for each, window in settings if each == cut_off)
        found += [analyzer.get_maxRidge(smoothing_wsize=window).periods.to_numpy() for window in windows]
    return found


def scores(kind: str, noise: float, draws: int, rng: np.random.Generator) -> dict[str, float]:
    """Errors are taken a cycle or more from the ends, and from a jump, where no period is defined."""
    turns, size = TURNS[kind], 3 * np.exp(-HOURS / 250) if kind == "damping" else 1
    truth = 2e-3 / (turns(HOURS + 1e-3) - turns(HOURS - 1e-3))
    scored = (abs(HOURS - MIDDLE) < MIDDLE - 24) & ((abs(HOURS - MIDDLE) > 24) | ("jump" not in kind))
    misses, covered = [], []
    for _ in range(draws):
        values = size * np.cos(2 * np.pi * (turns(HOURS) + rng.random())) + rng.normal(0, noise, len(HOURS))
        table = ours(HOURS, values)
        period, error = (np.interp(HOURS, table.time, table[name]) for name in ("period", "period_error"))
        misses.append(abs(np.array([period, *ridges(values, SETTINGS)]) - truth)[:, scored].mean(axis=1))
        covered.append(np.mean((abs(period - truth) < 1.96 * error)[scored]))
    own, *peers = np.mean(misses, axis=0)
    return {"ours": own, "pyBOAT": min(peers), "ratio": own / min(peers), "covered": np.mean(covered)}


def seconds(rows: int, rng: np.random.Generator) -> dict[str, float]:
    hours = STEP * np.arange(rows)
    values = np.cos(2 * np.pi * hours / 24.3 + np.sin(9 * hours / hours[-1])) + rng.normal(0, 0.3, rows)
    fitted = periodfit.fit(pd.DataFrame({"hour": hours, "value": values}))
    tasks = {"rhythm": fitted.rhythm, "with the fit": lambda: ours(hours, values)}
    if rows <= 10_000:
        tasks["pyBOAT"] = lambda: ridges(values, [(None, 49)])
    return {
        name: min(timeit.repeat(task, number=1, repeat=3 if rows <= 10_000 else 1))
        for name, task in tasks.items()
    }


def called_unsteady(memory: float, draws: int, rng: np.random.Generator) -> float:
    from periodfit.core.observations import Axis, Observations, Times
    from periodfit.rhythm.following import follow

    noises = lfilter([1], [1, -memory], rng.normal(0, 0.5 - 0.35 * memory, (draws, len(HOURS))))
    found = (
        follow(Observations(Axis(), Times(HOURS), np.cos(HOURS / 3.9) + noise), 24.5) for noise in noises
    )
    return float(np.mean([not rhythm.is_steady for rhythm in found]))


def main(draws: int) -> None:
    rng = np.random.default_rng(1)
    table = pd.DataFrame({case: scores(*case, draws, rng) for case in product(TURNS, NOISES)}).T
    print(table.round(3), f"\ngeometric mean of the ratios: {np.exp(np.log(table.ratio).mean()):.2f}")
    print({memory: called_unsteady(memory, 25 * draws, rng) for memory in (0, 0.9, 1)})
    print(pd.DataFrame({rows: seconds(rows, rng) for rows in (10_000, 1_000_000)}).round(2))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8)
