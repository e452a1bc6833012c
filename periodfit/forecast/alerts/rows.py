"""Checked rows set after the model's own recent past, with cycles and known effects taken out of both."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.core.observations import Axis, Observations, Times
from periodfit.core.protocol import CausalModel, Foresight, Prediction
from periodfit.forecast.alerts.phases import FEWEST_BINS, Phases, quantile

FEWEST_ROWS = 20
"""A shorter past says less than the model's bands do."""
ROUNDING = 1e-9
"""Relative to the values. Exact data does not alarm on less."""
COARSE = 2.5
"""Steps of a count or a rounded value that a row may always be off by."""
SAME_TIME = 1e-3
"""In steps."""


@dataclass(frozen=True)
class Judged:
    times: Floats
    values: Floats
    """With their cycles."""
    remainders: Floats
    """Without them: the level and the noise."""
    known: int
    """How many of the first rows the model has taken in."""
    first: int
    """Where the checked rows begin. The next three are of those alone."""
    center: Floats
    """The model's median for the remainder, or NaN where it had seen the row."""
    band: Floats
    """From that median to each end of the 80 % band."""
    stated: Floats
    """Standard errors, or 0."""
    crowding: float
    """How many rows a typical value of the past is the mean of."""
    step: float
    period: float
    """Of the cycle whose phases are told apart, or 0."""

    @property
    def count(self) -> int:
        return len(self.times) - self.first

    @property
    def like_the_past(self) -> bool:
        """Whether neighbours are as far apart as they were, so that the changes between them compare."""
        gaps = np.diff(self.times[max(self.first - 1, 0) :])
        return self.crowding < 1.5 and quantile(gaps, 0.5) > self.step / 2

    @cached_property
    def phases(self) -> Phases:
        return Phases.of(self.times, self.known, self.step, self.period)

    @cached_property
    def resolution(self) -> float:
        """The step of a count or a rounded value, or 0. Two values alone make a step only if it is 1."""
        steps = np.diff(np.unique(self.values[: self.known]))
        if not 0 < len(steps) <= self.known / 2:
            return 0.0
        step = float(np.sort(steps)[(len(steps) - 1) // 4])
        return step if np.count_nonzero(np.abs(steps / step - 1) < 0.01) > 1 or abs(step - 1) < 1e-9 else 0.0

    @cached_property
    def rounding(self) -> float:
        return ROUNDING * float(np.abs(self.values[: self.known]).max())

    @cached_property
    def dither(self) -> Floats:
        """Ties would hide a tail's slope, so they are broken by noise as wide as the rounding."""
        return self.resolution * np.random.default_rng(0).uniform(-0.5, 0.5, len(self.times))

    def least_reach(self, length: int) -> float:
        """How far a mean of so many rows may always be off."""
        return float(COARSE * self.resolution / length**0.5 + self.rounding)

    def without(self, past: Mask) -> Judged:
        """`past` marks some of the rows before the checked ones."""
        kept, count = np.append(~past, np.ones(self.count, bool)), int(past.sum())
        columns = {name: getattr(self, name)[kept] for name in ("times", "values", "remainders")}
        return replace(self, **columns, known=self.known - count, first=self.first - count)


@dataclass(frozen=True)
class Joined:
    rows: Judged
    places: Ints
    """Of the checked rows among the new ones."""
    gains: Floats
    """The factor by which known effects multiply each."""


def joined(model: CausalModel, new: Observations, prediction: Prediction) -> Joined | None:
    """None if there is too little to go by. The last two quantiles are those of the 80 % band.

    Rows that are older than the model's window are left out, and so are those that it would not take in.
    """
    past = model.foresight()
    times, near = _clock(new.times, past), SAME_TIME * past.step
    places = np.flatnonzero(model.telling(new) & (times > past.times[0] - near))
    times = times[places]
    first = int(np.searchsorted(past.times, times[0] - near)) if len(places) else 0
    seen = int(np.searchsorted(times, past.times[-1] + near))
    if first + len(np.unique(times[:seen])) < FEWEST_ROWS:
        return None
    values, center, gains = (column[places] for column in _ordinary(model, new, prediction.center))
    level = prediction.parts["trend"][places]
    cycles, band = center - level, np.abs(prediction.quantiles[-2:] - prediction.center)[:, places] / gains
    # The model's hindsight follows an incident that it has taken in, so its foresight is used instead.
    cells = np.searchsorted(past.times, times[:seen] - near).clip(0, len(past.times) - 1)
    same = np.flatnonzero(np.abs(past.times[cells] - times[:seen]) < near)
    cycles[same], level[:seen], band[:, :seen] = past.cycles[cells[same]], np.nan, 0
    rows = Judged(
        np.concatenate([past.times[:first], times]),
        np.concatenate([past.values[:first], values]),
        np.concatenate([(past.values - past.cycles)[:first], values - cycles]),
        first + seen,
        first,
        level,
        band,
        0 * gains if new.errors is None else new.errors[places] / gains,
        max(quantile(past.weights, 0.5), 1) if first > seen else 1.0,
        past.step,
        _period(past, new.axis),
    )
    return Joined(rows, places, gains)


def _ordinary(model: CausalModel, new: Observations, center: Floats) -> tuple[Floats, Floats, Floats]:
    """The values and the forecast without known effects, and the factor that those put on each row."""
    size = np.abs(center).max() or 1.0
    values, low, high = (
        model.ordinary(replace(new, values=column)).values for column in (new.values, center, center + size)
    )
    return values, low, size / np.maximum(high - low, 1e-12 * size)


def _clock(times: Times, past: Foresight) -> Floats:
    """A wall clock that is put back stands still instead."""
    return np.maximum.accumulate(times.wall) if past.on_wall and times.wall is not None else times.elapsed


def _period(past: Foresight, axis: Axis) -> float:
    """The day, unless the main cycle is at odds with it: a nightly job whose minute varies shows as none."""
    day = 1 / axis.days_per_unit if axis.days_per_unit else 0.0
    has_days = day >= (FEWEST_BINS - 0.5) * past.step
    if past.periods and not (has_days and abs(day / past.periods[0] - round(day / past.periods[0])) < 0.01):
        return past.periods[0]
    return day if has_days else 0.0
