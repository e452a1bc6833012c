"""A multi-layer perceptron from time to value, for each activation f of the papers.

Each hidden layer is h ← f(W·h + b), starting from the time, and the output is linear in the last. A step
costs O(batch × weights).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from periodfit.core.arrays import Floats
from periodfit.core.network_options import MODEL_OPTIONS
from periodfit.networks.activations import ACTIVATIONS, Snake
from periodfit.networks.network import Dense, Job, Network, assign, in_chunks
from periodfit.networks.pilot import MOST_ROWS
from periodfit.networks.sample import Sample
from periodfit.networks.training import Autograd, Batch, Schedule, train

SCHEDULE = Schedule(steps=3000, batch_size=128, rate=0.003)
LAYERS = (64, 64)
DEEP_PEAKS = 4
"""The peaks that a network of several layers starts on, with up to half of its first layer."""
AMPLE_REPEATS = 16
"""Of a neuron's wave in the record: enough bends that a higher `a` only makes training rougher."""
REPEATS_WITHOUT_A_LINE = 2
"""Those of the slowest cycle that the record could have shown."""
RETUNING = 0.03
"""The pace of frequencies that start on detected lines. At full pace they leave them to fit the noise."""
DEEP_SNAKE_RATE = 0.05
"""Snake's waves are only 1/a high, so from a random start its weights have far to grow."""


