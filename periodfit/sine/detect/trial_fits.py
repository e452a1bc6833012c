"""Families on probation: ones that their own unfitted power may be hiding, so that only a fit can tell."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from periodfit.sine.detect import candidates as seeds
from periodfit.sine.detect import tides
from periodfit.sine.detect.evidence import APART
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.scan import Scan
from periodfit.sine.detect.selection import Verdict
from periodfit.sine.linear.lattice import Lattice, Tone
from periodfit.sine.linear.record import FEWEST_REPEATS
from periodfit.sine.linear.regression import regress

MOST_FAILURES = 4
SHARP_EDGES = 2.5
"""The burstiness from which a few leaps make up most of the change from row to row."""
CROWDED = 12
"""Cycles per record below which a family's harmonics fill enough of the spectrum to pass for noise."""


Guess = tuple[float, Lattice]
"""The family's frequency, and the lattice with it."""


def next_guess(finding: Finding, tried: list[tuple[float, int]]) -> Lattice | None:
    """The lattice with a new guess, whose frequency and number of tones are added to `tried`."""
    failures = sum(finding.scan.distance(np.array([frequency for frequency, _ in tried])) > APART)
    if failures >= MOST_FAILURES or finding.scan.spare < 2.5 or finding.exhausted:
        return None
    sources = (_rungs, _combs, _slow_peaks, _top_peaks, _absorbed_peak)
    return _untried(finding, chain.from_iterable(source(finding) for source in sources), tried)


def first_guess(finding: Finding, tried: list[tuple[float, int]]) -> Lattice | None:
    """A shape with sharp edges is sought whole. Its tallest peaks are stray harmonics, which lead nowhere."""
    on_a_clock = any(verdict.log_alarm < -50 for verdict in finding.verdicts)
    if finding.held or on_a_clock or finding.exhausted or finding.scan.burstiness < SHARP_EDGES:
        return None
    return _untried(finding, _comb(finding, seeds.repetition(finding.fit)), tried)


def _untried(finding: Finding, guesses: Iterator[Guess], tried: list[tuple[float, int]]) -> Lattice | None:
    for frequency, lattice in guesses:
        size = len(lattice.tones) - len(finding.held)
        if not any(abs(frequency - other) < 0.3 and size == count for other, count in tried):
            tried.append((frequency, size))
            return lattice
    return None


def _rungs(finding: Finding) -> Iterator[Guess]:
    for verdict in finding.verdicts:
        if rungs := _hidden_rungs(finding, verdict):
            yield (
                finding.evidence[rungs[0]].frequency,
                finding.lattice.holding([*finding.lattice.tones, *rungs]),
            )


def _combs(finding: Finding) -> Iterator[Guess]:
    yield from _comb(finding, seeds.repetition(finding.fit))
    yield from _comb(finding, seeds.dense_comb(finding.scan))


def _comb(finding: Finding, frequency: float | None) -> Iterator[Guess]:
    if frequency:
        record = finding.scan.record
        yield frequency, finding.lattice.with_cycles(record, [frequency], min(8, len(record) // 8))


def _slow_peaks(finding: Finding) -> Iterator[Guess]:
    held = finding.lattice.tones
    widened = finding.lattice.with_cycles(finding.scan.record, seeds.slow_peaks(finding.scan))
    candidates = widened.tones[len(held) :]
    evidence = finding.weigh(widened, candidates) if candidates else {}
    for tone in candidates:
        if tone in evidence and evidence[tone].surprise > 4:
            yield evidence[tone].frequency, widened.holding([*held, tone])


def _top_peaks(finding: Finding) -> Iterator[Guess]:
    """The most powerful, and the least likely."""
    lattice, peaks, sparse = finding.lattice, finding.peaks, seeds.is_sparse(finding.fit)
    for index in dict.fromkeys([0, int(peaks.log_alarms.argmin())] if len(peaks.powers) else []):
        if _might_stand(finding, index):
            top = peaks.best_comb(finding.fit) if sparse else float(peaks.frequencies[index])
            found = [top, *peaks.mirror(index, lattice.frequencies)]
            yield top, lattice.with_cycles(finding.scan.record, found, seeds.HARMONICS if sparse else 1)


def _absorbed_peak(finding: Finding) -> Iterator[Guess]:
    """In clustered rows, red noise can absorb a whole cycle: ask what the scan says without it."""
    fit, record = finding.fit, finding.scan.record
    if seeds.is_sparse(fit) and fit.system.noise.red and len(finding.held) < seeds.HARMONICS:
        white = replace(fit.system.noise, white=float(fit.residual.var()), red=0.0)
        plain = regress(record, fit.values, fit.lattice, white, fit)
        if len((peaks := seeds.Peaks(Scan(plain), FEWEST_REPEATS)).powers):
            top = peaks.best_comb(plain)
            yield top, fit.lattice.with_cycles(record, [top], int(np.clip(len(record) // 12, 1, 6)))


def _hidden_rungs(finding: Finding, verdict: Verdict) -> list[Tone]:
    """The first rungs of a known clock, or the next ones of an accepted family, if they look promising."""
    lattice, evidence = finding.lattice, finding.evidence
    if verdict.groups and verdict.groups[0][0][0][1] % 1:
        # Unfitted subharmonics, such as the difference between two eclipses, pass for bursts of noise.
        return [tone for group in verdict.groups for tone in group] if verdict.log_alarm < -4 else []
    whole: list[Tone] = [
        tone for tone in verdict.ladder.tones if tone in evidence and len(tone) == 1 and not tone[0][1] % 1
    ]
    reached = max((place for place, tone in enumerate(whole, 1) if tone in finding.held), default=0)
    if not whole or lattice.base(whole[0]).family == tides.FAMILY or bool(reached) != verdict.accepted:
        return []
    room = int(0.7 * finding.scan.spare)
    rungs = whole[reached : reached + min(max(reached // 2, 4 if reached else 12), room)]
    crowded = lattice.base(whole[0]).frequency < CROWDED
    crowded &= bool(reached) or finding.scan.record.filled > 0.5
    if rungs and crowded and np.mean([evidence[tone].snr for tone in rungs]) > (1.7 if reached else 1.4):
        return rungs
    promising = not reached and (crowded or room < 28) and verdict.log_alarm < -1.5
    return [tone for group in verdict.groups for tone in group][:room] if promising else []


def _might_stand(finding: Finding, index: int) -> bool:
    """Whether a peak could be significant against the noise that would be left without it."""
    if seeds.is_sparse(finding.fit) and len(finding.fit.residual) < 200 and not finding.held:
        return True
    share = min(2 * finding.peaks.powers[index] / finding.fit.misfit, 0.99)
    gain = finding.scan.spare * (-math.log1p(-share) - math.log1p(share))
    return bool(finding.peaks.log_alarms[index] - gain < (-3 if finding.held else -1))
