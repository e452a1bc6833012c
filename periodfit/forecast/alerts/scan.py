"""The rows and stretches whose errors are rare among the model's past errors.

    error = value − foreseen cycles − the median level of the week that ended a day before

Past and new rows go through the same sums, so a verdict does not depend on what the model has taken in.
The errors are judged, and so are the values about the level, the jumps, and how much the rows move.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from periodfit.core.arrays import ROUNDING, TINY, Floats
from periodfit.core.protocol import Foresight
from periodfit.forecast.alerts.fences import SIDES, fences
from periodfit.forecast.alerts.verdicts import CENTRAL, HIGH, LOW, STUCK, Verdicts
from periodfit.sine.robust.outliers import row_spreads
from periodfit.sine.robust.shifts import without_drift

STRETCHES, MOVEMENTS = (5, 25), (5, 25, 75)
"""The numbers of rows whose mean is judged, and whose movement is."""
LEVEL_DAYS, LAST_ROWS = 7, 3
"""Those whose median is the level, and those that a jump is measured from."""
FEWEST_BLOCKS = 3
"""The days, or the stretches of any length, that the past must hold."""
TESTS = 2
"""The statistics are so alike that they share the chance of a false alarm as this many would."""
BANDS = 7.0
"""The multiple of its narrowest band by which a level may wander. A short past understates a random walk."""
MINOR = np.array([[1e-2], [1e-6]])
"""The share of that chance, below and above, for the statistics that catch what is hidden from the others.
Healthy series burst far more often than they drop."""
COARSE = 3.5
"""The steps of a count or a rounded value that a row may always be off by."""
PRIOR_DAYS = 4
"""The days of even errors that are added to each hour's own, so that a few calm ones prove little."""
STILL = 0.02
"""The share of the usual change or error at which a series counts as not moving at all."""


class Judged(NamedTuple):
    """The model's own recent rows and the new ones."""

    times: Floats
    days: Floats | None
    """The local clock, if there are several rows a day."""
    observed: Floats
    foresight: Foresight
    allowed: Floats
    """Sides × rows: a range that is normal whatever the past errors were, or NaN."""
    band: float
    """The narrowest side of the model's central band at that `lead`."""
    slack: Floats
    """What a row may always be off by, for its stated error and that of its effects."""
    known: int
    """How many of the first rows show what is normal."""
    block: int
    """The rows that count as a day."""
    lead: float
    """The time from which a level is foreseen."""


