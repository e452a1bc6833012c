"""From the lines that stand to the cycles that forecast: shrunk, robustly refitted, followed and faded."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Complexes, Floats
from periodfit.sine.detect.discovery import Discovery
from periodfit.sine.detect.shrinkage import cycle_members, kept_shares, robust_fit
from periodfit.sine.detect.uncertainty import base_errors, skirts
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import pieces
from periodfit.sine.linear.regression import Fit
from periodfit.sine.track.slow import END, LEADS
from periodfit.sine.track.wander import Wander, demodulate, follow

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
    kept = kept_shares(discovery)
    lattice = finding.fit.lattice.holding(kept)
    shares = np.array(list(kept.values()))
    # On the rows' own pattern a tone costs its noise level, however ill the sampling pins its amplitude.
    variances = np.array(
        [finding.evidence[tone].variance * finding.evidence[tone].information for tone in kept]
    )
    variances /= finding.fit.system.noise.information(lattice.frequencies)
    fit = robust_fit(discovery, kept)
    errors = base_errors(finding)
    frequency_errors = np.sqrt(lattice.multiples**2 @ np.array([errors[name] for name in lattice.free]) ** 2)
    record = fit.system.record
    cycles, drift, last = [], np.zeros(len(record)), fit.amplitudes.copy()
    variance = np.full(len(LEADS), shares @ variances / 2)
    for (name, clock, moves), members in cycle_members(fit).items():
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
    fundamentals = [
        lattice.base(lattice.tones[members[0]]).frequency for members in cycle_members(fit).values()
    ]
    return Shaped(fit, cycles, drift, variance, last, frequency_errors, fundamentals)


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
