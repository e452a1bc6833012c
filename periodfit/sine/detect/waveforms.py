"""A cycle as a whole: its swing, when it peaks, and the level that it swings about.

The shape is sampled by one inverse FFT of its harmonics. Times are in record lengths.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY, Complexes, Floats
from periodfit.sine.linear.fourier import TAU, Clock, Waves, thinned
from periodfit.sine.linear.lattice import Basis, Tone, pieces
from periodfit.sine.linear.regression import Fit

POINTS = 4096
LASTING = 0.15
"""The memory, in record lengths, from which the noise's red part counts as a moving level."""
LUNAR_DAY = 1.0351
"""In days."""


class Outline(NamedTuple):
    swing: float
    peak: float
    trough: float
    """The last of each within the record, on the cycle's clock."""
    peak_error: float
    mean: float = 0.0
    """Over the phases that were observed, which is 0 if all were."""


def outline(
    fundamental: float, orders: Floats, amplitudes: Complexes, variances: Floats, t: Floats
) -> Outline:
    """Return that of the phases which rows at the times `t` have seen. Elsewhere harmonics mean nothing."""
    spectrum = np.zeros(POINTS // 2 + 1, complex)
    spectrum[orders.astype(int)] = amplitudes * POINTS / 2
    shape, phases = np.fft.irfft(spectrum), np.arange(POINTS) / POINTS
    observed = np.sort(thinned(t) * fundamental % 1)
    gaps = np.diff(observed, prepend=observed[-1] - 1, append=observed[0] + 1)
    seen = gaps[np.searchsorted(observed, phases)] <= 1 / orders.max()
    mean, end = float(shape[seen].mean()), t[-1]
    shape[~seen] = mean
    peak, trough = (_refined(sign * shape) / POINTS for sign in (1, -1))
    curvature = abs(float((TAU * orders) ** 2 @ (amplitudes * np.exp(1j * TAU * orders * peak)).real))
    local = np.sqrt((TAU * orders) ** 2 @ variances / 2) / (curvature + TINY)
    # On a flat top, or with two like peaks, any phase that noise could raise as high may be the true one.
    spectrum[orders.astype(int)] = variances * POINTS / 2
    apart = variances.sum() - np.roll(np.fft.irfft(spectrum), int(shape.argmax()))
    weights = np.exp(-2 * (shape.max() - shape) ** 2 / np.maximum(apart, TINY))
    wide = np.sqrt(np.average(((phases - peak + 0.5) % 1 - 0.5) ** 2, weights=weights))
    last_peak, last_trough = (end - (end * fundamental - phase) % 1 / fundamental for phase in (peak, trough))
    return Outline(
        float(np.ptp(shape)),
        last_peak,
        last_trough,
        min(max(float(local), float(wide)), 12**-0.5) / fundamental,
        mean,
    )


def tidal_outline(fit: Fit, tones: list[Tone], amplitudes: Complexes, error: float) -> Outline:
    """A tide never repeats: its range over the record, and its highest and lowest on the last lunar day."""
    record, lattice = fit.system.record, fit.lattice
    waves = pieces([lattice.base(tone) for tone in tones], lattice.frequencies_of(tones))["elapsed"]
    t = np.linspace(record.t[-1] - LUNAR_DAY / (record.days or 1.0), record.t[-1], POINTS)
    day = Waves(Clock(t), waves.frequencies).synthesise(amplitudes[waves.owners] * waves.factors)
    whole = Basis(record, lattice, tones).synthesise(amplitudes)
    return Outline(float(np.ptp(np.r_[whole, day])), float(t[day.argmax()]), float(t[day.argmin()]), error)


def _refined(shape: Floats) -> float:
    """The place of the maximum, by a parabola through the highest point."""
    top = int(shape.argmax())
    left, middle, right = shape.take([top - 1, top, top + 1], mode="wrap")
    return top + float((left - right) / (2 * (left - 2 * middle + right) - TINY))


def last_level(fit: Fit) -> float:
    """The mean, as a cosinor or a tidal analysis has it, unless the level clearly moves."""
    record, noise = fit.system.record, fit.system.noise
    if noise.red and noise.memory > LASTING:
        return float(fit.trend[-1]) + noise.last_state(fit.residual)
    lever = record.t - record.t.mean()
    weighted, rest = noise.solve(lever), fit.trend + fit.residual
    if (weighted @ (rest - rest.mean())) ** 2 > 9 * (weighted @ lever) or record.design.of_kind(
        "shift"
    ).any():
        return float(fit.trend[-1])
    return float(fit.trend.mean())
