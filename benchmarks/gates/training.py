"""Learn the gates' perceptrons by the quantile loss."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from periodfit.core.arrays import Floats
from periodfit.core.normal import normal_chances
from periodfit.sine.track import gates
from periodfit.sine.track.distribution import NODES

WIDTHS = {"level": 64, "shape": 96}
BATCH, RATE, DECAY = 512, 3e-3, 0.1
IMPORTANCE = (2.0, 1.5, 1.2, 1.0, 2.5, 1.0, 1.2, 1.5, 2.0)
"""Of each quantile. The median is most used, and the outer ones have the smallest losses."""
WILD = 20.0
"""Typical errors past which a loss counts by its logarithm, so that no one series rules a step."""
STAGES = 0.1
"""The weight of the level's own error, and of the shape's, or else they drift into roles that cancel."""
PRECISION, FINE = 0.08, 0.04
"""The weight of the error from the noiseless truth, where known, and the error too small to matter.

The quantile loss hardly feels a tenth of a standard deviation, but someone with a steady series does.
"""
BELOW_FLOOR, DIVERSITY = 0.06, 0.005
"""Light penalties on quantiles far below zero, and on trusting one member alone."""
DROPOUT = {"0": 0.15, "1": 0.1}
"""Of the inputs of each layer. Without it the perceptrons learn to know the series one by one."""
SETTLING = 0.06
"""The last share of the steps goes without dropout, so the bands suit the perceptrons as they are used."""


class _Dropping:
    """A matrix that drops some of the inputs which are multiplied by it."""

    def __init__(self, matrix: Tensor, share: float) -> None:
        self._matrix, self.share = matrix, share

    def __rmatmul__(self, inputs: Tensor) -> Tensor:
        return (inputs * (torch.rand_like(inputs) > self.share)) @ (self._matrix / (1 - self.share))


def initial(batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    level = batch["level.features"][0].numel() + batch["level.context"].shape[1]
    summary = gates.SUMMARY + batch["level.features"].shape[2] + batch["level.context"].shape[1]
    shape = batch["shape.features"][0].numel() + batch["shape.context"].shape[1] + summary
    weights = {}
    for name, inputs, outputs in (
        ("level", level, gates.LEVEL_OUTPUTS),
        ("shape", shape, gates.SHAPE_OUTPUTS),
    ):
        sizes = (inputs, WIDTHS[name], WIDTHS[name], sum(outputs))
        for layer, scale in enumerate((0.7, 0.7, 0.02)):
            weights[f"{name}.{layer}"] = torch.randn(sizes[layer : layer + 2]) * scale / sizes[layer] ** 0.5
            weights[f"{name}.{layer}.bias"] = torch.zeros(sizes[layer + 1])
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def losses(weights: gates.Weights, batch: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Of each row, over its typical error: the quantile loss, and the terms that only guide training."""
    level = gates.LevelInputs(*(batch[f"level.{name}"] for name in gates.LevelInputs._fields))
    shape = gates.ShapeInputs(*(batch[f"shape.{name}"] for name in gates.ShapeInputs._fields))
    chosen = gates.weigh_levels(weights, level, torch)
    blend = gates.weigh_shapes(
        weights, shape, chosen.summary, level.unit, level.doubts[:, 1], batch["exponent"], torch
    )

    def growth(values: Tensor) -> Tensor:
        return gates.growth(values, batch["last_level"], batch["reference"])

    trend = (chosen.weights * batch["levels"]).sum(1)
    total = trend + batch["slow"] * chosen.slow_share * (1 + batch["exponent"] * growth(trend))
    median, widening = gates.blended(blend, total, growth(total), batch["fast"], batch["memories"])
    lower, upper = (blend.offsets * widening[:, None]).chunk(2, 1)
    quantiles = median[:, None] + torch.cat([lower, 0 * lower[:, :1], upper], 1)
    floor, truth = batch["floor"][:, None], batch["truth"][:, None]
    # A weight that depended on the outcome would narrow the bands. One that depends on the band does not.
    band = (quantiles[:, 6:7] - torch.maximum(quantiles[:, 2:3], floor)).detach().clip(0) / 3.2
    scale = (batch["scale"][:, None] + band) / 2
    floored = torch.maximum(quantiles, floor)
    # A quantile that lies below the floor must still feel the rows above it.
    misses = (truth - floored - 0.05 * (quantiles - quantiles.detach()) * (quantiles < floored)) / scale
    chances = torch.tensor(normal_chances(NODES), dtype=torch.float32)
    main = _tempered(torch.maximum(chances * misses, (chances - 1) * misses) @ torch.tensor(IMPORTANCE) / 4)
    alone = torch.stack(
        [total + batch["consensus"], gates.blended(blend, total, growth(total), batch["fast"], None)[0]], 1
    )
    guides = STAGES * _tempered((truth - torch.maximum(alone, floor)).abs() / scale).sum(1)
    known = batch["ideal"].isfinite()
    guides += (
        PRECISION
        * known
        * torch.log1p((floored[:, 4] - batch["ideal"].nan_to_num()).abs() / (FINE * scale[:, 0]))
    )
    guides += BELOW_FLOOR * _tempered((floored - quantiles).mean(1) / scale[:, 0])
    return main, guides + DIVERSITY * (chosen.weights**2).sum(1)


def _tempered(losses: Tensor) -> Tensor:
    return WILD * torch.log1p(losses / WILD)


def rows_of(data: Mapping[str, Tensor], rows: Tensor) -> dict[str, Tensor]:
    picked = {name: column.index_select(0, rows) for name, column in data.items()}
    return {
        name: column.float() if column.dtype == torch.float16 else column for name, column in picked.items()
    }


def with_scales(data: Mapping[str, Floats]) -> dict[str, Tensor]:
    """Adds each row's typical error: the level's with the noise, or less if short memory does better."""
    tensors = {name: torch.from_numpy(column) for name, column in data.items()}
    sizes = tensors["shape.sizes"]
    plain = torch.hypot(sizes[:, 5], 0.5 * sizes[:, 9])
    remembered = torch.where(tensors["shape.memory_offered"].any(1), 1.2 * sizes[:, 19:21].mean(1), plain)
    scale = torch.minimum(plain, remembered).clip(0.03) * tensors["level.unit"]
    return tensors | {"scale": scale.clip(3e-6)}


def train(
    data: Mapping[str, Tensor], odds: Tensor, steps: int, start: gates.Weights | None = None
) -> dict[str, Floats]:
    """`odds` are each row's chances of being drawn."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    weights = initial(rows_of(data, torch.arange(2)))
    if start is not None:
        weights = {
            name: torch.tensor(array, dtype=torch.float32).requires_grad_() for name, array in start.items()
        }
    dropping = {
        name: _Dropping(tensor, DROPOUT[name[-1]]) if name[-1] in DROPOUT else tensor
        for name, tensor in weights.items()
    }
    optimizer = torch.optim.AdamW(weights.values(), RATE, (0.9, 0.99), weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, RATE, total_steps=steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    for step, rows in enumerate(torch.multinomial(odds, steps * BATCH, replacement=True).view(steps, BATCH)):
        if step == int((1 - SETTLING) * steps):
            dropping = dict(weights)
        optimizer.zero_grad()
        torch.add(*losses(dropping, rows_of(data, rows))).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 0.5)
        optimizer.step()
        schedule.step()
    return {name: tensor.detach().numpy().astype(np.float16) for name, tensor in weights.items()}
