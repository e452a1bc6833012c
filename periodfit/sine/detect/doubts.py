"""The chance that a cycle has the right period, against its aliases, its double and its fractions."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY
from periodfit.sine.detect.candidates import is_sparse
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.selection import log_tail
from periodfit.sine.linear.fourier import TAU, phasors
from periodfit.sine.linear.lattice import Tone

RIVAL_ODDS = 0.01
"""Another period is named once its odds against the cycle's reach this."""
FRACTION_ALARM = 1e-3
"""Harmonics that together are no less likely than this from noise do not lengthen a period."""
FRACTION_ODDS = 100.0
"""The odds of a fraction, over the chance that noise gives the harmonics that it lacks."""
TWINS, NO_TWINS = 0.4, 0.002
"""The prior odds of the double period, for a shape that is its own mirror image and for any other."""
TWIN_DIFFERENCES = np.array([0.02, 0.06, 0.2])
"""By how much of their depth alternate dips may differ."""
CONTACT, CONTACT_DAYS = 0.3, (0.1, 0.25, 0.5)
"""The odds that a symmetric light curve is half the orbit of two stars in contact, whose dips are alike. Its
period is then from the first of these to the second if it is a sinusoid, and otherwise to the third."""


class Doubt(NamedTuple):
    fundamental: float
    """The frequency at which the whole shape repeats."""
    probability: float
    rival: float | None


def doubt_of(finding: Finding, name: str, reported: list[Tone]) -> Doubt:
    """`reported` are the base's harmonics that are significant in their own right."""
    base = finding.lattice.bases[name]
    if any(tone.base == name for tone in finding.catalogue.required):
        return Doubt(base.frequency, 1.0, None)
    # Each other frequency, with its odds against the cycle as fitted.
    others = {
        base.frequency * parts: FRACTION_ODDS * chance
        for parts, chance in _fractions(finding, name, reported).items()
    }
    if standing := [at for at, odds in others.items() if odds > FRACTION_ODDS * FRACTION_ALARM]:
        # The longer period now rests on harmonics that noise could have made.
        fundamental = max(standing)
        others = {base.frequency: min(NO_TWINS / others[fundamental], 1.0) if base.free else 0.0}
    else:
        fundamental = base.frequency
        others = others if base.free else {}
    if base.free and fundamental == base.frequency and base.frequency > 4:
        others[base.frequency / 2] = _odds_of_double(finding, name)
    total = sum(others.values())
    # The double and the fractions need more, or one would be named beside every symmetric shape.
    others = {at: odds for at, odds in others.items() if odds >= 4 * RIVAL_ODDS}
    if rival := finding.rivals.get(name):
        others[rival.frequency], total = math.exp(rival.log_odds), total + rival.total_odds
    best = max(others, key=lambda at: others[at], default=None)
    return Doubt(fundamental, 1 / (1 + total), best if best and others[best] >= RIVAL_ODDS else None)


def _fractions(finding: Finding, name: str, reported: list[Tone]) -> dict[int, float]:
    """For each fraction of the period that the strongest line allows, the chance of the other harmonics."""
    evidence = finding.evidence
    strongest = int(max(reported, key=lambda tone: evidence[tone].snr).order)
    reach = 2 * max(tone.order for tone in reported)
    harmonics = [
        t for t in evidence if t.base == name and t.is_harmonic and t.order <= reach and not t.order % 1
    ]
    chances = {}
    for parts in (parts for parts in range(2, strongest + 1) if strongest % parts == 0):
        logs = [evidence[tone].neg_log_p for tone in harmonics if tone.order % parts]
        together = log_tail(sum(logs), len(logs), finding.scan.spare) if logs else 0.0
        chances[parts] = math.exp(min(together, math.log(len(logs) or 1) - max(logs, default=0.0)))
    return chances


def _odds_of_double(finding: Finding, name: str) -> float:
    """The odd-even test. Two like eclipses in one orbit give a symmetric shape at half the orbit's period."""
    fit, lattice = finding.fit, finding.lattice
    members = np.array([tone.base == name and tone.is_harmonic for tone in lattice.tones])
    orders = np.array([tone.order for tone in lattice.tones])[members]
    variances = np.array([finding.evidence[tone].variance for tone in lattice.tones])[members]
    amplitudes, centres = fit.amplitudes[members], np.arange(2048) / 2048
    turned = amplitudes * phasors(np.outer(centres, orders))
    # The axis of symmetry, at the end of the shape that stands further out.
    lopsided = turned.imag**2 @ (2 / (variances + 0.02 * np.abs(amplitudes) ** 2))
    axes = (int(lopsided.argmin()) + np.array([0, 1024])) % 2048
    axis = axes[np.abs(turned.real[axes].sum(axis=1)).argmax()]
    overtones = float(np.sum(2 * np.abs(amplitudes[orders > 1]) ** 2 / variances[orders > 1])) - 2 * (
        len(orders) - 1
    )
    is_even, has_overtones = lopsided[axis] < 6 + 1.5 * len(orders), overtones > 12
    days = (finding.record.days or math.inf) / lattice.bases[name].frequency
    in_contact = (
        is_even and is_sparse(finding.record) and CONTACT_DAYS[0] < days < CONTACT_DAYS[1 + has_overtones]
    )
    turns = lattice.bases[name].frequency * finding.record.clock(lattice.bases[name].clock).t - centres[axis]
    floor = float(turned.real[(axis + 1024) % 2048].sum())
    alternation = (fit.system.basis.synthesise(fit.amplitudes * members) - floor) * np.cos(TAU * turns / 2)
    level = float(finding.scan.continuum(np.array([lattice.bases[name].frequency / 2]))[0][0])
    information = float(alternation @ fit.system.noise.solve(alternation)) / level + TINY
    score = float(alternation @ fit.weighted) ** 2 / level**2 / information
    gains = TWIN_DIFFERENCES**2 * information
    factor = np.mean(np.exp(min(score, 50.0) / 2 * gains / (1 + gains)) / np.sqrt(1 + gains))
    # The search has looked for the double and refused it, so that it is at best as likely.
    return min(float(factor) * (TWINS if is_even and has_overtones else NO_TWINS) + CONTACT * in_contact, 1.0)
