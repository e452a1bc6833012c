"""The evidence for each period of a sparse record as a whole shape: a Bayesian multi-harmonic periodogram.

    y = columns + gain(band) · Re Σₖ aₖ·e^{2πi·k·f·t} + Student-t noise of variance error² + jitter

The tallest single peak is often an alias, whose harmonics do not line up. Harmonics are expected to fall
off as a power of k, about the shape aₖ ∝ rᵏ that a sawtooth, a dip and a spike all have for some complex r.
The evidence is a variational bound, raised by EM. It costs one periodogram, and O(n) for each candidate.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from periodfit.core.arrays import Complexes, Floats, Ints
from periodfit.sine.linear.fourier import TAU, phasors
from periodfit.sine.linear.record import FEWEST_CYCLES, FEWEST_REPEATS, Record

HARMONICS = 6
ORDERS = np.arange(1, HARMONICS + 1)
FALL_OFFS = np.array([2.0, 3.0, 4.5, 7.0])
RATIOS = np.outer([0.15, 0.3, 0.45, 0.6, 0.75], phasors(np.arange(24) / 24)).ravel()
"""The values of r."""
LIKENESS = 6.0
"""A harmonic's power over that of its departure from the nearest such shape."""
TAILS = 25.0
"""Student's degrees of freedom. With far fewer, a narrow eclipse would pass for outliers."""
GAIN_SPREAD = 0.3
"""The prior standard deviation of a band's amplitude, over the mean."""
NIGHTLY_DOUBT = 2.0
"""The log odds against a period within a tenth of a day: nightly rows mirror every slow change there."""
SAME = 0.3
"""Cycles per record within which two candidates are one peak."""
STEPS = 8
PEAK_CELLS, FINALIST_CELLS = 9000, 1400
"""Candidates × rows at each stage. The more rows, the fewer aliases come close."""


class Shapes(NamedTuple):
    """The candidates, best first."""

    frequencies: Floats
    log_evidence: Floats
    harmonics: Ints
    """The highest order that each needs."""
    misfits: Floats
    """From 0 where the stated errors explain the scatter about the shape, to 1 where they are too small."""


def best_shapes(
    record: Record, values: Floats, errors: Floats | None, including: Sequence[float] = ()
) -> Shapes:
    """`including` are frequencies that must be among the candidates."""
    data, shapes = _ranked(record, values.tobytes(), None if errors is None else errors.tobytes())
    missing = [at for at in set(including) if np.abs(shapes.frequencies - at).min(initial=1) >= SAME]
    if not missing:
        return shapes
    return _sorted(Shapes(*np.concatenate([shapes, _weighed(data, np.array(missing))], axis=1)))


class _Data(NamedTuple):
    record: Record
    values: Floats
    """Less the record's columns, and with unit variance."""
    variances: Floats
    """The stated ones."""


@lru_cache(maxsize=1)
def _ranked(record: Record, raw: bytes, errors: bytes | None) -> tuple[_Data, Shapes]:
    """A lone cycle is proposed and then weighed against its aliases on the very same values."""
    values, columns = np.frombuffer(raw), record.design.matrix
    relative = np.zeros(len(record)) if errors is None else np.frombuffer(errors) ** 2
    weights = 1 / (relative + 0.15 * (values.var() or 1.0))
    weights /= weights.mean()
    values = (
        values - np.linalg.lstsq((columns * weights) @ columns.T, columns @ (weights * values))[0] @ columns
    )
    variance = float(np.mean(weights * values**2)) or 1.0
    data = _Data(record, values / np.sqrt(variance), relative / variance)
    return data, _sorted(_weighed(data, _finalists(data, weights)))


def _sorted(shapes: Shapes) -> Shapes:
    """Of candidates that have moved to one peak, only the best is kept."""
    table = np.array(shapes)[:, np.argsort(-shapes.log_evidence)]
    return Shapes(*table[:, ~np.tril(np.abs(table[0, :, None] - table[0]) < SAME, -1).any(axis=1)])


def _log_prior(record: Record, frequencies: Floats) -> Floats:
    """Halfway between even in frequency and even in its logarithm."""
    near_a_day = np.abs(frequencies / record.days - 1) < 0.1 if record.days else False
    return -np.log(np.maximum(frequencies, 1)) / 2 - NIGHTLY_DOUBT * near_a_day


