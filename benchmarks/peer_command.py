"""A peer as a whole command: `python -m benchmarks.peer_command PEER DATA.csv [SEASON...]`.

It reads the file, forecasts 100 steps of each series in it, two at a time or with --loop one, and writes CSV.
"""

from __future__ import annotations

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd

from benchmarks.collection import Case
from benchmarks.peers import PEERS


def forecast(peer: str, seasons: tuple[int, ...], past: pd.DataFrame) -> pd.DataFrame:
    step = past["time"].iloc[-1] - past["time"].iloc[-2]
    future = pd.DataFrame({"time": pd.date_range(past["time"].iloc[-1] + step, periods=100, freq=step)})
    return future.assign(forecast=PEERS[peer](Case("", "", past, future, seasons)))


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[2], parse_dates=["time"])
    work = partial(forecast, sys.argv[1], tuple(int(word) for word in sys.argv[3:] if word.isdigit()))
    if "--loop" in sys.argv:
        result = pd.concat(work(series) for _, series in table.groupby("id"))
    elif "id" in table:
        with ProcessPoolExecutor(2) as pool:
            result = pd.concat(pool.map(work, (series for _, series in table.groupby("id")), chunksize=10))
    else:
        result = work(table)
    result.to_csv(sys.stdout, index=False)
