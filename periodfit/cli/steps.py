"""The steps that several commands share: preparing a fit, and writing a forecast."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from periodfit.cli import options as groups
from periodfit.cli.options import given
from periodfit.cli.run import Run
from periodfit.core.errors import UsageError
from periodfit.forecast import registry

if TYPE_CHECKING:
    from periodfit.api import Fitted
    from periodfit.api.training import Training
    from periodfit.forecast.table import Table


def fitting_keywords(options: dict[str, Any]) -> dict[str, Any]:
    keywords = given(options, groups.READING, groups.MODEL, groups.WORKERS)
    if "layers" in keywords:
        try:
            keywords["layers"] = [int(width) for width in keywords["layers"].split(",")]
        except ValueError:
            raise UsageError(f"--layers takes widths such as 64,64, not {keywords['layers']!r}") from None
    return keywords


def training(data: str, options: dict[str, Any], with_spectrum: bool) -> Training:
    model = registry.DEFAULT_MODEL if options["model"] is None else options["model"]
    if with_spectrum:
        registry.find(model, options["solver"]).require_spectrum()
    from periodfit.api.training import Training

    return Training(data, [model], fitting_keywords(options))


def finish_forecast(run: Run, fitted: Fitted, request: dict[str, Any], extremes: bool | None) -> int:
    from periodfit.forecast.extremes import highs_and_lows
    from periodfit.output import plots
    from periodfit.reading.series import count_of

    run.bar.stage("Forecasting")
    tables = fitted.forecast_tables(request, run.bar)
    if run.wants("plot"):
        tables = list(tables)
        run.add_plot(lambda: plots.draw_forecast(tables, fitted.forecasters, fitted.history))
    if extremes:
        tables = highs_and_lows(tables)
    sizes: list[int] = []

    def counted(tables: Iterable[Table]) -> Iterator[Table]:
        for table in tables:
            sizes.append(len(table))
            yield table

    return run.finish(counted(tables), lambda: f"{fitted.summary()} Forecast {count_of(sum(sizes), 'row')}.")
