"""What the search hands on: the cycles that stand, with steady amplitudes, in the data's units."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.lines import Line
from periodfit.core.observations import Observations
from periodfit.core.protocol import Progress
from periodfit.core.settings import Settings
from periodfit.sine.detect.decimation import Decimated, decimate
from periodfit.sine.detect.discovery import discover
from periodfit.sine.detect.report import report
from periodfit.sine.detect.shrinkage import shrink
from periodfit.sine.detect.tide_tables import filled_in
from periodfit.sine.detect.unsteady import followed
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.fourier import thinned
from periodfit.sine.linear.frame import Frame
from periodfit.sine.linear.record import Record
from periodfit.sine.robust.level import Level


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
    gain: Level
    """On the clock of `Times.elapsed`."""
    outliers: Mask
    converged: bool = True
    """False if the search stopped at its limit of rounds, so that faint lines may be missing."""


def detect(observations: Observations, settings: Settings, progress: Progress) -> Detection:
    if hourly := filled_in(observations):
        return replace(_detect(hourly, settings, progress), outliers=np.zeros(len(observations), bool))
    if decimated := decimate(observations, settings):
        return _of_rows(_detect(decimated.means, settings, progress), decimated, observations)
    return _detect(observations, settings, progress)


def _detect(observations: Observations, settings: Settings, progress: Progress) -> Detection:
    record = Record(observations, settings)
    discovery, changes = followed(discover(record, observations, progress), progress)
    shrunk, scale = shrink(discovery), discovery.scale
    frame, coefficients = shrunk.fit.system.record.frame, shrunk.fit.coefficients * scale.unit
    coefficients[[column.kind == "category" for column in frame.columns]] += discovery.levels
    return Detection(
        frame,
        shrunk.cycles,
        [frame.span / frequency for frequency in shrunk.fundamentals],
        coefficients,
        report(discovery, changes),
        scale.exponent,
        scale.growth,
        discovery.outliers,
        discovery.outcome.converged,
    )


def _of_rows(found: Detection, decimated: Decimated, observations: Observations) -> Detection:
    """From what was found in the means of runs, which blunt the fast waves."""
    span = found.frame.span
    cycles = [
        replace(cycle, amplitudes=cycle.amplitudes / decimated.response(cycle.frequencies / span))
        for cycle in found.cycles
    ]
    rows = thinned(np.arange(decimated.starts[0], len(observations)))
    rows = rows[~decimated.outliers[rows]]
    runs = np.searchsorted(decimated.starts, rows, side="right") - 1

    def left(waves: list[Cycle], data: Observations) -> Floats:
        return data.values - found.gain.at(data.times.elapsed) * sum(
            c.at(found.frame.time(data.times, c.clock)) for c in waves
        )

    within = float(np.std(left(cycles, observations[rows]) - left(found.cycles, decimated.means[runs])))
    return replace(
        found,
        cycles=cycles,
        lines=[
            _sharpened(line, float(decimated.response(np.array(1 / line.period))), within)
            for line in found.lines
        ],
        outliers=decimated.outliers,
    )


def _sharpened(line: Line, response: float, within: float) -> Line:
    """`within` is the scatter of rows about the means of their runs."""
    whole = line.waveform
    if whole:
        whole = replace(
            whole, swing=whole.swing / response, residual_rms=float(np.hypot(whole.residual_rms, within))
        )
    return replace(
        line,
        amplitude=line.amplitude / response,
        amplitude_error=line.amplitude_error / response,
        waveform=whole,
    )
