"""The candidates on the lattice: harmonic families, each with its tones in the order they are tested."""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from periodfit.core.arrays import Floats
from periodfit.core.observations import DAYS_PER_MONTH, DAYS_PER_YEAR
from periodfit.sine.detect import tides
from periodfit.sine.detect.spikes import Recurrence
from periodfit.sine.linear.fourier import Waves
from periodfit.sine.linear.lattice import Base, Lattice, Tone
from periodfit.sine.linear.record import FEWEST_CYCLES, FEWEST_REPEATS, Record

CLOCKS = {
    "daily": (1.0, 144),
    "weekly": (7.0, 336),
    "monthly": (DAYS_PER_MONTH, 15),
    "yearly": (DAYS_PER_YEAR, 182),
}
"""Each known clock's period in days, and its most harmonics."""
SAMPLING = "sampling"
"""The base at a grid's own rate. Tones that use it are artefacts of the grid, and are not reported."""
MOST_HARMONICS = 128
FEWEST_KNOWN_CYCLES = 1.45
FEWEST_MONTHS = 2.9
"""Few series follow the day of the month, and in a shorter record its harmonics lie near any slow cycle."""

KNOWN_ALARM = 0.009
FREE_ALARM = 0.004
"""The chance that noise alone passes as a lone known clock, and as a cycle at any other frequency."""
SIDE_ALARM = 0.001
"""The same for side bands, combination tones and subharmonics, which need a parent first."""


@dataclass(frozen=True)
class Family:
    groups: tuple[tuple[Tone, ...], ...]
    alarm: float
    """The false-alarm chance below which the family is accepted; infinite if it needs no evidence."""
    trials: float = 1.0
    """How many such families were looked at."""
    trained: bool = False
    """Whether the frequency was searched for, so that high harmonics had more chances to line up."""
    proof: float = 0.0
    """The log false-alarm chance of its period, from the times of spikes."""

    @cached_property
    def tones(self) -> list[Tone]:
        return [tone for group in self.groups for tone in group]


def _octaves(tones: list[tuple[int, Tone]]) -> tuple[tuple[Tone, ...], ...]:
    """Group tones as 1, 2, 3–4, 5–8 and so on."""
    groups: dict[int, list[Tone]] = {}
    for rank, tone in tones:
        groups.setdefault((rank - 1).bit_length(), []).append(tone)
    return tuple(map(tuple, groups.values()))


