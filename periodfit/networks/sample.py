"""A record in the units that networks train in: time from 0 to the window R, and standardised values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from periodfit.core.arrays import Floats, Ints
from periodfit.core.lines import Line
from periodfit.core.observations import Observations
from periodfit.networks.pilot import MOST_ROWS, Pilot, persistence
from periodfit.sine.linear.noise import fit_noise

BLOCKS = 100
"""In the record. One block is short enough to be its last level, and long enough to average the noise."""
RECENT = 6
"""The size of the noise is that of the last of so many parts of the record."""
RESOLUTION = 0.5
"""In repeats per record: the difference at which two waves end the record half a turn apart."""


@dataclass(frozen=True)
class Scaling:
    """value = level + rise · x / window + spread · network(x), with x = window · (t − first) / span."""

    first: float
    span: float
    window: float
    level: float
    rise: float
    spread: float
    """The standard deviation of the values about the trend."""
    offset: float = 0.0
    """Added past the record: how far its last values lay above the fitted curve."""
    persistence: float = 0.0
    """The share of the offset that outlasts each `BLOCKS`-th of a window."""
    surplus: float = 0.0
    memory: float = 1.0
    """What the very last rows had beyond the offset, and the share of a window in which that falls by e."""
    first_error: float = 0.0
    last_error: float = 0.0
    """The standard errors of that red noise's forecast, just past the record and far ahead."""

    def inputs(self, elapsed: Floats) -> Floats:
        return (elapsed - self.first) / self.span * self.window

    def trend(self, inputs: Floats) -> Floats:
        ahead = inputs / self.window - 1
        lead = np.abs(ahead)
        carried = self.offset * self.persistence ** (lead * BLOCKS) + self.surplus * np.exp(
            -lead / self.memory
        )
        return self.level + self.rise * inputs / self.window + carried * (ahead > 0)


@dataclass(frozen=True)
class Sample:
    inputs: Floats
    values: Floats
    scaling: Scaling
    pilot: Pilot

    @classmethod
    def of(
        cls, observations: Observations, lines: list[Line], window: float, rng: np.random.Generator
    ) -> Sample:
        elapsed = observations.times.elapsed
        first, span = float(elapsed[0]), float(elapsed[-1] - elapsed[0])
        t, values = (elapsed - first) / span, _fenced(observations.values)
        standard, _, with_trend = _standardised(values)
        pilot = Pilot.fit(lines, span, t, standard, rng)
        rise = pilot.slope * with_trend
        standard, level, spread = _standardised(values - rise * t)
        scaling = Scaling(first, span, window, level, rise, spread)
        return cls(t * window, standard, scaling, pilot.scaled(with_trend / spread if spread else 1.0))

    @property
    def frequencies(self) -> Floats:
        """The angular frequencies of the detected lines, per unit of input."""
        return 2 * np.pi * self.pilot.repeats / self.scaling.window

    def matches(self, frequencies: Floats) -> Ints:
        """For each, the nearest detected line that the record cannot tell from it, or −1."""
        apart = np.abs(np.subtract.outer(frequencies, self.frequencies)) * self.scaling.window / (2 * np.pi)
        return np.column_stack([np.full(len(frequencies), RESOLUTION), apart]).argmin(axis=1) - 1

    def residuals(self, curve: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The inputs of up to `MOST_ROWS` rows across the record, and what the curve leaves there."""
        rows = np.linspace(0, len(self.inputs) - 1, min(len(self.inputs), MOST_ROWS)).astype(np.int64)
        return self.inputs[rows], self.values[rows] - curve(self.inputs[rows])

    def anchored(self, curve: Callable[[Floats], Floats]) -> Sample:
        """Make forecasts start from the record's last rows, which a curve through all of it can miss.

        The mean residuals of successive blocks of time are taken for a first-order autoregression, and
        those of the rows for red noise.
        """
        inputs, residuals = self.residuals(curve)
        places = np.minimum(inputs / self.scaling.window * BLOCKS, BLOCKS - 1).astype(np.int64)
        _, blocks, counts = np.unique(places, return_inverse=True, return_counts=True)
        means = np.bincount(blocks, residuals) / counts
        lasting = persistence(means)
        offset = float(means[-1]) * lasting * self.scaling.spread
        scaling, t = replace(self.scaling, offset=offset, persistence=lasting), inputs / self.scaling.window
        if (noise := fit_noise(t, np.diff(t), residuals, None, None)).red:
            misses, variances = noise.innovations(residuals)
            size = scaling.spread * np.sqrt(np.mean((misses**2 / variances)[-len(t) // RECENT :]))
            unknown = variances[-1] + noise.red * np.expm1(-2 * noise.gaps[-1] / noise.memory)
            scaling = replace(
                scaling,
                persistence=max(lasting, float(np.exp(-1 / (BLOCKS * noise.memory)))),
                surplus=noise.last_state(residuals) * scaling.spread - offset,
                memory=noise.memory,
                first_error=float(size * np.sqrt(max(unknown, 0))),
                last_error=float(size * np.sqrt(noise.red)),
            )
        return replace(self, scaling=scaling)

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
