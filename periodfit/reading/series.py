"""One series, ready to be fitted."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats, Rows
from periodfit.core.errors import DataError
from periodfit.core.observations import Observations
from periodfit.timeline import clock
from periodfit.timeline.timeline import Regressors, Timeline

if TYPE_CHECKING:
    from periodfit.reading.last_bin import LastBin


class Measurements(NamedTuple):
    """Usable rows in time order."""

    stamps: pd.Index
    values: Floats
    errors: Floats | None
    regressors: Regressors

    def only(self, rows: Rows) -> Measurements:
        errors = None if self.errors is None else self.errors[rows]
        regressors = {name: column[rows] for name, column in self.regressors.items()}
        return Measurements(self.stamps[rows], self.values[rows], errors, regressors)


@dataclass(frozen=True, eq=False)
class Coverage:
    """What a file vouches for, which tells an empty bin from one that is unknown."""

    ends: pd.Index
    """Its first time and its last."""
    holes: pd.Index
    """The times of rows that had no usable value."""

    @classmethod
    def of(cls, stamps: pd.Index, holes: pd.Index | None = None) -> Coverage:
        return cls(stamps.take([0, -1]), stamps[:0] if holes is None else holes.dropna())


@dataclass(frozen=True, eq=False)
class Series:
    """Finite values in time order. Times may repeat."""

    name: str
    """The source, as messages name it."""
    stamps: pd.Index
    values: Floats
    timeline: Timeline
    errors: Floats | None = None
    regressors: Regressors = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What the reader decided or left out, as clauses for the summary."""
    label: Hashable | None = None
    """Its id as a DataFrame held it, if not as text."""
    coverage: Coverage | None = None
    """Set on later rows that have yet to be joined into bins."""
    last_bin: LastBin | None = None
    """Set on rows that have been joined into bins for a fit."""
    held_out: Series | None = None
    """The rows after --train-until."""
    sums: tuple[str, ...] = ()
    """The ids of the sums that --rollup would make it a part of."""

    @property
    def time_name(self) -> str:
        return self.timeline.reading.time_name

    @property
    def value_name(self) -> str:
        return self.timeline.reading.value_name

    def __len__(self) -> int:
        return len(self.values)

    @property
    def measurements(self) -> Measurements:
        return Measurements(self.stamps, self.values, self.errors, self.regressors)

    def only(self, rows: Rows) -> Series:
        """Some rows, on the timeline of them all."""
        return replace(self, **self.measurements.only(rows)._asdict())

    def equals(self, other: Series) -> bool:
        """Whether they have the same rows."""
        columns = ((each.values, each.errors, *each.regressors.values()) for each in (self, other))
        same = len(self) == len(other) and (self.stamps == other.stamps).all()
        return bool(
            same and (not len(self) or all(np.array_equal(*pair) for pair in zip(*columns, strict=True)))
        )

    def head(self, count: int) -> Series:
        """The first rows, on a timeline that knows nothing of the others."""
        past = self.only(slice(count))
        require_span(self.name, past.stamps)
        return replace(past, timeline=Timeline.of(past.stamps, self.timeline.unit, self.timeline.reading))

    def observations(self) -> Observations:
        times = self.timeline.times(self.stamps, self.regressors)
        return Observations(self.timeline.axis, times, self.values, self.errors)

    def summary(self) -> str:
        first, last = self.timeline.format(self.stamps[[0, -1]])
        sentence = (
            f"Read {count_of(len(self), 'row')} of {self.value_name!r} against {self.time_name!r} "
            f"from {self.name}: {first} to {last}, {self.timeline.spacing()}."
        )
        notes = "; ".join(self.notes)
        return f"{sentence} {notes[0].upper()}{notes[1:]}." if notes else sentence


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require_span(name: str, stamps: pd.Index) -> None:
    if len(stamps) < 2:
        raise DataError(f"{name}: has {count_of(len(stamps), 'usable row')}, and a fit needs at least 2")
    times = clock.sort_keys(stamps)
    per_tick = {"ns": 1000, "us": 1}.get(getattr(stamps, "unit", ""), 0)
    if 0 < int(times[-1]) - int(times[0]) < per_tick * len(stamps) / 2:
        raise DataError(
            f"{name}: its dates are less than a microsecond apart; give the time as plain numbers"
        )
    if times[0] == times[-1]:
        raise DataError(
            f"{name}: every row is at the same time, {stamps[0]}; name another column with --time"
        )
