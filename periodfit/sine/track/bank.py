"""Every member's forecast from one regime, and all that the gates are told about them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.sine.track import memory
from periodfit.sine.track.gates import MEMORIES, LevelInputs, ShapeInputs
from periodfit.sine.track.history import History
from periodfit.sine.track.levels import Levels
from periodfit.sine.track.records import KNOTS, log_ratios
from periodfit.sine.track.seasons import ABSOLUTE, Seasons

ROUNDING = 1e-14
FARTHEST = 9
"""Record lengths: the longest lead that the gates were trained on."""
HUBER = 1.5
RUN = 15
"""Rows whose median is the local level, for the robust members."""
ERROR_CHANCES = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])


class Bank:
    """The members of one history, whose values are at most about 1. Leads count from its last slot."""

    def __init__(self, history: History, exponent: float, glitches: Floats, trend: str = "auto") -> None:
        """`glitches` are the sizes of those that were taken out."""
        self.history, self.exponent = history, exponent
        self.seasons = Seasons(history, exponent)
        self._x = history.values - self.seasons.past - history.slow
        self.levels = Levels(history, self._x, _pulled_in(self._x), trend)
        self.seasons.offered &= ~(ABSOLUTE & (trend == "linear"))
        self.noise = float(self.seasons.noise[2]) + ROUNDING
        self.positive = bool(history.values.min() >= 0 and self.seasons.level > 0)
        self.slots = int(history.recent[1][-1]) + 1
        self.reach = memory.reach(self.slots)
        self._glitches = glitches
        recent = slice(-history.periods.window, None)
        self._fast_size, self._slow_size = float(history.fast[recent].std()), float(history.slow.std())
        self._spread = float(history.values.std())

    @cached_property
    def _memory(self) -> tuple[Floats, Floats]:
        """Forecasts as leads × members, and errors as knots × members × 2, NaN if there are none."""
        history, knots = self.history, KNOTS[self.reach >= KNOTS]
        forecasts, errors = np.zeros((self.reach, MEMORIES)), np.full((len(knots), MEMORIES, 2), np.nan)
        values, period = history.on_slots(history.values), round(history.periods.short)
        if np.isfinite(values[-memory.FITTED_SLOTS :]).sum() < max(
            12, 0.2 * min(len(values), memory.FITTED_SLOTS)
        ):
            return forecasts, errors
        series = {0: history.on_slots(history.remainder)}
        if self.seasons.period:
            series |= {1: history.on_slots(self._x), 2: values}
            period = round(self.seasons.period) if self.seasons.cycles_seen >= 3 else period
            change = values[period:] - values[:-period]
            if (
                np.isfinite(change[-memory.FITTED_SLOTS :]).sum() >= 12
                and np.isfinite(values[-period:]).all()
            ):
                series[3] = change
        elif history.slow.any() or history.fast.any():
            series[2] = values
        for member, past in series.items():
            fitted = memory.Autoregression(past, self.reach)
            forecasts[:, member], errors[:, member] = fitted.forecast, fitted.errors(knots)
            if member == 0:
                self._autoregression = fitted
        if 3 in series:
            forecasts[:, 3] += np.resize(values[-period:], self.reach)
            errors[knots > period, 3] = np.nan
        if self.seasons.period >= 12 and (found := memory.analogues(values, history.periods.short, knots)):
            forecasts[:, 4], errors[:, 4] = found
        return forecasts, errors

    @property
    def autoregression(self) -> memory.Autoregression | None:
        """Of what the detected cycles leave."""
        return self._autoregression if np.isfinite(self._memory[1][0, 0, 0]) else None

    def memories(self, leads: Floats, fast: Floats, slow: Floats) -> Floats:
        """Rows × members of short memory, given the detected cycles at each row."""
        whole, forecasts = np.arange(1, self.reach + 1), self._memory[0]
        result = np.column_stack([np.interp(leads, whole, forecast) for forecast in forecasts.T])
        phases = np.rint(self.seasons.phases(leads)).astype(np.int64) % self.seasons.tables.shape[1]
        result[:, 0] += fast + slow
        result[:, 1] += self.seasons.consensus(phases, fast) + slow
        return result

    @cached_property
    def _context(self) -> Floats:
        """What holds at every lead, apart from sizes."""
        history, seasons, periods = self.history, self.seasons, self.history.periods
        errors = np.sort(seasons.errors[-4096:]) if len(seasons.errors) else np.zeros(1)
        self.error_quantiles = errors[(ERROR_CHANCES * (len(errors) - 1) + 0.5).astype(np.int64)]
        recent = history.values[-200:]
        centred = errors - errors.mean()
        changes = np.abs(np.diff(self._x[-200:], prepend=self._x[-1]))
        self._change = float(changes[1:].mean()) if len(changes) > 1 else 0.0
        logs = (
            np.log(
                [
                    history.span,
                    history.weights.sum(),
                    seasons.period + 1,
                    seasons.cycles_seen + 1,
                    seasons.evidence + 1,
                ]
            )
            / 4
        )
        return np.concatenate(
            [
                logs,
                np.arcsinh(self.error_quantiles / self.noise) / 2,
                [
                    np.log(history.span / periods.year).clip(-4, 3) / 2 if periods.year else -3,
                    np.log(periods.year).clip(0, 12) / 4 if periods.year else -1,
                    np.log(history.span / periods.slow).clip(0, 5) / 2 if periods.slow else -1,
                    len(history.recent[1]) / self.slots,
                    periods.repeats > 1,
                    bool(seasons.period % 1),
                    self.positive,
                    self.exponent,
                    np.mean(recent == recent.min()),
                    np.mean(recent == recent.max()),
                    np.arcsinh(np.mean(centred**3) / (np.mean(centred**2) ** 1.5 + 1e-100)) / 2,
                    *(
                        np.sqrt(20 * np.count_nonzero(side * self._glitches > 0) / len(history))
                        for side in (1, -1)
                    ),
                    np.arcsinh(self._spread / seasons.level) if self.positive else 0,
                ],
            ]
        )

    def level_inputs(self, leads: Floats) -> LevelInputs:
        features, offered, errors = self.levels.record(leads, self.noise)
        context, seasons = self._context, self.seasons
        unit = np.hypot(errors[:, 3], 0.3 * self.noise) + ROUNDING
        fixed = [*seasons.noise, self._change, self._spread, self._fast_size, self._slow_size]
        sizes = np.column_stack([errors, np.tile([*fixed, seasons.level * self.positive], (len(leads), 1))])
        periods = self.history.periods
        spans = np.array(
            [1, self.history.span, seasons.period or np.inf, periods.short or np.inf, periods.slow or np.inf]
        )
        reaches = np.log(np.minimum(leads, FARTHEST * spans[1])[:, None] / spans + 1e-5).clip(-6, 12) / 3
        columns = [reaches, log_ratios(sizes, unit[:, None]), np.tile(context, (len(leads), 1))]
        doubts = np.minimum(5 * unit[:, None] / (np.array([self._slow_size, self._fast_size]) + 1e-300), 1)
        return LevelInputs(features, offered, np.column_stack(columns), sizes[:, :-1], unit, doubts)

    def shape_inputs(self, level: LevelInputs, leads: Floats, knots: Ints, phases: Ints) -> ShapeInputs:
        """For pairs of a phase and one of the leads that `level` was made for."""
        seasons, unit = self.seasons, level.unit[knots, None]
        errors = np.full((len(leads), MEMORIES, 2), np.nan)
        if (near := KNOTS[np.searchsorted(KNOTS, leads) + 1] <= self.reach).any():
            errors[near] = self._memory[1][np.searchsorted(KNOTS, leads[near])]
        offered = errors.min(axis=2) < 300 * level.unit[:, None]
        errors = np.where(offered[:, :, None], errors + ROUNDING, level.unit[:, None, None])
        best = errors.min(axis=1)
        local = np.column_stack([seasons.local_noise[phases], seasons.spread[phases]])
        ratios = log_ratios(local, self.noise)
        height = np.arcsinh(seasons.height[phases] / (self._spread + ROUNDING))
        floor = (
            np.arcsinh((seasons.height[phases] + seasons.level) / self.noise).clip(-8, 8) / 4 * self.positive
        )
        records = np.column_stack(
            [log_ratios(errors, level.unit[:, None, None]).reshape(len(leads), -1), offered]
        )
        context = np.column_stack([records[knots], ratios, height, floor])
        tails = np.tile(np.abs(self.error_quantiles[[0, 1, -2, -1]]), (len(knots), 1))
        sizes = np.column_stack([level.sizes[knots], local, best[knots], errors[knots, 0], tails])
        return ShapeInputs(
            seasons.features[phases],
            np.broadcast_to(seasons.offered, (len(phases), len(seasons.offered))),
            context,
            2 * log_ratios(errors, np.minimum(best, level.unit[:, None])[:, None])[knots],
            offered[knots],
            np.clip(sizes / unit, 1e-3, 30),
            seasons.tables.T[phases],
            np.broadcast_to(seasons.shares, (len(phases), len(seasons.shares))),
        )


def _pulled_in(values: Floats) -> Floats:
    """Huber's pseudo-values about the medians of short runs."""
    run = min(RUN, len(values))
    runs = np.sort(values[len(values) % run :].reshape(-1, run))[:, run // 2]
    local = np.repeat(runs, run)
    local = np.concatenate([np.full(len(values) % run, runs[0]), local])
    sizes = np.abs(values - local)
    limit = HUBER * np.partition(sizes, len(sizes) // 2)[len(sizes) // 2] / 0.675
    return local + (values - local).clip(-limit, limit)
