"""The times, and any regressor values, that --at lists."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints
from periodfit.core.errors import DataError
from periodfit.core.options import Column
from periodfit.reading.fill_codes import filled_rows
from periodfit.reading.ids import ids_for, listed_ids, read_ids
from periodfit.reading.options import ReadOptions
from periodfit.reading.regressors import lacking, read_regressor
from periodfit.reading.row_status import RowStatus, time_statuses, unreadable_time
from periodfit.reading.rows import naming
from periodfit.reading.sheet import Sheet, open_sheet, source_name
from periodfit.reading.timing import read_time
from periodfit.timeline.timeline import Regressors, Timeline


@dataclass(frozen=True)
class _Listing:
    stamps: pd.Index
    regressors: Regressors
    rows: Ints
    rows_by_id: dict[str, Ints] | None


@dataclass
class At:
    """A table of times. It is parsed when a timeline first asks, once for all the series of a batch."""

    name: str
    sheet: Sheet
    id_names: tuple[Column, ...] = ()
    _listings: dict[object, _Listing] = field(default_factory=dict)
    _shared: set[str] = field(default_factory=set)

    def select(self, timeline: Timeline, id: str | None) -> tuple[pd.Index, Regressors]:
        reading = timeline.reading
        key = (timeline.dated, timeline.zone, reading.date_order, reading.categories, id is None)
        with naming(self.name):
            if key not in self._listings:
                self._listings[key] = self._parse(timeline, batch=id is not None)
            listing = self._listings[key]
            rows = listing.rows
            if listing.rows_by_id is not None:
                own, shared = ids_for(str(id), reading.value_name)
                rows = listing.rows_by_id.get(own, listing.rows_by_id.get(shared, rows[:0]))
                self._shared |= {shared} - {own}
            regressors = {name: column[rows] for name, column in listing.regressors.items()}
            for name, column in regressors.items():
                if (gaps := rows[lacking(column) | filled_rows({name: column}, reading.fill_codes)]).size:
                    raise DataError(f"{self.sheet.place(gaps[0])} has no value of the regressor {name!r}")
        return listing.stamps[rows], regressors

    def ids(self) -> set[str]:
        """The ids of single series that the table lists, once it has been parsed."""
        return {id for listing in self._listings.values() for id in listing.rows_by_id or ()} - self._shared

    def _parse(self, timeline: Timeline, batch: bool) -> _Listing:
        sheet = self.sheet
        columns = {name: self._regressor(name) for name in timeline.reading.regressors}
        id_columns = listed_ids(sheet, self.id_names) if batch else []
        ids = read_ids(sheet, id_columns) if id_columns else None
        taken = {*columns.values(), *id_columns}
        options = ReadOptions(time=self._time_column(timeline, taken), aggregate="count")
        parts, read = read_time(sheet, options, timeline, taken, ids.codes if ids else None)
        stamps = read.index
        statuses = time_statuses(sheet, parts, stamps)
        if (bad := np.flatnonzero(statuses == RowStatus.UNREADABLE)).size:
            raise DataError(unreadable_time(sheet, parts, int(bad[0])))
        rows = np.flatnonzero(statuses == RowStatus.KEPT)
        if not len(rows):
            raise DataError("has no times for --at")
        by_id = (
            None
            if ids is None
            else {id: own for id, own in zip(ids.names, ids.share_out(rows), strict=True) if len(own)}
        )
        categories = timeline.reading.categories
        regressors = {name: read_regressor(sheet, i, name in categories) for name, i in columns.items()}
        return _Listing(stamps, regressors, rows, by_id)

    def _regressor(self, name: str) -> int:
        if (column := self.sheet.search(name)) is None:
            raise DataError(f"has no column {name!r}, and --at must give each regressor's future values")
        return column

    def _time_column(self, timeline: Timeline, taken: set[int]) -> Column | None:
        """Return the one that is named as the fitted one was, or that stands alone."""
        sheet = self.sheet
        free = [i for i in range(len(sheet.names)) if i not in taken and i != sheet.index]
        alone = free[0] if len(free) == 1 and sheet.kind(-1) != "date" else None
        column = next((i for i in (sheet.search(timeline.reading.time_name), alone) if i is not None), None)
        return None if column is None else sheet.names[column] or column + 1


def read_at(at: object, options: ReadOptions | None = None) -> At:
    """Open a path, a DataFrame or a sequence of times. `options` are those of the data."""
    if isinstance(at, At):
        return at
    name = source_name(at) if isinstance(at, str | os.PathLike) else "--at"
    if not isinstance(at, str | os.PathLike | pd.DataFrame):
        times = at if isinstance(at, pd.Index | pd.Series | np.ndarray) or np.iterable(at) else [at]
        at = pd.DataFrame({"time": pd.Series(times).reset_index(drop=True)})
    with naming(name):
        options = options or ReadOptions()
        return At(name, open_sheet(at, ReadOptions(encoding=options.encoding)), options.id)
