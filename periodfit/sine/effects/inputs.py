"""The value of any feature at some rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask, Rows
from periodfit.core.observations import DAYS_PER_MONTH, Times
from periodfit.sine.effects.days import (
    MIDWEEK,
    WEEKDAYS,
    WORKING_DAY,
    Calendar,
    day_of,
    days_of_months,
    every_day,
    months_of,
    weekday_of,
)
from periodfit.sine.effects.features import ANY, FAR, HOURS, Backdrop, Feature, bent, week_slots

CHUNK_ROWS = 1 << 16
CALENDAR_MARGIN = 40


class Inputs:
    """Evaluates features at some rows. Lags look back through all the times, also those not in `rows`."""

    def __init__(self, layout: Backdrop, times: Times, rows: Rows | None = None) -> None:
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
        days, inside, places = self._days
        if len(days) == 1:
            return self._around(feature)[places]
        counts = np.sum(self._around(feature).reshape(days.shape) * inside, axis=0)
        usual = self.layout.step * (5 if name == WORKING_DAY else 1) / len(WEEKDAYS) if form == "count" else 0
        return ((counts - usual) / self.layout.days_per_row)[places]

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
    def _days(self) -> tuple[Ints, Mask, Ints]:
        """The days from each distinct row's start, as columns; which lie within it; and each row's column."""
        times, layout = self.times, self.layout
        if (local := times.days) is not None:
            starts, places = np.unique(day_of(local - layout.lead), return_inverse=True)
            stops = starts + layout.days_per_row
        else:
            months, places = np.unique(months_of(times, layout.lead), return_inverse=True)
            starts, stops = days_of_months(
                months + np.array([[0], [round(layout.step / DAYS_PER_MONTH) or 1]])
            )
        days = starts + np.arange(np.max(stops - starts))[:, None]
        return days, days < stops, places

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
        return Calendar(first - CALENDAR_MARGIN, last + CALENDAR_MARGIN, self._holidays, self.times.worked)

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
        days = self._days[0].ravel()
        if form == "count":
            is_working = name == WORKING_DAY
            return (
                np.isin(days, self._calendar.working)
                if is_working
                else weekday_of(days) == WEEKDAYS.index(name)
            )
        if form == "worked":
            return np.isin(days, self.times.worked)
        if form == "put off":
            return np.isin(days, self._calendar.moved(self._holidays[weekday_of(self._holidays) < 5], 1))
        on, until, since = self._once(Inputs._distances, kind, name)
        if form == "unmet":
            met = {name: each for name, each in self.times.holidays.items() if name in self.layout.holidays}
            return on & ~np.isin(days, every_day(met))
        if form == "working":
            return on & (weekday_of(days) < 5)
        if form == "bridge":
            return ((until == 1) & (weekday_of(days) == 0)) | ((since == 1) & (weekday_of(days) == 4))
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
        if shape in HOURS:
            return day_of(local * len(HOURS)) % len(HOURS) == HOURS.index(shape)
        week = np.reshape(self.layout.shapes["rest" if shape == "work" else shape], (len(WEEKDAYS), -1))
        table = (week - week[MIDWEEK].mean(axis=0) if shape == "work" else week).ravel()
        return table[week_slots(local, len(table))]
