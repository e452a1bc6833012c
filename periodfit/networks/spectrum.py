"""The neurons of a sine network, as the lines of a spectrum.

A neuron a·sin(ωx) + b·cos(ωx) has the amplitude A = √(a² + b²). If A is uncertain by σ, then ω is uncertain
by σ / (A · the standard deviation of x): the Cramér–Rao bound of a lone tone.
"""

import math

from periodfit.core.lines import Line
from periodfit.networks.sample import Sample
from periodfit.networks.sines import SineNetwork

ROUNDING = 1e-16
"""The least error of a standardised amplitude."""


def lines_of(network: SineNetwork, sample: Sample, origin: float) -> list[Line]:
    """Largest first. `origin` is that of the series' axis."""
    neurons = zip(network.neurons.T.tolist(), sample.matches(network.frequencies), strict=True)
    lines = [
        _line(
            *neuron, detected=sample.pilot.lines[match] if match >= 0 else None, sample=sample, origin=origin
        )
        for neuron, match in neurons
    ]
    return sorted(lines, key=lambda line: -line.amplitude)


def _line(
    frequency: float, a: float, b: float, *, detected: Line | None, sample: Sample, origin: float
) -> Line:
    """The noise and the significance are the detected line's. Only an ablation leaves a neuron with none."""
    scaling, amplitude = sample.scaling, math.hypot(a, b)
    period = math.tau / abs(frequency) * scaling.span / scaling.window
    white_error = sample.pilot.white_noise * math.sqrt(2 / len(sample.values))
    error = max(detected.amplitude_error / scaling.spread if detected else white_error, ROUNDING)
    frequency_error = error / (amplitude * float(sample.inputs.std()))
    a_peak = scaling.first + math.atan2(a, b) / frequency * scaling.span / scaling.window
    last = scaling.first + scaling.span
    return Line(
        period=period,
        period_error=period * frequency_error / abs(frequency),
        amplitude=amplitude * scaling.spread,
        amplitude_error=error * scaling.spread,
        phase=360 * ((origin + a_peak) / period % 1),
        peak_time=last - (last - a_peak) % period,
        snr=(amplitude / error) ** 2 / 2,
        false_alarm=detected.false_alarm if detected else 1.0,
        fundamental=period,
    )
