"""How often pure noise is given a cycle: `python -m benchmarks.false_alarms`."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import periodfit

RUNS = 1000
POLES = {"white": [0.0], "red": [0.9], "random walk": [1.0], "smooth": [0.9, 0.98]}
SAMPLINGS = {
    "100–3,000 daily rows": ("D", 100, 3000),
    "24–120 monthly rows": ("MS", 24, 120),
}


def share_with_a_line(poles: list[float], freq: str, fewest: int, most: int) -> float:
    rng, alarms = np.random.default_rng(2), 0
    for rows in rng.integers(fewest, most, RUNS):
        noise = lfilter([1], np.poly(poles), rng.normal(size=rows))
        table = pd.DataFrame({"time": pd.date_range("2010-01-01", periods=rows, freq=freq), "value": noise})
        alarms += not periodfit.fit(table).spectrum().empty
    return alarms / RUNS


if __name__ == "__main__":
    shares = {
        name: {noise: share_with_a_line(poles, *sampling) for noise, poles in POLES.items()}
        for name, sampling in SAMPLINGS.items()
    }
    print(pd.DataFrame(shares).T.to_string(float_format="{:.1%}".format))