class ErrorScan:
    def __init__(self, rows: Judged, chance: float) -> None:
        self._rows, self._chance, own = rows, chance / TESTS, rows.foresight
        self._units, past = own.sizes * own.gains, slice(rows.known)
        remainder = without_drift(rows.times, own.values - own.cycles)
        self.errors, self._recent, jumps = (
            (remainder - self._level(remainder, length, lead)) / own.sizes
            for length, lead in (
                (LEVEL_DAYS * rows.block, rows.lead),
                (rows.block, rows.lead),
                (LAST_ROWS, 0),
            )
        )
        self._inner = np.quantile(self._recent[past], CENTRAL)[:, None]
        self._rounding = least_slack(rows.observed[past])
        self._slack = np.maximum(rows.slack, self._rounding) / self._units
        # What the model's band has beyond the change from one row to the next is the level's wandering.
        noise = np.ptp(np.quantile(jumps[past], CENTRAL)) / 2
        self._wander = BANDS * max(rows.band**2 - noise**2, 0) ** 0.5
        cycles = own.cycles / own.sizes
        spreads = (
            row_spreads(cycles, self.errors, past)
            if rows.days is None
            else _hourly_peaks(np.abs(self.errors[past]), rows.days)
        )
        usual, prior = spreads.mean() + self._rounding + TINY, PRIOR_DAYS * rows.block
        spreads = usual * (spreads / usual + STILL) ** (rows.known / (rows.known + prior))
        self._statistics: list[tuple[Floats, Floats | float, Floats | float]] = [
            (self.errors, 1.0, 1.0),
            (self.errors + cycles, 1.0, 1.0),
            (self.errors, spreads, MINOR),
        ]
        self._left_out = np.zeros(len(cycles), bool)
        self.verdicts = Verdicts.of_rows(rows.observed, self._with_jumps(self._range(1), jumps))
        # Rows that are abnormal already, or much less sure than most, would spill over into the means.
        self._left_out = self.verdicts.abnormal | (self._slack > 2 * np.median(self._slack))
        for length in STRETCHES:
            if FEWEST_BLOCKS * length <= rows.known:
                means = moving_means(rows.observed, length)
                self._mark(self._recent, means, self._range(length), length, LOW)
        for length in MOVEMENTS:
            if FEWEST_BLOCKS * length <= rows.known:
                self._movement(length)

    def _level(self, remainder: Floats, length: int, lead: float) -> Floats:
        """Return the median of so many rows that were known a lead before each."""
        times, medians = self._rows.times, pd.Series(remainder).rolling(length, min_periods=1).median()
        before = np.searchsorted(times, times - lead, "right" if lead else "left") - 1
        return medians.to_numpy()[np.maximum(before, min(length, self._rows.block) - 1)]

    def _calm(self, statistic: Floats) -> Floats:
        return np.where(self._left_out, np.median(statistic[: self._rows.known]), statistic)

    def _room(self, statistic: Floats, length: int, share: Floats | float) -> Floats:
        """Return sides × rows: how far the mean of so many rows up to each is inside its fences."""
        means = moving_means(self._calm(statistic), length)
        return SIDES * (
            fences(means[length - 1 : self._rows.known], self._rows.block, self._chance * share) - means
        )

    def _range(self, length: int) -> Floats:
        """Return sides × rows: what the mean of so many observed values up to each may be."""
        rows, recent = self._rows, moving_means(self._calm(self._recent), length)
        room = np.min(
            [self._room(each / unit, length, share) * unit for each, unit, share in self._statistics], axis=0
        )
        # A lasting shift is the new normal once the day before had it too, and a slight one is no incident.
        least = np.maximum(self._slack / length**0.5, self._wander) + SIDES * self._inner.mean()
        room = np.maximum(room, np.maximum(SIDES * self._inner, least) - SIDES * recent)
        room = np.fmax(room * self._units, SIDES * moving_means(rows.allowed - rows.observed, length))
        return moving_means(rows.observed, length) + SIDES * room

    def _with_jumps(self, ends: Floats, jumps: Floats) -> Floats:
        """Return the ends, held near the last few rows where those were normal and came shortly before."""
        rows = self._rows
        is_odd = (SIDES * (rows.observed - ends) > 0).any(axis=0)
        is_late = np.diff(rows.times, prepend=-np.inf) > rows.lead * (1 + ROUNDING)
        is_free = np.convolve(np.roll(is_odd, 1) | is_late, np.ones(LAST_ROWS))[: len(jumps)] > 0
        room = np.maximum(self._room(jumps, 1, MINOR), self._slack - SIDES * jumps) * self._units
        nearer = SIDES * np.minimum(SIDES * ends, SIDES * rows.observed + room)
        return np.where(is_free, ends, nearer)

    def _movement(self, length: int) -> None:
        """Judge the geometric mean of the changes between rows, which is low where a value is stuck."""
        changes = np.abs(np.diff(self._rows.observed, prepend=self._rows.observed[1]))
        still = STILL * changes[: self._rows.known].mean() + self._rounding + TINY
        logs = np.log(np.maximum(changes / still, 1))
        means = moving_means(self._calm(logs), length)
        ends = means + SIDES * (self._room(logs, length, 1.0) + ROUNDING)
        self._mark(logs, still * np.expm1(means), still * np.expm1(ends), length, STUCK)

    def _mark(self, statistic: Floats, measured: Floats, ends: Floats, length: int, low: int) -> None:
        """Mark the rows that most likely carry each stretch that is outside its range, by a CUSUM."""
        evidence = self._calm(statistic) - np.median(statistic[: self._rows.known])
        for side, kind, fired in ((-1, low, measured < ends[0]), (1, HIGH, measured > ends[1])):
            fired[: length - 1] = False
            touched = np.convolve(fired, np.ones(length))[length - 1 :] > 0
            for start, stop in np.flatnonzero(np.diff(touched, prepend=False, append=False)).reshape(-1, 2):
                own, first = side * evidence[start:stop], start + length - 1
                sums = np.r_[0, np.cumsum(own - own[:length].mean() / 2)]
                end = max(int(np.argmax(sums - np.minimum.accumulate(sums))), 1)
                figures = measured[first], *ends[:, first], length, low == STUCK
                stretch = slice(start + int(sums[:end].argmin()), start + end)
                self.verdicts.mark(stretch, int(min(first, stretch.stop - 1)), kind, figures)


def _hourly_peaks(sizes: Floats, days: Floats) -> Floats:
    """Return for each row the size that the past errors reached on most days, within an hour of its own.

    A nightly job is then normal at any minute of its usual hours, and not at noon.
    """
    hours = np.floor(days * 24).astype(np.int64)
    peaks = pd.Series(sizes).groupby(hours[: len(sizes)]).max().rolling(3, 1, center=True).max()
    return peaks.groupby(peaks.index % 24).median().reindex(hours % 24, fill_value=peaks.max()).to_numpy()


def moving_means(values: Floats, length: int) -> Floats:
    """Return the mean of so many rows up to each, along the last axis. NaN is left out."""
    return pd.DataFrame(values.T).rolling(length, min_periods=1).mean().to_numpy().T.reshape(values.shape)


def least_slack(past: Floats) -> float:
    """Return what rounding explains. Two values alone make a step only if it is 1."""
    steps = np.diff(np.unique(past))
    step = steps.min() if len(steps) > 1 or 1 in steps else 0
    return float(COARSE * step + ROUNDING * np.abs(past).max())
