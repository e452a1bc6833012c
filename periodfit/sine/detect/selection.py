"""Which tones of a family the evidence supports: Fisher's combined test, on groups of 1, 1, 2, 4, … tones.

The sum of their −log p is gamma distributed, or F distributed where they share one estimate of the noise. A
Bonferroni factor pays for the frequencies searched and the group sizes tried. The cost is O(tones).
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from periodfit.sine.detect.evidence import Evidence
from periodfit.sine.detect.families import FREE_ALARM, Family, subharmonics
from periodfit.sine.detect.scan import Scan
from periodfit.sine.linear.lattice import Tone
from periodfit.sine.linear.record import FEWEST_REPEATS, Record

GROUP_ALARM = 0.03
"""The chance that noise passes as the next group of tones of an accepted family."""


def log_tail(total: float, count: int, spare: float) -> float:
    """log P that `count` values of −log p sum to `total`, with the noise known from `spare` frequencies."""
    if count == 1 or total <= count:
        return -total if count == 1 else 0.0
    shared = spare * count / (count - 1)
    ratio, lead = total / (total + shared), -shared * math.log1p(total / shared)
    term = series = 1.0
    for step in range(1, count):
        term *= (shared + step - 1) / step * ratio
        series += term
        if series > 1e200:
            term, series, lead = term / series, 1.0, lead + math.log(series)
    return math.log(series) + lead


def log_alone(record: Record, evidence: Evidence) -> float:
    """log of the chance that a blind search of noise finds a line this strong."""
    trials = record.search_trials(evidence.frequency) * math.sqrt(1 + evidence.neg_log_p)
    return math.log(trials) - evidence.neg_log_p


@dataclass(frozen=True)
class Verdict:
    family: Family
    log_alarm: float
    """Of the family as a whole."""
    groups: list[list[Tone]]
    """The groups of tones that stand if the family does."""

    @property
    def accepted(self) -> bool:
        return self.log_alarm < math.log(self.family.alarm)


def judge(family: Family, evidence: Mapping[Tone, Evidence], held: Collection[Tone], scan: Scan) -> Verdict:
    """Test the first 1, 2, 4, … tones together for the family, then go on while the next groups hold up."""
    groups = [[tone for tone in group if tone in evidence] for group in family.groups]
    depths = [depth for depth, group in enumerate(groups) if group]
    groups = [group for group in groups if group]
    totals = [_total([evidence[tone] for tone in group], family) for group in groups]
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
        trials = family.trials * (2**depth * math.sqrt(1 + sums[index + 1]) if family.trained else 1)
        alarms.append(family_tail(index + 1) + math.log(trials / share))
    reached = 0
    for last in range(1, len(groups) + 1):
        # Tones that are in already stay on less, so that the search settles.
        bar = math.log(GROUP_ALARM * (2 if any(tone in held for tone in groups[last - 1]) else 1))
        if min(tail(reached, last), tail(last - 1, last)) < bar - 3 * math.log(last - reached):
            reached = last
    if family.proof:
        return Verdict(family, min(*alarms, family.proof), groups)
    return Verdict(family, min(alarms), groups[: reached or int(np.argmin(alarms))])


def _total(group: list[Evidence], family: Family) -> float:
    neg_log_ps = sorted(tone.neg_log_p for tone in group)
    if len(group) < 4:
        return sum(neg_log_ps)
    # Where tones crowd, fitting the tallest of them lowers the noise that is measured between them.
    frequencies = [tone.frequency for tone in group]
    crowding = 1 + min(0.5, (len(group) - 1) / (max(frequencies) - min(frequencies) + 1e-9))
    # One strong line must not carry a crowd: so close a family meets any line by chance.
    lone = max(neg_log_ps[-1] - neg_log_ps[-2] - 3, 0) if family.alarm < np.inf else 0
    return (sum(neg_log_ps) - lone) / crowding


def unfounded(
    verdict: Verdict, evidence: Mapping[Tone, Evidence], held: Collection[Tone], scan: Scan
) -> set[Tone]:
    """The tones that make a cycle's period longer than its strongest tone needs, if they fail together."""
    tones = [tone for tone in verdict.family.tones if tone in evidence]
    strongest = max((tone for tone in tones if tone in held), key=lambda t: evidence[t].snr, default=None)
    for parts in (2, 3, 5):
        if strongest and strongest.order % parts == 0:
            between = subharmonics(strongest.base, parts, unit=1)
            if not judge(between, evidence, held, scan).accepted:
                return {tone for tone in tones if tone.order % parts}
    return set()


def supported(verdict: Verdict, evidence: Mapping[Tone, Evidence], held: Collection[Tone]) -> list[Tone]:
    """The tones worth a column of the regression."""
    return [
        tone
        for group in verdict.groups
        for tone in group
        if evidence[tone].snr > (0.6 if tone in held else 1.2)
    ]


def stands_alone(record: Record, evidence: Evidence) -> bool:
    return log_alone(record, evidence) < math.log(FREE_ALARM)
