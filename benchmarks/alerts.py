"""How often `check` alarms on healthy rows, and how often it finds a fault: `python -m benchmarks.alerts`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import periodfit
from periodfit.core.arrays import Floats

DAY = 24
Noise = Callable[[np.random.Generator, tuple[int, ...]], Floats]
NOISES: dict[str, tuple[Noise, float]] = {
    "normal": (lambda rng, shape: rng.normal(size=shape), 0),
    "log-normal": (lambda rng, shape: rng.lognormal(0, 0.5, shape), 0),
    "Student's t, 4": (lambda rng, shape: rng.standard_t(4, shape), 0),
    "Poisson, 0.3": (lambda rng, shape: 1.0 * rng.poisson(0.3, shape), 0),
    "red": (lambda rng, shape: rng.normal(size=shape), 0.9),
    "random walk": (lambda rng, shape: rng.normal(size=shape), 1),
}
"""Each with the share of a row that carries over to the next."""
DAYS_PER_FIT = 5


class Fault(NamedTuple):
    rows: slice
    """Of the day."""
    values: Callable[[Floats, Floats], Floats]
    """From the cycle and the noise at those rows."""


FAULTS = {
    "none": Fault(slice(0), lambda cycle, noise: cycle + noise),
    "a spike of 8 σ": Fault(slice(9, 10), lambda cycle, noise: cycle + 8),
    "4 σ for 4 hours": Fault(slice(9, 13), lambda cycle, noise: cycle + noise + 4),
    "−2 σ all day": Fault(slice(None), lambda cycle, noise: cycle + noise - 2),
    "no peak": Fault(slice(6, 18), lambda cycle, noise: cycle.min() + noise),
    "stuck for 8 hours": Fault(slice(8, 16), lambda cycle, noise: 0 * cycle + cycle[0] + noise[0]),
    "noise tripled": Fault(slice(None), lambda cycle, noise: cycle + 3 * noise),
}
PASTS = {"14 days": (14, 0), "60 days": (60, 0), "60 days, 3 incidents": (60, 3)}


def _hourly(values: Floats, first: int = 0) -> pd.DataFrame:
    stamps = pd.Timestamp("2024-01-01") + pd.to_timedelta(first + np.arange(len(values)), "h")
    return pd.DataFrame({"time": stamps, "value": values})


def false_share(noise: Noise, memory: float, rows: int, fits: int) -> float:
    """Each fit is followed by several draws of the next day."""
    rng, alarms = np.random.default_rng(3), 0
    for _ in range(fits):
        past = lfilter([1], [1, -memory], noise(rng, (rows,)))
        state = np.full((DAYS_PER_FIT, 1), memory * past[-1])
        days = lfilter([1], [1, -memory], noise(rng, (DAYS_PER_FIT, DAY)), zi=state)[0]
        fitted = periodfit.fit(_hourly(past))
        alarms += sum(not fitted.check(_hourly(day, rows)).empty for day in days)
    return alarms / (fits * DAYS_PER_FIT)


def found_shares(days: int, incidents: int, fits: int) -> dict[str, float]:
    """A daily cycle of 10 σ on a level of 100 σ. A past incident is 1 to 24 hours at 0, or at 300 σ."""
    rng, found = np.random.default_rng(4), dict.fromkeys(FAULTS, 0.0)
    cycle = 100 - 10 * np.cos(2 * np.pi * np.arange(DAY) / DAY)
    for _ in range(fits):
        past, noise = np.tile(cycle, days) + rng.normal(size=days * DAY), rng.normal(size=DAY)
        for start in rng.integers(0, (days - 2) * DAY, incidents):
            past[start : start + rng.integers(1, DAY + 1)] = rng.choice([0, 300])
        fitted = periodfit.fit(_hourly(past))
        for name, fault in FAULTS.items():
            day = cycle + noise
            day[fault.rows] = fault.values(cycle[fault.rows], noise[fault.rows])
            found[name] += (not fitted.check(_hourly(day, len(past))).empty) / fits
    return found


def _show(shares: dict[str, dict[str, float]], digits: int) -> None:
    print(pd.DataFrame(shares).T.to_string(float_format=f"{{:.{digits}%}}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    fits = int(sys.argv[1]) if sys.argv[1:] else 60
    _show({name: found_shares(*past, fits // 2) for name, past in PASTS.items()}, 0)
    for rows in (60, 200, 2000):
        _show({f"{rows:,} rows": {name: false_share(*kind, rows, fits) for name, kind in NOISES.items()}}, 1)
