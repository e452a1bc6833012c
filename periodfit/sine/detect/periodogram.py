"""The amplitude spectrum of a series, beside the noise and the threshold that the search judged it by.

It is the weighted Fourier transform that `Scan` takes, scaled so that a line peaks at its own amplitude. The
cost is that of a search, and three more transforms.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.core.observations import Observations
from periodfit.core.settings import Settings
from periodfit.sine.detect.decimation import decimate
from periodfit.sine.detect.discovery import discover
from periodfit.sine.detect.families import FREE_ALARM, SAMPLING
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.report import REPORTED_ALARM, false_alarms
from periodfit.sine.detect.scan import Scan
from periodfit.sine.detect.tide_tables import filled_in
from periodfit.sine.linear.record import Record

KNOTS = 3000


@dataclass(frozen=True)
class Periodogram:
    """Frequencies are in cycles per unit of the axis, and the rest are amplitudes in the data's unit."""

    frequency: Floats
    raw: Floats
    """At a line's own peak, what is left once the other lines are fitted."""
    leakage: Floats
    """What the sampling carries here from fitted lines elsewhere: their side lobes and aliases."""
    clean: Floats
    """Without that."""
    noise: Floats
    threshold: Floats
    """What a line must reach: less for a known clock or a harmonic than for one sought blindly."""


def periodogram(observations: Observations, settings: Settings) -> Periodogram:
    decimated = decimate(observations, settings)
    observations = decimated.means if decimated else filled_in(observations) or observations
    discovery = discover(Record(observations, settings), observations, lambda *_: None)
    finding = discovery.finding
    fit, scan, record = finding.fit, finding.scan, finding.record
    low = max(record.lowest, min(1.0, record.highest / 2))
    at = scan.spacing * np.arange(
        math.ceil(low / scan.spacing), int(min(record.highest, scan.top) / scan.spacing) + 1
    )
    size, tones = 2 / np.sqrt(scan.information(at)), fit.system.basis.synthesise(fit.amplitudes)
    raw, leakage, clean = (
        size * np.sqrt(each.power(at))
        for each in (Scan(fit.with_residual(tones)), Scan(replace(fit, residual=tones)), scan)
    )
    noise, threshold = size * np.sqrt(_noise_and_threshold(scan, at))
    if len(at):
        _mark_lines(finding, at, raw, leakage, clean, threshold)
    unit = discovery.scale.unit / (np.abs(decimated.response(at / record.frame.span)) if decimated else 1.0)
    return Periodogram(
        at / record.frame.span, *(unit * each for each in (raw, leakage, clean, noise, threshold))
    )


def _noise_and_threshold(scan: Scan, at: Floats) -> Floats:
    knots = (
        at if len(at) <= KNOTS else np.union1d(np.geomspace(at[0], at[-1], KNOTS), at[:: len(at) // KNOTS])
    )
    if not len(knots):
        return np.empty((2, 0))
    level, counts = scan.background(knots, scan.distance(knots))
    # A peak's height is searched for too, which costs about √(1 + −log p) more trials.
    needed = np.log(scan.record.search_trials(knots) * 3.5 / FREE_ALARM)
    bar = level * counts * np.expm1(np.minimum(needed / counts, 20))
    return np.array([np.interp(at, knots, each) for each in (level, bar)])


def _mark_lines(
    finding: Finding, at: Floats, raw: Floats, leakage: Floats, clean: Floats, threshold: Floats
) -> None:
    """Give each fitted tone's peak its own amplitude, and the threshold that it was held to."""
    amplitudes, alarms = (
        dict(zip(finding.lattice.tones, np.abs(finding.fit.amplitudes), strict=True)),
        false_alarms(finding),
    )
    for tone in sorted(finding.kept, key=lambda tone: amplitudes[tone]):
        evidence, alarm = finding.evidence[tone], max(alarms[tone], TINY)
        lobe = slice(*np.searchsorted(at, evidence.frequency + np.array([-0.5, 0.5])))
        if lobe.start == lobe.stop or SAMPLING in tone.terms:
            continue
        response = np.sinc(at[lobe] - evidence.frequency)
        raw[lobe] = clean[lobe] = amplitudes[tone] * response / response.max()
        needed = max(evidence.neg_log_p + math.log(alarm / REPORTED_ALARM), 0.1)
        own = amplitudes[tone] * math.sqrt(needed / max(evidence.neg_log_p, 1e-3))
        leakage[lobe] = 0
        threshold[lobe] = (
            np.minimum(threshold[lobe], own) if alarm <= REPORTED_ALARM else np.maximum(threshold[lobe], own)
        )
