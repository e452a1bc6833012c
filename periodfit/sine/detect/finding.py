"""One round's reading of a fit: the evidence on every tone and candidate, and which of them stand."""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count

import numpy as np

from periodfit.core.arrays import ROUNDING
from periodfit.sine.detect.aliases import Rival, best_rival
from periodfit.sine.detect.candidates import Peaks, is_sparse, with_best_shape
from periodfit.sine.detect.evidence import APART, MANY_MODES, Evidence, weigh
from periodfit.sine.detect.families import Catalogue
from periodfit.sine.detect.scan import Scan
from periodfit.sine.detect.selection import Verdict, judge, stands_alone, supported, unfounded
from periodfit.sine.linear.lattice import Lattice, Tone
from periodfit.sine.linear.record import FEWEST_REPEATS
from periodfit.sine.linear.regression import Fit

MOST_TONES = 700
TONES_PER_ROW = 0.45
"""A tone has two unknowns, so this leaves a tenth of the rows to measure the noise by."""


class Finding:
    """`magnitude` is the size of the values over their spread, which sets the rounding error."""

    def __init__(self, fit: Fit, catalogue: Catalogue, magnitude: float) -> None:
        self.fit, self.lattice, self.catalogue, self.magnitude = fit, fit.lattice, catalogue, magnitude
        self.record, self.scan, self.held = fit.system.record, Scan(fit), set(fit.lattice.tones)
        families = catalogue.families(self.lattice)
        self.evidence = self.weigh(self.lattice, [tone for family in families for tone in family.tones])
        self.verdicts: list[Verdict] = [
            judge(family, self.evidence, self.held, self.scan) for family in families
        ]

    def weigh(self, lattice: Lattice, candidates: Sequence[Tone]) -> dict[Tone, Evidence]:
        """On the fitted tones, and the candidates that are in range and clear of them."""
        at = lattice.frequencies_of(candidates)
        is_open = self.catalogue.searched(at) & (self.scan.distance(np.abs(at)) >= APART)
        return weigh(
            self.fit,
            self.scan,
            lattice,
            list(compress(candidates, is_open)),
            self.magnitude,
            self.catalogue.required,
        )

    @cached_property
    def peaks(self) -> Peaks:
        # A shape too sharp for its family's last harmonic leaves the higher ones, which are no new cycles.
        ends = [v.family.groups[-1] for v in self.verdicts if v.accepted and len(v.family.tones) > 48]
        sharp = [
            end[0] for end in ends if end[0].is_harmonic and 2 * len(self.held.intersection(end)) > len(end)
        ]
        return Peaks(self.scan, [self.lattice.base(tone).frequency for tone in sharp])

    @cached_property
    def fundamentals(self) -> dict[str, float]:
        """The frequency of each base that has a fitted harmonic."""
        return {t.base: self.lattice.base(t).frequency for t in self.lattice.tones if t.is_harmonic}

    @cached_property
    def names(self) -> dict[str, str]:
        """What users know each base's cycle by: its clock, or its rank among the free ones."""
        names: dict[str, str] = {}
        kept, free = set(self.kept), count(1)
        for index in np.argsort(-np.abs(self.fit.amplitudes), kind="stable").tolist():
            if (tone := self.lattice.tones[index]) in kept and tone.base not in names:
                names[tone.base] = self.lattice.base(tone).name or f"cycle_{next(free)}"
        return names

    @property
    def room(self) -> int:
        """For more tones."""
        return max(min(MOST_TONES, int(TONES_PER_ROW * len(self.record))) - len(self.held), 0)

    @cached_property
    def exhausted(self) -> bool:
        """Whether the residual is nothing but rounding error."""
        return bool(self.fit.residual.std() < ROUNDING * self.magnitude)

    @cached_property
    def kept(self) -> list[Tone]:
        """The fitted tones that their family supports, that stand alone, or that the user asked for."""
        evidence, required = self.evidence, self.catalogue.required
        accepted = [verdict for verdict in self.verdicts if verdict.accepted]
        wanted = {tone for verdict in accepted for tone in supported(verdict, evidence, self.held)}
        for verdict in accepted:
            if verdict.family.trained and not verdict.family.proof:
                wanted -= unfounded(verdict, evidence, self.held, self.scan)
        # A trained frequency may have slid out of the range that it was sought in.
        tones = list(compress(self.lattice.tones, self.catalogue.searched(self.lattice.frequencies)))
        standing = [tone for tone in tones if tone in wanted or self._stands_alone(tone)]
        standing.sort(key=lambda tone: -evidence[tone].power)
        kept = {*self.spaced(standing, self._least_gap, required), *required}
        return [tone for tone in self.lattice.tones if tone in kept]

    @property
    def _least_gap(self) -> float:
        """Fitted tones may stay closer than new ones may start."""
        return APART * (0.25 if len(self.lattice.free) >= MANY_MODES else 0.6)

    def _stands_alone(self, tone: Tone) -> bool:
        unrepeated = tone.order > 1 and self.lattice.base(tone).frequency < FEWEST_REPEATS
        return not unrepeated and stands_alone(self.record, self.evidence[tone])

    @cached_property
    def rivals(self) -> dict[str, Rival]:
        """The best alias of each leading cycle, in sparse data."""
        names = self.lattice.free[:3] if is_sparse(self.record) and not self.exhausted else []
        return {name: rival for name in names if (rival := best_rival(self.fit, name))}

    @cached_property
    def with_shape(self) -> Lattice | None:
        """In sparse data, with the best whole shape that the residual holds."""
        if not is_sparse(self.record):
            return None
        values = self.fit.values - self.fit.system.basis.synthesise(self.fit.amplitudes)
        return with_best_shape(self.record, self.lattice, values, self.fit.system.noise.errors)

    def spaced(self, tones: Iterable[Tone], gap: float, fixed: Iterable[Tone] = ()) -> list[Tone]:
        """The tones that keep their distance from the fixed ones and from earlier ones."""
        taken, kept = sorted([-np.inf, np.inf, *(self.evidence[tone].frequency for tone in fixed)]), []
        for tone in tones:
            at = self.evidence[tone].frequency
            place = bisect(taken, at)
            if min(at - taken[place - 1], taken[place] - at) >= gap:
                insort(taken, at)
                kept.append(tone)
        return kept
