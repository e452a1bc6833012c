# Written by tests/api/make_stub.py from the declared options, for editors and type checkers.

import datetime
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from periodfit.api.sources import Source
from periodfit.core.errors import DataError as DataError
from periodfit.core.errors import PeriodfitError as PeriodfitError
from periodfit.core.errors import PeriodfitWarning as PeriodfitWarning
from periodfit.core.errors import UsageError as UsageError
from periodfit.core.options import Column, Instant, PathLike, Span
from periodfit.core.protocol import Progress

__version__: str

class Fitted:
    @property
    def ids(self) -> list[Any]: ...
    @property
    def failures(self) -> dict[Any, str]: ...
    def __getitem__(self, id: Any) -> Fitted: ...
    def __iter__(self) -> Iterator[Any]: ...
    def summary(self) -> str: ...
    def forecast(
        self,
        *,
        horizon: Span | None = None,
        from_: Instant | None = None,
        until: Instant | None = None,
        step: Span | None = None,
        at: Any | None = None,
        level: float | Sequence[float] | None = (80.0, 95.0),
        components: bool | None = False,
        paths: int | None = 0,
        seed: int | None = 0,
        extremes: bool | None = False,
        total: Span | None = None,
        crossing: float | Sequence[float] | None = (),
        direction: str | None = None,
        events: Any | None = None,
    ) -> pd.DataFrame: ...
    def update(
        self,
        data: Source,
        *,
        time: Column | None = None,
        value: Column | Sequence[Column] | None = (),
        error: Column | None = None,
        id: Column | Sequence[Column] | None = (),
        regressor: str | Sequence[str] | None = (),
        encoding: str | None = None,
        separator: str | None = None,
        header_line: int | None = None,
        decimal: str | None = None,
        sheet: Column | None = None,
        missing: str | float | Sequence[str | float] | None = (),
        suffix: str | None = None,
        time_step: Span | None = None,
        time_format: str | None = None,
        time_unit: str | None = None,
        timezone: str | datetime.tzinfo | None = None,
        train_until: Instant | None = None,
        exclude: str | Sequence[str] | None = (),
        resample: Span | None = None,
        aggregate: str | None = None,
        max_age: Span | None = None,
        events: Any | None = None,
    ) -> Fitted: ...
    def decompose(self, *, step: Span | None = None, plot: PathLike | None = None) -> pd.DataFrame: ...
    def spectrum(
        self,
        *,
        cycles: bool | None = False,
        compare: bool | None = False,
        periodogram: PathLike | None = None,
    ) -> pd.DataFrame: ...
    def cycles(self) -> pd.DataFrame: ...
    def compare(self) -> pd.DataFrame: ...
    def rhythm(self, *, period: Span | None = None, plot: PathLike | None = None) -> pd.DataFrame: ...
    def periodogram(self) -> pd.DataFrame: ...
    def effects(self) -> pd.DataFrame: ...
    def check(
        self,
        data: Source,
        *,
        false_alarm: float | None = 0.001,
        from_: Instant | None = None,
        last: Span | None = None,
        incidents: bool | None = False,
        new: bool | None = False,
        direction: str | None = None,
        plot: PathLike | None = None,
        time: Column | None = None,
        value: Column | Sequence[Column] | None = (),
        error: Column | None = None,
        id: Column | Sequence[Column] | None = (),
        regressor: str | Sequence[str] | None = (),
        encoding: str | None = None,
        separator: str | None = None,
        header_line: int | None = None,
        decimal: str | None = None,
        sheet: Column | None = None,
        missing: str | float | Sequence[str | float] | None = (),
        suffix: str | None = None,
        time_step: Span | None = None,
        time_format: str | None = None,
        time_unit: str | None = None,
        timezone: str | datetime.tzinfo | None = None,
        train_until: Instant | None = None,
        exclude: str | Sequence[str] | None = (),
        resample: Span | None = None,
        aggregate: str | None = None,
        max_age: Span | None = None,
        events: Any | None = None,
    ) -> pd.DataFrame: ...
    def plot(
        self,
        path: PathLike | None = None,
        *,
        horizon: Span | None = None,
        from_: Instant | None = None,
        until: Instant | None = None,
        step: Span | None = None,
        at: Any | None = None,
        level: float | Sequence[float] | None = (80.0, 95.0),
        components: bool | None = False,
        paths: int | None = 0,
        seed: int | None = 0,
        events: Any | None = None,
    ) -> Figure: ...
    def plot_spectrum(self, path: PathLike | None = None) -> Figure: ...
    def save(self, path: PathLike) -> None: ...

