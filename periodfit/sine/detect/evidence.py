"""How strongly the data speak for each tone, fitted or not: an F test against the noise around it.

With the ratio s of a tone's power to the mean of m noise powers, −log p = m · log(1 + s/m). Fitted tones are
tested in order of strength, each given the stronger ones, by one Cholesky factor: O(K³).
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import ROUNDING, TINY, Complexes, Floats
from periodfit.sine.detect.scan import NEAR, Scan
from periodfit.sine.linear.blocks import Blocks, normalised
from periodfit.sine.linear.cycles import TIDE
from periodfit.sine.linear.fourier import phasors
from periodfit.sine.linear.lattice import Basis, Lattice, Tone
from periodfit.sine.linear.record import FEWEST_REPEATS
from periodfit.sine.linear.regression import Fit, cholesky

SLOW_CYCLES = 8.0
"""Below this, too few neighbouring frequencies exist to measure the noise, and the block means judge."""
APART = 0.6
"""Cycles per record that tones must keep between them."""
CALM = 1.6
"""The noise beside a line, over the continuum, that chance often gives."""
CUSP = 10
"""The most that the noise in a tidal band is over the continuum. Any more is unfitted constituents."""
MANY_MODES = 8
"""Among this many free cycles, close pairs and near multiples are to be expected by chance."""
LONG_RECORD = 5000
NEXT_HARMONICS = 4.01
"""The multiple of the highest fitted frequency up to which tones are weighed."""


class Evidence(NamedTuple):
    frequency: float
    power: float
    """The fall in misfit that the tone brings, halved."""
    snr: float
    neg_log_p: float
    """−log of the chance that noise gives this much at this one frequency."""
    variance: float
    """Of the complex amplitude."""
    information: float
    """What the fitted noise makes of the tone, once stronger ones are allowed for: 4 over its variance."""


def neg_log_p(snr: Floats, counts: Floats | float) -> Floats:
    """−log p of a power ratio whose denominator is the mean of `counts` noise powers (an F test)."""
    return counts * np.log1p(snr / counts)


def weigh(
    fit: Fit,
    scan: Scan,
    lattice: Lattice,
    candidates: Sequence[Tone],
    magnitude: float,
    stated: Sequence[Tone],
) -> dict[Tone, Evidence]:
    """Evidence on the fit's own tones, and on the candidates, which `lattice` knows the bases of.

    A `stated` tone was not sought, so in white noise the plain F test of a cosinor serves however slow it is.
    """
    held = fit.lattice.frequencies
    tones = [*fit.lattice.tones, *candidates]
    frequencies = np.concatenate([held, lattice.frequencies_of(candidates)])
    information = fit.system.noise.information(frequencies)
    power = np.empty(len(tones))
    power[len(held) :] = _unfitted_power(fit, scan, lattice, candidates, frequencies[len(held) :])
    power[: len(held)], information[: len(held)], stronger = _in_order_of_strength(fit)
    distances = np.concatenate([np.abs(held - stronger), scan.distance(frequencies[len(held) :])])
    level, counts = scan.background(frequencies, distances)
    level[: len(held)], counts[: len(held)] = _on_skirts(
        fit, scan, stronger, level[: len(held)], counts[: len(held)]
    )
    # Constituents lie so close that the few frequencies between them cannot judge one.
    tidal = np.array([lattice.base(tone).name == TIDE for tone in tones], bool)
    if tidal.any():
        wide, counts[tidal] = scan.continuum(frequencies[tidal])
        level[tidal] = np.minimum(level[tidal], CUSP * wide)
    plain = np.array([tone in stated and not fit.system.noise.red for tone in tones], bool)
    # Replicates measure the noise where their few distinct times leave no frequency to measure it at.
    if plain.any() and len(np.unique(scan.record.t)) <= len(scan.record) / 2:
        freedom = max(len(scan.record) - 2 * len(held) - 2, 1)
        level[plain], counts[plain] = fit.weighted @ fit.residual / freedom, freedom / 2
    variance = 4 * level / information + (ROUNDING * magnitude) ** 2
    snr = 4 * power / information / variance
    neg_log_ps = neg_log_p(snr, counts)
    alone = np.flatnonzero(fit.lattice.multiples.any(axis=1) & (np.abs(held - stronger) > 0.2 * held))
    if len(alone):
        neg_log_ps[alone] = np.maximum(neg_log_ps[alone], scan.hump(held[alone], power[alone]))
    slow = np.flatnonzero(frequencies <= min(SLOW_CYCLES, len(scan.record.blocks) / 3))
    if len(slow):
        fitted = fit.amplitudes[slow[slow < len(held)]]
        judged = _judge_slow(fit, frequencies[slow], fitted, ROUNDING * magnitude)
        plain = plain[slow]
        # The block means hold a stronger neighbour's trained frequency, whose error would pass for this tone.
        apart = np.abs(frequencies[slow, None] - held[fit.lattice.multiples.any(axis=1)])
        beside = (distances[slow] < 1) & ((apart > 0) & (apart < 1)).any(axis=1)
        judged[1] = np.where(beside, np.minimum(judged[1], neg_log_ps[slow]), judged[1])
        snr[slow[~plain]], neg_log_ps[slow[~plain]], variance[slow[~plain]] = judged[:, ~plain]
    columns = (frequencies, power, snr, neg_log_ps, variance, information)
    return dict(zip(tones, map(Evidence._make, np.transpose(columns).tolist()), strict=True))


def _unfitted_power(
    fit: Fit, scan: Scan, lattice: Lattice, tones: Sequence[Tone], frequencies: Floats
) -> Floats:
    """By exact sums, or in a long record from the scan, for tones that it shows well enough to propose."""
    power, exact = scan.interpolated_power(frequencies), np.ones(len(tones), bool)
    if len(scan.record) > LONG_RECORD:
        own_clocks = {"wall"} | {fit.lattice.base(tone).clock for tone in fit.lattice.tones} - {"elapsed"}
        exact = np.array([lattice.base(tone).clock in own_clocks for tone in tones], bool)
    # There is no end to the tones past the scan, so they wait for lower ones.
    unscanned = frequencies > scan.top + 1
    power[unscanned] = 0
    exact[unscanned] = frequencies[unscanned] < NEXT_HARMONICS * fit.lattice.frequencies.max(
        initial=scan.top / 4
    )
    basis = Basis(scan.record, lattice, list(compress(tones, exact)))
    information = fit.system.noise.information(frequencies[exact]) * basis.mean_squares()
    power[exact] = np.abs(basis.sums(fit.weighted)) ** 2 / information
    return power


def _in_order_of_strength(fit: Fit) -> tuple[Floats, Floats, Floats]:
    """What each tone adds to the stronger ones: its power and information. Also its nearest stronger tone.

    A tone that the sampling cannot tell from stronger ones gets no power, whatever its amplitude.
    """
    system, frequencies = fit.system, fit.lattice.frequencies
    count, split = len(frequencies), system.split
    gram, pairs = system.gram[split:, split:], fit.unknowns[split:]
    diagonal = gram.diagonal().reshape(-1, 2).sum(axis=1) + TINY
    alone = ((gram @ pairs) ** 2).reshape(-1, 2).sum(axis=1) / diagonal
    strength = np.minimum(alone, np.abs(fit.amplitudes) ** 2 * diagonal / 4)
    order = np.argsort(-strength * (1 - 1e-3 * np.arange(count) / max(count, 1)), kind="stable")
    unknowns = np.concatenate([np.arange(split), (split + 2 * order[:, None] + np.arange(2)).ravel()])
    ordered = system.gram[np.ix_(unknowns, unknowns)]
    factor = cholesky(ordered + np.diag(system.precision[unknowns] * 1e-3))
    rank = np.argsort(order)
    power = ((fit.unknowns[unknowns] @ factor)[split:] ** 2).reshape(-1, 2).sum(axis=1) / 2
    information = (factor.diagonal()[split:] ** 2).reshape(-1, 2).sum(axis=1)
    rivals = np.where(rank[None] < rank[:, None], frequencies, 0.0)
    nearest = np.abs(rivals - frequencies[:, None]).argmin(axis=1) if count else np.empty(0, int)
    return power[rank], information[rank], rivals[np.arange(count), nearest]


def _on_skirts(
    fit: Fit, scan: Scan, stronger: Floats, level: Floats, counts: Floats
) -> tuple[Floats, Floats]:
    """A line that drifts spills power as 1/distance², to both sides alike.

    So a cycle close to a stronger one must outshine that skirt and its own mirror image, on the word of
    the few frequencies there. Returns the noise level, and their number.
    """
    lattice = fit.lattice
    distances = np.abs(lattice.frequencies - stronger).clip(0.1)
    searched = np.array([tone.order == 1 and lattice.base(tone).free for tone in lattice.tones], bool)
    mirror = scan.power(np.abs(2 * stronger - lattice.frequencies))
    skirt = np.maximum(level * (3 / distances) ** 2, 0.3 * mirror)
    beside = (distances < np.clip(0.15 * stronger, 3, 8)) & (stronger > 0) & searched
    near, near_counts = scan.level(stronger, NEAR)
    # With no skirt to be seen, only a wander as slow as the record itself is left to fear.
    calm = beside & (np.maximum(near, mirror / 4) < CALM * scan.continuum(stronger)[0])
    doubt = np.clip(2 / distances, 1, 2 if len(lattice.free) >= MANY_MODES else np.inf) ** 2
    level, beside = np.where(calm, level * doubt, level), beside & ~calm
    level = np.where(beside, np.maximum(np.where(distances < 3, skirt, level), near), level)
    return level, np.where(beside, near_counts, counts)


def _judge_slow(fit: Fit, frequencies: Floats, fitted: Complexes, rounding: float) -> Floats:
    """snr, neg_log_p and variance of slow tones, the first of which are fitted already.

    Each compares "noise" with "tone and refitted noise" over the whole family, so that red noise can
    neither pass for a cycle nor absorb one. A trend and the other fitted tones stay in both.
    """
    blocks = fit.system.record.blocks
    waves = phasors(frequencies[:, None, None] * blocks.sample_times(8)).mean(axis=2)
    values = blocks.means(fit.residual) + (fitted @ waves[: len(fitted)]).real
    pairs = np.stack([waves.real, -waves.imag], axis=1).reshape(-1, len(blocks))
    whitened = blocks.processes.whiten(np.vstack([blocks.t, pairs, values]))
    gram = whitened.transpose(0, 2, 1) @ whitened
    result = np.empty((3, len(frequencies)))
    for tone in range(len(frequencies)):
        others = [k for k in range(len(fitted)) if k != tone]
        result[:, tone] = _compare(blocks, gram, tone, others, rounding)
        if frequencies[tone] < FEWEST_REPEATS:
            # Its own harmonics would trace a one-off shape, and leave too little noise to judge it by.
            ratios = frequencies / (frequencies[tone] or np.nan)
            unrelated = [k for k in others if abs((ratios[k] + 0.5) % 1 - 0.5) > 0.02]
            result[1, tone] = _compare(blocks, gram, tone, unrelated, rounding)[1]
    return result


def _compare(
    blocks: Blocks, gram: Floats, tone: int, others: list[int], rounding: float
) -> tuple[float, float, float]:
    """From each member's Gram matrix of the trend, two columns for each tone, and the values."""
    columns = [0, *(1 + 2 * k + part for k in (*others, tone) for part in (0, 1)), -1]
    spare, log_weights = len(blocks) - len(columns), blocks.processes.log_weights(len(blocks))
    if spare < 2:
        return 0.0, 0.0, 1.0
    gram = gram[:, columns][:, :, columns]
    diagonal = np.arange(gram.shape[1])
    gram[:, diagonal, diagonal] = gram[:, diagonal, diagonal] * (1 + 1e-10) + 1e-60
    factor = np.linalg.cholesky(gram)
    roots = factor[:, diagonal, diagonal]
    explained, left = (factor[:, -1, -3:-1] ** 2).sum(axis=1), roots[:, -1] ** 2
    unit = 4 / (roots[:, -3:-1] ** 2).sum(axis=1)
    variance = unit * left / spare + rounding**2
    snr = explained * unit / 2 / variance
    without = log_weights - np.log(roots[:, :-3]).sum(axis=1) - (spare + 2) / 2 * np.log(left + explained)
    # The amplitude's prior is as wide as the amplitude itself, which costs each member log(1 + snr).
    gain = (spare + 1) / 2 * np.log1p(2 * snr / spare) - np.log1p(snr)
    weights, evidence = normalised(without + gain)
    log_odds = max(float(evidence - normalised(without)[1]), 0.0)
    typical = np.exp(weights @ np.log([snr + ROUNDING, variance]).T)
    # Log odds understate −log p; the factor makes the chance about right on simulated noise.
    return typical[0], min(1.2 * log_odds, float(neg_log_p(typical[0], spare / 2))), typical[1]
