"""Each expert's past losses: its mean absolute errors when it forecast the series' own rows.

    loss(lead) = Σ weight(age) · |value − forecast from `lead` earlier| / gain

They are measured at leads 1, 2, 4, 8, …, on targets that thin out with age, and again at each phase of the
cycle. The cost is O(experts × (log n + period)).
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import TINY, Floats, Ints
from periodfit.sine.track.experts import IS_ABSOLUTE, LEVEL_TWINS, Experts
from periodfit.sine.track.history import CyclesAt, History, Regime, phases_of

TARGETS = 80
"""The rows that each lead is scored on."""
LONGEST_LEAD = 0.4
"""The share of the series' length up to which leads are scored."""
MEMORIES = np.array([[0.5, 3], [4, 40], [1000, 1000]])
"""For the recent, the medium and the long loss: the age that it reaches back to, in leads plus time steps."""
PHASE_CYCLES, FEWEST_PHASE_ROWS = 6, 256
"""The latest main cycles, or rows if they are more, on which each phase is scored."""
PHASE_LEAD = 0.4
"""In short cycles. A lead of a whole cycle would credit the last row with knowing the shape."""
NEIGHBOURS = 1 / 48
"""The share of the short cycle over which a phase's loss is pooled with its neighbours'."""
PRIOR_SHARE = 1 / 48
"""The share of the overall loss that each phase and season is given, so that none is quite free of error."""
SEASONS, FEWEST_YEAR_STEPS = 24, 144
"""The parts of a year for which the size of the noise is measured, if a year has so many time steps."""
PROBES = 23
"""The phases at which the cycles' change is measured. A prime shares no harmonic with a clock."""
LEAST_LOSS = 1e-16
MOST_RESCALING = 4.0
"""The most by which errors at a lower level are magnified, to stand for those at today's."""


class PastLosses:
    def __init__(self, experts: Experts, regime: Regime, exponent: float, cycles_at: CyclesAt) -> None:
        self._experts, self._regime, self._cycles_at = experts, regime, cycles_at
        history, scale = regime.history, experts.views.scale
        heights = np.maximum(regime.level + history.slow - scale.zero, 0) + scale.softness
        self._seasons = _seasonal_noise(history)
        self._rescaling = np.minimum((heights[-1] / heights) ** exponent, MOST_RESCALING)
        self.leads = 2.0 ** np.arange(int(np.log2(max(LONGEST_LEAD * history.span, 1))) + 1)
        self._by_phase()
        self._by_lead()

    def _errors(self, targets: Ints, leads: Floats | float) -> tuple[Floats, Ints, Floats]:
        """Return experts × targets, the origins, and the factors that bring each error to today's level."""
        history, times = self._regime.history, self._experts.times
        origins = (np.searchsorted(times, times[targets] - leads + 0.5) - 1).clip(0, (targets - 1).clip(0))
        leads = times[targets] - times[origins]
        cycles = history.fast[targets], history.slow[targets], self._regime.level[targets]
        forecasts = self._experts.at(origins, leads, *cycles, self._experts.views.shifts[:, targets])
        rescaling = np.minimum(self._rescaling[targets], self._rescaling[origins])
        rescaling /= self.season(history.positions[targets])
        return history.values[targets] - forecasts, origins, rescaling

    def season(self, positions: Floats) -> Floats:
        """Return the size of the noise at that time of year, over its usual size. Losses are net of it."""
        parts = positions / (self._regime.history.periods.year or np.inf) * SEASONS
        return np.exp(np.interp(parts, np.arange(SEASONS), self._seasons, period=SEASONS))

    def _by_lead(self) -> None:
        experts, times, rows = self._experts, self._experts.times, self._regime.history.weights
        # Ages count rows. They are evenly spaced up to about a lead, and in even ratios from there on.
        every_age, spacing = np.cumsum(rows[::-1])[::-1] - rows, self.leads[:, None] / 2 + MEMORIES[1, 1] / 2
        oldest = np.interp(times[0] + self.leads[:, None], times, every_age) * (1 - LONGEST_LEAD / 2)
        ages = spacing * np.expm1(np.linspace(0, 1, TARGETS) * np.log1p(oldest / spacing))
        targets, leads = np.searchsorted(-every_age, -ages.ravel() - 0.5), self.leads.repeat(TARGETS)
        errors, origins, rescaling = self._errors(targets, leads)
        # A target after a gap was forecast from too far before, and counts for less.
        fitting = (leads / np.maximum(times[targets] - times[origins], leads)).reshape(ages.shape) ** 2
        reaches = np.outer(self.leads, MEMORIES[:, 0]) + MEMORIES[:, 1]
        weights = ((ages + spacing) * fitting)[:, :, None] * np.exp(-ages[:, :, None] / reaches[:, None])
        weights /= weights.sum(axis=1, keepdims=True)

        def averaged(sizes: Floats) -> Floats:
            return np.moveaxis(sizes.reshape(-1, *ages.shape).swapaxes(0, 1) @ weights, -1, 0)

        # A block's mean hides the scatter of its rows, and a stand-in that of the table that it lacks.
        is_block, squares = targets < self._regime.history.blocks, self._scatters[:, None] ** 2
        lacked = (squares - squares[LEVEL_TWINS]).clip(0) * ~is_block
        lacked = lacked + IS_ABSOLUTE[:, None] * self._drifts().repeat(TARGETS)
        hidden = squares * is_block + lacked * experts.lack_a_table(origins)
        self.losses = averaged(np.sqrt((errors * rescaling) ** 2 + hidden)) + LEAST_LOSS
        """MEMORIES × leads × experts."""
        self.biases = (averaged(errors * rescaling) / self.losses)[0]
        """Leads × experts: the recent mean error over the loss."""
        self.first_losses, self.last_errors = self.losses[0, 0], errors[:, 0]

    def _drifts(self) -> Floats:
        """Return the mean square by which the fast cycles change over each lead, which a table misses."""
        main = self._experts.views.periods["main"]
        cycles = np.r_[0, np.rint(self.leads / main)][:, None] + np.arange(PROBES) / PROBES
        fast = self._cycles_at(self._regime.history.end + main * cycles.ravel())[0].reshape(cycles.shape)
        return np.mean((fast[1:] - fast[0]) ** 2, axis=1)

    def _by_phase(self) -> None:
        views = self._experts.views
        short, main = views.periods["short"], views.periods["main"]
        ages = views.places[-1] - views.places
        reach = max(PHASE_CYCLES * main, FEWEST_PHASE_ROWS)
        lead = np.ceil(PHASE_LEAD * short)
        targets = np.flatnonzero((ages < reach) & (views.places >= min(main + lead, views.places[-1] / 2)))
        errors, _, rescaling = self._errors(targets, lead)
        sizes, ages = np.abs(errors * rescaling) + LEAST_LOSS, ages[targets]
        self._scatters = sizes.mean(axis=1)
        self.last_cycle_losses = np.average(sizes, axis=1, weights=np.exp(-ages / short))
        tables = ((short, 2 * short, NEIGHBOURS * short), (main, reach / 2, 0))
        self.by_phase = [
            (period, _phase_table(sizes, phases_of(-ages, period), np.exp(-ages / memory), period, width))
            for period, memory, width in (tables if self._regime.history.periods.main else [(1, 1, 0)] * 2)
        ]
        """The short period and the main one, each with its table."""


