"""The lines that are significant in their own right, and the cycles that they make, in the data's units."""

from __future__ import annotations

import math
from dataclasses import astuple, replace

import numpy as np

from periodfit.core.arrays import TINY
from periodfit.core.lines import Line, PeriodChange, Waveform
from periodfit.core.observations import DAYS_PER_MONTH
from periodfit.sine.detect import tides, waveforms
from periodfit.sine.detect.discovery import Discovery
from periodfit.sine.detect.doubts import Doubt, doubt_of
from periodfit.sine.detect.families import SAMPLING
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.selection import log_alone
from periodfit.sine.detect.uncertainty import skirts, tone_errors
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import Base, Tone
from periodfit.sine.linear.regression import WIDE_PRIOR, regress

REPORTED_ALARM = 0.01
VAGUE_PRIOR = 10 * WIDE_PRIOR
"""It shrinks a significant amplitude by well under a hundredth of its error."""


def report(discovery: Discovery, changes: dict[str, PeriodChange]) -> list[Line]:
    """Largest first. `changes` are those of the unsteady bases, in the solver's time."""
    return _Report(discovery, changes).lines() if discovery.finding.kept else []


class _Report:
    def __init__(self, discovery: Discovery, changes: dict[str, PeriodChange]) -> None:
        finding, found, self._changes = discovery.finding, discovery.finding.fit, changes
        self._discovery, self._finding, self._record = discovery, finding, finding.record
        lattice, noise = found.lattice.holding(finding.kept), found.system.noise
        self._alarms = false_alarms(finding)
        # A narrow dip is made of faint tones too. They keep the Wiener gain, by a prior of their own size.
        evidence = [finding.evidence[tone] for tone in lattice.tones]
        faint = np.array([not self._is_reported(tone) for tone in lattice.tones])
        snr, information = np.array([(one.snr, one.information) for one in evidence]).T
        priors = np.where(faint, np.minimum(4 * snr / information + TINY, VAGUE_PRIOR), VAGUE_PRIOR)
        self._fit = regress(self._record, discovery.values, lattice, noise, found, priors)
        self._lattice, self._span, self._unit = lattice, self._record.frame.span, discovery.scale.unit
        beside = 4 * skirts(finding.scan, lattice.frequencies) / noise.information(lattice.frequencies)
        self._variances = np.maximum([one.variance for one in evidence], beside)
        # Where the rows cannot tell harmonics apart, their errors cancel at the phases that were seen.
        distinct = np.minimum(information / noise.information(lattice.frequencies), 1)
        self._shape_variances = self._variances * distinct * np.where(faint, snr / (1 + snr), 1) ** 2
        self._errors = tone_errors(finding, lattice)
        largest_first = np.argsort(-np.abs(self._fit.amplitudes), kind="stable")
        self._reported = largest_first[~faint[largest_first]].tolist()

    def _is_reported(self, tone: Tone) -> bool:
        stands = self._alarms[tone] <= REPORTED_ALARM or tone in self._finding.catalogue.required
        return stands and SAMPLING not in tone.terms

    def lines(self) -> list[Line]:
        tones = [self._lattice.tones[index] for index in self._reported]
        doubts = {name: self._doubt(name, tones) for name in dict.fromkeys(tone.base for tone in tones)}
        lines, described = [], set()
        for index, tone in zip(self._reported, tones, strict=True):
            line = self._line(index, doubts[tone.base])
            if line.cycle not in described and tone.is_harmonic:
                described.add(line.cycle)
                line = replace(line, waveform=self._waveform(index, line, doubts[tone.base]))
            lines.append(line)
        return lines

    def _doubt(self, name: str, reported: list[Tone]) -> Doubt:
        harmonics = [tone for tone in reported if tone.base == name and tone.is_harmonic]
        if not harmonics or self._lattice.bases[name].name == tides.TIDE:
            return Doubt(self._lattice.bases[name].frequency, 1.0, None)
        return doubt_of(self._finding, name, harmonics)

    def _line(self, index: int, doubt: Doubt) -> Line:
        tone, frequency = self._lattice.tones[index], float(self._lattice.frequencies[index])
        base, amplitude = self._lattice.base(tone), self._fit.amplitudes[index]
        turns, error = float(np.angle(amplitude)) / TAU, math.sqrt(self._variances[index] / 2)
        if base.name == tides.TIDE:
            error = math.hypot(error, abs(amplitude) * tides.unresolved(tone.base, self._record))
        zero, end = self._zero(base.clock), self._record.clock(base.clock).t[-1]
        # The phase is best known in the midst of the rows, and less well the further the axis's zero is.
        drift = TAU * self._errors[index] * (self._record.t.mean() - zero)
        return Line(
            period=self._span / frequency,
            period_error=self._span * self._errors[index] / frequency**2,
            amplitude=self._unit * abs(amplitude),
            amplitude_error=self._unit * error,
            phase=360 * ((-frequency * zero - turns) % 1) % 360,
            peak_time=self._elapsed(base.clock, (math.floor(frequency * end + turns) - turns) / frequency),
            snr=self._finding.evidence[tone].snr,
            false_alarm=self._alarms[tone],
            fundamental=self._span / (doubt.fundamental if tone.is_harmonic else frequency),
            rival_period=self._rival_period(tone, doubt),
            label=_label(base, tone),
            phase_error=min(math.degrees(math.hypot(error / (abs(amplitude) + TINY), drift)), 180.0),
            greenwich_phase=tides.greenwich_phase(tone.base, turns, self._record)
            if base.name == tides.TIDE
            else None,
            probability=doubt.probability,
            cycle=self._finding.names[tone.base],
        )

    def _rival_period(self, tone: Tone, doubt: Doubt) -> float | None:
        """Of the same harmonic, were the cycle's period its rival."""
        if doubt.rival is None or not tone.is_harmonic:
            return None
        return self._span / doubt.rival * doubt.fundamental / self._lattice.frequency(tone)

    def _waveform(self, index: int, line: Line, doubt: Doubt) -> Waveform:
        base, residual = self._lattice.base(self._lattice.tones[index]), self._fit.residual
        outline = self._outline(index, doubt.fundamental)
        order = self._lattice.frequencies[index] / doubt.fundamental
        drift = (
            self._errors[index] / self._lattice.frequencies[index] * (outline.peak - self._record.t.mean())
        )
        return Waveform(
            period=line.fundamental,
            period_error=line.period_error * order,
            mean=self._discovery.scale.offset + self._unit * (waveforms.last_level(self._fit) + outline.mean),
            swing=self._unit * outline.swing,
            peak_time=self._elapsed(base.clock, outline.peak),
            peak_time_error=self._span * math.hypot(outline.peak_error, drift),
            trough_time=self._elapsed(base.clock, outline.trough),
            residual_rms=self._unit * float(np.sqrt(np.mean((residual * self._discovery.scale.gain) ** 2))),
            rival_period=doubt.rival and self._span / doubt.rival,
            label=base.name if doubt.fundamental == base.frequency else "",
            change=self._change(self._lattice.tones[index].base),
        )

    def _change(self, name: str) -> PeriodChange | None:
        if not (change := self._changes.get(name)):
            return None
        kind, time, *lengths = astuple(change)
        return PeriodChange(kind, self._elapsed("elapsed", time), *(self._span * each for each in lengths))

    def _outline(self, index: int, fundamental: float) -> waveforms.Outline:
        lattice, first = self._lattice, self._lattice.tones[index]
        amplitudes, base = self._fit.amplitudes, lattice.base(first)
        if base.name == tides.TIDE:
            own = [k for k, tone in enumerate(lattice.tones) if lattice.base(tone).name == tides.TIDE]
            error = math.sqrt(self._variances[own].sum() / 2) / (
                TAU * fundamental * abs(amplitudes[index]) + TINY
            )
            return waveforms.tidal_outline(self._fit, [lattice.tones[k] for k in own], amplitudes[own], error)
        orders = np.round(lattice.frequencies / fundamental, 6)
        own = [
            k
            for k, tone in enumerate(lattice.tones)
            if tone.base == first.base and tone.is_harmonic and not orders[k] % 1
        ]
        t = self._record.clock(base.clock).t
        return waveforms.outline(fundamental, orders[own], amplitudes[own], self._shape_variances[own], t)

    def _zero(self, clock: str) -> float:
        """The time of the axis's zero on a clock."""
        frame = self._record.frame
        middle = (
            frame.month_centre * DAYS_PER_MONTH
            if clock == "months"
            else self._record.axis.origin + frame.centre
        )
        return -middle / frame.span

    def _elapsed(self, clock: str, reading: float) -> float:
        """The elapsed time at which a clock had this reading."""
        record, readings = self._record, self._record.clock(clock).t
        nearest = min(int(np.searchsorted(readings, reading)), len(readings) - 1)
        return float(record.frame.centre + self._span * (reading + record.t[nearest] - readings[nearest]))


def _label(base: Base, tone: Tone) -> str:
    """A constituent's name, or a known clock's for its fundamental."""
    if base.name == tides.TIDE:
        return tone.base
    return base.name if tone == Tone(tone.base) else ""


def false_alarms(finding: Finding) -> dict[Tone, float]:
    """A family's strongest line speaks for it. Any other pays for its rank, and a stated one for nothing."""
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
    alarms = {tone: -math.expm1(-math.exp(min(log, 5.0))) for tone, log in logs.items()}
    return alarms | {tone: math.exp(-evidence[tone].neg_log_p) for tone in finding.catalogue.required}
