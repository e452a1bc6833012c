"""Which cycle is followed as a table over phase: a known clock that shows, or the strongest one."""

from __future__ import annotations

import math

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.core.observations import DAYS_PER_YEAR, Observations
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.track.grid import TimeGrid
from periodfit.sine.track.history import MOST_STEPS, Periods, phases_of

DAYS_PER_WEEK = 7
SLOWER = 1.5
"""A cycle this many times as long as the main one counts as part of the level. A table needs as many."""
SHORTEST_SLOW = 4
"""The time steps up to which a cycle is never part of the level."""
CLOCK_SCORE = 2.0
"""The standard deviations by which a clock's phases must differ for it to get a table, if undetected."""
SAME_PERIOD = 0.03
"""The share by which a free cycle of few time steps may differ from a clock and still be taken for it."""
SLIP = 0.3
"""The time steps by which a cycle may slip over the series and still count as a whole number of them."""


def choose_periods(
    observations: Observations, remainder: Floats, grid: TimeGrid, cycles: list[Cycle], periods: list[float]
) -> Periods:
    """`periods` are those of `cycles`, which come strongest first."""
    span = float(np.ptp(observations.times.elapsed)) / grid.width + 1
    lengths = [_snapped(period / grid.width, span) for period in periods]
    step = (observations.axis.days_per_unit or 0.0) * grid.width
    day, week, year = (
        _snapped(days / step, span) if step else 0.0 for days in (1, DAYS_PER_WEEK, DAYS_PER_YEAR)
    )
    positions = grid.positions(observations.times[-MOST_STEPS:])

    def fits(length: float) -> bool:
        return 2 <= length <= min(span / SLOWER, MOST_STEPS / 2)

    def shows(length: float) -> bool:
        detected = any(math.isclose(length, other, rel_tol=SAME_PERIOD**2) for other in lengths)
        return detected or _phases_differ(positions, remainder[-MOST_STEPS:], length)

    clocks = [length for length in ((year,) if week < 2 else (day, week)) if fits(length) and shows(length)]
    free = [k for k, cycle in enumerate(cycles) if not cycle.is_on_a_clock and fits(lengths[k])]
    main, repeats, coherence = 0.0, 1, 0.0
    if free and (not clocks or (free[0] == 0 and lengths[0] < clocks[-1] * (1 - SAME_PERIOD))):
        main, coherence = lengths[free[0]], _coherence(cycles[free[0]]) * span
    elif clocks:
        main = clocks[-1]
        if day >= 2 and day % 1 == 0 and fits(week) and (main == week or span >= 2 * week):
            main, repeats = week, DAYS_PER_WEEK
    slow = next((length for length in lengths if is_slow(length, main)), 0.0)
    name = {day: "daily", week: "weekly", year: "yearly"}.get(main / repeats, "") if main else ""
    waves = sum(len(cycles[k].frequencies) for k, length in enumerate(lengths) if is_slow(length, main))
    return Periods(main, repeats, year, slow, waves, coherence, name)


def is_slow(period: float, main: float) -> bool:
    """Return whether a mean over the main cycle leaves much of a cycle of so many time steps."""
    return bool(period > max(SLOWER * main, SHORTEST_SLOW))


def _coherence(cycle: Cycle) -> float:
    """Return the lead, in lengths of the series, by which the strongest wave has faded to e^−½, or 0."""
    sizes = np.abs(cycle.amplitudes[:, np.abs(cycle.amplitudes[0]).argmax()])
    kept = math.exp(-0.5) * sizes[0]
    return float(np.interp(-kept, -sizes, cycle.knots - cycle.knots[0])) if sizes[-1] < kept else 0.0


def _snapped(length: float, span: float) -> float:
    return float(round(length)) if abs(length - round(length)) * max(span / length, 1) < SLIP else length


def _phases_differ(positions: Floats, values: Floats, length: float) -> bool:
    """Return the verdict of a Kruskal–Wallis test on the changes from row to row, grouped by phase."""
    changes = np.diff(values)
    ordered = np.sort(changes)
    ranks = ordered.searchsorted(changes, "left") + ordered.searchsorted(changes, "right") - len(changes)
    phases = phases_of(positions[1:], length)
    counts = np.bincount(phases)
    groups, between = np.count_nonzero(counts), np.sum(np.bincount(phases, ranks) ** 2 / counts.clip(1))
    if groups < 2 or (spare := len(ranks) - groups) < 2 or not between:
        return False
    ratio = between / (groups - 1) / max((ranks @ ranks - between) / spare, TINY)
    # Neighbouring changes share a row, which makes the log of the ratio vary half as much again.
    return math.log(ratio) > CLOCK_SCORE * math.sqrt(1.5 * (2 / (groups + 1) + 2 / spare))
