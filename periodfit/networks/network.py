"""What the three families of network share: the job that trains one, evaluation, and a form to be saved."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from periodfit.core.arrays import Floats
from periodfit.core.network_options import NetworkOptions
from periodfit.core.protocol import Progress
from periodfit.networks import devices
from periodfit.networks.sample import Sample
from periodfit.networks.training import Schedule

CHUNK = 512
"""The rows evaluated at once: enough to hide the cost of a call, and few to pad a short forecast to."""


@dataclass(frozen=True)
class Job:
    model: str
    sample: Sample
    options: NetworkOptions
    device: str
    rng: np.random.Generator
    """The only source of randomness: torch's global generator belongs to the caller."""
    progress: Progress

    def device_for(self, network: Network, schedule: Schedule) -> torch.device:
        rows = min(schedule.batch_size, len(self.sample.values))
        return devices.choose_device(self.device, rows * network.work)


class Network(nn.Module):
    """In float64, since a phase far from the record needs every digit."""

    def __init__(self, **architecture: Any) -> None:
        """`architecture` is the subclass's own arguments, as JSON types."""
        super().__init__()
        self.architecture = architecture

    @classmethod
    def fit(cls, job: Job) -> Self:
        """Choose the defaults that suit the sample, and train. The result is on the CPU."""
        raise NotImplementedError

    @property
    def work(self) -> int:
        """Roughly, the multiplications for one row."""
        weights = sum(weight.numel() for weight in self.parameters())
        return weights + devices.NEURON_WORK * sum(self.architecture["layers"])

    def curve(self, inputs: Floats) -> Floats:
        """The standardised value at each input."""
        return in_chunks(self, inputs)

    def state(self) -> dict[str, Any]:
        weights = {name: tensor.tolist() for name, tensor in self.state_dict().items()}
        return {"architecture": self.architecture, "weights": weights}

    @classmethod
    def restore(cls, state: dict[str, Any]) -> Self:
        # On this device nothing is allocated, so a damaged width cannot exhaust memory.
        with torch.device("meta"):
            expected = cls(**state["architecture"]).state_dict()
        weights = {name: torch.tensor(array, dtype=torch.float64) for name, array in state["weights"].items()}
        if {name: tensor.shape for name, tensor in expected.items()} != {
            name: tensor.shape for name, tensor in weights.items()
        }:
            raise ValueError("the weights do not suit the architecture")
        network = cls(**state["architecture"])
        network.load_state_dict(weights)
        return network


class Dense(nn.Module):
    """A linear layer whose making, unlike that of `nn.Linear`, draws nothing from the global generator."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(outputs, inputs, dtype=torch.float64))
        self.bias = nn.Parameter(torch.zeros(outputs, dtype=torch.float64))

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x, self.weight, self.bias)

    def randomise(self, rng: np.random.Generator, gain: float = 1.0) -> None:
        """Uniform weights of variance gain² / fan-in."""
        bound = gain * np.sqrt(3 / self.weight.shape[1])
        assign(self.weight, rng.uniform(-bound, bound, self.weight.shape))


def assign(tensor: Tensor, values: Floats) -> None:
    tensor.detach().copy_(torch.tensor(values).reshape(tensor.shape))


def in_chunks(function: Callable[[Tensor], Tensor], rows: Floats) -> Floats:
    """Apply in bounded memory. Chunks are padded, as a matrix product rounds differently at another shape."""
    results = []
    for start in range(0, max(len(rows), 1), CHUNK):
        chunk = torch.tensor(rows[start : start + CHUNK])
        padded = torch.zeros(CHUNK, *chunk.shape[1:], dtype=torch.float64)
        padded[: len(chunk)] = chunk
        with torch.no_grad():
            results.append(function(padded)[: len(chunk)].numpy().copy())
    return np.concatenate(results)
