import numpy as np
import pytest
import torch

from periodfit.core.errors import UsageError
from periodfit.core.network_options import OPTIMIZERS
from periodfit.networks import devices, training
from periodfit.networks.optimizers import RULES
from periodfit.networks.training import Schedule

TIMES = np.arange(200.0)
TONE = np.sin(TIMES / 5)
REFERENCES = {
    "adam": torch.optim.Adam,
    "sgd": lambda weights, lr: torch.optim.SGD(weights, lr, momentum=0.9),
    "rmsprop": torch.optim.RMSprop,
}


def descend(name, gradients):
    position = torch.zeros_like(gradients[0])
    rule = RULES[name](position)
    for step, gradient in enumerate(gradients, start=1):
        position -= 0.1 * rule.direction(gradient, step)
    return position


@pytest.mark.parametrize("name", REFERENCES)
def test_rules_match_torch(name, rng):
    gradients = torch.tensor(rng.normal(size=(30, 4)))
    position = torch.zeros_like(gradients[0])
    reference = REFERENCES[name]([position], lr=0.1)
    for gradient in gradients:
        position.grad = gradient.clone()
        reference.step()
    torch.testing.assert_close(descend(name, gradients), position, rtol=1e-12, atol=1e-12)


def test_laprop_matches_its_paper(rng):
    gradients = rng.normal(size=(30, 4))
    position = mean = square = 0
    for step, gradient in enumerate(gradients, start=1):
        square = 0.999 * square + 0.001 * gradient**2
        mean = 0.9 * mean + 0.1 * gradient / (np.sqrt(square / (1 - 0.999**step)) + 1e-15)
        position -= 0.1 * mean / (1 - 0.9**step)
    np.testing.assert_allclose(descend("laprop", torch.tensor(gradients)), position, rtol=1e-10)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("name", ["sine-reg", "snake"])
def test_every_optimizer_learns_a_tone(learn, name, optimizer):
    _, forecast = learn(name, TIMES, TONE, optimizer=optimizer, steps=3000 if name == "sine-reg" else 300)
    assert np.abs(forecast(TIMES + 200) - np.sin((TIMES + 200) / 5)).max() < 0.05


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("name", ["snake", "relu", "x+sin"])
def test_default_rates_are_stable_in_deep_networks(learn, name, optimizer):
    _, forecast = learn(name, TIMES, TONE, layers=(64, 64), optimizer=optimizer, steps=200)
    assert np.mean((forecast(TIMES) - TONE) ** 2) < 0.7


@pytest.mark.parametrize(
    ("name", "optimizer", "rate"),
    [("sine-reg", "sgd", 50), ("relu", "sgd", 50), ("rnn", "sgd", 1e4), ("sine", "adam", 1e4)],
)
def test_divergence_is_an_error_that_names_the_rate(fit, name, optimizer, rate):
    with pytest.raises(UsageError, match=r"diverged.*--rate"):
        fit(name, TIMES, TONE, optimizer=optimizer, rate=rate, steps=200)


@pytest.mark.parametrize("name", ["sine-reg", "tanh"])
def test_progress_rises_to_one_and_gives_the_loss(fit, name):
    reports = []
    fit(name, TIMES, TONE, steps=250, progress=lambda *report: reports.append(report))
    fractions = [fraction for fraction, _ in reports]
    assert fractions == sorted(fractions) and fractions[0] > 0 and fractions[-1] == pytest.approx(1)
    assert all(words.startswith("loss ") for _, words in reports)


@pytest.mark.parametrize(
    ("name", "optimizer"),
    [
        *(("sine-reg", optimizer) for optimizer in OPTIMIZERS),
        ("snake", "sgd"),
        ("relu", "sgd"),
        ("snake-lstm", "adam"),
    ],
)
def test_no_number_is_read_from_the_device_between_looks(learn, monkeypatch, name, optimizer):
    """A meta tensor has no values, so the first read of one raises: that must be at the end of a block."""
    steps = []
    monkeypatch.setattr(devices, "choose_device", lambda *_: torch.device("meta"))
    monkeypatch.setattr(Schedule, "rate_at", lambda _, step: steps.append(step) or 0.01)
    monkeypatch.setattr(training, "BLOCK", 3)
    with pytest.raises(NotImplementedError, match="copy out of meta"):
        learn(name, TIMES, TONE, optimizer=optimizer, batch_size=8)
    assert steps == [1, 2, 3]
