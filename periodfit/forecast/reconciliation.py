"""Forecasts that add up: means reconciled on the tree of sums, and the correlation of the series in each.

Going up, a sum's mean is the average of its own forecast and of its parts' total. Going down, the parts share
out what they lack of it. With one level of sums, the first step is MinT with structural scaling. The cost
is O(series).
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.forecast.batch import Id
from periodfit.forecast.limits import Limits

OWN_WEIGHT = 0.5
"""Of a sum's own forecast, beside the total of its parts."""
MOST_CORRELATION = 0.99

Tree = Mapping[Id, list[Id]]
"""The parts of each sum. A sum comes after those that it is a part of."""


class Moments(NamedTuple):
    """Of a forecast, at each row."""

    mean: Floats
    spread: Floats
    limits: Limits


def added_up(tree: Tree, series: Mapping[Id, Floats]) -> dict[Id, Floats]:
    """Return the values of the series, and those of each sum."""
    values = dict(series)
    for id, parts in reversed(list(tree.items())):
        values[id] = np.sum([values[part] for part in parts], axis=0)
    return values


def reconciled(tree: Tree, forecasts: Mapping[Id, Moments]) -> dict[Id, Floats]:
    """Return every mean. A part takes up more the less sure it is, but none while it rests on its floor."""
    means = {id: one.mean for id, one in forecasts.items()}
    for id, parts in reversed(list(tree.items())):
        means[id] = OWN_WEIGHT * means[id] + (1 - OWN_WEIGHT) * sum(means[part] for part in parts)
    for id, parts in tree.items():
        own = [forecasts[part] for part in parts]
        rooms = np.array([np.minimum(one.spread, one.mean - one.limits.low).clip(0) for one in own])
        lacking = (means[id] - sum(means[part] for part in parts)) / (rooms.sum(axis=0) + TINY)
        means |= {part: means[part] + room * lacking for part, room in zip(parts, rooms, strict=True)}
    return added_up(tree, {id: one.limits.clip(means[id]) for id, one in forecasts.items() if id not in tree})


def correlations(tree: Tree, forecasts: Mapping[Id, Moments]) -> dict[Id, float]:
    """Return, for each sum, that between series of its different parts which gives it its own variance."""
    widest = added_up(tree, {id: one.spread for id, one in forecasts.items() if id not in tree})
    found: dict[Id, float] = {}
    for id, parts in tree.items():
        shared = forecasts[id].spread ** 2 - sum(forecasts[part].spread ** 2 for part in parts)
        most = widest[id] ** 2 - sum(widest[part] ** 2 for part in parts)
        found[id] = float(np.clip(shared.sum() / (most.sum() + TINY), found.get(id, 0), MOST_CORRELATION))
        found |= {part: found[id] for part in parts if part in tree}
    return found


def moved(values: Floats, forecast: Moments, mean: Floats) -> Floats:
    """Return quantiles or paths about another mean. A quantity with a floor at zero keeps its zeros."""
    is_scaled = (forecast.limits.low == 0) & (forecast.mean > 0)
    scaled = values * mean / np.where(is_scaled, forecast.mean, 1)
    return forecast.limits.clip(np.where(is_scaled, scaled, values + mean - forecast.mean))
