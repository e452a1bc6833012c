"""What was learned, in the data's unit and with standard errors."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.core.findings import Curve, Effect
from periodfit.sine.effects.features import ANY, Feature, bent
from periodfit.sine.effects.known import Switch
from periodfit.sine.effects.solution import Solution

CURVE_POINTS = 25
BENT = 4.0
"""Standard errors by which the slopes of a curve's two ends must differ for each to be listed."""


def listed(solution: Solution) -> tuple[list[Effect], list[Curve]]:
    effects, curves = [], []
    for (kind, name), own in solution.sources.items():
        if kind == "regressor":
            found, curve = _regressor(solution, name, own)
            effects += found
            curves.append(curve)
        elif name != ANY:
            effects += _indicators(solution, own)
    return effects, curves


def switch_effects(switches: list[Switch], values_when_on: Floats) -> list[Effect]:
    mean, error = float(values_when_on.mean()), float(values_when_on.std()) / math.sqrt(len(values_when_on))
    return [_effect(switch.feature, switch.value - mean, error, off=True) for switch in switches]


def _effect(feature: Feature, size: float, error: float, off: bool = False) -> Effect:
    kind: Any = feature.kind
    return Effect(_label(feature), kind, size, error, abs(size), "off" if off else "change")


def _label(feature: Feature) -> str:
    kind, name, _, first, last, at, _ = feature
    if kind in ("category", "regressor"):
        return f"{name}={at if kind == 'category' else format(at, '.10g')}"
    if not first:
        return name or "every holiday"
    far, side = max(-first, last), "before" if first < 0 else "after"
    return f"{name}: {'day' if far == 1 else f'day {far}' if first == last else f'the {far} days'} {side}"


def _indicators(solution: Solution, own: list[int]) -> Iterator[Effect]:
    """Each day, window or name: the mean, over its rows, of what its own and the shared features do."""
    features = solution.features
    shared = solution.sources.get(("holiday", ANY), []) if features[own[0]].kind == "holiday" else []
    places = own + shared
    shown = [k for k in own if solution.singled[k] or not (features[k].first or features[k].form == "unmet")]
    for feature in dict.fromkeys(features[k]._replace(shape="") for k in shown):
        rows = solution.inputs.column(feature) > 0
        if feature.form == "count":
            day, level = np.array([1 / solution.inputs.layout.days_per_row]), float(solution.ordinary.mean())
            yield _effect(
                feature._replace(name=f"one more {feature.name}"), *_measured(solution, own, day, level)
            )
        elif rows.any():
            contrast = solution.matrix[:, rows][places].mean(axis=1)
            yield _effect(
                feature, *_measured(solution, places, contrast, float(solution.ordinary[rows].mean()))
            )
        elif feature.kind == "event":
            size, error = _measured(solution, own, np.eye(len(own))[0], float(solution.ordinary.mean()))
            yield Effect(feature.name, "event", size, error, 0.0, "unmet")


def _measured(solution: Solution, places: list[int], contrast: Floats, level: float) -> tuple[Any, Any]:
    """The change that a combination of coefficients makes at this level, and its error."""
    link, effect = solution.link, contrast @ solution.mean[places]
    variance = np.sum(contrast @ solution.covariance[places][:, places] * contrast, axis=-1)
    change = link.change(np.array(level), effect)
    rate = level + change - link.shift if link.multiplies else link.unit
    return change.tolist(), (np.abs(rate) * np.sqrt(np.maximum(variance, 0))).tolist()


def _regressor(solution: Solution, name: str, own: list[int]) -> tuple[list[Effect], Curve]:
    """Lasting effects: those of a value that has held for as long as the lags reach."""
    inputs, level = solution.inputs, float(solution.ordinary.mean())
    scale, features = inputs.layout.scales[name], [solution.features[k] for k in own]
    x = np.sort(inputs.lagged(name))
    weights = np.array([_typical_shape(solution, feature) for feature in features])

    def contrasts(points: Floats) -> Floats:
        return np.array([bent(points, feature.form, feature.at) for feature in features]).T * weights

    def slope(label: str, low: float, high: float) -> Effect:
        start, end = contrasts(np.array([low, high]))
        size, error = _measured(solution, own, end - start, level + _measured(solution, own, start, level)[0])
        run = (high - low) * scale.unit
        return Effect(label, "regressor", size / run, error / run, abs(size), "slope")

    low, middle, high = x[len(x) // 50], x[len(x) // 2], x[-1 - len(x) // 50]
    low, high = (low, high) if low < high else (scale.low, scale.high)
    effects = [slope(name, low, high)]
    if low < middle < high:
        inner = (low + middle) / 2, (middle + high) / 2
        bounds = [f"{scale.centre + scale.unit * point:.3g}" for point in inner]
        ends = [
            slope(f"{name} below {bounds[0]}", low, inner[0]),
            slope(f"{name} above {bounds[1]}", inner[1], high),
        ]
        if abs(ends[0].size - ends[1].size) > BENT * math.hypot(ends[0].error, ends[1].error):
            effects = [*ends, replace(effects[0], swing=0.0)]
    grid = np.linspace(scale.low, scale.high, CURVE_POINTS)
    sizes = np.abs(solution.mean[own]) * solution.matrix[own].std(axis=1)
    lag = sizes @ [(feature.first + feature.last) / 2 for feature in features] / (sizes.sum() or 1.0)
    values = (scale.centre + scale.unit * grid).tolist()
    return effects, Curve(
        name, values, *_measured(solution, own, contrasts(grid), level), float(lag) * inputs.layout.step
    )


def _typical_shape(solution: Solution, feature: Feature) -> float:
    """The mean of a feature's shape, over the rows on which the regressor is away from its centre."""
    if not feature.shape:
        return 1.0
    plain = solution.inputs.column(feature._replace(shape=""))
    return float(solution.inputs.column(feature) @ plain / (plain @ plain + TINY))
