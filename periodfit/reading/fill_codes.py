"""The numbers that loggers write for "missing", such as -999, 99.0 or 32767."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import DataError
from periodfit.timeline.timeline import Regressors

_CODE = re.compile(r"-9+(\.9+)?|99+(\.9+)?|-?3276[78]|65535|-?214748364[78]|.*e\+[23]\d")
_HUGE, _HUGE_GAP = 1e20, 1e6
"""Any number from this size on is a code, if it is so many times the real values."""
_MOST_CODES = 4
"""At each extreme."""
_FEW_STAYS, _MOST_RISE = 3, 10
"""A plausible code that is reached no more often, by no larger a factor, may be a price's new level."""
_PLAUSIBLE = re.compile(r"-9(\.9+)?|999?(\.9+)?")
"""Codes that are also everyday prices, percentages and temperatures."""
_FEWEST = 8
"""The real values that it takes to show a range."""
_STRAYS = 0.001
_GAP = 0.25
"""An implausible code lies at least this share of the real values' range beyond them."""


def fill_codes(values: Floats) -> list[float]:
    """The codes at either extreme that an empty gap parts from the real values, however often they occur."""
    suspects: list[float] = []
    real = values
    while (
        len(real)
        and len(suspects) < 2 * _MOST_CODES
        and (ends := {end for end in (float(real.min()), float(real.max())) if _spelling(end)})
    ):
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
        if abs(number) >= _HUGE:
            return bool(abs(number) > _HUGE_GAP * max(high, -low))
        return bool(gap > _GAP * (high - low) or number < 0 <= low)

    codes = list(filter(is_code, suspects))
    for code in (code for code in codes if _PLAUSIBLE.fullmatch(_spelling(code))):
        rows = values == code
        stays = np.count_nonzero(rows & ~np.r_[False, rows[:-1]])
        lasts = rows.sum() > _FEW_STAYS * stays or rows[-1]
        if stays <= _FEW_STAYS and lasts and abs(code) < _MOST_RISE * max(high, -low):
            raise DataError(
                f"{code:g} could be a value or a fill code: give --missing {code:g} or --missing none"
            )
    return codes


def codes_by_column(columns: Regressors, stated: Sequence[object]) -> dict[str, list[float]]:
    """Return the numbers of --missing for each numeric column, or else the codes that it shows."""
    every: dict[str, Any] = columns
    numeric = {name: column for name, column in every.items() if column.dtype.kind == "f"}
    if not stated:
        return {name: codes for name, column in numeric.items() if (codes := fill_codes(column))}
    numbers = pd.to_numeric(pd.Series(list(map(str, stated))), errors="coerce")
    return dict.fromkeys(numeric, numbers.dropna().astype(float).tolist())


def filled_rows(columns: Regressors, codes: Mapping[str, Sequence[float]]) -> Mask:
    rows = np.zeros(len(next(iter(columns.values()))), bool)
    for name in codes.keys() & columns.keys():
        rows |= np.isin(columns[name], codes[name])
    return rows


def _spelling(number: float) -> str:
    """The code as it was written, perhaps before a trip through single precision, or else ""."""
    found = _CODE.fullmatch(f"{number:.12g}") or _CODE.fullmatch(f"{number:.7g}")
    return found[0] if found else ""
