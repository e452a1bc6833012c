"""Cycles that change shape or drift in phase: follow them to the end of the record, then let them fade.

The residual is demodulated at each tone, block by block. A tone's complex amplitude is a constant
plus an Ornstein–Uhlenbeck process, averaged over a grid of time constants and strengths.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Complexes, Floats
from periodfit.sine.linear.blocks import normalised
from periodfit.sine.linear.cycles import SMALL
from periodfit.sine.linear.fourier import Clock, Waves
from periodfit.sine.track.slow import END, LEADS

MEMORIES = np.array([0.02, 0.07, 0.25, 1.5])
"""In record lengths."""
STRENGTHS = np.array([0.0, 0.02, 0.1, 0.5, 3.0, 30.0, 1000.0])
"""The variance of the change from block to block, over that of a block's noise."""
STEADY = 0.4
"""The prior chance that an amplitude does not change at all."""
FEWEST_BLOCKS = 4


class Demodulated(NamedTuple):
    t: Floats
    shares: Floats
    """Of the rows, in each block."""
    deviations: Complexes
    """Blocks by tones: how far each amplitude is from its mean."""


class Wander(NamedTuple):
    knots: Floats
    deviations: Complexes
    """Knots by tones."""
    variance: Floats
    """Of the whole cycle's forecast, at each lead."""


def demodulate(
    t: Floats,
    clock: Clock,
    weighted: Floats,
    frequencies: Floats,
    information: Floats,
    cycles: float,
    most: int,
) -> Demodulated | None:
    """Blocks hold whole periods of the fundamental, so that its harmonics do not mix."""
    width = math.ceil(cycles / most) / cycles
    margin = min(1 / (len(t) - 1), width) / 2
    edges = END + margin - width * np.arange(int((1 + 2.02 * margin) / width), 0, -1)
    starts = np.unique(np.searchsorted(t, edges))
    counts = np.diff(starts, append=len(t))
    if len(starts) < FEWEST_BLOCKS or np.median(counts) < 2:
        return None
    if len(t) * len(frequencies) <= SMALL:
        sums = np.add.reduceat(Waves(clock, frequencies).matrix * weighted[:, None], starts).conj()
    else:
        runs = [slice(start, start + count) for start, count in zip(starts, counts, strict=True)]
        sums = np.array([Waves(Clock(clock.t[run]), frequencies).sums(weighted[run]) for run in runs])
    shares = counts / counts.sum()
    deviations = 2 * sums / np.outer(counts / len(t), information)
    return Demodulated(np.add.reduceat(t, starts) / counts, shares, deviations - shares @ deviations)


def follow(seen: Demodulated, amplitudes: Complexes, doubt: float) -> Wander:
    """`doubt` is the snr that a constant amplitude needs to count for anything far ahead."""
    blocks, width = len(seen.t), float(np.median(np.diff(seen.t)))
    root = np.sqrt(seen.shares * blocks)
    past = np.r_[seen.t[seen.t < END - 1e-9], END]
    memories = MEMORIES[0.7 * width < MEMORIES]
    memory = memories[:, None, None]
    # Axes: memory, strength, eigenvector, tone.
    eigenvalues, vectors = np.linalg.eigh(
        np.exp(-np.abs(seen.t[:, None] - seen.t) / memory) * np.outer(root, root)
    )
    ratios = STRENGTHS / -np.expm1(-2 * width / memories[:, None])
    gains = 1 / (1 + ratios[:, :, None] * np.maximum(eigenvalues, 0)[:, None])
    values, ones = vectors.transpose(0, 2, 1) @ (root[:, None] * seen.deviations), root @ vectors
    weight = (gains @ ones[:, :, None] ** 2) + 1e-300
    constants = (gains * ones[:, None]) @ values / weight
    noise = np.maximum(gains @ np.abs(values) ** 2 - weight * np.abs(constants) ** 2, 1e-200) / (blocks - 1)
    log_likelihood = np.log(gains).sum(axis=2)[:, :, None] - np.log(weight) - (blocks - 1) * np.log(noise)
    posterior = _pooled(log_likelihood)
    pull = (posterior * ratios[:, :, None]).transpose(0, 2, 1) @ gains
    pulled = (posterior * ratios[:, :, None] * constants).transpose(0, 2, 1) @ gains
    state = pull.transpose(0, 2, 1) * values - pulled.transpose(0, 2, 1) * ones[:, :, None]
    state = np.exp(-np.abs(past[:, None] - seen.t) / memory) @ (root[:, None] * vectors @ state)
    constant = (posterior * constants).sum(axis=(0, 1))
    anchors = amplitudes + constants
    unsure = noise / weight - noise / blocks
    lost = (posterior * anchors * np.minimum(doubt * unsure / (np.abs(anchors) ** 2 + 1e-300), 1)).sum(axis=1)
    decay = np.exp(-LEADS[1:, None] / memories)
    future = constant + decay @ state[:, -1] - (1 - decay) @ lost
    change = STRENGTHS[:, None]
    now = noise * (np.minimum(np.sqrt(change), np.minimum(ratios[:, :, None], 1)) + change / 3)
    ever = noise * ratios[:, :, None] + np.minimum(doubt * unsure, np.abs(anchors) ** 2)
    now, ever = ((posterior * part).sum(axis=(1, 2)) for part in (np.minimum(now, ever), ever))
    remembered = np.exp(-2 * LEADS[:, None] / memories)
    variance = (remembered @ now + (1 - remembered) @ ever) / 2
    return Wander(np.r_[past, END + LEADS[1:]], np.vstack([constant + state.sum(axis=0), future]), variance)


def _pooled(log_likelihood: Floats) -> Floats:
    """Each tone's posterior, under a prior that the tones of the family learn together."""
    shape = log_likelihood.shape
    base = np.full(shape[:2], (1 - STEADY) / (shape[1] - 1))
    base[:, 0] = STEADY
    prior = base = base.reshape(-1, 1) / shape[0]
    likelihood = normalised(log_likelihood.reshape(-1, shape[2]))[0]
    for _ in range(4 if shape[2] > 1 else 1):
        posterior = likelihood * prior
        posterior /= posterior.sum(axis=0)
        prior = posterior.sum(axis=1, keepdims=True) + 2 * base
    return posterior.reshape(shape)
