"""The fit of y = level(t) + amplitude(t) · shape(phase(t)) + noise, with a spline for each function of time.

The shape is a cosine and its significant harmonics. Gauss–Newton steps take each spline in turn, from a phase
that complex demodulation gives. Times run from 0 to 1, and phases are in radians.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from math import tau

import numpy as np
from scipy.ndimage import gaussian_filter1d

from periodfit.core.arrays import ROUNDING, TINY, Complexes, Floats
from periodfit.rhythm.spline import BSplines, Spline, smoothed

FEWEST_SEGMENTS, MOST_SEGMENTS = 3, 4000
HARMONICS = 12
PROBED = 2000
SIGNIFICANT = 18.0
"""The χ² of two degrees from which a harmonic is kept, which noise gives once in 8,000 times."""
OUTLYING = 4.0
"""The standard deviations at which a residual is clipped."""
BESIDE = (2 / 3, 3 / 2)
"""The multiples of the cycle's frequency at which its noise is measured."""
NOISE_CYCLES, RED_PRIOR = 3, 8
"""The cycles in each stretch that measures the noise, and the stretches that an AR(1) fit counts for."""
UNSTEADY = 8.0
"""The fall in deviance from a straight phase that a steady cycle passes about once in a hundred times."""
SOFTNESS = 0.02
"""A bend below this share of the mean squared bend counts as none when the stiffness is adapted."""


def _distinct_harmonics(phase: Floats) -> int:
    """Return how many the rows tell apart. Harmonics j and k are alike if (j + k) · phase hardly varies."""
    turn = np.exp(1j * phase[:PROBED])
    alike = (total for total in range(2, 2 * HARMONICS + 1) if abs(np.mean(turn**total)) > 0.5)
    return (next(alike, 2 * HARMONICS + 1) - 1) // 2


