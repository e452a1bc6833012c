"""Close lines of like strength, each of which passes for the noise of the others until all are fitted.

This is plain prewhitening against the noise at lower frequencies, which red noise never rises above. Lines
leave nothing behind once fitted. A broad peak of noise always leaves more peaks, ever closer together.
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.detect.evidence import APART, SLOW_CYCLES
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.scan import Scan
from periodfit.sine.linear.lattice import Lattice
from periodfit.sine.linear.regression import regress, settle

MOST_LINES = 80
MOST_STEPS = 12
TOWERING = 20.0
"""The power of a peak over that of the quietest band below it. Noise alone gives about 10."""
ALIKE = 0.3
"""The share of the tallest peak's power that is fitted with it. Two side lobes together reach 0.19."""
LEAST_SHARE = 0.08
"""Of the whitened residual. Fainter peaks are too few to hide one another."""
PACKED = 1.5
"""Cycles per record. Tones this close can trace any noise, so a crowd may have only a few such."""


def resolved_crowd(finding: Finding) -> Lattice | None:
    """With a free cycle for each of the peaks that tower over the noise, if that puts an end to them."""
    fit, scan, lattice = finding.fit, finding.scan, finding.lattice
    known = lattice.frequencies[[bool(lattice.base(tone).name) for tone in lattice.tones]]
    packed = 0
    for _ in range(MOST_STEPS):
        peaks = _towering(scan, known)
        if not len(peaks):
            return None if fit is finding.fit else fit.lattice
        if fit is finding.fit and scan.interpolated_power(peaks).sum() < LEAST_SHARE * fit.misfit / 2:
            return None
        widened = fit.lattice.with_cycles(finding.record, peaks.tolist())
        packed += int(((np.abs(peaks[:, None] - widened.frequencies) < PACKED).sum(axis=1) > 1).sum())
        cycles = len(widened.free)
        if packed > 1 + cycles / 4 or len(widened.tones) > min(MOST_LINES, len(finding.record) / 8):
            return None
        fit = settle(regress(finding.record, fit.values, widened, fit.system.noise, fit), steps=4)
        scan = Scan(fit)
    return None


def _towering(scan: Scan, known: Floats) -> Floats:
    """The tallest of them, unless they are the skirts of a known clock's lines."""
    record = scan.record
    at, powers = scan.peaks(max(record.lowest, SLOW_CYCLES), record.highest, MOST_LINES)
    centres = np.geomspace(4, max(scan.top, 5), 16)
    widths = np.maximum(0.3 * centres, 3)
    levels, counts = scan.level(centres, widths)
    quietest = np.minimum.accumulate(levels * (1 + 1 / np.sqrt(counts)) / scan.information(centres))
    below = quietest[np.maximum(np.searchsorted(centres + widths, at) - 1, 0)]
    powers = powers / scan.information(at)
    clear = (scan.distance(at) >= APART) & (np.abs(at[:, None] - known) > SLOW_CYCLES).all(axis=1)
    towering = clear & (powers > TOWERING * below)
    return at[towering & (powers > ALIKE * powers[towering].max(initial=0))]
