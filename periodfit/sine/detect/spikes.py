"""Spikes that recur, such as a nightly job: a cycle that shows in their times, however faint each harmonic.

Were E spikes scattered at random, the number within ±w of one's phase of the period P would be Poisson with
mean 2wE/P. The periods tried are the day, the week and the commonest gap between spikes: O(E log E).
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.linear.record import Record
from periodfit.sine.robust.outliers import GROSS, Leaps

FEWEST_SPIKES = 4
SPIKE_ALARM = 0.001
TOLERANCES = (0.51, 1.51)
"""In rows: a spike is on time, or up to a row late or early."""


class Recurrence(NamedTuple):
    frequency: float
    log_alarm: float
    rows: Mask
    """Those of the spikes that recur."""


def recurring_spikes(record: Record, leaps: Leaps) -> Recurrence | None:
    wild = leaps.beyond(GROSS) & ~record.may_be_extreme
    if np.count_nonzero(wild) < FEWEST_SPIKES:
        return None
    found = (each for sign in (1, -1) for each in _recurrences(record, wild & (sign * leaps.sizes > 0)))
    return min(found, key=lambda recurrence: recurrence.log_alarm, default=None)


def _recurrences(record: Record, wild: Mask) -> Iterator[Recurrence]:
    first = np.diff(wild.astype(int), prepend=0) > 0
    starts, step = np.flatnonzero(first), float(np.median(record.gaps[-1000:]))
    if len(starts) < FEWEST_SPIKES or not step:
        return
    periods = [(_commonest_gap(record.t[starts], step), "elapsed", len(starts))]
    if record.days:
        periods += [(days / record.days, clock, 1) for days in (1, 7) for clock in ("wall", "elapsed")]
    for period, clock, trials in periods:
        t = record.clock(clock).t[starts]
        for tolerance in TOLERANCES:
            together = _in_phase(t / period, tolerance * step / period)
            count, expected = int(together.sum()), 2 * tolerance * step / period * (len(t) - 1)
            # The first spike sets the phase, and the second a period that was not known beforehand.
            extra = count - (1 if trials == 1 else 2)
            if count < max(FEWEST_SPIKES, 0.5 / period) or extra < 3 * expected or period < 3 * step:
                continue
            log_alarm = extra * math.log(expected) - math.lgamma(extra + 1) + math.log(4 * len(t) * trials)
            if log_alarm < math.log(SPIKE_ALARM):
                if trials > 1:
                    turns = np.rint((t[together] - t[together][0]) / period)
                    period = float(np.polyfit(turns, t[together], 1)[0])
                yield Recurrence(float(1 / period), log_alarm, wild & together[np.cumsum(first) - 1])
                break


def _commonest_gap(t: Floats, step: float) -> float:
    gaps = np.sort(np.diff(t))
    ends = np.searchsorted(gaps, gaps + 2.02 * step)
    start = int(np.argmax(ends - np.arange(len(gaps))))
    return float(gaps[start : ends[start]].mean()) or step


def _in_phase(turns: Floats, tolerance: float) -> Mask:
    """The largest set of spikes that are this close in phase to one of them."""
    phases = np.sort(turns % 1)
    around = np.r_[phases - 1, phases, phases + 1]
    counts = np.searchsorted(around, phases + tolerance) - np.searchsorted(around, phases - tolerance)
    return np.abs((turns - phases[counts.argmax()] + 0.5) % 1 - 0.5) < tolerance
