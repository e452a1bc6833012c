"""The phase-drift test: a tone that is off its frequency leaves t · sin(2πft + φ) in the residual.

This is the score test of the frequency, and costs one Fourier sum of t · residual for each tone.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.detect import tides
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.scan import NEAR
from periodfit.sine.detect.state import Proposal, State
from periodfit.sine.linear.lattice import Tone, cycle_base
from periodfit.sine.linear.regression import Fit

DRIFT_SNR = 15
"""Noise alone gives a drift this strong about once in 30,000 tones."""
DRIFT_SHARE = 0.1
"""Of the residual. A tone that is cut loose in error is soon tied again."""


def untie(finding: Finding, state: State) -> Proposal | None:
    """With each tone that is off its frequency as a cycle of its own."""
    lattice, untied = finding.lattice, state.untied
    for tone in _drifting(finding):
        base, frequency = lattice.base(tone), lattice.frequency(tone)
        is_held = tone in finding.catalogue.required or base.name == tides.TIDE
        if not is_held and round(frequency) not in untied:
            untied |= {round(frequency)}
            clock = "elapsed" if base.clock == "months" else base.clock
            lattice, name = lattice.with_base(cycle_base(finding.record, frequency, clock))
            lattice = lattice.holding(Tone(name) if other == tone else other for other in lattice.tones)
    return None if lattice is finding.lattice else Proposal(lattice, replace(state, untied=untied))


def _drifting(finding: Finding) -> list[Tone]:
    """The tones whose residual is a steady phase drift and little else."""
    fit, scan, lattice = finding.fit, finding.scan, finding.lattice
    if not lattice.tones:
        return []
    t = scan.record.t - scan.record.t.mean()
    pull = (fit.system.basis.sums(fit.weighted * t) * np.exp(-1j * np.angle(fit.amplitudes))).imag
    information = scan.information(lattice.frequencies)
    drift = pull**2 / (information * t.var())
    bar = DRIFT_SNR * np.maximum(
        scan.level(lattice.frequencies, NEAR)[0], scan.continuum(lattice.frequencies)[0]
    )
    strong = np.abs(fit.amplitudes) ** 2 * information / 4 > drift
    drifting = (drift > bar) | (_share_of_drift(fit, t) > max(DRIFT_SHARE, 12 / len(t)))
    return [lattice.tones[k] for k in np.flatnonzero(drifting & strong & (drift > 1e-16 * information))]


def _share_of_drift(fit: Fit, t: Floats) -> Floats:
    """Of the plain residual, for each tied tone. A slow tone's drift hides in the red noise."""
    lattice = fit.lattice
    pull = (fit.system.basis.sums(fit.residual * t) * np.exp(-1j * np.angle(fit.amplitudes))).imag
    uses = lattice.multiples != 0
    is_own = (uses & (uses.sum(axis=0) == 1)).any(axis=1)
    return ~is_own * 2 * pull**2 / (t @ t) / (fit.residual @ fit.residual + 1e-300)
