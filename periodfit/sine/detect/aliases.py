"""Sparse data fit several periods almost equally: refit the close aliases of a cycle, and rank them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.sine.detect import candidates
from periodfit.sine.detect.scan import Scan
from periodfit.sine.linear.lattice import Lattice
from periodfit.sine.linear.regression import Fit, regress, settle

CONTENDERS = 3
HOPELESS = 25.0
"""An alias whose comb trails by this much log likelihood is not refitted."""


class Rival(NamedTuple):
    lattice: Lattice
    """With the cycle's base at the alias."""
    log_odds: float
    """Of the alias against the cycle as fitted."""


def best_rival(fit: Fit, name: str) -> Rival | None:
    lattice, record = fit.lattice, fit.system.record
    members = np.array([tone.base == name and tone.is_harmonic for tone in lattice.tones])
    if not members.any():
        return None
    strongest = np.argmax(np.abs(fit.amplitudes) * members)
    frequency, order = lattice.frequencies[strongest], lattice.tones[strongest].order
    alone = fit.with_residual(fit.system.basis.synthesise(fit.amplitudes * members))
    peaks, powers = Scan(alone).peaks(max(record.lowest, 1), record.highest, candidates.PEAKS)
    own = np.abs(peaks[:, None] - lattice.frequencies).min(axis=1) < 1
    others = peaks[~own & (powers > 0.6 * powers.max(initial=0))]
    if not len(others):
        return None
    found, scores = candidates.best_combs(fit, alone.residual, np.r_[frequency, others])
    rivals, is_own = [], np.abs(found - frequency) <= 0.5
    contending = ~is_own & (scores > scores[0] - HOPELESS)
    for alias, score in list(zip(found[contending], scores[contending], strict=True))[:CONTENDERS]:
        steps = np.array([(alias - frequency) / order * (base == name) for base in lattice.free])
        trial = settle(regress(record, fit.values, lattice.moved(steps), fit.system.noise))
        if members.sum() < 2 * candidates.HARMONICS:
            # A fit with few harmonics is blind to the sharp features that tell an alias.
            log_odds = score - scores[is_own].max()
        else:
            prior = record.search_trials(frequency) / record.search_trials(alias)
            spare = (len(record) - len(fit.unknowns)) / 2
            log_odds = spare * np.log(fit.misfit / trial.misfit) + np.log(prior)
        rivals.append(Rival(trial.lattice, float(log_odds)))
    return max(rivals, key=lambda rival: rival.log_odds, default=None)