class LocalFit:
    def __init__(
        self, t: Floats, values: Floats, weights: Floats, carrier: Floats, window: float, strongest: int
    ) -> None:
        """`carrier` is a first guess at the phase, and `window` the cycles over which to correct it.

        The `strongest` harmonic, which in an eclipsing binary is the second, sets the phase and the size.
        """
        self._t, self._values, self._weights = t, values, weights / weights.mean()
        grid = np.linspace(0, 1, 100)
        slowest = np.gradient(np.interp(grid, t, carrier), grid).min() / tau
        self.segments = int(np.clip(slowest, FEWEST_SEGMENTS, MOST_SEGMENTS))
        self._basis = BSplines(t, self.segments)
        self._orders, self._strongest = (
            np.arange(1, max(_distinct_harmonics(carrier), strongest) + 1),
            strongest,
        )
        self.harmonics: Complexes = (self._orders == strongest).astype(complex)
        self.is_steady = True

        nothing, self.noise = np.zeros(self._basis.size), float(np.var(values)) + TINY
        self.level = smoothed(
            self._basis, self._weights / self.noise, self._weights / self.noise * values, nothing
        )
        wave = self._demodulated(values - self.level.at(self._basis), carrier, window)
        # These two follow their first guesses as closely as splines can.
        exact = np.full(len(t), 1 / ROUNDING**0.5)
        self.phase = smoothed(
            self._basis, exact, exact * (carrier + np.unwrap(np.angle(wave)) / strongest), nothing
        )
        self.amplitude = smoothed(self._basis, exact / self.noise, exact / self.noise * np.abs(wave), nothing)

    def _demodulated(self, remainder: Floats, carrier: Floats, window: float) -> Complexes:
        turns = (carrier - carrier[0]) / tau / window * 2
        cells, products = (
            np.rint(turns).astype(int),
            2 * self._weights * remainder * np.exp(-1j * self._strongest * carrier),
        )
        real, imaginary, count = (
            gaussian_filter1d(np.bincount(cells, part), 2)
            for part in (products.real, products.imag, self._weights)
        )
        return np.interp(turns, np.arange(len(count)), (real + 1j * imaginary) / (count + TINY))

    def shape(self, turn: Complexes, slope: bool = False) -> Floats:
        """`turn` is exp(i · phase)."""
        harmonics = self.harmonics * (1j * self._orders[: len(self.harmonics)]) ** slope
        return (np.polyval(harmonics[::-1], turn) * turn).real

    def step(self) -> None:
        basis = self._basis
        phase, amplitude = self.phase.at(basis), self.amplitude.at(basis)
        turn = np.exp(1j * phase)
        residual = self._values - self.level.at(basis) - amplitude * self.shape(turn)
        reach = OUTLYING * np.sqrt(np.mean(self._weights * residual**2) / self._weights)
        residual = np.clip(residual, -reach, reach)
        self.noise = self._noise(residual, phase)
        weights = self._weights / self.noise
        residual = self._with_harmonics(residual, turn, amplitude, weights)
        # An amplitude that dies away bends most at the start, where a penalty on bends would bias the phase.
        for name, column, smooth in (
            ("level", np.ones(len(phase)), smoothed),
            ("amplitude", self.shape(turn), partial(smoothed, degree=3)),
            ("phase", amplitude * self.shape(turn, slope=True), self._phase),
        ):
            old = getattr(self, name).coefficients
            terms = basis, weights * column**2, weights * column * residual, old
            new = smooth(*terms)
            residual -= column * (basis.matrix @ (new.coefficients - old))
            setattr(self, name, new)
        self._misfit = float(self._weights @ residual**2) + TINY

    def _phase(self, basis: BSplines, weights: Floats, pulls: Floats, start: Floats) -> Spline:
        """A phase that is not steady bends in a few places, or else all along as the period drifts."""
        plain, bends = smoothed(basis, weights, pulls, start), np.diff(start, 2) ** 2
        self.is_steady, self._phase_weights = plain.curvature < UNSTEADY, weights
        if self.is_steady:
            return plain
        stiffness = 1 / (SOFTNESS + gaussian_filter1d(bends, 1) / (bends.mean() + TINY))
        drifting = smoothed(basis, weights, pulls, start, degree=3)
        # The penalty leaves its mean bend free, which is charged for as a normal one of that size would be.
        charge = float(np.log(bends.mean() + TINY)) + 1
        if drifting.deviance + charge < plain.deviance:
            return replace(drifting, cost=drifting.cost + charge)
        return smoothed(basis, weights, pulls, start, stiffness)

    def _noise(self, residual: Floats, phase: Floats) -> float:
        """Return the variance of the white noise that has the residual's power beside the cycle."""
        stretches = ((phase - phase.min()) / tau / NOISE_CYCLES).astype(int)
        counts, scaled = np.bincount(stretches, self._weights), np.sqrt(self._weights) * residual
        memory = max(scaled[1:] @ scaled[:-1] / (scaled @ scaled + TINY), 0)
        stride = np.exp(1j * np.ptp(phase) / len(phase))
        red = np.mean(scaled**2) * (1 - memory**2) / abs(1 - memory * stride) ** 2
        levels = []
        for multiple in BESIDE:
            sums = (
                np.bincount(stretches, self._weights * residual * wave(multiple * phase))
                for wave in (np.cos, np.sin)
            )
            power = sum(each @ each for each in sums) / counts.sum()
            levels.append(np.average([power, red], weights=np.r_[np.count_nonzero(counts), RED_PRIOR]))
        return max(float(np.sqrt(np.prod(levels))), ROUNDING * float(np.var(self._values)), TINY**0.5)

    def _with_harmonics(
        self, residual: Floats, turn: Complexes, amplitude: Floats, weights: Floats
    ) -> Floats:
        """Fit the harmonics again, and return the residual that they leave."""
        residual = residual + amplitude * (self.shape(turn) - (turn**self._strongest).real)
        information = weights @ amplitude**2 / 2 + TINY
        harmonics, wave = (self._orders == self._strongest).astype(complex), amplitude + 0j
        for place in range(len(harmonics)):
            wave *= turn
            found = np.vdot(wave, weights * residual) / information
            if not harmonics[place] and abs(found) ** 2 * information > SIGNIFICANT:
                harmonics[place] = found
                residual -= (found * wave).real
        self.harmonics = np.trim_zeros(harmonics, "b")
        return residual

    def mean_speed(self) -> tuple[float, float]:
        """Return the slope of the straight line through the phase, and its standard error."""
        phase, roots = self.phase.at(self._basis), np.sqrt(self._phase_weights)
        line, covariance = np.polyfit(self._t, phase, 1, w=roots, cov="unscaled")
        return float(line[0]), float(np.sqrt(covariance[0, 0]))

    def deviance(self, noise: float) -> float:
        """Return −2 log p(y), by which fits from different first guesses compare."""
        return self._misfit / noise + self.phase.cost + self.amplitude.cost + self.level.cost
