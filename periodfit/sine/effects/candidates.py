"""The features that are tried for each input, each with its prior.

A few are always in the model, pooled with their like and so shrunk towards what those share. The rest, such
as a holiday's eve or a regressor's lag, enter only on evidence.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.effects.background import has_months
from periodfit.sine.effects.days import WEEKDAYS, WORKING_DAY, YEARLY
from periodfit.sine.effects.features import ANY, HOURS, Backdrop, Feature, Standard
from periodfit.sine.effects.hints import Hints, Window
from periodfit.sine.effects.inputs import Inputs
from periodfit.sine.effects.regression import Prior

Candidates = Iterator[tuple[Feature, Prior]]

LATE = 2
"""The round from which a regressor's lags and interactions are tried."""
DRIFTING = 0.7
"""The share of a regressor's variance that lies between fortieths of the record, if it drifts."""
LOW_BAR, WARY_BAR = 6.0, 30.0
"""For the line of a regressor that drifts, and for its bends and lags."""
BAR = 9.0
"""A squared score that chance passes once in 400 times."""
HIGH_BAR = 13.0
"""For what spans many rows, which memory in the noise flatters, or is one of many alike."""
NEAR = [("days", day, day) for day in (-1, 1, -2, 2, -3, 3)]
AROUND = [
    ("ramp", -4, -1),
    ("ramp", -7, -1),
    ("ramp", -14, -1),
    ("ramp", -28, -1),
    ("days", 1, 6),
    ("ramp", 1, 14),
]
AROUND_WEEKS = [("days", -7, -1), ("days", 1, 7), ("ramp", -14, -1), ("ramp", -28, -1), ("ramp", 1, 14)]
WITH_NEIGHBOURS = 10
"""Of the positions that were found, the plainest. The rest are mostly their neighbours."""
WITH_HOURS = 3
"""Those whose effect may keep to some hours, as a nightly job does."""
KNOTS, LAGGED_KNOTS = 9, 3
ROWS_PER_KNOT = 15
DELAYS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 24)
WINDOWS = (2, 3, 6, 12, 24, 48, 96)
"""In rows or, where rows are closer than that, in half hours too."""
MOST_LAGGED = 480
"""Columns, among all the regressors."""


def scale_of(x: Floats) -> Standard:
    """A flag is measured from its lower value, and any other regressor from its mean."""
    low, high = float(x.min()), float(x.max())
    if ((x == low) | (x == high)).all():
        return Standard(low, high - low or 1.0, 0.0, float(high > low))
    size = max(-low, high)
    centre, unit = float((x / size).mean() * size), float((x / size).std() * size)
    return Standard(centre, unit, (low - centre) / unit, (high - centre) / unit)


def plain_candidates(inputs: Inputs) -> Candidates:
    """Each input's own direct effect, which is enough to choose the link and to measure the noise."""
    layout = inputs.layout
    if has_months(inputs.times, layout.step):
        yield Feature("calendar", WORKING_DAY, "count"), Prior(bar=BAR)
        trading = Prior("trading days", layout.days_per_row / 3, "noise", BAR, dormant=True)
        yield from ((Feature("calendar", day, "count"), trading) for day in WEEKDAYS)
    elif layout.holidays:
        yield Feature("holiday", ANY), Prior("every holiday", 0.3, bar=BAR)
    for position in layout.positions:
        yield Feature("calendar", position.name), Prior("positions", 1.0)
    for name in inputs.times.events:
        yield Feature("event", name), Prior("events", 1.0, bar=BAR)
    for name, texts in layout.categories.items():
        prior = Prior(f"category {name}", 1.0)
        yield from ((Feature("category", name, "is", at=text), prior) for text in texts[1:])
        yield Feature("category", name, "unmet"), prior
    for name in layout.scales:
        if np.ptp(x := inputs.lagged(name)):
            line, bends = Prior(f"line {name}", 1.0), Prior(f"bends {name}", 0.1, "noise", HIGH_BAR)
            if _drifts(x, inputs):
                line = Prior(line.pool, 0.1, "noise", LOW_BAR)
                bends = bends._replace(bar=WARY_BAR, dormant=True)
            yield Feature("regressor", name, "line"), line
            yield from ((Feature("regressor", name, form, at=at), bends) for form, at in _hinges(x, KNOTS))


