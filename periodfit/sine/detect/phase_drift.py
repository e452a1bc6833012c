"""Cut loose a rung that is off its frequency."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.detect import tides
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.scan import NEAR
from periodfit.sine.linear.lattice import Lattice, Tone, cycle_base
from periodfit.sine.linear.regression import Fit

DRIFT_SHARE = 0.1
"""Of the residual. A tone that is cut loose in error is soon tied again."""


def loosened(finding: Finding, released: set[int]) -> Lattice | None:
    """With each tone that is off its frequency as a cycle of its own. `released` lists those tried."""
    lattice = finding.lattice
    for tone in _strained(finding):
        base, frequency = lattice.base(tone), lattice.frequency(tone)
        is_held = tone in finding.catalogue.required or base.family == tides.FAMILY
        if not is_held and round(frequency) not in released:
            released.add(round(frequency))
            clock = "elapsed" if base.clock == "months" else base.clock
            lattice, name = lattice.with_base(cycle_base(finding.scan.record, frequency, clock))
            lattice = lattice.holding(((name, 1),) if other == tone else other for other in lattice.tones)
    return None if lattice is finding.lattice else lattice


def _strained(finding: Finding) -> list[Tone]:
    """The tones whose residual is a steady phase drift and little else."""
    fit, scan, lattice = finding.fit, finding.scan, finding.lattice
    if not lattice.tones:
        return []
    t = scan.record.t - scan.record.t.mean()
    pull = (fit.system.basis.sums(fit.weighted * t) * np.exp(-1j * np.angle(fit.amplitudes))).imag
    information = scan.information(lattice.frequencies)
    drift = pull**2 / (information * t.var())
    bar = 15 * np.maximum(scan.level(lattice.frequencies, NEAR)[0], scan.continuum(lattice.frequencies)[0])
    strong = np.abs(fit.amplitudes) ** 2 * information / 4 > drift
    strained = (drift > bar) | (_share_of_drift(fit, t) > max(DRIFT_SHARE, 12 / len(t)))
    return [lattice.tones[k] for k in np.flatnonzero(strained & strong & (drift > 1e-16 * information))]


def _share_of_drift(fit: Fit, t: Floats) -> Floats:
    """Of the plain residual, for each tied tone. A slow tone's drift hides in the red noise."""
    lattice = fit.lattice
    pull = (fit.system.basis.sums(fit.residual * t) * np.exp(-1j * np.angle(fit.amplitudes))).imag
    uses = lattice.multiples != 0
    is_own = (uses & (uses.sum(axis=0) == 1)).any(axis=1)
    return ~is_own * 2 * pull**2 / (t @ t) / (fit.residual @ fit.residual + 1e-300)
