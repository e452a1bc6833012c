"""A first, plain regression. It settles whether effects add or multiply, and how the noise is whitened."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.effects.background import Background, jumps
from periodfit.sine.effects.candidates import plain_candidates
from periodfit.sine.effects.inputs import Inputs
from periodfit.sine.effects.known import Link
from periodfit.sine.effects.regression import Weighting, centred, regress, winsorized_deviation
from periodfit.sine.robust.scale import positivity

ADDING_PREFERRED = 3.0
"""The log likelihood that multiplying must gain."""
FLOOR = 0.1
"""Before its log is taken, a series is raised to at least this share of its mean."""
LONGEST_MEMORY = 0.95
HOURLY_MEMORY = 0.5
"""Within a day, more would judge a cause by its first hour alone, and a holiday by its two midnights."""
WEIGHT_RANGE = (0.1, 2.0)
"""Of a row with a stated error, beside the typical row."""


@dataclass(frozen=True)
class Survey:
    link: Link
    rows: Weighting
    shapes: dict[str, list[float]]
    plain: Floats
    """The values less the effects that were fitted, on the link's scale."""
    jumps: Floats
    """Columns for the shifts of level that it may have, lest a holiday or a regressor be blamed for them."""
    residual: Floats
    """In standard deviations of the noise, with wild rows pulled in."""


def survey(
    inputs: Inputs, values: Floats, errors: Floats | None, background: Background, may_multiply: bool
) -> Survey:
    pairs = list(plain_candidates(inputs))
    priors = background.priors + [prior for _, prior in pairs]
    raw = np.concatenate([background.columns, inputs.matrix([feature for feature, _ in pairs])])
    columns, own = centred(raw.copy(), background.groups), slice(len(background.priors), None)
    weights = 1.0 if errors is None else (np.median(errors) / errors).clip(*WEIGHT_RANGE)
    step, gaps = inputs.layout.step, np.diff(inputs.times.elapsed)
    within_days = inputs.times.epoch is not None and 0 < step < 0.5
    block = round(len(values) / max(float(np.ptp(inputs.times.elapsed)), 1)) if within_days else 1

    def rows(memory: float) -> Weighting:
        decays = memory ** (gaps / (np.median(gaps) or 1.0)) * (gaps > 0) if memory else None
        return Weighting(background.groups, partial(_whitened, decays, weights), block)

    def tried(link: Link) -> tuple[float, Survey]:
        inward = link.inward(values)
        posterior = regress(columns, priors, inward, rows(0), rounds=4)
        coefficients, noise = posterior.coefficients, winsorized_deviation(posterior.residual)
        tame = posterior.residual.clip(-3 * noise, 3 * noise)
        memory = min(_memory(tame), HOURLY_MEMORY if within_days else LONGEST_MEMORY)
        # Laplace's likelihood, with the Jacobian of the link.
        cost = len(values) * math.log(link.unit * np.abs(posterior.residual).mean() + TINY)
        cost += float(inward.sum()) + ADDING_PREFERRED if link.multiplies else 0
        shapes = background.shapes(inward - coefficients @ raw - posterior.residual + tame, noise)
        level = posterior.residual + coefficients[: own.start] @ columns[: own.start]
        plain = inward - coefficients[own] @ raw[own]
        return cost, Survey(
            link,
            rows(memory),
            shapes,
            plain,
            jumps(inputs.times.elapsed, level),
            np.clip(posterior.residual / (noise or 1.0), -8, 8),
        )

    return min(map(tried, _links(values, may_multiply)), key=lambda pair: pair[0])[1]


def _links(values: Floats, may_multiply: bool) -> list[Link]:
    size = float(np.abs(values).max()) or 1.0
    links = [Link(False, float(np.median(values)), float((values / size).std()) * size or size)]
    low, mean = float(values.min()), float((values / size).mean()) * size
    if may_multiply and positivity(values) > 0.5 and np.ptp(values) > 0.1 * mean:
        floor = max(FLOOR * mean, float((values % 1 == 0).all()))
        links.append(Link(True, min(low - floor, 0.0), mean))
    return links


def _memory(residual: Floats) -> float:
    """The correlation of each row with the next, if it is plainly positive."""
    correlation = float(residual[1:] @ residual[:-1] / (residual @ residual + TINY))
    return correlation if correlation > 2 / math.sqrt(len(residual)) else 0.0


def _whitened(decays: Floats | None, weights: Floats | float, values: Floats) -> Floats:
    """Each row less what the one before foretells of it, at the scale of rows that follow closely."""
    if decays is not None:
        changes = np.empty_like(values)
        np.multiply(values[..., :-1], -decays, out=changes[..., 1:])
        changes[..., 0] = 0
        changes += values
        variances = np.r_[1, 1 - decays**2]
        changes *= np.sqrt(np.median(variances) / np.maximum(variances, 0.02)) * weights
        return changes
    return values if isinstance(weights, float) else values * weights
