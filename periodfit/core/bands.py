"""Bands for models that have no likelihood, calibrated on how they forecast the series' own past.

This is rolling-origin calibration: the errors of trial forecasts are fitted, by maximum likelihood, with a
Student's t whose variance grows as a power of the lead. It costs one more fit for each origin.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from periodfit.core.arrays import Floats
from periodfit.core.observations import Observations, Times

Curve = Callable[[Times], Floats]
Trial = Callable[[Observations, Times], Floats]
"""Fits afresh to the observations, and returns its forecast at the times."""

ORIGINS = (2 / 3, 5 / 6)
"""The shares of the rows that the trial fits see. The first leaves leads beyond the default horizon."""

MOST_ERRORS = 1000
"""Per origin: ample for four parameters, and it bounds the cost on long records."""

GROWTHS = np.geomspace(0.25, 1000, 13)
"""The least is above zero: a past in which errors happened not to grow is no promise for the future."""

DEGREES = (3.0, 4.0, 6.0, 10.0, 20.0)
"""No record is long enough to show that its errors are Gaussian out to one in a million."""

LEAST_VARIANCE = 1 / 25
"""Of the mean squared error. Mostly exact forecasts, as of zeros with a few events, would leave no scale."""

ITERATIONS = 15
"""Of expectation–maximisation for a scale, which settles in a few when the degrees of freedom are fixed."""


@dataclass(frozen=True)
class Bands:
    """Errors are Student's t, with the scale `near · sqrt(1 + growth · (lead / reach) ** power)`.

    The lead is the distance from the record, which lasts from `first` to `last` in `Times.elapsed`.
    The scale is never under `least`, which the model's misses on the rows that it has seen give.
    """

    first: float
    last: float
    reach: float
    near: float
    growth: float
    power: float
    degrees: float
    least: float
    opening: tuple[float, float, float] | None = None
    """Where the last rows tell of the next: the first standard error, the least far ahead, and the memory."""

    @classmethod
    def calibrate(cls, observations: Observations, fitted: Curve, trial: Trial) -> Bands:
        """Bands for `fitted`, from the errors of `trial`, which is called once for each of `ORIGINS`."""
        elapsed = observations.times.elapsed
        leads, errors = _past_errors(observations, trial)
        reach = float(leads.max())
        near, growth, power, degrees = _likeliest_parameters(leads / reach, errors)
        # Each trial has one first step, and both may have been lucky.
        recent = observations[-min(len(elapsed) // 2, MOST_ERRORS) :]
        miss = np.quantile(np.abs(recent.values - fitted(recent.times)), 0.8)
        least = float(miss / special.stdtrit(degrees, 0.9))
        return cls(float(elapsed[0]), float(elapsed[-1]), reach, near, growth, power, degrees, least)

    def quantiles(self, times: Times, center: Floats, probabilities: Sequence[float]) -> Floats:
        """One row per probability, as in `Prediction.quantiles`."""
        leads = np.abs(times.elapsed - np.clip(times.elapsed, self.first, self.last))
        widening = np.sqrt(1 + self.growth * (leads / self.reach) ** self.power)
        scale = np.maximum(self.near * widening, self.least)
        if self.opening:
            *errors, memory = self.opening
            first, last = np.multiply(errors, special.ndtri(0.9) / special.stdtrit(self.degrees, 0.9))
            kept = np.exp(-2 * leads / memory)
            opened = np.hypot(np.sqrt(kept) * first, np.sqrt(1 - kept) * np.maximum(scale, last))
            scale = np.where(times.elapsed > self.last, opened, scale)
        return center + np.outer(special.stdtrit(self.degrees, np.asarray(probabilities, float)), scale)


def _past_errors(observations: Observations, trial: Trial) -> tuple[Floats, Floats]:
    """The lead and the error of trial forecasts."""
    elapsed, values = observations.times.elapsed, observations.values
    leads, errors = [], []
    for share in ORIGINS:
        origin = elapsed[max(int(share * len(elapsed)) - 1, 0)]
        seen = int(np.searchsorted(elapsed, origin, side="right"))
        if elapsed[0] < origin < elapsed[-1]:
            count = min(len(elapsed) - seen, MOST_ERRORS)
            rows = np.linspace(seen, len(elapsed) - 1, count).round().astype(np.int64)
            leads.append(elapsed[rows] - origin)
            errors.append(values[rows] - trial(observations[:seen], observations.times[rows]))
    if not leads:
        # With too few instants for a trial, the changes since the first row are all the evidence there is.
        return elapsed[1:] - elapsed[0], values[1:] - values[0]
    return np.concatenate(leads), np.concatenate(errors)


def _likeliest_parameters(leads: Floats, errors: Floats) -> tuple[float, float, float, float]:
    """`near`, `growth`, `power` and `degrees`, by a search over a small family, which cannot fail."""
    size = float(np.abs(errors).max())
    # A few errors cannot vouch for thin tails.
    allowed = [degrees for degrees in DEGREES if degrees <= max(len(errors) / 4, DEGREES[0])]
    if size == 0:
        return 0.0, float(GROWTHS[0]), 1.0, allowed[0]
    candidates = []
    for power in (1.0, 2.0):
        widening = 1 + np.outer(GROWTHS, leads**power)
        for degrees in allowed:
            variance, likelihood = _fit_student((errors / size) ** 2 / widening, degrees)
            likelihood -= np.log(widening).mean(axis=1) / 2
            best = int(likelihood.argmax())
            found = (size * float(np.sqrt(variance[best])), float(GROWTHS[best]), power, degrees)
            candidates.append((likelihood[best], found))
    return max(candidates)[1]


def _fit_student(squares: Floats, degrees: float) -> tuple[Floats, Floats]:
    """For each row of squared errors: the likeliest squared scale, and the mean log-likelihood there."""
    variance = squares.mean(axis=1, keepdims=True)
    least = variance * LEAST_VARIANCE
    for _ in range(ITERATIONS):
        weighted = (degrees + 1) * squares / (degrees + squares / variance)
        variance = np.maximum(weighted.mean(axis=1, keepdims=True), least)
    misfit = np.log1p(squares / variance / degrees).mean(axis=1) * (degrees + 1) / 2
    normaliser = special.betaln(degrees / 2, 0.5) + np.log(degrees * variance[:, 0]) / 2
    return variance[:, 0], -misfit - normaliser
