"""Decimation: a very long record is fitted as the means of short runs of rows, if no line is too fast.

A mean over the width w of rows h apart keeps sinc(fw) / sinc(fh) of a wave. The cost is one FFT.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.core.observations import Observations, Times
from periodfit.core.settings import Settings
from periodfit.sine.detect.spikes import recurring_spikes
from periodfit.sine.linear.fourier import Sweep
from periodfit.sine.linear.record import Record
from periodfit.sine.robust.outliers import Leaps, eventful, spread

FEWEST_MEANS = 2**16
SHORTEST_RUN = 4
MEANS_PER_CYCLE = 8
BAND = 2048
"""Periodogram bins over which the noise is taken to be level."""


@dataclass(frozen=True)
class Decimated:
    means: Observations
    starts: Ints
    """The first row of each run."""
    width: float
    step: float
    """A run's length and the spacing of its rows, in the axis's unit."""
    outliers: Mask

    def response(self, frequency: Floats) -> Floats:
        """The share of a wave's amplitude that its means keep."""
        return np.sinc(frequency * self.width) / np.sinc(frequency * self.step)


def decimate(observations: Observations, settings: Settings) -> Decimated | None:
    rows = len(observations)
    if rows < SHORTEST_RUN * FEWEST_MEANS or observations.errors is not None or observations.times.categories:
        return None
    record = Record(observations, settings)
    leaps = Leaps(observations.values, np.zeros(rows), eventful(observations.values))
    spikes = recurring_spikes(record, leaps)
    values = leaps.screened(observations.values, record.may_be_extreme | (spikes.rows if spikes else False))
    count = max(FEWEST_MEANS, MEANS_PER_CYCLE * max([_fastest_line(record, values), *record.given]))
    if rows < SHORTEST_RUN * count:
        return None
    grid = record.clock().step
    width = grid * math.floor(1 / (grid * count)) if grid else 1 / count
    edges = record.t[-1] + (grid or 0) / 2 - width * np.arange(int(1 / width), 0, -1)
    starts = np.unique(np.searchsorted(record.t, edges))
    if len(starts) < FEWEST_MEANS / 8:
        return None
    means = _means(replace(observations, values=values), starts)
    step = grid or width * math.sqrt(len(starts) / rows)
    wild = values != observations.values
    return Decimated(means, starts, width * record.frame.span, step * record.frame.span, wild)


def _fastest_line(record: Record, values: Floats) -> float:
    """The top of the last band of the periodogram whose tallest bin is too tall for noise."""
    sweep = Sweep(record.clock(), record.highest, 1.5)
    # The taper keeps the skirts of a strong line, or of a trend, from covering the spectrum.
    power = sweep.power((values - values.mean()) * (1 - 4 * record.t**2))
    bands = np.resize(power[::-1], (len(power) // BAND + 1, BAND))[::-1]
    noise = np.median(bands[:, ::4], axis=1) / math.log(2) + 1e-24 * power.max()
    tall = np.flatnonzero(bands.max(axis=1) > (math.log(len(power)) + 10) * noise)
    return float((tall.max(initial=0) + 1) * BAND * sweep.spacing)


def _means(observations: Observations, starts: Ints) -> Observations:
    times, counts = observations.times, np.diff(starts, append=len(observations))
    middle = times[starts + counts // 2]

    def mean(column: Floats) -> Floats:
        return np.add.reduceat(column, starts) / counts

    elapsed = mean(times.elapsed)
    wall = None if middle.wall is None else elapsed + (middle.wall - middle.elapsed)
    months = None if times.months is None else mean(times.months)
    regressors = {name: mean(column) for name, column in times.regressors.items()}
    errors = None
    if np.ptp(counts):
        errors = (spread(np.diff(observations.values[:100_000])) or 1.0) / np.sqrt(2 * counts)
    runs = Times(elapsed, wall, months, regressors, middle.holidays)
    return Observations(observations.axis, runs, mean(observations.values), errors)
