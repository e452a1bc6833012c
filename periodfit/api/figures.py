"""The forecast's figure, for `Fitted` and the commands alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from periodfit.api import groups
from periodfit.api.models import Models
from periodfit.core.options import given
from periodfit.forecast.table import Table
from periodfit.output import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def forecast_figure(
    models: Models, keywords: Mapping[str, Any], rows: Iterable[Table] | None = None
) -> Figure:
    """It shows the forecast's rows, whatever the table gives in their place."""
    rows = models.forecast_tables(given(keywords, *groups.PLOTTING)) if rows is None else rows
    return plots.draw_forecast(rows, models.forecasters, models.history)