def _peaks(data: _Data, weights: Floats) -> Floats:
    record, sweep = data.record, data.record.sweep
    power = sweep.power(weights * data.values)
    first = max(int(max(record.lowest, FEWEST_CYCLES) / sweep.spacing), 1)
    searched = power[first : min(int(record.highest / sweep.spacing) + 1, len(power) - 1)]
    bins = first + np.flatnonzero(searched > 0.3 * searched.max(initial=0))
    bins = bins[(power[bins] > power[bins - 1]) & (power[bins] >= power[bins + 1])]
    scores = 2 * power[bins] / len(record) + _log_prior(record, bins * sweep.spacing)
    bins = bins[np.argsort(-scores)[: max(PEAK_CELLS // len(record), 8)]]
    left, middle, right = np.sqrt([power[bins - 1], power[bins], power[bins + 1]])
    return (bins + 0.5 * (left - right) / (left - 2 * middle + right)) * sweep.spacing


def _finalists(data: _Data, weights: Floats) -> Floats:
    """The peaks that do best with three harmonics and normal noise, each moved to where it does so."""
    record, columns = data.record, data.record.design.matrix
    peaks = _peaks(data, weights)
    # With two dips in each cycle, the tallest peak is the second harmonic.
    halves = peaks[:3][peaks[:3] > 2 * max(record.lowest, FEWEST_REPEATS)] / 2
    trials = np.r_[peaks, halves][:, None] + np.linspace(-0.1, 0.1, 3)
    design = np.empty((trials.size, len(columns) + 7, len(record)))
    design[:, : len(columns)], design[:, -1] = columns, data.values
    waves = _harmonic_waves(trials.ravel(), record.t, 3)
    design[:, -7:-1:2], design[:, -6:-1:2] = waves.real, waves.imag
    ridge = np.r_[np.full(len(columns), 0.01), 0.08 * ORDERS[:3].repeat(2) ** 3, 1e-9]
    factors = np.linalg.cholesky((design * weights) @ design.transpose(0, 2, 1) + np.diag(ridge))
    logs = np.log(factors.diagonal(axis1=1, axis2=2))
    scores = _log_prior(record, trials) - (logs[:, :-1].sum(axis=1) + len(record) * logs[:, -1]).reshape(
        trials.shape
    )
    best = np.argsort(-scores.max(axis=1))[: max(FINALIST_CELLS // len(record), 5)]
    return trials[best, scores.argmax(axis=1)[best]]


def _harmonic_waves(frequencies: Floats, t: Floats, count: int) -> Complexes:
    """Candidates by harmonics by rows."""
    first = phasors(np.outer(frequencies, t))[:, None]
    return np.cumprod(np.broadcast_to(first, (len(frequencies), count, len(t))), axis=1, dtype=complex)


def _weighed(data: _Data, frequencies: Floats) -> Shapes:
    fits = _Fits(data, frequencies)
    for _ in range(STEPS):
        fits.step()
    stated, jitter = np.median(data.variances), fits.jitter[:, 0]
    misfits = jitter / (jitter + 10 * stated) if stated else np.zeros(len(jitter))
    needed = np.maximum((ORDERS * (fits.snr > 2)).max(axis=1), 1)
    return Shapes(fits.frequencies, fits.bound + _log_prior(data.record, fits.frequencies), needed, misfits)


class _Fits:
    """The fits of all candidates at once. The frequency and the gains are linearised about the last step."""

    def __init__(self, data: _Data, frequencies: Floats) -> None:
        count, rows = len(frequencies), len(data.values)
        self._data, self._bands = data, data.record.bands
        self.frequencies, self.jitter = frequencies, np.full((count, 1), 0.1)
        self.bound, self.snr = np.zeros(count), np.zeros((count, HARMONICS))
        self._weights = np.ones((count, rows))
        self._shape, self._slope = np.zeros((2, count, rows))
        self._gains = np.zeros((count, len(self._bands)))
        """Less one."""
        self._expected = np.zeros((count, HARMONICS), complex)
        self._precision: Floats = np.tile(ORDERS**3.0, (count, 1))

    def step(self) -> None:
        record, count = self._data.record, len(self.frequencies)
        waves, gain = _harmonic_waves(self.frequencies, record.t, HARMONICS), 1 + self._gains @ self._bands
        pairs = np.stack([waves.real, -waves.imag], axis=2).reshape(count, 2 * HARMONICS, len(record))
        # Each group of unknowns: its columns, its prior mean and its prior precision.
        groups: list[tuple[Floats, ArrayLike, ArrayLike]] = [
            (pairs * gain[:, None], self._expected.view(float), self._precision.repeat(2, axis=1)),
            ((self._slope * gain)[:, None], 0.0, 25.0),
            (self._shape[:, None] * self._bands, -self._gains, GAIN_SPREAD**-2),
            (np.broadcast_to(record.design.matrix, (count, *record.design.matrix.shape)), 0.0, 0.01),
        ]
        design = np.concatenate([group[0] for group in groups], axis=1)
        mean = np.hstack([np.broadcast_to(prior, columns.shape[:2]) for columns, prior, _ in groups])
        precision = np.hstack([np.broadcast_to(prior, columns.shape[:2]) for columns, _, prior in groups])
        unknowns, variances = self._solve(design, mean, precision)
        amplitudes = unknowns[:, : 2 * HARMONICS].copy().view(complex)
        self._learn_prior(amplitudes, variances[:, : 2 * HARMONICS].reshape(count, HARMONICS, 2).sum(axis=2))
        self.frequencies = self.frequencies + np.clip(unknowns[:, 2 * HARMONICS], -0.1, 0.1)
        self._gains = self._gains + unknowns[:, 2 * HARMONICS + 1 :][:, : len(self._bands)]
        self._shape = (amplitudes[:, None] @ waves)[:, 0].real
        self._slope = ((TAU * 1j * ORDERS * amplitudes)[:, None] @ waves)[:, 0].real * record.t

    def _solve(self, design: Floats, mean: Floats, precision: Floats) -> tuple[Floats, Floats]:
        """The posterior mean and variance of the unknowns. The bound and the noise are brought up to date."""
        values, noise = self._data.values, self._data.variances + self.jitter
        weighted = design * (self._weights / noise)[:, None]
        normal = weighted @ design.transpose(0, 2, 1) + precision[:, None] * np.eye(design.shape[1])
        covariance = np.linalg.inv(normal)
        unknowns = (covariance @ (weighted @ values + precision * mean)[:, :, None])[:, :, 0]
        variances = covariance.diagonal(axis1=1, axis2=2)
        squares = (values - (unknowns[:, None] @ design)[:, 0]) ** 2 / noise
        leverage = ((covariance @ design) * design).sum(axis=1) / noise
        misfit = (TAILS + 1) * np.log1p((squares + leverage) / TAILS) + np.log(noise)
        prior = precision * ((unknowns - mean) ** 2 + variances) - np.log(precision)
        self.bound = -(misfit.sum(axis=1) + prior.sum(axis=1) + np.linalg.slogdet(normal)[1]) / 2
        free = np.maximum(1 - self._weights * leverage, 1e-3)
        self._weights = (TAILS + 1) / (TAILS + squares + leverage)
        excess = (self._weights * squares / noise).sum(axis=1) / (free / noise).sum(axis=1)
        self.jitter = np.maximum(self.jitter * excess[:, None], 1e-5)
        return unknowns, variances

    def _learn_prior(self, amplitudes: Complexes, variances: Floats) -> None:
        self.snr = np.abs(amplitudes) ** 2 / variances
        first = np.abs(amplitudes[:, :1]) * np.exp(1j * np.angle(amplitudes[:, :1]) * ORDERS)
        templates = first[:, None] * RATIOS[:, None] ** (ORDERS - 1)
        nearest = (np.abs(amplitudes[:, None] - templates) ** 2 @ ORDERS).argmin(axis=1)
        self._expected = templates[np.arange(len(first)), nearest] * (ORDERS > 1)
        precisions = ORDERS ** FALL_OFFS[:, None] * np.where(ORDERS > 1, LIKENESS, 1)
        departures = np.abs(amplitudes - self._expected) ** 2 + variances
        self._precision = precisions[
            (np.log(precisions).sum(axis=1) - departures @ precisions.T / 2).argmax(axis=1)
        ]
