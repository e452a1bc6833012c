"""Frequencies on a lattice, ω = Mθ: each tone is a sum of small multiples of a few base frequencies.

Only the bases θ are trained, so harmonics stay exact however far ahead they are evaluated.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Complexes, Floats, Ints
from periodfit.sine.linear.fourier import Waves, phasors
from periodfit.sine.linear.record import Record

Satellites = tuple[tuple[float, complex], ...]
"""(frequency offset, relative amplitude) of the pure waves that make up one modulated tone."""
PURE: Satellites = ((0.0, 1.0),)


class Tone(NamedTuple):
    """A harmonic of a base, offset by multiples of other bases if it is a side band or a combination."""

    base: str
    order: float = 1
    """A fraction stands only until the lattice is `tidied`."""
    offsets: tuple[tuple[str, float], ...] = ()

    @classmethod
    def of(cls, terms: dict[str, float]) -> Tone:
        first, *others = terms.items()
        return cls(*first, tuple(others))

    @property
    def terms(self) -> dict[str, float]:
        """The multiple of each base."""
        return {self.base: self.order, **dict(self.offsets)}

    @property
    def is_harmonic(self) -> bool:
        return not self.offsets


class Base(NamedTuple):
    frequency: float
    clock: str = "elapsed"
    free: bool = False
    """Whether the frequency is trained."""
    name: str = ""
    """As shown to users, for known clocks and tides."""
    satellites: Satellites = PURE
    error: float = 0.0
    """The standard error of a frequency that was measured, but is not trained."""


def cycle_base(record: Record, frequency: float, clock: str = "elapsed") -> Base:
    """A trained base, unless it is at the Nyquist limit, where a line has no phase to train it by."""
    if record.nyquist and record.nyquist - frequency < 0.2:
        return Base(record.nyquist, clock)
    return Base(frequency, clock, free=True)


@dataclass(frozen=True)
class Lattice:
    bases: dict[str, Base] = field(default_factory=dict)
    tones: tuple[Tone, ...] = ()

    def frequency(self, tone: Tone) -> float:
        total = self.bases[tone.base].frequency * tone.order
        for name, multiple in tone.offsets:
            total += self.bases[name].frequency * multiple
        return total

    def frequencies_of(self, tones: Iterable[Tone]) -> Floats:
        return np.fromiter(map(self.frequency, tones), float)

    def base(self, tone: Tone) -> Base:
        return self.bases[tone.base]

    @cached_property
    def frequencies(self) -> Floats:
        return self.frequencies_of(self.tones)

    @cached_property
    def free(self) -> list[str]:
        """The trained bases that some tone uses."""
        used = dict.fromkeys(
            name for tone in self.tones for name in (tone.terms if tone.offsets else [tone.base])
        )
        return [name for name in used if self.bases[name].free]

    @cached_property
    def multiples(self) -> Floats:
        """M, in ω = Mθ + fixed: tones by trained bases."""
        terms = [tone.terms for tone in self.tones] if self.free else []
        rows = [[tone.get(name, 0) for name in self.free] for tone in terms]
        return np.array(rows, dtype=float).reshape(len(self.tones), len(self.free))

    def moved(self, steps: Floats) -> Lattice:
        bases = dict(self.bases)
        for name, step in zip(self.free, steps, strict=True):
            bases[name] = bases[name]._replace(frequency=bases[name].frequency + float(step))
        return Lattice(bases, self.tones)

    def holding(self, tones: Iterable[Tone]) -> Lattice:
        return replace(self, tones=tuple(dict.fromkeys(tones)))

    def with_base(self, base: Base) -> tuple[Lattice, str]:
        name = next(name for n in count(len(self.bases)) if (name := f"cycle {n}") not in self.bases)
        return Lattice(self.bases | {name: base}, self.tones), name

    def with_cycles(self, record: Record, frequencies: Iterable[float], harmonics: int = 1) -> Lattice:
        """With a trained base for each frequency, and its first harmonics."""
        lattice = self
        for frequency in frequencies:
            lattice, name = lattice.with_base(cycle_base(record, frequency))
            orders = [k for k in range(1, harmonics + 1) if k == 1 or k * frequency <= record.ceiling]
            lattice = lattice.holding([*lattice.tones, *(Tone(name, k) for k in orders)])
        return lattice

    def with_harmonics(self, fundamental: float, orders: Iterable[int]) -> Lattice:
        lattice, name = self.with_base(Base(fundamental, free=True))
        return lattice.holding([*self.tones, *(Tone(name, order) for order in orders)])

    def substituted(self, name: str, target: Tone) -> Lattice:
        """Tie a base to a tone of other bases."""

        def rewritten(tone: Tone) -> Tone | None:
            terms: dict[str, float] = {}
            for base, multiple in tone.terms.items():
                for new, factor in (target.terms if base == name else {base: 1}).items():
                    terms[new] = terms.get(new, 0) + factor * multiple
            terms = {base: multiple for base, multiple in terms.items() if multiple}
            return Tone.of(terms) if terms else None

        return self.holding(filter(None, map(rewritten, self.tones)))

    def tidied(self) -> Lattice:
        """Make each trained base the fundamental of its tones: whole multiples with no common factor."""
        lattice = self
        for name, column in zip(self.free, self.multiples.T, strict=True):
            ratios = [Fraction(multiple).limit_denominator(12) for multiple in set(column)]
            unit = math.gcd(*(r.numerator for r in ratios)) / math.lcm(*(r.denominator for r in ratios))
            if unit != 1:
                base = self.bases[name]._replace(frequency=self.bases[name].frequency * unit)
                tones = [
                    Tone.of({b: round(k / unit) if b == name else k for b, k in tone.terms.items()})
                    for tone in lattice.tones
                ]
                lattice = Lattice(lattice.bases | {name: base}, tuple(tones))
        return lattice


class Pieces(NamedTuple):
    """The pure waves on one clock: the tone that owns each, its frequency and its relative amplitude."""

    owners: Ints
    frequencies: Floats
    factors: Complexes


def pieces(bases: Sequence[Base], frequencies: Floats) -> dict[str, Pieces]:
    """Spell tones, given by their first bases and their frequencies, as pure waves on each clock."""
    on_clock: dict[str, list[int]] = {}
    for index, base in enumerate(bases):
        on_clock.setdefault(base.clock, []).append(index)
    spelled = {}
    for clock, tones in on_clock.items():
        satellites = [bases[index].satellites for index in tones]
        if satellites.count(PURE) == len(tones):
            spelled[clock] = Pieces(np.array(tones), frequencies[tones], np.ones(len(tones), complex))
            continue
        owners = np.repeat(tones, list(map(len, satellites)))
        offsets, factors = zip(*chain.from_iterable(satellites), strict=True)
        spelled[clock] = Pieces(owners, frequencies[owners] + offsets, np.array(factors, complex))
    return spelled


class Basis:
    """The tones' columns of the regression, as an operator."""

    def __init__(self, record: Record, lattice: Lattice, tones: Sequence[Tone] | None = None) -> None:
        frequencies = lattice.frequencies if tones is None else lattice.frequencies_of(tones)
        spelled = pieces(
            [lattice.bases[t.base] for t in (lattice.tones if tones is None else tones)], frequencies
        )
        self.shape = len(record), len(frequencies)
        self._gain = record.gain if record.frame.gains else None
        self._parts = [(Waves(record.clock(k), part.frequencies), part) for k, part in spelled.items()]

    def mean_squares(self) -> Floats:
        """Of each tone's modulation, which its satellites raise or lower for years at a time."""
        result = np.ones(self.shape[1])
        for _, part in self._parts:
            if (np.diff(part.owners) == 0).any():
                times = np.linspace(-0.45, 0.45, 9)
                owners, starts = np.unique(part.owners, return_index=True)
                waves = part.factors * phasors(np.outer(times, part.frequencies))
                result[owners] = np.mean(np.abs(np.add.reduceat(waves, starts, axis=1)) ** 2, axis=0)
        return result

    def sums(self, values: Floats) -> Complexes:
        result = np.zeros(self.shape[1], complex)
        values = values if self._gain is None else values * self._gain
        for waves, part in self._parts:
            np.add.at(result, part.owners, waves.sums(values) * part.factors.conj())
        return result

    def synthesise(self, amplitudes: Complexes) -> Floats:
        series = [waves.synthesise(amplitudes[part.owners] * part.factors) for waves, part in self._parts]
        total = sum(series[1:], series[0]) if series else np.zeros(self.shape[0])
        return total if self._gain is None else total * self._gain

    def matrix(self) -> Floats:
        """One row for the real and one for the imaginary part of each amplitude."""
        result = np.empty((self.shape[1], 2, self.shape[0]))
        for waves, part in self._parts:
            owners, starts = np.unique(part.owners, return_index=True)
            columns = waves.matrix
            if len(owners) < len(part.owners):
                columns = np.add.reduceat(columns * part.factors, starts, axis=1)
            result[owners, 0], result[owners, 1] = columns.real.T, -columns.imag.T
        if self._gain is not None:
            result *= self._gain
        return result.reshape(-1, self.shape[0])
