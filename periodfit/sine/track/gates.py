"""The two gates of the mixture of experts: from the members' records to their weights, and to the bands.

    level  = Σ wᵢ · level memberᵢ + the slow cycles
    shaped = Σ vⱼ · shape memberⱼ(level)
    median = u₀ · shaped + Σ uₖ · memory memberₖ + skew

w, v and u are softmaxes of scores. A score is linear in the member's own record, with coefficients that a
small perceptron sets from all the records. `benchmarks/gates` learns the perceptrons by the quantile loss,
through these same functions: `xp` is numpy here and torch there.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from periodfit.sine.track import levels, memory, scoring, seasons

Array = Any
Weights = Mapping[str, Array]

SCORES = np.array([0.5244, 1.2816, 1.96, 2.5758])
"""The normal scores of the quantiles that are learned on each side: 70, 90, 97.5 and 99.5 %."""
WIDEST = np.array([1.2, 1.6, 2.2, 2.8])
"""The log of the most by which the step to each may exceed a normal distribution's."""
SIZES = 29
"""The measures of past error that a band's variance is a weighted sum of."""
MOST_BIAS = 4.0
MOST_WIDENING = 10.0
HEDGE, HEDGED_REACHES = 0.35, (0.01, 0.08)
GROWTH_RANGE = (-0.98, 1e4)
SUMMARY = 12
"""What the level's gate tells the shape's."""
LEVEL_OUTPUTS = (levels.MEMBERS, levels.FEATURES, 1, SUMMARY)
SHAPE_OUTPUTS = (seasons.MEMBERS, scoring.FEATURES, 1 + memory.MEMBERS, 3, 4, 2 * SIZES, 2 * len(SCORES))


class LevelInputs(NamedTuple):
    """One row per lead."""

    features: Array
    offered: Array
    context: Array
    sizes: Array
    unit: Array
    """The size of a typical error, which the bands are measured in."""
    doubts: Array
    """Of the slow and the fast cycles: 1, or less where they are too clean to be tampered with."""
    consensus: Array


class ShapeInputs(NamedTuple):
    """One row per pair of a lead and a phase."""

    features: Array
    offered: Array
    context: Array
    memory_features: Array
    memory_offered: Array
    sizes: Array
    most_skew: Array
    leash: Array
    """How far short memory may stray from the shape, since its record does not tell phases apart."""
    coherence: Array
    """The share of a table that is still in step, given the error of the detected period."""
    priors: Array
    """What is added to the score of the steady cycles, and to that of the shape against short memory."""
    tables: Array
    shares: Array


class LevelBlend(NamedTuple):
    weights: Array
    slow_share: Array
    summary: Array


class Blend(NamedTuple):
    """shaped = slope · level + gain · (share · cycles + table) + constant."""

    slope: Array
    share: Array
    table: Array
    constant: Array
    exponent: Array
    """gain = 1 + exponent · (level / last level − 1)."""
    noise_exponent: Array
    skew: Array
    leash: Array
    memory: Array
    """The weight of `shaped`, then of each member of short memory."""
    offsets: Array
    """Of the quantiles from the median, lowest first."""


@cache
def trained() -> Weights:
    with (files(__package__) / "gates.npz").open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(float) for name, array in arrays.items()}


def weigh_levels(weights: Weights, inputs: LevelInputs, xp: Any = np) -> LevelBlend:
    flat = inputs.features.reshape(len(inputs.features), -1)
    outputs = _perceptron(weights, "level", xp.concatenate([flat, inputs.context], 1))
    biases, slopes, slow, summary = _split(outputs, LEVEL_OUTPUTS)
    chosen = _softmax(_scores(biases, slopes, inputs.features, levels.LOSSES, xp), inputs.offered, xp)
    record = (chosen[:, :, None] * inputs.features).sum(1)
    slow_share = 1 - inputs.doubts[:, 0] * _sigmoid(slow[:, 0] - 2, xp)
    return LevelBlend(chosen, slow_share, xp.concatenate([xp.tanh(summary), record, inputs.context], 1))


def hedged(blend: LevelBlend, inputs: LevelInputs, reaches: Array) -> LevelBlend:
    """Far ahead the gate had few outcomes to learn from, so some weight goes by the records alone.

    `reaches` are the leads in record lengths.
    """
    features = inputs.features
    plain = _softmax(-1.5 * (features[:, :, 1] + features[:, :, 2]) - features[:, :, 4], inputs.offered, np)
    share = np.interp(np.log(reaches[:, None]), np.log(HEDGED_REACHES), [0, HEDGE])
    return blend._replace(weights=(1 - share) * blend.weights + share * plain)


