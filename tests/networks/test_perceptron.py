import numpy as np
import pytest

TIMES, FUTURE = np.arange(900.0), np.arange(900.0, 1200)


def rmse(forecast, truth, times):
    return np.sqrt(np.mean((forecast(times) - truth(times)) ** 2))


def cycles(times):
    return 50 + 0.02 * times + 4 * np.sin(times / 20 + 1) + 2 * np.cos(2 * np.pi * times / 7)


@pytest.mark.parametrize("name", ["snake", "sin", "x+sin", "sin+cos"])
def test_periodic_activations_continue_a_trend_and_two_cycles(learn, rng, name):
    _, forecast = learn(name, TIMES, cycles(TIMES) + rng.normal(0, 0.5, 900))
    assert rmse(forecast, cycles, FUTURE) < 0.25


@pytest.mark.parametrize("name", ["snake", "x+sin"])
def test_a_record_without_a_trend_gets_none_far_ahead(learn, rng, name):
    _, forecast = learn(name, TIMES, np.sin(TIMES / 9) + rng.normal(0, 0.5, 900), steps=500)
    assert abs(forecast(TIMES + 1e6).mean()) < 0.1


@pytest.mark.parametrize("name", ["relu", "leaky-relu", "tanh", "swish", "sine"])
def test_baselines_fit_the_record(learn, name):
    _, forecast = learn(name, TIMES, np.sin(TIMES / 70), steps=1000)
    assert rmse(forecast, lambda times: np.sin(times / 70), TIMES) < 0.1


def test_relu_ends_in_a_straight_line(learn):
    _, forecast = learn("relu", TIMES, np.sin(TIMES / 70), steps=100)
    assert np.abs(np.diff(forecast(1e7 + FUTURE), 2)).max() < 1e-8


@pytest.mark.parametrize("start", ["peaks", "random"])
@pytest.mark.slow
def test_default_a_lets_a_deep_snake_fit_ten_cycles(learn, start):
    _, forecast = learn("snake", TIMES, np.sin(TIMES / 14), layers=(64, 64), start=start)
    assert rmse(forecast, lambda times: np.sin(times / 14), TIMES) < 0.1


@pytest.mark.parametrize("name", ["snake", "snake-lstm"])
@pytest.mark.parametrize("learn_a", [False, True])
def test_a_moves_only_when_it_is_learnt(learn, name, learn_a):
    network, _ = learn(name, TIMES, cycles(TIMES), snake_a=2.0, learn_a=learn_a, steps=20)
    (a,) = [tensor for key, tensor in network.state_dict().items() if key.endswith(".a")]
    assert bool((a != 2).any()) == learn_a
