"""Generated series for timing: a trend, cycles and noise at any size."""

from __future__ import annotations

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.sine.detect import tides


def _wave(time: Floats, period: float, phase: float = 0.0) -> Floats:
    return np.cos(2 * np.pi * time / period + phase)


def business(rows: int, freq: str, seed: int = 0) -> pd.DataFrame:
    """Daily, weekly and yearly cycles, as far as the cadence shows them, on a drifting level."""
    rng, stamps = np.random.default_rng(seed), pd.date_range("2005-01-01", periods=rows, freq=freq)
    days = ((stamps - stamps[0]) / pd.Timedelta(days=1)).to_numpy()
    cycles = {1: 8, 0.5: 3, 7: 5, 3.5: 2, 365.2425: 10}
    value = sum(size * _wave(days, period, rng.uniform(0, 6)) for period, size in cycles.items())
    level = 100 + np.cumsum(rng.normal(0, 4 / np.sqrt(rows), rows))
    return pd.DataFrame({"time": stamps, "value": np.round(level + value + rng.normal(0, 2, rows), 3)})


def scattered(rows: int, lines: int) -> pd.DataFrame:
    """Unrelated tones at random times."""
    rng = np.random.default_rng(rows)
    time = np.sort(rng.uniform(0, 1000, rows))
    periods = 1000 / rng.uniform(10, max(rows / 8, 20), lines)
    value = sum(_wave(time, period, period) for period in periods) + rng.normal(0, 0.3, rows)
    return pd.DataFrame({"time": time, "value": np.round(value, 4)})


def tide(years: int = 6) -> pd.DataFrame:
    """Hourly: some seventy constituents, and a surge."""
    rng, stamps = np.random.default_rng(0), pd.date_range("2000-01-01", periods=years * 8766, freq="h")
    days = np.arange(len(stamps)) / 24
    waves = [wave for group in tides.catalogue()[:4] for wave in group.values()][:70]
    value = sum(_wave(days, 1 / tides.frequency(w, 1), rank) / rank**1.3 for rank, w in enumerate(waves, 1))
    surge = np.convolve(rng.normal(0, 0.02, len(days)), 0.97 ** np.arange(200), "same")
    return pd.DataFrame(
        {"time": stamps, "value": np.round(value + surge + rng.normal(0, 0.02, len(days)), 3)}
    )


def paper(tones: int) -> pd.DataFrame:
    """The sine-network paper's signal, at 1,000 random times."""
    time = np.random.default_rng(0).uniform(0, 10, 1000)
    value = sum((-0.8) ** k * np.cos(2 * (k + 1) * time + np.pi / 12) for k in range(tones))
    return pd.DataFrame({"time": time, "value": value})
