"""The neurons of a sine network, as the lines of a spectrum."""

import math

from periodfit.core.lines import Line
from periodfit.networks.sample import Sample
from periodfit.networks.sines import SineNetwork


def lines_of(network: SineNetwork, sample: Sample, origin: float) -> list[Line]:
    """Largest first. `origin` is that of the series' axis."""
    neurons = network.neurons.T.tolist()
    lines = [_line(frequency, a, b, sample, origin) for frequency, a, b in neurons]
    return sorted(lines, key=lambda line: -line.amplitude)


def _line(frequency: float, a: float, b: float, sample: Sample, origin: float) -> Line:
    """The errors are the Cramér–Rao bounds of a lone tone in the noise found at its frequency."""
    scaling, background = sample.scaling, sample.survey.background
    cycles = abs(frequency) * scaling.window / math.tau
    period, amplitude = scaling.span / cycles, math.hypot(a, b)
    noise = background.power(cycles)
    amplitude_error = math.sqrt(noise / 2)
    frequency_error = amplitude_error / (amplitude * float(sample.inputs.std()))
    a_peak = scaling.first + math.atan2(a, b) / frequency * scaling.span / scaling.window
    last = scaling.first + scaling.span
    return Line(
        period=period,
        period_error=period * frequency_error / abs(frequency),
        amplitude=amplitude * scaling.spread,
        amplitude_error=amplitude_error * scaling.spread,
        phase=360 * ((origin + a_peak) / period % 1),
        peak_time=last - (last - a_peak) % period,
        snr=amplitude**2 / noise,
        false_alarm=background.false_alarm(cycles, amplitude),
        fundamental=period,
    )
