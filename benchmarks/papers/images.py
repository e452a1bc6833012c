"""The Snake report's image classifiers: a perceptron on MNIST, and ResNet18 on CIFAR-10."""

from __future__ import annotations

import sys
from itertools import pairwise
from types import ModuleType

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.papers import datasets
from benchmarks.papers.classifier import Epoch, activation, learn
from benchmarks.papers.datasets import Examples
from benchmarks.papers.lab import Lab, draw_epochs, print_table

BATCH = 128
RATES = {"adam": 0.001, "sgd": 0.01}
"""On MNIST. The report names no optimiser, so both usual ones are tried at their usual rates."""
SHIFT = 4


def mnist(lab: Lab) -> None:
    """Figure 2: the training loss of three hidden layers of 512."""
    digits = datasets.mnist(lab.data).to(lab.device)
    epochs, seeds = lab.size(quick=2, scaled=8, full=20), lab.seeds(3)
    print(f"{len(digits):,} digits, {epochs} epochs, {len(seeds)} seeds\n")
    losses = {
        optimizer: {
            name: [
                [e.loss for e in _train_perceptron(name, digits, optimizer, epochs, seed)] for seed in seeds
            ]
            for name in ("snake", "sin", "x+sin", "relu")
        }
        for optimizer in RATES
    }
    with lab.figure(3.0, [list(losses)], sharey=True) as panels:
        for optimizer, runs in losses.items():
            draw_epochs(panels[optimizer], runs, ylabel="training loss", yscale="log")
    rows = (
        [optimizer, name, *np.median(curves, axis=0)[[0, -1]], *np.sort(np.array(curves)[:, -1])[[0, -1]]]
        for optimizer, runs in losses.items()
        for name, curves in runs.items()
    )
    print_table(["optimiser", "activation", "first epoch", "last epoch", "best seed", "worst seed"], rows)


def cifar(lab: Lab) -> None:
    """Figure 4: the test accuracy under LaProp, whose rate falls tenfold halfway."""
    training, test = (examples.to(lab.device) for examples in datasets.cifar(lab.data))
    epochs = lab.size(quick=1, scaled=6, full=100)
    rates = [4e-4 if epoch < epochs / 2 else 4e-5 for epoch in range(epochs)]
    names = ("snake", "relu", "swish", "sin", "leaky-relu", "tanh")[: lab.size(quick=2, scaled=4, full=6)]
    print(f"{len(training):,} training and {len(test):,} test images, {epochs} epochs, one seed\n")
    runs = {name: _train_resnet(name, training, test, rates, lab.full) for name in names}
    with lab.figure(3.0, [["ResNet18"]]) as panels:
        curves = {name: [[epoch.accuracy for epoch in run]] for name, run in runs.items()}
        draw_epochs(panels["ResNet18"], curves, ylabel="test accuracy, %")
    rows = ([name, run[-1].accuracy, np.mean([e.seconds for e in run])] for name, run in runs.items())
    print_table(["activation", "test accuracy, %", "s per epoch"], rows)


def resnet18(name: str, full_resolution: bool) -> nn.Module:
    """torchvision's, with this activation for every ReLU.

    Its first layers shrink an image fourfold, which suits ImageNet. `full_resolution` swaps them for the
    3 × 3 convolution that is usual on CIFAR-10, and costs 15 times the arithmetic.
    """
    # This module describes torchvision's compiled operators, which a ResNet does not use. It fails to
    # import where they cannot load, as with PyPI's torchvision beside a CPU-only torch.
    sys.modules.setdefault("torchvision._meta_registrations", ModuleType("unused"))
    from torchvision import models

    network = models.resnet18(num_classes=10)
    if full_resolution:
        network.conv1, network.maxpool = nn.Conv2d(3, 64, 3, padding=1, bias=False), nn.Identity()
    for block in [module for module in network.modules() if hasattr(module, "relu")]:
        block.relu = activation(name)
    return network


def shift_and_flip(images: Tensor) -> Tensor:
    """Move each image by up to `SHIFT` pixels either way, and mirror half of them."""
    size = images.shape[-1]
    padded = nn.functional.pad(images, [SHIFT] * 4)
    corners = torch.randint(2 * SHIFT + 1, (len(images), 2)).tolist()
    moved = torch.stack([padded[i, :, y : y + size, x : x + size] for i, (y, x) in enumerate(corners)])
    mirrored = torch.rand(len(images), 1, 1, 1, device=images.device) < 0.5
    return torch.where(mirrored, moved.flip(-1), moved)


def perceptron(name: str, widths: list[int]) -> nn.Sequential:
    hidden = (
        layer for sizes in pairwise([28 * 28, *widths]) for layer in (nn.Linear(*sizes), activation(name))
    )
    return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(widths[-1], 10))


def _train_perceptron(name: str, digits: Examples, optimizer: str, epochs: int, seed: int) -> list[Epoch]:
    torch.manual_seed(seed)
    return learn(perceptron(name, [512] * 3), digits, digits, optimizer, [RATES[optimizer]] * epochs, BATCH)


def _train_resnet(
    name: str, training: Examples, test: Examples, rates: list[float], full: bool
) -> list[Epoch]:
    torch.manual_seed(0)
    return learn(resnet18(name, full), training, test, "laprop", rates, BATCH, shift_and_flip)
