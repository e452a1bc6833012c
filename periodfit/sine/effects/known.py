"""The effects that were learned, and how they act: value = gain(t) · ordinary(t) + offset(t).

Effects add up on the scale of a `Link`. A switch overrules them all, with a gain of zero.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats, Mask
from periodfit.core.findings import Curve, Effect
from periodfit.core.observations import Observations, Times
from periodfit.core.plain import require
from periodfit.core.protocol import Prediction
from periodfit.sine.effects.features import SPECIAL, Backdrop, Feature, bent
from periodfit.sine.effects.inputs import Inputs

PARTS = {"holiday": "holidays", "calendar": "calendar", "event": "events"}
WIDEST = 3.0
"""The most doubt that a band shows on the log scale."""


@dataclass(frozen=True)
class Link:
    """Effects add to (value − shift) / unit or, if they multiply, to its log."""

    multiplies: bool = False
    shift: float = 0.0
    unit: float = 1.0

    def inward(self, values: Floats) -> Floats:
        scaled = (values - self.shift) / self.unit
        return np.log(scaled) if self.multiplies else scaled

    def change(self, values: Floats, effect: Floats) -> Floats:
        """What an effect adds to these values."""
        return (values - self.shift) * np.expm1(effect) if self.multiplies else self.unit * effect


@dataclass(frozen=True)
class Term:
    """The features of one source."""

    features: list[Feature]
    coefficients: Floats
    covariance: Floats

    def validate(self) -> None:
        count = len(self.features)
        require(count and self.coefficients.shape == (count,), "coefficients", "one for each feature")
        require(self.covariance.shape == (count, count), "covariance", "a row and a column for each feature")

    def at(self, inputs: Inputs, link: Link) -> tuple[Floats, Floats]:
        """The effect and its variance."""
        matrix = inputs.matrix(self.features)
        effect: Floats = self.coefficients @ matrix
        if self.features[0].kind == "regressor" and link.multiplies:
            effect = _straightened(self, inputs, effect)
        return effect, np.maximum(np.sum(self.covariance @ matrix * matrix, axis=0), 0)


@dataclass(frozen=True)
class Switch:
    """Where the feature holds, the series rests at one value."""

    feature: Feature
    value: float
    scatter: float


@dataclass(frozen=True)
class Effects:
    layout: Backdrop = field(default_factory=Backdrop)
    link: Link = Link()
    terms: list[Term] = field(default_factory=list)
    switches: list[Switch] = field(default_factory=list)
    scatters: list[tuple[Feature, float]] = field(default_factory=list)
    """The variance that the rows of a feature have beyond the usual."""
    tolerance: float = 0.0
    """A special day whose effect has more variance than this says little about the ordinary ones."""
    listed: list[Effect] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.terms or self.switches)

    def validate(self) -> None:
        features = [feature for term in self.terms for feature in term.features]
        features += [switch.feature for switch in self.switches] + [feature for feature, _ in self.scatters]
        require(all(map(self.layout.knows, features)), "terms", "of features that the layout describes")
        require(self.link.unit > 0, "link", "of a positive unit")
        require(all(variance >= 0 for _, variance in self.scatters), "scatters", "positive")

    def taking_in(self, times: Times) -> Effects:
        lags: dict[str, int] = {}
        for feature in (feature for term in self.terms for feature in term.features):
            if feature.kind == "regressor" and feature.last:
                lags[feature.name] = max(feature.last, lags.get(feature.name, 0))
        return replace(self, layout=self.layout.remembering(times, lags)) if lags else self

    def at(self, times: Times) -> Action:
        action = Action(self.link, times)
        for rows, inputs in Inputs(self.layout, times).chunks():
            for term in self.terms:
                action.add(term.features[0], rows, *term.at(inputs, self.link))
            for feature, variance in self.scatters:
                action.add(feature, rows, None, variance * inputs.column(feature) ** 2)
            for switch in self.switches:
                action.switch(switch, rows, inputs.column(switch.feature) >= 1)
        return action

    def ordinary(self, observations: Observations) -> tuple[Observations, Mask]:
        """The rows as they would have been without effects, and which of them tell of the ordinary series."""
        if not self:
            return observations, np.ones(len(observations), bool)
        action = self.at(observations.times)
        values = observations.values + self.link.change(observations.values, -action.total)
        telling = ~action.off & (action.special_variance <= self.tolerance)
        return replace(observations, values=values), telling


def _straightened(term: Term, inputs: Inputs, effect: Floats) -> Floats:
    """Beyond what was seen, a gain that rises goes on in a straight line and not exponentially."""
    scale, seen = inputs.layout.scales[term.features[0].name], effect.copy()
    for feature, coefficient in zip(term.features, term.coefficients, strict=True):
        x = inputs.lagged(feature.name, feature.first, feature.last)
        if not feature.shape and (x.min() < scale.low or x.max() > scale.high):
            inside = x.clip(scale.low, scale.high)
            seen += coefficient * (bent(inside, feature.form, feature.at) - bent(x, feature.form, feature.at))
    return np.minimum(effect, seen + np.log1p(np.maximum(effect - seen, 0)))


class Action:
    """What the effects do at some times. Effects and variances are on the link's scale."""

    def __init__(self, link: Link, times: Times) -> None:
        self._link, self._times = link, times
        self.total, self.variance, self.special_variance, self._rest, self._scatter = np.zeros(
            (5, len(times))
        )
        self.off = np.zeros(len(times), bool)
        self._effects: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros(len(times)))
        self._switched: dict[tuple[str, str], Mask] = defaultdict(lambda: np.zeros(len(times), bool))

    def add(self, source: Feature, rows: slice, effect: Floats | None, variance: Floats) -> None:
        self.variance[rows] += variance
        if source.kind in SPECIAL:
            self.special_variance[rows] += variance
        if effect is not None:
            self.total[rows] += effect
            self._effects[_part(source)][rows] += effect

    def switch(self, switch: Switch, rows: slice, holds: Mask) -> None:
        """The first switch that holds decides."""
        off = rows.start + np.flatnonzero(holds & ~self.off[rows])
        self.off[off] = self._switched[_part(switch.feature)][off] = True
        self._rest[off], self._scatter[off] = switch.value, switch.scatter

    @property
    def gains(self) -> Floats:
        """What the effects multiply a change of the ordinary series by."""
        return np.exp(self.total * self._link.multiplies)

    def applied(self, ordinary: Prediction, scores: Floats) -> Prediction:
        """`scores` are the normal ones of its quantiles. The effects' own error widens those."""
        offsets = ordinary.quantiles - ordinary.center
        widths = np.hypot(offsets, self.doubt(ordinary.center, scores))
        quantiles = ordinary.center + np.sign(np.where(offsets, offsets, scores)) * widths
        center = self._values(ordinary.center, 0.0)
        parts = ordinary.parts and self._parts(ordinary, center)
        return Prediction(center, self._values(quantiles, scores), parts)

    def doubt(self, ordinary: Floats, scores: Floats) -> Floats:
        deviations = np.sqrt(self.variance)
        return self._link.change(
            ordinary, scores * deviations.clip(0, WIDEST if self._link.multiplies else None)
        )

    def _values(self, ordinary: Floats, scores: Floats | float) -> Floats:
        on = ordinary + self._link.change(ordinary, self.total)
        return np.where(self.off, self._rest + scores * self._scatter, on)

    def _parts(self, ordinary: Prediction, center: Floats) -> dict[str, Floats]:
        """Effects that multiply share out what they add together, each by its log."""
        total = np.where(np.abs(self.total) < ROUNDING, ROUNDING, self.total)
        rate = self._link.change(ordinary.center, total) / total
        pieces = {part: effect * rate * ~self.off for part, effect in self._effects.items()}
        for part, rows in self._switched.items():
            pieces[part] = pieces.get(part, 0) + (center - ordinary.center) * rows
        taken = {*ordinary.parts, *PARTS.values(), "floor", "zero_floor", "ceiling"}
        return ordinary.parts | {
            f"regressor_{name}" if group == "regressor" and name in taken else name: piece + 0.0
            for (group, name), piece in pieces.items()
        }


def _part(feature: Feature) -> tuple[str, str]:
    return ("days", PARTS[feature.kind]) if feature.kind in PARTS else ("regressor", feature.name)
