"""Frequency tying: a free cycle that coincides with a tone of another family becomes that tone.

The Bayes factor sets a Gaussian about the tone, as wide as the cycle's frequency error, against the search's
even prior. While other lines are unfitted a wrong tie looks as good as a right one, so a refit may refute it.
"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.sine.detect.families import CLOCKS
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.state import Proposal, State, Tie
from periodfit.sine.detect.uncertainty import base_errors
from periodfit.sine.linear.cycles import TIDE
from periodfit.sine.linear.lattice import Lattice, Tone, cycle_base
from periodfit.sine.linear.record import FEWEST_REPEATS

REJECTED = 2.9
"""The standard errors by which a rhythm must be off the day to keep its own period."""
DAILY_WOBBLE = 0.025
"""Cycles per record by which a real day's phase may drift."""
SPOILT = 0.05
"""The log likelihood per row that a true tie never costs, however ill the noise is modelled."""
DRIFT_SHARE, DRIFT_ROWS = 0.1, 12
"""The share of the residual, and the rows' worth, from which a tone is cut loose. It may be tied again."""


def tie(finding: Finding, state: State) -> Proposal | None:
    lattice, errors = finding.lattice, base_errors(finding)
    if not errors:
        return None
    vacancies, gone, ties = _Vacancies.of(finding), set[str](), list[Tie]()
    for name in sorted(lattice.holding(finding.kept).free, key=lambda name: -lattice.bases[name].frequency):
        frequency = lattice.bases[name].frequency
        if not (base := cycle_base(finding.record, frequency)).free:
            lattice = Lattice(lattice.bases | {name: base}, lattice.tones)
            gone.add(name)
            continue
        odds = {
            tone: log_odds
            for tone, log_odds in vacancies.near(finding, name, errors).items()
            if (round(frequency), tone) not in state.refuted and gone.isdisjoint(tone.terms)
        }
        if odds and not (state.ties_singly and ties):
            target = max(odds, key=lambda tone: odds[tone])
            lattice = lattice.substituted(name, target)
            ties.append((round(frequency), target))
            gone.add(name)
    return Proposal(lattice.tidied(), state, tuple(ties)) if gone else None


def untie(finding: Finding, state: State) -> Proposal | None:
    """With each tone as a cycle of its own that is off its frequency, and so leaves t · sin(2πft + φ)."""
    fit, lattice, untied = finding.fit, finding.lattice, state.untied
    t, uses = finding.record.t - finding.record.t.mean(), lattice.multiples != 0
    pulls = (fit.system.basis.sums(fit.residual * t) * np.exp(-1j * np.angle(fit.amplitudes))).imag
    shares = 2 * pulls**2 / (t @ t) / (fit.residual @ fit.residual + TINY)
    is_trained = (uses & (uses.sum(axis=0) == 1)).any(axis=1)
    is_off = (shares > max(DRIFT_SHARE, DRIFT_ROWS / len(t))) & ~is_trained & (not finding.exhausted)
    for tone in compress(finding.lattice.tones, is_off):
        base, frequency = lattice.base(tone), lattice.frequency(tone)
        is_held = tone in finding.catalogue.required or base.name == TIDE or base.error > 0
        if not is_held and round(4 * frequency) not in untied:
            untied |= {round(4 * frequency)}
            clock = "elapsed" if base.clock == "months" else base.clock
            lattice, name = lattice.with_base(cycle_base(finding.record, frequency, clock))
            lattice = lattice.holding(Tone(name) if other == tone else other for other in lattice.tones)
    return None if lattice is finding.lattice else Proposal(lattice, replace(state, untied=untied))


def refuted(proposal: Proposal) -> State:
    """The state once its ties have spoilt the fit. If there were several, each is tried alone next."""
    state, ties = proposal.state, proposal.ties
    return replace(state, refuted=state.refuted.union(ties if len(ties) == 1 else ()), ties_singly=True)


class _Vacancies(NamedTuple):
    """The empty tones that a free cycle may be."""

    tones: list[Tone]
    ranks: dict[Tone, int]
    frequencies: Floats

    @classmethod
    def of(cls, finding: Finding) -> _Vacancies:
        ranks: dict[Tone, int] = {}
        for verdict in finding.verdicts:
            tones = verdict.family.tones
            if tones and not verdict.accepted:
                # The harmonics of a period that has not come round twice cannot stand without it.
                tones = tones[: 8 if finding.lattice.base(tones[0]).frequency >= FEWEST_REPEATS else 1]
            # A tone is less likely in a family that was not accepted, or far above the last one reached.
            reach = len(tones) if verdict.accepted else 0
            if verdict.accepted and verdict.family.trained:
                reach = 2 * max((k for k, tone in enumerate(tones, 1) if tone in finding.held), default=0) + 2
            ranks |= {tone: rank * (1 if rank <= reach else 4) for rank, tone in enumerate(tones, 1)}
        tones = [tone for tone in ranks if tone not in finding.held]
        return cls(tones, ranks, finding.lattice.frequencies_of(tones))

    def near(self, finding: Finding, name: str, errors: dict[str, float]) -> dict[Tone, float]:
        """Those that this cycle more probably is than not, with the log odds."""
        frequency, odds = finding.lattice.bases[name].frequency, {}
        offsets, trials = np.abs(self.frequencies - frequency), finding.record.search_trials(frequency)
        # The prior chance of being some other cycle's tone is shared among those cycles.
        trials = trials / max(1, len(errors) - 2)
        # A cycle with harmonics of its own is no side band or folded tone of another.
        has_harmonics = sum(tone.base == name for tone in finding.kept) > 2
        for index in np.flatnonzero(offsets < max(0.6, min(3 * errors[name], frequency / 20))):
            tone = self.tones[index]
            if name not in tone.terms and not (has_harmonics and not tone.is_harmonic):
                error = (
                    math.hypot(errors[name], *(errors.get(term, 0) * k for term, k in tone.terms.items()))
                    + 1e-13
                )
                odds[tone] = _log_odds(tone, self.ranks[tone], offsets[index], error, trials)
        return {tone: log_odds for tone, log_odds in odds.items() if log_odds > 0}


def is_spoilt(before: Finding, after: Finding) -> bool:
    """Whether the likelihood fell by more than any prior makes good, or the cycles no longer stand."""

    def standing(finding: Finding) -> float:
        kept = set(finding.kept)
        return float(np.abs(finding.fit.amplitudes) ** 2 @ [tone in kept for tone in finding.lattice.tones])

    old, new = (fit.system.noise.cost_and_scale(fit.residual)[0] for fit in (before.fit, after.fit))
    is_worse = new - old > max(12, SPOILT * len(after.fit.residual)) and not after.exhausted
    return is_worse or standing(after) < standing(before) / 2


def _log_odds(tone: Tone, rank: int, offset: float, error: float, trials: Floats) -> float:
    """That a cycle is this tone, rather than one of its own that fell so near."""
    if tone == Tone("daily"):
        # Body clocks run near the day by nature, so being near it is no coincidence.
        return (REJECTED**2 - (offset / max(error, min(4 * error, DAILY_WOBBLE))) ** 2) / 2
    if tone.base in CLOCKS.keys() - {"monthly"} and tone.order <= 4:
        # Real days and years drift a little in phase, which a frequency error does not allow for.
        error = max(error, min(4 * error, 0.03))
    return math.log(trials / (4 * rank**1.5 * 2.5 * error)) - (offset / error) ** 2 / 2
