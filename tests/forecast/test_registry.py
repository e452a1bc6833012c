from pathlib import Path

import numpy as np
import pytest

from periodfit.forecast.registry import ENTRIES


@pytest.mark.parametrize("entry", ENTRIES, ids=str)
def test_every_model_fits_and_reloads_to_the_same_bytes(command, hourly, entry):
    hourly[:120].to_csv("data.csv", index=False)
    choice = ["--model", entry.name, *(["--solver", entry.solver] if entry.solver else [])]
    small = ["--steps", 20, "--layers", 8] if entry.on_torch else []
    request = ("--horizon", 30, "--components")
    first = command.ok("fit", "data.csv", *choice, *small, *request, "--save", "m.json")
    Path("data.csv").unlink()
    assert command.ok("predict", "m.json", *request).out == first.out
    table = first.table
    assert len(table) == 30
    assert (np.diff(table[["lower_95", "lower_80", "upper_80", "upper_95"]]) >= 0).all()
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.forecast, atol=1e-9)
    assert command("spectrum", "m.json").code == (0 if entry.has_spectrum else 2)


@pytest.mark.parametrize(
    "arguments",
    [
        ("--steps", 10),
        ("--model", "relu", "--snake-a", 2),
        ("--model", "relu", "--fixed-a"),
        ("--model", "snake", "--holidays", "US"),
        ("--model", "snake", "--solver", "newton"),
        ("--solver", "gradient", "--period", "24h"),
        ("--model", "naive", "--error", "value"),
    ],
    ids=str,
)
def test_an_option_that_the_model_does_not_use_is_refused(command, hourly_csv, arguments):
    assert "is not used by" in command.refusal(2, "fit", hourly_csv, *arguments)


def test_the_newton_solver_warns_of_cuda_and_ignores_the_window(command, hourly_csv):
    done = command.ok("fit", hourly_csv, "--device", "cuda", "--window", 3, "--quiet")
    assert "--solver gradient" in done.err and done.out == command.ok("fit", hourly_csv).out
