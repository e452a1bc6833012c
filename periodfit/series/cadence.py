"""The spacing of a series' rows, which its future rows continue."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periodfit.forecast.protocol import Floats, Ints
from periodfit.series.clock import DAY, HOUR, MINUTE, SECOND
from periodfit.series.months import MonthDay, find_month_day
from periodfit.series.opening import Spans, closed_spans, is_open

Points = NDArray[Any]
"""Distinct ascending times: ticks, months or plain numbers."""

_RECENT = 200
"""The latest gaps set the step, so that a logger that changed its rate is continued at the new one."""
_MOST = 0.9
_JITTER = 0.15
_ROUND_TICKS = sorted(
    [m * 10**k for k in range(6) for m in (1, 2, 5)]
    + [m * unit for unit in (SECOND, MINUTE) for m in (1, 2, 5, 10, 15, 30)]
    + [m * HOUR for m in (1, 2, 3, 6, 12, 24, 48, 168)]
)


@dataclass(frozen=True)
class Cadence:
    """The grid `anchor + k·step`: in ticks for dates, in months with `month_day`, else in the data's unit."""

    step: float
    anchor: float
    length: float
    """The extent of the record, not counting a few rows far from the rest."""
    regular: bool = True
    """If not, `step` is the median gap."""
    on_wall: bool = False
    """Whether the ticks are those of the wall clock, and not of UTC."""
    month_day: MonthDay | None = None
    closed: Spans = ()


def numeric_cadence(times: Floats) -> Cadence:
    points = distinct(times)
    cadence = _whole_grid(points) if (points == np.round(points)).all() else None
    return cadence or _rough_grid(points) or _irregular(points)


def dated_cadence(utc: Ints, wall: Ints) -> Cadence:
    if (utc[1:] == utc[:-1]).any():
        utc, rows = np.unique(utc, return_index=True)
        wall = wall[rows]
    steady_wall = wall if (wall[1:] > wall[:-1]).all() else distinct(np.maximum.accumulate(wall))
    if len(steady_wall) > 1 and (month_day := find_month_day(steady_wall[-_RECENT:])):
        months = distinct(np.round(month_day.position(steady_wall)).astype(np.int64))
        if len(months) > 1:
            sparse = Cadence(int(np.gcd.reduce(np.diff(months))), int(months[-1]), _length(months))
            return replace(_whole_grid(months) or sparse, on_wall=True, month_day=month_day)

    # An hourly grid is even on both clocks, and keeps every row across daylight saving only on UTC.
    coarse = len(steady_wall) > 1 and np.median(np.diff(utc[-_RECENT:])) > HOUR
    on_wall = bool(coarse and _variety(wall) <= _variety(utc))
    points = steady_wall if on_wall else utc
    cadence = _whole_grid(points) or _rough_grid(points) or _scheduled(points, wall) or _irregular(points)
    cadence = replace(cadence, step=max(1, round(cadence.step)), on_wall=on_wall)
    return cadence if cadence.closed else replace(cadence, closed=_closed(cadence, wall))


def distinct(ascending: Points) -> Points:
    return ascending[np.r_[True, ascending[1:] != ascending[:-1]]]


def round_step(step: float, dated: bool) -> float:
    """The largest round step that is no longer than `step`."""
    if dated and step < 14 * DAY:
        return max(ticks for ticks in _ROUND_TICKS if ticks <= max(step, 1))
    if dated:
        return int(step // DAY) * DAY
    exponent = int(np.floor(np.log10(step)))
    return max(size for m in (0.5, 1, 2, 5) if (size := float(f"{m}e{exponent}")) <= step)


def _variety(ticks: Ints) -> int:
    return len(np.unique(ticks[-50 * _RECENT :] % DAY))


def _length(points: Points) -> float:
    trim = len(points) // 20
    return float(min(points[-1] - points[0], 2 * (points[-1 - trim] - points[trim])))


def _irregular(points: Points) -> Cadence:
    return Cadence(float(np.median(np.diff(points))), points[-1].item(), _length(points), regular=False)


def _whole_grid(points: Points) -> Cadence | None:
    """A step that divides nearly every recent gap exactly."""
    recent = points[-_RECENT:]
    gaps = np.diff(recent)
    sizes, counts = np.unique(gaps, return_counts=True)
    for step in (sizes[counts.argmax()], sizes[0]):
        fits = gaps % step == 0
        # One row off the grid spoils two gaps, which is a large share of a short record.
        enough = fits.mean() >= _MOST or (len(gaps) >= 8 and np.count_nonzero(~fits) <= 2)
        if enough and np.mean(gaps == step) >= 0.25:
            return Cadence(step.item(), recent[1:][fits][-1].item(), _length(points))
    return None


def _rough_grid(points: Points) -> Cadence | None:
    """A step that the gaps are near multiples of, as with a jittery logger or times rounded in print."""
    gaps = np.diff(points)
    ratios = gaps / np.quantile(gaps[-_RECENT:], 0.4, method="lower")
    counts = np.round(ratios)
    fits = (np.abs(ratios - counts) < _JITTER * np.minimum(counts, 2)) & (counts > 0)
    if fits[-_RECENT:].mean() < _MOST or np.mean(counts[-_RECENT:] == 1) < 0.5:
        return None
    fits &= counts <= 3
    step = float(gaps[fits].sum() / counts[fits].sum())
    # The errors of adjacent gaps cancel, so each unbroken run adds about one.
    runs = 1 + np.count_nonzero(np.diff(fits))
    doubt = 3 * np.std(gaps[fits] - counts[fits] * step) * np.sqrt(runs) / counts[fits].sum() + 1e-13 * step
    dated = points.dtype.kind == "i"
    units = [unit for unit in (DAY, HOUR, MINUTE, SECOND) if dated and step > unit / 2]
    tidy = [float(round(step / unit) * unit) for unit in units]
    tidy += [float(f"{step:.{digits}g}") for digits in range(1, 18)]
    step = next(size for size in tidy if abs(size - step) <= doubt)
    # Dates keep the phase of the latest rows, and not of the last alone.
    early = np.sort((points[-9:] - points[-1] + step // 2) % step - step // 2) if dated else [0]
    return Cadence(step, points[-1].item() + int(early[len(early) // 2]), _length(points))


def _scheduled(points: Points, wall: Ints) -> Cadence | None:
    """Uneven gaps that repeat every day or week, such as rows at 08:00, 12:00 and 18:00."""
    recent = points[-_RECENT:]
    step = int(np.gcd.reduce(np.r_[np.diff(recent), DAY]))
    if step % MINUTE or recent[-1] - recent[0] > 1e6 * step:
        return None
    closed = closed_spans(wall, step)
    slots = np.arange(wall[-len(recent)], wall[-1] + 1, step)
    if closed and len(recent) >= 0.7 * is_open(closed, slots).sum():
        return Cadence(step, points[-1].item(), _length(points), closed=closed)
    return None


def _closed(cadence: Cadence, wall: Ints) -> Spans:
    step = int(cadence.step)
    if step > 4 * DAY:
        return ()
    if not cadence.regular:
        return closed_spans(wall, HOUR if step < DAY else DAY)
    if step < MINUTE:
        return closed_spans(wall, MINUTE)
    if DAY % step or step % MINUTE:
        return closed_spans(wall, HOUR if step < HOUR else DAY)
    # Jitter must not move a row into the slot next to its own.
    phase = int(cadence.anchor) % step if cadence.on_wall else int(wall[-1]) % step
    return closed_spans(phase + (wall - phase + step // 2) // step * step, step)
