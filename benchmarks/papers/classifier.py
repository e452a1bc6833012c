"""Training a classifier epoch by epoch, with the product's activations and optimisers."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.papers.datasets import Examples
from periodfit.networks.activations import ACTIVATIONS, Snake
from periodfit.networks.optimizers import RULES
from periodfit.networks.training import Autograd, Batch

SCORED_AT_ONCE = 500


@dataclass(frozen=True)
class Epoch:
    loss: float
    """The mean cross-entropy of the scored examples, after the epoch."""
    accuracy: float
    """On the same examples, in per cent."""
    seconds: float
    """CPU time, without the scoring."""


class Fixed(nn.Module):
    """An activation without parameters, as a layer."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.forward = ACTIVATIONS[name]


def activation(name: str) -> nn.Module:
    return Snake() if name == "snake" else Fixed(name)


def learn(
    network: nn.Module,
    training: Examples,
    scored: Examples,
    optimizer: str,
    rates: Sequence[float],
    batch_size: int,
    augment: Callable[[Tensor], Tensor] = torch.clone,
) -> list[Epoch]:
    """One shuffled pass over the training examples for each of the rates."""

    def loss(batch: Batch) -> Tensor:
        return cross_entropy(network(augment(training.inputs[batch])), training.labels[batch])

    objective = Autograd(network.to(training.inputs.device), loss, len(training), {})
    rule, steps, history = RULES[optimizer](objective.parameters), count(1), []
    for rate in rates:
        network.train()
        started = time.process_time()
        for batch, step in zip(shuffled(len(training), batch_size), steps, strict=False):
            objective.parameters.sub_(rule.direction(objective.gradient(batch, step)[1], step), alpha=rate)
        seconds = time.process_time() - started
        scores = outputs(network, scored.inputs)
        accuracy = 100 * float((scores.argmax(1) == scored.labels).float().mean())
        history.append(Epoch(float(cross_entropy(scores, scored.labels)), accuracy, seconds))
    return history


def shuffled(examples: int, batch_size: int) -> Sequence[Tensor]:
    """One epoch's batches. They are made equal, since batch normalisation suffers on a small last one."""
    return torch.randperm(examples).tensor_split(max(round(examples / batch_size), 1))


@torch.no_grad()
def outputs(network: nn.Module, inputs: Tensor) -> Tensor:
    network.eval()
    return torch.cat([network(chunk) for chunk in inputs.split(SCORED_AT_ONCE)])
