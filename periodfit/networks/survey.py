"""A rough look at a record's trend and strongest cycles, from which the networks take their defaults.

Time runs from 0 to 1 here, so frequencies are in cycles per record.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.detect.robust import memory
from periodfit.sine.linear.fourier import Clock, Sweep

MOST_ROWS = 20_000
MOST_CYCLES = 100_000
FEWEST_CYCLES = 1.9
"""A period is only defined by a record that holds two of it; the margin is for the error of a peak."""
MOST_TRIES = 24
OVERSAMPLING = 4
NEIGHBOURHOOD = 40
"""The cycles per record, on either side of a frequency, over which its noise is measured."""
FALSE_ALARM = 0.01
NEGLIGIBLE = 0.01
"""An amplitude that does not matter to the choice of defaults, as a share of the values' spread."""


@dataclass(frozen=True)
class Background:
    """The amplitude spectrum of what is left of a record, at every multiple of `spacing`."""

    amplitudes: Floats
    spacing: float

    @classmethod
    def of(cls, sweep: Sweep, residuals: Floats) -> Background:
        return cls(2 * np.sqrt(sweep.power(residuals)) / len(residuals), sweep.spacing)

    def power(self, cycles: float) -> float:
        """The mean squared amplitude that the noise has near this frequency."""
        median = float(np.median(self._around(cycles)))
        return max(median, float(np.finfo(float).eps)) ** 2 / math.log(2)

    def false_alarm(self, cycles: float, amplitude: float) -> float:
        """The chance that noise gives so strong a peak, when every octave searched gets an equal share."""
        # The median of n powers is as precise as the mean of n/2.
        degrees = max(len(self._around(cycles)) * self.spacing / 2, 1)
        chance = (1 + amplitude**2 / self.power(cycles) / degrees) ** -degrees
        trials = 2 * max(cycles, 1) * math.log(len(self.amplitudes))
        return -math.expm1(-trials * chance)

    def _around(self, cycles: float) -> Floats:
        # The window is symmetric, so that the median of a falling spectrum is its value at the centre.
        centre = min(round(cycles / self.spacing), len(self.amplitudes) - 1)
        reach = min(centre, round(NEIGHBOURHOOD / self.spacing))
        return self.amplitudes[centre - reach : centre + reach + 1]


@dataclass(frozen=True)
class Survey:
    cycles: Floats
    """The significant peaks, strongest first."""
    amplitudes: Floats
    leaks: Floats
    """Peaks that are only slow wander, or its echo through regular gaps such as weekends."""
    slope: float
    """The rise of the trend over the record; 0 where there is no clear one."""
    background: Background

    def scaled(self, factor: float) -> Survey:
        """The survey of the same values times `factor`."""
        background = Background(self.background.amplitudes * factor, self.background.spacing)
        return replace(
            self, amplitudes=self.amplitudes * factor, slope=self.slope * factor, background=background
        )


def survey(times: Floats, values: Floats, rng: np.random.Generator) -> Survey:
    """Take out the periodogram's highest peak while it is significant. The values have unit variance."""
    highest = _highest_cycles(times)
    if len(times) > MOST_ROWS:
        # Unlike every k-th row, a random choice makes no aliases.
        rows = np.sort(rng.choice(len(times), MOST_ROWS, replace=False))
        times, values = times[rows], values[rows]
    residuals, slope = _without(times, values, None)
    sweep = Sweep(Clock(times), highest, OVERSAMPLING)
    background = Background.of(sweep, residuals)
    grid = np.arange(len(background.amplitudes)) * sweep.spacing
    untried = grid >= FEWEST_CYCLES
    peaks: list[tuple[float, float]] = []
    leaks = []
    for _ in range(min(MOST_TRIES, len(times) // 8)):
        cycles, amplitude = _highest_peak(background, untried)
        if amplitude < NEGLIGIBLE:
            break
        untried &= np.abs(grid - cycles) > 1
        rest, tilt = _without(times, residuals, cycles)
        if not _survives_whitening(residuals - rest - tilt * (times - 0.5), rest):
            leaks.append(cycles)
            continue
        quieter = Background.of(sweep, rest)
        if quieter.false_alarm(cycles, amplitude) < FALSE_ALARM:
            peaks.append((cycles, amplitude))
            residuals, slope, background = rest, slope + tilt, quieter
    frequencies, amplitudes = np.reshape(peaks, (-1, 2)).T
    slope = slope if _is_clear(slope, times, residuals) else 0.0
    return Survey(frequencies, amplitudes, np.array(leaks), slope, background)


def _highest_cycles(times: Floats) -> float:
    """The Nyquist limit of a grid; for irregular times, that of their closer pairs."""
    gaps = np.diff(times)
    return min(0.5 / float(np.quantile(gaps[gaps > 0], 0.1)), MOST_CYCLES)


def _highest_peak(background: Background, allowed: Mask) -> tuple[float, float]:
    """The frequency and the height of the highest local maximum, with a parabola through its top."""
    # A grid's spectrum is mirrored at its Nyquist limit, where the half-year of quarterly data lies.
    amplitudes = np.append(background.amplitudes, background.amplitudes[-2])
    below, middle, above = amplitudes[:-2], amplitudes[1:-1], amplitudes[2:]
    heights = np.where(allowed[1:] & (middle > below) & (middle >= above), middle, 0)
    top = int(heights.argmax())
    if heights[top] == 0:
        return 0.0, 0.0
    shift = (above[top] - below[top]) / (2 * (2 * middle[top] - below[top] - above[top]))
    return float(top + 1 + shift) * background.spacing, float(heights[top])


def _without(times: Floats, values: Floats, cycles: float | None) -> tuple[Floats, float]:
    """What a straight line and one cycle leave of the values, and the slope of that line."""
    centred = times - 0.5
    columns = [centred, np.ones_like(times)]
    if cycles is not None:
        waves = [np.sin(2 * np.pi * cycles * times), np.cos(2 * np.pi * cycles * times)]
        # A wave whose amplitude drifts absorbs the error of a rough frequency, which would pass for peaks.
        columns += waves + [centred * wave for wave in waves]
    design = np.column_stack(columns)
    weights = np.linalg.lstsq(design, values, rcond=1e-6)[0]
    return values - design @ weights, float(weights[0])


def _survives_whitening(wave: Floats, rest: Floats) -> bool:
    """Whether half of a fitted wave is still there in the changes from row to row, where wander is faint."""
    red = memory(rest)
    wave, rest = (series[1:] - red * series[:-1] for series in (wave, rest))
    return bool(wave @ (wave + rest) > wave @ wave / 2)


def _is_clear(slope: float, times: Floats, residuals: Floats) -> bool:
    """Whether the trend is large enough to matter, and stands three standard errors out of red noise."""
    swing, variance = abs(slope) * times.std(), float(np.mean(residuals**2))
    if swing < 5 * NEGLIGIBLE or len(times) < 4:
        return False
    if swing**2 > variance:
        return True
    red = memory(residuals)
    return bool(swing**2 * len(times) * (1 - red) > 9 * variance * (1 + red))
