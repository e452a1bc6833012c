"""What a spectrum holds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class PeriodChange:
    """How a cycle's period or phase changed during the record."""

    kind: Literal["period", "phase", "wandering"]
    time: float
    """When it changed most, as `Times.elapsed`."""
    first: float
    last: float
    last_error: float
    """The periods at the start and at the end, and the standard error of the latter."""
    delay: float
    """How much later it peaks than it would have at its usual period, within half of one."""


@dataclass(frozen=True)
class Waveform:
    """A whole cycle, all its harmonics together. Times are as `Times.elapsed`."""

    period: float
    period_error: float
    mean: float
    """The level at the end of the record."""
    swing: float
    peak_time: float
    peak_time_error: float
    trough_time: float
    residual_rms: float
    rival_period: float | None
    label: str
    change: PeriodChange | None = None


@dataclass(frozen=True)
class Line:
    """`amplitude · cos(2π·t/period − phase)`, with t from 0 of the axis (not its origin), in its unit."""

    period: float
    period_error: float
    amplitude: float
    amplitude_error: float
    phase: float
    """Degrees, 0–360."""
    peak_time: float
    """The last maximum within the record, as `Times.elapsed`."""
    snr: float
    false_alarm: float
    fundamental: float
    rival_period: float | None = None
    label: str = ""
    phase_error: float | None = None
    greenwich_phase: float | None = None
    """The lag in degrees behind the equilibrium tide at Greenwich."""
    probability: float | None = None
    """That the line's cycle has the right period."""
    cycle: str = ""
    """The name of the cycle that the line belongs to."""
    waveform: Waveform | None = None
    """Of that cycle. Only its first line has it."""
