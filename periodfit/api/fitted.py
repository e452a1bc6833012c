"""A fitted model, of one series or of a batch, and all that can be asked of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from periodfit.api import checking, groups
from periodfit.api.figures import forecast_figure
from periodfit.api.keywords import check_files, paths, takes
from periodfit.api.models import Models
from periodfit.api.rhythm import rhythms
from periodfit.api.sources import Source
from periodfit.api.spectrum import periodogram_tables, spectrum_figure, spectrum_tables
from periodfit.api.updating import updated
from periodfit.core.options import PathLike
from periodfit.forecast.effects import effect_tables
from periodfit.forecast.id_types import typed_id
from periodfit.forecast.table import frame
from periodfit.output import plots, words
from periodfit.output.alert_tables import reports
from periodfit.output.files import check_outputs, writing
from periodfit.output.tables import save_tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Fitted:
    """What `fit` and `load` return. The tables of a batch have an `id` column first."""

    def __init__(self, models: Models) -> None:
        self._models = models
        # The ids of sums are text, and a column has one type.
        kinds = (one.id_type for one in models.forecasters.values() if not one.sums)
        self._id_type = next((kind for kind in kinds if kind != "text"), "text")
        self._ids = {typed_id(id, self._id_type): id for id in models.forecasters if id is not None}

    @property
    def ids(self) -> list[Any]:
        """The fitted series of a batch, in input order."""
        return list(self._ids)

    @property
    def failures(self) -> dict[Any, str]:
        """Why each series that is missing from the batch could not be fitted."""
        return {typed_id(id, self._id_type): reason for id, reason in self._models.failures.items()}

    def __getitem__(self, id: Any) -> Fitted:
        """One series of a batch, as if it had been fitted alone."""
        return Fitted(self._models.only(self._ids.get(id, id)))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.ids)

    def __repr__(self) -> str:
        return f"<periodfit.Fitted: {words.findings(self._models.forecasters)}>"

    def summary(self) -> str:
        """What was read and found, in a paragraph."""
        return self._models.summary()

    @takes(*groups.FORECASTING, *groups.EVENTS)
    def forecast(self, **options: Any) -> pd.DataFrame:
        """`time,forecast` and the bands. `at` may also be a DataFrame or a sequence of times."""
        models = self._models.with_events(options.get("events"))
        return frame(models.forecast_tables(options), self._id_type)

    @takes(*groups.READING, *groups.EVENTS)
    def update(self, data: Source, **options: Any) -> Fitted:
        """A new `Fitted` that has taken in the rows of `data`, and keeps this one's cycles."""
        return Fitted(updated(self._models, data, options)[0])

    @takes(*groups.DECOMPOSING)
    def decompose(self, **options: Any) -> pd.DataFrame:
        """`time,value,fitted,residual,outlier,phase` and the parts, for each row that was fitted."""
        check_files(options, groups.DECOMPOSING, *self._models.sources)
        tables = self._models.decomposition(options)
        if options.get("plot") is not None:
            plots.saved(plots.draw_decomposition(tables), options["plot"])
        return frame(tables, self._id_type)

    @takes(*groups.SPECTRUM)
    def spectrum(self, **options: Any) -> pd.DataFrame:
        """One row per line, largest amplitude first."""
        check_files(options, groups.SPECTRUM, *self._models.sources)
        if options.get("periodogram") is not None:
            save_tables(periodogram_tables(self._models), options["periodogram"])
        return frame(spectrum_tables(self._models, options), self._id_type)

    def cycles(self) -> pd.DataFrame:
        """One row per whole cycle, largest swing first."""
        return self.spectrum(cycles=True)

    def compare(self) -> pd.DataFrame:
        """For each id after the first, how its mean, amplitude and peak time differ from the first's."""
        return self.spectrum(compare=True)

    @takes(*groups.FOLLOWING)
    def rhythm(self, **options: Any) -> pd.DataFrame:
        """One cycle's period, amplitude and phase over time, with their errors."""
        check_files(options, groups.FOLLOWING, *self._models.sources)
        found = rhythms(self._models, options)
        if options.get("plot") is not None:
            plots.saved(plots.draw_rhythm(found), options["plot"])
        return frame((one.table(id) for id, one in found.items()), self._id_type)

    def periodogram(self) -> pd.DataFrame:
        """`frequency,period,power,noise,threshold`. A loaded model has no data, and so none."""
        return frame(periodogram_tables(self._models), self._id_type)

    def effects(self) -> pd.DataFrame:
        """`name,kind,effect,error`: each holiday, event, category, regressor and shift."""
        return frame(effect_tables(self._models.forecasters), self._id_type)

    @takes(*groups.CHECKING)
    def check(self, data: Source, **options: Any) -> pd.DataFrame:
        """The abnormal rows or the incidents of new data, which is read as the fitted data was."""
        check_files(options, groups.CHECKING, data, *self._models.sources)
        checked = checking.checked(self._models, data, options)
        if options.get("plot") is not None:
            plots.saved(plots.draw_check(checked), options["plot"])
        return frame(reports(checked), self._id_type)

    @takes(*groups.FORECASTING, *groups.EVENTS)
    def plot(self, path: PathLike | None = None, **options: Any) -> Figure:
        """Draw the history and the forecast, or their totals, and save the figure if given a path."""
        models = self._models.with_events(options.get("events"))
        check_outputs({"path": path}, paths(*models.sources, options.get("at"), options.get("events")))
        return plots.saved(forecast_figure(models, options), path)

    def plot_spectrum(self, path: PathLike | None = None) -> Figure:
        """Draw the periodogram with its lines, and the data folded at the main period."""
        check_outputs({"path": path}, self._models.sources)
        return plots.saved(spectrum_figure(self._models), path)

    def save(self, path: PathLike) -> None:
        """Write one JSON file that holds all a forecast needs."""
        check_outputs({"path": path}, self._models.sources)
        with writing(path) as file:
            file.write(self._models.dumps())
