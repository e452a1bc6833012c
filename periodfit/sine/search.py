"""The search: scan the residual, switch on what is significant, refit, drop what no longer is, repeat."""

from __future__ import annotations

import math
from bisect import bisect, insort
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from periodfit.forecast.protocol import Floats, Progress
from periodfit.sine import seeds, tides
from periodfit.sine.aliases import Rival, best_rival
from periodfit.sine.evidence import APART, Evidence, weigh
from periodfit.sine.ladders import Catalogue
from periodfit.sine.lattice import Base, Lattice, Tone
from periodfit.sine.locks import base_errors, locked, strained
from periodfit.sine.noise import Noise, fit_noise
from periodfit.sine.record import Record
from periodfit.sine.regression import Fit, regress, settle
from periodfit.sine.scan import Scan
from periodfit.sine.selection import Verdict, judge, stands_alone, supported, unfounded

MOST_ROUNDS = 40
MOST_TONES = 700
MOST_FAILED_GUESSES = 3


@dataclass(frozen=True)
class Finding:
    """One round's fit, and what its residual says."""

    fit: Fit
    scan: Scan
    evidence: dict[Tone, Evidence]
    verdicts: list[Verdict]
    kept: list[Tone]
    """The fitted tones that stand."""
    rivals: dict[str, Rival] = field(default_factory=dict)
    """The best alias of each leading cycle, once the search has come to weigh them."""


