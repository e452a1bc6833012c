"""Numbers as people write them: decimal commas, thousands separators, signs, currencies and units."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats

MISSING = frozenset(
    ["", ".", "..", "...", "…", ":", "?", "-", "--", "---", "–", "—", "*", "**", "***", "****", "\\n"]
    + ["na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "nd", "n/d", "n.d.", "k.a."]
    + [
        "null",
        "(null)",
        "none",
        "nil",
        "missing",
        "no data",
        "undefined",
        "unavailable",
        "unknown",
        "m",
        "mm",
    ]
)
_NUMBER = re.compile(
    r"(?P<bound>[<>≤≥]=? ?)?(?P<before>[-+(]? ?(?:[A-Z]{0,2}[$€£¥₹₩₽]|(?:USD|EUR|GBP|CHF) )? ?[-+(]?)"
    r"(?P<digits>\d{1,3}(?:[ ']\d{3})+(?:[.,]\d*)?|[.,]?\d[\d.,]*)(?P<exponent>[eEdD][-+]?\d+)?"
    r"(?P<unit> ?(?:[^\W\d]|[%°$€£¥₹₩₽])[^\s\d(),;:-]{0,7}(?:(?<=m)[23](?:/\w+)?)?)?(?P<after>[-)]?)"
)
FLAG = re.compile(r"(?<=\d) ?(?:[*†‡#⁰¹²³⁴-⁹ᵃ-ᵛ⁽⁾]+|[(\[]\w{1,6}[)\]]| \d[)/])\s*$")
"""A footnote mark. A single letter is one too, in a column that has no unit."""
_WITH_MARK = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?"),
}
_PLAIN = {
    ".": r"-?(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?",
    ",": r"-?(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]+)?(?:e[-+]?[0-9]+)?",
}
_OTHER_MARK = {".": ",", ",": "."}
_MULTIPLIERS = {"k": 3, "K": 3, "M": 6, "B": 9}
_CURRENCIES = frozenset("$€£¥₹₩₽")
_TYPOGRAPHY = str.maketrans("−–’", "--'")


def is_missing(cell: object) -> bool:
    return cell.strip().lower() in MISSING if isinstance(cell, str) else pd.isna(cell) is True


def is_number(cell: str) -> bool:
    match = _split(cell)
    return match is not None and bool(_marks(match))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells prove, or None if each could have either, as 1,234 could."""
    return _vote(map(_split, cells))


def parse_numbers(cells: pd.Series, usual_mark: str = ".", no_multiple: str = "") -> Floats:
    """Read a column with one decimal mark and one unit throughout; what can't be read is NaN.

    `no_multiple` is a suffix such as K that is a unit here. A value under a bound, as "<1" is, is half of it.
    """
    if pd.api.types.is_numeric_dtype(cells.dtype):
        return cells.to_numpy(float, na_value=np.nan)
    if cells.dtype.kind in "Mm":
        return np.full(len(cells), np.nan)
    # A sample settles the mark and the unit, and so most cells can be converted in bulk.
    sample = [
        *sample_of(cells, 100).dropna(),
        *sample_of(cells[~cells.str.isdigit().isin([True])].dropna(), 100),
    ]
    matches = [match for match in map(_split, sample) if match]
    mark = _vote(matches) or _mark_between(matches) or usual_mark
    units = Counter(map(_unit, matches[:100]))
    unit = max(units, key=units.__getitem__, default="")

    numbers = np.full(len(cells), np.nan)
    plain = cells.str.fullmatch(_PLAIN[mark]).isin([True]).to_numpy()
    digits = cells[plain].str.replace(_OTHER_MARK[mark], "", regex=False).str.replace(",", ".", regex=False)
    numbers[plain] = digits.to_numpy(object).astype(float)
    rows, texts = pd.factorize(cells[~plain])
    others = (_value(_split(text), mark, unit, no_multiple) for text in texts.tolist())
    numbers[~plain] = np.array([*others, np.nan])[rows]
    return numbers


def doubtful_suffix(cells: pd.Series) -> str:
    """Return a K, M or B that may be a unit: it follows every number, or else leaves a gap of thousands."""
    sample = [] if cells.dtype.kind in "biufMm" else sample_of(cells.dropna(), 200).tolist()
    suffixes = {match["unit"] for match in map(_split, sample) if match and not match["before"].strip("-+ ")}
    doubtful = {"B"} if suffixes == {"B", "K"} else suffixes
    return doubtful.pop() if len(doubtful) == 1 and doubtful < set("KMB") else ""


def sample_of(cells: pd.Series, count: int = 40) -> pd.Series:
    """A sample from the whole length of a column."""
    return cells if len(cells) <= count else cells.iloc[np.linspace(0, len(cells) - 1, count).astype(int)]


def _split(cell: str) -> re.Match[str] | None:
    cell = FLAG.sub("", cell)
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)
    return _NUMBER.fullmatch(cell.strip(" \t'\""))


def _digits(match: re.Match[str]) -> str:
    return match["digits"].replace(" ", "").replace("'", "")


def _marks(match: re.Match[str]) -> str:
    return "".join(mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(_digits(match)))


def _vote(matches: Iterable[re.Match[str] | None]) -> str | None:
    votes = Counter(_marks(match) for match in matches if match)
    return max(".,", key=votes.__getitem__) if votes["."] or votes[","] else None


def _mark_between(matches: list[re.Match[str]]) -> str | None:
    """In 987, 1.002, 995 the point groups thousands: only so are the plain numbers near the others."""
    digits = [_digits(match) for match in matches if _marks(match)]
    plain = [float(text) for text in digits if text.isdigit() and float(text)]
    grouped = [text for text in digits if not text.isdigit()]
    if not plain or not grouped:
        return None
    sign = grouped[0][-4]
    small = np.median([float(text.replace(",", ".")) for text in grouped])
    groups = max(plain) < 1000 and np.median(plain) > small * 1000**0.5
    return _OTHER_MARK[sign] if groups else sign


def _unit(match: re.Match[str]) -> str:
    unit = match["unit"] or ""
    return "" if unit in _MULTIPLIERS or unit.strip() in _CURRENCIES else unit.strip()


def _value(match: re.Match[str] | None, mark: str, unit: str, no_multiple: str) -> float:
    if match is None or (_unit(match) not in ("", unit) and (unit or len(_unit(match)) > 1)):
        return np.nan
    digits = _digits(match)
    if not _WITH_MARK[mark].fullmatch(digits) or ("(" in match["before"]) != (match["after"] == ")"):
        return np.nan
    digits = digits.replace(_OTHER_MARK[mark], "").replace(",", ".")
    multiple = 0 if match["unit"] == no_multiple else _MULTIPLIERS.get(match["unit"], 0)
    exponent = int((match["exponent"] or "e0")[1:9]) + multiple
    sign = "-" if "-" in match["before"] or match["after"] else ""
    is_under_limit = not sign and (match["bound"] or "").startswith(("<", "≤"))
    return float(f"{sign}{digits}e{exponent}") / (2 if is_under_limit else 1)
