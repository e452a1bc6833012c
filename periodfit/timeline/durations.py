"""Lengths of time: "30d" from the user, "12 h 25 min" for the user."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from periodfit.core.errors import UsageError
from periodfit.core.observations import DAYS_PER_MONTH, DAYS_PER_YEAR

SECONDS = {
    "ns": 1e-9,
    "us": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "min": 60.0,
    "h": 3600.0,
    "d": 86400.0,
    "w": 7 * 86400.0,
    "mo": DAYS_PER_MONTH * 86400,
    "y": DAYS_PER_YEAR * 86400,
}
_SPELLINGS = {
    "ns": "nanosecond nanoseconds",
    "us": "µs μs microsecond microseconds",
    "ms": "msec millis millisecond milliseconds",
    "s": "sec secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days julian jd mjd hjd bjd rjd bkjd btjd",
    "w": "wk week weeks",
    "mo": "month months",
    "y": "yr yrs year years",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}
_HERTZ = {"mHz": 1e-3, "Hz": 1.0, "hz": 1.0, "kHz": 1e3, "khz": 1e3, "MHz": 1e6, "GHz": 1e9}
_TERM = r"\s*(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)\s*([^\W\d]*)\s*"


@dataclass(frozen=True)
class Duration:
    amount: float
    unit: str | None
    """None for a bare number, which is in the unit of the time column."""

    @property
    def months(self) -> int:
        """The length in calendar months, or 0 unless it is a whole number of them."""
        count = self.amount * {"mo": 1, "y": 12}.get(self.unit or "", 0)
        return int(count) if count.is_integer() else 0

    @property
    def follows_calendar(self) -> bool:
        return SECONDS[self.unit or "d"] >= SECONDS["d"]

    def measure(self, unit: str, option: str) -> float:
        """The length in `unit`, which is empty when the time column's is unknown."""
        if self.unit is None:
            return self.amount
        if not unit:
            raise UsageError(
                f"{option} {self.amount:g}{self.unit}: the time column has no known unit; "
                "name it with --time-unit, or give a bare number"
            )
        return self.amount * SECONDS[self.unit] / SECONDS[unit]


def unit_named(word: str, option: str) -> str:
    if word.lower() == "m":
        raise UsageError(f"{option}: 'm' is ambiguous; write min for minutes or mo for months")
    if word.lower() not in UNITS:
        raise UsageError(f"{option}: {word!r} is not a unit; use ms, s, min, h, d, w, mo or y")
    return UNITS[word.lower()]


def parse_duration(given: object, option: str) -> Duration:
    """Read "24h", "12 h 25 min", a bare number, a timedelta, or the period of a frequency such as "440Hz"."""
    if isinstance(given, np.timedelta64):
        given = f"{given / np.timedelta64(1, 's')}s"
    elif isinstance(given, timedelta):
        given = f"{given.total_seconds()}s"
    text = str(given)
    if (rate := re.fullmatch(_TERM, text)) and rate[2] in _HERTZ and float(rate[1]):
        return Duration(1 / (float(rate[1]) * _HERTZ[rate[2]]), "s")
    terms = [
        Duration(float(amount), unit_named(word, f"{option} {text}") if word else None)
        for amount, word in re.findall(_TERM, text)
    ]
    total = sum(term.amount for term in terms)
    if re.sub(_TERM, "", text) or not 0 < total < math.inf or (terms[1:] and not all(t.unit for t in terms)):
        raise UsageError(f"{option}: {text!r} is not a positive length of time, such as 90min, 24h or 30d")
    unit = terms[-1].unit
    return Duration(sum(term.measure(unit or "", option) for term in terms), unit)


def describe_seconds(seconds: float) -> str:
    """Name a length in the largest unit that it fills."""
    unit = next((unit for unit in ("d", "h", "min", "s", "ms") if seconds >= SECONDS[unit]), "us")
    return f"{seconds / SECONDS[unit]:.4g} {unit}"
