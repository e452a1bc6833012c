"""All the members of one regime, and their records as the gates take them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.sine.track.context import context, redness
from periodfit.sine.track.gates import LevelInputs, ShapeInputs
from periodfit.sine.track.history import History
from periodfit.sine.track.levels import LevelMembers
from periodfit.sine.track.memory import SCALED, Memory
from periodfit.sine.track.records import HOPELESS, KNOTS, log_ratios
from periodfit.sine.track.seasons import ABSOLUTE, NEAR_STEADY, STEADY, Seasons

ROUNDING = 1e-14
FARTHEST = 9
"""Record lengths: the longest lead that the gates were trained on."""
ERROR_CHANCES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
LEASH, UNSETTLED_ROWS = 5.0, 12
"""Short memory may differ from the shape by so many errors, plus the range of the last so many rows."""
PRIOR, AS_WELL = 3.0, 0.02
"""Log odds for a member that no other beats by this share of its loss."""
WHITE, ROWS_PER_WAVE = 1.8, 100
"""In noise no redder than this, and with so many rows, the gate cannot deny the cycles a clear lead."""
CLEAR_GAIN = 0.08
SIZE_RANGE = (1e-3, 30)
"""Of any measure that a band is made from, over the typical error."""


class Bank:
    """Of a history whose values are at most about 1. Leads count from its last slot."""

    def __init__(self, history: History, exponent: float, glitches: Floats, trend: str = "auto") -> None:
        """`glitches` are the sizes of those that were taken out."""
        self.history, self.exponent, self._trend = history, exponent, trend
        self.answers: dict[float, Floats] = {}
        """The gates' at the last knots that `Outlook` asked about."""
        self.seasons = seasons = Seasons(history, exponent)
        level = history.values - seasons.past - history.slow
        self.levels = LevelMembers(history, level, trend)
        self.noise = float(seasons.scores.noise[2]) + ROUNDING
        self._floored = bool(history.values.min() >= 0)
        self.positive = self._floored and seasons.level > 0
        self._unsettled = float(np.ptp(level[-UNSETTLED_ROWS:]))
        errors = np.sort(seasons.errors[-4096:]) if len(seasons.errors) else np.zeros(1)
        self._quantiles = errors[(ERROR_CHANCES * (len(errors) - 1) + 0.5).astype(np.int64)]
        change = np.abs(np.diff(level[-200:], prepend=level[-1])).mean()
        self._cycle_sizes = np.array([history.slow.std(), history.fast[-history.periods.window :].std()])
        self._deviation = float(history.values.std()) + ROUNDING
        self._sizes = np.array([*seasons.scores.noise, change, self._deviation, *self._cycle_sizes])
        variation = np.arcsinh(self._deviation / seasons.level) if self.positive else 0
        shape = np.arcsinh(np.append(self._quantiles, errors.mean()) / self.noise) / 2
        reds = redness(history, level)
        self._white = bool(abs(reds[0] - 1) < 0.2 and reds[1:].max() < WHITE)
        self._context = np.concatenate(
            [context(history, seasons, reds, glitches), shape, [self.positive, exponent, min(variation, 4)]]
        )

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.history, self.seasons)

    def level_inputs(self, leads: Floats) -> LevelInputs:
        record, history, count = self.levels.record(leads, self.noise), self.history, len(leads)
        unit = np.hypot(record.errors[:, 3], 0.3 * self.noise) + ROUNDING
        sizes = np.column_stack([record.errors, np.tile(self._sizes, (count, 1))])
        lengths = np.array(
            [1, history.span, self.seasons.period, history.periods.short, history.periods.slow]
        )
        reaches = (
            np.log(np.minimum(leads, FARTHEST * history.span)[:, None] / (lengths + 1e-9)).clip(-6, 12) / 3
        )
        height = log_ratios(self.seasons.level if self._floored else np.inf, unit)
        columns = [
            reaches * (lengths > 0),
            height,
            log_ratios(sizes, unit[:, None]),
            np.tile(self._context, (count, 1)),
        ]
        misses = np.column_stack([unit, np.maximum(unit, 2 * self.seasons.scores.pooled[STEADY, 2])])
        doubts = np.minimum(6 * misses / (self._cycle_sizes + 1e-300), 1) ** 2
        doubts *= not self.history.irregular
        return LevelInputs(
            record.features, record.offered, np.column_stack(columns), sizes, unit, doubts, record.consensus
        )

    def shape_inputs(self, level: LevelInputs, leads: Floats, knots: Ints, phases: Ints) -> ShapeInputs:
        """For pairs of a phase and one of the leads that `level` was made for."""
        seasons, scores, unit = self.seasons, self.seasons.scores, level.unit[knots, None]
        errors, offered, away = self._memory_record(level, leads)
        errors, offered, away = errors[knots], offered[knots], away[knots]
        errors[:, SCALED] *= np.where(offered[:, SCALED], seasons.noise_by_phase[phases], 1)[:, None]
        best = errors.min(axis=1)
        losses = 2 * log_ratios(errors, np.minimum(best, unit)[:, None])
        local = np.column_stack(
            [scores.local_noise[phases], seasons.disagreement[phases], scores.least[phases]]
        )
        heights = seasons.heights[phases]
        columns = [
            log_ratios(errors, unit[:, :, None]).reshape(len(knots), -1),
            offered,
            away,
            np.tile(np.arcsinh(self.memory.surprises).clip(-4, 4) / 2, (len(knots), 1)) * offered[:, :1],
            log_ratios(local, self.noise),
            np.arcsinh(heights / self._deviation).clip(-4, 4),
            np.arcsinh((heights + (seasons.level if self._floored else np.inf)) / self.noise).clip(-5, 5) / 3,
        ]
        tails = np.tile(np.abs(self._quantiles[[0, 1, -2, -1]]), (len(knots), 1))
        by_phase = seasons.noise_by_phase[phases, None] * np.column_stack([best.mean(axis=1), unit])
        sizes = np.column_stack([level.sizes[knots], local, best, errors[:, 0], tails, by_phase])
        memory_prior = self._memory_prior(
            leads[knots], level.sizes[knots], np.where(offered[:, :, None], errors, np.inf)
        )
        offered_shapes = seasons.offered[phases]
        if self._trend == "linear":
            offered_shapes = offered_shapes & ~ABSOLUTE
            offered_shapes[:, STEADY] |= ~offered_shapes.any(axis=1)
        return ShapeInputs(
            seasons.features[phases],
            offered_shapes,
            np.column_stack(columns),
            np.concatenate([losses, np.abs(away)[:, :, None]], axis=2),
            offered,
            np.clip(sizes / unit, *SIZE_RANGE),
            np.maximum(
                np.minimum(local[:, 1], 3 * local[:, 4]), 0.3 * seasons.noise_by_phase[phases] * unit[:, 0]
            ),
            (LEASH * (unit[:, 0] + local[:, 1]) + self._unsettled) * scores.stillness[phases],
            np.exp(-((leads[knots] / (self.history.periods.coherence or np.inf)) ** 2) / 2),
            np.column_stack([np.full(len(knots), self._steady_prior), memory_prior]),
            seasons.tables.T[phases],
            np.broadcast_to(seasons.shares, (len(phases), len(seasons.shares))),
        )

    @cached_property
    def _steady_prior(self) -> float:
        """The detected cycles take the weight if no table does as well, allowing for their flattery."""
        scores, history = self.seasons.scores, self.history
        flattery = 1 + history.periods.waves[0] / history.weights.sum()
        leads = np.where(scores.possible[:, None], scores.pooled / scores.pooled[STEADY], np.inf) / flattery
        prior = PRIOR * np.clip(1 + (leads[:, 2].min() - 1) / AS_WELL, 0, 1)
        margin = leads[~NEAR_STEADY[: len(leads)], 1:].min() / flattery**2 - 1
        plain = self._white and history.periods.waves[0] * ROWS_PER_WAVE < history.weights.sum()
        return float(prior * (1 + 2 * plain * np.clip(margin / AS_WELL, 0, 1)))

    def _memory_prior(self, leads: Floats, sizes: Floats, errors: Floats) -> Floats:
        """For the shape against short memory. At the first steps the gate cannot deny memory a clear gain."""
        gain = np.log(np.maximum(sizes[:, 5] / errors.max(axis=2).min(axis=1), 1))
        clear = max(self.memory.gain - CLEAR_GAIN, 0)
        if self._white and self.memory.gain < CLEAR_GAIN / 2 and self._steady_prior > PRIOR:
            return np.full(len(leads), 1 + 2 * PRIOR)
        return 1 - PRIOR * (np.minimum(3 * gain, 1) + (leads <= 2) * min(10 * clear, 3))

    def _memory_record(self, level: LevelInputs, leads: Floats) -> tuple[Floats, Floats, Floats]:
        """By lead and member: the errors, whether it is offered, and how far it is from the other members."""
        memory, unit, places = self.memory, level.unit[:, None], np.searchsorted(KNOTS, leads)
        near = (places + 1 < len(memory.errors))[:, None]
        errors = memory.errors[np.minimum(places, len(memory.errors) - 1)]
        others = (
            level.consensus + self.seasons.heights[self.seasons.nearest_phases(leads)] + self.history.slow[-1]
        )
        away = (memory.ahead(leads) - others[:, None]) / unit
        offered = near & (errors.min(axis=2) < HOPELESS * unit) & (np.abs(away) < 10 * HOPELESS)
        errors = np.where(offered[:, :, None], errors + ROUNDING, unit[:, :, None])
        return errors, offered, np.arcsinh(away).clip(-4, 4) / 2 * offered
