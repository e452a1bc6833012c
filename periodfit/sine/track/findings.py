"""What the summary says beside cycles: the trend that goes on, and the changes of the past.

Nothing here bears on the forecast. Times are positions on the history's grid, and sizes are in its unit.
"""

from __future__ import annotations

import math

import numpy as np

from periodfit.core.arrays import ROUNDING, Floats
from periodfit.core.findings import Change
from periodfit.sine.robust.shifts import shift_sizes
from periodfit.sine.track.forecasts import Forecast, Forecasts
from periodfit.sine.track.views import trailing_means

TREND_LEADS = np.arange(1, 6) / 10
"""The shares of the series' length ahead between which the forecast's slope is measured."""
NOTABLE = 0.25
"""The share of the 80 % band's width that a trend must move by over those leads."""
EXPLAINED = 0.3
"""The share of the variation between cycles that a new pattern must explain."""
CLEAR = 5.0
"""The standard errors, and the half standard deviations of a row, by which some phase must have changed."""
MOST_CYCLES = 64
OPENING = 0.15
"""The first share of the cycles, in which a new pattern is only the series settling in."""


def slope(forecasts: Forecasts) -> float:
    """Return the slope per time step that the past had and the forecast keeps up, or 0."""
    history = forecasts.history
    leads = 1 + TREND_LEADS * history.span
    forecast = Forecast(forecasts, history.end + leads, 0 * leads, 0 * leads)
    slopes, (low, high) = np.diff(forecast.trend) / np.diff(leads), forecast.quantiles([0.1, 0.9])
    slope = float(np.median(slopes))
    is_steady = (
        np.r_[slopes, forecasts.mixtures[0].experts.slope] * np.sign(slope) > abs(slope) * NOTABLE
    ).all()
    return (
        slope if is_steady and abs(slope) * np.ptp(leads) > NOTABLE * np.mean(high - low) + ROUNDING else 0.0
    )


def changes(forecasts: Forecasts) -> list[Change]:
    """Return them in time order. A new pattern moves the mean too, which is then no shift of its own."""
    parts, t = forecasts.parts, forecasts.history.positions
    found = [Change("episode", t[start], t[stop - 1], size) for start, stop, size in parts.episodes]
    kept = np.flatnonzero(~parts.aside)
    sizes = shift_sizes(
        t[kept], parts.remainder[kept], np.searchsorted(kept, parts.shifts), parts.scan.calmest
    )
    found += [
        Change("shift", t[row], None, size, parts.scan.error)
        for row, size in zip(parts.shifts, sizes, strict=True)
        if row != parts.unconfirmed
    ]
    if pattern := _new_pattern(forecasts):
        reach = 2 * forecasts.history.periods.main
        found = [
            one
            for one in found
            if abs(one.start - pattern.start) > reach or abs(one.size) > abs(pattern.size)
        ]
        found.append(pattern)
    return sorted(found, key=lambda change: change.start)


def _new_pattern(forecasts: Forecasts) -> Change | None:
    """Return when a cycle took a new shape: the least squares split of its fold into before and after."""
    history, views = forecasts.regimes.possible[0].history, forecasts.mixtures[0].experts.views
    remainder, splits = views.on_grid(views.remainders[0]), []
    for period in {history.periods.short, history.periods.main} - {0}:
        if (cycles := min(int(len(remainder) / period), MOST_CYCLES)) <= 2 * 2:
            continue
        places = np.rint(
            len(remainder) + np.arange(math.floor(period)) - period * np.arange(cycles, 0, -1)[:, None]
        )
        anomalies = remainder - trailing_means(remainder, round(period))
        explained, cycle, size = _best_split(anomalies[places.astype(np.int64)])
        if explained and cycle > OPENING * cycles:
            start = history.positions[np.searchsorted(views.places, places[cycle, 0])]
            splits.append((explained, start, size))
    return Change("pattern", max(splits)[1], None, max(splits)[2]) if splits else None


def _best_split(folded: Floats) -> tuple[float, int, float]:
    """Return the share explained, or 0 if it is unclear, the first new cycle, and its largest change."""
    count, centred = len(folded), folded - folded.mean(axis=0)
    before = np.arange(2, count - 1)[:, None]
    evidence = before * (count - before) / count
    changes = -centred.cumsum(axis=0)[1:-2] / evidence
    gains, total = np.sum(evidence * changes**2, axis=1), np.sum(centred**2)
    best = int(gains.argmax())
    size = float(changes[best, np.abs(changes[best]).argmax()])
    noise = math.sqrt(max(total - gains[best], 0) / (folded.size - 2 * folded.shape[1])) + math.sqrt(ROUNDING)
    # With few cycles, any split explains much by chance.
    is_clear = abs(size) * min(math.sqrt(evidence[best, 0]), 2) > CLEAR * noise
    return (
        (gains[best] / total if is_clear and gains[best] > (EXPLAINED + 1 / count) * total else 0.0),
        best + 2,
        size,
    )
