"""The experts. Each is a rule that carries on the remainder of one view.

    forecast(origin, lead) = scale⁻¹(rule(remainder up to the origin) + shifts + detected cycles + table)

One function gives them from any origin, so it serves the forecast and the backtest alike. Window means come
from running sums, and a forecast costs O(1) for each expert.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats, Ints, Mask
from periodfit.sine.robust.scale import gain
from periodfit.sine.track.autoregression import MOST_LAGS, burg, forecast_weights
from periodfit.sine.track.history import Regime
from periodfit.sine.track.views import IS_INDEXED, IS_LOG, VIEWS, Views, seasonal_index

MEANS = ("last", "few", "part", "cycle", "medium", "long", "all")
"""The windows that a level is the mean of, from one bin to all of them."""
LINES = {
    "momentum": ("last", "last"),
    "swing": ("last", "few"),
    "cycle's slope": ("few", "cycle"),
    "medium slope": ("cycle", "medium"),
    "long slope": ("few", "long"),
    "pace": ("last", "cycle"),
    "drift": ("last", "all"),
    "steady drift": ("medium", "all"),
    "line": ("all", "all"),
}
"""The window of each one's level, and that of its slope."""
LASTING = ("pace", "drift", "steady drift", "line")
"""The lines whose slope lasts as long as the whole series' does."""
YEARLY = ("last year", "last year and change", "yearly wave")

_QUICK = ("last", "cycle", "autoregression")
RULES = {
    "steady": (*MEANS, *LINES, *YEARLY, "autoregression", "median"),
    "log": (
        *_QUICK,
        "medium",
        "all",
        "swing",
        "cycle's slope",
        "medium slope",
        "long slope",
        "drift",
        "line",
    ),
    "raw": (*_QUICK, "few", "drift", "median"),
    "raw log": ("autoregression", "momentum", "swing"),
    "fast": ("all", "steady drift"),
    "short shape": (*_QUICK, "medium"),
    "main shape": (*_QUICK, "all", "medium slope", "steady drift"),
    "log shape": (*_QUICK, "medium slope"),
    "last short": ("none", "last", "autoregression"),
    "last main": ("none", "last", "cycle"),
    "usual short": ("none", "few"),
    "usual main": ("none",),
    "indexed main": ("none", "cycle"),
}
EXPERTS = [(view, rule) for view, rules in RULES.items() for rule in rules]
WHOLE_MEAN = EXPERTS.index(("steady", "all"))
VIEW_OF = np.array([list(VIEWS).index(view) for view, _ in EXPERTS])
RULE_OF = np.array([rule for _, rule in EXPERTS])
_BY_RULE = {rule: np.flatnonzero(rule == RULE_OF) for rule in dict.fromkeys(RULE_OF.tolist())}


def _level_twin(view: str, rule: str) -> int:
    base = "log" if VIEWS[view].log else "steady"
    return EXPERTS.index((base, rule if rule in RULES[base] and not VIEWS[view].is_absolute else "cycle"))


LEVEL_TWINS = np.array([_level_twin(*expert) for expert in EXPERTS])
"""For each expert, the one that forecasts its level: its rule on a view with only the detected cycles."""
HAS_TABLE = np.array([bool(VIEWS[view].period) for view, _ in EXPERTS])
IS_ABSOLUTE = np.array([VIEWS[view].is_absolute for view, _ in EXPERTS])
STAND_INS = np.where(IS_ABSOLUTE, EXPERTS.index(("raw", "cycle")), LEVEL_TWINS)
"""For each expert, the one that stands in for it where it has no table yet, or has faded."""
_GROWING = np.flatnonzero([VIEWS[view].slow and not VIEWS[view].log for view, _ in EXPERTS])
"""The experts whose detected cycles grow with their level, by the exponent that detection found."""

