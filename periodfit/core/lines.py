"""What a spectrum holds."""

from __future__ import annotations

from dataclasses import dataclass, replace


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

    def scaled(self, factor: float) -> Line:
        return replace(self, amplitude=self.amplitude * factor, amplitude_error=self.amplitude_error * factor)
