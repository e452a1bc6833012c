"""Tidal constituents: frequencies, 18.6-year nodal modulation, and pairs too close for a short record.

A constituent is A · f · cos(V + u − g). V is a sum of multiples of six angles that grow evenly, f·e^{iu} is a
sum of a few slow satellites, and g is the Greenwich phase.
"""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.sine.linear.cycles import TIDE
from periodfit.sine.linear.fourier import TAU
from periodfit.sine.linear.lattice import Base, Satellites
from periodfit.sine.linear.record import Record

J2000 = 10957.5
"""In days since 1970."""
# The mean solar day, then the mean longitudes of the moon, sun, lunar perigee, lunar node and perihelion.
RATES = np.array([360.0, 13.17639648, 0.98564736, 0.11140353, -0.05295377, 0.00004707]) / 360
AT_J2000 = np.array([0.0, 218.3165, 280.4665, 83.3532, 125.0445, 282.94]) / 360

Argument = tuple[int, ...]
"""Multiples of the six angles above."""
Modulation = dict[Argument, float]
STEADY: Modulation = {(0, 0, 0, 0, 0, 0): 1.0}


def _nodal(terms: dict[int, float]) -> Modulation:
    return STEADY | {(0, 0, 0, 0, multiple, 0): size for multiple, size in terms.items()}


LIKE_M2, LIKE_O1 = _nodal({1: -0.0373}), _nodal({1: 0.1885})
LIKE_J1 = _nodal({-1: 0.198, 1: -0.029})
# These two have large neighbours that beat with them as the lunar perigee turns twice, every 4.4 years.
LIKE_L2 = LIKE_M2 | {(0, 0, 0, 2, 0, 0): -0.2505, (0, 0, 0, 2, -1, 0): -0.1102, (0, 0, 0, 2, -2, 0): -0.0156}
LIKE_NO1 = LIKE_J1 | {(0, 0, 0, -2, 0, 0): 0.36, (0, 0, 0, -2, 1, 0): 0.066}


class Constituent(NamedTuple):
    argument: Argument
    modulation: Modulation = STEADY
    lead: int = 0
    """The degrees that the equilibrium tide adds to the argument."""


def _wave(
    day: int, moon: int, sun: int, perigee: int = 0, like: Modulation = STEADY, lead: int = 0
) -> Constituent:
    return Constituent((day, moon, sun, perigee, 0, 0), like, lead)


