"""The phase-drift test: a tone that is off its frequency leaves t · sin(2πft + φ) in the residual.

This is the score test of the frequency, and costs one Fourier sum of t · residual for each tone.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.detect import tides
from periodfit.sine.detect.evidence import MANY_MODES
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.scan import NEAR
from periodfit.sine.detect.state import Proposal, State
from periodfit.sine.detect.tying import DAILY_WOBBLE
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import Base, Tone, cycle_base
from periodfit.sine.linear.regression import Fit

DRIFT_SNR = 15
"""Half the squared score from which a single tone is cut loose: 5.5 standard errors."""
FREE_RUNNING = 0.003
"""The least share by which a rhythm is off the day. Sunrise moves by up to 0.2 %, or 3 minutes a day."""
DRIFT_SHARE = 0.1
"""Of the residual. A tone that is cut loose in error is soon tied again."""


def untie(finding: Finding, state: State) -> Proposal | None:
    """With each tone that is off its frequency as a cycle of its own."""
    lattice, untied = finding.lattice, state.untied
    for tone in _drifting(finding):
        base, frequency = lattice.base(tone), lattice.frequency(tone)
        is_held = tone in finding.catalogue.required or base.name == tides.TIDE
        if not is_held and round(4 * frequency) not in untied:
            untied |= {round(4 * frequency)}
            clock = "elapsed" if base.clock == "months" else base.clock
            lattice, name = lattice.with_base(cycle_base(finding.record, frequency, clock))
            lattice = lattice.holding(Tone(name) if other == tone else other for other in lattice.tones)
    return None if lattice is finding.lattice else Proposal(lattice, replace(state, untied=untied))


def untie_day(finding: Finding, state: State) -> Proposal | None:
    """With the day's whole family as a free cycle, if it runs fast or slow, as a body clock left alone does.

    A series that also keeps the week or the seasons is on the calendar.
    """
    lattice, day = finding.lattice, finding.fundamentals.get("daily")
    members = np.array([tone.base == "daily" and tone in finding.kept for tone in lattice.tones], bool)
    on_calendar = any(tone.base in ("weekly", "yearly") for tone in finding.kept)
    if (
        not day
        or on_calendar
        or not members.any()
        or round(4 * day) in state.untied
        or Tone("daily") in finding.catalogue.required
    ):
        return None
    t = finding.record.t - finding.record.t.mean()
    slopes = TAU * members * lattice.frequencies / day * np.abs(finding.fit.amplitudes)
    weights = slopes / _noise_beside(finding)
    information = weights @ (slopes * finding.scan.information(lattice.frequencies)) * t.var() / 2
    offset = weights @ _pulls(finding.fit, finding.fit.weighted) / information
    if abs(offset) < max(2.5 / np.sqrt(information), FREE_RUNNING * day, 2.5 * DAILY_WOBBLE):
        return None
    lattice, name = lattice.with_base(Base(day + offset, lattice.bases["daily"].clock, free=True))
    return Proposal(
        lattice.substituted("daily", Tone(name)), replace(state, untied=state.untied | {round(4 * day)})
    )


def _pulls(fit: Fit, residual: Floats) -> Floats:
    """How much of t · sin(2πft + φ) the residual holds, for each tone."""
    t = fit.system.record.t - fit.system.record.t.mean()
    return (fit.system.basis.sums(residual * t) * np.exp(-1j * np.angle(fit.amplitudes))).imag


def _noise_beside(finding: Finding) -> Floats:
    scan, frequencies = finding.scan, finding.lattice.frequencies
    return np.maximum(scan.level(frequencies, NEAR)[0], scan.continuum(frequencies)[0])


def _drifting(finding: Finding) -> list[Tone]:
    """The tones whose residual is a steady phase drift and little else."""
    fit, scan, lattice = finding.fit, finding.scan, finding.lattice
    if not lattice.tones:
        return []
    t = scan.record.t - scan.record.t.mean()
    pull = _pulls(fit, fit.weighted)
    information = scan.information(lattice.frequencies)
    drift = pull**2 / (information * t.var())
    # Among many unrelated modes some are near a multiple of another, so there a tie must hold closely.
    among_modes = len(lattice.free) >= MANY_MODES and np.array(
        [t.order != 1 and lattice.base(t).free for t in lattice.tones]
    )
    bar = np.where(among_modes, DRIFT_SNR / 5, DRIFT_SNR) * _noise_beside(finding)
    strong = np.abs(fit.amplitudes) ** 2 * information / 4 > drift
    drifting = (drift > bar) | (_share_of_drift(fit, t) > max(DRIFT_SHARE, 12 / len(t)))
    return [lattice.tones[k] for k in np.flatnonzero(drifting & strong & (drift > 1e-16 * information))]


def _share_of_drift(fit: Fit, t: Floats) -> Floats:
    """Of the plain residual, for each tied tone. A slow tone's drift hides in the red noise."""
    lattice = fit.lattice
    pull = _pulls(fit, fit.residual)
    uses = lattice.multiples != 0
    is_own = (uses & (uses.sum(axis=0) == 1)).any(axis=1)
    return ~is_own * 2 * pull**2 / (t @ t) / (fit.residual @ fit.residual + TINY)
