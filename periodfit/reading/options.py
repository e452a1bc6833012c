"""How to read a series, and when to forecast it. Nothing numeric is imported here."""

from dataclasses import dataclass
from typing import Any

MAX_ROWS = 50_000_000
MAX_HORIZON = 50_000_000


@dataclass(frozen=True)
class ReadOptions:
    """A column is given by its name in any letter case, or by its position from 1."""

    time: str | int | None = None
    value: str | int | None = None
    error: str | int | None = None
    id: str | int | None = None
    decimal: str | None = None
    time_format: str | None = None
    time_unit: str | None = None
    timezone: str | None = None
    train_until: Any = None
    resample: Any = None
    max_age: Any = None
    regressors: tuple[str, ...] = ()
    holidays: str | None = None


@dataclass(frozen=True)
class When:
    """The rows to forecast. Times and durations are text as on the command line, or Python objects."""

    horizon: Any = None
    """A count of steps (100 or "100"), or a duration ("30d")."""
    start: Any = None
    until: Any = None
    step: Any = None
    at: Any = None
    """A path, a DataFrame, a sequence of times, or what `read_at` made of one."""