FEW = 3
"""The bins in the second shortest window. A slope also lasts for so many of its own windows."""
STRETCHES = 8
"""The parts of a series between which its level's wandering is measured."""
PROVEN = 8.0
"""A whole series' rise, over its level's own wandering, at which its slope lasts one more such length."""
REACH = 256
"""The lead by which an autoregression has faded to its mean."""
FITTED_PLACES = 1536
"""The latest places that the autoregressions are fitted to."""
YEAR_WINDOW = 0.015
"""The share of a year, on each side, over which last year's level is averaged."""
WAVE_RIDGE = 0.003
"""It holds back a yearly wave that is fitted to part of a year."""
MOST_GROWTH, LOWEST = 4.0, -0.5
"""On the log scale, the most by which a forecast may pass the past's largest value, and its least value."""


def _ended(leads: Floats) -> Floats:
    """Return the share of an autoregression that has faded, which rises over the second half of its reach."""
    return (2 * leads / REACH - 1).clip(0, 1)


class Experts:
    def __init__(self, regime: Regime, exponent: float, trend: str) -> None:
        self.views = views = Views(regime)
        history, self._exponent, self._year = regime.history, exponent, regime.history.periods.year
        self.times = history.positions - history.end
        self._weights = np.r_[0, np.cumsum(history.weights)]
        self._ends = views.remainders[:, -1:]
        self._centred = views.remainders - self._ends
        self._sums = self._running(np.vstack([self._centred, self.times]))
        self._ceiling = views.scale.inward(history.values.max(keepdims=True)) + MOST_GROWTH
        recent = views.remainders[:, history.blocks :]
        self._skews = np.median(recent, axis=1, keepdims=True) - recent.mean(axis=1, keepdims=True)
        cycle = max(round(views.periods["short"] * views.known.mean()), FEW + 1)
        longer = cycle * np.rint(np.geomspace(1, max(len(history) / cycle, 2 * FEW), 4)[1:-1])
        lengths = [1, FEW, math.sqrt(FEW * cycle) + 1, cycle, *longer, len(history)]
        self.windows = dict(zip(MEANS, map(int, lengths), strict=True))
        self.slope, self.proof = self._whole_slope()
        self.rows = self._weights[-1]
        self._lifetime = math.inf if trend == "linear" else history.span * (0.5 + (self.proof / PROVEN) ** 2)
        self._span, self._coherence = history.span, history.periods.coherence or math.inf
        self._floors = np.where(history.floor > -math.inf, history.values, -math.inf)
        self._regress()

    def _running(self, terms: Floats) -> Floats:
        return np.pad(np.cumsum(terms * np.diff(self._weights), axis=1), ((0, 0), (1, 0)))

    def means(self, starts: Ints, stops: Ints) -> Floats:
        """Return each view's centred mean over these bins, with the mean time as a last row."""
        return (self._sums[:, stops] - self._sums[:, starts]) / (self._weights[stops] - self._weights[starts])

    def changes_of_mean(self, length: int) -> Floats:
        """Return the differences between neighbouring means of so many bins of the steady view."""
        edges = np.arange(len(self.times), -1, -length)[::-1]
        return np.diff(np.diff(self._sums[0, edges]) / np.diff(self._weights[edges]))

    def _whole_slope(self) -> tuple[float, float]:
        """Return the slope of the whole series, and its rise over the usual change between stretches."""
        edges = np.unique(np.searchsorted(self._weights, np.linspace(0, self._weights[-1], STRETCHES + 1)))
        levels, *_, times = self.means(edges[:-1], edges[1:])
        if len(levels) <= FEW:
            return 0.0, 0.0
        slope = np.polyfit(times - times.mean(), levels, 1)[0]
        wandering = np.abs(np.diff(levels - slope * times)).mean()
        return float(slope), float(abs(slope) * np.ptp(times) / (wandering + ROUNDING**2))

    def _regress(self) -> None:
        views = self.views
        series = np.array(
            [views.on_grid(views.remainders[view]) for view in VIEW_OF[_BY_RULE["autoregression"]]]
        )
        known = views.known[-FITTED_PLACES:]
        means = series[:, -FITTED_PLACES:][:, known].mean(axis=1, keepdims=True)
        self._lagged = np.pad(series - means, ((0, 0), (MOST_LAGS - 1, 0)), "edge")
        self._lag_offsets = means - self._ends[VIEW_OF[_BY_RULE["autoregression"]]]
        self.coefficients = burg(self._lagged[:, -len(known) :], known)
        innovations = np.convolve(self._lagged[0], np.r_[1, -self.coefficients[0]])[: self._lagged.shape[1]]
        shock = float(np.sqrt(np.mean(innovations[-len(known) :][known] ** 2))) + ROUNDING**2
        kept = 1 - _ended(np.arange(1.0, REACH + 1))
        self.lag_weights = forecast_weights(self.coefficients, REACH) * kept[:, None]
        self.response = shock * np.r_[1, self.lag_weights[0, :, 0]]
        """That of the steady view to an innovation of one standard deviation."""

    def lack_a_table(self, origins: Ints) -> Mask:
        """Return experts × origins: whether less than a whole cycle of its table lay before."""
        periods = np.array([self.views.periods.get(view.period, -math.inf) for view in VIEWS.values()])
        return (self.views.places[origins] < periods[:, None] - 1)[VIEW_OF]

    def _faded(self, leads: Floats) -> Floats:
        """Return experts × leads: the share of the cycles that each can no longer carry itself.

        A table drifts out of phase as a free cycle does, and an autoregression ends at its reach.
        """
        drifted = -np.expm1(-((leads / self._coherence) ** 2) / 2)
        return np.maximum(np.outer(HAS_TABLE, drifted), np.outer(RULE_OF == "autoregression", _ended(leads)))

    def at(
        self, origins: Ints, leads: Floats, fast: Floats, slow: Floats, level: Floats, shifts: Floats
    ) -> Floats:
        """Return experts × leads. There is one origin for each lead, or one for them all.

        `fast` and `slow` are the detected cycles at the leads, where they swing about `level`, and `shifts`
        are each view's there.
        """
        views, result = self.views, np.empty((len(EXPERTS), len(leads)))
        places, steps = views.places[origins], np.rint(leads).clip(1)
        shapes = views.cycles(fast, slow, level)
        for index, view in enumerate(VIEWS.values()):
            if period := views.periods.get(view.period):
                back = np.rint(steps - period * np.ceil(steps / period - 0.5 / period)).astype(np.int64)
                shapes[index] += views.tables[index].take(places + back, mode="clip")

        @cache
        def window(name: str) -> Floats:
            return self.means(np.maximum(origins + 1 - self.windows[name], 0), origins + 1)

        for rule, experts in _BY_RULE.items():
            own = VIEW_OF[experts]
            if rule in MEANS:
                forecast = window(rule)[own]
            elif rule in LINES:
                forecast = self._line(rule, own, origins, leads, window(LINES[rule][0]))
            elif rule in YEARLY:
                forecast = self._yearly(rule, own, origins, leads, window("medium"))
            elif rule == "autoregression":
                mean = self.means((origins + 1 - FITTED_PLACES).clip(0), origins + 1)[own]
                forecast = np.where(
                    places < 0, window("few")[own], mean + self._remembered(places, steps, mean)
                )
            else:
                forecast = window("all")[own] + self._skews[own] if rule == "median" else -self._ends[own]
            result[experts] = forecast + (self._ends + shifts)[own]
        if self._exponent:
            result[_GROWING] += (gain(result[_GROWING], level, self._exponent) - 1) * (fast + slow)
        result += shapes[VIEW_OF]
        result[IS_INDEXED[VIEW_OF]] *= seasonal_index(slow, level)
        logs = IS_LOG[VIEW_OF]
        result[logs] = views.scale.outward(result[logs].clip(LOWEST, self._ceiling))
        unsure = np.maximum(self._faded(leads), self.lack_a_table(origins))
        some = np.flatnonzero(unsure.any(axis=1))
        result[some] += unsure[some] * (
            result[STAND_INS[some]] + IS_ABSOLUTE[some, None] * fast - result[some]
        )
        return np.maximum(result, self._floors[origins])

    def _line(self, rule: str, own: Ints, origins: Ints, leads: Floats, level: Floats) -> Floats:
        """The slope is that between the last two windows. It fades over a lifetime that grows with them."""
        length = np.minimum(self.windows[LINES[rule][1]], (origins + 2) // 2)
        middle = origins + 1 - length
        change = self.means(middle, origins + 1) - self.means((middle - length).clip(0), middle.clip(1))
        slopes = change[own] / change[-1].clip(0.5)
        lifetime: Floats = np.full((len(own), 1), self._lifetime)
        if rule not in LASTING:
            lifetime = np.minimum(lifetime, FEW * change[-1].clip(1))
        # Growth compounds for no longer than it has been seen to.
        lifetime = np.where(IS_LOG[own, None], np.minimum(lifetime, self._span), lifetime)
        return level[own] + slopes * (self.times[origins] - level[-1] + leads / np.hypot(1, leads / lifetime))

    def _remembered(self, places: Ints, steps: Floats, mean: Floats) -> Floats:
        """Return the autoregressions' forecasts, as distances from the mean that they return to."""
        result, near = np.zeros((len(mean), len(steps))), np.flatnonzero(steps < REACH)
        lags = np.broadcast_to(places, steps.shape)[near, None].clip(0) + np.arange(MOST_LAGS)[::-1]
        recent = (
            self._lagged[:, lags] + np.broadcast_to(self._lag_offsets - mean, result.shape)[:, near, None]
        )
        result[:, near] = np.vecdot(self.lag_weights[:, steps[near].astype(np.int64) - 1], recent)
        return result

    def _yearly(self, rule: str, own: Ints, origins: Ints, leads: Floats, level: Floats) -> Floats:
        if not self._year:
            return level[own]
        now = self.times[origins]
        if rule == "yearly wave":
            return self._wave(own, origins, now + leads)
        then = now + leads - self._year * np.ceil(leads / self._year + YEAR_WINDOW)
        forecast = self._around(then, origins)[own]
        if rule == "last year and change":
            lately = now - YEAR_WINDOW * self._year
            forecast = (
                forecast + (self._around(lately, origins) - self._around(lately - self._year, origins))[own]
            )
        return np.where(then < self.times[0], level[own], forecast)

    def _around(self, times: Floats, origins: Ints) -> Floats:
        starts, stops = (
            np.searchsorted(self.times, times + side * YEAR_WINDOW * self._year) for side in (-1, 1)
        )
        starts = np.minimum(starts, origins)
        return self.means(starts, np.clip(stops, starts + 1, origins + 1))

    def _wave(self, own: Ints, origins: Ints, times: Floats) -> Floats:
        """Return the least squares fit of a mean and a sinusoid of one year to all rows up to each origin."""
        past, wave = (np.exp(2j * np.pi * each / self._year) for each in (self.times, times))
        terms = np.array([past, past**2, *(past * self._centred[own])])
        middle, square, *products = self._running(terms)[:, origins + 1] / self._weights[origins + 1]
        mean = self.means(0 * origins, origins + 1)[own]
        skew, overlap, power = (
            square - middle**2,
            products - middle * mean,
            1 - np.abs(middle) ** 2 + WAVE_RIDGE,
        )
        amplitude = 2 * np.conj(power * overlap - skew * overlap.conj()) / (power**2 - np.abs(skew) ** 2)
        return mean + (amplitude * (wave - middle)).real
