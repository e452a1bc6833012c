"""Which abnormal rows belong together."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask

PAUSE = 2
"""The normal rows that never end an incident."""


def incident_numbers(abnormal: Mask, errors: Floats) -> Ints:
    """Return a number for each row, which is that of the latest incident.

    An incident lasts until a row has come back past its forecast, since an outage hardly shows at night.
    """
    rows = np.flatnonzero(abnormal)
    high, low = (np.diff(np.cumsum((side * errors > 0) & ~abnormal)[rows]) > 0 for side in (1, -1))
    is_over = (np.diff(rows) > PAUSE + 1) & np.where(errors[rows[:-1]] > 0, low, high)
    return np.searchsorted(rows[1:][is_over], np.arange(len(abnormal)), "right")
