"""Generalised least squares for the amplitudes, and Gauss–Newton with variable projection for frequencies.

The unknowns x minimise (y − Ax)ᵀC⁻¹(y − Ax) + xᵀPx, for the noise's covariance C and a diagonal prior P.
With K tones, forming AᵀC⁻¹A costs O(nK²). Conjugate gradients instead cost O(K³), and O(nK) a step.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from periodfit.core.arrays import ROUNDING, Complexes, Floats
from periodfit.sine.linear.columns import COVARIATES, LEVEL, Kind
from periodfit.sine.linear.fourier import TAU, window
from periodfit.sine.linear.lattice import Basis, Lattice
from periodfit.sine.linear.noise import Noise
from periodfit.sine.linear.record import Record

WIDE_PRIOR = 4.0
"""The prior variance of an amplitude, in units of the data's: it stops lines that cancel from growing."""
LONGEST_STEP = 0.3
"""Cycles per record that a tone may move in one step."""


def cholesky(matrix: Floats) -> Floats:
    """The lower factor, with the diagonal raised just enough for rounding and approximation errors."""
    for lift in (ROUNDING, 1e-8, 1e-5, 1e-2, 1.0):
        lifted = np.array(matrix, order="F")
        lifted.flat[:: len(matrix) + 1] *= 1 + lift
        factor, failed = lapack.dpotrf(lifted, lower=True, overwrite_a=True)
        if not failed:
            break
    return factor


class System:
    """The normal equations at fixed frequencies. Unknowns: the record's columns, then amplitude pairs.

    A small problem is formed exactly. A large one is solved by conjugate gradients, preconditioned by the
    unwhitened normal matrix (a table of window sums) scaled by the noise spectrum at each tone.
    """

    def __init__(self, record: Record, lattice: Lattice, noise: Noise, priors: Floats | None = None) -> None:
        self.record, self.lattice, self.noise = record, lattice, noise
        self.basis = Basis(record, lattice)
        self.split = len(record.design)
        count = len(lattice.tones)
        self.precision = np.full(self.split + 2 * count, 1 / (25 * WIDE_PRIOR))
        self.precision[self.split :] = 2 / WIDE_PRIOR if priors is None else np.repeat(2 / priors, 2)
        self.exact = len(record) * count <= (60_000 if record.filled > 0.98 else 400_000)
        if self.exact:
            self._design = np.concatenate([record.design.matrix, self.basis.matrix()])
            self._whitened = noise.solve(self._design)
            self.gram = self._whitened @ self._design.T
        else:
            self.gram = self._approximate_gram()
        self._factor = cholesky(self.gram + np.diag(self.precision))

    def _approximate_gram(self) -> Floats:
        frequencies, columns = self.lattice.frequencies, self.record.design.matrix
        upper = np.triu_indices(len(frequencies))
        first, second = frequencies[upper[0]], frequencies[upper[1]]
        differences, totals = window(self.record.clock(), np.array([first - second, first + second]))
        root = np.sqrt(self.noise.information(frequencies) / 2)
        scale = root[upper[0]] * root[upper[1]]
        gram = np.zeros((len(self.precision),) * 2)
        gram[: self.split, : self.split] = [columns @ self.noise.solve(column) for column in columns]
        row, column = self.split + 2 * upper[0], self.split + 2 * upper[1]
        plus, minus = (differences + totals) * scale, (differences - totals) * scale
        for i, j, entries in ((0, 0, plus.real), (0, 1, -minus.imag), (1, 0, plus.imag), (1, 1, minus.real)):
            gram[row + i, column + j] = gram[column + j, row + i] = entries
        return gram

    def amplitudes(self, unknowns: Floats) -> Complexes:
        return unknowns[self.split :].copy().view(complex)

    def apply(self, unknowns: Floats) -> Floats:
        if self.exact:
            return unknowns @ self._design
        return unknowns[: self.split] @ self.record.design.matrix + self.basis.synthesise(
            self.amplitudes(unknowns)
        )

    def _project(self, values: Floats) -> Floats:
        if self.exact:
            return self._whitened @ values
        weighted = self.noise.solve(values)
        return np.concatenate([self.record.design.matrix @ weighted, self.basis.sums(weighted).view(float)])

    def _precondition(self, vector: Floats) -> Floats:
        return lapack.dpotrs(self._factor, vector, lower=True)[0]

    def solve(self, values: Floats, start: Floats | None = None) -> tuple[Floats, Floats]:
        """The unknowns and the residual. Iteration stops once the rest is far below the noise."""
        unknowns = np.zeros(len(self.precision)) if start is None else start.copy()
        residual = values.copy() if start is None else values - self.apply(unknowns)
        gradient = self._project(residual) - self.precision * unknowns
        direction = self._precondition(gradient)
        remaining = first = gradient @ direction
        for _ in range(40):
            if remaining <= 1e-26 * first:
                break
            change = self.apply(direction)
            curved = self._project(change) + self.precision * direction
            if (curvature := direction @ curved) <= 0:
                break
            length = remaining / curvature
            unknowns += length * direction
            residual -= length * change
            gradient -= length * curved
            step = self._precondition(gradient)
            remaining, previous = gradient @ step, remaining
            if remaining < 0.05 * min(1.0, residual @ residual / len(residual) / self._noise_variance):
                break
            direction = step + remaining / previous * direction
        return unknowns, residual

    @property
    def _noise_variance(self) -> float:
        return self.noise.white + self.noise.red

    def frequency_equations(self, amplitudes: Complexes, weighted: Floats) -> tuple[Floats, Floats]:
        """The Gauss–Newton matrix and gradient of the trained bases, with amplitudes projected out."""
        t = self.record.t - self.record.t.mean()
        rates = TAU * 1j * self.lattice.multiples.T * amplitudes
        if self.exact:
            slopes = (np.ascontiguousarray(rates).view(float) @ self._design[self.split :]) * t
            overlap = self._whitened @ slopes.T
            matrix = self.noise.solve(slopes) @ slopes.T
            floor = np.diag(1e-9 * matrix.diagonal())
            return matrix - overlap.T @ self._precondition(overlap) + floor, slopes @ weighted
        # About the record's middle, a resolved tone's slope is orthogonal to every other column.
        scaled = rates * np.sqrt(self.noise.information(self.lattice.frequencies) * t.var() / 2)
        return (scaled @ scaled.conj().T).real, (rates.conj() @ self.basis.sums(weighted * t)).real


