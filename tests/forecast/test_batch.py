import gc
import os
import socket
import time
import warnings
from pathlib import Path

import loky
import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.forecast import batch
from periodfit.forecast.batch import Workers
from periodfit.sine.track.forecasts import Forecasts


@pytest.fixture
def with_stub(sites):
    return pd.concat(
        [sites[:200], pd.DataFrame({"site": ["stub"], "time": [0], "value": [1.0]}), sites[200:]]
    )


def test_one_process_two_processes_and_a_cluster_write_the_same_bytes(command, with_stub, cluster):
    with_stub.to_csv("data.csv", index=False)
    results = []
    for where in (("--jobs", 1), ("--jobs", 2), ("--scheduler", cluster.address)):
        done = command("fit", "data.csv", "--id", "site", "--horizon", 20, "--save", "m.json", "-q", *where)
        assert done.code == 4 and "'stub'" in done.err and done.err.count("\n") == 1
        results.append((done.out, Path("m.json").read_bytes()))
    assert results[0] == results[1] == results[2]
    ids = [line.split(",")[0] for line in results[0][0].splitlines()]
    assert ids == ["id", *["north"] * 20, *["007"] * 20, *["NA"] * 20]
    assert command.ok("predict", "m.json", "--horizon", 20).out == results[0][0]


def test_a_worker_killed_midway_costs_no_series(sites, cluster):
    many = pd.concat(sites.assign(site=sites.site + f"-{copy}") for copy in range(8))
    killed = []

    def kill_once(fraction, state):
        if not killed:
            killed.append(fraction)
            cluster.workers[0].kill()

    fitted = periodfit.fit(many, id="site", scheduler=cluster.address, progress=kill_once)
    assert killed[0] < 0.1 and fitted.failures == {}
    assert fitted.forecast(horizon=5).equals(periodfit.fit(many, id="site").forecast(horizon=5))


def test_a_scheduler_that_does_not_answer_is_one_line(command, sites, monkeypatch):
    monkeypatch.setattr(batch, "CONNECT_SECONDS", 0.5)
    sites.to_csv("data.csv", index=False)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert address in command.refusal(1, "fit", "data.csv", "--id", "site", "--scheduler", address)


def test_a_series_of_a_batch_is_as_if_fitted_alone(with_stub, sites):
    with pytest.warns(periodfit.PeriodfitWarning, match="stub"):
        fitted = periodfit.fit(with_stub, id="site")
    assert fitted.ids == ["north", "007", "NA"] and list(fitted.failures) == ["stub"]
    alone = periodfit.fit(sites[sites.site == "007"].drop(columns="site"))
    assert fitted["007"].forecast().equals(alone.forecast())
    np.testing.assert_allclose(
        fitted.spectrum().groupby("id", sort=False).period.first(), [29.1, 11.3, 7.7], rtol=0.01
    )


def test_series_with_different_parts_share_the_columns(sites):
    sites.loc[(sites.site == "north").to_numpy(), "value"] = 3.0
    table = periodfit.fit(sites, id="site").forecast(horizon=5, components=True)
    np.testing.assert_allclose(
        table.filter(like="part_").sum(axis=1, skipna=False), table.forecast, atol=1e-12
    )


def test_warnings_and_crashes_name_their_series():
    def task(id, number, progress):
        warnings.warn("odd", periodfit.PeriodfitWarning, stacklevel=1)
        return 1 / number

    with pytest.warns(periodfit.PeriodfitWarning) as caught:
        assert dict(Workers().each(task, {"a": 0, "b": 2})) == {"b": 0.5}
    assert [str(warning.message)[:22] for warning in caught] == [
        "series 'a': odd",
        "series 'b': odd",
        "series 'a': ZeroDivisi",
    ]


def test_nothing_is_written_when_every_series_fails(command, sites):
    sites[sites.time == 0].to_csv("stubs.csv", index=False)
    sites.to_csv("data.csv", index=False)
    assert "no series is usable" in command.refusal(1, "fit", "stubs.csv", "--id", "site")
    assert "--period" in command.refusal(2, "fit", "data.csv", "--id", "site", "--period", "soon")


@pytest.mark.parametrize("name", ["read", "spectrum", "backtest"])
def test_every_command_takes_a_batch(command, with_stub, name):
    with_stub.to_csv("data.csv", index=False)
    done = command(name, "data.csv", "--id", "site")
    ids = dict.fromkeys(line.split(",")[0] for line in done.out.splitlines())
    pooled = [""] if name == "backtest" else []
    assert done.code == 4 and list(ids) == ["id", "north", "007", "NA", *pooled]


def test_series_that_only_at_lists_are_named(sites):
    at = pd.DataFrame({"site": ["007", "north", "NA", "south"], "time": 300})
    with pytest.warns(periodfit.PeriodfitWarning, match="1 series that the model lacks, such as 'south'"):
        assert len(periodfit.fit(sites, "naive", id="site").forecast(at=at)) == 3


def test_series_that_at_does_not_list_are_named(sites):
    fitted = periodfit.fit(sites, "naive", id="site")
    with pytest.warns(periodfit.PeriodfitWarning, match="2 series, such as 'north'"):
        assert list(fitted.forecast(at=pd.DataFrame({"site": ["007"], "time": [300]})).id) == ["007"]
    with pytest.raises(periodfit.DataError, match="no rows for 3 series"):
        fitted.forecast(at=pd.DataFrame({"site": ["7"], "time": [300]}))


def test_a_worker_process_that_dies_is_an_error_and_the_next_batch_runs():
    items = {"a": 1, "b": 2}
    with pytest.raises(periodfit.DataError, match="--jobs"):
        list(Workers(jobs=2).each(lambda id, code, progress: os._exit(code), items))
    assert dict(Workers(jobs=2).each(lambda id, number, progress: -number, items)) == {"a": -1, "b": -2}


def test_a_cluster_that_loses_every_worker_is_an_error(cluster, monkeypatch):
    monkeypatch.setattr(batch, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(batch, "WORKER_WAIT_SECONDS", 1)
    items = {str(number): 0.05 for number in range(100)}
    results = Workers(scheduler=cluster.address).each(
        lambda id, seconds, progress: time.sleep(seconds), items
    )
    next(results)
    for worker in cluster.workers:
        worker.kill()
    with pytest.raises(periodfit.DataError, match="--scheduler"):
        list(results)


def test_a_worker_that_grows_is_not_restarted():
    def task(id, size, progress):
        if size:
            vars(os).setdefault("ballast", np.ones(size))
        time.sleep(0.3)
        return os.getpid()

    try:
        sizes = {str(number): 45_000_000 * (number == 4) for number in range(18)}
        workers = dict(Workers(jobs=2).each(task, sizes))
    finally:
        loky.get_reusable_executor(2, reuse=True).shutdown()
    assert len(set(workers.values())) <= 2


def test_progress_never_runs_backwards():
    fractions = []
    periodfit.fit("sample_data/births.csv", progress=lambda fraction, words: fractions.append(fraction))
    assert len(set(fractions)) > 2 and fractions == sorted(fractions)


def test_a_batch_keeps_the_experts_of_only_a_few_series():
    rows = pd.DataFrame(
        {"id": np.arange(12).repeat(30), "time": np.tile(np.arange(30), 12), "value": np.sin(np.arange(360))}
    )
    fitted = periodfit.fit(rows, id="id")
    assert len(fitted.forecast(horizon=1)) == 12
    gc.collect()
    assert sum(type(each) is Forecasts for each in gc.get_objects()) < 12
