"""The pilot fit, from which the networks take their start and their defaults.

It is a harmonic regression, value ≈ c + slope·t + Σ aᵢ sin(2π·rᵢ·t) + bᵢ cos(2π·rᵢ·t), at the lines that the
default solver detects. Time t runs from 0 to 1, so that rᵢ counts a line's repeats in the record.
After the detection, k lines cost O(k²) for each of at most `MOST_ROWS` rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from periodfit.core.arrays import Floats
from periodfit.core.lines import Line

MOST_ROWS = 20_000
"""Ample for a slope and a few dozen amplitudes, and it bounds the cost on long records."""
MOST_LINES = 64
"""A sharp shape has hundreds of harmonics, and each costs a network a neuron or two in every step."""
LEAST_TREND = 0.05
"""As a share of the values' standard deviation. A slighter one is not worth the risk of continuing it."""
FALSE_TREND = 0.0027
"""The level of the test for a trend, three standard errors: stricter than usual, as wander mimics one."""


@dataclass(frozen=True)
class Pilot:
    lines: list[Line]
    """The strongest first, in the data's units."""
    repeats: Floats
    """Of each line, in the record."""
    weights: Floats
    """Two rows: a and b."""
    slope: float
    """The rise of the trend over the record; 0 where there is no clear one."""
    white_noise: float
    """Its standard deviation, from the median of the residuals' periodogram, which wander hardly moves."""

    @classmethod
    def fit(
        cls, lines: list[Line], span: float, t: Floats, values: Floats, rng: np.random.Generator
    ) -> Pilot:
        """The values have unit variance. `span` is the record's length in the unit of the lines' periods."""
        if len(t) > MOST_ROWS:
            # Unlike every k-th row, a random choice makes no aliases.
            rows = np.sort(rng.choice(len(t), MOST_ROWS, replace=False))
            t, values = t[rows], values[rows]
        lines = lines[:MOST_LINES]
        repeats = span / np.array([line.period for line in lines])
        design = np.column_stack([t - 0.5, np.ones_like(t), _basis(repeats, t)])
        # At a grid's Nyquist limit, the sine is nothing but rounding error.
        solution = np.linalg.lstsq(design, values, rcond=1e-3)[0]
        residuals = values - design @ solution
        slope = float(solution[0]) if _is_clear(solution[0], design, residuals) else 0.0
        white_noise = float(np.median(np.abs(np.fft.rfft(residuals))) / np.sqrt(len(t) * np.log(2)))
        return cls(lines, repeats, solution[2:].reshape(2, -1), slope, white_noise)

    @property
    def amplitudes(self) -> Floats:
        return np.hypot(*self.weights)

    def waves(self, t: Floats) -> Floats:
        """The sum of the lines at these times."""
        chunks = np.array_split(t, len(t) // MOST_ROWS + 1)
        return np.concatenate([_basis(self.repeats, chunk) @ self.weights.ravel() for chunk in chunks])

    def scaled(self, factor: float) -> Pilot:
        """The fit to the same values times `factor`."""
        weights, slope, white_noise = self.weights * factor, self.slope * factor, self.white_noise * factor
        return replace(self, weights=weights, slope=slope, white_noise=white_noise)


def persistence(residuals: Floats) -> float:
    """The autocorrelation at a lag of one row, if positive."""
    covariance = float(residuals[1:] @ residuals[:-1])
    return covariance / float(residuals @ residuals) if covariance > 0 else 0.0


def _basis(repeats: Floats, t: Floats) -> Floats:
    angles = 2 * np.pi * np.outer(t, repeats)
    return np.hstack([np.sin(angles), np.cos(angles)])


def _is_clear(slope: float, design: Floats, residuals: Floats) -> bool:
    """Whether the trend matters, and either outweighs the noise or passes a t-test under AR(1) noise."""
    degrees, swing = len(design) - design.shape[1], abs(slope) * design[:, 0].std()
    if swing < LEAST_TREND or degrees < 2:
        return False
    variance, red = float(residuals @ residuals) / degrees, persistence(residuals)
    error = np.sqrt(variance * np.linalg.pinv(design.T @ design)[0, 0] * (1 + red) / (1 - red))
    return bool(swing**2 > variance or abs(slope) > error * special.stdtrit(degrees, 1 - FALSE_TREND / 2))
