"""How often healthy noise is given a cycle, or an alert: `python -m benchmarks.false_alarms`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats
from scipy.signal import lfilter

import periodfit
from periodfit.core.arrays import Floats

RUNS = 1000
Noise = Callable[[np.random.Generator, int], Floats]


def _filtered(*poles: float) -> Noise:
    return lambda rng, rows: lfilter([1], np.poly(poles), rng.normal(size=rows))


NOISES: dict[str, Noise] = {
    "white": _filtered(0.0),
    "red": _filtered(0.9),
    "random walk": _filtered(1.0),
    "smooth": _filtered(0.9, 0.98),
    "rare counts": lambda rng, rows: 1.0 * rng.poisson(0.2, rows),
}
SAMPLINGS = {
    "100–3,000 daily rows": ("D", 100, 3000, 1),
    "24–120 monthly rows": ("MS", 24, 120, 1),
    "50–500 rows at random hours": ("h", 50, 500, 10),
}
"""The grid, the fewest and the most rows, and the grid's points for each row."""
TAILS = {
    "normal": stats.norm(),
    "Laplace": stats.laplace(),
    "log-normal": stats.lognorm(0.5),
    "Student's t, 4": stats.t(4),
    "Poisson, 0.3": stats.poisson(0.3),
}
CHECKED_ROWS = 24


def share_with_a_line(noise: Noise, freq: str, fewest: int, most: int, thinning: int) -> float:
    rng, alarms = np.random.default_rng(2), 0
    for rows in rng.integers(fewest, most, RUNS):
        stamps = pd.date_range("2010-01-01", periods=rows * thinning, freq=freq)
        table = pd.DataFrame({"time": stamps, "value": noise(rng, len(stamps))})
        alarms += not periodfit.fit(table.sample(rows, random_state=rng)).spectrum().empty
    return alarms / RUNS


def chance_of_an_alert(tails: stats.rv_frozen, rows: int) -> float:
    """From the allowed range and the true distribution, since so rare an event cannot be counted."""
    rng, chances = np.random.default_rng(3), []
    later = pd.DataFrame({"time": rows + np.arange(CHECKED_ROWS), "value": -1e9})
    for _ in range(RUNS // 5):
        past = pd.DataFrame({"time": np.arange(rows), "value": tails.rvs(rows, random_state=rng)})
        allowed = periodfit.fit(past).check(later)
        chances.append(1 - np.prod(tails.cdf(allowed["upper"]) - tails.cdf(allowed["lower"])))
    return float(np.mean(chances))


def _show(shares: dict[str, dict[str, float]], digits: int) -> None:
    print(pd.DataFrame(shares).T.to_string(float_format=f"{{:.{digits}%}}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    sizes = (60, 200, 1000, 5000)
    _show({f"{n:,} rows": {name: chance_of_an_alert(t, n) for name, t in TAILS.items()} for n in sizes}, 2)
    lines = {
        name: {kind: share_with_a_line(noise, *sampling) for kind, noise in NOISES.items()}
        for name, sampling in SAMPLINGS.items()
    }
    _show(lines, 1)