class Catalogue:
    """The fixed bases of a record, and the families that any lattice on it may draw on."""

    def __init__(self, record: Record, values: Floats, spikes: Recurrence | None = None) -> None:
        self.record, self._spikes = record, spikes
        self.bases: dict[str, Base] = {}
        self.required: list[Tone] = []
        self._tidal: Family | None = None
        if record.days:
            self._add_clocks(record.days, values)
        for index, frequency in enumerate(record.given):
            if name := _constituent(record, frequency):
                self.bases[name] = tides.base_of(name, record)
                self.required.append(Tone(name))
                continue
            same = (name for name, base in self.bases.items() if abs(base.frequency / frequency - 1) < 1e-3)
            name = next(same, f"given {index}")
            self.bases[name] = self.bases.get(name, Base(frequency))
            self.required.append(Tone(name))
        self._harmonics = {name: self._harmonics_of(name, base) for name, base in self.bases.items()}
        if step := record.clock().step:
            self.bases[SAMPLING] = Base(1 / step)

    def _add_clocks(self, days: float, values: Floats) -> None:
        record = self.record
        for name, (period, _) in CLOCKS.items():
            if name != "monthly" or (record.has_clock("months") and days / period >= FEWEST_MONTHS):
                clock = "months" if name == "monthly" else "elapsed"
                self.bases[name] = Base(days / period, clock, name=name)
        if record.has_clock("wall") and self._keeps_wall_time(days, values):
            for name in ("daily", "weekly"):
                self.bases[name] = self.bases[name]._replace(clock="wall")

    def _keeps_wall_time(self, days: float, values: Floats) -> bool:
        """People do and nature does not: ask on which clock the day's harmonics are sharper."""
        harmonics = np.arange(1, 9)
        wall, elapsed = (
            np.abs(Waves(self.record.clock(clock), days * harmonics).sums(values - values.mean())) ** 2
            @ harmonics
            for clock in ("wall", "elapsed")
        )
        return bool(wall >= elapsed * (1 - 1e-9))

    def searched(self, frequencies: Floats) -> np.ndarray:
        return (frequencies >= max(self.record.lowest, FEWEST_CYCLES)) & (
            frequencies <= self.record.ceiling + 0.01
        )

    def _harmonics_of(self, name: str, base: Base) -> tuple[tuple[Tone, ...], ...]:
        required = Tone(name) in self.required
        if base.name == tides.TIDE:
            return ((Tone(name),),)
        if base.frequency < (FEWEST_CYCLES if base.free else FEWEST_KNOWN_CYCLES):
            return ((Tone(name),),) if required else ()
        most = CLOCKS[name][1] if name in CLOCKS else MOST_HARMONICS
        most = min(most, int((self.record.ceiling + 0.01) / base.frequency), max(len(self.record) // 4, 6))
        orders = [k for k in range(1, max(most, required) + 1) if name != "weekly" or k % 7]
        return _octaves([(k, Tone(name, k)) for k in orders])

    def with_tides(self, tidal: bool) -> Catalogue:
        """Whether the day's lines are tidal constituents, rather than harmonics and side bands of the day."""
        groups = [group for group in tides.tidal_bases(self.record) if group] if tidal else []
        changed = copy(self)
        changed.bases = self.bases | {name: base for group in groups for name, base in group.items()}
        changed._tidal = Family(tuple(tuple(map(Tone, group)) for group in groups), np.inf) if tidal else None
        return changed

    @property
    def tidal(self) -> bool:
        return self._tidal is not None

    def start(self) -> Lattice:
        lattice = Lattice(dict(self.bases), tuple(dict.fromkeys(self.required)))
        if self._spikes and not any(self._proof(base) for base in self.bases.values()):
            return lattice.with_cycles(
                self.record, [self._spikes.frequency], min(MOST_HARMONICS, len(self.record) // 8)
            )
        return lattice

    def _proof(self, base: Base) -> float:
        spikes = self._spikes
        return spikes.log_alarm if spikes and abs(base.frequency - spikes.frequency) < 0.1 else 0.0

    def families(self, lattice: Lattice) -> list[Family]:
        """In order of precedence, for when two candidates are too close to tell apart."""
        required = [tone.base for tone in self.required]
        clocks = [name for name in (["yearly"] if self.tidal else CLOCKS) if self._harmonics.get(name)]
        found = [Family(self._harmonics[name], np.inf) for name in required]
        found += [self._tidal] if self._tidal else []
        found += [
            Family(self._harmonics[name], KNOWN_ALARM, len(clocks) ** 2, proof=self._proof(self.bases[name]))
            for name in clocks
            if name not in required
        ]
        held = dict.fromkeys(tone.base for tone in lattice.tones if tone.is_harmonic)
        cycles = [name for name in held if name.startswith("cycle")]
        found += [self.of_cycle(lattice, name) for name in cycles]
        if not self.tidal and self._harmonics.get("yearly"):
            found += [_side_bands(lattice, name) for name in ("daily", "weekly") if name in held]
        leading = [name for name in cycles if lattice.bases[name].free][:3]
        for name, parts in product(leading, (2, 3)):
            if lattice.bases[name].frequency / parts >= FEWEST_REPEATS:
                found.append(subharmonics(name, parts, 1 / parts))
        if SAMPLING in self.bases:
            found += filter(
                None, (_folded(lattice, name) for name in held if name not in ("monthly", SAMPLING))
            )
        return found + [_combinations(lattice, *pair) for pair in combinations(leading, 2)]

    def of_cycle(self, lattice: Lattice, name: str) -> Family:
        base = lattice.bases[name]
        return Family(
            self._harmonics_of(name, base),
            FREE_ALARM,
            float(self.record.search_trials(base.frequency)),
            True,
            self._proof(base),
        )


def _constituent(record: Record, frequency: float) -> str | None:
    """The one that a stated frequency is. The day's harmonics count only beside one that is not."""
    if not record.days:
        return None
    names = {round(tides.frequency(wave, 1), 7): name for name, wave in tides.known().items()}
    per_day = [round(given / record.days, 7) for given in record.given]
    tidal = any(given in names and given % 1 for given in per_day)
    return names.get(round(frequency / record.days, 7)) if tidal else None


def _side_bands(lattice: Lattice, name: str) -> Family:
    """A daily or weekly shape that changes with the season: k·day ± j·year."""
    orders = sorted(tone.order for tone in lattice.tones if tone.is_harmonic and tone.base == name)
    orders = [k for k in orders if k <= (12 if name == "daily" else 17)]
    shells: dict[int, list[Tone]] = {}
    for (rank, k), j in product(enumerate(orders, 1), range(1, 7 if name == "daily" else 3)):
        shell = shells.setdefault((rank * j * (j + 1) // 2).bit_length() // 2, [])
        shell += [Tone(name, k, (("yearly", sign * j),)) for sign in (1, -1)]
    return Family(tuple(tuple(shells[key]) for key in sorted(shells)), SIDE_ALARM)


def _folded(lattice: Lattice, name: str) -> Family | None:
    """Harmonics past the Nyquist limit, which a grid folds back, if the family reaches that far."""
    base, rate = lattice.bases[name], lattice.bases[SAMPLING].frequency
    last = int(rate / 2 / base.frequency)
    reached = max(int(tone.order) for tone in lattice.tones if tone.is_harmonic and tone.base == name)
    whole = abs(rate / base.frequency - round(rate / base.frequency)) * base.frequency < 0.6
    if whole or reached < last / 2 or last >= MOST_HARMONICS or base.name == tides.TIDE:
        return None
    tones: list[tuple[int, Tone]] = []
    for k in range(last + 1, min(8 * reached, MOST_HARMONICS) + 1):
        wraps = round(k * base.frequency / rate)
        sign = 1 if k * base.frequency > wraps * rate else -1
        tones.append((k, Tone(name, sign * k, ((SAMPLING, -sign * wraps),))))
    return Family(_octaves(tones), SIDE_ALARM)


def subharmonics(name: str, parts: int, unit: float) -> Family:
    """The tones that would join a cycle's own if its true period were `parts` times as long: k·`unit`."""
    orders = [k for k in range(1, 16 * parts) if k % parts]
    return Family(_octaves([(k, Tone(name, k * unit)) for k in orders]), SIDE_ALARM)


def _combinations(lattice: Lattice, first: str, second: str) -> Family:
    """The sums and differences by which two modes of a nonlinear system mix."""
    shells: dict[int, list[Tone]] = {}
    for i, j in product(range(1, 5), (1, -1, 2, -2, 3, -3)):
        sign = 1 if lattice.frequency(Tone(first, i, ((second, j),))) > 0 else -1
        shells.setdefault(i + abs(j), []).append(Tone(first, sign * i, ((second, sign * j),)))
    return Family(tuple(tuple(shells[order]) for order in (2, 3, 4, 5)), SIDE_ALARM)
