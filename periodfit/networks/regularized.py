"""`sine-reg --solver gradient`: a grid of silent neurons, woken one by one as a sparsity penalty fades.

Momentum descends on the mean squared error + exp(−t/τ) · Σ −exp(−amplitudeᵢ), as in `sines.py`, from the
frequencies ωᵢ = iπ/R. That is an annealed non-convex group penalty. It costs O(steps × batch × neurons).
"""

from __future__ import annotations

import math
import warnings
from dataclasses import replace
from functools import reduce

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import PeriodfitWarning
from periodfit.core.network_options import NetworkOptions
from periodfit.core.protocol import Progress
from periodfit.networks.network import Job
from periodfit.networks.sample import Sample
from periodfit.networks.sines import NO_PENALTY, Penalty, SineNetwork, SineObjective
from periodfit.networks.training import Schedule, stage, train

SCHEDULE = Schedule(steps=8000, batch_size=128, rate=0.01, optimizer="sgd", settle=0.0)
NARROWEST, WIDEST = 32, 160
"""Of the default grid. A narrower one is hardly quicker, and a step of the widest takes thrice as long."""
MARGIN = 8
"""The neurons past the fastest line, so that it has neighbours on both sides like the others."""
PUBLISHED_WINDOW = 10.0
REFIT = 0.5
"""The steps of the refit after pruning, as a share of the annealing's. Few neurons make them cheap."""
DEAD = 1e-3
"""A standardised amplitude that is only the penalty's jitter around zero."""


def fit(job: Job) -> SineNetwork:
    """The published procedure, and then pruning and a refit. The ablated penalties go without those.

    Noise wakes every neuron once the penalty has faded, and outside the record they would add their own.
    """
    schedule = SCHEDULE.overridden(job.options)
    penalty = Penalty(job.options.penalty or "non-convex", schedule.rate)
    first = _start(job)
    table = job.sample.table(job.device_for(first, schedule))
    # The loss curves with the square of the window along a frequency, so a wider one would overshoot.
    unit = PUBLISHED_WINDOW / job.sample.scaling.window

    def descend(
        start: SineNetwork,
        penalty: Penalty,
        schedule: Schedule,
        progress: Progress,
        boost: Floats | float = 1.0,
    ) -> SineNetwork:
        objective = SineObjective(start, table, penalty, unit * boost)
        train(objective, schedule, job.rng, progress)
        return objective.network()

    if penalty.kind != "non-convex":
        network = descend(first, penalty, schedule, job.progress)
        return network.only(network.amplitudes > DEAD)
    network = descend(first, penalty, schedule, stage(job.progress, 0, 0.8))
    refit = replace(schedule, steps=math.ceil(REFIT * schedule.steps), settle=0.75)
    kept = network.only(_one_per_line(network, job.sample))
    # The other optimisers scale each parameter's step by themselves.
    boost = _preconditioner(kept, job.sample) if refit.optimizer == "sgd" else 1.0
    return descend(kept, NO_PENALTY, refit, stage(job.progress, 0.8, 1), boost)


def warn_if_out_of_reach(sample: Sample, options: NetworkOptions) -> None:
    """A grid of a given width reaches half as many cycles per record, whatever the window."""
    repeats = sample.pilot.repeats
    if options.layers and len(repeats) and repeats[0] > options.layers[0] / 2:
        warnings.warn(
            f"the strongest cycle repeats {repeats[0]:,.0f} times in the record, beyond the "
            f"{options.layers[0] / 2:g} that {options.layers[0]} neurons reach; leave out --layers",
            PeriodfitWarning,
            stacklevel=2,
        )


def _start(job: Job) -> SineNetwork:
    layers = job.options.layers
    indices = np.arange(1.0, layers[0] + 1) if layers else _tuned_grid(2 * job.sample.pilot.repeats)
    if job.options.start == "normal":
        return SineNetwork.normal(len(indices), job.rng)
    return SineNetwork.silent(indices * np.pi / job.sample.scaling.window)


def _tuned_grid(lines: Floats) -> Floats:
    """The i of each ω = iπ/R, given those of the detected lines, which take the place of their neighbours.

    Of a grid too wide to train, the neurons nearest to a line are kept: the others would stay silent.
    """
    grid = np.arange(1.0, max(NARROWEST, float(lines.max(initial=0)) + MARGIN) + 1)
    if not len(lines):
        return grid
    distances = reduce(np.minimum, (np.abs(grid - line) for line in lines))
    nearest = np.argsort(distances, kind="stable")
    nearest = nearest[distances[nearest] > 0.5][: WIDEST - len(lines)]
    return np.sort(np.append(grid[nearest], lines))


def _preconditioner(network: SineNetwork, sample: Sample) -> Floats:
    """How much larger a unit each frequency takes, so that faint lines converge with the strong ones.

    The loss curves along a frequency with the square of its amplitude: this is Jacobi's preconditioner. It
    is damped by the misfit, which a batch's gradient carries as noise, and shared among the neurons.
    """
    misfit = np.mean(sample.residuals(network.curve)[1] ** 2)
    return np.clip(len(network.amplitudes) * (network.amplitudes**2 + misfit), DEAD**2, 1) ** -0.5


def _one_per_line(network: SineNetwork, sample: Sample) -> Mask:
    """The strongest neuron on each detected line."""
    order = np.argsort(-network.amplitudes, kind="stable")
    matches, firsts = np.unique(sample.matches(network.frequencies[order]), return_index=True)
    return np.isin(np.arange(len(order)), order[firsts[matches >= 0]])
