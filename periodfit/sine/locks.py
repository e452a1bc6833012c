"""Tie a free cycle to the lattice where it coincides with a rung, and cut loose a rung that does not fit."""

from __future__ import annotations

import math

import numpy as np

from periodfit.forecast.protocol import Floats
from periodfit.sine import tides
from periodfit.sine.finding import Finding
from periodfit.sine.ladders import CLOCKS
from periodfit.sine.lattice import Lattice, Tone, cycle_base
from periodfit.sine.record import FEWEST_REPEATS
from periodfit.sine.scan import NEAR, Scan


def base_errors(finding: Finding) -> dict[str, float]:
    """The standard error of each trained base, under the noise measured beside its tones."""
    fit, scan, lattice = finding.fit, finding.scan, finding.lattice
    if not lattice.free:
        return {}
    information = fit.system.noise.information(lattice.frequencies)
    levels = np.array([finding.evidence[tone].variance for tone in lattice.tones]) * information / 4
    levels = np.maximum(np.minimum(levels, 1e3), skirts(scan, lattice.frequencies))
    powers = np.abs(fit.amplitudes) ** 2 * information / 4
    shares = lattice.multiples.T**2 * powers + 1e-300
    errors = np.sqrt(fit.frequency_step[1].diagonal() * shares.sum(axis=1) / (shares @ (1 / levels)))
    # A line that barely tops its own skirts is one spike of a broad peak, whose centre is far less sure.
    wandering = np.maximum(1 - scan.continuum(lattice.frequencies)[0] / levels, 0)
    snr = (lattice.multiples.T != 0) * powers / levels
    errors *= np.minimum(1 + 20 * wandering[snr.argmax(axis=1)] / (snr.max(axis=1) + 1e-9), 6)
    return dict(zip(lattice.free, errors.tolist(), strict=True))


def skirts(scan: Scan, frequencies: Floats) -> Floats:
    """The noise level right beside each line, less its own uncertainty: high if the line wanders."""
    level, counts = scan.level(frequencies, NEAR)
    return level / (1 + 1 / np.sqrt(counts))


def locked(finding: Finding) -> Lattice | None:
    """The lattice with free cycles replaced by the rungs that they more probably are, if there are any."""
    lattice, record, error = finding.lattice, finding.scan.record, base_errors(finding)
    if not error:
        return None
    ranks: dict[Tone, int] = {}
    for verdict in finding.verdicts:
        rungs = verdict.ladder.tones
        if rungs and not verdict.accepted:
            # The harmonics of a period that has not come round twice cannot stand without it.
            rungs = rungs[: 8 if lattice.base(rungs[0]).frequency >= FEWEST_REPEATS else 1]
        ranks |= {tone: rank * (1 if verdict.accepted else 4) for rank, tone in enumerate(rungs, 1)}
    targets = [tone for tone in ranks if tone not in finding.held]
    at = lattice.frequencies_of(targets)
    gone: set[str] = set()
    for name in sorted(lattice.holding(finding.kept).free, key=lambda name: -lattice.bases[name].frequency):
        frequency = lattice.bases[name].frequency
        if not (base := cycle_base(record, frequency)).free:
            lattice = Lattice(lattice.bases | {name: base}, lattice.tones)
            gone.add(name)
            continue
        # A cycle with harmonics of its own is no side band or folded rung of another.
        odds, is_family = {}, sum(tone[0][0] == name for tone in finding.kept) > 2
        for index in np.flatnonzero(np.abs(at - frequency) < max(0.6, min(3 * error[name], frequency / 20))):
            tone, offset = targets[index], abs(at[index] - frequency)
            if not (is_family and len(tone) > 1 or any(term == name or term in gone for term, _ in tone)):
                spread = math.hypot(error[name], *(error.get(term, 0) * k for term, k in tone)) + 1e-13
                odds[tone] = _log_odds(tone, ranks[tone], offset, spread, record.search_trials(frequency))
        if odds and max(odds.values()) > 0:
            lattice = lattice.substituted(name, max(odds, key=lambda tone: odds[tone]))
            gone.add(name)
    return lattice.tidied() if gone else None


def _log_odds(tone: Tone, rank: int, offset: float, spread: float, trials: Floats) -> float:
    """That a cycle is this rung, rather than one of its own that fell so near."""
    if tone[0][0] in CLOCKS.keys() - {"monthly"} and tone[0][1] <= 4:
        # Real days and years drift a little in phase, which a frequency error does not allow for.
        spread = max(spread, min(4 * spread, 0.03))
    return math.log(trials / (4 * rank**1.5 * 2.5 * spread)) - (offset / spread) ** 2 / 2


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
    return [lattice.tones[k] for k in np.flatnonzero((drift > bar) & strong & (drift > 1e-16 * information))]
