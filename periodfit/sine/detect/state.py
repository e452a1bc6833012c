"""What the search remembers, so that it cannot go in circles, and what a proposer returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from periodfit.sine.detect.families import Catalogue
from periodfit.sine.linear.lattice import Lattice, Tone

Tie = tuple[int, Tone]
"""A free cycle, by its rounded frequency, and the tone that it is tied to."""


@dataclass(frozen=True)
class State:
    """Frequencies are rounded to whole cycles per record, which is the width of a peak."""

    catalogue: Catalogue
    attempts: Counter[int] = field(default_factory=Counter)
    """How often a tone was switched on at each frequency."""
    trial_fits: tuple[tuple[float, int], ...] = ()
    """The frequency and the number of tones of each."""
    untied: frozenset[int] = frozenset()
    """In quarters of a cycle, since one slow peak can hold several ties to try."""
    refuted: frozenset[Tie] = frozenset()
    ties_singly: bool = False
    """Whether ties are made one at a time, since several together spoilt a fit."""
    tides_tried: bool = False

    def attempted(self, frequencies: Iterable[int]) -> State:
        return replace(self, attempts=self.attempts + Counter(frequencies))


class Proposal(NamedTuple):
    """The next lattice to fit, and the state from then on."""

    lattice: Lattice
    state: State
    ties: tuple[Tie, ...] = ()
    """Those that it makes, which the refit may refute."""
    afresh: bool = False
    """Whether to fit the noise anew, since red noise that has absorbed a cycle does not give it up."""
