"""The data that a call is given, as one series or as a batch."""

from __future__ import annotations

import pandas as pd

from periodfit.core.errors import DataError
from periodfit.core.options import PathLike
from periodfit.forecast.batch import Id, Workers
from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_batch, read_series
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Timeline

Source = PathLike | pd.DataFrame | pd.Series


def read_all(
    data: Source, options: ReadOptions, like: Timeline | None = None
) -> dict[Id, Series | DataError]:
    if not options.is_batch:
        return {None: read_series(data, options, like)}
    return dict(read_batch(data, options, like).items())


def read_usable(data: Source, options: ReadOptions) -> dict[Id, Series]:
    """With a warning for each series of a batch that is left out."""
    return dict(Workers().each(lambda id, series, progress: series, read_all(data, options)))
