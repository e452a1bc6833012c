"""Views of a series: each takes out one guess at the cycles, and leaves a remainder for the rules to follow.

    remainder(t) = scale(value(t)) − shifts(t) − detected cycles(t) − table(t − period)

A table sums up the earlier cycles at each phase, so it costs O(n) however sharp the shape is. It holds the
values themselves, or their anomalies about the detected cycles and the level.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.sine.robust.scale import LogScale, gain
from periodfit.sine.robust.shifts import shift_sizes
from periodfit.sine.track.history import Regime

CYCLES_IN_TABLE = 8
DECAY = 0.7
"""The weight that a cycle keeps in a weighted table with each later one."""
STAND_IN_PERIOD = 8
"""The time steps that count as one cycle in a series that has none."""


class View(NamedTuple):
    log: bool = False
    fast: bool = True
    slow: bool = True
    """Whether the detected cycles of each kind are taken out."""
    period: str = ""
    """That of its table: "short", "main" or none."""
    summary: str = "weighted"
    indexed: bool = False
    """Whether the values are divided by the slow cycles' seasonal index, which keeps a closed day closed."""

    @property
    def is_absolute(self) -> bool:
        """Whether its table holds the level too."""
        return bool(self.period) and not self.fast


VIEWS = {
    "steady": View(),
    "log": View(log=True),
    "raw": View(fast=False, slow=False),
    "raw log": View(log=True, fast=False, slow=False),
    "fast": View(slow=False),
    "short shape": View(period="short"),
    "main shape": View(period="main", summary="middle"),
    "log shape": View(log=True, period="main"),
    "last short": View(fast=False, slow=False, period="short", summary="last"),
    "last main": View(fast=False, slow=False, period="main", summary="last"),
    "usual short": View(fast=False, slow=False, period="short", summary="middle"),
    "usual main": View(fast=False, slow=False, period="main", summary="median of three"),
    "indexed main": View(fast=False, slow=False, period="main", summary="middle", indexed=True),
}
IS_INDEXED = np.array([view.indexed for view in VIEWS.values()])
IS_LOG = np.array([view.log for view in VIEWS.values()])


