"""From the lines that stand to the cycles that forecast: shrunk, robustly refitted, followed and faded."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Complexes, Floats
from periodfit.sine.detect import robust, tides
from periodfit.sine.detect.discovery import Discovery
from periodfit.sine.detect.uncertainty import base_errors, skirts
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import Lattice, Tone, pieces
from periodfit.sine.linear.regression import WIDE_PRIOR, Fit, regress
from periodfit.sine.track.scatter import row_spreads
from periodfit.sine.track.slow import END, LEADS
from periodfit.sine.track.wander import Wander, demodulate, follow

HUBER = 1.7
"""Standard deviations past which a row pulls no harder. A short record gets more."""
SEARCHED_DOUBT = 4.0
"""A searched frequency sits on the tallest spike of its peak, which chance alone raises about this much."""


@dataclass(frozen=True)
class Shaped:
    fit: Fit
    """To values whose heavy tails were pulled in."""
    cycles: list[Cycle]
    drift: Floats
    """What the cycles' wandering adds to the fit at each row."""
    variance: Floats
    """Of the cycles' forecast at each lead."""
    last_amplitudes: Complexes
    frequency_errors: Floats
    fundamentals: list[float]


def shape(discovery: Discovery, steady: bool = False) -> Shaped:
    finding = discovery.finding
    kept = _kept_shares(discovery)
    lattice = finding.fit.lattice.holding(kept)
    shares = np.array(list(kept.values()))
    # On the rows' own pattern a tone costs its noise level, however ill the sampling pins its amplitude.
    variances = np.array(
        [finding.evidence[tone].variance * finding.evidence[tone].information for tone in kept]
    )
    variances /= finding.fit.system.noise.information(lattice.frequencies)
    fit = _robust_fit(discovery, lattice, shares)
    errors = base_errors(finding)
    frequency_errors = np.sqrt(lattice.multiples**2 @ np.array([errors[name] for name in lattice.free]) ** 2)
    record = fit.system.record
    cycles, drift, last = [], np.zeros(len(record)), fit.amplitudes.copy()
    variance = np.full(len(LEADS), shares @ variances / 2)
    for (name, clock, moves), members in _families(fit).items():
        amplitudes, frequencies = fit.amplitudes[members], lattice.frequencies[members]
        knots, table = np.array([END]), amplitudes[None]
        wander = _wander(discovery, fit, members, fit.residual - drift) if moves and not steady else None
        if wander is not None:
            deviations = wander.deviations * shares[members]
            drift += Cycle(name, clock, frequencies, wander.knots, deviations).at(record.clock(clock).t)
            knots, table, variance = wander.knots, amplitudes + deviations, variance + wander.variance
            last[members] = table[-len(LEADS)]
        if frequency_errors[members].any():
            knots, table, lost = _faded(knots, table, frequency_errors[members])
            variance = variance + lost
        waves = pieces([lattice.base(lattice.tones[k]) for k in members], frequencies)[clock]
        cycles.append(Cycle(name, clock, waves.frequencies, knots, table[:, waves.owners] * waves.factors))
    fundamentals = [lattice.base(lattice.tones[members[0]]).frequency for members in _families(fit).values()]
    return Shaped(fit, cycles, drift, variance, last, frequency_errors, fundamentals)


def _kept_shares(discovery: Discovery) -> dict[Tone, float]:
    """The tones to forecast with, and the share of each amplitude to keep."""
    finding = discovery.finding
    evidence = finding.evidence
    shares = {tone: evidence[tone].snr / (1 + evidence[tone].snr) for tone in finding.kept}
    for tone in finding.catalogue.required:
        shares[tone] = max(shares[tone], 0.5)
    # Past a million to one, the shrinkage would be the largest error of a clean signal.
    return {tone: 1.0 if share > 1 - 1e-6 else share for tone, share in shares.items() if share > 0.05}


def _robust_fit(discovery: Discovery, lattice: Lattice, shares: Floats) -> Fit:
    """Huber's estimate under the shrinking priors, by refitting to values that are pulled towards the fit."""
    found, values = discovery.finding.fit, discovery.values
    information = np.array([discovery.finding.evidence[tone].information for tone in lattice.tones])
    priors = np.minimum(4 / information * shares / np.maximum(1 - shares, 1e-300), WIDE_PRIOR)
    fit = regress(found.system.record, values, lattice, found.system.noise, found, priors)
    spreads = row_spreads(fit.cycles, robust.Surroundings(fit.residual).scatter, discovery.eventful)
    limit = (HUBER + 50 / len(values)) * spreads
    limit[fit.system.record.on_holiday] = np.inf
    for _ in range(2 if limit.min() > 1e-10 else 0):
        deviations = robust.Surroundings(values - fit.values + fit.residual).excursions
        pulled = values - deviations + np.clip(deviations, -limit, limit)
        fit = Fit(fit.system, pulled, *fit.system.solve(pulled, fit.unknowns))
    return fit


def _families(fit: Fit) -> dict[tuple[str, str, bool], list[int]]:
    """The tones of each (name, clock, whether it may wander), the strongest family first."""
    lattice = fit.lattice
    names: dict[str, str] = {}
    families: dict[tuple[str, str, bool], list[int]] = {}
    for index in np.argsort(-np.abs(fit.amplitudes), kind="stable").tolist():
        tone = lattice.tones[index]
        base = lattice.base(tone)
        name = base.name or names.setdefault(tone.base, f"cycle_{len(names) + 1}")
        families.setdefault((name, base.clock, tone.is_harmonic and name != tides.TIDE), []).append(index)
    return families


def _wander(discovery: Discovery, fit: Fit, members: list[int], residual: Floats) -> Wander | None:
    record, noise, scan = fit.system.record, fit.system.noise, discovery.finding.scan
    base, frequencies = fit.lattice.base(fit.lattice.tones[members[0]]), fit.lattice.frequencies[members]
    if base.frequency > 24 and (skirts(scan, frequencies) / scan.continuum(frequencies)[0])[:8].max() < 1.3:
        return None
    seen = demodulate(
        record.t,
        record.clock(base.clock),
        noise.solve(residual),
        frequencies,
        noise.information(frequencies) * np.where(np.isclose(frequencies, record.nyquist or 0), 2, 1),
        base.frequency,
        96 if base.free else 40,
    )
    return seen and follow(seen, fit.amplitudes[members], SEARCHED_DOUBT if base.free else 1.0)


def _faded(knots: Floats, table: Complexes, errors: Floats) -> tuple[Floats, Complexes, Floats]:
    """Scale each wave by the mean of its uncertain phasor. Also returns the variance that this gives up."""
    if len(knots) == 1:
        # A steady tone's phase is best known at the middle of the record, a followed one's at the end.
        knots, table, known = END + LEADS, np.repeat(table, len(LEADS), axis=0), END
    else:
        known = 0.0
    spreads = (TAU * errors) ** 2
    future = table[-len(LEADS) :]
    variance = -np.expm1(-np.outer((LEADS + known) ** 2, spreads)) * np.abs(future) ** 2 / 2
    faded = future * np.exp(-np.outer((LEADS + known) ** 2 - known**2, spreads) / 2)
    return knots, np.vstack([table[: -len(LEADS)], faded]), variance.sum(axis=1)
