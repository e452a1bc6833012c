"""The Snake report's sentiment analysis of IMDB reviews, by an LSTM with and without Snake."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.papers import datasets
from benchmarks.papers.classifier import Epoch, learn
from benchmarks.papers.datasets import Examples
from benchmarks.papers.lab import Lab, draw_epochs, print_table
from periodfit.networks.recurrent import Cell

WIDTH = 32
BATCH = 64
STUCK = 60.0
"""A last accuracy, in per cent, that is too near a coin's 50 to count as learning."""


class Reviewer(nn.Module):
    """Word embeddings, the product's recurrent cell, and a verdict from its last state."""

    def __init__(self, kind: str, seed: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(datasets.VOCABULARY + 1, WIDTH)
        self.cell = Cell(kind, WIDTH, WIDTH, learn_a=False).float()
        self.cell.randomise(np.random.default_rng(seed), a=1.0)
        self.verdict = nn.Linear(WIDTH, 2)

    def forward(self, reviews: Tensor) -> Tensor:
        return self.verdict(self.cell(self.embedding(reviews.T))[-1])


def imdb(lab: Lab) -> None:
    """Figure 14."""
    words, epochs = lab.size(quick=10, scaled=150, full=500), lab.size(quick=2, scaled=8, full=5)
    training, test = (examples.to(lab.device) for examples in datasets.imdb(lab.data, words))
    seeds = lab.seeds(4)
    print(f"{len(training):,} training and {len(test):,} test reviews of {words} words, {epochs} epochs\n")
    runs = {
        kind: [_train(kind, training, test, epochs, seed) for seed in seeds]
        for kind in ("snake-lstm", "lstm")
    }
    accuracies = {kind: [[e.accuracy for e in run] for run in group] for kind, group in runs.items()}
    with lab.figure(3.0, [["each seed"]]) as panels:
        draw_epochs(panels["each seed"], accuracies, ylabel="test accuracy, %")
    shown = sorted({0, epochs // 3, epochs - 1})
    rows = (
        [
            kind,
            *np.median(curves, axis=0)[shown],
            f"{sum(not curve[-1] > STUCK for curve in curves)} of {len(seeds)}",
            np.median([epoch.seconds for run in runs[kind] for epoch in run]),
        ]
        for kind, curves in accuracies.items()
    )
    print_table(["cell", *(f"accuracy, epoch {epoch + 1}" for epoch in shown), "stuck", "s per epoch"], rows)


def _train(kind: str, training: Examples, test: Examples, epochs: int, seed: int) -> list[Epoch]:
    torch.manual_seed(seed)
    return learn(Reviewer(kind, seed), training, test, "adam", [0.001] * epochs, BATCH)
