"""Finding, unasked, the positions in the calendar whose days stand out again and again.

Days are ranked by how far they lie from the days around them. Were the calendar irrelevant, the chance that
j of a position's k days are all among the top share u is at most C(k, j)·uʲ, whatever the noise's tails.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.sine.effects.days import (
    BEFORE_EASTER,
    MOVES,
    NO_KEY,
    ON_ONE_WEEKDAY,
    RULES,
    YEARLY,
    Calendar,
    Position,
    weekday_of,
)
from periodfit.sine.robust.scale import SOFTNESS, LogScale, positivity

FALSE_ALARM = 0.01
"""A bound on the chance that a series without calendar effects gains one."""
FURTHER = 0.5
"""The same bound for each further position, once one has shown that the calendar matters."""
FEWEST_DAYS = 120
MOST_POSITIONS = 24
RUN = 9
"""Days in the running median: enough that a long weekend does not move it."""
SEASON = 61
"""Days over which the spread is measured, since some seasons are noisier than others."""
OUTSTANDING = 2.0
"""Standard deviations."""
SHARP = 4.0
"""A day of the month that stands out by less may be the crest of a monthly cycle, and is left to that."""
WIDELY_KEPT = [
    *(Position("date", key) for key in (0, 4 * 31, *range(11 * 31 + 23, 11 * 31 + 26), 11 * 31 + 30)),
    *(Position("easter", BEFORE_EASTER + day) for day in (-2, 0, 1)),
]
"""New Year, 1 May, Christmas and Easter, which need less evidence than any other day of the year."""
SHARES = {
    "date": 0.2,
    "nth": 0.1,
    "last": 0.05,
    "easter": 0.05,
    "working": 0.15,
    "monthly": 0.05,
    "ending": 0.05,
}
"""Of the chance of a false alarm. `WIDELY_KEPT` has the rest."""
_STARTS = dict(zip(RULES, np.cumsum([0, *RULES.values()]).tolist(), strict=False))
_POSITIONS = [Position(rule, key) for rule, count in RULES.items() for key in range(count)]
_PRICES = np.concatenate([np.full(count, -math.log(SHARES[rule] / count)) for rule, count in RULES.items()])
_PRICES[[_STARTS[rule] + key for rule, key in WIDELY_KEPT]] = -math.log(
    (1 - sum(SHARES.values())) / len(WIDELY_KEPT)
)
_BOUND = np.array([rule in ON_ONE_WEEKDAY for rule in RULES])
_YEARLY = np.array([position.rule in YEARLY for position in _POSITIONS])


def find_positions(days: Ints, values: Floats, holidays: Ints, worked: Ints) -> list[Position]:
    """From each row's day. The holidays, and the days beside them, have effects of their own already."""
    first, last = int(days.min()), int(days.max())
    if min(last - first, len(days)) < FEWEST_DAYS or last - first > 4 * len(days):
        return []
    counts = np.bincount(days - first)
    seen = np.flatnonzero(counts)
    if len(seen) < FEWEST_DAYS:
        return []
    scores = _scores(seen + first, np.bincount(days - first, values)[seen] / counts[seen])
    calendar, classes = _classes(first, last, holidays.tobytes(), worked.tobytes())
    classes, weekdays = classes[:, seen], weekday_of(seen + first)
    free = ~np.isin(seen + first, np.r_[holidays, worked])
    found: list[Position] = []
    while len(found) < MOST_POSITIONS:
        surprise, best = max(
            _most_surprising(side * scores[free], classes[:, free], weekdays[free]) for side in (1, -1)
        )
        if surprise < -math.log((FURTHER if found else FALSE_ALARM) / 2):
            break
        rule, key = _POSITIONS[best]
        rivals = [Position(each, key) for each in (rule, *(MOVES if rule == "monthly" else ()))]
        holds = [np.isin(seen + first, calendar.days_of(rival)) & free for rival in rivals]
        chosen = int(np.argmax([scores[rows].sum() ** 2 / max(int(rows.sum()), 1) for rows in holds]))
        own = holds[chosen] if chosen else (classes == best).any(axis=0)
        if rule not in ("monthly", "ending") or abs(np.median(scores[own])) > SHARP:
            found.append(rivals[chosen])
        free &= ~own
    return found