def backtest(
    data: Source,
    model: str | Sequence[str] = "sine-reg",
    *,
    progress: Progress | None = None,
    horizon: Span | None = None,
    origins: int | None = 3,
    every: Span | None = None,
    forecasts: PathLike | None = None,
    level: float | Sequence[float] | None = (80.0, 95.0),
    plot: PathLike | None = None,
    time: Column | None = None,
    value: Column | Sequence[Column] | None = (),
    error: Column | None = None,
    id: Column | Sequence[Column] | None = (),
    regressor: str | Sequence[str] | None = (),
    encoding: str | None = None,
    separator: str | None = None,
    header_line: int | None = None,
    decimal: str | None = None,
    sheet: Column | None = None,
    missing: str | float | Sequence[str | float] | None = (),
    suffix: str | None = None,
    time_step: Span | None = None,
    time_format: str | None = None,
    time_unit: str | None = None,
    timezone: str | datetime.tzinfo | None = None,
    train_until: Instant | None = None,
    exclude: str | Sequence[str] | None = (),
    resample: Span | None = None,
    aggregate: str | None = None,
    max_age: Span | None = None,
    holidays: str | None = None,
    events: Any | None = None,
    solver: str | None = "newton",
    window: float | None = 10.0,
    device: str | None = "auto",
    seed: int | None = 0,
    period: Span | Sequence[Span] | None = (),
    min_period: Span | None = None,
    max_period: Span | None = None,
    trend: str | None = "auto",
    bounds: str | tuple[float | None, float | None] | None = None,
    layers: int | Sequence[int] | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    rate: float | None = None,
    optimizer: str | None = None,
    start: str | None = None,
    penalty: str | None = None,
    snake_a: float | None = None,
    learn_a: bool | None = None,
    lookback: int | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> pd.DataFrame: ...
def fit(
    data: Source,
    model: str = "sine-reg",
    *,
    progress: Progress | None = None,
    time: Column | None = None,
    value: Column | Sequence[Column] | None = (),
    error: Column | None = None,
    id: Column | Sequence[Column] | None = (),
    regressor: str | Sequence[str] | None = (),
    encoding: str | None = None,
    separator: str | None = None,
    header_line: int | None = None,
    decimal: str | None = None,
    sheet: Column | None = None,
    missing: str | float | Sequence[str | float] | None = (),
    suffix: str | None = None,
    time_step: Span | None = None,
    time_format: str | None = None,
    time_unit: str | None = None,
    timezone: str | datetime.tzinfo | None = None,
    train_until: Instant | None = None,
    exclude: str | Sequence[str] | None = (),
    resample: Span | None = None,
    aggregate: str | None = None,
    max_age: Span | None = None,
    holidays: str | None = None,
    events: Any | None = None,
    solver: str | None = "newton",
    window: float | None = 10.0,
    device: str | None = "auto",
    seed: int | None = 0,
    period: Span | Sequence[Span] | None = (),
    min_period: Span | None = None,
    max_period: Span | None = None,
    trend: str | None = "auto",
    bounds: str | tuple[float | None, float | None] | None = None,
    layers: int | Sequence[int] | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    rate: float | None = None,
    optimizer: str | None = None,
    start: str | None = None,
    penalty: str | None = None,
    snake_a: float | None = None,
    learn_a: bool | None = None,
    lookback: int | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Fitted: ...
def load(path: PathLike, *, jobs: int | None = 1, scheduler: str | None = None) -> Fitted: ...
def read(
    data: Source,
    *,
    time: Column | None = None,
    value: Column | Sequence[Column] | None = (),
    error: Column | None = None,
    id: Column | Sequence[Column] | None = (),
    regressor: str | Sequence[str] | None = (),
    encoding: str | None = None,
    separator: str | None = None,
    header_line: int | None = None,
    decimal: str | None = None,
    sheet: Column | None = None,
    missing: str | float | Sequence[str | float] | None = (),
    suffix: str | None = None,
    time_step: Span | None = None,
    time_format: str | None = None,
    time_unit: str | None = None,
    timezone: str | datetime.tzinfo | None = None,
    train_until: Instant | None = None,
    exclude: str | Sequence[str] | None = (),
    resample: Span | None = None,
    aggregate: str | None = None,
    max_age: Span | None = None,
) -> pd.DataFrame: ...
