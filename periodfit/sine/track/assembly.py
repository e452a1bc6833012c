"""Put the cycles, the slow part and the noise together as one model of plain arrays."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.observations import Observations
from periodfit.core.protocol import Progress
from periodfit.core.settings import Settings
from periodfit.sine.detect import robust
from periodfit.sine.detect.decimation import Decimated, decimate
from periodfit.sine.detect.discovery import Discovery, discover
from periodfit.sine.detect.report import report
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.fourier import thinned
from periodfit.sine.linear.noise import Noise, fit_noise
from periodfit.sine.linear.record import Record
from periodfit.sine.track.fitted import SineModel, gain
from periodfit.sine.track.scatter import Profile, Shape
from periodfit.sine.track.shaping import Shaped, shape
from periodfit.sine.track.slow import END, LEADS, Slow, forecast_slow


def assemble(observations: Observations, settings: Settings, progress: Progress) -> SineModel:
    usable = robust.usable(observations)
    if condensed := decimate(usable, settings):
        model = expand(_model(condensed.means, settings, progress), condensed, usable)
    else:
        model = _model(usable, settings, progress)
    return replace(model, ignored=model.ignored + len(observations) - len(usable))


def _model(observations: Observations, settings: Settings, progress: Progress) -> SineModel:
    record = Record(observations, settings)
    discovery = discover(record, observations, progress)
    progress(0.85, "amplitudes")
    shaped = shape(discovery)
    progress(0.95, "bands")
    fit, scale = shaped.fit, discovery.scale
    cycles = fit.cycles + shaped.drift
    slow = forecast_slow(record, scale.outward(fit.values - cycles), fit.lattice.frequencies)
    residual = discovery.values - cycles - scale.inward(slow.at(record.t))
    profile = Profile.of(cycles, residual)
    sizes = profile.at(cycles)
    recent = _recent(discovery, shaped, slow, observations.errors)
    knots, level = _with_short_memory(record, slow, recent)
    noise_variance, model_variance = _variances(shaped, slow, recent, residual, knots, scale.unit)
    uncleaned = (scale.inward(observations.values) - discovery.values + residual) / sizes
    coefficients = fit.coefficients * scale.unit
    return SineModel(
        frame=record.frame.with_stand_in(coefficients),
        knots=knots,
        level=level,
        noise_variance=noise_variance,
        model_variance=model_variance,
        exponent=scale.exponent if slow.last > 0 else 0.0,
        reference=slow.last,
        cycles=[
            Cycle(c.name, c.clock, c.frequencies, c.knots, c.amplitudes * scale.unit) for c in shaped.cycles
        ],
        coefficients=coefficients,
        profile=Profile(profile.heights * scale.unit, profile.sizes),
        shape=Shape.of(uncleaned, residual / sizes),
        spectrum=report(discovery),
        ignored=int(discovery.outliers.sum()),
    )


class _Recent(NamedTuple):
    """What the row-to-row noise says of the last row."""

    noise: Noise
    offset: float
    """From the slow part, in the data's unit."""
    variance: float


def _recent(discovery: Discovery, shaped: Shaped, slow: Slow, errors: Floats | None) -> _Recent:
    fit, scale = shaped.fit, discovery.scale
    record, noise, trend = fit.system.record, fit.system.noise, fit.trend
    about_trend = discovery.values - fit.cycles - shaped.drift - trend
    if shaped.drift.any():
        errors = None if errors is None else errors / scale.unit
        noise = fit_noise(record.t, record.gaps, about_trend, errors, noise)
    state, variance = noise.last_state(about_trend)
    return _Recent(noise, float(scale.offset + scale.unit * (state + trend[-1]) - slow.last), variance)


def _with_short_memory(record: Record, slow: Slow, recent: _Recent) -> tuple[Floats, Floats]:
    """The slow part, starting from where the last rows were rather than from the last block."""
    noise, offset, _ = recent
    width, gap = record.blocks.width, float(np.median(record.gaps[-1000:])) or record.blocks.width
    near = np.geomspace(min(gap, width) / 2, 4 * width, 24)
    knots = np.unique(np.r_[slow.knots, END + near, END - near[::3]])
    if not noise.red or len(record.blocks) == len(record):
        return knots, slow.at(knots)
    leads = np.abs(knots - END)
    brief = np.exp(-leads / min(noise.memory, width / 2))
    lasting = np.where(knots >= END, np.exp(-leads / noise.memory), brief)
    return knots, slow.at(knots) + offset * (brief + slow.persistence * (lasting - brief))


def _variances(
    shaped: Shaped, slow: Slow, recent: _Recent, residual: Floats, knots: Floats, unit: float
) -> tuple[Floats, Floats]:
    """Of a row about the truth, and of the model about the truth, at each knot, in the data's unit.

    The row-to-row noise describes the first steps, and the blocks' family the rest.
    """
    record, noise, square = shaped.fit.system.record, recent.noise, unit**2
    blocks, leads = record.blocks, np.maximum(knots - END, 0)
    within = residual - np.repeat(blocks.means(residual), blocks.counts)
    used = len(shaped.fit.unknowns) + len(shaped.fit.lattice.free) - 2
    inflation = len(record) / max(len(record) - used, len(record) / 4)
    far = square * np.mean(within**2) + slow.block_variance
    white = noise.white * (1.0 if noise.shape is None else np.minimum(noise.shape, 10).mean())
    near = square * (white + recent.variance - noise.red * np.expm1(-2 * leads / noise.memory))
    blend = np.where((knots > END) & (len(blocks) < len(record)), leads / (leads + blocks.width / 2), 1.0)
    level = np.interp(knots, slow.knots, slow.variance)
    rows = inflation * (blend * far + (1 - blend) * np.minimum(near, 1.5 * (far + level)))
    cycles = square * np.interp(leads, LEADS, shaped.variance)
    return rows, blend * level + cycles


def expand(model: SineModel, condensed: Decimated, observations: Observations) -> SineModel:
    """The model of the rows, from that of their means: amplitudes restored, and the scatter within runs."""
    span = model.frame.span
    cycles = [
        replace(c, amplitudes=c.amplitudes / condensed.response(c.frequencies / span)) for c in model.cycles
    ]
    lines = [
        replace(line, amplitude=line.amplitude / float(condensed.response(np.array(1 / line.period))))
        for line in model.spectrum
    ]
    of_means, model = model, replace(model, cycles=cycles, spectrum=lines)
    rows = thinned(np.arange(condensed.starts[0], len(observations)))
    runs = np.searchsorted(condensed.starts, rows, side="right") - 1
    sample, means = observations[rows], condensed.means[runs]
    fitted = model.predict(sample.times, parts=True)
    size = gain(fitted.parts["trend"], model.reference, model.exponent)
    residual, swing = (sample.values - fitted.center) / size, (fitted.center - fitted.parts["trend"]) / size
    limit = 1.5 * robust.GROSS * robust.spread(residual[robust.eventful(sample.values)]) or np.inf
    within = (residual - (means.values - of_means.predict(means.times).center) / size).clip(-limit, limit)
    profile = Profile.of(swing, residual.clip(-limit, limit))
    return replace(
        model,
        noise_variance=model.noise_variance + np.mean(within**2),
        profile=profile,
        shape=Shape.of(residual / profile.at(swing), residual.clip(-limit, limit) / profile.at(swing)),
        ignored=int(condensed.outliers.sum()),
    )
