"""A trial of all that can be asked of a loaded model, which shows a fault that no single field does."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from periodfit.core.errors import PeriodfitWarning
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.spectrum import line_table
from periodfit.output import formats, words
from periodfit.reading.future import plan_future
from periodfit.reading.options import When
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Regressors

ROWS = 3


def try_out(forecaster: Forecaster) -> None:
    """Raises whatever the model would. An overflow counts too, since a sound model has none."""
    timeline, reading = forecaster.timeline, forecaster.timeline.reading
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", PeriodfitWarning)
        bare = replace(timeline, reading=replace(reading, regressors=()))
        stamps = plan_future(bare, When(horizon=ROWS), forecaster.main_period()).stamps
        regressors: Regressors = {
            name: np.full(ROWS, "") if name in reading.categories else np.zeros(ROWS)
            for name in reading.regressors
        }
        center = forecaster.predict(stamps, regressors, (0.1, 0.9), parts=True).center
        timeline.format(stamps)
        words.findings({None: forecaster})
        if forecaster.entry.has_spectrum:
            list(formats.csv_chunks([line_table(None, forecaster)]))
        if forecaster.is_causal:
            model, rows = forecaster.causal(""), Series("", stamps, center, timeline, None, regressors)
            next(forecaster.draws(stamps, regressors, [1], np.random.default_rng(0)))
            model.foresight(rows.observations())
            model.taking_in(rows.observations()).is_stale()
        if forecaster.feed.last_bin:
            timeline.times(forecaster.feed.last_bin.rows(timeline).stamps[[0, -1]])
