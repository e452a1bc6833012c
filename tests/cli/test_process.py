"""The command as a process: closed streams, signals, and a cluster that dies."""

import os
import signal
import socket
import subprocess
import sys
import time
from textwrap import dedent

import psutil
import pytest

QUICK = "--model naive --horizon 3"


def test_closed_or_full_stderr_leaves_the_result_clean(shell, hourly_csv):
    done = shell(f"set -e; periodfit fit data.csv {QUICK} --device cuda 2>&-")
    assert done.returncode == 0 and done.stdout.startswith("time,forecast") and done.stdout.count("\n") == 4
    full = shell(f"periodfit fit data.csv {QUICK} --device cuda 2>/dev/full")
    assert (full.returncode, full.stdout) == (0, done.stdout)


@pytest.mark.parametrize("words", ["read - <&-", "read data.csv >&-", "--version >/dev/full"])
def test_an_unusable_stream_is_one_line(shell, hourly_csv, words):
    done = shell(f"periodfit {words}")
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr


def test_a_run_that_needs_no_stream_works_without_any(shell, hourly_csv, tmp_path):
    assert shell(f"periodfit fit data.csv {QUICK} -o out.csv <&- >&- 2>&-").returncode == 0
    assert (tmp_path / "out.csv").read_text().count("\n") == 4


def test_a_notebooks_backend_need_not_be_installed(shell, hourly_csv, tmp_path):
    done = shell(f"periodfit fit data.csv {QUICK} -q --plot a.svg", MPLBACKEND="absent_inline")
    assert (done.returncode, done.stderr) == (0, "") and (tmp_path / "a.svg").exists()


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_during_the_imports_is_quiet(shell, hourly_csv, tmp_path, module):
    script = f"""
        import signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)

        class Interrupter:
            def find_spec(self, name, *rest):
                if name == {module!r}:
                    try:
                        signal.raise_signal(signal.SIGINT)
                    except BaseException as error:
                        raise ImportError("as an extension module does") from error

        sys.meta_path.insert(0, Interrupter())
        from periodfit.cli import main
        main()
    """
    (tmp_path / "start.py").write_text(dedent(script))
    done = shell("python start.py read data.csv")
    assert (done.returncode, done.stderr) == (130, "")


def start(folder, *arguments, program=(sys.executable, "-m", "periodfit")):
    def reset_signals():  # The test run itself may be ignoring them.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    return subprocess.Popen(
        [*program, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"PATH": ""},  # Stopping must not need pgrep.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=reset_signals,
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("number", "send"), [(signal.SIGHUP, os.killpg), (signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)]
)
def test_a_stopped_batch_leaves_no_worker_and_no_draft(sites, tmp_path, number, send):
    sites.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "m.json").write_text("yesterday")
    # Nobody reads stdout, so the run stalls there with its workers up and the model drafted.
    options = "--id site --model naive --jobs 2 --horizon 9000 --save m.json"
    with start(tmp_path, "fit", "data.csv", *options.split()) as process:
        wait_for(lambda: list(tmp_path.glob(".periodfit-*")) and psutil.Process(process.pid).children())
        children = psutil.Process(process.pid).children(recursive=True)
        send(process.pid, number)
        assert process.wait(60) == 128 + number
        wait_for(lambda: all(map(has_ended, children)))
        assert process.stderr.read() == ""
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "m.json"}
    assert (tmp_path / "m.json").read_text() == "yesterday"


def test_nohup_outlives_a_hangup(hourly_csv, tmp_path):
    nohup = ["/bin/sh", "-c", 'trap "" HUP; exec "$@"', "nohup", sys.executable, "-m", "periodfit"]
    with start(tmp_path, "fit", hourly_csv, "--model", "naive", "--horizon", 9000, program=nohup) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGHUP)
        assert len(process.stdout.readlines()) == 9000 and process.wait() == 0


def test_a_scheduler_that_dies_midway_is_one_line(sites, tmp_path):
    sites.to_csv(tmp_path / "data.csv", index=False)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    local = f"--host 127.0.0.1 --port {port} --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", *local.split()]
    impatient = (
        "import periodfit.forecast.batch as b; b.CONNECT_SECONDS = 3; import periodfit.cli as c; c.main()"
    )
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            next(line for line in scheduler.stderr if "Scheduler at" in line)
            words = f"fit data.csv --id site --scheduler 127.0.0.1:{port}".split()
            process = start(tmp_path, *words, program=[sys.executable, "-c", impatient])
            next(line for line in scheduler.stderr if "Receive client connection" in line)
            time.sleep(0.5)
        finally:
            scheduler.kill()
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, output) == (1, "") and errors.count("\n") == 1, errors
