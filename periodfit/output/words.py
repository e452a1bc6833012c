"""Periods, peaks and findings as a person would say them."""

from __future__ import annotations

import math
from calendar import month_abbr
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from periodfit.core.lines import Line, PeriodChange, Waveform
from periodfit.core.observations import DAYS_PER_MONTH, DAYS_PER_YEAR
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.limits import Limits
from periodfit.output import effect_words
from periodfit.output.cycles import families, swing_and_peak
from periodfit.output.finding_words import beside_cycles
from periodfit.output.text import number
from periodfit.reading.series import Series, count_of
from periodfit.timeline.timeline import Timeline

if TYPE_CHECKING:
    from periodfit.forecast.backtest import Backtest

CYCLES_NAMED = 3
RESOLUTION = 100
"""The time of a change is given with the digits that would matter to a cycle so many times as long."""
UNITS = (
    ("y", 1 / DAYS_PER_YEAR, 1000.0),
    ("d", 1.0, 2.0),
    ("h", 24.0, 1 / 12),
    ("min", 1440.0, 1 / 720),
    ("s", 86400.0, 0.0),
)
"""For dated series: each unit, how many a day holds, and the shortest period in days that it suits."""
PEAK_PATTERNS = {1: "%H:%M", 7: "%a %H:%M", DAYS_PER_MONTH: "day %d", DAYS_PER_YEAR: "%d %b"}


def measured(value: float, error: float) -> str:
    """A value with the digits that its error supports: 0.517525 ± 0.000012. A fixed value has no error."""
    if not 1e-10 * abs(value) < error < math.inf:
        return f"{value:.10g}"
    decimals = max(0, 1 - math.floor(math.log10(error)))
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{max(1, math.ceil(math.log10(abs(value) / error + 1)) + 1)}g} ± {error:.2g}"
    return f"{value:.{decimals}f} ± " + (f"{error:.{decimals}f}" if decimals <= 5 else f"{error:.1e}")


def hertz(length: float, timeline: Timeline) -> float | None:
    """Return the frequency of a period under a second."""
    seconds = length * (timeline.axis.days_per_unit or math.inf) * 86400
    return 1 / seconds if 0 < seconds < 0.9995 else None


def period(length: float, timeline: Timeline) -> str:
    rate = hertz(length, timeline)
    return f"{number(rate, 5)} Hz" if rate else span(length, timeline)


def measured_period(length: float, error: float, timeline: Timeline) -> str:
    """A known one in words, and a measured one with its error."""
    if not error:
        return period(length, timeline)
    if rate := hertz(length, timeline):
        return f"{measured(rate, rate * error / length)} Hz"
    unit, factor = unit_for(length, timeline)
    return f"{measured(length * factor, error * factor)} {unit}".strip()


def unit_for(length: float, timeline: Timeline) -> tuple[str, float]:
    """Its name, and how many of it make one of the axis."""
    if timeline.dated:
        return next((unit, factor) for unit, factor, shortest in UNITS if length >= shortest)
    return timeline.unit if timeline.axis.days_per_unit else "", 1.0


def span(length: float, timeline: Timeline) -> str:
    days_per_unit = timeline.axis.days_per_unit
    return duration(length * days_per_unit) if days_per_unit else number(length, 5)


def duration(days: float) -> str:
    """12 h 25 min, 7 d, 27.55 d, 6 mo, 11.03 y."""
    seconds = days * 86400
    if seconds < 1:
        return f"{seconds * 1000:.4g} ms"
    if seconds < 59.995:
        return f"{seconds:.4g} s"
    if seconds < 3599.5:
        return _two_units(round(seconds), "min", "s")
    if days < 1.999:
        return _two_units(round(seconds / 60), "h", "min")
    months = days / DAYS_PER_YEAR * 12
    if round(months, 3) in (1, 2, 3, 4, 6):
        return f"{months:.0f} mo"
    return f"{months / 12:.4g} y" if round(months, 2) == 12 or months >= 24 else f"{days:.4g} d"


def peak(stamp: Any, length: float, timeline: Timeline) -> str:
    """The time of day, weekday or month for a cycle that repeats on that clock, else the whole stamp."""
    if not timeline.axis.dated or length < 1 / 24:
        return moment(stamp, length, timeline)
    if (month_day := timeline.cadence.month_day) and math.isclose(length, DAYS_PER_YEAR, rel_tol=1e-4):
        return f"{stamp + timedelta(days=16 - month_day.day):%b}"
    if timeline.precision == "D" and math.isclose(length, 7, rel_tol=1e-4):
        return f"{stamp + timedelta(hours=12):%a}"
    for clock, pattern in PEAK_PATTERNS.items():
        turns = clock / length
        if 1 <= round(turns) <= 24 and abs(turns - round(turns)) < 1e-4:
            return stamp.strftime(pattern)
    return moment(stamp, length, timeline)


def moment(stamp: Any, length: float, timeline: Timeline) -> str:
    """A stamp with the digits that matter to a cycle of some length."""
    if not timeline.axis.dated:
        return f"{stamp:.{max(0, 3 - math.floor(math.log10(length)))}f}"
    if length < 1 / 1440:
        return f"{stamp:%H:%M:%S.%f}"[:-3]
    if length < 1 / 24:
        return f"{stamp:%Y-%m-%d %H:%M:%S}"
    return stamp.strftime("%Y-%m-%d %H:%M" if length < 30 else "%Y-%m-%d")


