"""The sums of --rollup, when a batch is fitted and when it is updated."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from periodfit.core.errors import DataError
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.feed import merged
from periodfit.forecast.forecaster import Forecaster, train
from periodfit.forecast.recipe import Recipe
from periodfit.forecast.sums import members_of_sums, summed
from periodfit.forecast.update import with_rows
from periodfit.reading.series import Series


def with_sums(
    forecasters: Mapping[Id, Forecaster], rows: Mapping[Id, Series], recipe: Recipe, workers: Workers
) -> tuple[dict[Id, Forecaster], dict[Id, Series]]:
    """Return the forecasters with those of their sums, and the rows of the sums.

    A sum that has a forecaster takes in the times for which `rows` holds all its series' rows.
    """
    jobs: dict[Id, tuple[Forecaster | None, Series]] = {}
    members = members_of_sums(forecasters)
    for id, parts in members.items():
        series, outer = summed(id, [rows[part] for part in parts]), forecasters[parts[0]].sums
        cut = [
            rows[part].stamps[0] for part in parts if rows[part].stamps[0] > forecasters[part].timeline.first
        ]
        series = series.only(slice(series.stamps.searchsorted(max(cut)), None)) if cut else series
        jobs[id] = forecasters.get(id), replace(series, sums=outer[: outer.index(id)])
    sums = dict(workers.each(partial(_sum, replace(recipe, limits=None)), jobs))
    if failed := [id for id in jobs if id not in sums]:
        raise DataError(f"--rollup: the sum {failed[0]!r} cannot be fitted")
    return {**forecasters, **sums}, {id: series for id, (_, series) in jobs.items()}


def _sum(recipe: Recipe, id: Id, job: tuple[Forecaster | None, Series], progress: Progress) -> Forecaster:
    forecaster, series = job
    if forecaster is None:
        return replace(train(recipe, id, series.head(len(series)), progress), sums=series.sums)
    return with_rows(forecaster, replace(merged(forecaster.rows, series), timeline=forecaster.timeline))
