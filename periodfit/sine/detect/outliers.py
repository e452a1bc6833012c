"""Rows that a fit cannot explain, told apart from spikes that recur every cycle."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.detect import robust, tides
from periodfit.sine.linear.regression import Fit


def outliers(fit: Fit, deviations: Floats, scale: Floats, exempt: Mask) -> Mask:
    """Rows far from the model, unless the rows at the same phase of some cycle are far too."""
    wild = robust.abrupt((np.abs(deviations) > robust.GROSS * scale) & ~exempt, deviations)
    side = np.sign(deviations) * (np.abs(deviations) > robust.GROSS / 2 * scale) if wild.any() else deviations
    lattice, record = fit.lattice, fit.system.record
    for name in dict.fromkeys(tone.base for tone in lattice.tones[:200]):
        base = lattice.bases[name]
        if base.name == tides.TIDE or not wild.any():
            continue
        turns = np.round(base.frequency * record.clock(base.clock).t + 0.1234, 6)
        order = np.argsort(turns % 1, kind="stable")
        places = np.flatnonzero(wild[order])
        rows, near = order[places], order[(places[:, None] + np.array([-2, -1, 1, 2])) % len(order)]
        agree = (side[near] == side[rows, None]) & (np.abs(turns[near] - turns[rows, None]) > 0.5)
        wild[rows[agree.sum(axis=1) >= (2 if base.frequency < 8 or wild.mean() < 0.03 else 3)]] = False
    return wild
