"""Which series of a batch each row of a table belongs to."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints
from periodfit.core.errors import DataError
from periodfit.core.options import Column
from periodfit.reading.sheet import Sheet

WHOLE = "*"


@dataclass(frozen=True)
class Ids:
    codes: Ints
    """Each row's place in `names`."""
    names: list[str]
    """In the order of first appearance."""
    labels: list[Hashable | None]
    """Each id as one column of a DataFrame held it, if not as text."""
    sums: list[tuple[str, ...]]
    """The ids of the sums that each is a part of, from the whole down."""

    def share_out(self, rows: Ints) -> list[Ints]:
        """The rows of each id, in their order."""
        codes = self.codes[rows]
        ends = np.cumsum(np.bincount(codes, minlength=len(self.names)))
        return np.split(rows[np.argsort(codes, kind="stable")], ends[:-1])


def joined_id(*parts: str) -> str:
    return "/".join(parts)


def read_ids(sheet: Sheet, columns: Sequence[int]) -> Ids:
    texts = [sheet.text(column) for column in columns]
    codes = np.zeros(len(sheet), np.int64)
    for text in texts:
        spellings, distinct = pd.factorize(text)
        own = pd.factorize(np.array([*(cell.strip() for cell in distinct.tolist()), ""], object))[0][
            spellings
        ]
        codes = pd.factorize(codes * (len(distinct) + 1) + own)[0]
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    parts = list(zip(*(text.iloc[firsts].fillna("").str.strip().tolist() for text in texts), strict=True))
    names = [joined_id(*each) if any(each) else "" for each in parts]
    cells = sheet.columns[columns[0]].iloc[firsts]
    typed = sheet.layout is None and len(columns) == 1 and cells.dtype.kind in "biufM"
    labels = [cell if typed and name else None for cell, name in zip(cells, names, strict=True)]
    sums = [tuple(joined_id(*each[:count], WHOLE) for count in range(len(each))) for each in parts]
    return Ids(codes, names, labels, sums)


def listed_ids(sheet: Sheet, fitted: Sequence[Column]) -> list[int]:
    """The id columns of a table that goes with a batch: those that were `fitted`, or else one named id."""
    found = [column for name in fitted if (column := sheet.search(str(name))) is not None]
    if fitted and len(found) == len(fitted):
        return found
    if (column := sheet.search("id")) is not None:
        return [column]
    if found:
        raise DataError(f"has only some of the id columns {', '.join(map(repr, fitted))}; give all, or none")
    return []


def ids_for(id: str, value_name: str) -> tuple[str, str]:
    """The ids that a table may list a series under: its own, or that of all its value columns."""
    return id, id.removesuffix(joined_id("", value_name))
