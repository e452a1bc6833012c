"""From the tones that stand to cycles fit to forecast with: shrunk, robustly refitted, and fading ahead.

Each amplitude keeps the share snr / (1 + snr), which is the Wiener gain, under Huber's loss. A frequency
error s makes the mean of the phasor at time t fall as exp(−(2πst)² / 2). The cost is three regressions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY, Complexes, Floats
from periodfit.sine.detect import tides
from periodfit.sine.detect.discovery import Discovery
from periodfit.sine.detect.uncertainty import tone_errors
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import Tone, pieces
from periodfit.sine.linear.regression import WIDE_PRIOR, Fit, regress
from periodfit.sine.robust.outliers import Leaps, Surroundings

HUBER = 1.7
"""Standard deviations past which a row pulls no harder. A short record gets more."""
FADING_KNOTS = 0.5 + np.r_[0.0, np.geomspace(0.004, 4.0, 24), 8.0, 20.0, 100.0, 1e3, 1e4, 1e6]
"""From the end of the record on."""


class Shrunk(NamedTuple):
    fit: Fit
    """To values whose heavy tails were pulled in."""
    cycles: list[Cycle]
    """The strongest first, in the data's unit."""
    fundamentals: list[float]
    """The frequency of each."""


def shrink(discovery: Discovery) -> Shrunk:
    fit = _robust_fit(discovery, kept_shares(discovery))
    lattice, errors = fit.lattice, tone_errors(discovery.finding, fit.lattice)
    cycles, fundamentals = [], []
    for (name, clock, _), members in _members(fit, discovery.finding.names).items():
        bases = [lattice.base(lattice.tones[k]) for k in members]
        knots, table = _faded(fit.amplitudes[members] * discovery.scale.unit, errors[members])
        waves = pieces(bases, lattice.frequencies[members])[clock]
        cycles.append(Cycle(name, clock, waves.frequencies, knots, table[:, waves.owners] * waves.factors))
        fundamentals.append(bases[0].frequency)
    return Shrunk(fit, cycles, fundamentals)


def kept_shares(discovery: Discovery) -> dict[Tone, float]:
    """The tones to forecast with, and the share of each amplitude to keep."""
    finding = discovery.finding
    evidence = finding.evidence
    shares = {tone: evidence[tone].snr / (1 + evidence[tone].snr) for tone in finding.kept}
    for tone in finding.catalogue.required:
        shares[tone] = max(shares[tone], 0.5)
    # Past a million to one, the shrinkage would be the largest error of a clean signal.
    return {tone: 1.0 if share > 1 - 1e-6 else share for tone, share in shares.items() if share > 0.05}


def _robust_fit(discovery: Discovery, kept: dict[Tone, float]) -> Fit:
    """Huber's estimate under the shrinking priors, by refitting to values that are pulled towards the fit."""
    found, values = discovery.finding.fit, discovery.values
    lattice, shares = found.lattice.holding(kept), np.array(list(kept.values()))
    information = np.array([discovery.finding.evidence[tone].information for tone in lattice.tones])
    priors = np.minimum(4 / information * shares / np.maximum(1 - shares, TINY), WIDE_PRIOR)
    fit = regress(found.system.record, values, lattice, found.system.noise, found, priors)
    spreads = Leaps(fit.residual, fit.cycles, discovery.eventful).spreads
    limit = (HUBER + 50 / len(values)) * spreads
    for _ in range(2 if limit.min() > 1e-10 else 0):
        deviations = Surroundings(values - fit.values + fit.residual).excursions
        pulled = values - deviations + np.clip(deviations, -limit, limit)
        fit = Fit(fit.system, pulled, *fit.system.solve(pulled, fit.unknowns))
    return fit


def _members(fit: Fit, names: dict[str, str]) -> dict[tuple[str, str, bool], list[int]]:
    """The tones of each (name, clock, whether they are harmonics), the strongest first."""
    lattice = fit.lattice
    members: dict[tuple[str, str, bool], list[int]] = {}
    for index in np.argsort(-np.abs(fit.amplitudes), kind="stable").tolist():
        tone = lattice.tones[index]
        base = lattice.base(tone)
        name = names[tone.base]
        members.setdefault((name, base.clock, tone.is_harmonic and name != tides.TIDE), []).append(index)
    return members


def _faded(amplitudes: Complexes, errors: Floats) -> tuple[Floats, Complexes]:
    """Knots, and the amplitudes at each. A steady tone's phase is best known at the middle of the record."""
    if not errors.any():
        return FADING_KNOTS[:1], amplitudes[None]
    variances = np.outer(FADING_KNOTS**2 - FADING_KNOTS[0] ** 2, (TAU * errors) ** 2)
    return FADING_KNOTS, amplitudes * np.exp(-variances / 2)
