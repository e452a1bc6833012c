"""The ways in which days and times of day are spelled, reduced to a few that pandas can parse."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from periodfit.core.arrays import Floats, Ints
from periodfit.timeline import clock

CLOCK = re.compile(
    r"(?:(?<=/\d{4}):|T|(?<![\d:]))(?P<hour>\d\d?)"
    r"(?:(?::|h(?=\d\d))(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:[.,]\d+)?))?|(?= ?[ap]\.?m\b)"
    r"|(?<=\dT\d\d)(?=(?:Z|\+\d\d(?::?\d\d)?|-(?:0[1-9]|1[0-2])(?::?\d\d)?)$))"
    r"(?: ?(?P<half>[ap])\.? ?m\b\.?)?(?: Uhr)?"
    r"(?: ?(?P<zone>(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?\b(?![-/.])|Z\b|(?-i:UTC|[A-Z]{2,3}T)\b)"
    r"(?-i: [A-Z]{3,4}\b)?)?",
    re.IGNORECASE,
)
# 18.30.00, which no calendar has, and a time of day that a spreadsheet put on its day zero.
_ODD_CLOCK = re.compile(r"\d\d?\.(?:00|1[3-9]|[2-5]\d)\.00|1899-12-3[01][ T][\d:]+")
_MINUS = re.compile(r"[−‐‑]|(?:(?<=:\d\d:\d\d)|(?<=\.\d{3}))–(?=\d\d:?\d\d$)")
# The start of an ISO 8601 interval, which ends with a date, a duration or, after a time, another time.
_INTERVAL = re.compile(
    r"(\d{4}-?\d\d[-\d]*(T[^/]*?| [\d:.+Z-]+?)?)(?:/|--)(?(2)\d|\d{4}(?:-|\d{4})).*|(\d{4}[^/]*)/P[\dT].*"
)

# English, German, French, Spanish, Italian, Portuguese and Dutch. Any start of three letters or more counts.
_MONTH_NAMES = {
    "jan": "january januar janner janvier enero gennaio janeiro januari",
    "feb": "february februar fevrier febrero febbraio fevereiro februari",
    "mar": "march marz maerz mrz mars marzo marco maart mrt",
    "apr": "april avril abril aprile",
    "may": "may mai mayo maggio maio mei",
    "jun": "june juni juin junio giugno junho",
    "jul": "july juli juillet julio luglio julho",
    "aug": "august aout agosto augustus",
    "sep": "september septembre septiembre settembre setembro",
    "oct": "october oktober octobre octubre ottobre outubro",
    "nov": "november novembre noviembre novembro",
    "dec": "december dezember decembre diciembre dicembre dezembro",
}
MONTHS = {
    name[:length]: month
    for month, names in _MONTH_NAMES.items()
    for name in names.split()
    for length in range(3, len(name) + 1)
}
SEASONS = {"DJFMAMJJASONDJ"[month : month + 3]: month + 1 for month in range(12)}
"""Three months by their initials, with the middle one, whose year such a season is listed under."""
_QUARTER = re.compile(r"(?<![a-z])(?:q|qtr|quarter|t) ?([1-4])(?!\d)|(?<!\d)([1-4])q")
_COMPACT_DAY = re.compile(r"^\s*(\d{4})(\d\d)(\d\d)(?!\d)")
_COMPACT_CLOCK = re.compile(r"(?<=^\d{8})[T _:-](\d\d)(\d\d)(\d\d)?")
_FILLERS = frozenset(["st", "nd", "rd", "th", "er", "of", "at", "de", "t", "m", "z"])
_RANGE = re.compile(r"\s(?:[-–]|to)\s.*\d[-/. ]\d.*|\s[-–]\s*$")
# Keyed by shape: Y is a number of four digits, j of three, n a shorter one and b a month's name.
# A quarter is q and its first month.
_ORDERS = {
    "Ynn": ["%Y %m %d"],
    "nnY": ["%d %m %Y", "%m %d %Y"],
    "nnn": ["%d %m %y", "%m %d %y", "%y %m %d"],
    "nbY": ["%d %b %Y"],
    "bnY": ["%b %d %Y"],
    "Ybn": ["%Y %b %d"],
    "nbn": ["%d %b %y", "%y %b %d"],
    "bnn": ["%b %d %y"],
    "Yj": ["%Y %j"],
    "Yn": ["%Y %m"],
    "nY": ["%m %Y"],
    "bY": ["%b %Y"],
    "Yb": ["%Y %b"],
    "Yqb": ["%Y q %b"],
    "qbY": ["q %b %Y"],
    "qbn": ["q %b %y"],
    "bn": ["%b %y"],
    "nb": ["%y %b"],
    "Ywnn": ["%G w %V %u"],
    "Ynnnn": ["%Y %m %d %H %M"],
    "Ynnnnn": ["%Y %m %d %H %M %S"],
    "Ynnn": ["%Y %m %d %H"],
    "nnYn": ["%d %m %Y %H", "%m %d %Y %H"],
    "nnYnn": ["%d %m %Y %H %M", "%m %d %Y %H %M"],
    "nnYnnn": ["%d %m %Y %H %M %S", "%m %d %Y %H %M %S"],
}


def plain_minus(cell: str) -> str:
    return _MINUS.sub("-", cell)


def split_stamp(cell: str) -> tuple[str, str]:
    """The day and the time of day. Of a range, such as "1 May 10:00 - 1 May 11:00", those of its start."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", plain_minus(cell))
    if cell[:4].isdigit() and (interval := _INTERVAL.fullmatch(cell.strip())):
        cell = interval[1] or interval[3]
    if cell[:8].isdigit():
        cell = _COMPACT_CLOCK.sub(lambda match: " " + ":".join(filter(None, match.groups())), cell)
    match = CLOCK.search(cell)
    if match is None:
        return cell, ""
    day, rest = cell[: match.start()], cell[match.end() :]
    # The year may follow the clock, as in "Tue Jan 2 10:00:00 2024", and so may the whole day.
    if rest and not rest.lstrip().startswith(("-", "–", "(", "[")):
        day += rest
    return day, cell[match.start("hour") : match.end()]


