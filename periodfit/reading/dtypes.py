"""The many dtypes of a DataFrame, reduced to the few that the reader knows."""

from __future__ import annotations

import numpy as np
import pandas as pd


def as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "f" and (cells.dropna() % 1 == 0).all() and not (cells.abs() > 1e18).any():
        cells = cells.astype("Int64")
    if isinstance(cells.dtype, pd.StringDtype) or pd.api.types.infer_dtype(cells) == "string":
        return cells
    if pd.api.types.infer_dtype(cells) == "bytes":
        return cells.str.decode("utf-8", "backslashreplace")
    return cells.astype(str).where(cells.notna())


def plain(cells: pd.Series) -> pd.Series:
    """Reduce the many dtypes of a DataFrame to numbers, datetimes, timedeltas and text."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        return cells.dt.start_time
    if isinstance(cells.dtype, pd.CategoricalDtype):
        distinct = np.r_[cells.cat.categories.to_numpy(object), None]
        cells = pd.Series(distinct[cells.cat.codes], dtype=object)
    if isinstance(cells.dtype, pd.ArrowDtype):
        cells = cells.astype(object)
    if cells.dtype == object:
        # As floats, large whole numbers beside a null would merge.
        whole = pd.api.types.infer_dtype(cells) == "integer"
        cells = _whole_numbers(cells) if whole else cells.where(cells.notna(), np.nan).infer_objects()
    return cells if cells.dtype.kind in "biufMm" else as_text(cells)


def _whole_numbers(cells: pd.Series) -> pd.Series:
    try:
        return cells.astype("Int64")
    except OverflowError, TypeError:
        return cells
