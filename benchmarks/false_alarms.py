"""How often healthy noise is given a cycle: `python -m benchmarks.false_alarms`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import periodfit
from periodfit.core.arrays import Floats

RUNS = 300
Noise = Callable[[np.random.Generator, int], Floats]


def _filtered(*poles: float) -> Noise:
    return lambda rng, rows: lfilter([1], np.poly(poles), rng.normal(size=rows))


NOISES: dict[str, Noise] = {
    "white": _filtered(0.0),
    "red": _filtered(0.9),
    "random walk": _filtered(1.0),
    "alternating": _filtered(-0.8),
    "smooth": _filtered(0.9, 0.98),
    "rare counts": lambda rng, rows: 1.0 * rng.poisson(0.2, rows),
}
SAMPLINGS = {
    "100–3,000 daily rows": ("D", 100, 3000, 1),
    "24–120 monthly rows": ("MS", 24, 120, 1),
    "50–500 rows at random hours": ("h", 50, 500, 10),
}
"""The grid, the fewest and the most rows, and the grid's points for each row."""


def share_with_a_line(noise: Noise, freq: str, fewest: int, most: int, thinning: int) -> float:
    rng, alarms = np.random.default_rng(2), 0
    for rows in rng.integers(fewest, most, RUNS):
        stamps = pd.date_range("2010-01-01", periods=rows * thinning, freq=freq)
        table = pd.DataFrame({"time": stamps, "value": noise(rng, len(stamps))})
        alarms += not periodfit.fit(table.sample(rows, random_state=rng)).spectrum().empty
    return alarms / RUNS


if __name__ == "__main__":
    shares = {
        name: {kind: share_with_a_line(noise, *sampling) for kind, noise in NOISES.items()}
        for name, sampling in SAMPLINGS.items()
    }
    print(pd.DataFrame(shares).T.to_string(float_format="{:.1%}".format))
