"""The spacing of a series' rows, which its future rows continue."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Ints
from periodfit.core.grid import LOGGER_JITTER, grid_rate
from periodfit.core.plain import require
from periodfit.timeline.clock import DAY, HOUR, MINUTE, SECOND, WEEK
from periodfit.timeline.months import MonthDay, find_month_day
from periodfit.timeline.opening import Spans, closed_spans, is_open

Points = NDArray[Any]
"""Distinct ascending times: ticks, months or plain numbers."""

_RECENT = 200
"""The latest gaps set the step, so that a logger that changed its rate is continued at the new one."""
_MOST = 0.9
_ROUND_TICKS = sorted(
    [m * 10**k for k in range(6) for m in (1, 2, 5)]
    + [m * unit for unit in (SECOND, MINUTE) for m in (1, 2, 5, 10, 15, 30)]
    + [m * HOUR for m in (1, 2, 3, 6, 12, 24, 48, 168)]
)


@dataclass(frozen=True)
class Cadence:
    """The grid `anchor + k·step`: in ticks for dates, in months with `month_day`, else in the data's unit."""

    step: int | float
    anchor: int | float
    length: int | float
    """The extent of the record, not counting a few rows far from the rest."""
    regular: bool = True
    """If not, `step` is the median gap."""
    on_wall: bool = False
    """Whether the ticks are those of the wall clock, and not of UTC."""
    month_day: MonthDay | None = None
    closed: Spans = ()

    def validate(self) -> None:
        require(self.step > 0 and self.length >= 0, "step", "positive, like length")
        minutes = [minute for span in self.closed for minute in span]
        require(
            minutes == sorted(minutes) and all(0 <= minute <= WEEK // MINUTE for minute in minutes),
            "closed",
            "in order",
        )
        require(
            sum(end - start for start, end in self.closed) < WEEK // MINUTE, "closed", "less than the week"
        )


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

    on_wall = len(steady_wall) > 1 and _follows_wall(utc[-50 * _RECENT :], wall[-50 * _RECENT :])
    points = steady_wall if on_wall else utc
    cadence = _whole_grid(points) or _rough_grid(points) or _scheduled(points, wall) or _irregular(points)
    cadence = replace(cadence, step=max(1, round(cadence.step)), on_wall=on_wall)
    if cadence.closed:
        return cadence
    return replace(cadence, closed=_closed(cadence, wall, int(cadence.anchor) + int(wall[-1] - points[-1])))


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


def _follows_wall(utc: Ints, wall: Ints) -> bool:
    """Whether rows keep their local time of day when the clocks change."""
    gap = int(np.median(np.diff(utc[-_RECENT:])))
    if gap <= HOUR:
        return False  # Such a grid is even on both clocks, and keeps every row only on UTC.
    if np.array_equal(utc, wall):
        return True
    # If the clocks have not changed yet, the one on which the times are round is the likelier.
    on_wall, on_utc = ((len(np.unique(t % DAY)), t[-1] % min(gap, DAY) != 0) for t in (wall, utc))
    return bool(on_wall <= on_utc)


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
    if (rate := grid_rate(gaps[-_RECENT:].astype(float), _MOST)) is None:
        return None
    ratios = gaps * rate
    counts = np.round(ratios)
    fits = (np.abs(ratios - counts) < LOGGER_JITTER * np.minimum(counts, 2)) & (counts > 0) & (counts <= 3)
    if np.mean(counts[-_RECENT:] == 1) < 0.5:
        return None
    step = float(gaps[fits].sum() / counts[fits].sum())
    # The errors of adjacent gaps cancel, so each unbroken run adds about one.
    runs = 1 + np.count_nonzero(np.diff(fits))
    doubt = 3 * np.std(gaps[fits] - counts[fits] * step) * np.sqrt(runs) / counts[fits].sum() + 1e-13 * step
    dated = points.dtype.kind == "i"
    step = next(size for size in _tidy_steps(step, dated) if abs(size - step) <= doubt)
    anchor = _steady_anchor(points[-15:], round(step)) if dated else points[-1].item()
    return Cadence(step, anchor, _length(points))


def _tidy_steps(step: float, dated: bool) -> list[float]:
    """Roundings of a step, the plainest first: whole units, few digits, a whole rate such as 1/30."""
    units = [unit for unit in (DAY, HOUR, MINUTE, SECOND) if dated and step > unit / 2]
    rounded = [float(f"{step:.{digits}g}") for digits in range(1, 18)]
    rate = [1 / round(1 / step)] if 1e-6 < step < 1 else []
    return [*(round(step / unit) * unit for unit in units), *rounded[:3], *rate, *rounded[3:]]


def _steady_anchor(latest: Ints, step: int) -> int:
    """Where the last row would be without its jitter: on a round time, if the rows scatter around one."""
    lags = np.sort((latest - latest[-1] + step // 2) % step - step // 2) + latest[-1]
    middle = int(lags[len(lags) // 2])
    nearest = (middle + step // 2) // step * step
    return nearest if step <= DAY and lags[0] <= nearest <= lags[-1] else middle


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


def _closed(cadence: Cadence, wall: Ints, phase: int) -> Spans:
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
    return closed_spans(phase + (wall - phase + step // 2) // step * step, step)
