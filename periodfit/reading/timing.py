"""The time of each row. A guess at it must hold for the whole file, and otherwise becomes a question.

It holds if few rows are unreadable, no unread column looks more like the time, no other column tells apart
the rows that share one, and columns without names join into a steady cadence.
"""

from __future__ import annotations

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd

from periodfit.core.arrays import Ints
from periodfit.core.errors import PeriodfitError, PeriodfitWarning, UsageError
from periodfit.reading import names
from periodfit.reading.numbers import sample_of
from periodfit.reading.options import ReadOptions
from periodfit.reading.row_status import MOST_LOST
from periodfit.reading.sheet import Sheet
from periodfit.reading.stamps import Stamps, read_stamps
from periodfit.reading.time_columns import YEARS, Parts, guesses, named_parts
from periodfit.timeline.timeline import Timeline

MOST_REPEATS = 0.25
"""The share of rows that may have the time of another before that needs a cause."""
LEAST_FILLED = 0.15
"""The share of its cadence's steps that a record fills. An exchange's opening hours fill a fifth."""
FEWEST_SLOTS = 23
"""So many numbers that tell apart the rows of a day may be its hours, or finer parts."""


def read_time(
    sheet: Sheet, options: ReadOptions, like: Timeline | None, taken: set[int], ids: Ints | None
) -> tuple[Parts, Stamps]:
    """No parts at all means that the table has only values, which are timed by their rows."""
    free = [i for i in range(len(sheet.names)) if i not in taken]
    is_timed = options.time_format or options.aggregate == "count" or names.is_time_name(sheet.names[0], True)
    if options.time_step is not None or (len(sheet.names) == 1 and sheet.kind(0) != "date" and not is_timed):
        return {}, read_stamps(sheet, {}, options, like, ids)
    if options.time is not None:
        parts = named_parts(sheet, options.time, free)
        return parts, read_stamps(sheet, parts, options, like, ids)
    parts, *others = [*guesses(sheet, free, bool(options.time_format))] or [{}]
    if not (parts and options.time_format):
        _require_no_rival(sheet, parts, free)
    for guess in [parts, *others] if others else ():
        with suppress(PeriodfitError):
            stamps = read_stamps(sheet, guess, options, like, ids)
            if np.mean(stamps.index.isna()) <= MOST_LOST and _repeated(stamps.index, ids) <= MOST_REPEATS:
                return guess, stamps
    stamps = read_stamps(sheet, parts, options, like, ids)
    _require_whole_times(sheet, parts, stamps.index, ids, free, bool(ids is not None or options.aggregate))
    if not any(sheet.names) and {"month", "doy", "hour"} & set(parts) and not _is_steady(stamps.index):
        raise UsageError(
            f"has columns {_spelled(sheet, parts)} that make no steady times; name them with --time"
        )
    return parts, stamps


def _spelled(sheet: Sheet, parts: Parts) -> str:
    return "+".join(sheet.names[i] or str(i + 1) for i in parts.values())


def _repeated(*keys: object) -> float:
    """Return the share of rows whose keys an earlier row had."""
    return float(pd.DataFrame(dict(enumerate(keys))).dropna(subset=[0]).duplicated().mean())


def _is_steady(stamps: pd.Index) -> bool:
    steps = stamps.dropna().unique().sort_values().to_series().diff()
    return not steps.median() < LEAST_FILLED * steps.mean()


def _require_no_rival(sheet: Sheet, parts: Parts, free: list[int]) -> None:
    first = next(iter(parts.values()), len(sheet.names))
    if len(parts) > 1 or (parts and names.is_plainly_time(sheet.names[first])):
        return
    for column in (i for i in free if sheet.kind(i) == "text" and i not in parts.values()):
        cells = sample_of(sheet.columns[column].dropna()).astype(str)
        is_named = names.could_be_time(sheet.names[column])
        has_figures = cells.str.contains(r"\d" if is_named else r"(?:19|20)\d\d\D?\d\d").mean() > 0.5
        outranks = not parts or sheet.kind(first) != "date" or (is_named and column < first)
        if cells.nunique() > 1 and has_figures and outranks:
            raise UsageError(
                f"has times such as {cells.iloc[0][:40]!r} in {sheet.label(column)!r} that can't be read; "
                "give --time and --time-format"
            )
    if not parts:
        raise UsageError(
            "has no column that is plainly the time; give the spacing of its rows with --time-step, "
            f"or choose one with --time: {sheet.listing(free)}"
        )


def _require_whole_times(
    sheet: Sheet, parts: Parts, stamps: pd.Index, ids: Ints | None, free: list[int], quiet: bool
) -> None:
    """Ask, if rows share a time and another column may be the rest of it. Else point out a likely id."""
    others = [i for i in free if i not in parts.values() and len(sheet.names) > len(parts) + 1]
    labels = [i for i in others if sheet.columns[i].dtype.kind != "f"]
    if not labels or stamps.is_unique or _repeated(stamps, ids) <= MOST_REPEATS:
        return
    if sheet.rows_per_line > 1 and not quiet and stamps.nunique() <= sheet.rows_per_line:
        raise UsageError(
            f"has a series on each line; choose what names them with --id: {sheet.listing(others)}"
        )
    chosen = _spelled(sheet, parts)
    is_year = stamps.dtype.kind == "f" and bool(stamps.dropna().isin(YEARS).all())
    for column in labels:
        name, cells = sheet.names[column], sheet.columns[column].to_numpy()
        count = len(pd.unique(cells))
        steps = np.diff(sheet.numbers(column))
        counts_up = np.sum(steps > 0) > 9 * np.sum(steps < 0)
        tells_apart = _repeated(stamps, ids, cells) <= 0.01 or (counts_up and not name)
        if not (tells_apart and 1 < count <= len(cells) / 2):
            continue
        is_slot = counts_up and count >= FEWEST_SLOTS and not names.could_be_label(name)
        splits_years = is_year and count in (2, 4, 12) and not quiet
        if not name or names.could_be_time(name) or is_slot or splits_years:
            raise UsageError(
                f"has times that repeat, and {sheet.label(column)!r} may be the rest of the time; "
                f"give --time '{chosen}+{column + 1}', --id {column + 1}, or --time {chosen!r} alone"
            )
        if not quiet:
            warnings.warn(
                f"{sheet.source}: the times repeat for each {name!r}, and all rows are taken as one series; "
                "to keep them apart, name it with --id",
                PeriodfitWarning,
                stacklevel=2,
            )
            return
