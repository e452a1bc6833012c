"""The tables of a batch with sums: every series at the same rows, with means and paths that add up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.core.errors import DataError
from periodfit.core.normal import normal_chances
from periodfit.core.protocol import Progress, Shared
from periodfit.forecast import answers
from periodfit.forecast.batch import Id, Workers
from periodfit.forecast.extremes import highs_and_lows
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.reconciliation import Moments, Tree, added_up, correlations, moved, reconciled
from periodfit.forecast.results import Request
from periodfit.forecast.sums import members_of_sums
from periodfit.forecast.table import Table
from periodfit.forecast.totals import Totals, require_every_row
from periodfit.reading.future import Future

SCORES = np.linspace(-4, 4, 17)
"""The normal scores of the quantiles that a row's mean and variance are summed from."""
MASSES = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()
PROBABILITIES = normal_chances(SCORES).tolist()


class _Alone(NamedTuple):
    """One series' own forecast."""

    times: pd.Index
    moments: Moments
    bands: Floats
    parts: dict[str, Floats]


def rolled_up(
    request: Request, forecasters: Mapping[Id, Forecaster], workers: Workers, progress: Progress
) -> Iterator[Table]:
    members = members_of_sums(forecasters)
    whole = next(iter(members))
    jobs = _with_futures(request, forecasters, members[whole], list(members))
    alone = dict(workers.each(partial(_alone, request), jobs, progress))
    if failed := [id for id in jobs if id not in alone]:
        raise DataError(f"--rollup: the sums cannot be forecast without series {failed[0]!r}")
    tree: dict[Id, list[Id]] = {id: [] for id in members}
    for id in (id for id in jobs if id != whole):
        tree[forecasters[id].sums[-1]].append(id)
    moments = {id: one.moments for id, one in alone.items()}
    means = reconciled(tree, moments)
    paths = _paths(request, jobs, workers, tree, moments, means) if request.draws.paths else {}
    for id, one in alone.items():
        columns: dict[str, Any] = {"time": one.times, "forecast": means[id]}
        columns |= dict(zip(request.levels.columns(), moved(one.bands, one.moments, means[id]), strict=True))
        parts = one.parts and one.parts | {"rollup": means[id] - sum(one.parts.values())}
        columns |= {f"part_{name}": part for name, part in parts.items()}
        table = Table(columns | answers.path_columns(paths.get(id, np.empty(0))), jobs[id][0].timeline, id)
        yield from highs_and_lows([table]) if request.digest.extremes else table.chunks()


def _with_futures(
    request: Request, forecasters: Mapping[Id, Forecaster], series: list[Id], sums: list[Id]
) -> dict[Id, tuple[Forecaster, Future]]:
    """The rows are the whole's, unless --at lists them with each series' regressors."""
    if request.when.at is None:
        # Planning one series raises if it has regressors, whose future values only --at can give.
        request.plan(forecasters[series[0]].timeline, None, series[0])
        whole = forecasters[sums[0]]
        futures = dict.fromkeys(series, request.plan(whole.timeline, whole.main_period(), sums[0]))
    else:
        futures = {id: request.plan(forecasters[id].timeline, None, id) for id in series}
    stamps = max((future.stamps for future in futures.values()), key=len)
    for id, future in futures.items():
        if not (len(stamps) and future.stamps.equals(stamps)):
            raise DataError(f"--rollup needs the same rows for every series, and --at has others for {id!r}")
    futures |= dict.fromkeys(sums, Future(stamps))
    return {id: (forecasters[id], future) for id, future in futures.items()}


def _alone(request: Request, id: Id, job: tuple[Forecaster, Future], progress: Progress) -> _Alone:
    (forecaster, future), wanted = job, request.levels.probabilities()
    if request.digest.total is not None:
        require_every_row(forecaster.rows, request.reading)
        totals = Totals(forecaster, future, request.total_bins)
        sums = totals.drawn(answers.enough_paths(future), request.draws.seed, id)
        limits = replace(forecaster.limits, low=0 if forecaster.limits.low >= 0 else -np.inf, high=np.inf)
        moments = Moments(sums.mean(axis=0), sums.std(axis=0), limits)
        return _Alone(totals.starts, moments, np.quantile(sums, wanted, axis=0), {})
    require_every_row(forecaster.rows, request.reading, "--rollup")
    probabilities, with_parts = [*PROBABILITIES, *wanted], request.options.components
    prediction = forecaster.predict(future.stamps, future.regressors, probabilities, with_parts)
    quantiles, bands = np.split(prediction.quantiles, [len(SCORES)])
    mean = MASSES @ quantiles
    moments = Moments(mean, np.sqrt(MASSES @ (quantiles - mean) ** 2), forecaster.limits)
    return _Alone(future.stamps, moments, bands.copy(), prediction.parts)


def _paths(
    request: Request,
    jobs: Mapping[Id, tuple[Forecaster, Future]],
    workers: Workers,
    tree: Tree,
    moments: Mapping[Id, Moments],
    means: Mapping[Id, Floats],
) -> dict[Id, Floats]:
    """Each sum adds the scores of its own paths to those that its series share, as a nested factor model."""
    shared: dict[Id, Shared] = {}
    for id, correlation in correlations(tree, moments).items():
        forecaster, future = jobs[id]
        outer = shared[forecaster.sums[-1]] if forecaster.sums else Shared(np.zeros(1), 0.0)
        times = forecaster.timeline.times(future.stamps)
        rng = answers.generator(request.draws.seed, id)
        scores, _ = next(forecaster.causal("--paths").draws(times, [request.draws.paths], rng))
        shared[id] = Shared(outer.scores + np.sqrt(correlation - outer.variance) * scores, correlation)
    series = {id: (*job, shared[job[0].sums[-1]]) for id, job in jobs.items() if id not in tree}
    drawn = workers.each(partial(_drawn, request), series)
    return added_up(tree, {id: moved(paths, moments[id], means[id]) for id, paths in drawn})


def _drawn(request: Request, id: Id, job: tuple[Forecaster, Future, Shared], progress: Progress) -> Floats:
    forecaster, future, shared = job
    rng = answers.generator(request.draws.seed, id)
    paths = next(forecaster.draws(future.stamps, future.regressors, [request.draws.paths], rng, shared))
    if request.digest.total is None:
        return paths
    return Totals(forecaster, future, request.total_bins).of(paths[:, future.stamps.argsort()])
