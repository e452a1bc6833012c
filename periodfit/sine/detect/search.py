"""Iterative prewhitening: scan the residual, switch on what is significant, refit, drop what no longer is.

Proposals are liberal, since unfitted lines inflate the noise. Only a refit confirms one. A round costs a
periodogram, O(n log n), and a few regressions; most series take under ten.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.protocol import Progress
from periodfit.sine.detect import proposals, trial_fits, tying
from periodfit.sine.detect.candidates import is_sparse, with_best_shape
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.state import Proposal, State
from periodfit.sine.linear.lattice import Lattice
from periodfit.sine.linear.noise import Noise, fit_noise
from periodfit.sine.linear.record import Record
from periodfit.sine.linear.regression import Fit, regress, settle

MOST_ROUNDS = 40
FEW_ROWS = 200
MOST_NOISE_FITS = 6
"""Each weakens the priors' pull as the noise falls, which a clean signal needs several times."""
SAME_NOISE = 0.4
"""The change in the log of the noise's spectrum that is too small to move the amplitudes."""

PROPOSERS: tuple[Callable[[Finding, State], Proposal | None], ...] = (
    proposals.into_tides,
    tying.tie,
    proposals.shorten,
    proposals.grow,
    proposals.prune,
    proposals.out_of_tides,
    tying.untie,
    trial_fits.next_trial,
    proposals.better_alias,
)
"""Each round takes the first that has something to propose."""


class Outcome(NamedTuple):
    finding: Finding
    state: State
    converged: bool
    """False if there was still something to propose after `MOST_ROUNDS`."""


@dataclass(frozen=True)
class Problem:
    record: Record
    values: Floats
    errors: Floats | None
    magnitude: float
    """The size of the values over their spread, which sets the rounding error."""


def search(
    problem: Problem,
    state: State,
    progress: Progress,
    lattice: Lattice | None = None,
    previous: Fit | None = None,
) -> Outcome:
    """From a lattice if one is given, and from an earlier fit if the values have changed a little since."""
    state = replace(state, attempts=Counter(), trial_fits=())
    first = Proposal(lattice, state) if lattice else _start(problem, state)
    progress(0.0, f"{len(first.lattice.tones)} lines")
    finding, state = _examine(problem, first, previous), first.state
    for rounds in range(1, MOST_ROUNDS):
        proposal = next(filter(None, (propose(finding, state) for propose in PROPOSERS)), None)
        if proposal is None:
            return Outcome(finding, state, converged=True)
        progress(0.8 * (1 - 0.8**rounds), f"{len(proposal.lattice.tones)} lines")
        refitted = _examine(problem, proposal, finding.fit)
        if proposal.ties and tying.is_spoilt(finding, refitted):
            state = tying.refuted(proposal)
        else:
            finding, state = refitted, proposal.state
    return Outcome(finding, state, converged=False)


def _start(problem: Problem, state: State) -> Proposal:
    """A few sparse rows are first tried as one shape. Their peaks are aliases, often of a known clock."""
    record, lattice = problem.record, state.catalogue.start()
    if lattice.tones or len(record) > FEW_ROWS or not is_sparse(record):
        return Proposal(lattice, state)
    shaped = with_best_shape(record, lattice, problem.values, problem.errors)
    if shaped is None:
        return Proposal(lattice, state)
    return Proposal(shaped, replace(state, trial_fits=((shaped.frequencies[0], len(shaped.tones)),)))


def _examine(problem: Problem, proposal: Proposal, previous: Fit | None) -> Finding:
    fit = _refit(problem, proposal.lattice.tidied(), None if proposal.afresh else previous)
    return Finding(fit, proposal.state.catalogue, problem.magnitude)


def _refit(problem: Problem, lattice: Lattice, previous: Fit | None) -> Fit:
    """The tones and the noise in turn, until the noise stands still."""
    record = problem.record
    noise = previous.system.noise if previous else Noise(record.gaps, 1.0)
    probes = np.geomspace(1, max(record.highest, 2), 6)
    for _ in range(MOST_NOISE_FITS):
        fit = settle(regress(record, problem.values, lattice, noise, previous))
        refitted = fit_noise(record.t, record.gaps, fit.residual, problem.errors, noise if previous else None)
        change = np.log(refitted.information(probes) / noise.information(probes))
        if previous and np.abs(change).max() < SAME_NOISE:
            break
        lattice, noise, previous = fit.lattice, refitted, fit
    return fit
