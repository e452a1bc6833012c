"""Inputs that switch the series off: wherever one holds, the series rests at a single value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.effects.candidates import plain_candidates
from periodfit.sine.effects.features import ANY, Feature
from periodfit.sine.effects.inputs import Inputs
from periodfit.sine.effects.known import Switch

CHANCE, TOLD_CHANCE = 0.005, 0.05
"""That so many separate stretches would all rest at the value by luck."""
TIED = 0.95
"""The share of rows that must hold the value exactly."""
QUIET, FEWEST_QUIET = 0.1, 12
"""Or so many rows that spread by less than this share of the change from row to row elsewhere."""
FEWEST_LEFT, MEASURED_ROWS = 8, 2000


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
        if rest := _rest(feature, inputs, holds, values, left):
            switches.append(Switch(feature, *rest))
            on = left
    return switches, on


def _rest(
    feature: Feature, inputs: Inputs, holds: Mask, values: Floats, left: Mask
) -> tuple[float, float] | None:
    own = np.sort(values[holds])
    value = float(own[len(own) // 2])
    if np.mean(own == value) >= TIED:
        stretches = np.count_nonzero(holds[1:] > holds[:-1]) + holds[0]
        luck = ((np.count_nonzero(values[left] == value) + 1) / left.sum()) ** stretches
        if stretches == 1:
            # One closure is enough if the user said when it was, but not if it merely met a holiday.
            told = feature.kind in ("event", "category") or (
                feature.kind == "regressor" and feature.at in (0, 1)
            )
            return (
                (value, 0.0)
                if told and luck < TOLD_CHANCE and (value == 0 or len(own) >= FEWEST_QUIET)
                else None
            )
        return (value, 0.0) if luck < CHANCE else None
    if len(own) < FEWEST_QUIET:
        return None
    scatter = float(own[-1 - len(own) // 20] - own[len(own) // 20]) / 3.3
    is_quiet = scatter < QUIET * np.median(np.abs(np.diff(values[left])))
    return (value, scatter) if is_quiet and scatter < QUIET * _own_movement(inputs, values, left) else None


def _own_movement(inputs: Inputs, values: Floats, left: Mask) -> float:
    """Return the usual change between the other rows, apart from what the inputs do to them."""
    rows = np.flatnonzero(left)[-MEASURED_ROWS:]
    some = Inputs(inputs.layout, inputs.times, rows)
    columns = np.diff(some.matrix([feature for feature, _ in plain_candidates(some)])).T
    changes = np.diff(values[rows])
    return float(np.median(np.abs(changes - columns @ np.linalg.lstsq(columns, changes)[0])))
