"""What a forecast's plot shows of the record: the fitted past, its changes, and the rows that came after."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from periodfit.forecast.forecaster import Forecaster
from periodfit.output.plots import traces
from periodfit.output.plots.canvas import GREEN, RED
from periodfit.output.plots.traces import Trace, Window
from periodfit.reading.series import Series
from periodfit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_FITTED = 50_000
"""The latest rows are all evaluated, and as many of the earlier ones."""
CURVE_CYCLES = 100
"""Irregular rows that span more would be hidden by the curve between them."""
NOTHING = Trace(np.empty(0), np.empty(0))
MARKS = {"shift": ("shift", "--"), "pattern": ("new pattern", ":")}


@dataclass(frozen=True)
class FittedPast:
    actual: Trace = NOTHING
    fitted: Trace = NOTHING
    aside: Trace = NOTHING
    changes: list[tuple[str, float, float]] = field(default_factory=list)
    """The kind, start and end of each, on the time axis."""
    has_curve: bool = False
    """Whether irregular rows are fitted between their times too."""

    @classmethod
    def of(cls, forecaster: Forecaster, series: Series | None, end: float) -> FittedPast:
        """`end` is the forecast's."""
        if series is None:
            return cls()
        actual = _trace(series.held_out).within((-np.inf, end)) if series.held_out else NOTHING
        if not (forecaster.is_causal or forecaster.entry.on_torch):
            return cls(actual)
        earlier = max(len(series) - MOST_FITTED, 0)
        sample = np.random.default_rng(0).choice(earlier, min(earlier, MOST_FITTED), replace=False)
        shown, timeline = series.only(np.r_[np.sort(sample), earlier : len(series)]), series.timeline
        first, last = timeline.times(series.stamps[[0, -1]]).elapsed.tolist()
        is_legible = last - first < CURVE_CYCLES * (forecaster.main_period() or np.inf)
        has_curve = is_legible and not (timeline.cadence.regular or series.regressors)
        stamps = timeline.stamps_at(np.linspace(first, last, traces.BINS)) if has_curve else shown.stamps
        fitted = Trace(traces.positions(stamps), forecaster.predict(stamps, shown.regressors).center)
        findings, changes = forecaster.findings(), []
        for change in findings.changes:
            start, stop = traces.positions(
                series.timeline.stamps_at([change.start, change.end or change.start])
            )
            changes.append((str(change.kind), start, stop))
        aside = _trace(series)[forecaster.lone_outliers(series, findings)]
        return cls(actual, fitted, aside, changes, has_curve)

    def draw(self, axes: Axes, window: Window | None, timeline: Timeline) -> Trace:
        """Returns the actual rows that it drew."""
        traces.fitted(axes, self.fitted.within(window), timeline.cadence.regular or self.has_curve)
        traces.set_aside(axes, self.aside.within(window))
        traces.observed(
            axes, actual := self.actual.within(window), timeline, GREEN, "actual", alpha=0.8, zorder=3.1
        )
        left, right = window or (-np.inf, np.inf)
        for kind, start, end in self.changes:
            if start > right or end < left:
                continue
            if kind == "episode":
                axes.axvspan(
                    max(start, left), end, color=RED, alpha=0.12, zorder=0.9, label="episode, left out"
                )
            else:
                label, dashes = MARKS[kind]
                axes.axvline(start, color=RED, linestyle=dashes, linewidth=1, zorder=2.8, label=label)
        return actual


def _trace(series: Series) -> Trace:
    return Trace(traces.positions(series.stamps), series.values)
