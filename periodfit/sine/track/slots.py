"""How rows enter the history: the slots that they fall in, and the cycles that were detected in them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.grid import grid_rate
from periodfit.core.observations import DAYS_PER_MONTH, DAYS_PER_YEAR, Observations, Times
from periodfit.core.plain import require
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.track.history import MOST_SLOTS, Periods

FEWEST_CYCLES = 1.5
"""A table over phase needs some phases that were seen twice, or it has no record to be judged by."""
CLOCK_SCORE = 2.5
"""Standard deviations by which a clock's phases must differ for it to get a table, if it was not detected."""
ON_GRID = 0.9
EMPTIEST = 4
"""Irregular rows get slots of their median gap, but no more than this many slots per row."""


@dataclass(frozen=True)
class Slots:
    """Even spans of time, numbered from the one whose middle is `origin`."""

    origin: float
    width: float
    on_wall: bool
    on_grid: bool

    @classmethod
    def of(cls, times: Times, on_wall: bool) -> Slots:
        gaps, span = np.diff(times.elapsed[-MOST_SLOTS:]), float(times.elapsed[-1] - times.elapsed[0])
        gaps = gaps[gaps > 0] if gaps.any() else np.array([span])
        rate, gap = grid_rate(gaps, ON_GRID), float(np.median(gaps))
        on_grid = rate is not None and rate * gap < EMPTIEST
        width = 1 / rate if rate and on_grid else max(gap, span / (EMPTIEST * len(times)))
        last = (times.wall if on_wall and times.wall is not None else times.elapsed)[-1]
        return cls(float(last), width, on_wall, on_grid)

    def validate(self) -> None:
        require(self.width > 0, "width", "positive")

    def positions(self, times: Times) -> Floats:
        reading = times.wall if self.on_wall and times.wall is not None else times.elapsed
        return (reading - self.origin) / self.width

    def moved(self, times: Times, slots: Floats) -> Times:
        """The times, each later by so many slots."""
        later = slots * self.width
        wall = None if times.wall is None else times.wall + later
        months = None if times.months is None else times.months + later / DAYS_PER_MONTH
        return replace(times, elapsed=times.elapsed + later, wall=wall, months=months)

    def readings(self, positions: Floats) -> Floats:
        return self.origin + positions * self.width


def choose_periods(
    observations: Observations, remainder: Floats, slots: Slots, cycles: list[Cycle], periods: list[float]
) -> Periods:
    """A known clock that shows in the data, or else the strongest cycle. `periods` are those of `cycles`."""
    span = (observations.times.elapsed[-1] - observations.times.elapsed[0]) / slots.width + 1
    lengths = [_snapped(period / slots.width, span) for period in periods]
    days_per_slot = (observations.axis.days_per_unit or 0.0) * slots.width
    day, week, year = (
        _snapped(days / days_per_slot, span) if days_per_slot else 0.0 for days in (1, 7, DAYS_PER_YEAR)
    )

    def fits(length: float) -> bool:
        return 2 <= length <= min(span / FEWEST_CYCLES, MOST_SLOTS / 2)

    def shows(length: float) -> bool:
        detected = any(math.isclose(length, other, rel_tol=0.002) for other in lengths)
        recent = slice(-MOST_SLOTS, None)
        return detected or _phases_differ(
            slots.positions(observations.times[recent]), remainder[recent], length
        )

    clocks = [length for length in ((year,) if week < 2 else (day, week)) if fits(length) and shows(length)]
    free = [
        k for k, cycle in enumerate(cycles) if cycle.name.startswith(("cycle", "tid")) and fits(lengths[k])
    ]
    near_clock = bool(lengths) and any(
        abs(lengths[0] / clock - 1) < 0.03 and lengths[0] < 12 for clock in clocks
    )
    main, repeats, coherence = 0.0, 1, 0.0
    if free and (not clocks or (free[0] == 0 and lengths[0] < clocks[-1] and not near_clock)):
        main, cycle = lengths[free[0]], cycles[free[0]]
        order = round(cycle.frequencies[np.abs(cycle.amplitudes[0]).argmax()] / cycle.frequencies.min())
        repeats = order if order > 1 and main % order == 0 and main >= 2 * order else 1
        coherence = _coherence(cycle) * span
    elif clocks:
        main = clocks[-1]
        if day >= 2 and day % 1 == 0 and fits(week) and (main == week or span >= 2 * week):
            main, repeats = week, 7
    slow = next((length for length in lengths if is_slow(length, main)), 0.0)
    name = {day: "daily", week: "weekly", year: "yearly"}.get(main / repeats, "") if main else ""
    waves = [0, 0]
    for cycle, length in zip(cycles, lengths, strict=True):
        waves[is_slow(length, main)] += len(cycle.frequencies)
    return Periods(main, repeats, year, slow, (waves[0], waves[1]), coherence, name)


def is_slow(period: float, main: float) -> bool:
    """Whether a mean over the main cycle leaves much of a cycle of so many slots."""
    return bool(period > max(1.5 * main, 4))


def _coherence(cycle: Cycle) -> float:
    """The lead, in record lengths, at which detection has faded the strongest wave by e^−½; 0 for never."""
    sizes = np.abs(cycle.amplitudes[:, np.abs(cycle.amplitudes[0]).argmax()])
    kept = math.exp(-0.5) * sizes[0]
    return float(np.interp(-kept, -sizes, cycle.knots - cycle.knots[0])) if sizes[-1] < kept else 0.0


def _snapped(length: float, span: float) -> float:
    """A whole number of slots, if the cycle keeps in step with that all through the record."""
    return float(round(length)) if abs(length - round(length)) * max(span / length, 1) < 0.3 else length


def _phases_differ(positions: Floats, values: Floats, length: float) -> bool:
    """A one-way analysis of variance of the changes from row to row, by phase."""
    changes = np.diff(values)
    # A wild stretch, such as a launch, must not drown the rest.
    runs = np.arange(len(changes)) // max(2 * round(length), 20)
    sizes = np.bincount(runs, np.abs(changes)) / np.bincount(runs)
    changes = changes / (np.maximum(sizes, np.median(sizes))[runs] + 1e-300)
    phases = np.rint(positions[1:] % length).astype(np.int64) % round(length)
    counts = np.bincount(phases)
    groups = np.count_nonzero(counts)
    changes = (changes - changes.mean()) / (np.abs(changes).max() + 1e-300)
    between = float(np.sum(np.bincount(phases, changes) ** 2 / np.maximum(counts, 1)))
    spare = len(changes) - groups
    if groups < 2 or spare < 2 or not between:
        return False
    ratio = between / (groups - 1) / max((changes @ changes - between) / spare, 1e-300)
    # Neighbouring changes share a row, which makes the ratio vary half as much again.
    return math.log(ratio) > CLOCK_SCORE * math.sqrt(3 / (groups + 1) + 3 / spare) * 0.8
