"""A record in the units that networks train in: time from 0 to the window R, and standardised values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from periodfit.core.arrays import Floats
from periodfit.core.observations import Observations
from periodfit.networks.survey import MOST_ROWS, Survey, survey
from periodfit.sine.detect.robust import memory

BLOCKS = 100


@dataclass(frozen=True)
class Scaling:
    """value = level + rise · x / window + spread · network(x), where x = window · (t − first) / span."""

    first: float
    span: float
    window: float
    level: float
    rise: float
    spread: float
    offset: float = 0.0
    """Added past the record: how far its last values lay above the fitted curve."""
    persistence: float = 0.0
    """The share of the offset that outlasts each `BLOCKS`-th of a window."""

    def inputs(self, elapsed: Floats) -> Floats:
        return (elapsed - self.first) / self.span * self.window

    def cycles(self, frequencies: Floats) -> Floats:
        """From radians per unit of input to cycles per record."""
        return frequencies * self.window / (2 * np.pi)

    def trend(self, inputs: Floats) -> Floats:
        blocks_ahead = (inputs / self.window - 1) * BLOCKS
        carried = np.where(blocks_ahead > 0, self.offset * self.persistence ** np.abs(blocks_ahead), 0)
        return self.level + self.rise * inputs / self.window + carried


@dataclass(frozen=True)
class Sample:
    inputs: Floats
    values: Floats
    scaling: Scaling
    survey: Survey

    @classmethod
    def of(cls, observations: Observations, window: float, rng: np.random.Generator) -> Sample:
        elapsed = observations.times.elapsed
        first, span = float(elapsed[0]), float(elapsed[-1] - elapsed[0])
        times, values = (elapsed - first) / span, _fenced(observations.values)
        standard, _, size = _standardised(values)
        found = survey(times, standard, rng)
        rise = found.slope * size
        standard, level, spread = _standardised(values - rise * times)
        scaling = Scaling(first, span, window, level, rise, spread)
        rescaled = found.scaled(size / spread if spread else 1.0)
        return cls(times * window, standard, scaling, rescaled)

    @property
    def frequencies(self) -> Floats:
        """The angular frequencies of the survey's peaks, per unit of input."""
        return 2 * np.pi * self.survey.cycles / self.scaling.window

    @property
    def white_noise(self) -> float:
        """Its standard deviation, from the typical height of the spectrum that the peaks leave."""
        rows = min(len(self.values), MOST_ROWS)
        return float(np.median(self.survey.background.amplitudes) * np.sqrt(rows / 4 / np.log(2)))

    def anchored(self, curve: Callable[[Floats], Floats]) -> Sample:
        """Make forecasts start from the record's last level, which a curve through all of it can miss.

        The mean residuals of successive blocks of time are taken for a first-order autoregression.
        """
        rows = np.linspace(0, len(self.inputs) - 1, min(len(self.inputs), MOST_ROWS)).astype(np.int64)
        inputs = self.inputs[rows]
        places = np.minimum(inputs / self.scaling.window * BLOCKS, BLOCKS - 1).astype(np.int64)
        _, blocks, counts = np.unique(places, return_inverse=True, return_counts=True)
        means = np.bincount(blocks, self.values[rows] - curve(inputs)) / counts
        persistence = memory(means)
        offset = float(means[-1]) * persistence * self.scaling.spread
        return replace(self, scaling=replace(self.scaling, offset=offset, persistence=persistence))

    def table(self, device: torch.device) -> Tensor:
        """Inputs and values side by side, so that one lookup fetches a batch."""
        return torch.from_numpy(np.column_stack([self.inputs, self.values])).to(device)


def _fenced(values: Floats) -> Floats:
    """Pull in fill values such as -999, which would rule a squared error.

    The fences lie a whole range beyond the central 98 %, so spikes that recur are left alone.
    """
    low, high = np.quantile(values, [0.01, 0.99])
    return np.clip(values, 2 * low - high, 2 * high - low)


def _standardised(values: Floats) -> tuple[Floats, float, float]:
    """Also the mean and the standard deviation. That of a constant is exactly 0, which mutes the network."""
    if values.min() == values.max():
        return np.zeros_like(values), float(values[0]), 0.0
    # Dividing by the range first keeps the squares of very large or small values finite.
    mean, extent = float(values.mean()), float(np.ptp(values))
    spread = extent * float(np.std((values - mean) / extent))
    return (values - mean) / spread, mean, spread