def _phase_table(sizes: Floats, phases: Ints, weights: Floats, period: float, width: float) -> Floats:
    """Return phases × experts: the loss within about `width` of each phase, over that at all phases."""
    count = round(period)
    table = np.array([np.bincount(phases, row, count) for row in (weights, *sizes * weights)])
    if width > 0.5:
        kernel = np.exp(-2 * (np.pi * width * np.fft.rfftfreq(count)) ** 2)
        table = np.fft.irfft(np.fft.rfft(table) * kernel, count).clip(0)
    # A phase with few rows is shrunk towards the overall loss.
    totals, prior = table[0, :, None], PRIOR_SHARE * table[0].mean()
    return (table[1:].T / np.average(sizes, axis=1, weights=weights) + prior) / (totals + prior)


def _seasonal_noise(history: History) -> Floats:
    """Return the log of the noise's size in each part of the year, as far as the years agree on it."""
    year, rows = history.periods.year, slice(history.blocks, None)
    if year < FEWEST_YEAR_STEPS or np.ptp(history.positions[rows]) < 2 * year:
        return np.zeros(SEASONS)
    changes = np.abs(np.diff(history.remainder[rows]))
    spans, places = np.unique(np.rint(history.positions[rows][1:] / year * SEASONS), return_inverse=True)
    logs = np.log(np.bincount(places, changes) / np.bincount(places) + PRIOR_SHARE * changes.mean() + TINY)
    logs, parts = logs - logs.mean(), phases_of(spans, SEASONS)
    years = np.bincount(parts, minlength=SEASONS).clip(1)
    means = np.bincount(parts, logs, SEASONS) / years
    by_chance = np.sum((logs - means[parts]) ** 2) / max(len(logs) - SEASONS, 1) / years.mean()
    return means * max(1 - 2 * by_chance / (means.var() + TINY), 0)
