"""A cycle's period, amplitude and phase at even times, from the likeliest of a few local fits."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from math import tau

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.lines import PeriodChange
from periodfit.core.observations import Observations
from periodfit.rhythm.local_fit import LocalFit
from periodfit.rhythm.scalogram import FEWEST_CYCLES, TIMES, Scalogram
from periodfit.rhythm.spline import BSplines

MOST_TIMES = 1000
WINDOWS = (1, 4)
"""The cycles over which first guesses at the phase are made, beside one from the whole record."""
FIRST_STEPS, LATER_STEPS = 2, 5
NEAR = 1.5
"""The factor within which a ridge meets the period that was asked for."""
PHASES = 360
FORESEEN_CYCLES, FORESEEN_SHARE, KEPT_PHASE = 5, 0.25, 0.06
"""A cycle wanders unless it usually keeps its phase for so long, within so many turns."""
SAME_PERIOD = 2
"""The standard errors within which the periods at both ends are the usual one, if only the phase moved."""


@dataclass(frozen=True)
class Rhythm:
    """Times are as `Times.elapsed`, and periods in their unit."""

    time: Floats
    period: Floats
    period_error: Floats
    amplitude: Floats
    """Half the height from trough to peak."""
    amplitude_error: Floats
    turns: Floats
    """The cycles since a peak."""
    level: Floats
    is_steady: bool
    last_period: float
    last_error: float
    """At the end. A steady cycle's come from the whole record."""
    cost: float
    """What the freedom of the phase adds to the deviance."""

    @cached_property
    def foresight(self) -> tuple[float, float]:
        """A lead of a few cycles, and the turns by which going on at one period usually misses there."""
        t = self.time
        lead = min(FORESEEN_CYCLES * float(np.median(self.period)), FORESEEN_SHARE * float(np.ptp(t)))
        misses = np.interp(t + lead, t, self.turns) - self.turns - lead / self.period
        return lead, 0.0 if self.is_steady else float(np.median(np.abs(misses[t + lead <= t[-1]])))

    @cached_property
    def change(self) -> PeriodChange | None:
        if self.is_steady:
            return None
        t, turns, usual = self.time, self.turns, float(np.median(self.period))
        delay = usual * float((np.ptp(t) / usual - np.ptp(turns) + 0.5) % 1 - 0.5)
        distances, bends = np.abs(self.period - usual), turns - np.interp(t, t[[0, -1]], turns[[0, -1]])
        ends = float(self.period[0]), self.last_period, self.last_error
        change = PeriodChange("period", float(t[np.abs(bends).argmax()]), *ends, delay)
        if self.foresight[1] > KEPT_PHASE:
            return replace(change, kind="wandering")
        if (distances < SAME_PERIOD * self.period_error)[[0, -1]].all():
            return replace(change, kind="phase", time=float(t[distances.argmax()]))
        return change


def follow(observations: Observations, period: float | None, strongest: int = 1) -> Rhythm | None:
    """Follow the cycle near a period, or else the clearest ridge, if there is one.

    `strongest` is the order of that cycle's largest harmonic.
    """
    elapsed = observations.times.elapsed
    span, centre = elapsed[-1] - elapsed[0], float(np.median(observations.values))
    t, values = (elapsed - elapsed[0]) / span, observations.values - centre
    weights = np.ones(len(t)) if observations.errors is None else observations.errors**-2.0

    def started(carrier: Floats, windows: tuple[float, ...], order: int) -> list[LocalFit]:
        fits = [LocalFit(t, values, weights, carrier, window, order) for window in windows]
        for fit in fits * FIRST_STEPS:
            fit.step()
        return fits

    fits = started(tau * t * span / period, (*WINDOWS, span / period), strongest) if period else []
    ridge = None if fits and _likeliest(fits).is_steady else _ridge(t, values)
    if ridge is not None and (not period or (abs(np.log(ridge * period / span)) < np.log(NEAR)).any()):
        turns = np.interp(t, np.arange(TIMES + 1) / TIMES, np.r_[0, ridge.cumsum()] / TIMES)
        fits += started(tau * turns, WINDOWS[:1], 1)
    if not fits:
        return None
    best = _likeliest(fits)
    for _ in range(LATER_STEPS):
        best.step()
    return _sampled(best, elapsed, centre)


def _likeliest(fits: list[LocalFit]) -> LocalFit:
    noise = min(fit.noise for fit in fits)
    return min(fits, key=lambda fit: fit.deviance(noise))


def fastest(t: Floats) -> float:
    """Return the Nyquist frequency of the usual step."""
    return 0.5 / float(np.median(np.diff(np.unique(t))))


def _ridge(t: Floats, values: Floats) -> Floats | None:
    slowest, nyquist = FEWEST_CYCLES / 2, fastest(t)
    return Scalogram.of(t, values, slowest, nyquist).ridge() if nyquist > 2 * FEWEST_CYCLES else None


def _sampled(fit: LocalFit, elapsed: Floats, centre: float) -> Rhythm:
    """A time is left out if no row lies within a cycle of it, or within the spacing of the times."""
    t, span = np.linspace(0, 1, min(MOST_TIMES, len(np.unique(elapsed)))), elapsed[-1] - elapsed[0]
    times, speed = elapsed[0] + span * t, fit.phase.at(BSplines(t, fit.segments, slopes=True))
    reach = np.maximum(tau * span / abs(speed), span / len(t))
    kept = (speed > 0) & (elapsed.searchsorted(times + reach) > elapsed.searchsorted(times - reach))
    values, slopes = BSplines(t[kept], fit.segments), BSplines(t[kept], fit.segments, slopes=True)
    period, amplitude = tau * span / speed[kept], fit.amplitude.at(values)
    shape = fit.shape(np.exp(1j * tau * np.arange(PHASES) / PHASES))
    peak = np.where(amplitude < 0, shape.argmin(), shape.argmax()) / PHASES
    errors = fit.phase.errors(slopes)
    last, last_error = fit.mean_speed() if fit.is_steady else (speed[kept][-1], errors[-1])
    return Rhythm(
        times[kept],
        period,
        period * errors / speed[kept],
        abs(amplitude) * np.ptp(shape) / 2,
        fit.amplitude.errors(values) * np.ptp(shape) / 2,
        fit.phase.at(values) / tau - peak,
        centre + fit.level.at(values),
        fit.is_steady,
        tau * span / last,
        tau * span * last_error / last**2,
        fit.phase.cost,
    )
