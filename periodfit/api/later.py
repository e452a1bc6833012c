"""New data, read as the fitted data was."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from periodfit.api.models import Models
from periodfit.api.sources import Source, read_all
from periodfit.core.errors import DataError, UsageError
from periodfit.core.options import build
from periodfit.forecast.batch import Id
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series


def later_rows(models: Models, data: Source, reading: ReadOptions) -> dict[Id, Series | DataError]:
    """A series of the model that has no rows is left out, or with --max-age is an error."""
    if reading.is_batch and None in models.forecasters:
        raise UsageError("--id, or several --value, needs a model that was fitted with them")
    found = read_all(data, replace(reading, events=None), like=models.first.timeline)
    if reading.max_age is not None:
        absent = DataError("it has no rows at all, so none within --max-age")
        found |= {id: absent for id in models.parts if id not in found}
    if sums := found.keys() & models.forecasters.keys() - models.parts.keys():
        raise DataError(f"the id {sums.pop()!r} is that of a sum of --rollup: leave its rows out")
    return found


def reading_of(models: Models, keywords: Mapping[str, Any]) -> ReadOptions:
    """Return the fit's options with those given. Spans of --exclude add to the earlier ones."""
    reading = build(ReadOptions, keywords, models.reading)
    added = (span for span in reading.exclude if span not in models.reading.exclude)
    return replace(reading, exclude=(*models.reading.exclude, *added))
