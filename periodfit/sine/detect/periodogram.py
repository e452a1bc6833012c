"""The amplitude spectrum of a series beside its noise, for plots."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.lines import Line
from periodfit.core.observations import Observations
from periodfit.core.settings import Settings
from periodfit.sine.detect import robust
from periodfit.sine.detect.families import FREE_ALARM
from periodfit.sine.detect.scan import Scan
from periodfit.sine.linear.lattice import Base, Lattice, Tone
from periodfit.sine.linear.noise import Noise, fit_noise
from periodfit.sine.linear.record import Record
from periodfit.sine.linear.regression import regress


@dataclass(frozen=True)
class Periodogram:
    """Frequencies are in cycles per unit of the axis, and the rest are amplitudes in the data's unit."""

    frequency: Floats
    amplitude: Floats
    noise: Floats
    threshold: Floats
    """What a line must reach to be found by the blind search alone."""


def periodogram(observations: Observations, lines: list[Line], settings: Settings) -> Periodogram:
    """The noise is measured on what the given lines leave."""
    record = Record(observations, settings)
    unit = float(observations.values.std()) or 1.0
    values = (observations.values - observations.values.mean()) / unit
    bases = {str(index): Base(record.frame.span / line.period) for index, line in enumerate(lines)}
    lattice = Lattice(bases, tuple(Tone(name) for name in bases))
    fit = regress(record, values, lattice, Noise(record.gaps, 1.0))
    # Only what the lines leave is screened, so that a recurring spike keeps its height.
    values = values - fit.residual + robust.Leaps(fit.residual).screened(np.zeros(len(record), bool))
    fit = regress(record, values, lattice, fit.system.noise, fit)
    noise = fit_noise(record.t, record.gaps, fit.residual, None, None)
    fit = regress(record, values, lattice, noise, fit)
    scan = Scan(fit)
    low = max(record.lowest, min(1.0, record.highest / 2))
    at = scan.spacing * np.arange(math.ceil(low / scan.spacing), int(record.highest / scan.spacing) + 1)
    size = 2 * unit / np.sqrt(scan.information(at))
    level, counts = scan.continuum(at)
    needed = np.log(record.search_trials(at) * 3.5 / FREE_ALARM)
    bar = counts * np.expm1(np.minimum(needed / counts, 20))
    amplitude = size * np.sqrt(Scan(fit.with_residual(fit.cycles)).power(at))
    return Periodogram(at / record.frame.span, amplitude, size * np.sqrt(level), size * np.sqrt(level * bar))
