import numpy as np
import pytest
import torch

from periodfit.core.errors import UsageError
from periodfit.networks.recurrent import MOST_PREDICTIONS, Cell, check_even

TIMES, FUTURE = np.arange(400.0), np.arange(400.0, 500)


@pytest.mark.parametrize("kind", ["rnn", "lstm"])
def test_cell_matches_torch(rng, kind):
    cell = Cell(kind, 3, 5, learn_a=False)
    cell.randomise(rng, a=1.0)
    reference = {"rnn": torch.nn.RNN, "lstm": torch.nn.LSTM}[kind](3, 5, bias=False).double()
    # Torch puts the candidate before the output gate.
    order = np.arange(5) if kind == "rnn" else np.r_[0:10, 15:20, 10:15]
    reference.load_state_dict({"weight_ih_l0": cell.read.weight[order], "weight_hh_l0": cell.recall.T[order]})
    sequence = torch.tensor(rng.normal(size=(8, 2, 3)))
    torch.testing.assert_close(cell(sequence), reference(sequence)[0])


@pytest.mark.parametrize("name", ["rnn", "lstm", "snake-lstm"])
def test_a_cycle_is_continued_in_phase(learn, rng, name):
    _, forecast = learn(name, TIMES, np.sin(TIMES / 4) + rng.normal(0, 0.1, 400))
    for times in FUTURE, TIMES[100:], FUTURE + 0.5:
        assert np.abs(forecast(times) - np.sin(times / 4)).mean() < 0.1


@pytest.mark.statistical
def test_the_noise_of_a_short_record_is_not_memorised(learn, rng):
    _, forecast = learn("rnn", TIMES[200:], np.sin(TIMES[200:] / 10) + rng.normal(size=200))
    assert np.mean((forecast(FUTURE) - np.sin(FUTURE / 10)) ** 2) < 0.35


def test_an_absent_row_does_not_shift_the_phase(learn):
    times = np.delete(TIMES, [200, 395])
    _, forecast = learn("rnn", times, np.sin(times), steps=300)
    assert np.abs(forecast(FUTURE[:20]) - np.sin(FUTURE[:20])).mean() < 0.15


def test_a_cycle_runs_on_through_gaps(learn, rng):
    # The last gap is longer than a turn, and lies in the rows that the forecast starts from.
    times = np.delete(TIMES, np.r_[rng.choice(np.arange(1, 350), 30), 100:112, 370:397])
    _, forecast = learn("rnn", times, np.sin(times / 4) + rng.normal(0, 0.1, len(times)))
    assert np.abs(forecast(FUTURE) - np.sin(FUTURE / 4)).mean() < 0.1


@pytest.mark.parametrize(
    "times", [TIMES[TIMES % 7 < 5], np.sort(np.append(TIMES, 3)), TIMES**1.1, np.append(TIMES, 1e12)]
)
def test_uneven_times_are_refused(fit, times):
    with pytest.raises(UsageError, match=r"evenly spaced.*--resample"):
        fit("lstm", times, np.sin(times))


def test_rounding_and_daylight_saving_count_as_even():
    assert check_even("rnn", np.round(TIMES / 144, 4)) is None
    assert check_even("rnn", TIMES - (TIMES > 90) / 24 + (TIMES > 300) / 24) is None


def test_a_long_record_can_be_forecast_for_its_own_length(learn, rng):
    times = np.arange(200_000.0)
    network, _ = learn("rnn", times, rng.normal(size=len(times)), lookback=5, steps=1)
    assert network.patch * MOST_PREDICTIONS > len(times)


def test_an_endless_rollout_is_refused(learn):
    _, forecast = learn("rnn", TIMES, np.sin(TIMES), steps=1)
    with pytest.raises(UsageError, match="--horizon"):
        forecast([1e9])
