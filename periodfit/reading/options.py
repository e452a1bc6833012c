"""How to read a series, and when to forecast it. Nothing numeric is imported here."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from periodfit.core.options import Column, Instant, Span, option

MAX_ROWS = 50_000_000
MAX_HORIZON = 50_000_000
_FOUND = "found from the data"
_NEWTON = ("newton",)


@dataclass(frozen=True)
class ReadOptions:
    """A column is given by its name in any letter case, or by its position from 1."""

    PANEL = "Reading"

    time: Column | None = option("COLUMN", "The time column, by name or by position from 1.", unset=_FOUND)
    value: Column | None = option("COLUMN", "The column to model.", unset=_FOUND)
    error: Column | None = option("COLUMN", "Each row's standard error.", used_by=_NEWTON)
    id: Column | None = option("COLUMN", "Treat a long table as one series per id.")
    regressors: tuple[str, ...] = option(
        "COLUMN",
        "A column that explains the value; --at gives its future.",
        (),
        keyword="regressor",
        used_by=_NEWTON,
    )
    decimal: str | None = option(
        "MARK", "The decimal mark, . or , where numbers such as 1.234 leave it open."
    )
    time_format: str | None = option("FORMAT", "How times are written, such as %d/%m/%Y.", unset=_FOUND)
    time_unit: str | None = option("UNIT", "The unit of a numeric time column: ms, s, min, h, d, w, mo or y.")
    timezone: str | None = option("ZONE", "The series' zone, such as Europe/London.", accepts=str | tzinfo)
    train_until: Instant | None = option("TIME", "Ignore later rows.")
    resample: Span | None = option("DURATION", "Average into bins, such as 1w.")
    max_age: Span | None = option("DURATION", "Refuse a feed whose last row is older, such as 2h.")
    holidays: str | None = None


@dataclass(frozen=True)
class TrainingOptions(ReadOptions):
    """The fields that are options only of a fit."""

    holidays: str | None = option(
        "COUNTRY",
        "Learn the effect of public holidays, such as US or DE-BY.",
        panel="What is known",
        used_by=_NEWTON,
    )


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
