"""Whole fits on one core, on a GPU and where `auto` puts them: `python -m benchmarks.devices`."""

from __future__ import annotations

import time

import pandas as pd
import torch

import periodfit
from benchmarks import signals

NETWORKS: dict[str, dict[str, object]] = {
    "sine-reg": {"solver": "gradient", "steps": 2000},
    "snake": {"steps": 1000},
    "lstm": {"steps": 200},
    "sine": {"steps": 500, "layers": 2048},
    "relu": {"steps": 300, "layers": (512, 512)},
    "snake-lstm": {"steps": 100, "layers": 256},
}
"""Three of the default size and three wide ones, with their steps cut to keep the run short."""


def timed(table: pd.DataFrame, name: str, device: str, **changes: object) -> tuple[float, pd.Series]:
    start = time.perf_counter()
    forecast = periodfit.fit(table, name, device=device, **NETWORKS[name] | changes).forecast()["forecast"]
    return time.perf_counter() - start, forecast


def main() -> None:
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    table = signals.business(2000, "D")
    for name, options in NETWORKS.items():
        timed(table, name, "cuda", steps=2)  # Kernels load on first use.
        runs = {device: timed(table, name, device) for device in ("cpu", "cuda", "auto")}
        gap = (runs["cuda"][1] - runs["cpu"][1]).abs().max() / table["value"].std()
        times = "".join(f"{device} {seconds:5.1f} s   " for device, (seconds, _) in runs.items())
        print(f"{name:11}{options!s:42}{times}forecasts differ by {gap:.0e} of the data's spread", flush=True)


if __name__ == "__main__":
    main()
