"""Sparse data fit several periods almost equally: the posterior odds of a cycle's aliases against it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.detect.shapes import HARMONICS, best_shapes
from periodfit.sine.linear.lattice import Lattice
from periodfit.sine.linear.regression import Fit, regress, settle

REFITS = 3
SHARP = 0.05
"""The share of a cycle's power past the shapes' last harmonic from which its aliases are refitted in full."""
LIKE = 0.4
"""Of a cycle's amplitude. Weaker ones count as noise, since they may only patch up a wrong alias."""
TRUSTED = 8.0
"""Log odds past about this much grow only as their logarithm: real cycles change in ways no model has."""


class Rival(NamedTuple):
    lattice: Lattice
    """With the cycle at its best alias."""
    frequency: float
    log_odds: float
    """Of that alias against the cycle as fitted."""
    total_odds: float
    """Of all its aliases."""


def best_rival(fit: Fit, name: str) -> Rival | None:
    lattice, record = fit.lattice, fit.system.record
    members = np.array([tone.base == name and tone.is_harmonic for tone in lattice.tones])
    if not members.any():
        return None
    powers = np.abs(fit.amplitudes) ** 2 * members
    frequency, order = lattice.frequencies[powers.argmax()], lattice.tones[powers.argmax()].order
    shapes = best_shapes(
        record, _alone(fit, members), fit.system.noise.errors, including=[frequency, frequency / order]
    )
    own = min(np.abs(shapes.frequencies - at).argmin() for at in (frequency, frequency / order))
    aliases = np.flatnonzero(np.abs(shapes.frequencies[:, None] - lattice.frequencies).min(axis=1) > 0.6)
    aliases = aliases[aliases != own]
    if not len(aliases):
        return None
    if powers[lattice.frequencies > (HARMONICS + 0.5) * frequency].sum() > SHARP * powers.sum():
        steps = (shapes.frequencies[aliases[:REFITS]] - frequency) / order
        trials = [_refitted(fit, name, step) for step in steps]
        log_odds = (
            np.log([fit.misfit / trial.misfit for trial in trials]) * (len(record) - len(fit.unknowns)) / 2
        )
        moved = trials[log_odds.argmax()].lattice
        return _rival(moved, moved.bases[name].frequency, log_odds)
    others = lattice.holding(tone for tone in lattice.tones if name not in tone.terms)
    # Scatter past the stated errors is a second mode or a changing shape, whose rows are not independent.
    log_odds = (shapes.log_evidence[aliases] - shapes.log_evidence[own]) / (1 + shapes.misfits[own])
    alias = float(shapes.frequencies[aliases[0]])
    return _rival(others.with_cycles(record, [alias], int(shapes.harmonics[aliases[0]])), alias, log_odds)


def _alone(fit: Fit, members: Mask) -> Floats:
    """The values less the other strong cycles and the red part of the noise."""
    noise = fit.system.noise
    sizes = np.abs(fit.amplitudes)
    bases = {
        tone.base
        for tone, size in zip(fit.lattice.tones, sizes, strict=True)
        if size > LIKE * sizes[members].max()
    }
    others = ~members & [tone.base in bases for tone in fit.lattice.tones]
    values = fit.values - fit.system.basis.synthesise(fit.amplitudes * others)
    if not noise.red:
        return values
    return values - fit.residual + fit.weighted * noise.white * (1.0 if noise.shape is None else noise.shape)


def _refitted(fit: Fit, name: str, step: float) -> Fit:
    moved = fit.lattice.moved(np.array([step * (base == name) for base in fit.lattice.free]))
    return settle(regress(fit.system.record, fit.values, moved, fit.system.noise))


def _rival(lattice: Lattice, frequency: float, log_odds: Floats) -> Rival:
    tempered = np.sign(log_odds) * TRUSTED * np.log1p(np.abs(log_odds) / TRUSTED)
    return Rival(lattice, frequency, float(tempered.max()), float(np.exp(tempered).sum()))
