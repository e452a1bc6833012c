import gzip
import os
import threading
from pathlib import Path

import pytest

import periodfit
from periodfit.output.files import writing

QUICK = ("--model", "naive", "--horizon", 3)


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("yesterday")
    with pytest.raises(KeyboardInterrupt), writing(target) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert target.read_text() == "yesterday" and list(tmp_path.iterdir()) == [target]


def test_a_link_and_the_permissions_survive(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    with writing(link) as file:
        file.write(b"new")
    assert link.is_symlink() and real.read_text() == "new" and real.stat().st_mode & 0o777 == 0o600


def test_a_file_too_large_for_the_disk_changes_no_output(shell, hourly_csv, tmp_path):
    for name in ("out.csv", "m.json"):
        (tmp_path / name).write_text("yesterday")
    done = shell("ulimit -f 20; periodfit fit data.csv --model naive --horizon 9000 -o out.csv --save m.json")
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "out.csv" in done.stderr
    assert {path.read_text() for path in tmp_path.iterdir() if path.name != hourly_csv} == {"yesterday"}


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (("-o", "data.csv"), "overwrite the input"),
        (("--save", "hard.csv"), "overwrite the input"),
        (("-o", "soft.csv"), "overwrite the input"),
        (("-o", "a.csv", "--spectrum", "./a.csv"), "overwrite -o a.csv"),
        (("-o", "at.csv", "--at", "at.csv"), "overwrite the input"),
        (("--save", "-"), "stdout"),
        (("-o", "missing/a.csv"), "no folder"),
        (("-o", "."), "folder"),
        (("--plot", "a.bmp"), ".png"),
        (("-o", "a.xlsx"), ".csv"),
    ],
)
def test_a_bad_output_is_refused_before_the_data_is_read(command, outputs, cause):
    Path("data.csv").write_text("not a table")
    Path("at.csv").write_text("time\n1\n")
    Path("hard.csv").hardlink_to("data.csv")
    Path("soft.csv").symlink_to("data.csv")
    assert cause in command.refusal(2, "fit", "data.csv", *outputs)
    assert Path("data.csv").read_text() == "not a table"


def test_a_named_pipe_stays_a_pipe(command, hourly_csv):
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    command.ok("fit", hourly_csv, *QUICK, "-o", "pipe")
    reader.join(30)
    assert received == [command.ok("fit", hourly_csv, *QUICK).out] and Path("pipe").is_fifo()


def test_dev_stdout_appends_to_a_log_and_stdin_counts_as_an_input(shell, hourly_csv, tmp_path):
    before = (tmp_path / hourly_csv).read_text()
    done = shell(
        "echo first > log; periodfit fit data.csv --model naive --horizon 3 -q -o /dev/stdout >> log;"
        "periodfit read - -o data.csv < data.csv"
    )
    assert (tmp_path / "log").read_text().splitlines()[:2] == [
        "first",
        "time,forecast,lower_80,upper_80,lower_95,upper_95",
    ]
    assert done.returncode == 2 and (tmp_path / hourly_csv).read_text() == before


def test_head_is_quiet_and_the_files_are_still_written(shell, hourly_csv, tmp_path):
    done = shell(
        "set -o pipefail; periodfit fit data.csv --model naive --horizon 200000 --save m.json | head -n 1"
    )
    assert (done.returncode, done.stderr) == (0, "") and (tmp_path / "m.json").exists()


def test_a_gz_name_is_compressed(command, hourly_csv):
    command.ok("fit", hourly_csv, *QUICK, "-o", "out.csv.gz")
    assert (
        gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == command.ok("fit", hourly_csv, *QUICK).out
    )


@pytest.mark.parametrize(
    ("source", "output"),
    [("~/data.csv", "data.csv"), ("data.csv", "~/data.csv"), ("data.csv", "absent/../data.csv")],
)
def test_an_input_is_safe_under_any_spelling(command, hourly_csv, tmp_path, monkeypatch, source, output):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "overwrite the input" in command.refusal(2, "fit", source, *QUICK, "-o", output)


def test_a_tilde_is_home_for_models_and_outputs(command, hourly_csv, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    first = command.ok("fit", hourly_csv, *QUICK, "--save", "~/m.json").out
    command.ok("predict", "~/m.json", "--horizon", 3, "-o", "~/out.csv")
    assert Path("out.csv").read_text() == first


def test_the_data_stays_safe_after_a_change_of_folder(command, hourly_csv, monkeypatch):
    fitted = periodfit.fit(hourly_csv, "naive")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    with pytest.raises(periodfit.UsageError, match="overwrite"):
        fitted.save(f"../{hourly_csv}")


@pytest.mark.parametrize("output", ["loop", "loop/out.csv"])
def test_a_loop_of_links_is_refused(command, hourly_csv, output):
    Path("loop").symlink_to("loop")
    assert "links" in command.refusal(2, "fit", hourly_csv, *QUICK, "-o", output)


def test_a_run_that_fails_on_stdout_keeps_the_old_model(shell, hourly_csv, tmp_path):
    (tmp_path / "m.json").write_text("yesterday")
    done = shell("periodfit fit data.csv --model naive --save m.json > /dev/full")
    assert done.returncode == 1 and (tmp_path / "m.json").read_text() == "yesterday"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_but_not_its_date(tmp_path):
    target = tmp_path / "out.csv"
    target.touch()
    os.chown(target, 1234, 5678)
    os.utime(target, (0, 0))
    with writing(target):
        pass
    assert (target.stat().st_uid, target.stat().st_gid) == (1234, 5678) and target.stat().st_mtime > 0
