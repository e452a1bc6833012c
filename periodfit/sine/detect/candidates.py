"""Peak candidates: where to try a new free cycle.

They are the periodogram's peaks, the combs of which a peak is one tooth, and the minima of the difference
function (a shape that repeats).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.detect.evidence import APART, SLOW_CYCLES, neg_log_p
from periodfit.sine.detect.families import FREE_ALARM
from periodfit.sine.detect.scan import NEAR, Scan
from periodfit.sine.detect.selection import log_tail
from periodfit.sine.detect.shapes import best_shapes
from periodfit.sine.linear.fourier import thinned, window
from periodfit.sine.linear.lattice import Lattice
from periodfit.sine.linear.record import FEWEST_CYCLES, FEWEST_REPEATS, Record
from periodfit.sine.linear.regression import Fit
from periodfit.sine.robust.shifts import ShiftScan

PEAKS = 30
SPARSE_ROWS = (12, 3000)
"""Fewer have no shape, and with more the aliases are too weak to matter."""
COMB_CYCLES = 2.1
"""A shape at an unknown period must be seen whole twice."""
TALLEST_TOOTH = 6.0
"""Over the continuum. A comb's teeth count for no more, so that a few unrelated lines do not make one."""
MOST_PARTS = 64


class Comb(NamedTuple):
    fundamental: float
    orders: list[int]


class Peaks:
    """The tallest peaks of a scan that lie clear of the fitted lines, the most powerful first.

    Those on a multiple of an `explained` frequency are left out.
    """

    def __init__(self, scan: Scan, explained: Sequence[float] = ()) -> None:
        record = self.record = scan.record
        low = max(record.lowest, min(SLOW_CYCLES, len(record.blocks) / 3), FEWEST_CYCLES)
        frequencies, powers = scan.peaks(low, record.highest, PEAKS)
        distances = scan.distance(frequencies)
        for fundamental in explained:
            harmonics = np.rint(frequencies / fundamental) * fundamental
            distances = distances.clip(max=np.abs(frequencies - harmonics))
        order = [k for k in np.argsort(-powers) if distances[k] >= APART]
        self.frequencies, self.powers = frequencies[order], powers[order]
        self.amplitudes = 2 * np.sqrt(self.powers / scan.information(self.frequencies))
        level, counts = scan.background(self.frequencies, distances[order])
        self.neg_log_ps = np.maximum(neg_log_p(self.powers / level, counts), scan.hump(self.frequencies))
        trials = record.search_trials(self.frequencies) * np.sqrt(1 + self.neg_log_ps)
        self.log_alarms = np.log(trials) - self.neg_log_ps

    def significant(self) -> list[int]:
        return np.flatnonzero(self.log_alarms < math.log(FREE_ALARM)).tolist()

    def independent(self, indices: list[int]) -> list[int]:
        """Leave out those that may be leaks or skirts of stronger ones, until those are fitted."""
        at, amplitudes = self.frequencies[indices], self.amplitudes[indices]
        offsets = np.array([at[:, None] - at, at[:, None] + at])
        leaks = np.abs(window(self.record.clock(), offsets)).sum(axis=0)
        leaks = np.maximum(leaks, NEAR**2 / (NEAR**2 + offsets[0] ** 2))
        return [k for i, k in enumerate(indices) if amplitudes[i] > 2 * leaks[i, :i] @ amplitudes[:i]]

    def mirror(self, index: int, lines: Floats) -> list[float]:
        """The peak's twin across a fitted line close by. Side bands of a modulation stand only as a pair."""
        offsets = np.abs(lines - self.frequencies[index])
        images = 2 * lines[(offsets > 1.2) & (offsets < 3)] - self.frequencies[index]
        twins = (np.abs(self.frequencies[:, None] - images) < 0.3).any(axis=1)
        return self.frequencies[twins & (self.powers > 0.3 * self.powers[index])][:1].tolist()


def is_sparse(record: Record) -> bool:
    return record.filled < 0.5 and SPARSE_ROWS[0] < len(record) <= SPARSE_ROWS[1]


def with_best_shape(
    record: Record, lattice: Lattice, values: Floats, errors: Floats | None
) -> Lattice | None:
    """With a free cycle at the period where these values of sparse rows best make one whole shape."""
    shapes = best_shapes(record, values, errors)
    clear = (np.abs(shapes.frequencies[:, None] - lattice.frequencies) >= APART).all(axis=1)
    for frequency, harmonics in zip(shapes.frequencies[clear], shapes.harmonics[clear], strict=True):
        return lattice.with_cycles(record, [float(frequency)], min(int(harmonics), len(record) // 6))
    return None


def slow_peaks(scan: Scan) -> list[float]:
    record = scan.record
    return scan.peaks(max(record.lowest, FEWEST_CYCLES), min(record.highest, SLOW_CYCLES), 2)[0].tolist()


def repetition(fit: Fit) -> Comb | None:
    """A shape that comes back almost unchanged, though so few times that its harmonics run together."""
    record, size = fit.system.record, 2048
    t, residual = thinned(record.t), thinned(fit.residual)
    values = np.interp(np.linspace(-0.5, 0.5, size + 1), t, residual - residual.mean())
    # One step in the middle of a record is also a trend plus a sawtooth that is seen twice.
    fewest = COMB_CYCLES if ShiftScan(t, residual, residual, ()).jumps else FEWEST_REPEATS
    lags = np.arange(size // 16, int(size / fewest))
    products = np.fft.irfft(np.abs(np.fft.rfft(values, 2 * size)) ** 2)[lags]
    sums, squares = np.cumsum(values), np.cumsum(values**2)
    # The variance of the change over each lag, to which a linear trend adds nothing.
    mean = (sums[-1] - sums[lags - 1] - sums[size - lags]) / (size + 1 - lags)
    change = (squares[-1] - squares[lags - 1] + squares[size - lags] - 2 * products) / (
        size + 1 - lags
    ) - mean**2
    likeness = change / (np.maximum.accumulate(change) + TINY)
    frequency = size / lags[np.argmin(likeness + 0.02 * lags / size)]
    if likeness.min() >= 0.05 or not record.lowest <= frequency <= record.highest:
        return None
    most = min(8, len(record) // 8, int(record.ceiling / frequency))
    return Comb(float(frequency), list(range(1, max(most, 1) + 1)))


def comb_through(scan: Scan, frequency: float) -> Comb | None:
    """The cycle of which this peak is a higher harmonic. A narrow dip's tallest peak is seldom its first."""
    parts = np.arange(2, min(MOST_PARTS, int(frequency / max(scan.record.lowest, COMB_CYCLES))) + 1)[:, None]
    orders = np.arange(1, 3 * parts.max(initial=0) + 1)
    teeth = orders * frequency / parts
    counted = (orders % parts > 0) & (teeth < min(3 * frequency, scan.top))
    counted[counted] = scan.distance(teeth[counted]) >= APART
    if not counted.any():
        return None
    ratios: Floats = np.zeros(teeth.shape)
    ratios[counted] = np.minimum(
        scan.power(teeth[counted]) / scan.continuum(teeth[counted])[0], TALLEST_TOOTH
    )
    totals, counts = ratios.sum(axis=1), counted.sum(axis=1).clip(1)
    means = np.maximum(totals / counts, 1)
    best = int(np.argmax(counts * (means - 1 - np.log(means))))
    if means[best] < 2 or log_tail(totals[best], counts[best], scan.spare) > -12:
        return None
    tall = (ratios[best] > 2) | (orders == parts[best])
    return Comb(float(frequency) / int(parts[best, 0]), orders[tall].tolist())
