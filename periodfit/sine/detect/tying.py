"""Tie a free cycle to the lattice where it coincides with a rung, unless the refit refutes it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.detect.families import CLOCKS
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.uncertainty import base_errors
from periodfit.sine.linear.lattice import Lattice, Tone, cycle_base
from periodfit.sine.linear.record import FEWEST_REPEATS

SPOILT = 0.05
"""The log likelihood per row that a true lock never costs, however ill the noise is modelled."""
Lock = tuple[int, Tone]
"""A free cycle, by its rounded frequency, and the rung that it is tied to."""


class Locks:
    """Remembers the ties that were refuted. While other lines are unfitted, a wrong one looks as good."""

    def __init__(self) -> None:
        self._refuted: set[Lock] = set()
        self._pending: list[Lock] = []
        self._singly = False

    def propose(self, finding: Finding) -> Lattice | None:
        lattice, record, errors = finding.lattice, finding.scan.record, base_errors(finding)
        if not errors:
            return None
        rungs, gone = _Rungs.of(finding), set[str]()
        for name in sorted(
            lattice.holding(finding.kept).free, key=lambda name: -lattice.bases[name].frequency
        ):
            frequency = lattice.bases[name].frequency
            if not (base := cycle_base(record, frequency)).free:
                lattice = Lattice(lattice.bases | {name: base}, lattice.tones)
                gone.add(name)
                continue
            odds = {
                tone: log_odds
                for tone, log_odds in rungs.near(finding, name, errors).items()
                if (round(frequency), tone) not in self._refuted and gone.isdisjoint(dict(tone))
            }
            if odds and not (self._singly and self._pending):
                target = max(odds, key=lambda tone: odds[tone])
                lattice = lattice.substituted(name, target)
                self._pending.append((round(frequency), target))
                gone.add(name)
        return lattice.tidied() if gone else None

    def refute(self, before: Finding, after: Finding) -> bool:
        """Whether the ties just proposed spoilt the fit. If there were several, each is tried alone next."""
        pending, self._pending = self._pending, []
        if not pending or not _is_spoilt(before, after):
            return False
        if len(pending) == 1:
            self._refuted.update(pending)
        self._singly = True
        return True


class _Rungs(NamedTuple):
    """The empty rungs that a free cycle may be."""

    tones: list[Tone]
    ranks: dict[Tone, int]
    frequencies: Floats

    @classmethod
    def of(cls, finding: Finding) -> _Rungs:
        ranks: dict[Tone, int] = {}
        for verdict in finding.verdicts:
            rungs = verdict.ladder.tones
            if rungs and not verdict.accepted:
                # The harmonics of a period that has not come round twice cannot stand without it.
                rungs = rungs[: 8 if finding.lattice.base(rungs[0]).frequency >= FEWEST_REPEATS else 1]
            # A rung is less likely on a ladder that nobody climbs, or far above the last one reached.
            reach = len(rungs) if verdict.accepted else 0
            if verdict.accepted and verdict.ladder.trained:
                reach = 2 * max((k for k, tone in enumerate(rungs, 1) if tone in finding.held), default=0) + 2
            ranks |= {tone: rank * (1 if rank <= reach else 4) for rank, tone in enumerate(rungs, 1)}
        tones = [tone for tone in ranks if tone not in finding.held]
        return cls(tones, ranks, finding.lattice.frequencies_of(tones))

    def near(self, finding: Finding, name: str, errors: dict[str, float]) -> dict[Tone, float]:
        """Those that this cycle more probably is than not, with the log odds."""
        frequency, odds = finding.lattice.bases[name].frequency, {}
        offsets, trials = np.abs(self.frequencies - frequency), finding.scan.record.search_trials(frequency)
        # A cycle with harmonics of its own is no side band or folded rung of another.
        is_family = sum(tone[0][0] == name for tone in finding.kept) > 2
        for index in np.flatnonzero(offsets < max(0.6, min(3 * errors[name], frequency / 20))):
            tone = self.tones[index]
            if name not in dict(tone) and not (is_family and len(tone) > 1):
                spread = math.hypot(errors[name], *(errors.get(term, 0) * k for term, k in tone)) + 1e-13
                odds[tone] = _log_odds(tone, self.ranks[tone], offsets[index], spread, trials)
        return {tone: log_odds for tone, log_odds in odds.items() if log_odds > 0}


def _is_spoilt(before: Finding, after: Finding) -> bool:
    """Whether the likelihood fell by more than any prior makes good, or the cycles no longer stand."""

    def standing(finding: Finding) -> float:
        kept = set(finding.kept)
        return float(np.abs(finding.fit.amplitudes) ** 2 @ [tone in kept for tone in finding.lattice.tones])

    old, new = (fit.system.noise.cost_and_scale(fit.residual)[0] for fit in (before.fit, after.fit))
    is_worse = new - old > max(12, SPOILT * len(after.fit.residual)) and not after.exhausted
    return is_worse or standing(after) < standing(before) / 2


def _log_odds(tone: Tone, rank: int, offset: float, spread: float, trials: Floats) -> float:
    """That a cycle is this rung, rather than one of its own that fell so near."""
    if tone[0][0] in CLOCKS.keys() - {"monthly"} and tone[0][1] <= 4:
        # Real days and years drift a little in phase, which a frequency error does not allow for.
        spread = max(spread, min(4 * spread, 0.03))
    return math.log(trials / (4 * rank**1.5 * 2.5 * spread)) - (offset / spread) ** 2 / 2
