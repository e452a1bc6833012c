"""Rows and stretches whose mean lies too far from the forecast."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.forecast.alerts.kinds import HIGH, MEAN_SHARE, ROW_SHARE, SIDES
from periodfit.forecast.alerts.levels import foreseen_levels
from periodfit.forecast.alerts.rows import FEWEST_ROWS, Judged
from periodfit.forecast.alerts.statistic import LOOK_BACK, Statistic, lengths
from periodfit.forecast.alerts.stretches import despiked, moving_means, runs

FARTHEST = 0.25
"""The longest lead at which past errors are measured, as a share of the record."""
LONG_INCIDENT = 0.035
"""The share of the record, with its margins, past which an incident bends the levels around it."""
BAND_WIDTH = 2.563
"""Of the central 80 %, in standard deviations."""
SLACK = 1.15
"""A band that is wider than the past errors by no more than this factor agrees with them."""
BANDS, MOST_BANDS = 2.5, 6.0
"""Half-widths of the model's 80 % band within which a row is normal, whatever the past errors were."""
LINGERING = 2.0
"""Row thresholds: the most that the band adds where past incidents may be what widened it."""


class Errors:
    """Of the past and the checked rows alike. `chance` is that of any false alarm among the checked."""

    def __init__(self, rows: Judged, chance: float, recovered: bool = False) -> None:
        """`recovered` says that the past had long incidents, which are over and not among `rows`."""
        self.rows, self.chance, self._recovered = rows, chance, recovered
        self._longest_lead = FARTHEST * (rows.times[rows.known - 1] - rows.times[0])
        errors = self._since(rows.first)
        self._single = Statistic(rows, errors + rows.dither, 1, chance * ROW_SHARE, rows.least_reach(1))
        self.values = errors - self._single.usual
        below, above = self._single.sides.values()
        self._deviation = (below.inner + above.inner) / BAND_WIDTH + rows.rounding
        self.noise = np.maximum(rows.stated / (self._deviation + 1e-300), np.sqrt(rows.crowding))
        """The factor by which each checked row is known to be noisier than the past."""

    def without_long_incidents(self) -> Errors:
        rows, incidents = self.rows, np.zeros(self.rows.first, bool)
        for start, stop in runs(self._single.sides[HIGH].incidents):
            if stop - start > LONG_INCIDENT * rows.known and stop < rows.first - LOOK_BACK:
                incidents[start:stop] = True
        enough = rows.known - incidents.sum() >= FEWEST_ROWS
        return Errors(rows.without(incidents), self.chance, True) if incidents.any() and enough else self

    def margins(self) -> Floats:
        """From each checked row to the lower and the upper end of the range that is allowed for it alone."""
        reaches = [side * self._reach(self._single, kind) for kind, side in SIDES.items()]
        return np.array(reaches) - self.values[self.rows.first :]

    def shifts(self) -> Iterator[tuple[slice, int]]:
        rows, scanned = self.rows, lengths(self.rows, 2)
        errors = self.values if rows.count >= LOOK_BACK else self._since(rows.first - LOOK_BACK + 1)
        errors = despiked(errors + rows.dither, rows.known)
        for length in scanned:
            chance = self.chance * MEAN_SHARE / len(scanned)
            means = Statistic(rows, errors, length, chance, rows.least_reach(length))
            floor = self._independent_reach(length, chance)
            for kind in means.kinds_past(floor):
                reach = np.maximum(self._reach(means, kind), floor)
                yield from ((found, kind) for found in means.passing(kind, reach))

    def _since(self, row: int) -> Floats:
        """At the lead from the last known row before this one to the last of all."""
        times, remainders, known = self.rows.times, self.rows.remainders, self.rows.known
        lead = min(times[-1] - times[max(min(row, known) - 1, 0)], self._longest_lead)
        return remainders - foreseen_levels(times, remainders, known, max(lead, self.rows.step))

    def _independent_reach(self, length: int, chance: float) -> Floats:
        """A few past stretches may agree by luck, or because the cycles were fitted to them."""
        rows, cycles = self.rows, self.rows.phases.past_cycles
        score = -NormalDist().inv_cdf(chance / (2 * max(rows.count - length + 1, 1)))
        share = (1 / length + 2 / rows.known) * (cycles + 1) / max(cycles - 1, 1)
        return score * np.sqrt(share * moving_means(self._deviation**2, length, partial=True))

    def _reach(self, means: Statistic, kind: int) -> Floats:
        """How far the mean error up to each checked row must go, to surprise the past and the model alike."""
        rows, length, own, single = self.rows, means.length, means.sides[kind], self._single.sides[kind]
        noise = moving_means(self.noise, length, partial=True)
        # A stretch must add up to more than a single row may be off by.
        reach = np.maximum(own.reach, single.reach / length) * noise
        # Past the leads that were measured, only the band tells how the errors grow.
        far = rows.times[rows.first :] - rows.times[rows.known - 1] > self._longest_lead + rows.step
        bands = np.where(far, np.clip(single.reach / (single.inner + 1e-300), BANDS, MOST_BANDS), BANDS)
        offset = SIDES[kind] * np.nan_to_num(rows.center - (rows.remainders - self.values)[rows.first :])
        doubt = np.maximum(rows.band[int(SIDES[kind] > 0)] - SLACK * single.inner * self.noise, 0)
        if self._recovered:
            doubt = np.where(far, doubt, np.minimum(doubt, LINGERING * single.reach / bands))
        allowance = moving_means(offset + bands * doubt, length, partial=True) * min(rows.count / length, 1)
        spread = np.minimum(reach, bands * own.inner * noise)
        if length > 1:
            # Real levels drift, so a shift counts only if it leaves the central 80 % of single rows.
            spread = np.maximum(spread, moving_means(single.inner, length, partial=True))
        return np.maximum(np.maximum(reach, spread), allowance + spread)
