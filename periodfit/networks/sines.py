"""The two-layer sine network, Σ aᵢ sin(ωᵢx) + bᵢ cos(ωᵢx) + c, and its hand-written gradient.

From Robin, Scaman and Lelarge, "Periodic signal recovery with regularized sine neural networks" (2022).
The constant c is their neuron at ω = 0, left out of the penalty. A step costs O(batch × neurons).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from periodfit.core.arrays import Floats, Mask
from periodfit.networks.devices import NEURON_WORK
from periodfit.networks.network import Job, Network, assign
from periodfit.networks.training import Batch, Schedule, train

ANNEALING_TIME = 10.0
"""τ in the penalty's weight exp(−t/τ), where t is the rate times the step."""
EPSILON = 1e-20
"""Under the penalty's root, which has no slope at zero without it."""
PLAIN_WIDTH = 128
PLAIN_SCHEDULE = Schedule(steps=4000, batch_size=128, rate=0.003)


class SineNetwork(Network):
    """As a model, the plain network: a normal start and no penalty."""

    neurons: Tensor
    """Three rows: ω, a and b."""
    constant: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width=width)
        self.register_buffer("neurons", torch.zeros(3, width, dtype=torch.float64))
        self.register_buffer("constant", torch.zeros(1, dtype=torch.float64))

    @classmethod
    def silent(cls, frequencies: Floats) -> SineNetwork:
        """Neurons at these angular frequencies, with no amplitude yet."""
        network = cls(len(frequencies))
        assign(network.neurons[0], frequencies)
        return network

    @classmethod
    def normal(cls, width: int, rng: np.random.Generator) -> SineNetwork:
        network = cls.silent(rng.normal(size=width))
        assign(network.neurons[1:], rng.normal(scale=width**-0.5, size=(2, width)))
        return network

    @classmethod
    def fit(cls, job: Job) -> SineNetwork:
        (width,) = job.options.layers or (PLAIN_WIDTH,)
        start, schedule = cls.normal(width, job.rng), PLAIN_SCHEDULE.overridden(job.options)
        objective = SineObjective(start, job.sample.table(job.device_for(start, schedule)))
        train(objective, schedule, job.rng, job.progress)
        return objective.network()

    @property
    def work(self) -> int:
        return self.neurons.numel() + NEURON_WORK * self.neurons.shape[1]

    @property
    def frequencies(self) -> Floats:
        return self.neurons[0].abs().numpy()

    @property
    def amplitudes(self) -> Floats:
        return torch.hypot(self.neurons[1], self.neurons[2]).numpy()

    def only(self, kept: Mask) -> SineNetwork:
        smaller = SineNetwork(int(kept.sum()))
        smaller.neurons.copy_(self.neurons[:, torch.from_numpy(kept)])
        smaller.constant.copy_(self.constant)
        return smaller

    def forward(self, x: Tensor) -> Tensor:
        frequencies, a, b = self.neurons
        phases = torch.outer(x, frequencies)
        return (phases.sin() * a + phases.cos() * b).sum(dim=1) + self.constant


@dataclass(frozen=True)
class Penalty:
    """On r = sqrt(a² + b² + ε): none, Σ r for l1, or −Σ exp(−r) for non-convex."""

    kind: str = "none"
    rate: float = 0.0
    """The learning rate, which turns steps into the annealing's time."""

    def weight(self, step: int) -> float:
        return math.exp(-self.rate * (step - 1) / ANNEALING_TIME)


NO_PENALTY = Penalty()


class SineObjective:
    """One sine and one cosine per row and neuron, and two matrix products; autograd needs twice that."""

    def __init__(
        self,
        start: SineNetwork,
        table: Tensor,
        penalty: Penalty = NO_PENALTY,
        frequency_unit: Floats | float = 1.0,
    ) -> None:
        """`table` is as from `Sample.table`, on the device to train on."""
        self.table, self.examples, self.penalty = table, len(table), penalty
        self.width = start.neurons.shape[1]
        self.parameters = torch.cat([start.neurons.flatten(), start.constant]).to(table.device)
        self.frequencies, self.amplitudes, self.constant = self._split(self.parameters)
        self.units = torch.ones_like(self.parameters)
        self.units[: self.width] = torch.as_tensor(frequency_unit, dtype=table.dtype)
        # Slicing costs as much as the arithmetic here, so every view is made once.
        self.flat_amplitudes, (self.a, self.b) = self.amplitudes.view(-1), self.amplitudes
        self.result = torch.zeros_like(self.parameters)
        self.by_frequency, self.by_amplitude, self.by_constant = self._split(self.result)
        self.sums = table.new_zeros(2, 2 * self.width)
        self.plain_sums = self.sums[0].view(2, self.width)
        self.timed_sines, self.timed_cosines = self.sums[1].view(2, self.width)
        self._reserve(0)

    def gradient(self, batch: Batch, step: int) -> tuple[Tensor, Tensor]:
        rows = self.table[batch] if isinstance(batch, slice) else self.table.index_select(0, batch)
        inputs, values = rows.unbind(1)
        if len(rows) != self.waves.shape[1]:
            self._reserve(len(rows))
        torch.outer(self.frequencies, inputs, out=self.cosines)
        torch.sin(self.cosines, out=self.sines)
        self.cosines.cos_()
        torch.addmv(self.constant - values, self.waves.T, self.flat_amplitudes, out=self.residuals)
        torch.mul(self.residuals, inputs, out=self.timed_residuals)
        torch.mm(self.pulls, self.waves.T, out=self.sums)
        torch.mul(self.a, self.timed_cosines, out=self.by_frequency)
        self.by_frequency.addcmul_(self.b, self.timed_sines, value=-1)
        self.by_amplitude.copy_(self.plain_sums)
        torch.sum(self.residuals, 0, keepdim=True, out=self.by_constant)
        self.result.mul_(2 / len(rows))
        if self.penalty.kind != "none":
            self._penalise(self.penalty.weight(step))
        return self.residuals.dot(self.residuals).div_(len(rows)), self.result

    def network(self) -> SineNetwork:
        network = SineNetwork(self.width)
        network.neurons.copy_(self.parameters[:-1].view(3, self.width))
        network.constant.copy_(self.constant)
        return network

    def _penalise(self, weight: float) -> None:
        radii = torch.addcmul(self.a * self.a, self.b, self.b).add_(EPSILON).sqrt_()
        divisor = radii if self.penalty.kind == "l1" else radii.exp().mul_(radii)
        self.by_amplitude.addcdiv_(self.amplitudes, divisor, value=weight)

    def _split(self, vector: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return vector[: self.width], vector[self.width : -1].view(2, self.width), vector[-1:]

    def _reserve(self, rows: int) -> None:
        self.waves = self.table.new_zeros(2 * self.width, rows)
        self.sines, self.cosines = self.waves.view(2, self.width, rows)
        self.pulls = self.table.new_zeros(2, rows)
        self.residuals, self.timed_residuals = self.pulls
