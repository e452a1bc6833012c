"""The lines that are significant in their own right, in the data's units."""

from __future__ import annotations

import math

import numpy as np

from periodfit.core.lines import Line
from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.sine.detect import tides
from periodfit.sine.detect.discovery import Discovery
from periodfit.sine.detect.families import SAMPLING
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.selection import log_alone
from periodfit.sine.detect.uncertainty import skirts, tone_errors
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import Base, Tone
from periodfit.sine.linear.regression import WIDE_PRIOR, Fit, regress

REPORTED_ALARM = 0.01
RIVAL_ODDS = 4.6
"""An alias is a rival if its log likelihood is within this of the best: odds of 100 to 1."""


def report(discovery: Discovery) -> list[Line]:
    finding, fit = discovery.finding, _unshrunk_fit(discovery)
    lattice, record = fit.lattice, fit.system.record
    span, unit = record.frame.span, discovery.scale.unit
    alarms = _false_alarms(finding)
    beside = 4 * skirts(finding.scan, lattice.frequencies) / fit.system.noise.information(lattice.frequencies)
    errors, lines = tone_errors(finding, lattice), []
    for index, tone in enumerate(lattice.tones):
        doubtful = alarms[tone] > REPORTED_ALARM and tone not in finding.catalogue.required
        if doubtful or SAMPLING in tone.terms:
            continue
        base, frequency = lattice.base(tone), lattice.frequencies[index]
        amplitude = fit.amplitudes[index]
        evidence = finding.evidence[tone]
        phase, peak = _timing(fit, base.clock, frequency, float(np.angle(amplitude)))
        line = Line(
            period=span / frequency,
            period_error=span * errors[index] / frequency**2,
            amplitude=unit * abs(amplitude),
            amplitude_error=unit * math.sqrt(max(evidence.variance, beside[index]) / 2),
            phase=phase,
            peak_time=peak,
            snr=evidence.snr,
            false_alarm=alarms[tone],
            fundamental=span / (base.frequency if tone.is_harmonic else frequency),
            rival_period=_rival_period(finding, tone),
            label=_label(base, tone),
        )
        lines.append(line)
    return sorted(lines, key=lambda line: -line.amplitude)


def _unshrunk_fit(discovery: Discovery) -> Fit:
    found, kept = discovery.finding.fit, discovery.finding.kept
    lattice, priors = found.lattice.holding(kept), np.full(len(kept), 10 * WIDE_PRIOR)
    return regress(found.system.record, discovery.values, lattice, found.system.noise, found, priors)


def _label(base: Base, tone: Tone) -> str:
    """A constituent's name, or a known clock's for its fundamental."""
    if base.name == tides.TIDE:
        return tone.base
    return base.name if tone == Tone(tone.base) else ""


def _rival_period(finding: Finding, tone: Tone) -> float | None:
    rival = finding.rivals.get(tone.base)
    if rival is None or rival.log_odds < -RIVAL_ODDS or not tone.is_harmonic:
        return None
    return finding.record.frame.span / rival.lattice.frequency(tone)


def _false_alarms(finding: Finding) -> dict[Tone, float]:
    """A family's strongest line speaks for it. Any other pays for its rank in the family."""
    evidence = finding.evidence
    logs = {tone: log_alone(finding.record, evidence[tone]) for tone in finding.kept}
    for verdict in finding.verdicts:
        ranked = [(rank, tone) for rank, tone in enumerate(verdict.family.tones, 1) if tone in logs]
        if not verdict.accepted or not ranked:
            continue
        for rank, tone in ranked:
            logs[tone] = min(logs[tone], math.log(3 * rank * math.log(1 + rank)) - evidence[tone].neg_log_p)
        if verdict.family.alarm < math.inf:
            strongest = max((tone for _, tone in ranked), key=lambda tone: evidence[tone].neg_log_p)
            logs |= {tone: max(logs[tone], verdict.log_alarm) for _, tone in ranked}
            logs[strongest] = verdict.log_alarm
    return {tone: -math.expm1(-math.exp(min(log, 5.0))) for tone, log in logs.items()}


def _timing(fit: Fit, clock: str, frequency: float, angle: float) -> tuple[float, float]:
    """The lag in degrees from the axis's zero, and the elapsed time of the last maximum in the record."""
    record = fit.system.record
    frame, readings = record.frame, record.clock(clock).t
    middle = frame.month_centre * DAYS_PER_MONTH if clock == "months" else record.axis.origin + frame.centre
    lag = (frequency * middle / frame.span - angle / TAU) % 1
    peak = (math.floor(frequency * readings[-1] + angle / TAU) - angle / TAU) / frequency
    nearest = min(int(np.searchsorted(readings, peak)), len(readings) - 1)
    return 360 * lag % 360, frame.centre + frame.span * (peak + record.t[nearest] - readings[nearest])