def weigh_shapes(
    weights: Weights,
    inputs: ShapeInputs,
    summary: Array,
    unit: Array,
    doubt: Array,
    exponent: Array,
    xp: Any = np,
) -> Blend:
    count = len(summary)
    joined = xp.concatenate([inputs.features.reshape(count, -1), inputs.context, summary], 1)
    outputs = _perceptron(weights, "shape", joined)
    biases, slopes, memories, memory_slopes, others, variances, spacings = _split(outputs, SHAPE_OUTPUTS)
    steady = xp.asarray(np.arange(seasons.MEMBERS) == seasons.STEADY)
    scores = _scores(biases, slopes, inputs.features, scoring.LOSSES, xp) + steady * inputs.priors[:, :1]
    chosen = _softmax(scores, inputs.offered, xp)
    scores = _scores(memories[:, 1:], memory_slopes, inputs.memory_features, 2, xp)
    offered = xp.concatenate([inputs.offered[:, :1] | True, inputs.memory_offered], 1)
    remembered = _softmax(
        xp.concatenate([MOST_BIAS * xp.tanh(memories[:, :1]) + inputs.priors[:, 1:], scores], 1), offered, xp
    )
    # Far ahead a cycle may be out of step, whatever its record one cycle ahead.
    fade = doubt * _sigmoid(2 * others[:, 3] - 5, xp)
    coherence = inputs.coherence[:, None]
    chosen = (chosen * coherence + steady * (1 - coherence)) * (1 - fade[:, None])
    tables = chosen * inputs.tables
    relative, ratio, absolute = seasons.RELATIVE, seasons.RATIO, seasons.ABSOLUTE
    odds = xp.exp(5 * xp.tanh(variances.reshape(count, 2, -1)))
    deviations = xp.sqrt((odds * inputs.sizes[:, None] ** 2).sum(2) / odds.sum(2)) * unit[:, None]
    gaps, widest = (xp.asarray(row, dtype=spacings.dtype) for row in (np.diff(SCORES, prepend=0), WIDEST))
    spacings = xp.tanh(spacings.reshape(count, 2, -1) / 2)
    offsets = (xp.exp(xp.minimum(3 * spacings, widest * spacings.clip(0))) * gaps).cumsum(2) * deviations[
        :, :, None
    ]
    return Blend(
        slope=fade + chosen[:, relative].sum(1) + tables[:, ratio].sum(1),
        share=(chosen * inputs.shares).sum(1),
        table=tables[:, relative].sum(1),
        constant=tables[:, absolute].sum(1),
        exponent=exponent + doubt * (_sigmoid(others[:, 0] + 3 * exponent - 2, xp) - exponent),
        noise_exponent=_sigmoid(others[:, 1], xp),
        skew=xp.tanh(others[:, 2]) * inputs.most_skew,
        leash=inputs.leash,
        memory=remembered,
        offsets=xp.concatenate([-offsets[:, 0, [3, 2, 1, 0]], offsets[:, 1]], 1),
    )


def growth(level: Array, last_level: Array, reference: Array) -> Array:
    return ((level - last_level) / reference).clip(*GROWTH_RANGE)


def blended(
    blend: Blend, level: Array, growth: Array, fast: Array, memories: Array | None
) -> tuple[Array, Array]:
    """The median, and the factor on `blend.offsets`."""
    gain = 1 + blend.exponent * growth
    median = blend.slope * level + gain * (blend.share * fast + blend.table) + blend.constant
    if memories is not None:
        leash = blend.leash[:, None]
        median = median + (blend.memory[:, 1:] * (memories - median[:, None]).clip(-leash, leash)).sum(1)
    widening = 1 + blend.noise_exponent * growth.clip(max=MOST_WIDENING)
    return median + blend.skew * widening, widening


def _perceptron(weights: Weights, name: str, values: Array) -> Array:
    first = (values @ weights[f"{name}.0"] + weights[f"{name}.0.bias"]).clip(0)
    second = first + (first @ weights[f"{name}.1"] + weights[f"{name}.1.bias"]).clip(0)
    return second @ weights[f"{name}.2"] + weights[f"{name}.2.bias"]


def _split(outputs: Array, sizes: tuple[int, ...]) -> list[Array]:
    ends = np.cumsum(sizes).tolist()
    return [outputs[:, end - size : end] for size, end in zip(sizes, ends, strict=True)]


def _scores(biases: Array, slopes: Array, features: Array, losses: int, xp: Any) -> Array:
    """The first features are losses, which can only count against a member.

    Every output is bounded, so that a series unlike any in training still goes by the members' records.
    """
    slopes = xp.concatenate(
        [-xp.exp(2 * xp.tanh(slopes[:, :losses] / 2) - 0.7), 2 * xp.tanh(slopes[:, losses:])], 1
    )
    return MOST_BIAS * xp.tanh(biases / 2) + (features @ slopes[:, :, None])[:, :, 0]


def _softmax(scores: Array, offered: Array, xp: Any) -> Array:
    scores = xp.where(offered, scores, -1e4)
    odds = xp.exp((scores - xp.amax(scores, 1)[:, None]).clip(-30)) * offered
    return odds / odds.sum(1)[:, None]


def _sigmoid(values: Array, xp: Any) -> Array:
    return (1 + xp.tanh(values / 2)) / 2
