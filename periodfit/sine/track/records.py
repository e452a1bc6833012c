"""How members' records are put to the gates: on scales that neither the unit nor a wild value can upset."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats

LEAD_RATIO = 2**0.5
"""Between the leads at which the members are weighed. Weights are interpolated in between."""
KNOTS = np.unique(np.rint(LEAD_RATIO ** np.arange(80)))
HOPELESS = 100
"""A member whose every loss is this many times the best ones' gets no weight, so exact signals stay exact."""


def relative_losses(losses: Floats, typical: Floats) -> Floats:
    """The log of their ratio, magnified near 0, where a few percent tell a better member from a worse."""
    logs = np.log(np.maximum(losses, 1e-16) / np.maximum(typical, 1e-16)).clip(-3, 5)
    return np.arcsinh(15 * logs) / 3 + logs / 2


def log_ratios(sizes: Floats | float, unit: Floats | float) -> Floats:
    return np.log(np.clip(sizes / unit, 1e-3, 1e3)) / 2
