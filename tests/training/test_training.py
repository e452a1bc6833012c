"""The gate's weights, and the code that trains them, at a small size."""

import numpy as np
import pytest
import torch

from periodfit.sine.track import gate
from training import descent, real
from training.__main__ import SHARES, odds_of
from training.fingerprint import LEADS, fingerprint
from training.samples import joined, samples, tracker_of
from training.simulator import simulate


@pytest.fixture(scope="module")
def rows():
    """Of series that the shipped gate has not met."""
    rng = np.random.default_rng(0)
    examples = [one for one in map(simulate, range(10**6, 10**6 + 120)) if len(one.past) < 1200]
    return joined([part for one in examples for part in samples(tracker_of(one), one, 1, rng)])


def test_the_shipped_weights_were_trained_on_what_this_code_shows_the_gate():
    trained, now = gate.trained()["fingerprint"], fingerprint()
    assert trained.shape == now.shape, "run python -m training"
    # Rounding may tip a decision of detection on some machine, and so change one series.
    assert np.sum(~np.isclose(trained, now, rtol=1e-3, atol=1e-4).all(axis=1)) <= 1, "run python -m training"


def test_the_gate_answers_alike_in_training_and_in_use():
    inputs = tracker_of(simulate(0)).forecasts.mixtures[0].inputs(LEADS)
    member = gate.members()[0]
    parameters = {name: torch.tensor(one).double() for name, one in member.items()}
    in_training = gate.forward(parameters, gate.GateInputs(*map(torch.tensor, inputs)), torch)
    for ours, theirs in zip(gate.forward(member, inputs), in_training, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.slow
def test_the_shipped_weights_beat_untrained_ones_on_new_series(rows):
    loss, coverage = descent.scores(gate.members()[0], rows)
    assert loss < 0.97 * descent.scores(descent.untrained(rows), rows)[0] and 0.72 < coverage < 0.88


@pytest.mark.slow
def test_training_lowers_the_loss(rows):
    trained = descent.descend(rows, np.ones(len(rows["truth"])), 60)
    assert descent.scores(trained, rows)[0] < 0.98 * descent.scores(descent.untrained(rows), rows)[0]


def test_a_source_that_is_held_out_is_never_drawn():
    simulated = {f"{kind} 0": 1 for kind in SHARES}
    odds, real = odds_of({"a": 2, "b": 4, "c": 1, **simulated}, ["c"]), (1 - sum(SHARES.values())) / 2
    np.testing.assert_allclose(np.add.reduceat(odds, [0, 2, 6, 7]), [real, real, 0, 1 - 2 * real])
    np.testing.assert_allclose(odds[7:], list(SHARES.values()))


def test_data_other_than_the_pinned_is_refused(tmp_path):
    (tmp_path / "air_london_marylebone.csv.gz").write_bytes(b"other")
    with pytest.raises(SystemExit, match="air_london_marylebone"):
        real.pinned_families(tmp_path)
