"""`sine-reg --solver gradient`: a grid of silent neurons, woken one by one as a sparsity penalty fades."""

from __future__ import annotations

import math
import warnings
from dataclasses import replace

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import PeriodfitWarning
from periodfit.core.network_options import NetworkOptions
from periodfit.core.protocol import Progress
from periodfit.networks.network import Job
from periodfit.networks.sample import Sample
from periodfit.networks.sines import NO_PENALTY, Penalty, SineNetwork, SineObjective
from periodfit.networks.survey import FALSE_ALARM, FEWEST_CYCLES
from periodfit.networks.training import Schedule, stage, train

SCHEDULE = Schedule(steps=8000, batch_size=128, rate=0.01, optimizer="sgd", settle=0.0)
NARROWEST, WIDEST = 32, 160
PUBLISHED_WINDOW = 10.0
REFIT = 0.25
"""The steps of each refit after the clean-up, as a share of the annealing's."""
DEAD = 1e-3
"""A standardised amplitude that is only the penalty's jitter around zero."""
RESOLUTION = 0.9
"""In cycles per record. It is under two steps of the grid, so neurons that have not moved can stay."""


def fit(job: Job) -> SineNetwork:
    """The published procedure, and then a clean-up for real data. The ablated penalties go without it.

    Noise wakes every neuron once the penalty has faded, and outside the record they would add their own.
    """
    schedule = SCHEDULE.overridden(job.options)
    penalty = Penalty(job.options.penalty or "non-convex", schedule.rate)
    first = _start(job)
    table = job.sample.table(job.device_for(first, schedule))
    # The loss curves with the square of the window along a frequency, so a wider one would overshoot.
    unit = PUBLISHED_WINDOW / job.sample.scaling.window

    def descend(start: SineNetwork, penalty: Penalty, schedule: Schedule, progress: Progress) -> SineNetwork:
        objective = SineObjective(start, table, penalty, unit)
        train(objective, schedule, job.rng, progress)
        return objective.network()

    if penalty.kind != "non-convex":
        network = descend(first, penalty, schedule, job.progress)
        return network.only(network.amplitudes > DEAD)
    network = descend(first, penalty, schedule, stage(job.progress, 0, 0.8))
    briefly = replace(schedule, steps=math.ceil(REFIT * schedule.steps), settle=0.75)
    # Neighbours share a line's amplitude, so it can only be judged once one of them has all of it.
    for keep, span in (_distinct, (0.8, 0.9)), (_significant, (0.9, 1)):
        kept = network.only(keep(network, job.sample))
        network = descend(kept, NO_PENALTY, briefly, stage(job.progress, *span))
    return network


def warn_if_out_of_reach(sample: Sample, options: NetworkOptions) -> None:
    """A grid of a given width reaches half as many cycles per record, whatever the window."""
    peaks = sample.survey.cycles
    if options.layers and len(peaks) and peaks[0] > options.layers[0] / 2:
        warnings.warn(
            f"the strongest cycle repeats {peaks[0]:,.0f} times in the record, beyond the "
            f"{options.layers[0] / 2:g} that {options.layers[0]} neurons reach; leave out --layers",
            PeriodfitWarning,
            stacklevel=2,
        )


def _start(job: Job) -> SineNetwork:
    layers = job.options.layers
    indices = np.arange(1.0, layers[0] + 1) if layers else _grid_indices(job.sample.survey.cycles)
    if job.options.start == "normal":
        return SineNetwork.normal(len(indices), job.rng)
    return SineNetwork.silent(indices * np.pi / job.sample.scaling.window)


def _grid_indices(peaks: Floats) -> Floats:
    """The i of each ω = iπ/R, which is i/2 cycles per record, up to a little past the last peak.

    Of a grid too wide to train, the neurons nearest to a peak are kept: the others would stay silent.
    """
    indices = np.arange(1.0, max(NARROWEST, 2 * peaks.max(initial=0) + 8) + 1)
    if len(indices) <= WIDEST:
        return indices
    distances = np.minimum.reduce([np.abs(indices - 2 * peak) for peak in peaks])
    return indices[np.sort(np.argsort(distances, kind="stable")[:WIDEST])]


def _distinct(network: SineNetwork, sample: Sample) -> Mask:
    """The live neurons that have no stronger one closer than the record can resolve."""
    cycles, amplitudes = sample.scaling.cycles(network.frequencies), network.amplitudes
    kept = amplitudes > DEAD
    for neuron in np.argsort(-amplitudes, kind="stable"):
        if kept[neuron]:
            kept &= np.abs(cycles - cycles[neuron]) > RESOLUTION
            kept[neuron] = True
    return kept


def _significant(network: SineNetwork, sample: Sample) -> Mask:
    """The distinct neurons that repeat within the record and stand out of its noise."""
    cycles = sample.scaling.cycles(network.frequencies)
    chances = np.array(list(map(sample.survey.background.false_alarm, cycles, network.amplitudes)))
    leaked = (np.abs(np.subtract.outer(cycles, sample.survey.leaks)) < RESOLUTION).any(axis=1)
    return _distinct(network, sample) & ~leaked & (chances < FALSE_ALARM) & (cycles >= FEWEST_CYCLES)
