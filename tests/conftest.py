import inspect
import io
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from periodfit.cli.app import execute


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


class Command:
    """Runs periodfit in this process, in an empty folder."""

    def __init__(self, capfd):
        self._capfd = capfd

    def __call__(self, *arguments):
        code = execute([str(argument) for argument in arguments])
        return Done(code, *self._capfd.readouterr())

    def ok(self, *arguments):
        done = self(*arguments)
        assert done.code == 0, done.err
        return done

    def refusal(self, code, *arguments):
        done = self(*arguments)
        assert (done.code, done.out) == (code, ""), done.err
        assert done.err.startswith("periodfit: error: ") and done.err.count("\n") == 1
        return done.err


@pytest.fixture
def rng():
    """Random numbers for a test that must hold on any seed. TEST_SEED chooses another."""
    return np.random.default_rng(int(os.environ.get("TEST_SEED", "0")))


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A `statistical` test states a rate: it must hold on over two draws in three, by Wald's sequential test.

    A draw that holds scores 1 and one that fails −2, until the score reaches 2 or −9. A test that holds on
    half its draws passes less often than on a single draw, and one that holds on 90 % fails once in 5,000.
    """
    names = inspect.signature(pyfuncitem.obj).parameters
    is_known_failure = pyfuncitem.get_closest_marker("xfail")
    if "rng" not in names or is_known_failure or not pyfuncitem.get_closest_marker("statistical"):
        return None
    score = 0
    while score < 2:
        try:
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in names})
            score += 1
        except AssertionError:
            if (score := score - 2) <= -9:
                raise
    return True


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    return Command(capfd)


@pytest.fixture
def shell(tmp_path):
    """Runs a bash script in an empty folder, with the installed command on the path."""

    def run(script, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            ["bash", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path} | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )

    return run


@pytest.fixture
def hourly():
    """Twenty days of a daily cycle of amplitude 5 that peaks at 16:00."""
    stamps = pd.date_range("2024-01-01", periods=480, freq="h")
    cycle = 5 * np.cos(2 * np.pi * (np.arange(480) - 16) / 24)
    return pd.DataFrame({"time": stamps, "value": 20 + cycle + np.random.default_rng(0).normal(0, 0.3, 480)})


@pytest.fixture
def hourly_csv(hourly, tmp_path):
    hourly.to_csv(tmp_path / "data.csv", index=False)
    return "data.csv"


@pytest.fixture
def sites():
    """A long table of three series, with ids that a reader could mistake for a number or a gap."""
    rng, time = np.random.default_rng(0), np.arange(200)
    return pd.concat(
        pd.DataFrame(
            {
                "site": site,
                "time": time,
                "value": np.cos(time / period * 2 * np.pi) + rng.normal(0, 0.05, 200),
            }
        )
        for site, period in {"north": 29.1, "007": 11.3, "NA": 7.7}.items()
    )


@dataclass
class Cluster:
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@pytest.fixture
def cluster(tmp_path_factory):
    """A real Dask scheduler and two workers on loopback. Each is a process, so none leaves tasks here."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(role, ready, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        log = folder / f"{len(processes)}.log"
        with log.open("w") as file:
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *local, *arguments]
            processes.append(subprocess.Popen(command, cwd=folder, stdout=file, stderr=file))
        deadline = time.monotonic() + 120
        while not (found := re.search(ready, log.read_text())):
            assert processes[-1].poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        return found[1]

    try:
        address = start("scheduler", r"Scheduler at: +(\S+)\n", "--port", "0")
        for _ in range(2):
            start("worker", r"Registered to: +(\S+)\n", address, "--nthreads", "1", "--no-nanny")
        yield Cluster(address, processes[0], processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()