MAIN = {
    "M2": _wave(2, -2, 2, 0, LIKE_M2),
    "S2": _wave(2, 0, 0),
    "K1": _wave(1, 0, 1, 0, _nodal({-1: 0.1356, 1: -0.0198}), lead=-90),
    "O1": _wave(1, -2, 1, 0, LIKE_O1, lead=90),
    "N2": _wave(2, -3, 2, 1, LIKE_M2),
    "K2": _wave(2, 0, 2, 0, _nodal({-1: 0.298, 1: -0.0128, -2: 0.0324})),
    "P1": _wave(1, 0, -1, lead=90),
    "Q1": _wave(1, -3, 1, 1, LIKE_O1, lead=90),
}
MINOR = {
    "MU2": _wave(2, -4, 4, 0, LIKE_M2),
    "L2": _wave(2, -1, 2, -1, LIKE_L2, lead=180),
    "NU2": _wave(2, -3, 4, -1, LIKE_M2),
    "2N2": _wave(2, -4, 2, 2, LIKE_M2),
    "T2": Constituent((2, 0, -1, 0, 0, 1)),
    "LDA2": _wave(2, -1, 0, 1, LIKE_M2, lead=180),
    "J1": _wave(1, 1, 1, -1, LIKE_J1, lead=-90),
    "NO1": _wave(1, -1, 1, 1, LIKE_NO1, lead=-90),
    "OO1": _wave(1, 2, 1, 0, _nodal({-1: 0.64, -2: 0.134}), lead=-90),
    "RHO1": _wave(1, -3, 3, -1, LIKE_O1, lead=90),
    "S1": _wave(1, 0, 0),
    "M3": _wave(3, -3, 3, 0, _nodal({1: -0.056})),
    "EPS2": _wave(2, -5, 4, 1, LIKE_M2),
    "SIG1": _wave(1, -4, 3, 0, LIKE_O1, lead=90),
    "2Q1": _wave(1, -4, 1, 2, LIKE_O1, lead=90),
    "ETA2": _wave(2, 1, 2, -1, _nodal({-1: 0.436, -2: 0.047})),
    "R2": Constituent((2, 0, 1, 0, 0, -1), lead=180),
    "H1": Constituent((2, -2, 1, 0, 0, 1), LIKE_M2, lead=180),
    "H2": Constituent((2, -2, 3, 0, 0, -1), LIKE_M2),
    "PI1": Constituent((1, 0, -2, 0, 0, 1), lead=90),
    "PHI1": _wave(1, 0, 3, lead=-90),
    "PSI1": Constituent((1, 0, 2, 0, 0, -1), lead=-90),
    "CHI1": _wave(1, -1, 3, -1, LIKE_J1, lead=-90),
    "THE1": _wave(1, 1, -1, 1, LIKE_J1, lead=-90),
    "S3": _wave(3, 0, 0),
}
LONG = {
    "MF": _wave(0, 2, 0, 0, _nodal({-1: 0.414, -2: 0.039})),
    "MM": _wave(0, 1, 0, -1, _nodal({1: -0.065, -1: -0.065})),
    "MSF": _wave(0, 2, -2),
}
CLOSE_PAIRS = {
    "K1": {"P1": -0.331},
    "S2": {"K2": 0.272, "T2": 0.059},
    "N2": {"NU2": 0.19},
    "M2": {"N2": 0.191},
    "O1": {"Q1": 0.191},
}
"""Each partner's share of the equilibrium tide, used where the record cannot separate the two."""
INFERRED, UNSEEN = 0.5, 0.02
"""A partner may be off by this share of itself. Any other neighbour has that of the constituent."""
LUNAR = ("M2", "O1")
"""The constituents that mark a record as a tide: nothing that follows the sun has them."""
RESOLVED = 0.75
"""Cycles per record between constituents that are fitted separately."""


def _times(first: Modulation, second: Modulation, sign: int = 1) -> Modulation:
    result: Modulation = {}
    for (a, x), (b, y) in product(first.items(), second.items()):
        key = tuple(i + sign * j for i, j in zip(a, b, strict=True))
        result[key] = result.get(key, 0.0) + x * y
    return {key: size for key, size in result.items() if abs(size) > 0.02}


def _compound(counts: dict[str, int]) -> tuple[str, Constituent]:
    """A shallow-water constituent and its name by the usual rule: 2·M2 + S2 is 2MS6."""
    argument = tuple(sum(k * MAIN[name].argument[i] for name, k in counts.items()) for i in range(6))
    modulation, lead = STEADY, sum(k * MAIN[name].lead for name, k in counts.items())
    for name, k in counts.items():
        for _ in range(abs(k)):
            modulation = _times(modulation, MAIN[name].modulation, 1 if k > 0 else -1)
    parts = sorted(counts.items(), key=lambda item: (item[1] < 0, -abs(item[1]) if item[1] > 0 else 0))
    letters = "".join(f"{abs(k) if abs(k) > 1 and len(parts) > 1 else ''}{name[0]}" for name, k in parts)
    return f"{letters}{argument[0]}", Constituent(argument, modulation, lead)


