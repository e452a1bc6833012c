"""Wall time of a call, and wall time and peak memory of a whole command."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

# A child inherits its parent's peak memory, so commands are started from a small process of their own.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float = float("nan")


def _best(measure: Callable[[], Cost], patience: float) -> Cost:
    """The quickest of up to five runs; fewer if they are slow."""
    costs = [measure()]
    while len(costs) < 5 and sum(cost.seconds for cost in costs) < patience:
        costs.append(measure())
    return min(costs)


def call(work: Callable[[], object], patience: float = 3.0) -> Cost:
    def measure() -> Cost:
        start = time.perf_counter()
        work()
        return Cost(time.perf_counter() - start)

    return _best(measure, patience)


def command(*arguments: object, patience: float = 10.0) -> Cost:
    """Runs `python ARGUMENTS`, with bytecode cached as it is in an installed package."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    line = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]

    def measure() -> Cost:
        seconds, peak = subprocess.run(line, check=True, capture_output=True, env=environment).stdout.split()
        return Cost(float(seconds), int(peak) / 2 ** (20 if sys.platform == "darwin" else 10))

    return _best(measure, patience)
