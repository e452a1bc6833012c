"""The fitted models of one series or of a batch: what `Fitted` and the commands both work on.

Rows are left in chunks, which a command writes as they come.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, BinaryIO

from periodfit.core.errors import PeriodfitError, PeriodfitWarning, UsageError
from periodfit.core.options import PathLike, build
from periodfit.core.protocol import Progress
from periodfit.forecast import results
from periodfit.forecast.age import warn_if_old
from periodfit.forecast.batch import Id, Workers, silent
from periodfit.forecast.feed import Feed
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import Blending, DecomposeOptions
from periodfit.forecast.rollup import rolled_up
from periodfit.forecast.second_opinion import blended
from periodfit.forecast.sums import stopped, sum_ids, warn_of_stopped
from periodfit.forecast.table import Table, aligned
from periodfit.output import model_file, words
from periodfit.reading.events import read_events
from periodfit.reading.options import ReadOptions
from periodfit.reading.series import Series, count_of


@dataclass(frozen=True)
class Models:
    forecasters: Mapping[Id, Forecaster]
    reading: ReadOptions
    workers: Workers = Workers()
    history: Mapping[Id, Series] = field(default_factory=dict)
    """The data that was fitted; a loaded model has none."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why each series that is missing from the batch could not be fitted."""
    sources: Sequence[PathLike] = ()
    """The data files, which no output may overwrite."""
    waiting: Mapping[Id, Feed] = field(default_factory=dict)
    """The series that an update has met with too few rows for a fit."""

    @classmethod
    def load(cls, path: PathLike, keywords: Mapping[str, Any], file: BinaryIO | None = None) -> Models:
        """`file` is that at the path, if it is open already."""
        forecasters, reading, waiting = model_file.load(path, file)
        return cls(forecasters, reading, build(Workers, keywords), waiting=waiting)

    @property
    def first(self) -> Forecaster:
        return next(iter(self.forecasters.values()))

    @cached_property
    def parts(self) -> dict[Id, Forecaster]:
        """The forecasters without the sums of --rollup."""
        sums = set(sum_ids(self.forecasters))
        return {id: one for id, one in self.forecasters.items() if id not in sums}

    def only(self, id: Id) -> Models:
        """One series of a batch, as if it had been fitted alone."""
        history: dict[Id, Series] = {None: self.history[id]} if id in self.history else {}
        reading = replace(self.reading, id=(), value=() if self.reading.value[1:] else self.reading.value)
        return Models(
            {None: replace(self.forecasters[id], sums=())}, reading, history=history, sources=self.sources
        )

    def with_events(self, source: object) -> Models:
        """Return the models with more dates of their events, from a path or a DataFrame if one is given."""
        if source is None:
            return self
        self.first.causal("--events")
        events = read_events(source, self.reading)
        known = {name for one in self.forecasters.values() for name in one.timeline.reading.events}
        if unknown := sorted(set(events.names) - known - {""}):
            message = f"{events.source}: the model has no effect for {unknown[0]!r}: fit again to learn it"
            warnings.warn(message, PeriodfitWarning, stacklevel=2)
        timelines = {
            id: one.timeline.with_events(events.spans(one.timeline, id))
            for id, one in self.forecasters.items()
        }
        changed = {
            id: replace(one, timeline=timelines[id])
            for id, one in self.forecasters.items()
            if timelines[id] != one.timeline
        }
        changed = {id: one.holding(one.rows) if len(one.rows) else one for id, one in changed.items()}
        return replace(self, forecasters={**self.forecasters, **changed}) if changed else self

    def with_data(self, task: str) -> dict[Id, tuple[Forecaster, Series]]:
        if not self.history:
            raise UsageError(f"{task} needs the data, which a saved model does not hold: give the data")
        return {id: (forecaster, self.history[id]) for id, forecaster in self.forecasters.items()}

    def summary(self) -> str:
        read = words.reading({id: series for id, series in self.history.items() if id in self.parts})
        found = words.findings(self.parts, self.history.get(None))
        sums = len(self.forecasters) - len(self.parts)
        return f"{read} {found}{f' Added {count_of(sums, "sum")}.' * bool(sums)}".strip()

    def dumps(self) -> bytes:
        return model_file.dumps(self.forecasters, self.reading, self.waiting)

    def forecast_tables(self, keywords: Mapping[str, Any], progress: Progress = silent) -> Iterable[Table]:
        request = results.Request.of(keywords, self.reading)
        if option := request.drawing_option:
            self.first.causal(option)
        if not self.history:
            warn_if_old(self.forecasters, request)
        models = self._blended(build(Blending, keywords), request, progress)
        if None in self.forecasters:
            tables = results.forecast_tables(request, None, models.first)
        else:
            tables = models._batch_tables(request, progress)
        return aligned(tables) if request.options.components else tables

    def _blended(self, options: Blending, request: results.Request, progress: Progress) -> Models:
        if options.blend is None:
            return self
        self.first.causal("--blend")
        wanted = {}
        for id, forecaster in self.forecasters.items():
            planner = (
                self.forecasters[forecaster.sums[0]]
                if forecaster.sums and request.when.at is None
                else forecaster
            )
            with suppress(PeriodfitError):  # The forecast itself will say what is wrong.
                wanted[id] = request.plan(planner.timeline, None, id).stamps
        return replace(self, forecasters=blended(options, self.forecasters, wanted, progress))

    def _batch_tables(self, request: results.Request, progress: Progress) -> Iterator[Table]:
        """A series that has stopped is left out of a plan, which is a batch that is pooled or totalled."""
        forecasters, has_sums = self.forecasters, bool(self.first.sums)
        is_plan = has_sums or request.digest.total is not None or self.first.is_pooled
        is_asked = not has_sums and (request.when.at is not None or request.when.start is not None)
        if (is_plan or not is_asked) and (ended := stopped(forecasters)):
            left_out = set(ended) if is_plan and not is_asked else set()
            warn_of_stopped(forecasters, ended, "left out" if left_out else "forecast from its last rows")
            forecasters = {id: one for id, one in forecasters.items() if id not in left_out}
        if has_sums and not request.digest.crossings:
            return rolled_up(request, self.forecasters, self.workers, progress)
        return results.batch_forecast_tables(request, forecasters, self.workers, progress)

    def decomposition(self, keywords: Mapping[str, Any]) -> list[Table]:
        from periodfit.forecast.decomposition import decompose

        task = partial(decompose, build(DecomposeOptions, keywords).step)
        return aligned(table for _, table in self.workers.each(task, self.with_data("decompose")))
