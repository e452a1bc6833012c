"""Inputs that switch the series off: wherever one holds, the series rests at a single value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.effects.features import ANY, Feature, Inputs
from periodfit.sine.effects.known import Switch

CHANCE = 0.005
"""That so many separate stretches would all rest at the value by luck."""
TIED = 0.95
"""The share of rows that must hold the value exactly."""
QUIET, FEWEST_QUIET = 0.1, 12
"""Or so many rows that spread by less than this share of the change from row to row elsewhere."""
FEWEST_LEFT = 8


def given_features(inputs: Inputs) -> Iterator[Feature]:
    times, layout = inputs.times, inputs.layout
    for name, x in times.regressors.items():
        yield Feature("regressor", name, "least", at=float(x.min()))
        yield Feature("regressor", name, "most", at=float(x.max()))
    for name, texts in layout.categories.items():
        yield from (Feature("category", name, "is", at=text) for text in texts)
    yield from (Feature("event", name) for name in times.events)
    if layout.holidays:
        yield from (Feature("holiday", name) for name in (ANY, *layout.holidays))


def find_switches(
    features: Iterable[Feature], inputs: Inputs, values: Floats, on: Mask
) -> tuple[list[Switch], Mask]:
    """Those among the features, and the rows that are still on."""
    switches, elapsed = [], inputs.times.elapsed
    for feature in features:
        holds = inputs.column(feature) >= 1
        left = on & ~holds
        if not (holds & on).any() or left.sum() < FEWEST_LEFT or not np.ptp(elapsed[left]):
            continue
        if rest := _rest(feature, holds, values, left):
            switches.append(Switch(feature, *rest))
            on = left
    return switches, on


def _rest(feature: Feature, holds: Mask, values: Floats, left: Mask) -> tuple[float, float] | None:
    own = np.sort(values[holds])
    value = float(own[len(own) // 2])
    if np.mean(own == value) >= TIED:
        stretches = np.count_nonzero(holds[1:] > holds[:-1]) + holds[0]
        # One row rests at its own value whatever that is, unless it is zero.
        trials = stretches - (value != 0 and len(own) == 1)
        luck = ((np.count_nonzero(values[left] == value) + 1) / left.sum()) ** trials
        once = stretches == 1 and (feature.kind == "holiday" or (value != 0 and len(own) < FEWEST_QUIET))
        return (value, 0.0) if luck < CHANCE * (1 + 9 * (len(own) > stretches)) and not once else None
    if len(own) < FEWEST_QUIET:
        return None
    scatter = float(own[-1 - len(own) // 20] - own[len(own) // 20]) / 3.3
    return (value, scatter) if scatter < QUIET * np.median(np.abs(np.diff(values[left]))) else None
