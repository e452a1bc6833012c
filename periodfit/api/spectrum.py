"""The spectrum of fitted models, for `Fitted` and the commands alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from periodfit.api.models import Models
from periodfit.core.errors import UsageError
from periodfit.core.options import build
from periodfit.forecast import spectrum
from periodfit.forecast.batch import silent
from periodfit.forecast.spectrum_options import SpectrumOptions
from periodfit.forecast.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def spectrum_tables(models: Models, keywords: Mapping[str, Any]) -> list[Table]:
    models.first.entry.require_spectrum()
    options = build(SpectrumOptions, keywords)
    if options.compare:
        from periodfit.forecast.comparison import comparison_tables

        if options.cycles:
            raise UsageError("--compare and --cycles each choose the table; give one")
        models.with_data("--compare")
        return comparison_tables(models.forecasters, models.history)
    table = spectrum.cycle_table if options.cycles else spectrum.line_table
    return [table(id, forecaster) for id, forecaster in models.forecasters.items()]


def periodogram_tables(models: Models) -> Iterator[Table]:
    """In chunks, since a sparse record has half a million frequencies."""
    models.first.entry.require_spectrum()
    tables = models.workers.each(spectrum.periodogram_table, models.with_data("--periodogram"), silent)
    return (chunk for _, table in tables for chunk in table.chunks())


def spectrum_figure(models: Models) -> Figure:
    from periodfit.output import plots

    models.first.entry.require_spectrum()
    return plots.draw_spectrum(models.forecasters, models.history)
