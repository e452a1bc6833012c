"""The fit of y = level(t) + amplitude(t) · shape(phase(t)) + noise, with a spline for each function of time.

The shape is a cosine and its significant harmonics. Gauss–Newton steps take each spline in turn, from a phase
that complex demodulation gives. Times run from 0 to 1, and phases are in radians.
"""

from __future__ import annotations

from dataclasses import replace
from math import tau

import numpy as np
from scipy.ndimage import gaussian_filter1d

from periodfit.core.arrays import ROUNDING, TINY, Complexes, Floats
from periodfit.rhythm.spline import BSplines, Spline, smoothed

FEWEST_SEGMENTS, MOST_SEGMENTS = 3, 4000
HARMONICS = 5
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


class LocalFit:
    def __init__(self, t: Floats, values: Floats, weights: Floats, carrier: Floats, window: float) -> None:
        """`carrier` is a first guess at the phase, and `window` the cycles over which to correct it."""
        self._values, self._weights = values, weights / weights.mean()
        grid = np.linspace(0, 1, 100)
        slowest = np.gradient(np.interp(grid, t, carrier), grid).min() / tau
        self.segments = int(np.clip(slowest, FEWEST_SEGMENTS, MOST_SEGMENTS))
        self._basis = BSplines(t, self.segments)
        self._orders = np.arange(1, np.clip(len(np.unique(t)) * tau / np.ptp(carrier) / 2, 2, HARMONICS + 1))
        self.harmonics: Complexes = np.ones(1, complex)
        self.is_steady = True

        nothing, self.noise = np.zeros(self._basis.size), float(np.var(values)) + TINY
        self.level = smoothed(
            self._basis, self._weights / self.noise, self._weights / self.noise * values, nothing
        )
        wave = self._demodulated(values - self.level.at(self._basis), carrier, window)
        # These two follow their first guesses as closely as splines can.
        exact = np.full(len(t), 1 / ROUNDING**0.5)
        self.phase = smoothed(self._basis, exact, exact * (carrier + np.unwrap(np.angle(wave))), nothing)
        self.amplitude = smoothed(self._basis, exact / self.noise, exact / self.noise * np.abs(wave), nothing)

    def _demodulated(self, remainder: Floats, carrier: Floats, window: float) -> Complexes:
        turns = (carrier - carrier[0]) / tau / window * 2
        cells, products = np.rint(turns).astype(int), 2 * self._weights * remainder * np.exp(-1j * carrier)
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
        for name, column in (
            ("level", np.ones(len(phase))),
            ("amplitude", self.shape(turn)),
            ("phase", amplitude * self.shape(turn, slope=True)),
        ):
            old = getattr(self, name).coefficients
            terms = basis, weights * column**2, weights * column * residual, old
            new = self._phase(*terms) if name == "phase" else smoothed(*terms)
            residual -= column * (basis.matrix @ (new.coefficients - old))
            setattr(self, name, new)
        self._misfit = float(self._weights @ residual**2) + TINY

    def _phase(self, basis: BSplines, weights: Floats, pulls: Floats, start: Floats) -> Spline:
        """A phase that is not steady bends in a few places, or else all along as the period drifts."""
        plain, bends = smoothed(basis, weights, pulls, start), np.diff(start, 2) ** 2
        self.is_steady = plain.curvature < UNSTEADY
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
        residual = residual + amplitude * (self.shape(turn) - turn.real)
        information = weights @ amplitude**2 / 2 + TINY
        harmonics, wave = [1 + 0j], amplitude * turn
        for _ in self._orders[1:]:
            wave = wave * turn
            found = np.vdot(wave, weights * residual) / information
            harmonics.append(found if abs(found) ** 2 * information > SIGNIFICANT else 0)
            residual -= (harmonics[-1] * wave).real
        self.harmonics = np.trim_zeros(np.array(harmonics))
        return residual

    def deviance(self, noise: float) -> float:
        """Return −2 log p(y), by which fits from different first guesses compare."""
        return self._misfit / noise + self.phase.cost + self.amplitude.cost + self.level.cost
