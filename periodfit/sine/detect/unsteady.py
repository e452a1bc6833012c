"""Cycles whose period or phase changed during the record, and rhythms that only run near the day.

Nyblom's test, which costs O(n), picks the cycles that are worth following with the local fit. One that
changed gets a clock of its own, on which it is steady, and which ends at the pace of the record's:

    own time(t) = turns(t) · period at the end

The search then goes on with that clock, in place of the lines that only traced the change.
"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from periodfit.core.arrays import TINY, Mask
from periodfit.core.lines import PeriodChange
from periodfit.core.observations import Observations, Times
from periodfit.core.protocol import Progress
from periodfit.rhythm.following import Rhythm, follow
from periodfit.sine.detect.discovery import Discovery
from periodfit.sine.detect.finding import Finding
from periodfit.sine.detect.search import Outcome, search
from periodfit.sine.detect.tying import DAILY_WOBBLE
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import Base, Tone

LEADING = 3
"""The cycles that are tested, the largest first."""
MAY_CHANGE = ("", "daily")
"""Free cycles, and the day, which may be a body's. The other clocks are the calendar's, or the moon's."""
CLEARLY = 2.5
"""The standard errors by which a followed cycle must be off the day, or off its fitted frequency."""
FEWEST_CYCLES, FEWEST_ROWS_PER_CYCLE = 4, 2.5
NYBLOM_FIXED, NYBLOM_TRAINED = 0.46, 0.15
"""The 5 % points of the statistic, for a fixed frequency and for one that was fitted."""
BESIDE = 0.3
"""The share of the main tone's frequency within which other lines may only trace its changes."""
FREE_RUNNING = 0.003
"""The least share by which a rhythm is off the day. Sunrise moves by up to 0.2 %, or 3 minutes a day."""


def followed(discovery: Discovery, progress: Progress) -> tuple[Discovery, dict[str, PeriodChange]]:
    """Return it with its leading cycles followed, and the change of each base that was not steady."""
    changes = {}
    for name in list(discovery.finding.names)[:LEADING]:
        if not _is_restless(discovery.finding, name) or not (rhythm := _rhythm(discovery, name)):
            continue
        old, change = discovery.finding.lattice.bases[name], rhythm.change
        base = _at_the_end(discovery.finding, old, rhythm)
        has_moved = abs(base.frequency - old.frequency) > CLEARLY * base.error
        goes_on = change.kind != "wandering" if change else has_moved
        if goes_on and Tone(name) not in discovery.finding.catalogue.required:
            outcome, name = _searched_with(discovery, name, base, rhythm, progress)
            if _cost(outcome.finding) + (rhythm.cost / 2 if change else 0) > _cost(discovery.finding):
                continue
            problem = replace(discovery.problem, record=outcome.finding.record)
            discovery = replace(discovery, problem=problem, outcome=outcome)
        if change:
            changes[name] = replace(
                change, last=1 / base.frequency, last_error=base.error / base.frequency**2
            )
    return discovery, changes


def _harmonics(finding: Finding, name: str) -> tuple[Mask, int]:
    """Return which of the fitted tones are a base's, and the place of the largest."""
    own = np.array([tone.base == name and tone.is_harmonic for tone in finding.lattice.tones])
    return own, int(np.argmax(np.abs(finding.fit.amplitudes) * own))


def _is_restless(finding: Finding, name: str) -> bool:
    """Return the verdict of Nyblom's test on the running sums of the score of a cycle's phase.

    A line beside a larger one is not tested, since it takes up whatever that one does.
    """
    if name not in finding.fundamentals:
        return False
    fit, base, frequencies = finding.fit, finding.lattice.bases[name], finding.lattice.frequencies
    is_sampled = FEWEST_CYCLES <= base.frequency <= len(finding.record) / FEWEST_ROWS_PER_CYCLE
    if base.name not in MAY_CHANGE or not is_sampled or finding.exhausted:
        return False
    largest, sizes = _harmonics(finding, name)[1], np.abs(fit.amplitudes)
    if sizes[np.abs(frequencies / frequencies[largest] - 1) < BESIDE].max() > sizes[largest]:
        return False
    is_largest = np.arange(len(frequencies)) == largest
    slope = fit.system.basis.synthesise(TAU * 1j * is_largest * fit.amplitudes)
    sums, information = np.cumsum(slope * fit.weighted), slope @ fit.system.noise.solve(slope) + TINY
    statistic = np.mean(sums**2) / information / finding.scan.continuum(frequencies[is_largest])[0][0]
    if base.free:
        return bool(statistic > NYBLOM_TRAINED)
    # An even drift of the phase takes the sums to an eighth of its turns.
    return bool(statistic > NYBLOM_FIXED and 8 * np.abs(sums).max() / information > CLEARLY * DAILY_WOBBLE)


