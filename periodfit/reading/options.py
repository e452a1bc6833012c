"""How to read a series, and when to forecast it. Nothing numeric is imported here."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from periodfit.core.options import Column, Instant, Span, option, several

MAX_ROWS = 50_000_000
MAX_COLUMNS = 5_000
MAX_BYTES = 2_000_000_000
MAX_HORIZON = 50_000_000
_FOUND = "found from the data"
_NEWTON = ("newton",)


@dataclass(frozen=True)
class ReadOptions:
    """A column is given by its name in any letter case, or by its position from 1."""

    PANEL = "Reading"

    time: Column | None = option(
        "COLUMN", "The time column, by name or by position from 1.", unset=_FOUND, remembered=True
    )
    value: tuple[Column, ...] = option(
        "COLUMN", "The column to model; several make a series each.", (), unset=_FOUND, remembered=True
    )
    error: Column | None = option("COLUMN", "Each row's standard error.", used_by=_NEWTON, remembered=True)
    id: tuple[Column, ...] = option(
        "COLUMN", "Treat a long table as one series per id, or per combination.", (), remembered=True
    )
    regressors: tuple[str, ...] = option(
        "COLUMN",
        "A column of numbers or names that explains the value; --at gives its future.",
        (),
        keyword="regressor",
        used_by=_NEWTON,
    )
    encoding: str | None = option(
        "NAME", "The text's encoding, such as shift_jis.", unset=_FOUND, remembered=True
    )
    separator: str | None = option(
        "MARK", "What separates fields: one character, tab or space.", unset=_FOUND, remembered=True
    )
    header_line: int | None = option(
        "N", "The line with the column names, from 1; 0 for none.", unset=_FOUND, remembered=True
    )
    decimal: str | None = option(
        "MARK", "The decimal mark, . or , where numbers such as 1.234 leave it open.", remembered=True
    )
    sheet: Column | None = option(
        "NAME",
        "A workbook's sheet, by name or by position from 1.",
        unset="the first visible one that holds a series",
        remembered=True,
    )
    missing: tuple[str | float, ...] = option(
        "CODE", "What stands for a missing value, or none.", (), unset=_FOUND, remembered=True
    )
    suffix: str | None = option(
        "MEANING", "What a K, M or B after every number is.", choices=("unit", "multiple"), remembered=True
    )
    time_step: Span | None = option(
        "DURATION", "The spacing of rows that have no time column, such as 2ms or 500Hz.", remembered=True
    )
    time_format: str | None = option("FORMAT", "How times are written, such as %d/%m/%Y.", unset=_FOUND)
    time_unit: str | None = option(
        "UNIT", "The unit of a numeric time column: ms, s, min, h, d, w, mo or y.", remembered=True
    )
    timezone: str | None = option(
        "ZONE", "The series' zone, such as Europe/London.", accepts=str | tzinfo, remembered=True
    )
    train_until: Instant | None = option("TIME", "Ignore later rows.")
    exclude: tuple[str | tuple[Instant | None, Instant | None], ...] = option(
        "FROM..TO",
        "Leave these rows out. Both ends are inclusive, and either may be open.",
        (),
        accepts=str,
        remembered=True,
    )
    resample: Span | None = option("DURATION", "Join rows into bins, such as 1w.", remembered=True)
    aggregate: str | None = option(
        "HOW",
        "How --resample joins rows.",
        unset="mean",
        choices=("mean", "sum", "count", "max", "min"),
        remembered=True,
    )
    max_age: Span | None = option("DURATION", "Refuse a feed whose last row is older, such as 2h.")
    holidays: str | None = None
    events: Any = None

    def __post_init__(self) -> None:
        for name in ("value", "id", "missing"):
            given = getattr(self, name)
            object.__setattr__(self, name, () if given is None else several(given))

    @property
    def is_batch(self) -> bool:
        return bool(self.id) or len(self.value) > 1

    @property
    def totals(self) -> bool:
        """Whether a bin without rows is 0."""
        return self.aggregate in ("sum", "count")


@dataclass(frozen=True)
class TrainingOptions(ReadOptions):
    """The fields that are options only of a fit."""

    holidays: str | None = option(
        "COUNTRY",
        "Learn the effect of public holidays, such as US or DE-BY.",
        panel="What is known",
        used_by=_NEWTON,
    )
    events: Any = option(
        "FILE",
        "Your own dates, past and future: name, start, and perhaps end and id.",
        panel="What is known",
        used_by=_NEWTON,
        file="input",
    )
    """A path or a DataFrame."""


@dataclass(frozen=True)
class MoreEvents:
    PANEL = "What is known"

    events: Any = option("FILE", "More dates of the model's events, as for a fit.", file="input")
    """A path or a DataFrame."""


@dataclass(frozen=True)
class When:
    """The rows to forecast."""

    PANEL = "When"

    horizon: Span | None = option(
        "STEPS|DURATION", "How far, such as 100 or 30d.", unset="a quarter of the record"
    )
    start: Instant | None = option("TIME|now", "The first time.", unset="after the last row", keyword="from_")
    until: Instant | None = option("TIME", "The last time, inclusive.")
    step: Span | None = option("DURATION", "The spacing of rows.", unset="the data's own")
    at: Any = option("FILE", "Forecast exactly the times in this file.", file="input")
    """A path, a DataFrame, a sequence of times, or what `read_at` made of one."""
