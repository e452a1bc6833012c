"""Every account of the block means, with its evidence and its forecast from any origin.

An account is a member of the blocks' family, on the linear or the log scale, with or without a steady
drift, and with or without a yearly swing if the record is too short to have proved one.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.sine.linear.blocks import Blocks
from periodfit.sine.linear.fourier import phasors

DRIFT, SEASON, FIRST_SHIFT = 0, [1, 2, 3, 4], 5
"""The places of the regression columns."""


class _Option(NamedTuple):
    columns: list[int]
    sizes: list[float]
    """The prior standard deviation of each column's coefficient, over that of the block means."""
    prior: float


class Posterior(NamedTuple):
    """Of one scale and option, for every member."""

    scale: int
    columns: list[int]
    log_weights: Floats
    coefficients: Floats
    covariance: Floats
    """Of the coefficients, over the noise."""
    noise: Floats


class Hypotheses:
    def __init__(
        self, t: Floats, blocks: Blocks, means: Floats, shifts: Ints, years: float | None, seasonal: bool
    ):
        self._blocks, self._years, self._seasonal = blocks, years, seasonal
        self._shift_times, self._shift_blocks = (
            t[shifts],
            np.searchsorted(blocks.starts, shifts, side="right"),
        )
        self._scales = [means] + (
            [np.log(means)] if means.min() > 0 and means.max() > 1.1 * means.min() else []
        )
        self._columns = self._columns_at(blocks.t)
        self._columns[FIRST_SHIFT:] = (
            (blocks.starts + blocks.counts - shifts[:, None]) / blocks.counts
        ).clip(0, 1)
        self._whitened = blocks.processes.whiten(np.vstack([self._columns, *self._scales]))

    def _columns_at(self, t: Floats) -> Floats:
        once, twice = phasors(np.outer([1, 2], t * (self._years or 1.0)))
        return np.vstack([t, once.real, once.imag, twice.real, twice.imag, t >= self._shift_times[:, None]])

    def _options(self, origin: int) -> list[_Option]:
        # Under a year or two, what looks like a drift is more often a season.
        drift = 0.5 * (1.0 if self._years is None else min(1.0, max(self._years / 2, 0.1)))
        steps = (FIRST_SHIFT + np.flatnonzero(self._shift_blocks <= origin)).tolist()
        sizes = [10.0] * len(steps)
        options = [_Option(steps, sizes, 1 - drift), _Option([DRIFT, *steps], [3.0, *sizes], drift)]
        if self._years and self._seasonal:
            size = max(1.0, 0.4 / self._years)
            sizes = [size, size, size / 5, size / 5]
            options += [_Option(o.columns + SEASON, o.sizes + sizes, 2 * o.prior) for o in options]
        return options

    def weigh(self, origin: int) -> list[Posterior]:
        """Given the blocks before `origin`."""
        processes, whitened, count = self._blocks.processes, self._whitened[:, : origin - 1], origin - 1
        gram, found = whitened.transpose(0, 2, 1) @ whitened, []
        for scale, values in enumerate(self._scales):
            # The Jacobian puts evidence on the log scale in the data's unit.
            shared = processes.log_weights(origin) - scale * values[:origin].mean() * count
            for option in self._options(origin):
                used = [*option.columns, len(self._columns) + scale]
                precision = np.diag(1 / (np.array(option.sizes) * (values.std() or 1.0)) ** 2)
                evidence, *rest = _regress(gram[:, used][:, :, used], precision, count)
                found.append(
                    Posterior(scale, option.columns, shared + evidence + np.log(option.prior), *rest)
                )
        return found

    def forecast(
        self, posteriors: list[Posterior], origin: int, members: Ints, t: Floats
    ) -> tuple[Floats, ...]:
        """The level, its variance and a block's variance about it: each posteriors × members × times."""
        reach, unexplained = self._blocks.processes.reach(members, origin, t)
        unexplained = np.maximum(unexplained - (reach**2).sum(axis=1), 0)
        # What the process itself predicts of each column and scale, as a change from the first block.
        followed = self._whitened[members, : origin - 1].transpose(0, 2, 1) @ reach
        ahead = self._columns_at(t) - self._columns[:, :1] - followed[:, : len(self._columns)]
        results = []
        for posterior in posteriors:
            rest, noise = ahead[:, posterior.columns], posterior.noise[members, None]
            level = self._scales[posterior.scale][0] + followed[:, len(self._columns) + posterior.scale]
            level = level + (posterior.coefficients[members, None] @ rest)[:, 0]
            variance = unexplained + (posterior.covariance[members] @ rest * rest).sum(axis=1)
            if posterior.scale:
                level = _unlogged(level, self._scales[1][:origin], t > self._blocks.t[origin - 1])
                noise = noise * level**2
            results.append(np.broadcast_arrays(level, noise * variance, noise))
        return tuple(np.swapaxes(results, 0, 1))


def _regress(gram: Floats, precision: Floats, count: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Log evidence, coefficients, their covariance and the noise. The values are the last column."""
    inner, cross, total = gram[:, :-1, :-1], gram[:, :-1, -1], gram[:, -1, -1]
    floor = 1e-15 * total + 1e-200
    if not len(precision):
        return -count / 2 * np.log(total + floor), cross, inner, total / count
    # Shifts in one block share a column, and a past that never moved leaves no ridge to part them.
    inner = inner * (1 + 1e-13 * np.eye(len(precision)))
    # The prior is in the data's unit and the Gram matrix in the noise's, so the noise is estimated twice.
    left = 1e-9 * total + floor
    for _ in range(2):
        ridge = (left / count)[:, None, None] * precision
        inverse = 1 / (inner + ridge) if len(precision) == 1 else np.linalg.inv(inner + ridge)
        coefficients = (inverse @ cross[:, :, None])[:, :, 0]
        left = np.maximum(total - (coefficients * cross).sum(axis=1), floor)
    occam = np.linalg.slogdet(inverse @ ridge)[1] / 2
    return occam - count / 2 * np.log(left), coefficients, inverse, left / count


def _unlogged(logs: Floats, seen: Floats, ahead: np.ndarray) -> Floats:
    """Back from the log scale. Growth compounds for a third of what was seen, then goes on in a line."""
    excess = np.maximum(logs - seen[-1] - np.clip(np.ptp(seen) / 3, 0.25, 0.7), 0) * ahead
    return np.exp(logs - excess) * (1 + excess)