def finer_candidates(inputs: Inputs, hints: Hints, with_lags: bool) -> Candidates:
    layout = inputs.layout
    for name in layout.scales:
        if np.ptp(inputs.lagged(name)):
            yield from _varying(name, inputs)
        if with_lags and np.ptp(inputs.times.regressors[name]):
            yield from _lags(name, inputs, hints)
    yield from (_holidays if inputs.times.first_month is None else _movable_feasts)(inputs, hints)
    for rank, position in enumerate(layout.positions):
        source = Feature("calendar", position.name)
        yield from _shaped(source, layout, "position", 0.5)
        if rank < WITH_NEIGHBOURS:
            yield from _neighbours(source, inputs, hints, NEAR + AROUND * (position.rule in YEARLY))
        if rank < WITH_HOURS and 0 < layout.step < 0.5:
            hours = Prior(f"hours of {position.name}", 0.5, "noise", HIGH_BAR, dormant=True)
            yield from ((source._replace(shape=hour), hours) for hour in HOURS)
    for name in inputs.times.events:
        yield from _shaped(Feature("event", name), layout, "event", 0.1)


def _movable_feasts(inputs: Inputs, hints: Hints) -> Candidates:
    """In monthly rows a holiday shows only when it moves to another month. The rest is the year's shape."""
    for name in inputs.layout.holidays:
        for window in (("days", 0, 0), *AROUND_WEEKS):
            yield Feature("holiday", name, *window), Prior(bar=HIGH_BAR if window[1] else BAR)


def _holidays(inputs: Inputs, hints: Hints) -> Candidates:
    layout = inputs.layout
    if not layout.holidays:
        return
    every, days = Feature("holiday", ANY), layout.days_per_row
    for shape in layout.shapes:
        yield (
            every._replace(shape=shape),
            Prior(f"every holiday {shape}", 1.0 if shape == "rest" else 0.3, "one"),
        )
    if days > 1:
        # A week's total has no weekday to pull, but it loses less to a holiday that falls on a weekend.
        yield every._replace(form="working"), Prior("every working holiday", 0.3 * days, bar=BAR)
    if len(inputs.times.worked):
        shape = "work" if "rest" in layout.shapes else ""
        yield every._replace(form="worked", shape=shape), Prior("worked", 1.0, "one" if shape else "values")
    flat = Prior("beside every holiday", 0.2 * days, "noise", BAR)
    pull = Prior("pull beside every holiday", 0.1, "one", BAR, pull=True)
    for window in AROUND_WEEKS[:2] if days > 1 else [*NEAR[:2], ("bridge", 0, 0)]:
        for shape in _day_shapes(layout):
            yield Feature("holiday", ANY, *window, shape=shape), pull if shape else flat
    if days == 1:
        yield every._replace(form="put off"), Prior(bar=BAR)
    for source in (every._replace(form="unmet"), *(Feature("holiday", name) for name in layout.holidays)):
        yield source, Prior("holiday", days, "noise", BAR)
        yield from _shaped(source, layout, "holiday", 0.1)
        if source.name != ANY:
            yield from _neighbours(source, inputs, hints, AROUND_WEEKS if days > 1 else NEAR + AROUND)


def _day_shapes(layout: Backdrop) -> list[str]:
    return ["", *[shape for shape in ("rest", "night") if shape in layout.shapes][:1]]


def _shaped(source: Feature, layout: Backdrop, pool: str, size: float) -> Candidates:
    for shape in layout.shapes:
        yield source._replace(shape=shape), Prior(f"{pool} {shape}", size, "one", BAR, True)


