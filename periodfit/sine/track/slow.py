"""The slow part: what the lines leave, forecast by averaging hypotheses and checked on its own past."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.observations import DAYS_PER_YEAR
from periodfit.sine.detect.shifts import find_shifts
from periodfit.sine.linear.blocks import LASTING, Blocks
from periodfit.sine.linear.record import Record
from periodfit.sine.track.hypotheses import Hypotheses, Posterior

LEADS = np.r_[0.0, np.geomspace(0.004, 4.0, 24), 8.0, 20.0, 100.0, 1e3, 1e4, 1e6]
"""The lead times, in record lengths, at which forecasts are tabulated."""
END = 0.5
SETTLING = 0.04
"""The share of the record after which a shift is likelier to stay than to be undone."""
ORIGINS = (0.55, 0.7, 0.85)
"""The shares of the record from which the rest is forecast, as a check."""


@dataclass(frozen=True)
class Slow:
    knots: Floats
    level: Floats
    variance: Floats
    block_variance: float
    """Of a block's mean about the level."""
    persistence: float
    """The share of a block-to-block change that lasts."""

    def at(self, t: Floats) -> Floats:
        return np.interp(t, self.knots, self.level)

    @property
    def last(self) -> float:
        return float(np.interp(END, self.knots, self.level))


def forecast_slow(record: Record, deseasonalised: Floats, frequencies: Floats, ahead: bool = True) -> Slow:
    """`frequencies` are those of the lines taken out. Without `ahead`, only the record itself is smoothed."""
    blocks, years = record.blocks, record.days and record.days / DAYS_PER_YEAR
    means, shifts = blocks.means(deseasonalised), find_shifts(blocks, deseasonalised)
    seasonal = bool(years and _may_hide_a_year(record, years, frequencies))
    leads = LEADS if ahead else np.zeros(1)
    if years and seasonal and ahead:
        leads = np.union1d(leads, np.arange(24 * 12) / (24 * years))
    knots = np.unique(
        np.r_[blocks.t[blocks.t < END - 1e-9], record.t[shifts - 1], record.t[shifts], END + leads]
    )
    if len(means) < 4 or not np.ptp(means):
        variance = means.var() * (1 + 3 * np.maximum(knots - END, 0))
        return Slow(knots, np.full(len(knots), means.mean()), variance, float(means.var()), 0.0)
    hypotheses = Hypotheses(record.t, blocks, means, shifts, years, seasonal)
    stretch = _past_misfit(hypotheses, blocks, means) if ahead and len(blocks) >= 16 else 1.0
    level, variance, noise, lasting = _averaged(hypotheses, len(blocks), knots)
    level = _bounded(level, knots, blocks, means)
    block_variance = float(np.interp(END, knots, noise))
    variance = variance * stretch + _undoing(record.t, shifts, knots, level)
    return Slow(knots, level, variance, block_variance, lasting)


def _undoing(t: Floats, shifts: Ints, knots: Floats, level: Floats) -> Floats:
    """The variance that a fresh shift adds: it may be an outage, likely to last about as long again."""
    if not len(shifts):
        return np.zeros(len(knots))
    before, after = t[shifts[-1] - 1], t[shifts[-1]]
    size, age = np.diff(np.interp([before, after], knots, level))[0], END - before
    leads = np.maximum(knots - END, 0)
    return 0.6 * size**2 * np.exp(-age / SETTLING) * leads / (leads + age + 1e-12)


def _bounded(level: Floats, knots: Floats, blocks: Blocks, means: Floats) -> Floats:
    """The level may leave the range of its past only as far as that past looks like a straight line.

    Otherwise a steep last stretch, such as part of an unproved cycle, would run away.
    """
    # Rows in a few clusters lie on a line too easily, the more so once a cycle is fitted through them.
    evenness = min(blocks.width * blocks.counts.sum() ** 2 / (blocks.counts**2).sum(), 1)
    straightness = min(np.corrcoef(blocks.t, means / np.ptp(means))[0, 1] ** 2, 1 - 0.7 * (1 - evenness) ** 2)
    lifetime = 0.4 / max(1 - straightness, 1e-12)
    leads = lifetime * -np.expm1(-np.maximum(knots - END, 0) / lifetime)
    margin = np.ptp(means) * (0.25 + 3 * straightness**2 * leads)
    return np.clip(level, means.min() - margin, means.max() + margin)


def _may_hide_a_year(record: Record, years: float, frequencies: Floats) -> bool:
    """Whether the blocks could show a yearly swing that no line has taken."""
    visible = max(0.12, record.lowest) < years < min(len(record.blocks) / 5, record.highest)
    return visible and not (np.abs(frequencies - years) < 0.6).any()


def _weights(posteriors: list[Posterior]) -> Floats:
    """Posteriors by members, with the negligible ones at zero."""
    logs = np.array([posterior.log_weights for posterior in posteriors])
    weights = np.exp(logs - logs.max())
    weights[weights < 0.003] = 0
    return weights / weights.sum()


def _averaged(hypotheses: Hypotheses, origin: int, t: Floats) -> tuple[Floats, Floats, Floats, float]:
    """The level, its variance (with the hypotheses' disagreement), a block's, and the persistence."""
    posteriors = hypotheses.weigh(origin)
    weights = _weights(posteriors)
    members = np.flatnonzero(weights.any(axis=0))
    levels, variances, noises = hypotheses.forecast(posteriors, origin, members, t)
    weights = weights[:, members]
    level = np.tensordot(weights, levels)
    variance = np.tensordot(weights, variances + (levels - level) ** 2)
    return level, variance, np.tensordot(weights, noises), float(weights.sum(axis=0) @ LASTING[members])


def _past_misfit(hypotheses: Hypotheses, blocks: Blocks, means: Floats) -> float:
    """The factor by which the variance was out, when the record's own later parts were forecast.

    Three overlapping trials are little to go on, so they share the vote with the model.
    """
    ratios = []
    for origin in (round(share * len(blocks)) for share in ORIGINS):
        later = slice(origin, origin + len(blocks) // 3, 2)
        level, variance, noise, _ = _averaged(hypotheses, origin, blocks.t[later])
        expected = variance + noise * blocks.white[later] + 1e-30 * np.ptp(means) ** 2
        ratios.append(np.mean((level - means[later]) ** 2 / expected))
    return float(np.clip(np.mean(ratios), 0.1, 6.0) ** 0.3)