class Perceptron(Network):
    tilt: Tensor
    """A slope added to the output, which only `level` sets."""

    def __init__(self, activation: str, layers: Sequence[int], learn_a: bool = False) -> None:
        super().__init__(activation=activation, layers=list(layers), learn_a=learn_a)
        self.activation = activation
        self.hidden = _registered(Dense(*sizes) for sizes in pairwise([1, *layers]))
        self.snakes = _registered(
            Snake(learnable=learn_a, features=width if learn_a else 1, corrected=True).double()
            for width in layers
            if activation == "snake"
        )
        self.output = Dense(layers[-1], 1)
        self.register_buffer("tilt", torch.zeros((), dtype=torch.float64))

    @classmethod
    def fit(cls, job: Job) -> Perceptron:
        sample, options = job.sample, job.options
        tuned = "start" in MODEL_OPTIONS[job.model] and options.start != "random"
        layers = options.layers or ((2 * len(sample.frequencies) + 1,) if tuned else LAYERS)
        solved = tuned and len(layers) == 1
        network = cls(job.model, layers, bool(options.learn_a))
        network.randomise(job.rng, sample.scaling.window, options.snake_a or suited_a(sample))
        if solved:
            count = network.tune(sample.frequencies, copies=1)
            network.solve(sample, count, job.rng)
        elif tuned:
            network.tune(sample.frequencies[:DEEP_PEAKS], copies=max(layers[0] // (4 * DEEP_PEAKS), 1))
        units = network.units(sample.scaling.window, solved)
        schedule = SCHEDULE if solved else replace(SCHEDULE, rate=_suited_rate(network, job))
        schedule = schedule.overridden(options)
        device = job.device_for(network, schedule)
        train(network.to(device).objective(sample.table(device), units), schedule, job.rng, job.progress)
        network.cpu()
        if solved and not sample.pilot.slope:
            network.level(float(sample.inputs.mean()))
        return network

    def features(self, x: Tensor) -> Tensor:
        x = x.unsqueeze(1)
        for depth, layer in enumerate(self.hidden):
            x = (self.snakes[depth] if self.snakes else ACTIVATIONS[self.activation])(layer(x))
        return x

    def forward(self, x: Tensor) -> Tensor:
        return (self.features(x) * self.output.weight).sum(dim=1) + self.output.bias + self.tilt * x

    def randomise(self, rng: np.random.Generator, window: float, a: float = 1.0) -> None:
        """Weights that preserve variance, with the first layer's bends all through the window."""
        for layer in [*self.hidden, self.output]:
            layer.randomise(rng)
        slopes = self.hidden[0].weight.detach().numpy().ravel()
        assign(self.hidden[0].bias, -slopes * rng.uniform(0, window, len(slopes)))
        for snake in self.snakes:
            snake.a.detach().fill_(a)

    def tune(self, peaks: Floats, copies: int) -> int:
        """Put pairs of the first neurons on these angular frequencies, and return how many were set.

        Descent only finds a cycle from within about one cycle per record of it, which among random
        frequencies is rare. A pair is a quarter turn apart, to make any phase. One more neuron runs
        backwards, to cancel the straight parts of Snake and x + sin x.
        """
        slopes, offsets = self.hidden[0].weight.detach().view(-1), self.hidden[0].bias.detach()
        frequencies = np.tile(np.append(-peaks[:1], np.repeat(peaks, 2)), copies)[: len(slopes)]
        count = len(frequencies)
        assign(slopes[:count], frequencies / self._pitch())
        assign(offsets[:count], np.arange(count) % 2 * np.pi / 2 / self._pitch())
        return count

    def solve(self, sample: Sample, count: int, rng: np.random.Generator) -> None:
        """Set the output layer by least squares on the first `count` neurons, and silence the others."""
        rows = rng.permutation(len(sample.inputs))[:MOST_ROWS]
        features = in_chunks(lambda x: self.features(x)[:, :count], sample.inputs[rows])
        design = np.column_stack([features, np.ones(len(rows))])
        weights = np.linalg.lstsq(design, sample.values[rows], rcond=1e-9)[0]
        assign(self.output.weight, np.pad(weights[:-1], (0, self.output.weight.numel() - count)))
        assign(self.output.bias, weights[-1:])

    @torch.no_grad()
    def level(self, pivot: float) -> None:
        """Cancel the straight part of a single hidden layer. In a record with no trend it is only noise."""
        gain = self.snakes[0].variance().rsqrt() if self.snakes else float(self.activation == "x+sin")
        slope = (self.output.weight[0] * self.hidden[0].weight[:, 0] * gain).sum()
        self.tilt -= slope
        self.output.bias.add_(slope * pivot)

    def units(self, window: float, solved: bool) -> dict[str, float]:
        """Sizes of change that turn a neuron's wave by about a radian, however high its frequency."""
        pitch = max(self._pitch(), 1)
        by_part = {"hidden": 1 / pitch, "snakes": 1 / window, "output": 1.0}
        units = {name: by_part[name.split(".")[0]] for name, _ in self.named_parameters()}
        if solved or self.snakes:
            units["hidden.0.weight"] /= window
        if solved:
            units["hidden.0.weight"] *= RETUNING
            steepest = float(self.hidden[0].weight.detach().abs().max())
            units["output.weight"] = 1 / max(steepest * window, 1)
        return units

    def objective(self, table: Tensor, units: dict[str, float] | None = None) -> Autograd:
        """The squared error on a table as from `Sample.table`."""

        def loss(batch: Batch) -> Tensor:
            inputs, values = table[batch].unbind(1)
            return nn.functional.mse_loss(self(inputs), values)

        return Autograd(self, loss, len(table), units or {})

    def _pitch(self) -> float:
        """The angular frequency of the activation's own wave."""
        return 2 * float(self.snakes[0].a.detach().mean()) if self.snakes else 1.0


def suited_a(sample: Sample) -> float:
    """A first-layer weight of 1 repeats with the strongest cycle, or up to 4 times as fast as a slow one.

    With a small `a`, the neurons are too smooth to tell a cycle from other bends in the record.
    """
    repeats = float(next(iter(sample.pilot.repeats), REPEATS_WITHOUT_A_LINE))
    return np.pi * max(repeats, min(4 * repeats, AMPLE_REPEATS)) / sample.scaling.window


def _suited_rate(network: Perceptron, job: Job) -> float:
    if job.options.optimizer == "sgd":
        # The loss curves with the square of the activations, which are largest at the ends of the window.
        ends = in_chunks(network.features, job.sample.inputs[[0, -1]])
        return 0.5 / (1 + float(np.square(ends).sum()))
    return DEEP_SNAKE_RATE if network.snakes else SCHEDULE.rate


def _registered[Layer: nn.Module](layers: Iterable[Layer]) -> Sequence[Layer]:
    """A `ModuleList` that keeps the type of its items."""
    return cast(Sequence[Layer], nn.ModuleList(layers))
