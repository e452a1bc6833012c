"""The ways in which a series stops being what it was. Each changes `Parts` from some row on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from benchmarks.gates.processes import log_uniform, shape
from periodfit.core.arrays import Floats


@dataclass
class Parts:
    """value = factor · (level + cycles + noise), in units of the cycles' size."""

    level: Floats
    cycles: Floats
    factor: Floats
    period: float
    """Of the main cycle, in rows."""
    seen: int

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
    )
}
