"""The record of the members that forecast a shape: overall, several cycles ahead, and at each phase."""

from __future__ import annotations

import math

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.sine.track.records import HOPELESS, relative_losses
from periodfit.sine.track.tables import smoothed

LOSSES, FEATURES = 6, 7
MEMORIES = np.array([0.5, 2.0, 12.0])
"""In cycles, over which errors are averaged."""
NEIGHBOURS = 1 / 48
"""The share of the shortest cycle over which a phase's record is pooled with its neighbours'."""
PRIOR_CYCLES = 0.3
"""The weight of a member's overall record in its record at one phase."""
OUTCLASSED, MISSED = 2.0, 6.0
"""Times the best members' loss at which a table is left out altogether, and any member at one phase."""
ALWAYS_MISSED = 4.0
"""The same at one phase over a dozen cycles, where the overall noise need not be allowed for."""
STILL = 4.0


class Scores:
    """From absolute errors as members × cycles × phases, which are 0 where they were not `judged`.

    `far` are those from several cycles before. `repeats` shorter cycles make up each one.
    """

    def __init__(
        self, errors: Floats, far: Floats, judged: Mask, offered: Mask, pace: float, repeats: int
    ) -> None:
        """`pace` is the number of the fold's cycles that count as one in `MEMORIES`."""
        ages = np.arange(len(judged))[::-1]
        kernels = np.exp(-np.minimum(ages / (pace * MEMORIES[:, None]), 30))
        totals, counts = kernels @ errors, kernels @ judged
        self.evidence = float(counts[2].sum())
        self.pooled = pooled = totals.sum(axis=2) / (counts.sum(axis=1) + 1e-300) + 1e-15
        far = kernels[2] @ far.sum(axis=2).T / (self.evidence + 1e-300) + 1e-15
        width, prior = NEIGHBOURS * errors.shape[2] / repeats, PRIOR_CYCLES * pooled[:, 1:2]
        near = (smoothed(totals[:, 2], width) + prior) / (smoothed(counts[2], width) + PRIOR_CYCLES)
        exact = lately = (totals[:, 1] + prior) / (counts[1] + PRIOR_CYCLES)
        if repeats > 1:
            kernel = np.exp(-np.arange(len(judged) * repeats)[::-1] / 2.5)
            total, count = (
                kernel @ errors.reshape(len(errors), len(kernel), -1),
                kernel @ judged.reshape(len(kernel), -1),
            )
            lately = np.tile(
                (smoothed(total, width) + prior) / (smoothed(count, width) + PRIOR_CYCLES), repeats
            )
        elif width > 0.3:
            lately = (smoothed(totals[:, 1], width) + prior) / (smoothed(counts[1], width) + PRIOR_CYCLES)
        self.trust = self.trusted(offered)
        self.noise = self.trust @ pooled
        """The mean absolute errors of the best members, for each of `MEMORIES`."""
        local = np.stack([lately, near, exact], axis=2)
        self.local_noise = np.tensordot(self.trust, local, 1)
        """Phases × the same: lately, for long, and at that very phase."""
        self.least = exact[offered].min(axis=0)
        overall = np.column_stack([pooled[:, ::2], far])
        self.losses = np.empty((errors.shape[2], len(errors), LOSSES))
        self.losses[:, :, :3] = relative_losses(overall, self.trust @ overall)
        self.losses[:, :, 3:] = relative_losses(local, self.local_noise).transpose(1, 0, 2)
        self.possible = offered & (pooled[:, 1] < HOPELESS * self.noise[1])
        self.fair = ((pooled / self.noise).min(axis=1) < OUTCLASSED) | (
            0.7 * self.local_noise[:, 2:] > exact.T
        )
        """Phases × members that have done tolerably, in all or there."""
        always = (totals[:, 2] + prior) / (counts[2] + PRIOR_CYCLES)
        good, best = (np.sort(losses[offered], axis=0)[offered.sum() // 8] for losses in (exact, always))
        outclassed = (always > ALWAYS_MISSED * (best + 0.05 * self.noise[2])) & (exact > OUTCLASSED * good)
        self.missed = (outclassed | (exact > MISSED * (good + self.noise[1]))).T
        """Phases × members that have done far worse there than others."""
        self.stillness = np.minimum(STILL * best / self.noise[2], 1)
        """1, or less at a phase that some members foresee almost exactly, such as a closed Sunday."""

    def trusted(self, among: Mask) -> Floats:
        """Weights by the overall record alone, the sharper for more evidence."""
        blended = np.sqrt(self.pooled[:, 1] * self.pooled[:, 2])
        trust = among * np.minimum(blended[among].min() / blended, 1) ** min(
            4 + 2 * math.sqrt(self.evidence), 40
        )
        return trust / trust.sum()
