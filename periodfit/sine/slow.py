"""The slow part: what the lines leave, forecast by averaging the blocks' family according to its evidence.

Each member is tried with and without a steady drift, on the linear and on the log scale, and with a
yearly swing if the record is too short to have proved one.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from periodfit.forecast.protocol import Floats
from periodfit.sine.blocks import LEVEL_MEMORIES, WEIGHTS, Blocks, normalised
from periodfit.sine.fourier import phasors
from periodfit.sine.shifts import find_shifts
from periodfit.sine.tuning import P

LEADS = np.r_[0.0, np.geomspace(0.004, 4.0, 24), 8.0, 20.0, 100.0, 1e3, 1e4, 1e6]
"""The lead times, in record lengths, at which forecasts are tabulated."""
END = 0.5


@dataclass(frozen=True)
class Slow:
    knots: Floats
    """The block centres, then the leads."""
    level: Floats
    variance: Floats
    block_variance: float
    """Of a block's mean about the level."""
    persistence: float
    """The share of a block-to-block change that lasts."""

    def at(self, t: Floats) -> Floats:
        return np.interp(t, self.knots, self.level)


class _Option(NamedTuple):
    columns: list[int]
    sizes: list[float]
    """The prior standard deviation of each column's coefficient, over that of the block means."""
    prior: float


class _Posterior(NamedTuple):
    log_evidence: Floats
    coefficients: Floats
    covariance: Floats
    scale: Floats


def _options(years: float | None, seasonal: bool, shifts: int) -> list[_Option]:
    # Under a year or two, what looks like a drift is more often a season.
    drift = P.drift if years is None else P.drift * min(1.0, max(years / 2, 0.1))
    steps, sizes = list(range(5, 5 + shifts)), [10.0] * shifts
    options = [_Option(steps, sizes, 1 - drift), _Option([0, *steps], [P.drift_size, *sizes], drift)]
    if years is not None and seasonal:
        size = P.year_size * max(1.0, 0.4 / years)
        sizes = [size, size, size / 5, size / 5]
        options += [_Option(o.columns + [1, 2, 3, 4], o.sizes + sizes, o.prior * P.year) for o in options]
    return options


def _columns(t: Floats, years: float) -> Floats:
    once, twice = phasors(np.outer([years, 2 * years], t))
    return np.array([t, once.real, once.imag, twice.real, twice.imag])


def _posterior(gram: Floats, option: _Option, size: float, count: int) -> _Posterior:
    """From every member's Gram matrix of the columns and, last, the values."""
    columns, total = option.columns, gram[:, -1, -1]
    floor = 1e-15 * total + 1e-300
    if not columns:
        empty = np.empty((len(gram), 0))
        return _Posterior(-count / 2 * np.log(total + floor), empty, empty[:, None][:, :0], total / count)
    inner, cross = gram[:, columns][:, :, columns], gram[:, columns, -1]
    precision = np.diag(1 / (np.array(option.sizes) * size) ** 2)
    # The prior is in the data's unit and the Gram matrix in the noise's, so the noise is estimated twice.
    left = 1e-9 * total + floor
    for _ in range(2):
        ridge = (left / count)[:, None, None] * precision
        inverse = np.linalg.inv(inner + ridge)
        coefficients = (inverse @ cross[:, :, None])[:, :, 0]
        left = np.maximum(total - (coefficients * cross).sum(axis=1), floor)
    occam = np.linalg.slogdet(inverse @ ridge)[1] / 2
    return _Posterior(occam - count / 2 * np.log(left), coefficients, inverse, left / count)


def forecast_slow(
    t: Floats, blocks: Blocks, deseasonalised: Floats, years: float | None, seasonal: bool
) -> Slow:
    """`years` is the record's length, if known. `seasonal` allows a yearly swing."""
    means, shifts = blocks.means(deseasonalised), find_shifts(blocks, deseasonalised)
    knots = np.unique(np.r_[blocks.t[blocks.t < END - 1e-9], t[shifts - 1], t[shifts], END + LEADS])
    if seasonal:
        knots = np.union1d(knots, END + np.arange(1, 24 * 12) / (24 * (years or 1.0)))
    if len(means) < 4 or not np.ptp(means):
        variance = means.var() * (1 + 3 * np.maximum(knots - END, 0))
        return Slow(knots, np.full(len(knots), means.mean()), variance, float(means.var()), 0.0)
    family, count = blocks.family, len(means) - 1
    scales = [means] + ([np.log(means)] if means.min() > 0 and means.max() > 1.1 * means.min() else [])
    steps = ((blocks.starts + blocks.counts - shifts[:, None]) / blocks.counts).clip(0, 1)
    columns = np.vstack([_columns(blocks.t, years or 1.0), steps])
    whitened = family.whiten(np.vstack([columns, *scales]))
    gram = whitened.transpose(0, 2, 1) @ whitened
    cases, log_weights = [], []
    for scale, values in enumerate(scales):
        used = [*range(len(columns)), len(columns) + scale]
        for option in _options(years, seasonal, len(shifts)):
            posterior = _posterior(gram[:, used][:, :, used], option, values.std(), count)
            cases.append((scale, option, posterior))
            evidence = posterior.log_evidence + family.log_determinants - scale * values.mean() * count
            log_weights.append(
                P.temper * evidence + family.log_priors + np.log(option.prior * (P.log if scale else 1))
            )
    weights = normalised(np.concatenate(log_weights))[0].reshape(len(cases), -1)
    weights[weights < 0.003 * weights.max()] = 0
    weights /= weights.sum()
    members = np.flatnonzero(weights.any(axis=0))
    reach, open_variance = family.reach(members, knots)
    open_variance = np.maximum(open_variance - (reach**2).sum(axis=1), 0)
    # What the process itself predicts of each column and scale, as a change from the first block.
    followed = whitened[members].transpose(0, 2, 1) @ reach
    ahead = np.vstack([_columns(knots, years or 1.0), knots >= t[shifts, None]])
    ahead = ahead - columns[:, :1] - followed[:, : len(columns)]
    levels, variances, block_variances = [], [], []
    for scale, option, posterior in cases:
        rest, noise = ahead[:, option.columns], posterior.scale[members]
        level = scales[scale][0] + followed[:, len(columns) + scale]
        level = level + np.einsum("hc,hck->hk", posterior.coefficients[members], rest)
        variance = noise[:, None] * (
            open_variance + (posterior.covariance[members] @ rest * rest).sum(axis=1)
        )
        if scale:
            level = _unlogged(level, knots)
            variance, noise = variance * level**2, noise * means[-1] ** 2
        levels.append(level), variances.append(variance), block_variances.append(noise)
    share = weights[:, members].ravel()
    level = share @ np.concatenate(levels)
    variance = share @ (np.concatenate(variances) + (np.concatenate(levels) - level) ** 2)
    lasting = WEIGHTS[:, len(LEVEL_MEMORIES) - 2 : len(LEVEL_MEMORIES)].sum(axis=1)
    persistence = float(weights.sum(axis=0) @ (lasting / (lasting + 2)))
    return Slow(knots, level, variance, float(share @ np.concatenate(block_variances)), persistence)


def _unlogged(logs: Floats, knots: Floats) -> Floats:
    """Back from the log scale, with growth that goes on along a straight line once it has compounded a while."""
    change = logs - logs[:, np.searchsorted(knots, END), None]
    excess = np.where(knots > END, np.maximum(change - P.compound, 0), 0)
    return np.exp(logs - excess) * (1 + excess)
