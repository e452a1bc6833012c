"""What shows in the changes from row to row: a jump, and a stretch that is too rough or too smooth."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.forecast.alerts.errors import Errors
from periodfit.forecast.alerts.kinds import HIGH, JUMP_SHARE, LOW, NORMAL, SIDES, SPREAD_SHARE, STUCK
from periodfit.forecast.alerts.rows import FEWEST_ROWS, Judged
from periodfit.forecast.alerts.statistic import LOOK_BACK, Statistic, lengths
from periodfit.forecast.alerts.stretches import moving_means
from periodfit.forecast.alerts.thresholds import thresholds

ROUGHER, SHARPER = 1.5, 2.0
"""Real noise drifts in size, so a spread and a jump must be out by these factors more."""
GAP = 2.5
"""Steps that may be absent between rows whose change counts."""


def with_jumps(errors: Errors, kinds: Ints) -> Ints:
    """A spike on a level that wanders may stay within the range that a day's wandering needs."""
    rows, changes = errors.rows, _differences(errors.rows, 1)
    past, chance = changes[: rows.known], errors.chance * JUMP_SHARE / 2
    if np.isfinite(past).sum() < FEWEST_ROWS:
        return kinds
    sides = thresholds([-past, past], rows.phases, chance, rows.count, rows.least_reach(1))
    reach = np.maximum(sides[0].reach, sides[1].reach)
    reach[rows.first :] *= np.maximum(errors.noise, np.roll(errors.noise, 1))
    jumps = np.abs(changes) > SHARPER * reach
    inward = changes * errors.values < 0
    returns = np.roll(jumps | (kinds != NORMAL), 1) | (inward & ~np.roll(jumps, -1))
    return np.where(jumps & ~returns & (kinds == NORMAL), np.where(changes > 0, HIGH, LOW), kinds)


def spreads(errors: Errors, kinds: Ints) -> Iterator[tuple[slice, int]]:
    """By second differences, to which a slope adds nothing. Means of their roots are close to normal."""
    rows, scanned = errors.rows, lengths(errors.rows, LOOK_BACK)
    roots = np.sqrt(np.abs(_differences(rows, 2)))
    if np.isfinite(roots[: rows.known]).sum() < FEWEST_ROWS:
        return
    typical = np.nanmean(roots[: rows.known])
    # The edges of what is already abnormal are no roughness.
    roots[np.convolve(kinds != NORMAL, np.ones(3))[:-2] > 0] = np.nan
    for part in np.split(roots, [rows.first]):
        known = np.isfinite(part)
        part[~known] = part[known].mean() if known.sum() >= LOOK_BACK else typical
    for length in scanned:
        chance = errors.chance * SPREAD_SHARE / len(scanned)
        means = Statistic(rows, roots, length, chance, rows.rounding**0.5, lasting=True)
        for kind in means.kinds_past(means.usual * (1 - ROUGHER**-0.5)):
            own, usual, side = means.sides[kind], means.usual, SIDES[kind]
            reach = np.maximum(own.reach, side * ((usual + side * own.inner) * ROUGHER ** (side / 2) - usual))
            if kind == HIGH:
                reach = (usual + reach) * moving_means(np.sqrt(errors.noise), length, partial=True) - usual
            for found in means.passing(kind, reach):
                yield found, STUCK if kind == LOW else HIGH if errors.values[found].mean() > 0 else LOW


def _differences(rows: Judged, order: int) -> Floats:
    """With or without the cycles, whichever is less, so that a misfit shape adds none. NaN across a gap."""
    whole, rest = np.diff(np.array([rows.values, rows.remainders]) + rows.dither, order)
    near = rows.times[order:] - rows.times[:-order] < (GAP + order) * rows.step
    lesser = np.where(np.abs(whole) < np.abs(rest), whole, rest)
    return np.append(np.full(order, np.nan), np.where(near, lesser, np.nan))
