"""The floor and the ceiling of a quantity: stated, or found where the data rests on them.

Clipping keeps order, so a clipped median or quantile is the median or quantile of the clipped quantity.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import UsageError
from periodfit.core.lines import Line
from periodfit.core.protocol import Prediction

MIN_VISITS = 3
"""A value that was reached once or twice and held may be a plateau on the way up."""
FEW_LEVELS = 20
COARSE_VISITS = 20
"""Among so few distinct values, rounding alone piles rows up, and more visits are needed."""
FULL_SCALE = 100
"""A percentage that reached this and stayed needs no second visit."""
NEIGHBOURS = 3
"""The distinct values next to an extreme, which show how thin the tail has become."""
EXCESS = 5
"""Standard deviations. Among unrounded values, it asks for five rows at the extreme."""
LUNAR = ("M2", "O1")
LUNAR_SHARE = 1 / 3
"""Of the largest line. Below it the moon only modulates something else, such as a current's speed."""
TEMPERATURE = re.compile(
    r"(?<![a-z])(temp|temp[eé]rat\w*|t(min|max|avg)|dew.?point|celsius|fahrenheit)(?![a-z])|°[cf]",
    re.IGNORECASE,
)
"""Before its first frost, only its name tells a temperature from a quantity that cannot be negative."""


@dataclass(frozen=True)
class Limits:
    low: float = -math.inf
    high: float = math.inf
    are_stated: bool = field(default=False, compare=False)

    @classmethod
    def stated(cls, bounds: str | Sequence[float | None]) -> Limits:
        """From "0..100" or a pair. An end that is empty or None is open."""
        try:
            low, high = bounds.split("..") if isinstance(bounds, str) else bounds
            limits = cls(_end(low, -math.inf), _end(high, math.inf), are_stated=True)
            if limits.low < limits.high and "..." not in str(bounds):
                return limits
        except TypeError, ValueError:
            pass
        raise UsageError(f"--bounds is LOW..HIGH with LOW below HIGH, such as 0..100 or 5.., not {bounds!r}")

    @classmethod
    def found(cls, values: Floats, lines: Sequence[Line], name: str = "") -> Limits:
        """The extremes that the values rest on. Else zero, if they stay above it and it is no mere datum."""
        lowest, highest = float(values.min()), float(values.max())
        zero = 0.0 if lowest >= 0 and not (_is_tide(lines) or TEMPERATURE.search(name)) else -math.inf
        return cls(lowest if _rests_on_top(-values) else zero, highest if _rests_on_top(values) else math.inf)

    def admitting(self, values: Floats) -> Limits:
        """A limit that was only found gives way to new rows that pass it, as at a first frost."""
        if self.are_stated:
            return self
        lowest, high = values.min(), math.inf if values.max() > self.high else self.high
        return Limits(self.low if lowest >= self.low else 0.0 if lowest >= 0 else -math.inf, high)

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)

    def excludes(self, values: Floats) -> Mask:
        return (values < self.low) | (values > self.high)

    def applied(self, prediction: Prediction) -> Prediction:
        """What a limit adds to the forecast becomes a part, so that the parts still sum to it."""
        center, parts = self.clip(prediction.center), dict(prediction.parts)
        change = center - prediction.center
        floor = "zero_floor" if self.low == 0 else "floor"
        for name, part in ((floor, np.maximum(change, 0)), ("ceiling", np.minimum(change, 0))):
            if parts and part.any():
                parts[name] = parts.get(name, 0) + part
        return Prediction(center, self.clip(prediction.quantiles), parts)

    def state(self) -> tuple[float | None, float | None]:
        return self.low if self.low > -math.inf else None, self.high if self.high < math.inf else None


def _end(given: Any, open_end: float) -> float:
    return open_end if given is None or not str(given).strip() else float(given)


def _rests_on_top(values: Floats) -> bool:
    """Whether more rows hold the highest value than a free tail would leave there.

    Rounding repeats values too, but a free tail thins out: its last value has about half the rows of those
    below, at most. Rows come in stays, so the count's variance is that of a compound Poisson.
    """
    highest = values.max()
    at_top = values == highest
    visits = len(_stays(at_top))
    if visits < MIN_VISITS and highest != FULL_SCALE:
        return False
    below = np.unique(values[~at_top])
    if not len(below) or (len(below) < FEW_LEVELS and visits < COARSE_VISITS):
        return False
    below = below[-NEIGHBOURS:]
    stays = np.concatenate([_stays(values == value) for value in below])
    expected, variance = stays.sum() / len(below) / 2, np.sum(stays**2) / len(below) / 2
    return bool(at_top.sum() > expected + EXCESS * math.sqrt(variance))


def _stays(rows: Mask) -> Floats:
    """The length of each unbroken run."""
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False))
    return (edges[1::2] - edges[::2]).astype(float)


def _is_tide(lines: Sequence[Line]) -> bool:
    """A tide's zero is a datum, which low water may pass."""
    return any(line.label in LUNAR and line.amplitude > LUNAR_SHARE * lines[0].amplitude for line in lines)
