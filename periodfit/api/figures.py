"""The forecast's figure, for `Fitted` and the commands alike."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from periodfit.api import groups
from periodfit.api.models import Models
from periodfit.core.options import given
from periodfit.forecast.table import Table
from periodfit.forecast.totals import TotalBins
from periodfit.output import plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def forecast_figure(
    models: Models, keywords: Mapping[str, Any], rows: Iterable[Table] | None = None
) -> Figure:
    """It shows the forecast's rows or their totals, whatever else the table gives in their place."""
    shown = given(keywords, *groups.PLOTTING) | {"total": keywords.get("total")}
    tables = list(models.forecast_tables(shown) if rows is None else rows)
    # The sums come first, since a batch has room for only a few panels.
    tables.sort(key=lambda table: table.id in models.parts)
    total = None if shown["total"] is None else TotalBins(shown["total"], shown.get("from_"))
    return plots.draw_forecast(tables, models.forecasters, models.history, total)
