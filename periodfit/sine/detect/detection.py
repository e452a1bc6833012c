"""What the search hands on: the cycles that stand, with steady amplitudes, in the data's units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.lines import Line
from periodfit.core.observations import Observations
from periodfit.core.protocol import Progress
from periodfit.core.settings import Settings
from periodfit.sine.detect.discovery import discover
from periodfit.sine.detect.report import report
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.frame import Frame
from periodfit.sine.linear.record import Record
from periodfit.sine.track.shaping import shape


@dataclass(frozen=True)
class Detection:
    """value = level + gain · (cycles + covariates + noise), where gain = (level / last level)^exponent."""

    frame: Frame
    cycles: list[Cycle]
    """The strongest first. Shrunk by their signal-to-noise ratio, and fading ahead as phase grows unsure."""
    periods: list[float]
    """Each cycle's fundamental period, in the unit of the axis."""
    coefficients: Floats
    """Of the frame's covariates."""
    lines: list[Line]
    exponent: float
    gain: Floats
    """At each row."""
    outliers: Mask
    converged: bool = True
    """False if the search stopped at its limit of rounds, so that faint lines may be missing."""


def detect(observations: Observations, settings: Settings, progress: Progress) -> Detection:
    record = Record(observations, settings)
    discovery = discover(record, observations, progress)
    shaped, scale = shape(discovery, steady=True), discovery.scale
    coefficients = shaped.fit.coefficients * scale.unit
    return Detection(
        record.frame.with_stand_in(coefficients),
        [Cycle(c.name, c.clock, c.frequencies, c.knots, c.amplitudes * scale.unit) for c in shaped.cycles],
        [record.frame.span / frequency for frequency in shaped.fundamentals],
        coefficients,
        report(discovery, shaped),
        scale.exponent,
        np.broadcast_to(scale.gain, len(record)),
        discovery.outliers,
        discovery.converged,
    )
