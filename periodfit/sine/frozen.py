"""The default model as formats 1 and 2 saved it: tables that forecast, but cannot take in rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.lines import Line
from periodfit.core.normal import normal_quantiles
from periodfit.core.observations import Times
from periodfit.core.plain import plain, require
from periodfit.core.protocol import Prediction
from periodfit.sine.effects.days import day_of
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.frame import Frame

SHOULDER = NormalDist().inv_cdf(0.9)
SCORES = np.array([SHOULDER, 1.65, 1.96, 2.3, 2.7, 3.2, 3.8, 4.5, 5.3, 6.5, 8.3])
"""Where the growth of the tails is tabulated."""
LEAST_GAIN = 0.02


def past_shoulder(scores: Floats) -> Floats:
    return np.maximum(np.abs(scores) - SHOULDER, 0) ** 1.6


@dataclass(frozen=True)
class FrozenHolidays:
    names: list[str]
    hours: bool
    """Whether each has a second column, which peaks at noon."""
    stand_in: str | None
    """The one whose effect is given to those that the record never met."""
    days_per_row: int

    def validate(self) -> None:
        require(self.stand_in in (None, *self.names), "stand_in", "one of the holidays")

    def columns(self, times: Times) -> list[Floats]:
        if not self.names or (local := times.days) is None:
            return []
        first = day_of(local)
        rows = {
            name: np.searchsorted(days, first + self.days_per_row) > np.searchsorted(days, first)
            for name, days in times.holidays.items()
        }
        columns = [rows.get(name, np.zeros(len(times))).astype(float) for name in self.names]
        if self.stand_in is not None:
            unmet = sum(each for name, each in rows.items() if name not in self.names)
            columns[self.names.index(self.stand_in)] += (unmet > 0) & (sum(columns) == 0)
        noon = np.sin(np.pi * (times.elapsed if times.wall is None else times.wall)) ** 2
        return columns + [column * noon for column in columns if self.hours]


@dataclass(frozen=True)
class FrozenModel:
    """value = level + (level / reference)^exponent · (cycles + covariates + noise)."""

    frame: Frame
    knots: Floats
    """The times, in record lengths, at which the next three are tabulated."""
    level: Floats
    noise_variance: Floats
    model_variance: Floats
    exponent: float
    reference: float
    cycles: list[Cycle]
    coefficients: Floats
    heights: Floats
    sizes: Floats
    """Of the noise, at each height of the cycles."""
    widths: Floats
    growths: Floats
    """Standardised noise at the normal score z is `width·z·exp(growth)`, below and above."""
    heaviest_score: float
    """Past this, the tails of the model's own error grow no heavier."""
    spectrum: list[Line]
    ignored: int
    holidays: FrozenHolidays

    def validate(self) -> None:
        for name in ("level", "noise_variance", "model_variance"):
            require(getattr(self, name).shape == (self.knots.size,) != (0,), name, "as long as knots")
        require(self.sizes.shape == (self.heights.size,) != (0,), "sizes", "as long as heights")
        require(self.widths.shape == (2,) and self.growths.shape == (2, len(SCORES)), "growths", "two tails")
        columns = len(self.frame.regressors) + len(self.holidays.names) * (1 + self.holidays.hours)
        require(self.coefficients.shape == (columns,), "coefficients", "one for each regressor and holiday")

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        t = self.frame.time(times)
        level: Floats = np.interp(t, self.knots, self.level)
        pieces = self._pieces(times)
        swing = sum(pieces.values(), np.zeros(len(t)))
        size = np.maximum(level / self.reference, LEAST_GAIN) ** self.exponent if self.exponent else 1.0
        center = level + size * swing
        noise = (
            np.interp(t, self.knots, self.noise_variance)
            * (size * np.interp(swing, self.heights, self.sizes)) ** 2
        )
        offsets = self._offsets(probabilities, noise, np.interp(t, self.knots, self.model_variance))
        named = {"trend": level, **{name: size * piece for name, piece in pieces.items()}} if parts else {}
        return Prediction(center, center + offsets, named)

    def _offsets(self, probabilities: Sequence[float], noise: Floats, model: Floats) -> Floats:
        z = normal_quantiles(probabilities)
        growths = [np.interp(past_shoulder(z), past_shoulder(SCORES), side) for side in self.growths]
        below, above = self.widths[:, None] * np.exp(growths)
        doubt = np.exp(0.09 * (np.minimum(z**2, self.heaviest_score**2) - SHOULDER**2) / 2)
        return z[:, None] * np.sqrt(
            np.outer(np.where(z > 0, above, below) ** 2, noise) + np.outer(doubt**2, model)
        )

    def _pieces(self, times: Times) -> dict[str, Floats]:
        terms = [
            (cycle.name, cycle.at(self.frame.time(times, cycle.clock))) for cycle in self.cycles if len(times)
        ]
        own = {"trend", "holidays", *(cycle.name for cycle in self.cycles)}
        names = [f"regressor_{name}" if name in own else name for name in self.frame.regressors]
        names += ["holidays"] * (len(self.coefficients) - len(names))
        columns = self.frame.covariates(times) + self.holidays.columns(times)
        effects = (c * column for c, column in zip(self.coefficients, columns, strict=True))
        pieces: dict[str, Floats] = {}
        for name, values in (*terms, *zip(names, effects, strict=True)):
            pieces[name] = pieces[name] + values if name in pieces else values
        return pieces

    def lines(self) -> list[Line]:
        return self.spectrum

    def state(self) -> dict[str, Any]:
        return {"frozen": plain(self)}
