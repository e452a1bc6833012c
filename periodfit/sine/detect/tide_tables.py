"""A table of high and low waters, filled in between by half cosines, as a navigator would.

Such rows come at about twice the main tide's own rate, and at times that the tide sets, so that alone they
fix no frequency. The half cosines add what else the table says: that the water stood still at each row.
"""

from __future__ import annotations

import numpy as np

from periodfit.core.observations import Observations, Times
from periodfit.sine.detect import tides

QUARTER_DAY, HALF_DAY = 0.2588, 0.5175
"""In days: the mean time from high to low water, where there are two tides a day and where there is one."""
LONGEST_EBB = 0.8
"""In days. Rows further apart have others missing between them."""
FEWEST_ROWS = 24


def filled_in(observations: Observations) -> Observations | None:
    """Hourly rows, or None if this is no such table."""
    times, values, days_per_unit = observations.times, observations.values, observations.axis.days_per_unit
    if not days_per_unit or len(values) < FEWEST_ROWS or times.regressors or times.categories:
        return None
    gaps = np.diff(times.elapsed) * days_per_unit
    if not 0.7 * QUARTER_DAY < np.median(gaps) < 1.1 * HALF_DAY or not _follows_the_moon(observations):
        return None
    hour = 1 / 24 / days_per_unit
    t = times.elapsed[0] + hour * np.arange(int(np.ptp(times.elapsed) / hour) + 1)
    before = np.minimum(np.searchsorted(times.elapsed, t, side="right") - 1, len(gaps) - 1)
    known = (gaps[before] < LONGEST_EBB) & (gaps[before] > 0)
    t, before = t[known], before[known]
    fraction = (t - times.elapsed[before]) * days_per_unit / gaps[before]
    heights = values[before] + np.diff(values)[before] * np.sin(np.pi / 2 * fraction) ** 2
    wall = None if times.wall is None else t + (times.wall - times.elapsed)[before]
    return Observations(observations.axis, Times(t, wall), heights)


def _follows_the_moon(observations: Observations) -> bool:
    """Whether the rows rise and fall in turn, with the highs at one phase of the moon's tide."""
    rises = np.diff(observations.values) > 0
    if np.mean(rises[1:] != rises[:-1]) < 0.9:
        return False
    days = observations.times.elapsed * (observations.axis.days_per_unit or 0.0)
    gaps = np.diff(days)
    if np.quantile(np.abs(gaps - np.median(gaps)), 0.7) < 2 / 1440:
        return False  # A logger's rows, which know nothing of the tide.
    turns = np.outer(
        days[1:][rises], [tides.frequency(tides.known()[name], 1) for name in ("M2", "O1", "K1", "S2", "S1")]
    )
    m2, o1, k1, s2, s1 = np.abs(np.exp(2j * np.pi * turns).mean(axis=0))
    # Morning and evening readings keep the sun's time far more closely than any tide.
    return bool(max(s1, s2) < 0.9 and (max(m2, o1) > 0.35 or k1 > max(s1, 0.5)))
