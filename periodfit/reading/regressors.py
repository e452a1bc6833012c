"""A regressor's column, as numbers or as the names of a category."""

from __future__ import annotations

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Mask, Texts
from periodfit.reading.numbers import is_missing
from periodfit.reading.sheet import Sheet

_MOST_CODES = 12
"""More distinct numbers than this are measurements, and a word among them is a fault."""


def is_category(sheet: Sheet, column: int) -> bool:
    """Whether the column holds names, though some may be figures as in 0, a, b, c."""
    numbers = sheet.numbers(column)
    unread = np.isnan(numbers)
    if not unread.any():
        return False
    codes = len(pd.unique(numbers[~unread]))
    if codes > _MOST_CODES and sheet.columns[column].dtype.kind in "iuf":
        return False
    counts = sheet.text(column)[unread].str.strip().value_counts()
    words = counts[[word.lower() == "none" or not is_missing(word) for word in counts.index.tolist()]]
    # One word in one row is a slip, unless the column has hardly anything else.
    return len(words) >= max(codes, 1) or (codes <= _MOST_CODES and words.sum() > 1)


def read_regressor(sheet: Sheet, column: int, category: bool) -> Floats | Texts:
    if not category:
        return sheet.numbers(column)
    rows, names = pd.factorize(sheet.text(column))
    return np.array([*(name.strip() for name in names.tolist()), ""])[rows]


def lacking(column: Floats | Texts) -> Mask:
    return np.asarray(column == "" if column.dtype.kind == "U" else pd.isna(column))
