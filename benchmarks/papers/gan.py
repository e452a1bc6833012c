"""The Snake report's DCGAN on MNIST, with a number in place of its judgement by eye."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from benchmarks.papers import datasets
from benchmarks.papers.classifier import learn, outputs, shuffled
from benchmarks.papers.datasets import Examples
from benchmarks.papers.images import perceptron
from benchmarks.papers.lab import Lab, draw_epochs, print_table
from periodfit.networks.activations import Snake

LATENT = 100
BATCH = 64
JUDGED = 2000
SHOWN = 6
"""The side of the square of samples in the figure."""
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "snake": partial(Snake, learnable=True),
    "leaky-relu": partial(nn.LeakyReLU, 0.2),
}


@dataclass(frozen=True)
class Run:
    distances: list[float]
    """From the real digits, after each epoch."""
    samples: Tensor


def dcgan(lab: Lab) -> None:
    """Figures 12 and 13. Samples are compared with real digits in the last hidden layer of a classifier."""
    digits = datasets.mnist(lab.data).to(lab.device)
    epochs, channels = lab.size(quick=1, scaled=15, full=50), lab.size(quick=4, scaled=32, full=64)
    print(f"{len(digits):,} digits, {epochs} epochs, {channels} and {2 * channels} channels, one seed\n")
    torch.manual_seed(0)
    judge = perceptron("relu", [256, 64])
    learn(judge, digits, digits, "adam", [0.001] * 5, BATCH)
    real = outputs(judge[:-1], digits.inputs)

    def distance(images: Tensor) -> float:
        return frechet_distance(outputs(judge[:-1], images), real)

    runs = {name: _train(name, digits, channels, epochs, distance) for name in ACTIVATIONS}
    with lab.figure(3.2, [["distance from real digits", *runs]]) as panels:
        curves = {name: [run.distances] for name, run in runs.items()}
        draw_epochs(panels["distance from real digits"], curves, ylabel="Fréchet distance", yscale="log")
        for name, run in runs.items():
            square = run.samples[: SHOWN**2].reshape(SHOWN, SHOWN, 28, 28).transpose(1, 2)
            panels[name].imshow(square.reshape(SHOWN * 28, -1).cpu(), cmap="gray_r", vmin=-1, vmax=1)
            panels[name].set_axis_off()
    rows = [
        [name, run.distances[0], min(run.distances), run.distances[-1], _rarest_digit(judge, run.samples)]
        for name, run in runs.items()
    ]
    some = digits.inputs[torch.randperm(len(digits))[:JUDGED]]
    rows.append(["real digits", "", "", distance(some), _rarest_digit(judge, some)])
    print_table(["samples", "first epoch", "best", "last", "rarest digit, %"], rows)


def frechet_distance(first: Tensor, second: Tensor) -> float:
    """Between Gaussians fitted to two sets of rows, squared: |μ₁ − μ₂|² + tr(Σ₁ + Σ₂ − 2√(Σ₁Σ₂))."""
    a, b = (rows.double().cpu() for rows in (first, second))
    roots = torch.linalg.eigvals(a.T.cov() @ b.T.cov()).real.clamp(min=0).sqrt()
    return float((a.mean(0) - b.mean(0)).square().sum() + a.var(0).sum() + b.var(0).sum() - 2 * roots.sum())


def _rarest_digit(judge: nn.Module, images: Tensor) -> float:
    """Its share in per cent, which is 0 if the generator has collapsed onto some of the digits."""
    return 100 * int(outputs(judge, images).argmax(1).bincount(minlength=10).min()) / len(images)


def _train(
    name: str, digits: Examples, channels: int, epochs: int, distance: Callable[[Tensor], float]
) -> Run:
    torch.manual_seed(0)
    device = digits.inputs.device
    generator = _generator(ACTIVATIONS[name], channels).to(device)
    discriminator = _discriminator(ACTIVATIONS[name], channels).to(device)
    # The product's Adam has a fixed momentum of 0.9, and the report's GAN has 0.5.
    forger, critic = (
        torch.optim.Adam(n.parameters(), 2e-4, (0.5, 0.999)) for n in (generator, discriminator)
    )
    judged, distances = torch.randn(min(JUDGED, len(digits)), LATENT, device=device), []
    for _ in range(epochs):
        generator.train()
        for batch in shuffled(len(digits), BATCH):
            fakes = generator(torch.randn(len(batch), LATENT, device=device))
            on_real, on_fakes = discriminator(digits.inputs[batch]), discriminator(fakes.detach())
            _descend(critic, (softplus(-on_real) + softplus(on_fakes)).mean() / 2)
            _descend(forger, softplus(-discriminator(fakes)).mean())
        samples = outputs(generator, judged)
        distances.append(distance(samples))
    return Run(distances, samples)


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward(inputs=optimizer.param_groups[0]["params"])
    optimizer.step()


def _generator(activation: Callable[[], nn.Module], channels: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(LATENT, 2 * channels * 7 * 7),
        nn.Unflatten(1, (2 * channels, 7, 7)),
        nn.BatchNorm2d(2 * channels),
        activation(),
        nn.ConvTranspose2d(2 * channels, channels, 4, stride=2, padding=1),
        nn.BatchNorm2d(channels),
        activation(),
        nn.ConvTranspose2d(channels, 1, 4, stride=2, padding=1),
        nn.Tanh(),
    )


def _discriminator(activation: Callable[[], nn.Module], channels: int) -> nn.Module:
    """Gives the log odds that an image is real."""
    return nn.Sequential(
        nn.Conv2d(1, channels, 4, stride=2, padding=1),
        activation(),
        nn.Conv2d(channels, 2 * channels, 4, stride=2, padding=1),
        nn.BatchNorm2d(2 * channels),
        activation(),
        nn.Flatten(),
        nn.Linear(2 * channels * 7 * 7, 1),
    )
