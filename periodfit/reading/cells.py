"""What one cell of text looks like."""

import re
from collections.abc import Sequence
from functools import lru_cache

from periodfit.reading.numbers import FLAG, is_missing, is_number
from periodfit.reading.spelling import is_clock, is_date

_YEAR_NAME = re.compile(r"(?:[XYFxyf]|YR|FY|[Yy]ear)?[ _]?((?:1[5-9]|2[01])\d\d)(?:\.0| ?[a-zA-Z])?")
_FEWEST_PERIODS = 3


@lru_cache(4096)
def cell_kind(cell: str) -> str:
    """One of missing, number, clock, date and text."""
    if is_missing(cell):
        return "missing"
    # "2024 Jan" would pass for a number with a unit.
    if is_number(cell) and not (re.fullmatch(r"\d{4} ?[A-Za-z]{3,}", cell) and is_date(cell)):
        return "number"
    return "clock" if is_clock(cell) else "date" if is_date(cell) else "text"


def period_in(name: str) -> str:
    """The year or date that a column's name is, as in "1990 [YR1990]" or "1/22/20"; else ""."""
    if match := _YEAR_NAME.fullmatch(FLAG.sub("", name)):
        return match[1]
    return name if any(map(str.isdigit, name)) and cell_kind(name) == "date" else ""


def period_columns(names: Sequence[str]) -> range:
    """The columns of a header that are named for one year or date after another."""
    found = [i for i, name in enumerate(names) if period_in(name)]
    if len(found) < _FEWEST_PERIODS or found[-1] - found[0] >= len(found):
        return range(0)
    times = [period_in(names[i]) for i in found]
    if all(map(str.isdigit, times)):
        ordered = times in (sorted(times), sorted(times, reverse=True))
        plausible = ordered and abs(int(times[-1]) - int(times[0])) <= 10 * len(times)
    else:
        plausible = not any(map(str.isdigit, times))
    return range(found[0], found[-1] + 1) if plausible and len(set(times)) == len(times) else range(0)
