"""The gate of the mixture of experts: from their past losses to their weights, and to the bands.

    weight_k ∝ exp(bias_k + slopes · features_k − (log loss_k)²) / loss_k²
    size     = Σ share_j · measure of past error_j, on each side of the median

Losses are relative to the best expert's. The division by their square is Bates and Granger's rule. The
squared log grows faster than anything that is learned, so an expert that did far worse never gets weight, and
exact signals stay exact. A small perceptron sets the biases, the slopes and the shares. `python -m training`
learns it through this same function: `xp` is numpy here and torch there.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from periodfit.sine.track.distribution import RESIDUALS, SHAPES

Array = Any
Parameters = Mapping[str, Array]

FILE = files(__package__) / "gate.npz"
MOST_LOG_ODDS = 6.0
"""The bound on a bias, on the log of a share, and on the log of a factor on a band."""
POOLS = (1.0, 6.0, 30.0)
"""The powers of the loss by which the experts' features are averaged, to tell the perceptron of them all."""


class GateInputs(NamedTuple):
    """Each has one row per lead."""

    experts: Array
    """Leads × experts × features."""
    context: Array
    prior: Array
    """The log of the best expert's loss over each one's."""
    forecasts: Array
    sizes: Array
    """The measures of past error."""
    residual_size: Array
    """The residuals' mean distance from their median, which is the unit of their own shape."""


class Answer(NamedTuple):
    weights: Array
    amplitudes: Array
    """Leads × sides × SHAPES, as in a `Distribution`."""


@cache
def trained() -> Parameters:
    with FILE.open("rb") as file, np.load(file) as arrays:
        return dict(arrays)


def members() -> list[Parameters]:
    """Return the perceptrons, which were trained alike from different random starts."""
    layers = {name: array for name, array in trained().items() if name not in ("version", "fingerprint")}
    return [dict(zip(layers, arrays, strict=True)) for arrays in zip(*layers.values(), strict=True)]


def answer(inputs: GateInputs) -> Answer:
    """Return the mean of the perceptrons' answers. Each alone has quirks on a few kinds of series."""
    answers = [forward(member, inputs) for member in members()]
    return Answer(*(np.mean(parts, axis=0) for parts in zip(*answers, strict=True)))


def forward(parameters: Parameters, inputs: GateInputs, xp: Any = np) -> Answer:
    count = len(inputs.context)

    def layer(name: str, *values: Array) -> Array:
        return xp.concatenate(values, 1) @ parameters[name] + parameters[f"{name} bias"]

    def bounded(values: Array, bound: float = MOST_LOG_ODDS) -> Array:
        return bound * xp.tanh(2 * values / bound)

    def share(values: Array) -> Array:
        return (1 + xp.tanh(values - 1)) / 2

    def softmax(scores: Array) -> Array:
        odds = xp.exp(scores - xp.amax(scores, -1)[..., None])
        return odds / odds.sum(-1)[..., None]

    pools = softmax(xp.stack([power * inputs.prior for power in POOLS], 1)) @ inputs.experts
    hidden = layer("input", inputs.context, pools.reshape(count, -1)).clip(0)
    for name in ("first", "second"):
        hidden = hidden + layer(name, hidden).clip(0)
    scores = (inputs.experts @ bounded(layer("slopes", hidden), 2)[:, :, None])[:, :, 0]
    weights = softmax(scores + bounded(layer("biases", hidden)) + 2 * inputs.prior - inputs.prior**2)

    center = (weights * inputs.forecasts).sum(1)[:, None]
    disagreement = (weights * abs(inputs.forecasts - center)).sum(1)[:, None]
    chosen = hidden, (weights[:, None] @ inputs.experts)[:, 0]
    shares = softmax(bounded(layer("sizes", *chosen)).reshape(count, 2, -1))
    sizes = (shares * inputs.sizes[:, None]).sum(2) + disagreement * share(layer("disagreement", *chosen))

    shapes = xp.exp(bounded(layer("shapes", *chosen).reshape(count, 2, SHAPES)) - 1) * sizes[:, :, None]
    own = shapes[:, :, RESIDUALS:] / inputs.residual_size[:, None, None]
    return Answer(weights, xp.concatenate([shapes[:, :, :RESIDUALS], own], 2))