@lru_cache(maxsize=4)
def _classes(first: int, last: int, holidays: bytes, worked: bytes) -> tuple[Calendar, Ints]:
    """Rules × days: the index among `_POSITIONS`, or `NO_KEY`. The series of a batch mostly share these."""
    days = np.frombuffer(holidays, np.int64)
    calendar = Calendar(first, last, days, np.frombuffer(worked, np.int64))
    classes = np.array(
        [np.where(keys < 0, NO_KEY, keys + _STARTS[rule]) for rule, keys in calendar.keys.items()]
    )
    if len(days):
        beside = np.isin(calendar.days, days + np.arange(-1, 2)[:, None])
        classes[_YEARLY[classes] & beside] = NO_KEY
    return calendar, classes


def _scores(days: Ints, means: Floats) -> Floats:
    """Each day less its weekday's median and the running median, in standard deviations."""
    weekdays = weekday_of(days)
    means = means / (np.abs(means).max() or 1.0)
    if positivity(means) > 0.5:
        means = LogScale.of(means, float(means.mean()) * SOFTNESS).inward(means)
    week = _by_weekday(means - _running_mean(means, 7), days)[weekdays]
    means = means - week
    padded = np.concatenate([means[RUN // 2 : 0 : -1], means, means[-2 : -RUN // 2 - 1 : -1]])
    runs = np.sort(sliding_window_view(padded, RUN), axis=1)
    middle = RUN // 2
    # The median of the others, which unlike that of all leaves no residual at exactly zero.
    below, above = (np.where(means > runs[:, k], runs[:, k], runs[:, k + 1]) for k in (middle - 1, middle))
    residual = means - (below + above) / 2
    residual -= _by_weekday(residual, days)[weekdays]
    # The crests of a smooth, clean cycle stand out from the running median, but not from its daily change.
    floor = max(0.3 * np.abs(residual).mean(), float(np.median(np.abs(np.diff(means)))), 1e-9)
    residual /= np.maximum(_by_weekday(np.abs(residual), days), floor)[weekdays]
    return 0.8 * residual / np.maximum(_running_mean(np.minimum(np.abs(residual), 4), SEASON), 0.5)


def _running_mean(values: Floats, length: int) -> Floats:
    sums = np.concatenate([[0], np.cumsum(values)])
    means = (sums[length:] - sums[:-length]) / length
    return np.concatenate([np.full(length // 2, means[0]), means, np.full(length // 2, means[-1])])


def _by_weekday(values: Floats, days: Ints) -> Floats:
    """Medians, from Monday."""
    places = days - days[0] + (days[0] + 3) % 7
    table = np.full((places[-1] // 7 + 1, 7), np.inf)
    table.flat[places] = values
    table.sort(axis=0)
    return table[np.bincount(places % 7, minlength=7) // 2, np.arange(7)]


def _most_surprising(scores: Floats, classes: Ints, weekdays: Ints) -> tuple[float, int]:
    """Minus the log of the best position's chance, after the price of trying them all, and its index."""
    top = np.flatnonzero(scores > OUTSTANDING)
    top = top[np.argsort(-scores[top], kind="stable")]
    hits = classes[:, top].ravel()
    order = np.argsort(hits, kind="stable")
    order = order[hits[order] != NO_KEY]
    hits = hits[order]
    place = np.arange(1, len(hits) + 1) - np.searchsorted(hits, hits)
    repeated = place > 1
    if not repeated.any():
        return -math.inf, 0
    hits, place, (rule, day) = hits[repeated], place[repeated], np.divmod(order[repeated], len(top))
    count = np.bincount(classes.ravel() + 1)[hits + 1]
    shares = _shares(scores[top], weekdays[top], np.bincount(weekdays))[_BOUND[rule].astype(int), day]
    logs = np.concatenate([[0], np.cumsum(np.log(np.arange(1, count.max() + 1)))])
    surprise = -place * np.log(shares) - (logs[count] - logs[place] - logs[count - place])
    surprise -= _PRICES[hits] + np.log(np.minimum(count - 1, 3))
    # Two wild days of twenty make no rule, however wild.
    surprise[3 * place < count] = -math.inf
    best = int(surprise.argmax())
    return float(surprise[best]), int(hits[best])


def _shares(scores: Floats, weekdays: Ints, totals: Ints) -> Floats:
    """For descending scores, the share of all days, and of the same weekday's, that are as high or nearly."""
    reached = np.searchsorted(-scores, -0.999 * scores, "right")
    alike: Mask = weekdays == np.arange(7)[:, None]
    return np.array([reached / totals.sum(), alike.cumsum(axis=1)[weekdays, reached - 1] / totals[weekdays]])
