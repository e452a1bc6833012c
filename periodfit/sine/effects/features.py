"""The columns that effects are made of: each is declared by a `Feature`, and evaluated at any times."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask, Rows
from periodfit.core.observations import Times
from periodfit.core.plain import require
from periodfit.sine.effects.days import (
    RULES,
    SLACK,
    WEEKDAYS,
    Calendar,
    Position,
    day_of,
    every_day,
    weekday_of,
)

ANY = ""
"""As a holiday's name, every holiday."""
FAR = 10**6
"""Days to a holiday that never comes."""
CHUNK_ROWS = 1 << 16
LONGEST_ROW = 400
CALENDAR_MARGIN = 40
FORMS = {
    "holiday": ("days", "ramp", "bridge", "working", "unmet"),
    "calendar": ("days", "ramp"),
    "event": ("days",),
    "category": ("is", "unmet"),
    "regressor": ("line", "above", "below", "least", "most"),
}
SPECIAL = ("holiday", "calendar", "event")
"""The kinds that mark some days as unlike the others."""


class Feature(NamedTuple):
    """A form of one source, times a shape.

    | kind | form | is |
    |---|---|---|
    | holiday, calendar | days | 1 from `first` to `last` days after it; negative is before |
    | | ramp | falls to 0 over as many days before it as `-first`, or after it as `last` |
    | holiday | bridge | 1 on a Monday before one, or a Friday after |
    | | working | 1 on one that falls from Monday to Friday |
    | holiday, category | unmet | 1 for a name that the record never met |
    | event | days | 1 within its spans |
    | category | is | 1 where the text is `at` |
    | regressor | line | its mean from `first` to `last` rows ago, standardised |
    | | above, below | how far that is past the knot `at` |
    | | least, most | 1 where the regressor is at most, or at least, `at` |

    A row that is several days long holds the mean over its days.
    """

    kind: str
    name: str
    form: str = "days"
    first: int = 0
    last: int = 0
    at: float | str = 0.0
    shape: str = ""
    """None, a key of `Layout.shapes`, a weekday, or "cos" or "sin" of the time of day."""


class Scale(NamedTuple):
    """A regressor is measured from its centre, in its own unit of spread."""

    centre: float
    unit: float
    low: float
    high: float
    """The range that was seen, standardised."""


@dataclass(frozen=True)
class Layout:
    """What features need beside the times."""

    step: float = 0.0
    """The length of a row, or 0 if rows are instants."""
    lead: float = 0.0
    """How long before its stamp a row starts, as when a week is stamped with its last day."""
    positions: list[Position] = field(default_factory=list)
    holidays: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The names that the record met, commonest first."""
    scales: dict[str, Scale] = field(default_factory=dict)
    shapes: dict[str, list[float]] = field(default_factory=dict)
    """Tables over the phase of the week: the way to the weekend's level, "rest", and to the "night"'s."""
    recent: dict[str, tuple[list[float], list[float]]] = field(default_factory=dict)
    """The last times and values of each regressor that acts with a lag."""

    def validate(self) -> None:
        require(0 <= self.lead <= self.step, "step", "no less than lead, nor that than 0")
        require(all(0 <= key < RULES.get(rule, 0) for rule, key in self.positions), "positions", "known ones")
        require(all(scale.unit > 0 for scale in self.scales.values()), "scales", "of a positive unit")
        require(all(self.shapes.values()), "shapes", "tables with entries")
        require(
            all(len(when) == len(x) for when, x in self.recent.values()), "recent", "a value for each time"
        )

    @property
    def days_per_row(self) -> int:
        """Where times are dates."""
        return min(max(round(self.step), 1), LONGEST_ROW)

    def knows(self, feature: Feature) -> bool:
        kind, name, form, first, last, at, shape = feature
        positions = [position.name for position in self.positions]
        names: Any = {"regressor": self.scales, "category": self.categories, "calendar": positions}
        return (
            form in FORMS.get(kind, ())
            and name in names.get(kind, [name])
            and shape in ("", "cos", "sin", *WEEKDAYS, *self.shapes)
            and isinstance(at, str) == (form == "is")
            and -FAR < first <= last < FAR
            and bool(self.step or kind != "regressor" or not last)
        )

    def remembering(self, times: Times, lags: dict[str, int]) -> Layout:
        """With as much of these later rows as each regressor's longest lag reaches back to."""
        recent = {}
        for name, lag in lags.items():
            when, values = self.known(name, times)
            kept = slice(max(int(np.searchsorted(when, when[-1] - (lag + 1) * self.step)) - 1, 0), None)
            recent[name] = when[kept].tolist(), values[kept].tolist()
        return replace(self, recent=recent)

    def known(self, name: str, times: Times) -> tuple[Floats, Floats]:
        """A regressor's distinct times in order, and its values. The rows given overrule those remembered."""
        earlier, values = self.recent.get(name, ([], []))
        when, firsts = np.unique(np.concatenate([times.elapsed, earlier]), return_index=True)
        return when, np.concatenate([times.regressors[name], values])[firsts]


