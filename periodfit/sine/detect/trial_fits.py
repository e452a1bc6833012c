"""Trial fits: families whose own unfitted power may pass for noise, so that only a refit can tell.

Each costs a round of the search, and stays only if the refitted residual confirms it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from periodfit.sine.detect import candidates, tides
from periodfit.sine.detect.crowds import resolved_crowd
from periodfit.sine.detect.evidence import APART
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.selection import Verdict
from periodfit.sine.detect.state import Proposal, State
from periodfit.sine.linear.lattice import Lattice, Tone

MOST_FAILURES = 4
MANY_TONES = 60
"""Past this, a round is dear, and what is left to find is too faint to be worth a guess."""
CROWDED = 12
"""Cycles per record below which a family's harmonics fill enough of the spectrum to pass for noise."""


Trial = tuple[float, Lattice]
"""The family's frequency, and the lattice with it."""


def next_trial(finding: Finding, state: State) -> Proposal | None:
    failures = sum(finding.scan.distance(np.array([frequency for frequency, _ in state.trial_fits])) > APART)
    if failures >= MOST_FAILURES or finding.scan.spare < 2.5 or finding.exhausted or not finding.room:
        return None
    sources = [_harmonics, _slow_peaks]
    if len(finding.held) < MANY_TONES:
        sources = [_harmonics, _combs, _slow_peaks, _top_peaks]
    if not state.trial_fits and len(finding.held) < MANY_TONES:
        sources.insert(0, _crowd)
    return _untried(finding, chain.from_iterable(source(finding) for source in sources), state)


def _untried(finding: Finding, trials: Iterator[Trial], state: State) -> Proposal | None:
    for frequency, lattice in trials:
        size = len(lattice.tones) - len(finding.held)
        if not any(abs(frequency - other) < 0.3 and size == count for other, count in state.trial_fits):
            return Proposal(lattice, replace(state, trial_fits=(*state.trial_fits, (frequency, size))))
    return None


def _harmonics(finding: Finding) -> Iterator[Trial]:
    for verdict in finding.verdicts:
        if tones := _hidden_harmonics(finding, verdict):
            yield (
                finding.evidence[tones[0]].frequency,
                finding.lattice.holding([*finding.lattice.tones, *tones]),
            )


def _combs(finding: Finding) -> Iterator[Trial]:
    for comb in filter(None, _comb_candidates(finding)):
        # A second family on much the same period would only trace how the first one changes.
        if all(abs(comb.fundamental - other) >= APART for other in finding.fundamentals.values()):
            yield comb.fundamental, finding.lattice.with_harmonics(*comb)


def _comb_candidates(finding: Finding) -> Iterator[candidates.Comb | None]:
    yield candidates.repetition(finding.fit)
    for peak in finding.peaks.frequencies[:1][finding.peaks.log_alarms[:1] < 0]:
        yield candidates.comb_through(finding.scan, peak)


def _slow_peaks(finding: Finding) -> Iterator[Trial]:
    held = finding.lattice.tones
    widened = finding.lattice.with_cycles(finding.record, candidates.slow_peaks(finding.scan))
    slow = widened.tones[len(held) :]
    evidence = finding.weigh(widened, slow) if slow else {}
    for tone in slow:
        if tone in evidence and evidence[tone].neg_log_p > 4:
            yield evidence[tone].frequency, widened.holding([*held, tone])


def _top_peaks(finding: Finding) -> Iterator[Trial]:
    """The most powerful, and the least likely."""
    lattice, peaks = finding.lattice, finding.peaks
    for index in dict.fromkeys([0, int(peaks.log_alarms.argmin())] if len(peaks.powers) else []):
        if not _might_stand(finding, index):
            continue
        if widened := finding.with_shape:
            yield widened.frequencies[len(lattice.tones)], widened
        else:
            found = [float(peaks.frequencies[index]), *peaks.mirror(index, lattice.frequencies)]
            yield found[0], lattice.with_cycles(finding.record, found)


def _crowd(finding: Finding) -> Iterator[Trial]:
    if not candidates.is_sparse(finding.record) and (lattice := resolved_crowd(finding)):
        yield float(lattice.frequencies[-1]), lattice


def _hidden_harmonics(finding: Finding, verdict: Verdict) -> list[Tone]:
    """The first tones of a known clock, or the next ones of an accepted family, if they look promising."""
    lattice, evidence = finding.lattice, finding.evidence
    if verdict.groups and verdict.groups[0][0].order % 1:
        # Unfitted subharmonics, such as the difference between two eclipses, pass for bursts of noise.
        return [tone for group in verdict.groups for tone in group] if verdict.log_alarm < -4 else []
    whole: list[Tone] = [
        tone for tone in verdict.family.tones if tone in evidence and tone.is_harmonic and not tone.order % 1
    ]
    reached = max((place for place, tone in enumerate(whole, 1) if tone in finding.held), default=0)
    if not whole or lattice.base(whole[0]).name == tides.TIDE or bool(reached) != verdict.accepted:
        return []
    room = int(0.7 * finding.scan.spare)
    tones = whole[reached : reached + min(max(reached // 2, 4 if reached else 12), room)]
    crowded = lattice.base(whole[0]).frequency < CROWDED
    crowded &= bool(reached) or finding.record.filled > 0.5
    if tones and crowded and np.mean([evidence[tone].snr for tone in tones]) > (1.7 if reached else 1.4):
        return tones
    promising = not reached and (crowded or room < 28) and verdict.log_alarm < -1.5
    return [tone for group in verdict.groups for tone in group][:room] if promising else []


def _might_stand(finding: Finding, index: int) -> bool:
    """Whether a peak could be significant against the noise that would be left without it."""
    share = min(2 * finding.peaks.powers[index] / finding.fit.misfit, 0.99)
    gain = finding.scan.spare * (-math.log1p(-share) - math.log1p(share))
    return bool(finding.peaks.log_alarms[index] - gain < (-3 if finding.held else -1))
