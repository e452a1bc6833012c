"""The ordinary series, as far as learning effects needs it: a flexible level, the clocks, and other cycles.

It is fitted with the effects so that neither is taken for the other, and then thrown away.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.observations import DAYS_PER_YEAR, Times
from periodfit.sine.effects.days import MIDWEEK, months_of
from periodfit.sine.effects.features import week_slots
from periodfit.sine.effects.regression import Prior
from periodfit.sine.robust.shifts import ShiftScan

if TYPE_CHECKING:
    from periodfit.sine.detect.detection import Detection
    from periodfit.sine.linear.cycles import Cycle

MOST_KNOTS, ROWS_PER_KNOT = 40, 10
KNOT_DAYS = 42
"""A level that bent faster would follow the rush before a feast."""
YEARLY_HARMONICS, MONTHLY_HARMONICS = 4, 4
TABLE_REPEATS = 2.5
"""The days or weeks that a table over their phase needs."""
FINEST_SLOT = 1 / 48
WAVES = 8
"""Of each detected cycle, the strongest get free amplitudes. The rest of its shape is scaled as a whole."""
STRONG, WEEKEND = 0.3, (6, 5, 4)
"""The share of the noise by which a day of rest must differ from midweek, and the days that may be it."""
SHIFT = Prior(bar=20.0)
WIDE = Prior("wide", 3.0)


def has_clocks(times: Times, step: float) -> bool:
    """Whether there are rows enough for a table over the phase of the day, the week or the year."""
    return _slots_per_week(times, step) > 0 or has_months(times, step)


def has_months(times: Times, step: float) -> bool:
    """Whether the rows are months or quarters, over enough years for a table of those."""
    is_seasonal = times.first_month is not None and 0 < step < DAYS_PER_YEAR / 3
    return is_seasonal and len(times) * step > TABLE_REPEATS * DAYS_PER_YEAR


def other_cycles(detection: Detection, times: Times, step: float) -> list[Cycle]:
    """Those that the clocks do not hold."""
    weekly = np.ptp(times.elapsed) >= 7 * TABLE_REPEATS
    held = ("daily", "monthly", "yearly", "weekly")[: 3 + weekly] if has_clocks(times, step) else ()
    return [cycle for cycle in detection.cycles if cycle.name not in held]


def _slots_per_week(times: Times, step: float) -> int:
    if times.epoch is None or not 0 < step < 1.01:
        return 0
    per_day = round(1 / max(step, FINEST_SLOT))
    return 7 * per_day if np.ptp(times.elapsed) >= TABLE_REPEATS * (7 if per_day == 1 else 1) else 0


class Background:
    def __init__(self, times: Times, step: float, detection: Detection | None) -> None:
        self._slots, local, span = _slots_per_week(times, step), times.days, float(np.ptp(times.elapsed))
        self.groups: Ints = np.zeros(len(times), np.int64)
        """The rows that share a month, a phase of the week or, in a short record, of the day."""
        if has_months(times, step):
            self.groups = months_of(times) % 12
        self._weekly = bool(self._slots and span >= 7 * TABLE_REPEATS)
        if local is not None and self._slots:
            self.groups = week_slots(local, self._slots) % (self._slots if self._weekly else self._slots // 7)
        t = (times.elapsed - times.elapsed[0]) / (span or 1.0)
        knots = min(MOST_KNOTS, len(times) // ROWS_PER_KNOT)
        if local is not None:
            knots = min(knots, round(max(span / KNOT_DAYS, min(span / 7, 6))))
        blocks = [(t[None], WIDE), (_rises(t, knots), Prior("level", 0.7, "noise"))]
        if local is not None:
            blocks += _seasons(local, times.months, span, self._slots > 7)
        for cycle in other_cycles(detection, times, step) if detection else ():
            assert detection is not None
            blocks.append((_waves(cycle, detection, times), WIDE))
        self.columns = np.concatenate([columns for columns, _ in blocks])
        self.priors = [prior for columns, prior in blocks for _ in columns]

    def shapes(self, remainder: Floats, noise: float) -> dict[str, list[float]]:
        """`Backdrop.shapes`, from what the columns and the effects leave of the values."""
        if not self._slots:
            return {}
        counts = np.bincount(self.groups, minlength=self._slots if self._weekly else self._slots // 7)
        means = np.bincount(self.groups, remainder, len(counts)) / np.maximum(counts, 1)
        seen = counts >= max(counts.max() / 4, 1)
        week = np.resize(np.where(seen, means, np.nan), (7, self._slots // 7))
        shapes = {}
        if self._slots > 7:
            shapes["night"] = np.nanmin(week) - week
        # Sunday, unless Saturday or Friday differs far more from the middle of the week.
        gaps = [
            np.nan_to_num(np.abs(week[day] - week[MIDWEEK])).mean() / 1.5**k for k, day in enumerate(WEEKEND)
        ]
        if max(gaps) > STRONG * noise:
            shapes["rest"] = week[WEEKEND[int(np.argmax(gaps))]] - week
        return {name: np.nan_to_num(table).ravel().tolist() for name, table in shapes.items()}


def jumps(times: Floats, remainder: Floats) -> Floats:
    """Return a step at each jump of the level, and the episodes between one and the next."""
    found = [jump.row for jump in ShiftScan(times, remainder, remainder, ()).jumps]
    steps = 1.0 * (np.arange(len(remainder)) >= np.array(found)[:, None])
    return np.concatenate([steps, steps[:-1] - steps[1:]])


def _rises(t: Floats, count: int) -> Floats:
    """Rises from one knot to the next. With independent sizes, they make a random walk."""
    return np.clip(t * count - np.arange(count)[:, None], 0, 1)


def _seasons(
    local: Floats, months: Floats | None, span: float, within_days: bool
) -> list[tuple[Floats, Prior]]:
    """The year, the month, and the way in which the day's shape changes through it."""
    year, blocks = 2 * np.pi * local / DAYS_PER_YEAR, []
    if span > 1.2 * DAYS_PER_YEAR:
        waves = _harmonics(year, YEARLY_HARMONICS)
        blocks += [(waves[:2], Prior("year", 0.5)), (waves[2:], Prior("seasons", 0.1))]
    if span > DAYS_PER_YEAR / 2 and months is not None:
        blocks.append((_harmonics(2 * np.pi * months, MONTHLY_HARMONICS), Prior("month", 0.1, "noise")))
    if within_days and span > DAYS_PER_YEAR / 6:
        products = _harmonics(year, 1)[:, None] * _harmonics(2 * np.pi * local, 4)
        blocks.append((products.reshape(-1, len(local)), Prior("day by season", 0.1)))
    return blocks


def _harmonics(angles: Floats, count: int) -> Floats:
    powers = np.cumprod(np.broadcast_to(np.exp(1j * angles), (count, len(angles))), axis=0)
    return np.stack([powers.real, powers.imag], axis=1).reshape(2 * count, -1)


def _waves(cycle: Cycle, detection: Detection, times: Times) -> Floats:
    t = detection.frame.time(times, cycle.clock)
    strongest = np.argsort(-np.abs(cycle.amplitudes[0]))[:WAVES]
    angles, whole = 2 * np.pi * np.outer(cycle.frequencies[strongest], t), cycle.at(t)
    rest = [whole / (whole.std() or 1.0)] * (len(cycle.frequencies) > WAVES)
    return np.array([*np.cos(angles), *np.sin(angles), *rest]) * detection.frame.cycle_gain(times)