class Views:
    """Arrays are views × bins, or views × places on the even grid that tables and lags are read from."""

    def __init__(self, regime: Regime) -> None:
        history, self._level = regime.history, regime.level
        periods, values = history.periods, history.values
        self.scale = LogScale.of(values, float(np.median(np.abs(np.diff(history.remainder, prepend=0)))))
        self.periods = {"short": periods.short or STAND_IN_PERIOD, "main": periods.main or STAND_IN_PERIOD}
        self.places = _places(history.positions, self.periods["main"], periods.window, history.blocks)
        self._in_window = self.places >= 0
        self.known = np.bincount(self.places[self._in_window]) > 0
        scaled = np.where(IS_LOG[:, None], self.scale.inward(values), values)
        scaled[IS_INDEXED] /= seasonal_index(history.slow, self._level)
        cycles = self.cycles(history.fast, history.slow, self._level)
        sizes = [
            shift_sizes(history.positions, x, regime.shifts, regime.shift_width)
            for x in (scaled - cycles)[:2]
        ]
        self.shifts = (np.array(sizes) @ (np.arange(len(history)) >= regime.shifts[:, None]))[
            IS_LOG.astype(int)
        ]
        self.remainders = scaled - cycles - self.shifts
        self.tables = np.zeros((len(VIEWS), len(self.known)))
        if periods.main:
            self._tabulate(history.fast)

    def cycles(self, fast: Floats, slow: Floats, level: Floats | float) -> Floats:
        """Return the detected cycles as each view takes them out, when they swing about this level."""
        logs = self.scale.inward(level + fast + slow) - self.scale.inward(np.asarray(level))
        plain = {(True, True): fast + slow, (True, False): fast, (False, False): np.zeros(len(fast))}
        return np.array(
            [logs if view.log and view.fast else plain[view.fast, view.slow] for view in VIEWS.values()]
        )

    def foreseen_table(self, wanted: Floats, positions: Floats) -> Floats:
        """Return what the plain table that has done best adds to the detected cycles, if any helps.

        It is read one cycle before each wanted position, or more where that is past the bins' `positions`.
        """
        plain = [k for k, view in enumerate(VIEWS.values()) if view.fast and view.slow and not view.log]
        best = plain[np.abs(np.diff(self.remainders[plain])).sum(axis=1).argmin()]
        period = self.periods.get(list(VIEWS.values())[best].period, 1)
        before = (np.searchsorted(positions, wanted + 0.5) - 1).clip(0)
        places = self.places[before] + np.rint(wanted - positions[before])
        cycles_back = np.ceil((places - self.places[-1]) / period).clip(1)
        places = np.rint(places - period * cycles_back).astype(np.int64)
        return np.where(places < 0, 0, self.tables[best].take(places, mode="clip"))

    def on_grid(self, series: Floats) -> Floats:
        """Return a value for each place, by straight lines through the gaps."""
        if self.known.all():
            return series[self._in_window]
        return np.interp(np.arange(len(self.known)), self.places[self._in_window], series[self._in_window])

    def _tabulate(self, fast: Floats) -> None:
        # A gap in the values is filled with the detected cycles, as they are at that phase.
        places, main = np.arange(len(self.known)), self.periods["main"]
        cycles = self.on_grid(fast)
        if not self.known.all():
            gaps = ~self.known
            cycles[gaps] = np.interp(places[gaps], places[self.known], cycles[self.known], period=main)
        earlier = {name: _earlier_cycles(places, period) for name, period in self.periods.items()}
        for index, view in enumerate(VIEWS.values()):
            if view.period:
                period, remainder = self.periods[view.period], self.remainders[index]
                series = (
                    self.on_grid(remainder - fast) + cycles if view.is_absolute else self.on_grid(remainder)
                )
                series = series if view.is_absolute else series - trailing_means(series, round(period))
                self.tables[index] = SUMMARIES[view.summary](series[earlier[view.period]])
                before = self.places - round(period)
                stand_in = (self._level + fast - self.shifts[index]) * view.is_absolute
                remainder -= np.where(before >= 0, self.tables[index, before.clip(0)], stand_in)


SUMMARIES = {
    "last": lambda cycles: cycles[0],
    "weighted": lambda cycles: np.average(cycles, axis=0, weights=DECAY ** np.arange(CYCLES_IN_TABLE)),
    "median of three": lambda cycles: np.clip(cycles[0], cycles[1:3].min(axis=0), cycles[1:3].max(axis=0)),
    "middle": lambda cycles: np.sort(cycles, axis=0)[2:-2].mean(axis=0),
}
"""From the earlier cycles × places, the latest first, to a table."""


def seasonal_index(slow: Floats, level: Floats) -> Floats:
    return gain(level + slow, level, exponent=1)


def _places(positions: Floats, period: float, window: int, blocks: int) -> Ints:
    """Return each bin's place on the grid, which is negative before the window.

    Long gaps are shortened by whole cycles, so that the rows before one still count as recent.
    """
    gaps = np.diff(np.rint(positions), prepend=np.rint(positions[0]))
    places = np.cumsum(gaps - np.rint(period * np.maximum(gaps // period - 1, 0))).astype(np.int64)
    first = max(blocks, int(np.searchsorted(places, places[-1] - 2 * window)))
    return np.where(np.arange(len(places)) < first, -1, places - places[first])


def _earlier_cycles(places: Ints, period: float) -> Ints:
    """Return cycles × places: each place and the same phase before it, going round again where it ends."""
    back = np.arange(CYCLES_IN_TABLE)[:, None] % (places // period + 1)
    return places - np.rint(back * period).astype(np.int64)


def trailing_means(series: Floats, length: int) -> Floats:
    """Return the mean of so many places up to each. The first cycle has its own mean throughout."""
    length, sums = min(length, len(series)), np.r_[0, np.cumsum(series - series[-1])]
    return series[-1] + np.pad((sums[length:] - sums[:-length]) / length, (length - 1, 0), "edge")
