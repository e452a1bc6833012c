"""Formats 1 and 2 saved holidays by name alone, as some version of the `holidays` package spelt them."""

from __future__ import annotations

import re
import warnings
from datetime import date
from difflib import SequenceMatcher

from periodfit.core.errors import PeriodfitWarning
from periodfit.timeline.holidays import EPOCH, calendar_named, holiday_days

LEAST_LIKENESS = 0.5
_IN_LIEU = re.compile(r"observed|substitut|alternative|day off", re.IGNORECASE)
_FILLER = re.compile(r"\b(day|the|of|feast|holiday)\b|\W")


def days_of_old_names(code: str, names: list[str], first: int, last: int) -> dict[str, list[int]]:
    """The days of the record on which each of these names fell.

    The names are those of every holiday that the record met. So one that the calendar no longer has belongs
    to a holiday that the record met and that has no other claim: the one with the most similar name.
    """
    every = {name: days.tolist() for name, days in holiday_days(code, first, last).items()}
    met = {name: days for name, days in every.items() if any(first <= day <= last for day in days)}
    found = {name: met[name] for name in names if name in met}
    lost = [name for name in names if name not in found]
    if not lost:
        return found
    spellings = {name: _spellings(code, name, days[0]) for name, days in met.items() if name not in found}
    pairs = [
        (max(_likeness(old, one) for one in spellings[new]), old, new) for old in lost for new in spellings
    ]
    for likeness, old, new in sorted(pairs, reverse=True):
        if (
            old in lost
            and new in spellings
            and (likeness > LEAST_LIKENESS or len(lost) == len(spellings) == 1)
        ):
            found[old] = met[new]
            lost.remove(old)
            del spellings[new]
    if lost:
        message = f"the model knows {lost[0]!r}, which the calendar {code} no longer has: fit it again"
        warnings.warn(message, PeriodfitWarning, stacklevel=2)
    return found


def _spellings(code: str, name: str, day: int) -> list[str]:
    """A calendar that had no English then was saved in its own language."""
    when = date.fromordinal(day + EPOCH)
    with warnings.catch_warnings(action="ignore"):
        return [name, *calendar_named(code, "").get_list(when)]


def _likeness(old: str, new: str) -> float:
    """From 0 to 1. A name that only gained or lost words is much alike; a day in lieu is not the day."""
    first, second = (_FILLER.sub("", _IN_LIEU.sub("", name).casefold()) for name in (old, new))
    matcher = SequenceMatcher(None, first, second)
    contained = matcher.find_longest_match().size / max(min(len(first), len(second)), 1)
    return (matcher.ratio() + contained) / 2 - 0.2 * (
        bool(_IN_LIEU.search(old)) != bool(_IN_LIEU.search(new))
    )