@cache
def catalogue() -> list[dict[str, Constituent]]:
    """Groups of constituents, the likeliest first. The compounds are grouped by order and by species."""
    groups: dict[tuple[int, int], dict[str, Constituent]] = {}
    seen = {wave.argument[:4] for group in (MAIN, MINOR, LONG) for wave in group.values()}
    names = {*MAIN, *MINOR, *LONG}
    others = ("S2", "N2", "K2", "K1", "O1", "P1")
    recipes: list[dict[str, int]] = [{}, *({name: k} for name in others for k in (1, -1))]
    recipes += [{"S2": k} for k in (2, -2, 3)]
    recipes += [{"N2": k} for k in (2, -2)]
    pairs = [(a, b) for a in others[:2] for b in others[1:5] if a != b]
    recipes += [{a: i, b: j} for a, b in pairs for i in (1, -1) for j in (1, -1)]
    recipes += [{"S2": i, "N2": j} for i in (2, -2) for j in (1, -1)]
    for recipe, lunar in sorted(product(recipes, range(-2, 7)), key=lambda pair: _order(*pair)):
        name, wave = _compound(({"M2": lunar} if lunar else {}) | recipe)
        if 1 <= wave.argument[0] <= 12 and wave.argument[:4] not in seen and name not in names:
            seen.add(wave.argument[:4])
            names.add(name)
            rarity = min(sum(map(abs, recipe.values())), 2) + (min([lunar, *recipe.values()]) < 0)
            groups.setdefault((max(rarity, 1), wave.argument[0] % 2), {})[name] = wave
    ordered = [groups[key] for key in sorted(groups)]
    return [MAIN, *ordered[:2], MINOR, LONG, *ordered[2:]]


@cache
def known() -> dict[str, Constituent]:
    return {name: wave for group in catalogue() for name, wave in group.items()}


def _order(recipe: dict[str, int], lunar: int) -> float:
    return 0.3 * abs(lunar) + (lunar < 0) + sum(map(abs, recipe.values()))


def frequency(wave: Constituent, days: float) -> float:
    return float(RATES @ wave.argument) * days


def base_of(name: str, record: Record) -> Base:
    wave = known()[name]
    return Base(frequency(wave, record.days or 0.0), name=TIDE, satellites=_satellites(name, wave, record))


def greenwich_phase(name: str, turns: float, record: Record) -> float | None:
    """The lag behind the equilibrium tide, of a constituent with this phase at the middle of the record."""
    wave = known()[name]
    return (
        (360 * float(_angles(record) @ wave.argument - turns) + wave.lead) % 360
        if record.axis.dated
        else None
    )


def unresolved(name: str, record: Record) -> float:
    """The relative error that a constituent has from the neighbours which the record cannot tell from it."""
    days, partners = record.days or 0.0, CLOSE_PAIRS.get(name, {})
    shares = [
        INFERRED * partners[other] if other in partners else UNSEEN
        for other, wave in (MAIN | MINOR).items()
        if other != name and abs(frequency(wave, days) - frequency(known()[name], days)) < RESOLVED
    ]
    return float(np.linalg.norm(shares) / np.sqrt(2))


def _angles(record: Record) -> Floats:
    """At the middle of the record, in turns."""
    return AT_J2000 + RATES * (record.axis.origin + record.frame.centre - J2000)


def tidal_bases(record: Record) -> list[dict[str, Base]]:
    """The catalogue, less what this record cannot tell from a likelier constituent."""
    days = record.days or 0.0
    taken = np.zeros(1)
    groups: list[dict[str, Base]] = []
    for group in catalogue():
        groups.append({})
        for name, wave in group.items():
            at = frequency(wave, days)
            if np.abs(taken - at).min() >= RESOLVED:
                taken = np.append(taken, at)
                groups[-1][name] = base_of(name, record)
    return groups


def _satellites(name: str, wave: Constituent, record: Record) -> Satellites:
    """Their phases follow from the date, so an undated record has none."""
    days = record.days or 0.0
    if not record.axis.dated:
        return ((0.0, 1.0),)
    modulation = dict(wave.modulation)
    for partner_name, share in CLOSE_PAIRS.get(name, {}).items():
        partner = (MAIN | MINOR)[partner_name]
        if abs(frequency(partner, days) - frequency(wave, days)) < RESOLVED:
            offset = tuple(a - b for a, b in zip(partner.argument, wave.argument, strict=True))
            modulation |= _times({offset: share}, partner.modulation)
    angles = _angles(record)
    return tuple(
        (float(RATES @ key) * days, complex(size * np.exp(1j * TAU * (angles @ key))))
        for key, size in modulation.items()
    )
