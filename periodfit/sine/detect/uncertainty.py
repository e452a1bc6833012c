"""The standard error of each trained frequency: the Gauss–Newton covariance, scaled to the local noise.

For one tone of amplitude A in white noise this is the Cramér–Rao bound, √(6/n) · σ / (πA) cycles per record.
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.scan import NEAR, Scan
from periodfit.sine.linear.lattice import Lattice


def base_errors(finding: Finding) -> dict[str, float]:
    """The standard error of each trained base, under the noise measured beside its tones."""
    fit, scan, lattice = finding.fit, finding.scan, finding.lattice
    if not lattice.free:
        return {}
    information = fit.system.noise.information(lattice.frequencies)
    levels = np.array([finding.evidence[tone].variance for tone in lattice.tones]) * information / 4
    levels = np.maximum(np.minimum(levels, 1e3), skirts(scan, lattice.frequencies))
    powers = np.abs(fit.amplitudes) ** 2 * information / 4
    shares = lattice.multiples.T**2 * powers + TINY
    errors = np.sqrt(fit.frequency_step[1].diagonal() * shares.sum(axis=1) / (shares @ (1 / levels)))
    # A line that barely tops its own skirts is one spike of a broad peak, whose centre is far less sure.
    wandering = np.maximum(1 - scan.continuum(lattice.frequencies)[0] / levels, 0)
    snr = (lattice.multiples.T != 0) * powers / levels
    errors *= np.minimum(1 + 20 * wandering[snr.argmax(axis=1)] / (snr.max(axis=1) + 1e-9), 6)
    return dict(zip(lattice.free, errors.tolist(), strict=True))


def tone_errors(finding: Finding, lattice: Lattice) -> Floats:
    """The standard error of the frequency of each of a lattice's tones, which are among the finding's."""
    errors = base_errors(finding)
    trained = lattice.multiples**2 @ np.array([errors[name] for name in lattice.free]) ** 2
    return np.hypot(np.sqrt(trained), [tone.order * lattice.base(tone).error for tone in lattice.tones])


def skirts(scan: Scan, frequencies: Floats) -> Floats:
    """The noise level right beside each line, less its own uncertainty: high if the line wanders."""
    level, counts = scan.level(frequencies, NEAR)
    return level / (1 + 1 / np.sqrt(counts))
