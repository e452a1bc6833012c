"""The default solver's fit: effects and detection, each with the other's result, then the causal model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.core.lines import Line
from periodfit.core.observations import Observations, Times
from periodfit.core.protocol import Progress
from periodfit.core.settings import Settings
from periodfit.sine.detect.detection import Detection, detect
from periodfit.sine.effects.background import has_clocks, other_cycles
from periodfit.sine.effects.known import Effects
from periodfit.sine.effects.learning import learn, row_length
from periodfit.sine.robust.shifts import SHORTEST_SERIES
from periodfit.sine.track.tracker import Tracker

WORTH_A_SEARCH = 0.15
"""The share of the squared residual that episodes, or a change of effects, must hold to seek cycles again."""
WORTH_LEARNING = 0.5
"""The share of it that cycles beside the clocks must have for the effects to be learned again."""


def fitted(
    observations: Observations, settings: Settings, progress: Progress
) -> tuple[Tracker, Effects, list[Line], bool]:
    effects, ordinary, detection = _explained(observations, settings, progress)
    tracker, detection = tracked(ordinary, settings, progress, detection)
    return tracker, effects, detection.lines, detection.converged


def tracked(
    ordinary: Observations, settings: Settings, progress: Progress, detection: Detection | None = None
) -> tuple[Tracker, Detection]:
    """Detection is repeated without any episode that misled it."""
    detection = detection or detect(ordinary, settings, progress)
    tracker = Tracker.of(ordinary, detection, settings.trend)
    if _share_in_episodes(tracker) < WORTH_A_SEARCH:
        return tracker, detection
    usual = ordinary[~tracker.in_episodes(ordinary.times)]
    detection = _at_rows(detect(usual, settings, progress), usual, ordinary)
    return Tracker.of(ordinary, detection, settings.trend), detection


def _share_in_episodes(tracker: Tracker) -> float:
    """Return the share of the squared remainder about a straight line that lies in episodes."""
    history, parts = tracker.history, tracker.forecasts.parts
    odd = tracker.in_episodes(Times(tracker.grid.readings(history.positions)))
    usual = ~odd & ~parts.outliers
    if not odd.any() or usual.sum() < SHORTEST_SERIES:
        return 0.0
    line = np.polynomial.Polynomial.fit(history.positions[usual], history.remainder[usual], 1)
    squares = history.weights * (history.remainder - line(history.positions)) ** 2
    return float(squares[odd].sum() / (squares[odd | usual].sum() + TINY))


def _explained(
    observations: Observations, settings: Settings, progress: Progress
) -> tuple[Effects, Observations, Detection]:
    """The effects, the ordinary rows that they leave, and the cycles in those.

    Where the calendar's cycles are the likely ones, effects are learned first, lest holidays pass for a
    cycle. Elsewhere detection goes first, with each regressor as a straight line.
    """
    times, step = observations.times, row_length(observations.times)
    clocked = has_clocks(times, step) or bool(step and times.holidays)
    effects = learn(observations, step) if clocked else Effects()
    searched = _ordinary(observations, effects) if clocked else observations
    detection = detect(searched, settings, progress)
    if not (effects if clocked else times.regressors or times.categories or times.events or times.holidays):
        return effects, searched, detection
    covariates = detection.frame.covariates(searched.times)
    assumed = searched.values - sum(
        c * column for c, column in zip(detection.coefficients, covariates, strict=True)
    )
    pieces = {
        id(cycle): cycle.at(detection.frame.time(searched.times, cycle.clock)) for cycle in detection.cycles
    }
    noise = _variance(assumed - sum(pieces.values()) * detection.gain.at(searched.times.elapsed))
    others = sum(np.var(pieces[id(cycle)]) for cycle in other_cycles(detection, times, step))
    if clocked and others <= WORTH_LEARNING * noise:
        return effects, searched, detection
    effects = learn(observations, step, detection)
    ordinary = _ordinary(observations, effects)
    change = ordinary.values - (
        assumed
        if len(ordinary) == len(searched)
        else np.interp(ordinary.times.elapsed, searched.times.elapsed, assumed)
    )
    if effects.switches or np.var(change) > WORTH_A_SEARCH * noise:
        return effects, ordinary, detect(ordinary, settings, progress)
    return effects, ordinary, _at_rows(detection, searched, ordinary)


def _ordinary(observations: Observations, effects: Effects) -> Observations:
    """Categories stay, since the size of the cycles may differ among them, as among a star's bands."""
    ordinary, telling = effects.ordinary(observations)
    ordinary = replace(ordinary, times=replace(ordinary.times, regressors={}))
    return ordinary if telling.all() else ordinary[telling]


def _variance(residual: Floats) -> float:
    """From the changes between rows, which a level that moves leaves alone."""
    return float(np.mean(np.diff(residual) ** 2)) / 2


def _at_rows(detection: Detection, searched: Observations, rows: Observations) -> Detection:
    """What was found in some rows, for others of the same record."""
    outliers = np.isin(rows.times.elapsed, searched.times.elapsed[detection.outliers])
    return detection if len(rows) == len(searched) else replace(detection, outliers=outliers)
