"""Opening hours: the parts of the week in which a series has no rows."""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Ints, Mask
from periodfit.timeline.clock import DAY, MINUTE, WEEK

Spans = tuple[tuple[int, int], ...]
"""Half-open ranges of minutes since Monday 00:00 on the wall clock."""

_MONDAY = 4 * DAY
_RECENT = 104 * WEEK
_LATELY = 8
"""Weeks with rows. They overrule the longer past, since which a day may have closed or opened."""
_RARE = 0.1
"""A slot filled this much less often than the others holds only strays, such as one Saturday in a year."""


def is_open(closed: Spans, wall: Ints) -> Mask:
    minutes = np.ones(WEEK // MINUTE, bool)
    for start, end in closed:
        minutes[start:end] = False
    return minutes[(wall - _MONDAY) % WEEK // MINUTE]


def closed_spans(wall: Ints, width: int) -> Spans:
    """Find the slots, `width` ticks long, that stay empty more reliably than lost rows would explain."""
    slots = (wall[wall > wall[-1] - _RECENT] - _MONDAY) // width
    per_day = DAY // width
    closed, _ = _closed_slots(slots, per_day)
    weeks = slots // (7 * per_day)
    starts = np.flatnonzero(weeks[1:] > weeks[:-1]) + 1
    if len(starts) > _LATELY:
        stopped, seen = _closed_slots(slots[starts[-_LATELY] :], per_day)
        closed = (closed & (seen <= _LATELY / 2)) | (stopped & (seen == 0))
    edges = np.flatnonzero(np.diff(np.r_[False, closed.ravel(), False])) * (width // MINUTE)
    return tuple(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def _closed_slots(slots: Ints, per_day: int) -> tuple[Mask, Ints]:
    """By weekday and time of day: whether it is closed, and in how many weeks it has a row."""
    first = int(slots.min())
    filled = np.zeros(int(slots.max()) - first + 1, bool)
    filled[slots - first] = True
    place = np.arange(first, first + len(filled)) % (7 * per_day)
    seen = np.bincount(place[filled], minlength=7 * per_day).reshape(7, per_day)
    if filled.all():
        return np.zeros(seen.shape, bool), seen
    chances = np.bincount(place, minlength=7 * per_day).reshape(7, per_day)

    # Whole days and hours of every day are judged first: pooled, they show in a shorter record.
    days = _closed_days(filled, first, per_day)
    hours = _stays_empty(seen[~days].sum(axis=0), chances[~days].sum(axis=0))
    closed = days[:, None] | hours
    closed[~closed] = _stays_empty(seen[~closed], chances[~closed])
    return closed, seen


def _closed_days(filled: Mask, first: int, per_day: int) -> Mask:
    days = np.unique((np.flatnonzero(filled) + first) // per_day)
    seen = np.bincount(days % 7, minlength=7)
    chances = np.bincount(np.arange(days[0], days[-1] + 1) % 7, minlength=7)
    closed = _stays_empty(seen, chances)
    # Weekends are so often closed that one is evidence enough, if the weekdays are nearly complete.
    if chances[5:].all() and not seen[5:].any() and seen.sum() >= max(5, 0.8 * chances[:5].sum()):
        closed[5:] = True
    return closed


def _stays_empty(seen: Ints, chances: Ints) -> Mask:
    rate = seen / np.maximum(chances, 1)
    rare = (rate <= _RARE * np.quantile(rate, 0.95)) & (chances >= 2)
    if rare.all() or not rare.any():
        return np.zeros(len(seen), bool)
    usual = (seen[~rare].sum() + 0.5) / (chances[~rare].sum() + 1)
    # Chernoff's bound on the binomial tail. The overall rate caps `usual`, which is biased upwards
    # when most slots are empty by chance.
    if (seen[~rare].mean()) < 2:
        usual = min(usual, seen.sum() / chances.sum())
    rate = rate.clip(1e-12, 1 - 1e-12)
    minus_log_p = chances * (rate * np.log(rate / usual) + (1 - rate) * np.log((1 - rate) / (1 - usual)))
    return rare & (rate < usual) & (minus_log_p > np.log(100 * len(seen)))
