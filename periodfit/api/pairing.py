"""New data, read as the fitted data was, with each series beside its own model."""

from __future__ import annotations

from periodfit.api.models import Models
from periodfit.api.sources import Source, read_all
from periodfit.core.errors import DataError, UsageError
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series

Pair = tuple[Forecaster, Series]


def paired(models: Models, data: Source, reading: ReadOptions) -> dict[Id, Pair | DataError]:
    """A series of the model that has no rows is left out, or with --max-age is an error."""
    if reading.is_batch and None in models.forecasters:
        raise UsageError("--id, or several --value, needs a model that was fitted with them")
    pairs: dict[Id, Pair | DataError] = {}
    for id, series in read_all(data, reading, like=models.first.timeline).items():
        if isinstance(series, DataError):
            pairs[id] = series
        elif id in models.forecasters:
            pairs[id] = models.forecasters[id], series
        else:
            pairs[id] = DataError(f"{series.name}: the model has no such series: fit again to add it")
    if reading.max_age is not None:
        absent = DataError("it has no rows at all, so none within --max-age")
        pairs |= {id: absent for id in models.forecasters if id not in pairs}
    return pairs