def date_words(text: str) -> str:
    """Reduce "Tue, 2nd January 2024" to "2 jan 2024"."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", _RANGE.sub("", text))).lower()
    text = _QUARTER.sub(lambda match: f" q {list(_MONTH_NAMES)[3 * int(match[1] or match[2]) - 3]} ", text)
    text = _COMPACT_DAY.sub(r"\1 \2 \3", text)
    words = [MONTHS.get(word, word) for word in re.findall(r"[0-9]+|[a-z]+", text) if word not in _FILLERS]
    if words[1:-1] == ["w"]:
        return " ".join([*words, "1"])
    # A word beside a complete date is its weekday, in whichever language.
    if len(words) == 4 and _shape(" ".join(words)) not in _ORDERS:
        words = words[1:] if words[0].isalpha() else words[:3] if words[3].isalpha() else words
    return " ".join(words)


def date_orders(days: Sequence[str]) -> list[str]:
    """The formats that could read most of these results of `date_words`."""
    shapes = [shape for day in days[:: len(days) // 200 + 1] if (shape := _shape(day)) in _ORDERS]
    return _ORDERS[max(shapes, key=shapes.count)] if shapes else []


def lack_year(days: Sequence[str]) -> bool:
    """Whether the number in "mar 05", "mar 06" is a day: a year would change less often than the month."""
    pairs = [sorted(day.split()) for day in days if _shape(day) in ("bn", "nb")][:200]
    changes = [sum(a[i] != b[i] for a, b in pairwise(pairs)) for i in (0, 1)]
    return changes[0] > changes[1] and len(pairs) > min(len(days), 200) / 2


def clock_column(texts: Sequence[str], rows: Ints) -> tuple[Floats, NDArray[np.object_] | None]:
    """Each row's ticks and zone, from the distinct `texts` that `rows` point at; -1 points at none."""
    ticks, zones = zip(*map(clock_ticks, texts), (np.nan, ""), strict=True)
    return np.array(ticks)[rows], np.array(zones, object)[rows] if any(zones) else None


def is_date(cell: str) -> bool:
    """Whether a cell that is not a number is spelled like a date."""
    day = split_stamp(cell[:80])[0]
    return _shape(date_words(day)) in _ORDERS and not re.search(r'[;|\t"]|\d,\d{1,3}\b|^-', day)


def is_clock(cell: str) -> bool:
    """Whether a cell is a time of day, or a range such as "10:00 - 10:15"."""
    return (
        bool(_ODD_CLOCK.fullmatch(cell))
        or CLOCK.fullmatch(re.split(r"\s[-–]\s|–", cell.strip())[0]) is not None
    )


def clock_ticks(text: str) -> tuple[float, str]:
    """The ticks since midnight and the zone, as written, in a time of day. No text is midnight."""
    if not text:
        return 0.0, ""
    match = CLOCK.search(
        text if ":" in text[:3] else re.sub(r"(?<=\d)\.(?=\d)|(?<=^\d\d)(?=[-+Z])", _colon, text)
    )
    if match is None:
        return np.nan, ""
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    second = float((match["second"] or "0").replace(",", "."))
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    ticks = hour * clock.HOUR + minute * clock.MINUTE + round(second * clock.SECOND)
    valid = minute < 60 and second < 61 and ticks <= clock.DAY
    return ticks if valid else np.nan, match["zone"] or ""


def _colon(match: re.Match[str]) -> str:
    return ":" if match[0] else ":00"


def _shape(words: str) -> str:
    return "".join(map(_letter, words.split()))


def _letter(word: str) -> str:
    if word.isdigit():
        return {1: "n", 2: "n", 3: "j", 4: "Y"}.get(len(word), "?")
    return "b" if word in _MONTH_NAMES else word if word in ("q", "w") else "?"


def month_number(text: str) -> float:
    """The number in a cell of a month or quarter column: "March", "03", "Q3" or "FMA"."""
    if text.strip() in SEASONS:
        return SEASONS[text.strip()]
    word = date_words(text.lstrip("QqMm") if text[1:].isdigit() else text)
    if word in _MONTH_NAMES:
        return list(_MONTH_NAMES).index(word) + 1
    return int(word) if word.isdigit() and len(word) < 5 else np.nan
