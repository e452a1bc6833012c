"""The search: scan the residual, switch on what is significant, refit, drop what no longer is, repeat."""

from __future__ import annotations

from collections import Counter

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.protocol import Progress
from periodfit.sine.detect import tides
from periodfit.sine.detect.candidates import is_sparse
from periodfit.sine.detect.evidence import APART
from periodfit.sine.detect.families import Catalogue
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.phase_drift import loosened
from periodfit.sine.detect.selection import supported
from periodfit.sine.detect.trial_fits import first_guess, next_guess
from periodfit.sine.detect.tying import Locks
from periodfit.sine.linear.lattice import Lattice, Tone
from periodfit.sine.linear.noise import Noise, fit_noise
from periodfit.sine.linear.record import Record
from periodfit.sine.linear.regression import Fit, regress, settle

MOST_ROUNDS = 40
MOST_TONES = 700


class Search:
    """Proposals are liberal, since unfitted lines inflate the noise. Only a refit confirms one."""

    def __init__(self, record: Record, values: Floats, errors: Floats | None, magnitude: float) -> None:
        self._record, self._errors, self._magnitude = record, errors, magnitude
        self._catalogue = Catalogue(record, values)
        # What was tried at each frequency, so that the search cannot go in circles.
        self._attempts: Counter[int] = Counter()
        self._released: set[int] = set()
        self._guessed: list[tuple[float, int]] = []
        self._tides_tried = False
        self._locks = Locks()

    def run(self, values: Floats, progress: Progress, previous: Fit | None = None) -> Finding:
        self._attempts.clear()
        self._guessed.clear()
        lattice = previous.lattice if previous else self._catalogue.start()
        progress(0.0, f"{len(lattice.tones)} lines")
        finding = self._found(values, lattice, previous)
        for rounds in range(1, MOST_ROUNDS):
            if (revised := self._revised(finding)) is None:
                break
            progress(0.8 * (1 - 0.8**rounds), f"{len(revised.tones)} lines")
            refitted = self._found(values, revised, finding.fit)
            if not self._locks.refute(finding, refitted):
                finding = refitted
        return finding

    def _found(self, values: Floats, lattice: Lattice, previous: Fit | None) -> Finding:
        return Finding(self._refit(values, lattice.tidied(), previous), self._catalogue, self._magnitude)

    def _refit(self, values: Floats, lattice: Lattice, previous: Fit | None) -> Fit:
        record = self._record
        noise = previous.system.noise if previous else Noise(record.gaps, 1.0)
        probes = np.geomspace(1, max(record.highest, 2), 6)
        # Each pass weakens the priors' pull as the noise falls, which a clean signal needs several times.
        for _ in range(6):
            fit = settle(regress(record, values, lattice, noise, previous))
            refitted = fit_noise(
                record.t, record.gaps, fit.residual, self._errors, noise if previous else None
            )
            if (
                previous
                and np.abs(np.log(refitted.information(probes) / noise.information(probes))).max() < 0.4
            ):
                break
            lattice, noise, previous = fit.lattice, refitted, fit
        return fit

    def _revised(self, finding: Finding) -> Lattice | None:
        """The next lattice to fit, by the first kind of change that applies, or None when none does."""
        return (
            self._into_tides(finding)
            or first_guess(finding, self._guessed)
            or self._locks.propose(finding)
            or _shortened(finding)
            or self._grown(finding)
            or _pruned(finding)
            or self._out_of_tides(finding)
            or loosened(finding, self._released)
            or next_guess(finding, self._guessed)
            or next((rival.lattice for rival in finding.rivals.values() if rival.log_odds > 0.1), None)
        )

    def _into_tides(self, finding: Finding) -> Lattice | None:
        """A fresh start with the constituents, once a strong peak lies at one of the moon's."""
        days, peaks = self._record.days or 0.0, finding.peaks
        if self._tides_tried or days < 7:
            return None
        lunar = np.array([tides.frequency(tides.MAIN[name], days) for name in tides.LUNAR])
        near = [k for k in peaks.significant()[:4] if np.abs(peaks.frequencies[k] - lunar).min() < 0.25]
        if not any(peaks.amplitudes[k] > 0.1 and k in peaks.independent(peaks.significant()) for k in near):
            return None
        self._tides_tried = True
        return self._restart(tidal=True)

    def _out_of_tides(self, finding: Finding) -> Lattice | None:
        """A fresh start without them, if the fit does not bear the moon out."""
        lunar = (((name, 1),) for name in tides.LUNAR)
        if not self._catalogue.tidal or any(
            t in finding.kept and finding.evidence[t].snr > 15 for t in lunar
        ):
            return None
        return self._restart(tidal=False)

    def _restart(self, tidal: bool) -> Lattice:
        self._attempts.clear()
        self._catalogue.set_tidal(tidal)
        return self._catalogue.start()

    def _grown(self, finding: Finding) -> Lattice | None:
        """With the rungs that the residual calls for or, where they are stronger, its free peaks."""
        lattice, evidence, peaks = finding.lattice, finding.evidence, finding.peaks
        room = min(MOST_TONES, int(0.45 * len(self._record))) - len(lattice.tones)
        if room <= 0 or finding.exhausted:
            return None
        rungs = self._new_rungs(finding)[:room]
        strongest = max((evidence[tone].power for tone in rungs), default=0.0)
        free = [
            k
            for k in peaks.significant()
            if not self._attempts[round(peaks.frequencies[k])]
            and peaks.powers[k] > 1.25 * strongest
            and peaks.amplitudes[k] > 1e-11 * self._magnitude
        ]
        if free:
            if is_sparse(finding.fit):
                found = [peaks.best_comb(finding.fit)]
            else:
                found = peaks.frequencies[peaks.independent(free)][:room].tolist()
                found += peaks.mirror(free[0], lattice.frequencies)
            self._attempts.update({round(frequency) for frequency in (*found, peaks.frequencies[free[0]])})
            return lattice.with_cycles(self._record, found)
        # A few faint rungs would change nothing else, and are not worth a round.
        snr = [evidence[tone].snr for tone in rungs]
        if not rungs or (finding.held and max(snr) < 6 and sum(snr) < min(30, 0.03 * len(self._record))):
            return None
        self._attempts.update(round(evidence[tone].frequency) for tone in rungs)
        staying = [tone for tone in lattice.tones if evidence[tone].snr > 0.5 or tone in finding.kept]
        return lattice.holding([*staying, *rungs])

    def _new_rungs(self, finding: Finding) -> list[Tone]:
        evidence, held, peaks = finding.evidence, finding.held, finding.peaks
        climbing = [v for v in finding.verdicts if v.accepted or not held.isdisjoint(v.ladder.tones)]
        # Of two ladders that reach one frequency, the one already being climbed has it.
        climbing.sort(key=lambda verdict: held.isdisjoint(verdict.ladder.tones))
        rungs = [
            tone for verdict in climbing for tone in supported(verdict, evidence, held) if tone not in held
        ]
        rungs = [tone for tone in rungs if self._attempts[round(evidence[tone].frequency)] < 2]
        if not rungs:
            return []
        at, power = np.array([evidence[tone][:2] for tone in rungs]).T
        tall = peaks.significant()
        # A rung on the flank of a taller peak is that peak's leak.
        leak = (
            (np.abs(at[:, None] - peaks.frequencies[tall]) < 1) & (peaks.powers[tall] > 1.5 * power[:, None])
        ).any(1)
        if self._record.filled < 0.6:
            # Off a full grid a strong line leaks everywhere, so faint rungs wait until it is fitted.
            leak |= power < 0.1 * power.max() - 3
        return finding.spaced([tone for tone, out in zip(rungs, leak, strict=True) if not out], APART)


def _shortened(finding: Finding) -> Lattice | None:
    """Without the failed tones, if a cycle's period is shorter for it: its whole ladder depends on that."""
    kept = finding.lattice.holding(finding.kept)
    return None if kept.tidied() is kept else kept


def _pruned(finding: Finding) -> Lattice | None:
    """Without the failed tones, if that matters to the rest: faint rungs can go at the end."""
    kept, failed = finding.lattice.holding(finding.kept), finding.held - set(finding.kept)
    weighty = sum(finding.evidence[tone].power for tone in failed) > 0.05 * finding.fit.misfit
    return kept if failed and (weighty or kept.free != finding.lattice.free) else None
