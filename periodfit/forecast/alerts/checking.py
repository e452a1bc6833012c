"""The verdict on new rows: by the model's past errors if it holds enough rows, and otherwise by its bands."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.normal import normal_quantiles
from periodfit.core.observations import Observations
from periodfit.core.threads import one_thread
from periodfit.forecast.alerts.fences import FEWEST_ROWS
from periodfit.forecast.alerts.gaps import Gap
from periodfit.forecast.alerts.incidents import incident_numbers
from periodfit.forecast.alerts.scan import FEWEST_BLOCKS, ErrorScan, Judged, least_slack
from periodfit.forecast.alerts.verdicts import CENTRAL, KINDS, NORMAL, Verdicts
from periodfit.forecast.feed import merged
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import AlertOptions
from periodfit.forecast.table import chunk_rows
from periodfit.reading.series import Series

MOST_BLOCKS, SHORTEST_BLOCK = 100, 4
"""The past is cut into days, or into longer blocks if the days would be more, or have fewer rows."""


@dataclass(frozen=True)
class Checked:
    """Every row that was checked."""

    series: Series
    forecast: Floats
    verdicts: Verdicts
    incidents: Ints
    """The number of the incident that each abnormal row belongs to."""
    before: Series
    """The rows that came before, as far as they are known."""
    gaps: list[Gap] | None = None
    """If incidents were asked for."""


def check(
    forecaster: Forecaster, series: Series, first: int, chance: float, options: AlertOptions
) -> Checked:
    """The rows from `first` on are checked. `chance` is each one's share of that of a false alarm."""
    rows, wanted = merged(forecaster.rows, series), series.stamps[first:]
    places = np.flatnonzero(rows.stamps.isin(wanted))
    start, taken_in = int(places[0]), int(rows.stamps.searchsorted(forecaster.timeline.last, "right"))
    center, *quantiles = _predicted(forecaster, rows, [chance / 2, 1 - chance / 2, *CENTRAL])
    observations, score = rows.observations(), -normal_quantiles([chance / 2])
    stated = score * (np.zeros(len(rows)) if rows.errors is None else rows.errors)
    slack = np.maximum(stated, least_slack(center[:1]))
    ends = np.array([np.minimum(quantiles[0], center - slack), np.maximum(quantiles[1], center + slack)])
    # A value past a limit, as at a first frost, is judged as if that limit were not there.
    limits, errors = forecaster.limits, rows.values - center
    is_past = limits.excludes(rows.values)
    verdicts = Verdicts.of_rows(rows.values, np.where(is_past, ends, limits.clip(ends)))
    known = start if 2 * start > taken_in else taken_in
    if forecaster.is_causal and known >= FEWEST_ROWS:
        band = np.array(quantiles[2:])
        ordinary, judged = _judged(forecaster, observations, band, stated, score, known, taken_in)
        if judged.known >= FEWEST_ROWS:
            scan = ErrorScan(judged, chance)
            verdicts[ordinary], errors[ordinary] = scan.verdicts, scan.errors
    if options.direction:
        verdicts.kinds[verdicts.kinds != KINDS.index(options.direction)] = NORMAL
    incidents = incident_numbers(verdicts.abnormal, errors)
    if options.new:
        begun = incidents[:start][(verdicts.fired & verdicts.abnormal)[:start]]
        verdicts.kinds[np.isin(incidents, begun)] = NORMAL
    verdicts.ends = np.where(is_past, verdicts.ends, limits.clip(verdicts.ends))
    checked, before = replace(rows.only(places), notes=series.notes), rows.only(slice(start))
    return Checked(checked, limits.clip(center[places]), verdicts[places], incidents[places], before)


def _predicted(forecaster: Forecaster, rows: Series, probabilities: list[float]) -> Floats:
    """Return the center and then the quantiles."""
    chunks = map(rows.only, chunk_rows(len(rows)))
    parts = (forecaster.predict_unlimited(one.stamps, one.regressors, probabilities) for one in chunks)
    return np.hstack([[part.center, *part.quantiles] for part in parts])


def _judged(
    forecaster: Forecaster,
    rows: Observations,
    band: Floats,
    stated: Floats,
    score: Floats,
    known: int,
    taken_in: int,
) -> tuple[Ints, Judged]:
    """Return the rows that say something of the ordinary series, and what the scan needs of them."""
    times, model = rows.times.elapsed, forecaster.causal("check")
    span, last = times[known - 1] - times[0], max(taken_in - 1, 0)
    per_day = known / (span * rows.axis.days_per_unit) if span and rows.axis.days_per_unit else 1
    block = round(np.clip(per_day, max(known / MOST_BLOCKS, SHORTEST_BLOCK), known / FEWEST_BLOCKS))
    # The level of the last row is foreseen from before a gap and the checked rows, and the past's as far.
    day, gap = span * block / known, float(max(np.ptp(times[last : last + 2]), times[-1] - times[known - 1]))
    band[:, times <= times[last] + day] = np.nan
    lead = max(day, min(gap, span / FEWEST_BLOCKS))
    with one_thread():
        foresight, width = model.foresight(rows), model.narrowest_band(lead, lead + day)
    ordinary = np.flatnonzero(foresight.is_ordinary)
    return ordinary, Judged(
        times[ordinary],
        None if rows.times.days is None or per_day < FEWEST_BLOCKS else rows.times.days[ordinary],
        rows.values[ordinary],
        foresight[ordinary],
        band[:, ordinary],
        width,
        np.maximum(stated, score * foresight.doubts)[ordinary],
        int(np.searchsorted(ordinary, known)),
        block,
        lead,
    )