def _tracers(finding: Finding, name: str) -> Mask:
    """Return the lines beside a cycle's harmonics that may only trace how it changes."""
    lattice, (own, largest) = finding.lattice, _harmonics(finding, name)
    ratios = lattice.frequencies / lattice.frequencies[largest]
    is_loose = lattice.multiples.any(axis=1) | [tone == Tone("daily") for tone in lattice.tones]
    return ~own & is_loose & (np.abs(ratios - np.rint(ratios).clip(1)) < BESIDE)


def _rhythm(discovery: Discovery, name: str) -> Rhythm | None:
    """Follow a cycle in the data's own unit, without the other cycles."""
    finding, scale, errors = discovery.finding, discovery.scale, discovery.problem.errors
    fit, base, (own, largest) = finding.fit, finding.lattice.bases[name], _harmonics(finding, name)
    others = fit.cycles - fit.system.basis.synthesise(fit.amplitudes * (own | _tracers(finding, name)))
    t, values = finding.record.clock(base.clock).t, scale.outward(discovery.values - others) / scale.unit
    errors = scale.gain * (np.ones(len(t)) if errors is None else errors)
    rows = Observations(finding.record.axis, Times(t), values, errors)[np.argsort(t, kind="stable")]
    return follow(rows, 1 / base.frequency, round(finding.lattice.tones[largest].order))


def _at_the_end(finding: Finding, base: Base, rhythm: Rhythm) -> Base:
    """Return the base with the period at the end, which is the day's unless it is clearly off that."""
    frequency, day, (lead, miss) = float(1 / rhythm.last_period), finding.record.days, rhythm.foresight
    error = math.hypot(rhythm.last_error * frequency**2, miss / lead)
    slack = max(CLEARLY * max(error, DAILY_WOBBLE), FREE_RUNNING * frequency if base.name else 0)
    is_the_day = day and abs(frequency - day) < slack
    return finding.catalogue.bases["daily"] if is_the_day else Base(frequency, base.clock, error=error)


def _searched_with(
    discovery: Discovery, name: str, base: Base, rhythm: Rhythm, progress: Progress
) -> tuple[Outcome, str]:
    """Return the outcome of the search with this base in place of another, and its name there."""
    finding, problem = discovery.finding, discovery.problem
    if not rhythm.is_steady:
        base = base._replace(clock=f"{finding.lattice.bases[name].clock} {name}")
        leads = (rhythm.turns - rhythm.turns[-1]) / base.frequency - (rhythm.time - rhythm.time[-1])
        problem = replace(
            problem, record=finding.record.with_clock(base.clock, np.array([rhythm.time, leads]))
        )
    lattice = finding.lattice.holding(compress(finding.lattice.tones, ~_tracers(finding, name)))
    if base.name:
        lattice, new = replace(lattice, bases=lattice.bases | {base.name: base}), base.name
    else:
        lattice, new = lattice.with_base(base)
    return search(problem, discovery.outcome.state, progress, lattice.substituted(name, Tone(new))), new


def _cost(finding: Finding) -> float:
    """Return minus the log likelihood, with the Occam factors of the amplitudes and trained frequencies."""
    fit, lattice = finding.fit, finding.lattice
    logs = np.log1p([finding.evidence[tone].snr for tone in lattice.tones])
    frequencies = np.array([lattice.bases[name].frequency for name in lattice.free])
    trials = np.log(finding.record.search_trials(frequencies)).sum()
    return fit.system.noise.cost_and_scale(fit.residual)[0] + float(logs.sum() + trials)
