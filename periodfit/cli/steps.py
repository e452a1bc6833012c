"""The steps that several commands share: preparing a fit, and writing a forecast."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from periodfit.cli.options import OneModel
from periodfit.cli.run import Run
from periodfit.core.options import build, given
from periodfit.forecast import registry
from periodfit.forecast.options import Digest

if TYPE_CHECKING:
    from periodfit.api.models import Models
    from periodfit.api.training import Training
    from periodfit.forecast.table import Table


def training(data: str, options: dict[str, Any], with_spectrum: bool) -> Training:
    model = build(OneModel, options).model
    if with_spectrum:
        registry.find(model, options.get("solver")).require_spectrum()
    from periodfit.api.training import Training

    return Training(data, [model], options)


def finish_forecast(run: Run, models: Models, request: dict[str, Any]) -> int:
    from periodfit.reading.series import count_of

    run.bar.stage("Forecasting")
    tables = models.forecast_tables(request, run.bar)
    if run.wants("plot"):
        from periodfit.api.figures import forecast_figure

        tables = list(tables)
        shown = None if given(request, Digest).keys() - {"total"} else tables
        run.add_plot(lambda: forecast_figure(models, request, shown))
    sizes: list[int] = []
    zeros: list[bool] = []

    def counted(tables: Iterable[Table]) -> Iterator[Table]:
        for table in tables:
            sizes.append(len(table))
            bands = (
                column for name, column in table.columns.items() if name.startswith(("forecast", "lower"))
            )
            zeros.append(any((column == 0).any() for column in bands))
            yield table

    def summary() -> str:
        noun = next((name for name in ("total", "crossing") if name in request), "row")
        # That a series which has been at zero stops there goes without saying.
        only = models.history.get(None)
        binds = any(zeros) and only is not None and only.values.min() > 0 and models.first.limits.low == 0
        held = ", held at or above 0 as the data is" if binds else ""
        return f"{models.summary()} Forecast {count_of(sum(sizes), noun)}{held}."

    return run.finish(counted(tables), summary)
