"""The one training loop: minibatch gradient descent, θ ← θ − rate · u · direction(u · gradient).

The units u are a diagonal preconditioner. A step draws a fixed number of rows, so its cost does not grow
with the record.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from periodfit.core.errors import UsageError
from periodfit.core.network_options import NetworkOptions
from periodfit.core.protocol import Progress
from periodfit.networks.optimizers import RULES

BLOCK = 100
"""Steps between looks at the loss. A look is the only time that the host waits for a GPU."""
PROBE = 256
"""The rows on which the loss is compared before and after training."""
OVERSHOOT, EARLY_OVERSHOOT = 10, 1e5
"""The growth of the loss that counts as divergence. The first `BLOCK` steps often overshoot, and recover."""

Batch = Tensor | slice


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    rate: float
    optimizer: str = "adam"
    settle: float = 0.5
    """The last share of the steps, over which the rate falls to zero and the batches' jitter with it."""

    def overridden(self, options: NetworkOptions) -> Schedule:
        given = {field.name: getattr(options, field.name, None) for field in fields(self)}
        return replace(self, **{name: value for name, value in given.items() if value is not None})

    def rate_at(self, step: int) -> float:
        left = 1 - (step - 1) / self.steps
        return self.rate * left / self.settle if left < self.settle else self.rate


class Objective(Protocol):
    parameters: Tensor
    """One flat vector, which training changes in place."""
    units: Tensor
    """The natural size of a change in each parameter; the optimiser works in these units."""
    examples: int

    def gradient(self, batch: Batch, step: int) -> tuple[Tensor, Tensor]:
        """The mean squared error on the batch, and the gradient of all that is being minimised."""


class Autograd:
    """The objective of any module. Its parameters become views of one vector."""

    def __init__(
        self, module: nn.Module, loss: Callable[[Batch], Tensor], examples: int, units: dict[str, float]
    ) -> None:
        """`units` is by parameter name, with 1 for those left out."""
        self.loss, self.examples = loss, examples
        self.leaves = list(module.parameters())
        self.parameters = nn.utils.parameters_to_vector(self.leaves).detach()
        nn.utils.vector_to_parameters(self.parameters, self.leaves)
        self.units = nn.utils.parameters_to_vector(
            torch.ones_like(leaf) * units.get(name, 1.0) for name, leaf in module.named_parameters()
        )

    def gradient(self, batch: Batch, step: int) -> tuple[Tensor, Tensor]:
        with torch.enable_grad():
            loss = self.loss(batch)
        slopes = torch.autograd.grad(loss, self.leaves)
        return loss.detach(), torch.cat([slope.reshape(-1) for slope in slopes])


def train(objective: Objective, schedule: Schedule, rng: np.random.Generator, progress: Progress) -> None:
    """Descend in place. A loss that turns infinite, or ends far above its start, is an error."""
    optimizer = RULES[schedule.optimizer](objective.parameters)
    first_loss = _loss(objective, rng)
    for done in range(0, schedule.steps, BLOCK):
        batches = _draw(objective, schedule.batch_size, min(BLOCK, schedule.steps - done), rng)
        losses = []
        for step, batch in enumerate(batches, start=done + 1):
            error, gradient = objective.gradient(batch, step)
            direction = optimizer.direction(gradient.mul_(objective.units), step)
            objective.parameters.addcmul_(direction, objective.units, value=-schedule.rate_at(step))
            losses.append(error)
        loss = float(torch.stack(losses).mean().cpu())
        if not (math.isfinite(loss) and objective.parameters.isfinite().all()):
            raise _diverged(schedule, step)
        progress(step / schedule.steps, f"loss {loss:.3g}")
    # A constant has a loss of 1 on standardised values.
    allowance = OVERSHOOT if schedule.steps >= BLOCK else EARLY_OVERSHOOT
    if not _loss(objective, rng) < allowance * first_loss.clamp(min=1):
        raise _diverged(schedule, schedule.steps)


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a part of the work, as a share of the whole."""
    return lambda fraction, words: progress(start + fraction * (end - start), words)


def _loss(objective: Objective, rng: np.random.Generator) -> Tensor:
    (batch,) = _draw(objective, PROBE, 1, rng)
    return objective.gradient(batch, 1)[0]


def _draw(objective: Objective, size: int, count: int, rng: np.random.Generator) -> list[Batch]:
    """Drawn on the host, so that a seed picks the same rows on every device."""
    if size >= objective.examples:
        return [slice(None)] * count
    rows = rng.integers(objective.examples, size=(count, size))
    return list(torch.from_numpy(rows).to(objective.parameters.device))


def _diverged(schedule: Schedule, step: int) -> UsageError:
    return UsageError(f"training diverged by step {step:,}; try a --rate below {schedule.rate:g}")