@dataclass(frozen=True)
class Fit:
    system: System
    values: Floats
    unknowns: Floats
    residual: Floats

    @property
    def lattice(self) -> Lattice:
        return self.system.lattice

    @cached_property
    def amplitudes(self) -> Complexes:
        """Tone k is Re(amplitudes[k] · e^{2πi·f·t})."""
        return self.system.amplitudes(self.unknowns)

    @property
    def coefficients(self) -> Floats:
        """Of the frame's covariates."""
        return self._of_kind(*COVARIATES)

    def _of_kind(self, *kinds: Kind) -> Floats:
        return self.unknowns[: self.system.split][self.system.record.design.of_kind(*kinds)]

    @property
    def trend(self) -> Floats:
        return self._of_kind(*LEVEL) @ self.system.record.design.values(*LEVEL)

    @cached_property
    def cycles(self) -> Floats:
        """The tones and the covariates at each row."""
        unknowns = self.unknowns.copy()
        unknowns[: self.system.split] *= self.system.record.design.of_kind(*COVARIATES)
        return self.system.apply(unknowns)

    def with_residual(self, extra: Floats) -> Fit:
        """As if this part of the model had not been fitted."""
        return replace(self, residual=self.residual + extra)

    @cached_property
    def weighted(self) -> Floats:
        """The inverse noise covariance times the residual."""
        return self.system.noise.solve(self.residual)

    @cached_property
    def misfit(self) -> float:
        return float(self.residual @ self.weighted + self.unknowns**2 @ self.system.precision)

    @cached_property
    def frequency_step(self) -> tuple[Floats, Floats]:
        """The Gauss–Newton step of the trained bases, and their covariance under the fitted noise."""
        matrix, gradient = self.system.frequency_equations(self.amplitudes, self.weighted)
        # No frequency is less certain than the width of its peak.
        covariance = np.linalg.inv(matrix + np.diag(4.0 + ROUNDING * matrix.diagonal()))
        return covariance @ gradient, covariance


def regress(
    record: Record,
    values: Floats,
    lattice: Lattice,
    noise: Noise,
    previous: Fit | None = None,
    priors: Floats | None = None,
) -> Fit:
    """Fit at fixed frequencies, starting from the amplitudes of an earlier fit where it has them."""
    system = System(record, lattice, noise, priors)
    start = None
    if previous is not None:
        known = dict(zip(previous.lattice.tones, previous.amplitudes.tolist(), strict=True))
        amplitudes = np.array([known.get(tone, 0) for tone in lattice.tones], complex)
        start = np.concatenate([previous.unknowns[: system.split], amplitudes.view(float)])
    return Fit(system, values, *system.solve(values, start))


def settle(fit: Fit, steps: int = 8) -> Fit:
    """Move the trained frequencies until the next step is small beside their uncertainty."""
    record, noise = fit.system.record, fit.system.noise
    for _ in range(steps if fit.lattice.free else 0):
        step, covariance = fit.frequency_step
        shifts = np.abs(fit.lattice.multiples * step).max(axis=0)
        small = step**2 < 0.02 * covariance.diagonal() * fit.misfit / len(record)
        if (small | (shifts < 4e-16 * fit.lattice.frequencies.max())).all():
            break
        step = step / np.maximum(1, shifts / LONGEST_STEP)
        for fraction in (1.0, 0.3):
            trial = regress(record, fit.values, fit.lattice.moved(fraction * step), noise, fit)
            if trial.misfit < fit.misfit:
                break
        else:
            break
        fit = trial
    return fit
