"""The user's own named dates and spans, which --events lists."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from periodfit.core.errors import DataError, UsageError
from periodfit.reading.dates import proven_order
from periodfit.reading.ids import ids_for, listed_ids, read_ids
from periodfit.reading.numbers import is_missing
from periodfit.reading.options import ReadOptions
from periodfit.reading.rows import naming
from periodfit.reading.sheet import Sheet, open_sheet, source_name
from periodfit.reading.time_arguments import time_argument
from periodfit.timeline.spans import TimeSpan
from periodfit.timeline.timeline import Timeline


@dataclass
class Events:
    """A table of name, start and perhaps end and id. It is parsed once for all the series of a batch."""

    source: str
    sheet: Sheet
    names: list[str]
    starts: list[str]
    ends: list[str]
    rows_by_id: dict[str, list[int]]
    """Rows with an empty id hold for every series."""
    _parsed: dict[object, list[TimeSpan | None]] = field(default_factory=dict)

    def spans(self, timeline: Timeline, id: str | None = None) -> dict[str, list[TimeSpan]]:
        """Each event's spans, in the zone or the numbers of the timeline. A date covers its whole day."""
        key = (timeline.dated, timeline.zone, timeline.reading.date_order)
        with naming(self.source):
            if id is None and len(self.rows_by_id.keys() - {""}) > 1:
                raise DataError("lists events for several ids, but there is one series; give --id")
            if key not in self._parsed:
                self._parsed[key] = self._parse(timeline)
        ids = self.rows_by_id if id is None else {"", *ids_for(id, timeline.reading.value_name)}
        found: dict[str, list[TimeSpan]] = {}
        for row in sorted(row for each in ids for row in self.rows_by_id.get(each, ())):
            if span := self._parsed[key][row]:
                found.setdefault(self.names[row], []).append(span)
        return found

    def _parse(self, timeline: Timeline) -> list[TimeSpan | None]:
        order = proven_order([*self.starts, *self.ends]) or timeline.reading.date_order
        spans: list[TimeSpan | None] = []
        for row, (name, start, end) in enumerate(zip(self.names, self.starts, self.ends, strict=True)):
            place = self.sheet.place(row)
            if not (start or end) and name[:1] in ("", "#"):
                spans.append(None)
                continue
            if not (name and start):
                raise DataError(f"{place} has no {'start' if name else 'name'}")
            try:
                first, last = (
                    time_argument(timeline.last, text, place, order) for text in (start, end or start)
                )
            except UsageError as error:
                raise DataError(str(error)) from None
            if last.end < first.start:
                raise DataError(f"{place}: {name!r} ends at {end}, before its start")
            spans.append(TimeSpan(first.start, last.end))
        return spans


def read_events(source: object, options: ReadOptions) -> Events:
    """Open a path or a DataFrame. `options` are those of the data, for its id columns and encoding."""
    name = source_name(source)
    with naming(name):
        sheet = open_sheet(source, ReadOptions(encoding=options.encoding), header=("name", "start"))
        for wanted in ("name", "start"):
            if sheet.search(wanted) is None:
                raise DataError(
                    f"has no column {wanted!r}; events need name and start, and may have end and id"
                )
        every, rows_by_id = np.arange(len(sheet)), {"": list(range(len(sheet)))}
        if columns := listed_ids(sheet, options.id):
            ids = read_ids(sheet, columns)
            rows_by_id = {id: rows.tolist() for id, rows in zip(ids.names, ids.share_out(every), strict=True)}
        ends = ["" if is_missing(cell) else cell for cell in _cells(sheet, "end")]
        return Events(name, sheet, _cells(sheet, "name"), _cells(sheet, "start"), ends, rows_by_id)


def _cells(sheet: Sheet, name: str) -> list[str]:
    if (column := sheet.search(name)) is None:
        return [""] * len(sheet)
    cells = sheet.columns[column]
    # Neither a DataFrame nor a workbook tells a date from its midnight.
    if cells.dtype.kind == "M" and (cells.dropna() == cells.dropna().dt.normalize()).all():
        return list(cells.dt.strftime("%Y-%m-%d").fillna(""))
    return list(sheet.text(column).fillna("").str.strip())
