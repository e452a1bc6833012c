"""A tracker whose quantiles are averaged with those of another forecaster, each by its own band.

    quantile = Σ weightₖ · quantileₖ,    weightₖ ∝ 1 / (width of its 80 % band)²

Both are read at the same normal score, so paths have the blended quantiles too.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from periodfit.core.arrays import TINY, Floats
from periodfit.core.normal import normal_quantiles
from periodfit.core.observations import Times
from periodfit.core.protocol import Prediction, Shared
from periodfit.sine.track.tracker import Tracker

BAND = (0.1, 0.9)
FADING = 1 / 8
"""The last share of the other's reach, over which its weight falls to nothing."""


def context_of(tracker: Tracker) -> Floats | None:
    """Return the recent values at every time step, with NaN in gaps, unless they are irregular or a tide."""
    history = tracker.history
    is_own = history.is_irregular or not tracker.grid.on_grid or any(one.is_tide for one in tracker.cycles)
    return None if is_own else history.on_steps(history.values)


@dataclass(frozen=True)
class Opinion:
    scores: Floats
    quantiles: Floats
    """Those scores × leads from 1, in the history's unit."""
    reach: int
    """The longest lead that it could have been asked for."""

    def at(self, leads: Floats, scores: Floats) -> Floats:
        """Between its scores, and beyond them, a quantile is a straight line in the score."""
        steps = np.arange(1, self.quantiles.shape[1] + 1)
        table = np.array([np.interp(leads, steps, row) for row in self.quantiles])
        below = (np.searchsorted(self.scores, scores) - 1).clip(0, len(self.scores) - 2)
        low, high = (table[below + side, np.arange(len(leads))] for side in (0, 1))
        return low + (high - low) * (scores - self.scores[below]) / np.diff(self.scores)[below]


@dataclass(frozen=True, eq=False)
class BlendedTracker(Tracker):
    opinion: Opinion = field(kw_only=True)

    @classmethod
    def adding(cls, opinion: Opinion, tracker: Tracker) -> BlendedTracker:
        return cls(*(getattr(tracker, one.name) for one in fields(Tracker)), opinion=opinion)

    def predict(self, times: Times, probabilities: Sequence[float] = (), parts: bool = False) -> Prediction:
        own = super().predict(times, [*BAND, *probabilities], parts)
        scores = normal_quantiles([0.5, *probabilities])[:, None]
        values = np.vstack([own.center, own.quantiles[len(BAND) :]])
        blended = self._blended(times, own.quantiles[: len(BAND)], scores, values)
        return Prediction(
            blended[0], blended[1:], own.parts and own.parts | {"blend": blended[0] - own.center}
        )

    def draws(
        self, times: Times, counts: Iterable[int], rng: np.random.Generator, shared: Shared | None = None
    ) -> Iterator[tuple[Floats, Prediction]]:
        band, center = super().predict(times, BAND).quantiles, self.predict(times).center
        for scores, paths in super().draws(times, counts, rng, shared):
            yield scores, Prediction(center, self._blended(times, band, scores, paths.quantiles))

    def _blended(self, times: Times, band: Floats, scores: Floats, own: Floats) -> Floats:
        opinion, leads = self.opinion, self.grid.positions(times) - self.history.end
        widths = (
            np.ptp(band, axis=0) / self.unit,
            np.ptp(opinion.at(leads, normal_quantiles(BAND)[:, None]), axis=0),
        )
        weights = widths[0] ** 2 / (widths[0] ** 2 + widths[1] ** 2 + TINY)
        weights *= ((1 - leads / opinion.reach) / FADING).clip(0, 1) * (leads > 0)
        other = np.maximum(opinion.at(leads, scores), self.history.floor) * self.unit
        return own + weights * (other - own)
