"""What one cell of text looks like."""

import re
from functools import lru_cache

from periodfit.reading.numbers import is_missing, is_number
from periodfit.reading.spelling import is_clock, is_date


@lru_cache(4096)
def cell_kind(cell: str) -> str:
    """One of missing, number, clock, date and text."""
    if is_missing(cell):
        return "missing"
    # "2024 Jan" would pass for a number with a unit.
    if is_number(cell) and not (re.fullmatch(r"\d{4} ?[A-Za-z]{3,}", cell) and is_date(cell)):
        return "number"
    return "clock" if is_clock(cell) else "date" if is_date(cell) else "text"
