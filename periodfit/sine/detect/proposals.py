"""The search's plain moves: add the tones that are significant, drop those that are not, try the tides."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from periodfit.sine.detect import tides
from periodfit.sine.detect.candidates import comb_through
from periodfit.sine.detect.evidence import APART
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.selection import supported
from periodfit.sine.detect.state import Proposal, State
from periodfit.sine.linear.lattice import Tone

FREE_PREMIUM = 1.25
"""A free peak goes before the tones of a family only with this much more power: it may be one of them."""
SHARE_PER_TONE = 2e-5
"""Of the residual's variance, that a new free cycle must explain for each tone already fitted."""
FEWEST_TIDAL_DAYS = 7
LEAST_TIDE = 0.1
"""The amplitude, over the values' spread, of a lunar peak that makes the tides worth trying."""
LUNAR_SNR = 15
"""What M2 or O1 must reach, once fitted, for the record to be a tide."""
WEIGHTY = 0.05
"""The share of the misfit from which failed tones distort the rest."""


def into_tides(finding: Finding, state: State) -> Proposal | None:
    """A fresh start with the constituents, once one is named or a strong peak lies at one of the moon's."""
    days, peaks = finding.record.days or 0.0, finding.peaks
    if state.tides_tried or not FEWEST_TIDAL_DAYS <= days < 1.1 * finding.record.highest:
        return None
    lunar = np.array([tides.frequency(tides.MAIN[name], days) for name in tides.LUNAR])
    near = [k for k in peaks.significant()[:4] if np.abs(peaks.frequencies[k] - lunar).min() < 0.25]
    is_named = any(finding.lattice.base(tone).name == tides.TIDE for tone in state.catalogue.required)
    strong = (peaks.amplitudes[k] > LEAST_TIDE and k in peaks.independent(peaks.significant()) for k in near)
    if is_named or any(strong):
        return _restart(state, tidal=True)
    return None


def out_of_tides(finding: Finding, state: State) -> Proposal | None:
    """A fresh start without them, if the fit does not bear the moon out."""
    lunar = (tone for tone in map(Tone, tides.LUNAR) if tone in finding.kept)
    if not state.catalogue.tidal or any(finding.evidence[tone].snr > LUNAR_SNR for tone in lunar):
        return None
    return _restart(state, tidal=False)


def _restart(state: State, tidal: bool) -> Proposal:
    catalogue = state.catalogue.with_tides(tidal)
    return Proposal(
        catalogue.start(), replace(state, catalogue=catalogue, attempts=Counter(), tides_tried=True)
    )


def grow(finding: Finding, state: State) -> Proposal | None:
    """With the tones that their families call for or, where they are stronger, the free peaks."""
    lattice, evidence, peaks = finding.lattice, finding.evidence, finding.peaks
    if not finding.room or finding.exhausted:
        return None
    tones = _called_for(finding, state)[: finding.room]
    strongest = max((evidence[tone].power for tone in tones), default=0.0)
    least = _least_amplitude(finding)
    free = [
        k
        for k in peaks.significant()
        if not state.attempts[round(peaks.frequencies[k])]
        and peaks.powers[k] > FREE_PREMIUM * strongest
        and peaks.amplitudes[k] > least
    ]
    if free:
        return _with_peaks(finding, state, free)
    if not tones or (finding.held and _are_faint(finding, tones)):
        return None
    staying = [tone for tone in lattice.tones if evidence[tone].snr > 0.5 or tone in finding.kept]
    attempted = state.attempted(round(evidence[tone].frequency) for tone in tones)
    return Proposal(lattice.holding([*staying, *tones]), attempted)


def _least_amplitude(finding: Finding) -> float:
    """Of a new free cycle: above rounding error, and worth a round, whose cost grows with the tones."""
    share = SHARE_PER_TONE * max(len(finding.held) - 50, 0)
    return max(1e-11 * finding.magnitude, float(np.sqrt(2 * share * finding.fit.residual.var())))


def _with_peaks(finding: Finding, state: State, free: list[int]) -> Proposal:
    lattice, peaks = finding.lattice, finding.peaks
    tallest = peaks.frequencies[free[0]]
    if widened := finding.with_shape:
        found = [widened.frequencies[len(lattice.tones)]]
    elif comb := comb_through(finding.scan, tallest):
        widened, found = lattice.with_harmonics(*comb), []
    else:
        found = peaks.frequencies[peaks.independent(free)][: finding.room].tolist()
        # A comb behind a stronger line waits for the next round, or its teeth would each become a cycle.
        combs = (k for k in range(1, min(len(found), 3)) if comb_through(finding.scan, found[k]))
        found = found[: next(combs, None)]
        found += peaks.mirror(free[0], lattice.frequencies)
        widened = lattice.with_cycles(finding.record, found)
    return Proposal(widened, state.attempted({round(frequency) for frequency in (*found, tallest)}))


def _are_faint(finding: Finding, tones: list[Tone]) -> bool:
    """A few faint tones would change nothing else, and are not worth a round."""
    snr = [finding.evidence[tone].snr for tone in tones]
    return max(snr) < 6 and sum(snr) < min(30, 0.03 * len(finding.record))


def _called_for(finding: Finding, state: State) -> list[Tone]:
    evidence, held, peaks = finding.evidence, finding.held, finding.peaks
    growing = [v for v in finding.verdicts if v.accepted or not held.isdisjoint(v.family.tones)]
    # Of two families that reach one frequency, the one already fitted has it.
    growing.sort(key=lambda verdict: held.isdisjoint(verdict.family.tones))
    tones = [tone for verdict in growing for tone in supported(verdict, evidence, held) if tone not in held]
    tones = [tone for tone in tones if state.attempts[round(evidence[tone].frequency)] < 2]
    if not tones:
        return []
    at, power = np.array([(evidence[tone].frequency, evidence[tone].power) for tone in tones]).T
    tall = peaks.significant()
    # A tone on the flank of a taller peak is that peak's leak.
    beside = np.abs(at[:, None] - peaks.frequencies[tall]) < 1
    leak = (beside & (peaks.powers[tall] > 1.5 * power[:, None])).any(axis=1)
    if finding.record.filled < 0.6:
        # Off a full grid a strong line leaks everywhere, so faint tones wait until it is fitted.
        leak |= power < 0.1 * power.max() - 3
    return finding.spaced([tone for tone, out in zip(tones, leak, strict=True) if not out], APART)


def shorten(finding: Finding, state: State) -> Proposal | None:
    """Without the failed tones, if a cycle's period is shorter for it: its whole family depends on that."""
    kept = finding.lattice.holding(finding.kept)
    return None if kept.tidied() is kept else Proposal(kept, state)


def prune(finding: Finding, state: State) -> Proposal | None:
    """Without the failed tones, if that matters to the rest: faint ones can go at the end."""
    kept, failed = finding.lattice.holding(finding.kept), finding.held - set(finding.kept)
    weighty = sum(finding.evidence[tone].power for tone in failed) > WEIGHTY * finding.fit.misfit
    return Proposal(kept, state) if failed and (weighty or kept.free != finding.lattice.free) else None


def better_alias(finding: Finding, state: State) -> Proposal | None:
    for rival in finding.rivals.values():
        if rival.log_odds > 0.1 and state.attempts[round(rival.frequency)] < 2:
            return Proposal(rival.lattice, state.attempted([round(rival.frequency)]), afresh=True)
    return None
