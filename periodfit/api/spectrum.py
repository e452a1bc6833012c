"""The spectrum of fitted models, for `Fitted` and the commands alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from periodfit.api.models import Models
from periodfit.forecast import results
from periodfit.forecast.table import Table
from periodfit.output import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def spectrum_tables(models: Models, keywords: Mapping[str, Any]) -> list[Table]:
    models.first.entry.require_spectrum()
    return [results.spectrum_table(id, forecaster) for id, forecaster in models.forecasters.items()]


def spectrum_figure(models: Models) -> Figure:
    models.first.entry.require_spectrum()
    return plots.draw_spectrum(models.forecasters, models.history)
