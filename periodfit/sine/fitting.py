"""The default solver's fit: detection, again without any episode that misled it, then the causal model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.lines import Line
from periodfit.core.observations import Observations
from periodfit.core.protocol import Progress
from periodfit.core.settings import Settings
from periodfit.sine.detect.detection import Detection, detect
from periodfit.sine.track.tracker import Tracker

WORTH_A_SEARCH = 0.15
"""The share of the squared residual that episodes must hold for the cycles to be sought again."""


def fitted(
    observations: Observations, settings: Settings, progress: Progress
) -> tuple[Tracker, Floats, list[Line], bool]:
    tracker, detection = tracked(observations, settings, progress)
    return tracker, detection.coefficients, detection.lines, detection.converged


def tracked(observations: Observations, settings: Settings, progress: Progress) -> tuple[Tracker, Detection]:
    detection = detect(observations, settings, progress)
    tracker = _tracker(observations, detection, settings)
    if tracker.share_in_episodes() < WORTH_A_SEARCH:
        return tracker, detection
    usual = ~tracker.in_episodes(observations.times)
    detection, outliers = detect(observations[usual], settings, progress), np.zeros(len(usual), bool)
    outliers[usual] = detection.outliers
    gain = np.interp(observations.times.elapsed, observations.times.elapsed[usual], detection.gain)
    detection = replace(detection, gain=gain, outliers=outliers)
    return _tracker(observations, detection, settings), detection


def _tracker(observations: Observations, detection: Detection, settings: Settings) -> Tracker:
    covariates = zip(detection.coefficients, detection.frame.covariates(observations.times), strict=True)
    ordinary = observations.values - sum(coefficient * column for coefficient, column in covariates)
    return Tracker.of(replace(observations, values=ordinary), detection, settings.trend)
