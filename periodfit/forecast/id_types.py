"""Ids are text inside. Python callers get them back in the type that their DataFrame held."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from periodfit.reading.series import Series

FROM_TEXT: dict[str, Callable[[str], Hashable]] = {
    "text": str,
    "integer": int,
    "floating": float,
    "boolean": lambda text: text.lower() == "true",
    "datetime": pd.Timestamp,
}
"""By pandas' names for the types."""


def id_type_of(batch: Iterable[Series]) -> str:
    labels = [series.label for series in batch if series.label is not None]
    return kind if labels and (kind := infer_dtype(labels)) in FROM_TEXT else "text"


def typed_id(id: str, id_type: str) -> Any:
    """An empty id stays empty, and one of a later file that is not of the type stays text."""
    try:
        return FROM_TEXT[id_type](id) if id else id
    except ValueError:
        return id
