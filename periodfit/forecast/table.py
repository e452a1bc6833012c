"""A result's rows for one series. Plain columns, because a DataFrame per series would slow a batch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Rows
from periodfit.forecast.batch import Id
from periodfit.forecast.id_types import typed_id
from periodfit.timeline.timeline import Timeline

CHUNK_ROWS = 1 << 17
"""Rows predicted and written at once, which bounds the memory of a long horizon."""
TIME_COLUMNS = ("time", "origin", "peak_time", "trough_time", "start", "end", "earliest_80", "latest_80")


@dataclass(frozen=True)
class Table:
    columns: dict[str, Any]
    """Floats as arrays, text as lists, and `TIME_COLUMNS` as the timeline's stamps."""
    timeline: Timeline
    id: Id = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, rows: Rows) -> Table:
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    def with_id(self, id_type: str = "text") -> dict[str, Any]:
        if self.id is None:
            return self.columns
        return {"id": [typed_id(self.id, id_type)] * len(self)} | self.columns

    def times_as_text(self, name: str) -> list[str]:
        """A time that is missing is empty."""
        stamps = self.columns[name]
        if not stamps.hasnans:
            return self.timeline.format(stamps)
        known = iter(self.timeline.format(stamps.dropna()))
        return ["" if missing else next(known) for missing in stamps.isna()]

    def chunks(self) -> Iterator[Table]:
        return (self[rows] for rows in chunk_rows(len(self)))


def text_as_list(column: np.ndarray) -> Any:
    """A column as a table holds it."""
    return column if column.dtype.kind in "fiu" else column.tolist()


def chunk_rows(count: int) -> Iterator[slice]:
    """At least one slice, so that an empty result still has its header."""
    return (slice(start, start + CHUNK_ROWS) for start in range(0, max(count, 1), CHUNK_ROWS))


def aligned(tables: Iterable[Table]) -> list[Table]:
    """Give every table the same columns: a part that one series lacks is zero there."""
    tables = list(tables)
    names = sorted(
        dict.fromkeys(name for table in tables for name in table.columns),
        key=lambda name: name.startswith("path_"),
    )
    return [
        replace(table, columns={name: table.columns.get(name, np.zeros(len(table))) for name in names})
        for table in tables
    ]


def frame(tables: Iterable[Table], id_type: str = "text") -> pd.DataFrame:
    frames = [pd.DataFrame(table.with_id(id_type)) for table in tables]
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    return filled[0] if len(filled) == 1 else pd.concat(filled, ignore_index=True)
