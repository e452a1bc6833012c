"""The effects' share of the regression: their terms, and how much more than others their rows scatter."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.effects.features import ANY, SPECIAL, Feature
from periodfit.sine.effects.inputs import Inputs
from periodfit.sine.effects.known import Link, Term
from periodfit.sine.effects.regression import Posterior, winsorized_deviation

PRIOR_ROWS = 4
"""A scatter measured on few rows is shrunk, as if this many more had shown none."""
FICKLE, FEW_STRETCHES = 0.25, 2
"""An effect seen so few times cannot show how it varies, and is taken to vary by this share of its size."""
TOLERATED = 3.0
"""Times the noise's variance. A special day that is less sure than this is kept from the ordinary series."""
MOST_WITHHELD = 0.1


@dataclass(frozen=True)
class Solution:
    inputs: Inputs
    link: Link
    values: Floats
    posterior: Posterior
    features: list[Feature]
    """Those in the model, which the next three go with."""
    mean: Floats
    covariance: Floats
    singled: Mask

    @classmethod
    def of(
        cls, inputs: Inputs, link: Link, values: Floats, tried: list[Feature], posterior: Posterior
    ) -> Solution:
        """The features that were tried are the regression's last columns."""
        skipped = posterior.columns - len(tried)
        own = posterior.active >= skipped
        features = [tried[k - skipped] for k in posterior.active[own]]
        covariance = posterior.covariance[own][:, own]
        return cls(
            inputs, link, values, posterior, features, posterior.mean[own], covariance, posterior.singled[own]
        )

    @cached_property
    def matrix(self) -> Floats:
        return self.inputs.matrix(self.features)

    @cached_property
    def ordinary(self) -> Floats:
        return self.values + self.link.change(self.values, -self.mean @ self.matrix)

    @property
    def jacobian(self) -> float:
        """The log of the values' change for a change on the link's scale, summed over the rows."""
        logs = float(self.link.inward(self.values).sum()) if self.link.multiplies else 0.0
        return logs + len(self.values) * math.log(self.link.unit)

    @cached_property
    def sources(self) -> dict[tuple[str, str], list[int]]:
        """The places of the features of each kind and name."""
        places: dict[tuple[str, str], list[int]] = {}
        for place, feature in enumerate(self.features):
            places.setdefault(feature[:2], []).append(place)
        return places

    def terms(self) -> list[Term]:
        return [
            Term([self.features[k] for k in own], self.mean[own], self.covariance[own][:, own])
            for own in self.sources.values()
        ]

    def scatters(self) -> tuple[list[tuple[Feature, float]], float]:
        """`Effects.scatters` and `Effects.tolerance`.

        A fit follows its own rows too well, so each row's square is raised by the fit's variance there.
        """
        residual = self.posterior.residual
        usual = winsorized_deviation(residual) ** 2
        special = np.array([one.kind in SPECIAL and one.form != "count" for one in self.features], bool)
        matrix = self.matrix[special]
        doubts = np.sum(self.covariance[special][:, special] @ matrix * matrix, axis=0)
        excess, scatters, total = residual**2 + doubts - usual, [], doubts
        for feature in self._scattering():
            weights = np.square(self.inputs.column(feature), dtype=float)
            variance = float(weights @ excess / (weights @ weights + PRIOR_ROWS))
            if variance > usual * math.sqrt(2 / (weights.sum() + PRIOR_ROWS)):
                scatters.append((feature, variance))
                excess, total = excess - variance * weights, total + variance * weights
        for feature, coefficient in zip(
            compress(self.features, special & self.singled), self.mean[special & self.singled], strict=True
        ):
            column = self.inputs.column(feature)
            stretches = np.count_nonzero(np.diff(column != 0, prepend=False)[column != 0])
            if 0 < stretches <= FEW_STRETCHES:
                scatters.append((feature, float(FICKLE * coefficient / stretches) ** 2))
        return scatters, max(TOLERATED * usual, 1.5 * float(np.quantile(total, 1 - MOST_WITHHELD)))

    def _scattering(self) -> list[Feature]:
        """Holidays are too rare for a scatter each, so they share one, and their neighbours another."""
        near = min(self.inputs.layout.days_per_row, 7)
        shared = [Feature("holiday", ANY, "days", *days) for days in ((0, 0), (-near, -1), (1, near))]
        marking = dict.fromkeys(one[:2] for one in self.features if one.form != "count")
        own = [Feature(*source) for source in marking if source[0] in ("event", "calendar")]
        return shared * bool(self.inputs.layout.holidays) + own
