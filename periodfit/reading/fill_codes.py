"""The numbers that loggers write for "missing", such as -999, 99.0 or 32767."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Mask
from periodfit.timeline.timeline import Regressors

_CODE = re.compile(r"-9+(\.9+)?|99+(\.9+)?|-?3276[78]|65535|-?214748364[78]|.*e\+[23]\d")
_PLAUSIBLE = re.compile(r"-9(\.9+)?|999?(\.9+)?")
"""Codes that are also everyday prices, percentages and temperatures."""
_FEWEST = 8
"""The real values that it takes to show a range."""
_STRAYS = 0.001
_GAP = 0.25
"""An implausible code lies at least this share of the real values' range beyond them."""


def fill_codes(values: Floats) -> list[float]:
    """The codes at either extreme that an empty gap parts from the real values, however often they occur."""
    suspects, real = [], values
    while len(real) and (ends := {end for end in (float(real.min()), float(real.max())) if _spelling(end)}):
        suspects += sorted(ends)
        real = real[~np.isin(real, suspects)]
    if not suspects or len(real) < _FEWEST:
        return []
    low, high = np.quantile(real, [_STRAYS, 1 - _STRAYS])
    varied = len(pd.unique(real[:: len(real) // 10_000 + 1])) >= _FEWEST

    def is_code(number: float) -> bool:
        gap = max(low - number, number - high)
        if _PLAUSIBLE.fullmatch(_spelling(number)):
            return bool(varied and gap > high - low and (number < 0 or 2 * high < number))
        return bool(gap > _GAP * (high - low) or number < 0 <= low)

    return list(filter(is_code, suspects))


def codes_by_column(columns: Regressors) -> dict[str, list[float]]:
    every: dict[str, Any] = columns
    return {name: found for name, x in every.items() if x.dtype.kind == "f" and (found := fill_codes(x))}


def filled_rows(columns: Regressors, codes: Mapping[str, Sequence[float]]) -> Mask:
    rows = np.zeros(len(next(iter(columns.values()))), bool)
    for name in codes.keys() & columns.keys():
        rows |= np.isin(columns[name], codes[name])
    return rows


def _spelling(number: float) -> str:
    """The code as it was written, perhaps before a trip through single precision, or else ""."""
    found = _CODE.fullmatch(f"{number:.12g}") or _CODE.fullmatch(f"{number:.7g}")
    return found[0] if found else ""
