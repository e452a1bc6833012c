"""The highs and lows of a forecast, as in a tide table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from periodfit.forecast.table import Table


def highs_and_lows(tables: Iterable[Table]) -> Iterator[Table]:
    """The rows at which each series' forecast turns, with their `kind`. A plateau gives its first row."""
    for _, chunks in groupby(tables, lambda table: table.id):
        yield from _of_series(chunks)


def _of_series(chunks: Iterable[Table]) -> Iterator[Table]:
    # A row is a turn only once a later one has moved the other way, which may be in a later chunk.
    pending: Table | None = None
    height, direction = np.nan, 0.0
    for chunk in chunks:
        changes = np.nan_to_num(np.diff(chunk.columns["forecast"], prepend=height))
        moved = np.flatnonzero(changes)
        signs = np.sign(changes[moved])
        if len(moved):
            if pending is not None and signs[0] != direction:
                yield _with_kinds(pending, np.array([direction]))
            pending, direction = chunk[moved[-1:]], signs[-1]
        turns = np.flatnonzero(np.diff(signs))
        yield _with_kinds(chunk[moved[turns]], signs[turns])
        height = chunk.columns["forecast"][-1]


def _with_kinds(table: Table, signs: np.ndarray) -> Table:
    return replace(table, columns=table.columns | {"kind": np.where(signs > 0, "high", "low").tolist()})
