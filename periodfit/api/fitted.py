"""A fitted model, of one series or of a batch, and all that can be asked of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from periodfit.api import keywords
from periodfit.api.keywords import Duration, Forecasting, Instant, Reading, Source
from periodfit.core.errors import DataError, UsageError
from periodfit.core.protocol import Progress
from periodfit.forecast import alerts, results
from periodfit.forecast.batch import Id, Workers, silent
from periodfit.forecast.extremes import highs_and_lows
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.registry import DEFAULT_FALSE_ALARM
from periodfit.forecast.table import Table, aligned, frame
from periodfit.output import model_file, plots, words
from periodfit.output.files import PathLike, check_outputs, writing
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Fitted:
    """What `fit` and `load` return. The tables of a batch have an `id` column first."""

    forecasters: Mapping[Id, Forecaster]
    reading: ReadOptions
    workers: Workers = Workers()
    history: Mapping[Id, Series] = field(default_factory=dict)
    """The data that was fitted; a loaded model has none."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each series that is missing from the batch could not be fitted."""
    sources: Sequence[PathLike] = ()
    """The data files, which no output may overwrite."""

    @property
    def ids(self) -> list[str]:
        """The fitted series of a batch, in input order."""
        return [id for id in self.forecasters if id is not None]

    def __getitem__(self, id: str) -> Fitted:
        """One series of a batch, as if it had been fitted alone."""
        history: dict[Id, Series] = {None: self.history[id]} if id in self.history else {}
        return Fitted(
            {None: self.forecasters[id]},
            replace(self.reading, id=None),
            history=history,
            sources=self.sources,
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __repr__(self) -> str:
        return f"<periodfit.Fitted: {words.findings(self.forecasters)}>"

    def summary(self) -> str:
        """What was read and found, in a paragraph."""
        return f"{words.reading(self.history)} {words.findings(self.forecasters)}".strip()

    def forecast(self, *, extremes: bool = False, **options: Unpack[Forecasting]) -> pd.DataFrame:
        """`time,forecast` and the bands; by default for a quarter of the record's length."""
        tables = self.forecast_tables(options)
        return frame(highs_and_lows(tables) if extremes else tables)

    def spectrum(self) -> pd.DataFrame:
        """One row per line, largest amplitude first."""
        return frame(self.spectrum_tables())

    def check(
        self,
        data: Source,
        *,
        false_alarm: float = DEFAULT_FALSE_ALARM,
        from_: Instant | None = None,
        last: Duration | None = None,
        plot: PathLike | None = None,
        **options: Unpack[Reading],
    ) -> pd.DataFrame:
        """The abnormal rows of new data. Healthy data gives any with a chance of `false_alarm`."""
        check_outputs({"plot": plot}, [*self.sources, *keywords.paths(data)])
        checked = self.checked(data, options, silent, false_alarm, from_, last)
        if plot is not None:
            plots.saved(plots.draw_check(checked), plot)
        return frame(result.alerts() for result in checked.values())

    def plot(self, path: PathLike | None = None, **options: Unpack[Forecasting]) -> Figure:
        """Draw the history, the forecast and its bands, and save the figure if given a path."""
        check_outputs({"path": path}, self.sources)
        tables = self.forecast_tables(options)
        return plots.saved(plots.draw_forecast(tables, self.forecasters, self.history), path)

    def plot_spectrum(self, path: PathLike | None = None) -> Figure:
        """Draw the periodogram with its lines, and the data folded at the main period."""
        check_outputs({"path": path}, self.sources)
        self._first().entry.require_spectrum()
        return plots.saved(plots.draw_spectrum(self.forecasters, self.history), path)

    def save(self, path: PathLike) -> None:
        """Write one JSON file that holds all a forecast needs."""
        check_outputs({"path": path}, self.sources)
        with writing(path) as file:
            file.write(self.dumps())

    # The commands use the methods below, which leave the rows in chunks that can be written as they come.

    def dumps(self) -> bytes:
        return model_file.dumps(self.forecasters, self.reading)

    def forecast_tables(self, options: Mapping[str, Any], progress: Progress = silent) -> Iterable[Table]:
        request = keywords.request(options, self.reading.id)
        if None in self.forecasters:
            tables = results.forecast_tables(request, None, self._first())
        else:
            tables = results.batch_forecast_tables(request, self.forecasters, self.workers, progress)
        return aligned(tables) if request.components else tables

    def spectrum_tables(self) -> list[Table]:
        self._first().entry.require_spectrum()
        return [results.spectrum_table(id, forecaster) for id, forecaster in self.forecasters.items()]

    def checked(
        self,
        data: Source,
        options: Mapping[str, Any],
        progress: Progress,
        false_alarm: float = DEFAULT_FALSE_ALARM,
        from_: Instant | None = None,
        last: Duration | None = None,
    ) -> dict[Id, alerts.Checked]:
        reading = keywords.read_options(keywords.given(options, Reading), self.reading)
        if reading.id is not None and None in self.forecasters:
            raise UsageError("--id needs a model that was fitted with --id")
        found = keywords.read_all(data, replace(reading, resample=None), like=self._first().timeline)
        items = {id: self._paired(id, series, reading.resample, from_, last) for id, series in found.items()}
        if reading.max_age is not None:
            absent = DataError("it has no rows at all, so none within --max-age")
            items |= {id: absent for id in self.forecasters if id not in found}
        rows = sum(len(item[1]) for item in items.values() if isinstance(item, tuple))
        task = partial(alerts.check, alerts.tail_probability(false_alarm, rows))
        return dict(self.workers.each(task, items, progress))

    def _paired(
        self, id: Id, series: Series | DataError, resample: Any, start: Any, last: Any
    ) -> tuple[Forecaster, Series] | DataError:
        if isinstance(series, DataError):
            return series
        if id not in self.forecasters:
            return DataError(f"{series.name}: the model has no such series: fit again to add it")
        forecaster = self.forecasters[id]
        rows = alerts.recent(alerts.as_fitted(series, forecaster.timeline, resample), start, last)
        return rows if isinstance(rows, DataError) else (forecaster, rows)

    def _first(self) -> Forecaster:
        return next(iter(self.forecasters.values()))
