"""Which rungs of a ladder the evidence supports."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from periodfit.sine.detect.evidence import Evidence
from periodfit.sine.detect.families import FREE_ALARM, Ladder, subharmonics
from periodfit.sine.detect.scan import Scan
from periodfit.sine.linear.lattice import Tone
from periodfit.sine.linear.record import FEWEST_REPEATS, Record

RUNG_ALARM = 0.03
"""The chance that noise passes as the next group of rungs of an accepted family."""


def log_tail(total: float, count: int, spare: float) -> float:
    """log P of `count` surprises summing to `total`, when they share `spare` frequencies' worth of noise."""
    if count == 1 or total <= count:
        return -total if count == 1 else 0.0
    shared = spare * count / (count - 1)
    steps = np.arange(1, count)
    terms = np.cumsum(np.log((shared + steps - 1) / steps * (total / (total + shared))))
    top = max(float(terms.max()), 0.0)
    return top + math.log(math.exp(-top) + np.exp(terms - top).sum()) - shared * math.log1p(total / shared)


def log_alone(record: Record, evidence: Evidence) -> float:
    """log of the chance that a blind search of noise finds a line this strong."""
    trials = record.search_trials(evidence.frequency) * math.sqrt(1 + evidence.surprise)
    return math.log(trials) - evidence.surprise


@dataclass(frozen=True)
class Verdict:
    ladder: Ladder
    log_alarm: float
    """Of the family as a whole."""
    groups: list[list[Tone]]
    """The groups of rungs that stand if the family does."""

    @property
    def accepted(self) -> bool:
        return self.log_alarm < math.log(self.ladder.alarm)


def judge(ladder: Ladder, evidence: Mapping[Tone, Evidence], held: Collection[Tone], scan: Scan) -> Verdict:
    """Test the first 1, 2, 4, … rungs together for the family, then climb while the next groups hold up."""
    groups = [[tone for tone in group if tone in evidence] for group in ladder.groups]
    depths = [depth for depth, group in enumerate(groups) if group]
    groups = [group for group in groups if group]
    totals = [_total([evidence[tone] for tone in group], ladder) for group in groups]
    sums, sizes = np.cumsum([0.0, *totals]).tolist(), np.cumsum([0, *map(len, groups)]).tolist()

    def tail(first: int, last: int) -> float:
        return log_tail(sums[last] - sums[first], sizes[last] - sizes[first], scan.spare)

    def family_tail(last: int) -> float:
        count = sizes[last] if sizes[last] < 4 else round(sizes[last] / scan.burstiness)
        return log_tail(sums[last] * count / sizes[last], count, scan.spare)

    alarms = [0.0]
    first = evidence[groups[0][0]].frequency if groups else 0.0
    for index, depth in enumerate(depths if first >= FEWEST_REPEATS else depths[:1]):
        share = 0.4 / (depth * (depth + 1)) if depth else 0.6
        trials = ladder.trials * (2**depth * math.sqrt(1 + sums[index + 1]) if ladder.trained else 1)
        alarms.append(family_tail(index + 1) + math.log(trials / share))
    reached = 0
    for last in range(1, len(groups) + 1):
        # Rungs that are in already stay on less, so that the search settles.
        bar = math.log(RUNG_ALARM * (2 if any(tone in held for tone in groups[last - 1]) else 1))
        if min(tail(reached, last), tail(last - 1, last)) < bar - 3 * math.log(last - reached):
            reached = last
    return Verdict(ladder, min(alarms), groups[: reached or int(np.argmin(alarms))])


def _total(group: list[Evidence], ladder: Ladder) -> float:
    surprises = sorted(rung.surprise for rung in group)
    if len(group) < 4:
        return sum(surprises)
    # Where rungs crowd, fitting the tallest of them lowers the noise that is measured between them.
    frequencies = [rung.frequency for rung in group]
    crowding = 1 + min(0.5, (len(group) - 1) / (max(frequencies) - min(frequencies) + 1e-9))
    # One strong line must not carry a crowd: so close a ladder meets any line by chance.
    lone = max(surprises[-1] - surprises[-2] - 3, 0) if ladder.alarm < np.inf else 0
    return (sum(surprises) - lone) / crowding


def unfounded(
    verdict: Verdict, evidence: Mapping[Tone, Evidence], held: Collection[Tone], scan: Scan
) -> set[Tone]:
    """The rungs that make a cycle's period longer than its strongest tone needs, if they fail together."""
    rungs = [tone for tone in verdict.ladder.tones if tone in evidence]
    strongest = max((tone for tone in rungs if tone in held), key=lambda t: evidence[t].snr, default=None)
    for parts in (2, 3, 5):
        if strongest and strongest[0][1] % parts == 0:
            between = subharmonics(strongest[0][0], parts, unit=1)
            if not judge(between, evidence, held, scan).accepted:
                return {tone for tone in rungs if tone[0][1] % parts}
    return set()


def supported(verdict: Verdict, evidence: Mapping[Tone, Evidence], held: Collection[Tone]) -> list[Tone]:
    """The rungs worth a column of the regression."""
    return [
        tone
        for group in verdict.groups
        for tone in group
        if evidence[tone].snr > (0.6 if tone in held else 1.2)
    ]


def stands_alone(record: Record, evidence: Evidence) -> bool:
    return log_alone(record, evidence) < math.log(FREE_ALARM)
