"""Tie a free cycle to the lattice where it coincides with a rung, and cut loose a rung that does not fit."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from periodfit.forecast.protocol import Floats
from periodfit.sine.evidence import Evidence
from periodfit.sine.ladders import CLOCKS, search_trials
from periodfit.sine.lattice import Base, Lattice, Tone
from periodfit.sine.regression import Fit
from periodfit.sine.scan import NEAR, Scan
from periodfit.sine.selection import Verdict
from periodfit.sine.tuning import P


def base_errors(fit: Fit, evidence: Mapping[Tone, Evidence], scan: Scan) -> Floats:
    """The standard error of each trained base, under the noise measured beside its tones."""
    lattice = fit.lattice
    if not lattice.free:
        return np.empty(0)
    information = fit.system.noise.information(lattice.frequencies)
    levels = np.array([evidence[tone].variance for tone in lattice.tones]) * information / 4
    levels = np.maximum(np.minimum(levels, 1e3), skirts(scan, lattice.frequencies))
    shares = lattice.multiples.T**2 * np.abs(fit.amplitudes) ** 2 * information + 1e-300
    errors = np.sqrt(fit.frequency_step[1].diagonal() * shares.sum(axis=1) / (shares @ (1 / levels)))
    # A line that barely tops its own skirts is one spike of a broad peak, whose centre is far less sure.
    wandering = np.maximum(1 - scan.continuum(lattice.frequencies)[0] / levels, 0)
    snr = (lattice.multiples.T != 0) * np.abs(fit.amplitudes) ** 2 * information / 4 / levels
    best = snr.argmax(axis=1)
    return errors * np.minimum(1 + P.infl * wandering[best] / (snr.max(axis=1) + 1e-9), 6)


def skirts(scan: Scan, frequencies: Floats) -> Floats:
    """The noise level right beside each line, less its own uncertainty: high if the line wanders."""
    level, counts = scan.level(frequencies, NEAR)
    return level / (1 + 1 / np.sqrt(counts))


def locked(fit: Fit, verdicts: list[Verdict], errors: Floats) -> Lattice | None:
    """The lattice with free cycles replaced by the rungs that they more probably are, if there are any."""
    lattice, record = fit.lattice, fit.system.record
    ranks: dict[Tone, int] = {}
    for verdict in verdicts:
        rungs = verdict.ladder.tones if verdict.accepted else verdict.ladder.tones[:8]
        ranks |= {tone: rank * (1 if verdict.accepted else 4) for rank, tone in enumerate(rungs, 1)}
    targets = list(ranks)
    at = lattice.frequencies_of(targets)
    error = dict(zip(lattice.free, errors.tolist(), strict=True))
    gone: set[str] = set()
    for name in sorted(lattice.free, key=lambda name: -lattice.bases[name].frequency):
        frequency = lattice.bases[name].frequency
        if record.nyquist and record.nyquist - frequency < 0.2:
            fixed = Base(record.nyquist)
            lattice = Lattice(lattice.bases | {name: fixed}, lattice.tones)
            gone.add(name)
            continue
        odds = {}
        for index in np.flatnonzero(np.abs(at - frequency) < max(0.6, 3 * error[name])):
            tone, offset = targets[index], abs(at[index] - frequency)
            if not any(base == name or base in gone for base, _ in tone):
                spread = math.hypot(error[name], *(error.get(base, 0) * k for base, k in tone)) + 1e-13
                odds[tone] = _log_odds(tone, ranks[tone], offset, spread, search_trials(record, frequency))
        if odds and max(odds.values()) > 0:
            lattice = lattice.substituted(name, max(odds, key=lambda tone: odds[tone]))
            gone.add(name)
    return lattice.tidied() if gone else None


def _log_odds(tone: Tone, rank: int, offset: float, spread: float, trials: Floats) -> float:
    """That a cycle is this rung, rather than one of its own that fell so near."""
    if tone[0][0] in CLOCKS and tone[0][1] <= 4:
        # Real days and years drift a little in phase, which a frequency error does not allow for.
        spread = max(spread, min(4 * spread, 0.03))
    return math.log(trials / (4 * rank**1.5 * 2.5 * spread)) - (offset / spread) ** 2 / 2


def strained(fit: Fit, scan: Scan) -> list[Tone]:
    """The tones whose residual is a steady phase drift and little else: their frequency is wrong."""
    lattice = fit.lattice
    if not lattice.tones:
        return []
    t = scan.record.t - scan.record.t.mean()
    pull = (fit.system.basis.sums(fit.weighted * t) * np.exp(-1j * np.angle(fit.amplitudes))).imag
    information = scan.information(lattice.frequencies)
    drift = pull**2 / (information * t.var())
    bar = 15 * np.maximum(scan.level(lattice.frequencies, NEAR)[0], scan.continuum(lattice.frequencies)[0])
    strong = np.abs(fit.amplitudes) ** 2 * information / 4 > drift
    return [lattice.tones[k] for k in np.flatnonzero((drift > bar) & strong & (drift > 1e-16 * information))]
