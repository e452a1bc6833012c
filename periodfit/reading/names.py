"""What a column's name says about it."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from periodfit.timeline.durations import UNITS

DATE_WORDS = frozenset(
    ["date", "dates", "datetime", "datum", "yyyymmdd", "fecha", "data", "дата", "日付", "日期", "날짜"]
)
EPOCH_WORDS = frozenset(["timestamp", "unix", "unixtime", "epoch", "ts"])
_TIME_WORDS = (DATE_WORDS - {"data"}).union(
    ["time", "timestamp", "zeit", "zeitstempel", "temps", "tiempo", "время"]
)
_SHORT_TIME_WORDS = EPOCH_WORDS | {"t", "x", "ds", "dt", "period", "step", "elapsed", "时间", "時間"}
_PARTS = {
    "year": "year yr yyyy yy jahr annee an ano anno jaar год 年",
    "quarter": "quarter qtr quartal trimestre",
    "month": "month mon mo mm mn monat mois mes mese maand месяц 月",
    "week": "week wk woche kw semaine semana",
    "day": "day dy dd da dom tag jour dia giorno dag dayofmonth день 日",
    "doy": "doy jday yday dayofyear yearday julianday",
    "hour": "hour hr hh hhmm hrmn hhmmss he hourending stunde heure hora uur 時",
    "minute": "minute min mi mm mn",
    "second": "second sec ss",
}
_PART_WORDS = {part: words.split() for part, words in _PARTS.items()}
_CALENDAR_WORDS = ("year", "quarter", "month", "week", "day", "weekday", "doy", "hour", "minute")
_LABEL_WORDS = frozenset(
    ["id", "no", "nr", "number", "code", "stn", "station", "lat", "latitude", "lon", "longitude", "flag"]
)
_CODE_WORDS = (_LABEL_WORDS - {"no", "nr", "number"}) | {"status", "port", "pid", "zip", "qc"}
_SLOT_WORDS = frozenset(["period", "periodid", "interval", "slot", "halfhour"])
_PERIOD_WORDS = _SLOT_WORDS | {"stamp", "when", "start", "begin", "season", "seas", "half", "semester"}


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


@lru_cache(8192)
def words_of(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced))
    return tuple(re.findall(r"[^\W\d_]+", folded(plain)))


def is_time_name(name: str, strictly: bool = False) -> bool:
    words = words_of(name)
    if _TIME_WORDS.intersection(words) or names_part(name, "year"):
        return "zone" not in words
    if strictly or not words:
        return False
    return words[0] in _SHORT_TIME_WORDS and len(words) <= 2 or (len(words[0]) > 1 and words[0] in UNITS)


def is_julian(name: str) -> bool:
    return any(word == "julian" or word.endswith("jd") for word in words_of(name))


def is_plainly_time(name: str) -> bool:
    """As "t", "MJD" and "local time" are, and "hours" or "x" need not be."""
    return is_julian(name) or name == "t" or is_time_name(name, strictly=True)


def is_slot(name: str) -> bool:
    """Whether it names a number of the equal parts of a day, as "SETTLEMENT_PERIOD" does."""
    return bool(_SLOT_WORDS.intersection(words_of(name)))


def names_part(name: str, part: str) -> bool:
    return "".join(words_of(name)) in _PART_WORDS[part]


def is_calendar_field(name: str) -> bool:
    return "".join(words_of(name)) in _CALENDAR_WORDS


def could_be_label(name: str) -> bool:
    """Whether the name ends as an identifier's does. So does "sunspot number", so this is only a hint."""
    return bool(words := words_of(name)) and words[-1] in _LABEL_WORDS


def is_code_name(name: str) -> bool:
    """Whether the name plainly ends as that of an identifier, a status or a place."""
    return bool(words := words_of(name)) and words[-1] in _CODE_WORDS


def could_be_time(name: str) -> bool:
    return is_time_name(name) or is_calendar_field(name) or bool(_PERIOD_WORDS.intersection(words_of(name)))


def is_clock_name(name: str) -> bool:
    """Whether the name is a time of day's, as "Time", "hour", "LST_TIME" or a bare zone's is."""
    words = set(words_of(name))
    zones = {"utc", "gmt", "local", "lst", "est", "cst", "mst", "pst", "cet"}
    return bool(words) and words - zones <= {"time", "zeit", "uhrzeit", "hhmm"} or names_part(name, "hour")


def unit_in(name: str) -> str:
    """The unit of time that a header such as "hour", "time_s" or "HJD-2450000" names, or ""."""
    words = words_of(name)
    # A letter on its own, as in a header "y" or "s", is a variable.
    units = [UNITS[word] for word in words if word in UNITS and (len(word) > 1 or len(words) > 1)]
    return units[0] if units else "y" if names_part(name, "year") else ""
