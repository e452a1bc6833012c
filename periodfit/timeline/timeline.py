"""All that a fitted model must know about time once the data is gone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from periodfit.core.arrays import Floats, Mask, Texts
from periodfit.core.floats import float_text
from periodfit.core.observations import DAYS_PER_MONTH, Axis, Times
from periodfit.core.plain import decoded, require
from periodfit.timeline import clock
from periodfit.timeline.bins import Margins
from periodfit.timeline.cadence import Cadence, dated_cadence, numeric_cadence
from periodfit.timeline.clock import DAY
from periodfit.timeline.durations import SECONDS, describe_seconds, parse_duration
from periodfit.timeline.grid import Grid
from periodfit.timeline.holidays import SAVED_YEARS, holiday_days, warn_of_missing_years, worked_weekends
from periodfit.timeline.opening import is_open
from periodfit.timeline.spans import TimeSpan

Regressors = dict[str, Floats | Texts]
"""Each column is numbers, or the names of a category."""


@dataclass(frozen=True)
class ReadingConventions:
    """How a series was read, so that later rows and times can be read the same way."""

    time_name: str = "time"
    value_name: str = "value"
    time_format: str | None = None
    """As the user gave it."""
    date_order: str | None = None
    """As it was found, which settles a later "03/04/2024"."""
    mark: str = "."
    """The decimal mark, which settles a later "1.234"."""
    day_parts: tuple[int, int] | None = None
    """The count of the equal parts of a day that a column numbers, and the first number."""
    regressors: tuple[str, ...] = ()
    holidays: str | None = None
    categories: tuple[str, ...] = ()
    """The regressors that are text."""
    fill_codes: dict[str, list[float]] = field(default_factory=dict, hash=False)
    """By column, the numbers that stood for a missing value."""
    unusable: float = 0.0
    """The rows that had no usable value, over those that had."""
    margins: Margins | None = None
    """Those of a whole bin, which tell a later bin that the file cuts short."""
    pooled: bool = False
    """Whether the bins run on for as long as any series of the batch has rows."""
    events: dict[str, list[list[float]]] = field(default_factory=dict, hash=False)
    """The inclusive start and end of each of an event's spans: UTC ticks, or the time column's numbers."""
    holiday_days: dict[str, list[int]] | None = field(default=None, hash=False)
    """In a saved model, the days around the record on which each holiday fell. They tell which is which."""


@dataclass(frozen=True)
class Timeline:
    first: Any
    """The time of the first row: a Timestamp, or a float."""
    last: Any
    unit: str
    """"d" for dates, else the time column's unit, or "" if that is unknown."""
    precision: str | None
    """How many digits dates are written with, as a key of `clock.PRECISIONS`. None for numeric time."""
    cadence: Cadence
    reading: ReadingConventions = field(default_factory=ReadingConventions)

    @classmethod
    def of(cls, stamps: pd.Index, unit: str, reading: ReadingConventions) -> Timeline:
        """Describe ascending stamps, of which at least two differ."""
        if isinstance(stamps, pd.DatetimeIndex):
            cadence = dated_cadence(clock.utc_ticks(stamps), clock.wall_ticks(stamps))
            return cls(stamps[0], stamps[-1], "d", clock.precision_of(stamps), cadence, reading)
        times = stamps.to_numpy(float)
        return cls(float(times[0]), float(times[-1]), unit, None, numeric_cadence(times), reading)

    @property
    def dated(self) -> bool:
        return self.precision is not None

    @property
    def zone(self) -> tzinfo | None:
        return self.first.tzinfo if self.dated else None

    @cached_property
    def axis(self) -> Axis:
        if not self.dated:
            return Axis(self.first, SECONDS[self.unit] / SECONDS["d"] if self.unit else None)
        return Axis(float(self._zero * (DAYS_PER_MONTH if self.cadence.month_day else 1)), 1.0, dated=True)

    @cached_property
    def _zero(self) -> int:
        """The origin, in whole months or days since 1970."""
        wall = clock.wall_ticks(clock.single(self.first))
        return int((clock.month_of(wall) if self.cadence.month_day else wall // DAY)[0])

    @property
    def _counts_days(self) -> bool:
        """Whether rows are calendar days or longer, to which daylight saving means nothing."""
        return self.cadence.on_wall and self.cadence.regular and self.cadence.step % DAY == 0

    def times(self, stamps: pd.Index, regressors: Mapping[str, Floats | Texts] | None = None) -> Times:
        columns: Mapping[str, Any] = regressors or {}
        categories = {name: column for name, column in columns.items() if column.dtype.kind == "U"}
        numbers = {name: column for name, column in columns.items() if name not in categories}
        times = replace(self._clocks(stamps), regressors=numbers, categories=categories, events=self._events)
        if not ((code := self.reading.holidays) and len(stamps) and self.dated):
            return times
        days = clock.wall_ticks(stamps) // DAY
        first, last = int(days.min()), int(days.max())
        warn_of_missing_years(code, first, last)
        holidays = holiday_days(code, first, last, self.reading.holiday_days)
        return replace(times, holidays=holidays, worked=worked_weekends(code, first, last))

    @cached_property
    def _events(self) -> dict[str, Floats]:
        """Where rows are months, a span is moved to the rows of the months that it touches."""

        def elapsed(ends: NDArray[Any]) -> Floats:
            if not self.dated:
                return ends - self.first
            stamps = clock.from_utc(ends.astype(np.int64), self.zone)
            if self.cadence.month_day:
                return (clock.month_of(clock.wall_ticks(stamps)) - self._zero) * DAYS_PER_MONTH
            return self._clocks(stamps).elapsed

        return {name: elapsed(np.ravel(spans)).reshape(-1, 2) for name, spans in self.reading.events.items()}

    def with_events(self, spans: Mapping[str, Sequence[TimeSpan]]) -> Timeline:
        """Return it with these spans beside those that it has."""
        events = dict(self.reading.events)
        for name, each in spans.items():
            ends = pd.Index([end for span in each for end in span])
            added = (clock.utc_ticks(ends) if self.dated else ends.to_numpy(float)).reshape(-1, 2).tolist()
            events[name] = list(map(list, sorted({*map(tuple, [*events.get(name, ()), *added])})))
        return replace(self, reading=replace(self.reading, events=events))

    def _clocks(self, stamps: pd.Index) -> Times:
        if not self.dated:
            return Times(stamps.to_numpy(float) - self.first)
        wall = clock.wall_ticks(stamps)
        if month_day := self.cadence.month_day:
            return Times((month_day.position(wall) - self._zero) * DAYS_PER_MONTH, first_month=self._zero)
        local = (wall - self._zero * DAY) / DAY
        months = clock.fractional_months(wall)
        if self.zone is None or self._counts_days:
            return Times(local, None, months, epoch=self._zero)
        elapsed = (clock.utc_ticks(stamps) - self._zero * DAY) / DAY
        if (offset := self.zone.utcoffset(None)) is None:
            return Times(elapsed, local, months, epoch=self._zero)
        return Times(elapsed, None, months, epoch=self._zero + offset.total_seconds() / SECONDS["d"])

    def stamps_at(self, elapsed: ArrayLike) -> pd.Index:
        """The inverse of `times(stamps).elapsed`, to the second unless the rows are closer than that."""
        elapsed = np.atleast_1d(np.asarray(elapsed, float))
        if not self.dated:
            return pd.Index(elapsed + self.first)
        month_day = self.cadence.month_day
        if month_day:
            ticks = month_day.wall(elapsed / DAYS_PER_MONTH + self._zero)
        else:
            ticks = np.round(elapsed * DAY).astype(np.int64) + self._zero * DAY
        if month_day or self.cadence.step >= clock.MINUTE:
            ticks = (ticks + clock.SECOND // 2) // clock.SECOND * clock.SECOND
        return (clock.from_wall if month_day or self._counts_days else clock.from_utc)(ticks, self.zone)

    def format(self, stamps: pd.Index) -> list[str]:
        """Write times with all their digits, and dates with at least as many as the series had."""
        if self.precision is None:
            return float_text(np.asarray(stamps, float), bare_integers=True)
        stamps = pd.DatetimeIndex(stamps)
        if self.zone is not None:
            stamps = stamps.tz_convert(self.zone)
        # Future rows finer than the series carry their precision as their unit, which every slice keeps.
        floor = stamps.unit if stamps.unit in ("s", "ms") and self.precision in ("D", "s") else self.precision
        return clock.iso_text(stamps, clock.precision_of(stamps, floor)).tolist()

    def period(self, given: object, option: str = "--period") -> float:
        """A fixed length such as "24h", or a bare number, in the unit of the axis."""
        return parse_duration(given, option).measure(self.unit, option)

    def familiar(self, stamps: pd.Index) -> Mask:
        """False at the hours and weekdays that the data never had."""
        if not self.cadence.closed:
            return np.ones(len(stamps), bool)
        return is_open(self.cadence.closed, clock.wall_ticks(stamps))

    def spacing(self) -> str:
        """The cadence in words."""
        cadence = self.cadence
        if cadence.month_day:
            names = {1: "monthly", 3: "quarterly", 12: "yearly"}
            return names.get(int(cadence.step), f"every {cadence.step} months")
        if self.dated:
            step = describe_seconds(cadence.step / clock.SECOND)
        else:
            step = f"{cadence.step:.6g} {self.unit}".strip()
        if not cadence.regular:
            return f"irregular with a median gap of {step}"
        words = {"1 h": "hourly", "1 d": "daily", "7 d": "weekly"}.get(step, f"every {step}")
        if cadence.closed == ((5 * 1440, 7 * 1440),):
            return f"{words} on weekdays"
        return f"{words} in part of the week" if cadence.closed else words

    def state(self) -> dict[str, Any]:
        ends = [end.isoformat() if self.dated else end for end in (self.first, self.last)]
        return {
            "first": ends[0],
            "last": ends[1],
            "zone": clock.zone_name(self.zone),
            "unit": self.unit,
            "precision": self.precision,
            "cadence": asdict(self.cadence) | {"closed": [list(span) for span in self.cadence.closed]},
            "reading": {
                name: list(x) if isinstance(x, tuple) else x for name, x in vars(self.reading).items()
            }
            | {"holiday_days": self._holiday_days()},
        }

    def _holiday_days(self) -> dict[str, list[int]] | None:
        if not self.reading.holidays or self.reading.holiday_days is not None:
            return self.reading.holiday_days
        first, last = (int(clock.wall_ticks(clock.single(end))[0] // DAY) for end in (self.first, self.last))
        days = holiday_days(self.reading.holidays, first, last + SAVED_YEARS * 366)
        return {name: each.tolist() for name, each in days.items()}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Timeline:
        saved = decoded(_Saved, state)
        first, last = (
            pd.Timestamp(end) if saved.precision else float(end) for end in (saved.first, saved.last)
        )
        timeline = cls(first, last, saved.unit, saved.precision, saved.cadence, saved.reading)
        if saved.zone:
            zone = clock.zone_named(saved.zone)
            timeline = replace(
                timeline, first=timeline.first.tz_convert(zone), last=timeline.last.tz_convert(zone)
            )
        timeline._validate()
        return timeline

    def _validate(self) -> None:
        """The cadence sets how many rows a forecast has, so it must suit the record."""
        cadence, grid = self.cadence, Grid(self.cadence, self.dated, self.zone)
        require(self.first < self.last, "last", "after first")
        span = grid.steps_to(self.last) - grid.steps_to(self.first)
        require(cadence.length / cadence.step <= 1.1 * span + 2, "cadence.length", "within the record")
        require(abs(grid.steps_to(self.last)) <= span + 2, "cadence.anchor", "within the record")
        tick = 1 if cadence.month_day else clock.PRECISIONS[self.precision] / 2 if self.precision else 0
        require(cadence.step >= tick and span > 1e-3, "cadence.step", "one that the rows could have")


@dataclass(frozen=True)
class _Saved:
    first: str | float
    last: str | float
    zone: str | None
    unit: str
    precision: str | None
    cadence: Cadence
    reading: ReadingConventions
