import numpy as np
import pytest
import torch

from periodfit.core.errors import PeriodfitWarning
from periodfit.core.network_options import PENALTIES
from periodfit.core.observations import Times
from periodfit.networks.sines import Penalty, SineNetwork, SineObjective

X = np.sort(np.random.default_rng(1).uniform(0, 10, 1000))
FAR = np.linspace(0, 990, 5000)


def tone(x):
    return np.cos(2 * x + np.pi / 12)


def far_error(forecast):
    return np.mean((forecast(FAR) - tone(FAR)) ** 2)


@pytest.mark.parametrize("kind", PENALTIES)
@pytest.mark.parametrize("batch", [slice(None), torch.tensor([3, 3, 9, 17])])
def test_hand_written_gradient_matches_autograd(rng, kind, batch):
    network, table = SineNetwork.normal(7, rng), torch.tensor(rng.normal(size=(20, 2)))
    network.neurons[1:, 0] = 0
    network.constant += 0.3
    loss, gradient = SineObjective(network, table, Penalty(kind, rate=0.02)).gradient(batch, step=251)
    leaves = network.neurons.requires_grad_(), network.constant.requires_grad_()
    error = (network(table[batch, 0]) - table[batch, 1]).square().mean()
    radii = (network.neurons[1:].square().sum(0) + 1e-20).sqrt()
    penalty = {"none": 0, "l1": radii.sum(), "non-convex": -(-radii).exp().sum()}[kind]
    slopes = torch.autograd.grad(error + np.exp(-0.5) * penalty, leaves)
    torch.testing.assert_close(gradient, torch.cat([slope.flatten() for slope in slopes]), rtol=0, atol=1e-13)
    torch.testing.assert_close(loss, error.detach())


@pytest.mark.parametrize("window", [1.0, 10.0, 300.0])
def test_single_tone_leaves_one_neuron_that_holds_for_99_windows(learn, window):
    network, forecast = learn("sine-reg", X, tone(X), window=window)
    assert len(network.frequencies) == 1
    assert far_error(forecast) < 1e-18


@pytest.mark.parametrize("fundamental", [2.0, 3.3])
def test_25_tones_are_all_kept_and_hold_for_99_windows(learn, fundamental):
    def tones(x):
        return np.cos(np.outer(x, fundamental * np.arange(1, 26)) + np.pi / 12) @ (-0.8) ** np.arange(25)

    network, forecast = learn("sine-reg", X, tones(X))
    assert len(network.frequencies) == 25
    assert np.mean((forecast(FAR) - tones(FAR)) ** 2) < 1e-9


@pytest.mark.parametrize("ablation", [{"penalty": "none"}, {"penalty": "l1"}])
def test_ablated_penalties_fit_the_window_with_several_neurons_and_drift(learn, ablation):
    network, forecast = learn("sine-reg", X, tone(X), **ablation)
    assert len(network.frequencies) > 1
    assert np.mean((forecast(X) - tone(X)) ** 2) < 1e-4
    assert far_error(forecast) > 1e-8


def test_normal_start_cannot_reach_a_fast_tone(learn):
    _, forecast = learn("sine-reg", X, tone(10 * X), start="normal", steps=2000)
    assert np.mean((forecast(X) - tone(10 * X)) ** 2) > 0.4


@pytest.mark.statistical
@pytest.mark.slow
def test_lines_describe_the_signal_with_honest_errors(fit, rng):
    origin, times = 19_000.0, np.arange(600.0)
    truth = [(31.7, 5.0, 40.0), (6.3, 2.0, 300.0)]
    values = 100 + sum(a * np.cos(2 * np.pi * (times + origin) / p - np.radians(lag)) for p, a, lag in truth)
    fitted = fit("sine-reg", times, values + rng.normal(size=600), origin=origin)
    lines = fitted.lines()
    assert len(lines) == 2
    for line, (period, amplitude, _) in zip(lines, truth, strict=True):
        bound = np.sqrt(24 / 600) / (amplitude * 600) * period**2 / (2 * np.pi)
        assert 0.7 < line.period_error / bound < 1.4
        assert abs(line.period - period) < 4 * line.period_error
        assert abs(line.amplitude - amplitude) < 4 * line.amplitude_error < 0.35
        assert times[-1] - period < line.peak_time <= times[-1]
        assert np.cos(2 * np.pi * (line.peak_time + origin) / line.period - np.radians(line.phase)) > 0.9999
    waves = sum(
        w.amplitude * np.cos(2 * np.pi * (times + origin) / w.period - np.radians(w.phase)) for w in lines
    )
    assert np.ptp(fitted.predict(Times(times)).center - waves) < 1e-8


def test_noise_leaves_no_neuron(learn, rng):
    network, forecast = learn("sine-reg", np.arange(500), 7 + rng.normal(size=500))
    assert len(network.frequencies) == 0
    assert np.abs(forecast([600, 6000]) - 7).max() < 0.15


def test_default_grid_reaches_thousands_of_cycles(learn, rng):
    times = np.arange(30_000.0)
    _, forecast = learn("sine-reg", times, np.sin(times / 1.3) + rng.normal(0, 0.3, len(times)))
    assert np.abs(forecast(times + 7000) - np.sin((times + 7000) / 1.3)).max() < 0.1


def test_a_given_width_that_cannot_reach_the_cycle_warns(fit):
    with pytest.warns(PeriodfitWarning, match="beyond the 8 that 16 neurons reach"):
        fit("sine-reg", X, tone(10 * X), layers=(16,), steps=10)