def _neighbours(source: Feature, inputs: Inputs, hints: Hints, windows: list[Window]) -> Candidates:
    """Once one of them has shown that a feast reaches beyond its day, all are let in, and shrunk together."""
    if not hints.neighbours(source, windows):
        return
    layout, (start, end) = inputs.layout, inputs.extent
    shapes, days = _day_shapes(layout), inputs.occurrences(source.kind, source.name).tolist()
    for form, first, last in windows:
        # A run-up that the record has only begun cannot be told from a change of level.
        if not (seen := sum(start <= day + first and day + last <= end for day in days)):
            continue
        rows = seen * (last - first + 1) / (layout.step or 1.0)
        bar = BAR if first == last else HIGH_BAR
        flat = Prior(f"around {source.name}", layout.days_per_row**0.5, "noise", bar, dormant=True, rows=rows)
        for shape in shapes:
            feature = Feature(source.kind, source.name, form, first, last, shape=shape)
            yield feature, Prior(bar=bar, pull=True, rows=rows) if shape else flat


def _drifts(x: Floats, inputs: Inputs) -> bool:
    """Whether a regressor moves mostly as slowly as a level does. Any two series that do so seem related."""
    days = np.ptp(inputs.times.elapsed) if inputs.times.epoch is not None else len(x)
    run = max(len(x) // 40, int(2 * len(x) / (days + 1)), 4)
    means = x[: len(x) // run * run].reshape(-1, run).mean(axis=1)
    return len(means) > 2 and bool(means.var() > DRIFTING * x.var())


def _hinges(x: Floats, most: int) -> list[tuple[str, float]]:
    """Knots half way between even in value and even in rank, each opening away from the middle."""
    ordered = np.sort(x)
    distinct = ordered[np.r_[True, ordered[1:] > ordered[:-1]]]
    count = min(most, len(x) // ROWS_PER_KNOT)
    knots = distinct[1:-1]
    if len(knots) > count:
        shares = (np.arange(count) + 0.5) / max(count, 1)
        low, high = ordered[len(x) // 100], ordered[-1 - len(x) // 100]
        knots = (ordered[(shares * len(x)).astype(int)] + low + shares * (high - low)) / 2
    inside = [knot for knot in dict.fromkeys(knots.tolist()) if ordered[0] < knot < ordered[-1]]
    return [("above" if knot > 0 else "below", knot) for knot in inside]


def _varying(name: str, inputs: Inputs) -> Candidates:
    """A regressor may act more on some weekdays, or at some times of day."""
    step = inputs.layout.step
    if inputs.times.epoch is None or not 0 < step < 1.01:
        return
    line = Feature("regressor", name, "line")
    if step > 0.5:
        yield from (
            (line._replace(shape=day), Prior(f"weekdays {name}", 0.05, "noise", HIGH_BAR)) for day in WEEKDAYS
        )
        return
    for form, at in [("line", 0.0), *_hinges(inputs.lagged(name), LAGGED_KNOTS)]:
        for shape in ("cos", "sin", *inputs.layout.shapes):
            yield line._replace(form=form, at=at, shape=shape), Prior(bar=HIGH_BAR, first_round=LATE)


def _lags(name: str, inputs: Inputs, hints: Hints) -> Candidates:
    layout = inputs.layout
    forms = [("line", 0.0), *_hinges(inputs.lagged(name), LAGGED_KNOTS)]
    stride = max(round(1 / (48 * layout.step)), 1) if inputs.times.epoch is not None else 1
    lags = {(delay, delay) for delay in DELAYS} | {(1, rows * k) for rows in WINDOWS for k in (1, stride)}
    bar = WARY_BAR if _drifts(inputs.lagged(name), inputs) else HIGH_BAR
    longest = np.ptp(inputs.times.elapsed) / layout.step / 10
    lags_tried = sorted((lag for lag in lags if lag[1] <= longest), key=lambda lag: lag[::-1])
    if not (lags_tried and hints.lags(name, lags_tried)):
        return
    if len(lags_tried) * len(forms) * len(layout.scales) > MOST_LAGGED:
        forms = forms[:1]
    for first, last in lags_tried[: MOST_LAGGED // len(layout.scales)]:
        for form, at in forms:
            yield (
                Feature("regressor", name, form, first, last, at),
                Prior(bar=bar + (form != "line"), first_round=LATE),
            )