def reading(history: Mapping[Id, Series]) -> str:
    if not history or None in history:
        return history[None].summary() if history else ""
    first = next(iter(history.values()))
    rows = count_of(sum(map(len, history.values())), "row")
    names = list(dict.fromkeys(series.value_name for series in history.values()))
    values = repr(names[0]) if len(names) == 1 else f"{len(names):,} columns"
    return f"Read {rows} of {values} against {first.time_name!r} in {len(history):,} series."


def scores(results: Mapping[Id, Backtest]) -> str:
    """Which model had the lowest mean absolute error."""
    wins = Counter(
        result.scores.columns["model"][result.scores.columns["mae"].argmin()] for result in results.values()
    )
    if None not in results:
        return "Lowest error: " + ", ".join(f"{model} on {won:,}" for model, won in wins.most_common()) + "."
    folds = results[None].folds
    rows = count_of(max(fold.stop - fold.start for fold in folds), "row")
    origins = count_of(len(folds), "origin")
    return f"Forecast {rows} ahead from {origins}; {next(iter(wins))} had the lowest error."


def findings(forecasters: Mapping[Id, Forecaster], series: Series | None = None) -> str:
    """A batch gets only its cycles, since the rest takes milliseconds for each series."""
    text = _cycles(forecasters)
    if only := forecasters.get(None):
        text += "".join(_unsteady(line.waveform, only.timeline) for line in only.lines() if line.waveform)
        found = only.findings(series)
        text = f"{text} {beside_cycles(found, only.timeline)}".strip() + effect_words.effects(found.effects)
        text += _limits(only.limits)
    return text


def update(rows: Mapping[Id, Series], forecasters: Mapping[Id, Forecaster]) -> str:
    total = sum(map(len, rows.values()))
    taken = f"Took in {count_of(total, 'row')}" if total else "Found no new row"
    if None not in rows:
        return f"{taken} for {sum(map(bool, rows.values())) or len(rows):,} of {len(forecasters):,} series."
    timeline = forecasters[None].timeline
    last = timeline.format(pd.Index([timeline.last]))[0]
    notes = "".join(f"; {note}" for note in rows[None].notes)
    return f"{taken} from {rows[None].name}{notes}. The model's last row is {last}."


def _limits(limits: Limits) -> str:
    """Never being negative goes without saying."""
    ends = [f"at or above {limits.low:.10g}"] * (limits.low not in (0, -math.inf))
    ends += [f"at or below {limits.high:.10g}"] * (limits.high < math.inf)
    return f" The forecast is held {' and '.join(ends)}." if ends else ""


def _cycles(forecasters: Mapping[Id, Forecaster]) -> str:
    first = next(iter(forecasters.values()))
    if not first.entry.has_spectrum:
        return f"The model is {first.entry.name}."
    if None not in forecasters:
        periodic = sum(bool(forecaster.lines()) for forecaster in forecasters.values())
        own = "Pooled the group's shape, and found further" if first.is_pooled else "Found"
        return f"{own} cycles in {periodic:,} of {len(forecasters):,} series."
    lines = first.lines()
    if not lines:
        return "Found no cycle that stands out from the noise."
    cycles_found = families(lines)
    named = "; ".join(_describe(family, first.timeline) for family in cycles_found[:CYCLES_NAMED])
    if len(cycles_found) > CYCLES_NAMED:
        # Side bands and tidal constituents are each their own family, but nobody would call them cycles.
        return f"Found {len(lines):,} lines, led by {named}."
    total = count_of(len(cycles_found), "cycle")
    total += f" in {len(lines):,} lines" if len(lines) > len(cycles_found) else ""
    return f"Found {total}: {named}."


def _unsteady(shape: Waveform, timeline: Timeline) -> str:
    name = period(shape.period, timeline)
    return f" The cycle of {name} {changed(shape.change, timeline)}." if shape.change else ""


def changed(change: PeriodChange, timeline: Timeline) -> str:
    """Return what a cycle did, as the rest of a sentence about it."""
    when = moment(timeline.stamps_at(change.time)[0], RESOLUTION * change.last, timeline)
    last = measured_period(change.last, change.last_error, timeline)
    if change.kind == "wandering":
        return f"wanders, most of all near {when}; its period is now {last}"
    if change.kind == "phase":
        side = "later" if change.delay > 0 else "earlier"
        return f"shifted near {when}, and now peaks {span(abs(change.delay), timeline)} {side}"
    return f"changed its period from {period(change.first, timeline)} to {last}, most of all near {when}"


def _describe(family: Sequence[Line], timeline: Timeline) -> str:
    line, (swing, crest) = family[0], swing_and_peak(family)
    label = next((one.label for one in family if math.isclose(one.period, one.fundamental)), "")
    text = period(line.fundamental, timeline) + (f" ({label})" if label else "")
    if 0 < line.period_error < 1e-4 * line.period and timeline.axis.days_per_unit and not timeline.dated:
        # Words would round away most of what is known of it.
        error = line.period_error * line.fundamental / line.period
        text = measured_period(line.fundamental, error, timeline)
    if line.rival_period:
        rival = period(line.rival_period * line.fundamental / line.period, timeline)
        return f"{text}, though {rival} fits nearly as well"
    when = peak(timeline.stamps_at(np.array([crest]))[0], line.fundamental, timeline)
    preposition = "at" if ":" in when or not timeline.dated else "in" if when in month_abbr[1:] else "on"
    return f"{text}, swing {number(swing, 3)}, peak {preposition} {when}"


def _two_units(total: int, large: str, small: str) -> str:
    whole, rest = divmod(total, 60)
    return f"{whole} {large}" + (f" {rest} {small}" if rest else "")
