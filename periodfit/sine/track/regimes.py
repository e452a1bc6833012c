"""The past as it bears on the present: without its glitches and episodes, and brought to today's level.

A step that was undone is an episode, and is left out. One that lasted moves all that came before it.
The last step may still be undone, so the forecast is then a mixture of two outlooks.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.findings import Change
from periodfit.sine.track.glitches import glitches
from periodfit.sine.track.history import History
from periodfit.sine.track.steps import FEWEST_ROWS, Step, StepScan
from periodfit.sine.track.surges import surge

FEWEST_CELLS = 20
LONGEST_EPISODE = 0.35
"""As a share of the record. Past that, neither level is the usual one."""
SUDDEN_END = 0.1
"""The share of the record by which an episode that began by degrees may outlast what has come since."""
UNDONE = 0.3
"""The share of a step that may remain when its episode is over."""
OUTAGE_ENDS, SHIFT_ENDS = 0.95, 0.4
"""The chance that a fresh step is ever undone, if the cycles stopped with it and if they went on."""
SETTLING = 0.15
"""The share of the earlier record after which a shift is e times less likely to be undone."""
GLITCH_ROWS = 9
"""A departure of fewer rows is more often a fault of the feed, and ends sooner than its age suggests."""
FLAT = 0.05
UNCONFIRMED_LASTS = (0.08, 0.3)
"""The chance that one, and that two, wild last rows begin a shift, in a series with no other glitch."""
LEAST_CHANCE = 0.01
FRESH = 0.08


@dataclass(frozen=True)
class Regime:
    history: History
    size: float = 1.0
    """Of the detected cycles now, over their size as it was detected."""


@dataclass(frozen=True)
class Departure:
    """One that has lasted d is as likely to last d more as not, if it ends at all (the Lindy effect)."""

    other: Regime
    """The one before it. With an age of 0 it is the reverse: a shift that wild last rows may have begun."""
    age: float
    chance: float

    def ended(self, leads: Floats) -> Floats:
        """The chance that the other regime holds at each lead."""
        if not self.age:
            return self.chance * (leads > 0)
        pace = leads * (1 + (GLITCH_ROWS / self.age) ** 2)
        return self.chance * pace / (pace + self.age)


@dataclass(frozen=True)
class Regimes:
    present: Regime
    departure: Departure | None
    changes: list[Change]
    """With times in slots."""
    glitches: Floats
    """At each cell of the history."""

    @classmethod
    def of(cls, history: History, exponent: float) -> Regimes:
        if not (cells := surge(history)):
            return cls._by_steps(history, exponent)
        kept, excess = np.ones(len(history), bool), np.zeros(len(history))
        kept[cells] = False
        rest = cls._by_steps(history[kept], exponent)
        excess[kept] = rest.glitches
        size = history.values[cells].mean() - np.median(history.values[kept])
        episode = Change("episode", history.positions[cells.start], history.positions[cells.stop - 1], size)
        return replace(
            rest, changes=sorted([episode, *rest.changes], key=lambda one: one.start), glitches=excess
        )

    @classmethod
    def _by_steps(cls, history: History, exponent: float) -> Regimes:
        excess = glitches(history)
        history = replace(history, values=history.values - excess) if excess.any() else history
        steps = (scan := StepScan(history)).steps() if len(history) >= FEWEST_CELLS else []
        if not steps:
            return cls(Regime(history), _unconfirmed(Regime(history), excess), [], excess)
        episodes, lasting, kept = _sorted_out(history, scan.level, steps)
        history, level = history[kept], scan.level[kept]
        cells = np.unique(np.searchsorted(np.flatnonzero(kept), lasting)).tolist()
        bounds = [
            0,
            *(cell for cell in cells if FEWEST_ROWS <= cell <= len(history) - FEWEST_ROWS),
            len(history),
        ]
        regime, departure, shifts = Regime(history), None, []
        for first, cell, last in zip(bounds, bounds[1:], bounds[2:], strict=False):
            size, start = scan.size(level[first:cell], level[cell:last]), float(history.positions[cell])
            at = cell - (len(history) - len(regime.history))
            before = Regime(regime.history[:at], regime.size)
            regime = _stepped(regime, at, at + last - cell, size, exponent)
            shifts.append(Change("shift", start, None, size, scan.error))
            departure = _departure(before, start, history.positions[-1], stopped=not regime.size)
        departure = departure or _unconfirmed(regime, excess)
        return cls(regime, departure, sorted(episodes + shifts, key=lambda change: change.start), excess)

    def in_episodes(self, positions: Floats, ongoing: bool) -> Mask:
        """With `ongoing`, also in a departure that is fresh, or will more likely end than not."""
        spans = [(change.start, change.end) for change in self.changes if change.end is not None]
        departure = self.departure
        if (
            ongoing
            and departure
            and departure.age
            and (departure.chance > 0.5 or departure.age < FRESH * departure.other.history.span)
        ):
            spans.append((max(change.start for change in self.changes if change.end is None), np.inf))
        inside = np.zeros(len(positions), bool)
        for start, end in spans:
            inside |= (positions > start - 0.5) & (positions < end + 0.5)
        return inside


def _sorted_out(history: History, level: Floats, steps: list[Step]) -> tuple[list[Change], list[int], Mask]:
    """The episodes, the cells at which lasting steps begin, and the cells that lie in no episode."""
    t, kept, episodes, lasting = history.positions, np.ones(len(history), bool), [], []
    for step in steps:
        if not kept[max(step.cell - 1 - step.width // 2, 0) : step.cell + 1].all():
            continue
        first, last, size = step.cell, _end_of_episode(history.weights, level, step), step.size
        if not last:
            # It may be the sudden end of an episode that began by degrees.
            backward = Step(len(t) - step.cell, -step.size, step.width)
            start = _end_of_episode(history.weights[::-1], level[::-1], backward)
            if start and step.cell - (len(t) - start) < len(t) - step.cell + SUDDEN_END * len(t):
                first, last, size = len(t) - start, step.cell, -step.size
        if last:
            kept[first:last] = False
            episodes.append(Change("episode", t[first], t[last - 1], size))
        else:
            lasting.append(step.cell)
    return episodes, [cell for cell in lasting if kept[cell]], kept


def _end_of_episode(weights: Floats, level: Floats, step: Step) -> int:
    """The first cell at which the level is back, at once or by degrees, or 0."""
    usual = np.median(level[max(step.cell - 3 * step.width, 0) : step.cell])
    away = (level[step.cell :] - usual) / step.size
    noise = np.median(np.abs(np.diff(level[max(step.cell - 100, 0) : step.cell + 100]))) / abs(step.size)
    enough = max(1, min(math.ceil((6 * noise) ** 2), step.width))
    sums, first = np.concatenate([[0], np.cumsum(away)]), np.arange(len(away) - enough + 1)
    last = np.minimum(first + step.width, len(away))
    back = np.flatnonzero((sums[last] - sums[first]) / (last - first) < UNDONE)
    if not len(back):
        return 0
    end = step.cell + int(np.argmax(np.cumsum(away[: back[0] + step.width] - UNDONE))) + 1
    brief = weights[step.cell : end].sum() <= LONGEST_EPISODE * weights.sum()
    if not brief or end >= len(level):
        return 0
    # A fall far past the old level is a new step, and no return.
    return end if np.median(away[end - step.cell :][: step.width]) > -2 * UNDONE else 0


def _stepped(regime: Regime, cell: int, last: int, size: float, exponent: float) -> Regime:
    """With the cells before a step raised or scaled to suit it, or dropped if the cycles stopped."""
    history, period = regime.history, regime.history.periods.main
    reach = int(max(4 * period, 28))
    before, after = slice(max(cell - reach, 0), cell), slice(cell, min(last, cell + reach))
    y, fast = history.values, history.fast
    if _movement(y[after]) < FLAT * y[before].std():
        return _begun(history, cell, 0.0)
    if _movement(y[before]) < FLAT * y[after].std():
        return _begun(history, cell, regime.size)
    level = float(np.mean(y[before] - fast[before]))
    ratio = 1 + size / level if level > 0 and y.min() >= 0 and size > -level else 1.0
    scale = ratio if exponent > 0.5 else 1.0
    (old, old_error), (new, new_error) = (_amplitude(y[rows], fast[rows]) for rows in (before, after))
    measured = min(cell, last - cell) >= max(period, 6) and old > 5 * old_error
    if measured:
        if new + 2 * new_error < 0.25 * old * min(ratio, 1):
            return _begun(history, cell, 0.0)
        scale = min((1.0, ratio), key=lambda factor: abs(factor * old - new))
    values = np.concatenate([level + size + scale * (y[:cell] - level), y[cell:]])
    values = np.maximum(values, 0) if y.min() >= 0 and scale != 1 else values
    if scale == 1 or not measured:
        return Regime(replace(history, values=values), regime.size)
    sizes = np.repeat(
        [scale * old / fast[before].std(), max(new, 0) / (fast[after].std() + 1e-300)], [cell, len(y) - cell]
    )
    resized = replace(history, values=values, fast=fast * sizes, slow=history.slow * sizes)
    return Regime(resized, regime.size * sizes[-1])


def _movement(values: Floats) -> float:
    """The largest distance from their median, leaving out one row in eight, such as a holiday."""
    return float(np.sort(np.abs(values - np.median(values)))[-1 - (len(values) + 4) // 8])


def _begun(history: History, cell: int, size: float) -> Regime:
    history = history[cell:]
    return Regime(replace(history, fast=history.fast * bool(size), slow=history.slow * bool(size)), size)


def _amplitude(values: Floats, cycles: Floats) -> tuple[float, float]:
    """The root mean square of the cycles' shape in the values, and its standard error."""
    shape, values = (cycles - cycles.mean()) / (cycles.std() + 1e-300), values - values.mean()
    amplitude = float(np.mean(shape * values))
    return amplitude, float(np.std(values - amplitude * shape) / np.sqrt(len(values))) + 1e-300


def _departure(before: Regime, start: float, end: float, stopped: bool) -> Departure | None:
    history, age = before.history, end - start + 1
    if len(history) - history.blocks < FEWEST_CELLS / 2 or start - history.positions[-1] > max(age, 4):
        return None
    chance = OUTAGE_ENDS if stopped else SHIFT_ENDS
    chance *= math.exp(-age / history.span / (1 if stopped else SETTLING))
    return Departure(before, age, chance) if chance > LEAST_CHANCE else None


def _unconfirmed(regime: Regime, excess: Floats) -> Departure | None:
    """Wild last rows are taken for glitches, but the bands must allow that they are not."""
    if not excess[-1]:
        return None
    rows = 1 + bool(excess[-2] * excess[-1] > 0)
    chance = UNCONFIRMED_LASTS[rows - 1] / (1 + np.count_nonzero(excess[:-rows]) / 4)
    shifted = replace(regime.history, values=regime.history.values + excess[-1])
    return Departure(Regime(shifted, regime.size), 0.0, chance) if chance > LEAST_CHANCE else None
