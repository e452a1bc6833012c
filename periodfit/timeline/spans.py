"""Stretches of time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from periodfit.core.arrays import Mask


class TimeSpan(NamedTuple):
    """Timestamps or numbers. Both ends are inclusive, and None is an open end."""

    start: Any
    end: Any


def overlapping(spans: Iterable[TimeSpan], starts: pd.Index, ends: pd.Index | None = None) -> Mask:
    """The rows that lie in a span. Rows with `ends`, which are exclusive, need only touch one."""
    found = np.zeros(len(starts), bool)
    for span in spans:
        rows = np.ones(len(starts), bool) if span.end is None else np.asarray(starts <= span.end)
        if span.start is not None:
            rows = rows & (starts >= span.start if ends is None else ends > span.start)
        found |= rows
    return found
