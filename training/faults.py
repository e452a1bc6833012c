"""The ways in which a series stops being what it was. Each changes `Parts` from some row on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from periodfit.core.arrays import Floats
from training.processes import log_uniform, shape


@dataclass
class Parts:
    """value = factor · (level + cycles + noise), in units of the cycles' size."""

    level: Floats
    cycles: Floats
    factor: Floats
    period: float
    """Of the main cycle, in rows."""
    seen: int
    accumulates: bool = False
    """Whether the running total of the values is what is observed."""

    @property
    def rows(self) -> Floats:
        return np.arange(len(self.level))

    def ago(self, rng: Generator, least: float) -> int:
        """A row in the seen part, most often a late one."""
        return self.seen - int(log_uniform(rng, min(least, 0.5 * self.seen), 0.7 * self.seen))


def _new_pattern(rng: Generator, parts: Parts) -> None:
    start, other = parts.ago(rng, parts.period), shape(rng, parts.period)(parts.rows / parts.period)
    parts.cycles[start:] += (rng.uniform(0.3, 1) * (other - parts.cycles))[start:]


def _changed_phases(rng: Generator, parts: Parts) -> None:
    """One part of the cycle changes, as when a shop opens on Sundays."""
    width = max(rng.uniform(0.05, 0.35), 1 / parts.period)
    rows = ((parts.rows / parts.period + rng.random()) % 1 < width) & (
        parts.rows >= parts.ago(rng, parts.period)
    )
    parts.cycles[rows] += rng.choice([-1, 1]) * log_uniform(rng, 0.7, 5)


def _moved_pattern(rng: Generator, parts: Parts) -> None:
    start, shift = parts.ago(rng, parts.period), max(1, int(parts.period * log_uniform(rng, 0.005, 0.3)))
    parts.cycles[start:] = np.roll(parts.cycles, shift)[start:]


def _stopped_pattern(rng: Generator, parts: Parts) -> None:
    start = parts.ago(rng, parts.period)
    parts.cycles[slice(start, None) if rng.random() < 0.5 else slice(start)] *= rng.choice([0, 0, 0.3])


def _odd_cycle(rng: Generator, parts: Parts) -> None:
    start = parts.ago(rng, 1.5 * parts.period)
    rows = slice(start, start + max(1, int(parts.period * rng.uniform(0.3, 1.2))))
    parts.cycles[rows] = rng.choice([0, 1]) * parts.cycles[rows] + rng.normal(-1, 3)


def _past_episode(rng: Generator, parts: Parts) -> None:
    end = parts.ago(rng, 3)
    start = max(end - int(log_uniform(rng, 2, 0.15 * parts.seen)), 0)
    parts.factor[start:end] *= rng.choice([0, rng.uniform(0.1, 0.7), rng.uniform(1.4, 3)])


def _ongoing_outage(rng: Generator, parts: Parts) -> None:
    age = int(log_uniform(rng, 1, 0.1 * parts.seen))
    parts.factor[parts.seen - age : parts.seen + int(age * (1 / rng.random() - 1))] = 0


def _step(rng: Generator, parts: Parts) -> None:
    for _ in range(rng.choice([1, 1, 2, 3])):
        start = parts.ago(rng, 3)
        if rng.random() < 0.6:
            parts.level[start:] += rng.choice([-1, 1]) * log_uniform(rng, 0.5, 10)
        else:
            parts.factor[start:] *= np.exp(rng.normal(0, 0.5))


def _purge(rng: Generator, parts: Parts) -> None:
    rise = log_uniform(rng, 5, 200)
    parts.level += rise * (
        parts.rows / parts.seen - rng.uniform(0.1, 0.6) * (parts.rows >= parts.ago(rng, 5))
    )


def _launch(rng: Generator, parts: Parts) -> None:
    age = parts.rows - rng.choice([0, rng.uniform(0, 0.6)]) * parts.seen
    decay = np.exp(-np.abs(age) / (parts.seen * log_uniform(rng, 0.01, 0.15)))
    parts.factor *= 1 + log_uniform(rng, 3, 5000) * decay * (age >= 0)


def _fast_growth(rng: Generator, parts: Parts) -> None:
    """Or decay. Growth goes on for a while, and then levels off."""
    span = np.minimum(parts.rows / parts.seen, 1 + log_uniform(rng, 0.3, 1.5))
    parts.factor *= log_uniform(rng, 4, 300) ** (rng.choice([1, 1, -1]) * span)


def _opening_hours(rng: Generator, parts: Parts) -> None:
    """Part of every cycle is shut or nearly so, and perhaps two whole cycles in seven."""
    turns = parts.rows / parts.period + 1e-9
    shut = (turns + rng.random()) % 1 < max(rng.uniform(0.1, 0.7), 1 / parts.period)
    if parts.period >= 24 and rng.random() < 0.6:
        shut |= (turns + rng.integers(7)) % 7 >= 5
    if rng.random() < 0.3:
        # The hours have changed, one way or the other.
        shut &= (parts.rows < parts.ago(rng, 2 * parts.period)) == (rng.random() < 0.5)
    parts.factor[shut] *= rng.choice([0, 0, log_uniform(rng, 0.002, 0.1)])


def _fresh_step(rng: Generator, parts: Parts) -> None:
    """Everything has been larger or smaller for the last few cycles."""
    age = min(parts.period * log_uniform(rng, 1, 6), parts.seen / 4)
    parts.factor[parts.seen - int(age) :] *= log_uniform(rng, 1.2, 2.5) ** rng.choice([-1, 1])


def _epidemics(rng: Generator, parts: Parts) -> None:
    """Waves that grow and pass, each at its own time and to its own height."""
    width = log_uniform(rng, 2, max(parts.seen / 25, 3))
    gap = width * log_uniform(rng, 5, 25)
    peaks = np.arange(-rng.random() * gap, len(parts.rows) + gap, gap)
    peaks += rng.normal(0, gap * log_uniform(rng, 0.03, 0.4), len(peaks))
    heights = log_uniform(rng, 2, 100) * rng.lognormal(0, rng.uniform(0.1, 1), len(peaks))
    ages = ((parts.rows[:, None] - peaks) / width).clip(-50, 50)
    parts.factor *= 1 + 2 / (np.exp(-ages) + np.exp(ages * rng.uniform(0.4, 1))) @ heights


def _glitches(rng: Generator, parts: Parts) -> None:
    """Single rows are lost as zeros, or come several times too large."""
    rows = rng.random(len(parts.rows)) < log_uniform(rng, 0.002, 0.1)
    parts.factor[rows] *= rng.choice([0, log_uniform(rng, 1.5, 10)])


def _running_total(rng: Generator, parts: Parts) -> None:
    """Its pace may change at once, or come in waves."""
    parts.accumulates = True
    if rng.random() < 0.35:
        _epidemics(rng, parts)
    elif rng.random() < 0.6:
        parts.factor[parts.ago(rng, 3) :] *= np.exp(rng.normal(0, 2))


FAULTS: dict[str, Callable[[Generator, Parts], None]] = {
    fault.__name__.strip("_").replace("_", " "): fault
    for fault in (
        _new_pattern,
        _changed_phases,
        _moved_pattern,
        _stopped_pattern,
        _odd_cycle,
        _past_episode,
        _ongoing_outage,
        _step,
        _purge,
        _launch,
        _fast_growth,
        _opening_hours,
        _fresh_step,
        _epidemics,
        _glitches,
        _running_total,
    )
}
