"""What a model found beside cycles, as sentences."""

from __future__ import annotations

from periodfit.core.findings import Change, Findings
from periodfit.core.observations import DAYS_PER_YEAR
from periodfit.forecast.spacing import elapsed_at
from periodfit.output.text import number
from periodfit.reading.series import count_of
from periodfit.timeline.timeline import Timeline

CHANGES_NAMED = 3
RATES = {
    "year": DAYS_PER_YEAR,
    "week": 7.0,
    "day": 1.0,
    "hour": 1 / 24,
    "minute": 1 / 1440,
    "second": 1 / 86400,
}


def beside_cycles(findings: Findings, timeline: Timeline) -> str:
    changes = findings.changes[-CHANGES_NAMED:]
    sentences = [_trend(findings.slope, timeline)] if findings.slope else []
    if len(findings.changes) > len(changes):
        sentences.append(f"Of {len(findings.changes):,} changes, the last {len(changes)} follow.")
    shifts = [change for change in changes if change.kind == "shift"]
    for change in changes:
        doubt = "; it may well come back" if findings.may_end and shifts and change is shifts[-1] else ""
        sentences.append(f"{_change(change, timeline)}{doubt}.")
    if findings.set_aside:
        sentences.append(f"Set aside {count_of(findings.set_aside, 'row')} as outlying or filled in.")
    if not findings.converged:
        sentences.append("The search stopped at its limit of rounds, so weaker cycles may be missing.")
    return " ".join(sentences)


def _trend(slope: float, timeline: Timeline) -> str:
    """Per the longest calendar unit that the record holds."""
    unit, length = f"unit of {timeline.reading.time_name!r}", 1.0
    if days_per_unit := timeline.axis.days_per_unit:
        span = elapsed_at(timeline, timeline.last) * days_per_unit
        unit = next((name for name, days in RATES.items() if days <= span), "second")
        length = RATES[unit] / days_per_unit
    return f"The trend {'rises' if slope > 0 else 'falls'} by {number(abs(slope) * length, 3)} per {unit}."


def _change(change: Change, timeline: Timeline) -> str:
    start, size = _when(change.start, timeline), number(abs(change.size), 3)
    preposition = "on" if len(start) == 10 and timeline.dated else "at"
    if change.kind == "pattern":
        return f"The main cycle changed its shape around {start}, by up to {size}"
    if change.kind == "shift":
        return f"The level {'rose' if change.size > 0 else 'fell'} by {size} {preposition} {start}"
    side, end = "higher" if change.size > 0 else "lower", _when(change.end or change.start, timeline)
    return f"Left out an episode from {start} to {end}, when the level was {size} {side}"


def _when(elapsed: float, timeline: Timeline) -> str:
    """With no more digits than the rows have."""
    stamp = timeline.stamps_at(elapsed)[0]
    if not timeline.dated:
        return f"{stamp:.10g}"
    if timeline.precision == "D":
        return f"{stamp:%Y-%m-%d}"
    return f"{stamp:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