class Search:
    """Proposals are liberal, since unfitted lines inflate the noise. Only the refitted residual confirms one."""

    def __init__(self, record: Record, values: Floats, errors: Floats | None, magnitude: float) -> None:
        self.record, self._errors, self._magnitude = record, errors, magnitude
        self.catalogue = Catalogue(record, values)
        self._attempts: Counter[int] = Counter()
        """How often each frequency was switched on or cut loose, so that the search cannot go in circles."""
        self._released: set[int] = set()
        self._guessed: list[float] = []

    def run(self, values: Floats, progress: Progress, previous: Fit | None = None) -> Finding:
        self._values = values
        self._attempts.clear()
        fit = self._refit(previous.lattice if previous else self.catalogue.start(), previous)
        for round_ in range(MOST_ROUNDS):
            progress(0.8 * (1 - 0.8**round_), f"{len(fit.lattice.tones)} lines")
            finding = self._examine(fit)
            lattice = self._revise(finding)
            if lattice is None or round_ == MOST_ROUNDS - 1:
                break
            fit = self._refit(lattice.tidied(), fit)
        return finding

    def _refit(self, lattice: Lattice, previous: Fit | None) -> Fit:
        record, values = self.record, self._values
        noise = previous.system.noise if previous else Noise(record.gaps, 1.0)
        probes = np.geomspace(1, max(record.highest, 2), 6)
        # Each pass weakens the priors' pull as the noise falls, which a clean signal needs several times.
        for _ in range(6):
            fit = settle(regress(record, values, lattice, noise, previous), values)
            refitted = fit_noise(record.t, record.gaps, fit.residual, self._errors, previous and noise)
            if (
                previous
                and np.abs(np.log(refitted.information(probes) / noise.information(probes))).max() < 0.4
            ):
                break
            lattice, noise, previous = fit.lattice, refitted, fit
        return fit

    def _examine(self, fit: Fit) -> Finding:
        lattice, scan = fit.lattice, Scan(fit)
        held = set(lattice.tones)
        ladders = self.catalogue.ladders(lattice)
        evidence = self._weigh(fit, scan, lattice, [tone for ladder in ladders for tone in ladder.tones])
        verdicts = [judge(ladder, evidence, held, scan) for ladder in ladders]
        wanted = {
            tone for verdict in verdicts if verdict.accepted for tone in supported(verdict, evidence, held)
        }
        for verdict in verdicts:
            if verdict.ladder.trained:
                wanted -= unfounded(verdict, evidence, held, scan)
        standing = [
            tone for tone in lattice.tones if tone in wanted or stands_alone(self.record, evidence[tone])
        ]
        standing.sort(key=lambda tone: -evidence[tone].power)
        required = self.catalogue.required
        clear = set(_spaced(standing, evidence, [evidence[tone].frequency for tone in required], 0.6 * APART))
        return Finding(
            fit, scan, evidence, verdicts, [t for t in lattice.tones if t in clear or t in required]
        )

    def _weigh(self, fit: Fit, scan: Scan, lattice: Lattice, tones: list[Tone]) -> dict[Tone, Evidence]:
        at = lattice.frequencies_of(tones)
        open_ = self.catalogue.searched(at) & (scan.distance(np.abs(at)) >= APART)
        return weigh(
            fit, scan, lattice, [t for t, ok in zip(tones, open_, strict=True) if ok], self._magnitude
        )

    def _revise(self, finding: Finding) -> Lattice | None:
        """The next lattice to fit, or None when there is nothing more to change."""
        fit, lattice = finding.fit, finding.fit.lattice
        peaks = seeds.Peaks(finding.scan)
        if self._shows_tides(peaks):
            return self.catalogue.with_tides()
        errors = base_errors(fit, finding.evidence, finding.scan)
        return (
            (locked(fit, finding.verdicts, errors) if lattice.free else None)
            or self._shortened(finding)
            or self._grown(finding, peaks)
            or self._pruned(finding)
            or self._loosened(finding)
            or self._guess(finding, peaks)
            or self._dealiased(finding)
        )

    def _shortened(self, finding: Finding) -> Lattice | None:
        """Without the failed tones, if a cycle's period is shorter for it: its ladder depends on that."""
        kept = finding.fit.lattice.holding(finding.kept)
        return None if kept.tidied() is kept else kept

    def _dealiased(self, finding: Finding) -> Lattice | None:
        """With a cycle moved to an alias that fits better."""
        for name in finding.fit.lattice.free[:3] if seeds.is_sparse(finding.fit) else ():
            if rival := best_rival(finding.fit, self._values, name):
                if rival.log_odds > 0.1:
                    return rival.lattice
                finding.rivals[name] = rival
        return None

    def _shows_tides(self, peaks: seeds.Peaks) -> bool:
        days = self.record.days or 0.0
        if self.catalogue.tidal or days < 7:
            return False
        lunar = [tides.frequency(tides.MAIN[name], days) for name in ("M2", "O1")]
        strong = [k for k in peaks.significant()[:4] if peaks.amplitudes[k] > 0.1]
        return any(abs(peaks.frequencies[k] - at) < 0.25 for k in strong for at in lunar)

    def _grown(self, finding: Finding, peaks: seeds.Peaks) -> Lattice | None:
        """With the rungs that the residual calls for or, where they are stronger, its free peaks."""
        lattice, evidence = finding.fit.lattice, finding.evidence
        held = set(lattice.tones)
        room = min(MOST_TONES, int(0.45 * len(self.record))) - len(held)
        if room <= 0 or finding.fit.residual.std() < 1e-12 * self._magnitude:
            return None
        climbing = [v for v in finding.verdicts if v.accepted or not held.isdisjoint(v.ladder.tones)]
        rungs = self._new_rungs(finding, climbing, peaks)[:room]
        strongest = max((evidence[tone].power for tone in rungs), default=0.0)
        free = [k for k in peaks.significant() if self._fresh(peaks.frequencies[k], 1)]
        free = [
            k
            for k in free
            if peaks.powers[k] > 1.25 * strongest and peaks.amplitudes[k] > 1e-11 * self._magnitude
        ]
        if free and seeds.is_sparse(finding.fit):
            self._attempts[round(peaks.frequencies[free[0]])] += 1
            return self._with_cycles(lattice, [self._best_comb(finding, peaks)])
        if free:
            found = peaks.frequencies[peaks.independent(free)][:room].tolist()
            return self._with_cycles(lattice, found + peaks.mirror(free[0], lattice.frequencies))
        # A few faint rungs would change nothing else, and are not worth a round.
        snr = [evidence[tone].snr for tone in rungs]
        if not rungs or (held and max(snr) < 6 and sum(snr) < min(30, 0.03 * len(self.record))):
            return None
        self._attempts.update(round(evidence[tone].frequency) for tone in rungs)
        return lattice.holding(
            [*(t for t in lattice.tones if t in finding.kept or evidence[t].snr > 0.5), *rungs]
        )

    def _new_rungs(self, finding: Finding, verdicts: list[Verdict], peaks: seeds.Peaks) -> list[Tone]:
        evidence, held = finding.evidence, set(finding.fit.lattice.tones)
        rungs = [
            tone for verdict in verdicts for tone in supported(verdict, evidence, held) if tone not in held
        ]
        rungs = [tone for tone in rungs if self._fresh(evidence[tone].frequency, 2)]
        if self.record.filled < 0.6 and rungs:
            # Off a full grid a strong line leaks everywhere, so faint rungs wait until it is fitted.
            bar = 0.1 * max(evidence[tone].power for tone in rungs)
            rungs = [tone for tone in rungs if evidence[tone].power > bar - 3]
        at, power = np.array([evidence[tone][:2] for tone in rungs]).reshape(-1, 2).T
        tall = peaks.significant()
        # A rung on the flank of a taller peak is that peak's leak.
        beside = (np.abs(at[:, None] - peaks.frequencies[tall]) < 1) & (
            peaks.powers[tall] > 1.5 * power[:, None]
        )
        return _spaced(
            [t for t, leak in zip(rungs, beside.any(axis=1), strict=True) if not leak], evidence, [], APART
        )

    def _fresh(self, frequency: float, allowed: int) -> bool:
        return self._attempts[round(frequency)] < allowed

    def _best_comb(self, finding: Finding, peaks: seeds.Peaks) -> float:
        contenders = peaks.frequencies[peaks.powers > 0.5 * peaks.powers[0]]
        return float(seeds.best_combs(finding.fit, finding.fit.residual, contenders)[0][0])

    def _with_cycles(self, lattice: Lattice, frequencies: list[float], harmonics: int = 1) -> Lattice:
        for frequency in frequencies:
            self._attempts[round(frequency)] += 1
            at_nyquist = self.record.nyquist is not None and self.record.nyquist - frequency < 0.2
            base = Base(self.record.nyquist or 0.0) if at_nyquist else Base(frequency, free=True)
            lattice, name = lattice.with_base(base)
            orders = [k for k in range(1, harmonics + 1) if k == 1 or k * frequency <= self.record.ceiling]
            lattice = lattice.holding([*lattice.tones, *(((name, k),) for k in orders)])
        return lattice

    def _pruned(self, finding: Finding) -> Lattice | None:
        """Without the tones that failed, if that matters to the rest: faint rungs can go at the end."""
        lattice = finding.fit.lattice
        kept = lattice.holding(finding.kept)
        failed = set(lattice.tones) - set(finding.kept)
        lost = sum(finding.evidence[tone].power for tone in failed) > 0.05 * finding.fit.misfit
        return kept if failed and (lost or kept.free != lattice.free) else None

    def _loosened(self, finding: Finding) -> Lattice | None:
        """With each tone that is off its frequency as a cycle of its own."""
        lattice = finding.fit.lattice
        for tone in strained(finding.fit, finding.scan):
            base, frequency = lattice.base(tone), lattice.frequency(tone)
            if round(frequency) not in self._released and tone not in self.catalogue.required:
                if base.family == tides.FAMILY or base.clock == "months":
                    continue
                self._released.add(round(frequency))
                lattice, name = lattice.with_base(Base(frequency, base.clock, free=True))
                lattice = lattice.holding(((name, 1),) if other == tone else other for other in lattice.tones)
        return None if lattice is finding.fit.lattice else lattice

    def _guess(self, finding: Finding, peaks: seeds.Peaks) -> Lattice | None:
        """With a family on probation: one that its own unfitted power may be hiding."""
        fit, scan, lattice = finding.fit, finding.scan, finding.fit.lattice
        failures = sum(scan.distance(np.array(self._guessed)) > APART)
        if failures >= MOST_FAILED_GUESSES or scan.spare < 3 or fit.residual.std() < 1e-10 * self._magnitude:
            return None
        for verdict in finding.verdicts:
            rungs = self._on_probation(finding, verdict)
            if rungs and self._is_new_guess(finding.evidence[rungs[0]].frequency):
                return lattice.holding([*lattice.tones, *rungs])
        comb = seeds.dense_comb(scan)
        if comb and self._is_new_guess(comb):
            return self._with_cycles(lattice, [comb], min(8, len(self.record) // 8))
        if len(peaks.powers) and self._might_stand(finding, peaks):
            sparse = seeds.is_sparse(fit)
            frequency = self._best_comb(finding, peaks) if sparse else peaks.frequencies[0]
            if self._is_new_guess(frequency):
                found = [frequency, *peaks.mirror(0, lattice.frequencies)]
                return self._with_cycles(lattice, found, seeds.HARMONICS if sparse else 1)
        return self._slow_guess(finding)

    def _on_probation(self, finding: Finding, verdict: Verdict) -> list[Tone]:
        """In a short record a cycle's harmonics fill much of the spectrum, and inflate the noise."""
        lattice, evidence, ladder = finding.fit.lattice, finding.evidence, verdict.ladder
        whole = [tone for tone in ladder.tones if tone in evidence and len(tone) == 1 and not tone[0][1] % 1]
        if not whole or lattice.base(whole[0]).family == tides.FAMILY:
            return []
        held = set(lattice.tones)
        reached = max((place for place, tone in enumerate(whole, 1) if tone in held), default=0)
        if bool(reached) != verdict.accepted:
            return []
        room = int(0.6 * finding.scan.spare)
        rungs = whole[reached : reached + min(max(reached // 2, 4 if reached else 12), room)]
        crowded = lattice.base(whole[0]).frequency < 12
        if rungs and crowded and np.mean([evidence[tone].snr for tone in rungs]) > (1.7 if reached else 1.4):
            return rungs
        promising = not reached and (crowded or room < 24) and verdict.log_alarm < -2
        return [tone for group in verdict.groups for tone in group][:room] if promising else []

    def _might_stand(self, finding: Finding, peaks: seeds.Peaks) -> bool:
        """Whether the top peak would be significant against the noise that is left without it."""
        if seeds.is_sparse(finding.fit) and len(self.record) < 200 and not finding.fit.lattice.tones:
            return True
        share = min(2 * peaks.powers[0] / finding.fit.misfit, 0.99)
        gain = finding.scan.spare * (-math.log1p(-share) - math.log1p(share))
        return peaks.log_alarms[0] - gain < (-3 if finding.fit.lattice.tones else -1)

    def _slow_guess(self, finding: Finding) -> Lattice | None:
        fit, scan = finding.fit, finding.scan
        lattice, tones = fit.lattice, []
        for frequency in seeds.slow_peaks(scan):
            lattice, name = lattice.with_base(Base(frequency, free=True))
            tones.append(((name, 1),))
        evidence = self._weigh(fit, scan, lattice, tones) if tones else {}
        for tone in tones:
            if (
                tone in evidence
                and evidence[tone].surprise > 5
                and self._is_new_guess(evidence[tone].frequency)
            ):
                return lattice.holding([*lattice.tones, tone])
        return None

    def _is_new_guess(self, frequency: float) -> bool:
        if any(abs(frequency - other) < 0.3 for other in self._guessed):
            return False
        self._guessed.append(frequency)
        return True


def _spaced(tones: list[Tone], evidence: dict[Tone, Evidence], taken: list[float], gap: float) -> list[Tone]:
    """The tones that keep their distance from the taken frequencies and from earlier tones."""
    taken, kept = sorted([-np.inf, *taken, np.inf]), []
    for tone in tones:
        at = evidence[tone].frequency
        place = bisect(taken, at)
        if min(at - taken[place - 1], taken[place] - at) >= gap:
            insort(taken, at)
            kept.append(tone)
    return kept