def week_slots(local: Floats, count: int) -> Ints:
    """The place of each time among so many even parts of the week, from Monday."""
    return np.floor((local + 3 + SLACK) % 7 * (count / 7)).astype(np.int64) % count


class Inputs:
    """Evaluates features at some rows. Lags look back through all the times, also those not in `rows`."""

    def __init__(self, layout: Layout, times: Times, rows: Rows | None = None) -> None:
        self.layout, self._all = layout, times
        self.times = times if rows is None else times[rows]
        self._cache: dict[tuple[Any, ...], Any] = {}
        self._sums: dict[str, tuple[Floats, Floats]] = {}
        self._last: tuple[Any, Any] = None, None

    def chunks(self) -> Iterator[tuple[slice, Inputs]]:
        """Of all the times, which bounds the memory that a matrix takes."""
        for start in range(0, len(self._all), CHUNK_ROWS):
            chunk = Inputs(self.layout, self._all, rows := slice(start, start + CHUNK_ROWS))
            chunk._sums = self._sums
            yield rows, chunk

    def __len__(self) -> int:
        return len(self.times)

    def matrix(self, features: list[Feature]) -> Floats:
        """Features × rows."""
        matrix = np.empty((len(features), len(self)))
        for row, feature in zip(matrix, features, strict=True):
            row[:] = self.column(feature)
        return matrix

    def column(self, feature: Feature) -> Floats:
        if self._last[0] != feature[:-1]:
            self._last = feature[:-1], self._form(feature)
        values = self._last[1]
        return values * self._once(Inputs._shape, feature.shape) if feature.shape else values

    def _once(self, method: Any, *arguments: Any) -> Any:
        if (key := (method, *arguments)) not in self._cache:
            self._cache[key] = method(self, *arguments)
        return self._cache[key]

    def _form(self, feature: Feature) -> Any:
        kind, name, form, first, last, at, _ = feature
        if kind == "regressor":
            if form in ("least", "most"):
                return (self.times.regressors[name] - float(at)) * (1 if form == "most" else -1) >= 0
            return bent(self.lagged(name, first, last), form, at)
        if kind == "category":
            texts = self.times.categories[name]
            return texts == at if form == "is" else ~np.isin(texts, self.layout.categories[name])
        if kind == "event":
            return self._event(name)
        days, places = self._days
        values = self._around(feature)
        return values[places] if len(days) == 1 else values.reshape(days.shape).mean(axis=0)[places]

    def lagged(self, name: str, first: int = 0, last: int = 0) -> Floats:
        """Standardised. Between the rows that are known, a regressor is taken to move in a straight line."""
        return self._once(Inputs._lagged, name, first, last)

    def _lagged(self, name: str, first: int, last: int) -> Floats:
        scale, values = self.layout.scales[name], self.times.regressors[name]
        if last:
            if name not in self._sums:
                self._sums[name] = self._running_sums(name)
            sums, step = self._sums[name], self.layout.step
            ends = (self.times.elapsed - lag * step for lag in (first, last + 1))
            values = np.subtract(*(np.interp(end, *sums) for end in ends)) / (step * (last + 1 - first))
            return values / scale.unit
        return (values - scale.centre) / scale.unit

    def _running_sums(self, name: str) -> tuple[Floats, Floats]:
        """The integral of a regressor less its centre, each row standing for the step that ends with it."""
        when, values = self.layout.known(name, self._all)
        step = self.layout.step
        gaps = np.flatnonzero(np.diff(when) > 1.5 * step)
        if len(gaps):
            # A lag that reaches into a long gap wants the values at its end, and not their mean over it.
            back = when[gaps + 1, None] - step * 2.0 ** np.arange(8)
            filled = np.union1d(when, back[back > when[gaps, None] + step / 2])
            when, values = filled, np.interp(filled, when, values)
        when = np.r_[when[0] - 1000 * step, when]
        return when, np.r_[0, np.cumsum((values - self.layout.scales[name].centre) * np.diff(when))]

    @cached_property
    def _days(self) -> tuple[Ints, Ints]:
        """The days within each distinct row, as columns, and which of those each row is."""
        local = self.times.days
        assert local is not None
        starts, places = np.unique(day_of(local - self.layout.lead), return_inverse=True)
        return starts + np.arange(self.layout.days_per_row)[:, None], places

    @property
    def extent(self) -> tuple[int, int]:
        """The first day and the last."""
        return int(self._days[0][0, 0]), int(self._days[0][-1, -1])

    def occurrences(self, kind: str, name: str) -> Ints:
        if kind == "holiday":
            return self._holidays if name == ANY else self.times.holidays.get(name, self._holidays[:0])
        return self._calendar.days_of(next(one for one in self.layout.positions if one.name == name))

    @cached_property
    def _holidays(self) -> Ints:
        return every_day(self.times.holidays)

    @cached_property
    def _calendar(self) -> Calendar:
        first, last = self.extent
        return Calendar(first - CALENDAR_MARGIN, last + CALENDAR_MARGIN, self._holidays)

    def _distances(self, kind: str, name: str) -> tuple[Mask, Ints, Ints]:
        """Whether each day is one, and the days to the next and from the last. No holiday is a neighbour."""
        days, own = self._days[0].ravel(), self.occurrences(kind, name)
        own = np.concatenate([[days.min() - FAR], own, [days.max() + FAR]])
        following = np.searchsorted(own, days)
        until, since = own[following] - days, days - own[following - 1]
        taken = until == 0
        if (kind, name) != ("holiday", ANY) and (kind == "calendar" or len(self._holidays)):
            taken = taken | self._once(Inputs._distances, "holiday", ANY)[0]
        return until == 0, np.where(taken, FAR, until), np.where(taken, FAR, since)

    def _around(self, feature: Feature) -> Any:
        kind, name, form, first, last, *_ = feature
        on, until, since = self._once(Inputs._distances, kind, name)
        if form == "unmet":
            met = {name: days for name, days in self.times.holidays.items() if name in self.layout.holidays}
            return on & ~np.isin(self._days[0].ravel(), every_day(met))
        if form == "working":
            return on & (weekday_of(self._days[0].ravel()) < 5)
        if form == "bridge":
            weekdays = weekday_of(self._days[0].ravel())
            return ((until == 1) & (weekdays == 0)) | ((since == 1) & (weekdays == 4))
        if not (first or last):
            return on
        away, near, far = (until, -last, -first) if first < 0 else (since, first, last)
        if form == "ramp":
            return np.maximum(1 - (away - 1) / far, 0)
        return away == near if near == far else (away >= near) & (away <= far)

    def _event(self, name: str) -> Floats:
        spans, step = self.times.events.get(name, np.empty((0, 2))), self.layout.step
        starts, ends = np.sort(spans, axis=0).T
        pieces = self.layout.days_per_row if self.times.epoch is not None else 1
        edges = self.times.elapsed - self.layout.lead + np.arange(pieces)[:, None] * (step / pieces)
        # A row is touched by the spans that start before its end, less those that end before its start.
        begun = np.searchsorted(starts, edges + step / pieces * (1 - 1e-6), "right")
        return (begun > np.searchsorted(ends, edges)).mean(axis=0)

    def _shape(self, shape: str) -> Any:
        local = self.times.days
        assert local is not None
        if shape in WEEKDAYS:
            return weekday_of(day_of(local)) == WEEKDAYS.index(shape)
        if shape in ("cos", "sin"):
            return getattr(np, shape)(2 * np.pi * local)
        table = np.array(self.layout.shapes[shape])
        return table[week_slots(local, len(table))]


def bent(x: Floats, form: str, knot: float | str) -> Floats:
    """A regressor's line, or one of its hinges. All are 0 at the regressor's centre."""
    if form == "line":
        return x
    side, knot = 1 if form == "above" else -1, float(knot)
    return np.maximum(side * (x - knot), 0) - max(-side * knot, 0)
