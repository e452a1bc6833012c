"""Random building blocks of simulated series: trends, noise and the shapes of cycles."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from periodfit.core.arrays import Floats

Shape = Callable[[Floats], Floats]
"""Of the phase in turns, with about unit variance."""


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(max(high, low)))))


def pick[Choice](rng: Generator, odds: Mapping[Choice, float]) -> Choice:
    chances = np.array(list(odds.values()))
    return list(odds)[rng.choice(len(odds), p=chances / chances.sum())]


def red(rng: Generator, rows: int, memory: float, smoothing: float = 0.0) -> Floats:
    """A stationary Ornstein–Uhlenbeck process of unit variance, optionally filtered once more."""
    first, second = np.exp(-1 / memory), np.exp(-1 / smoothing) if smoothing else 0.0
    shocks = rng.normal(size=rows)
    shocks[0] /= np.sqrt(1 - first**2)
    values = lfilter([np.sqrt(1 - first**2)], [1, -first], shocks)
    values = lfilter([1 - second], [1, -second], values, zi=[second * values[0]])[0]
    return values / np.sqrt((1 - second) / (1 + second) * (1 + first * second) / (1 - first * second))


def short_memory(rng: Generator, rows: int, cycle: float) -> Floats:
    """Noise of about unit variance. Weather lasts for a time that is related to the main cycle's."""
    kind = pick(
        rng, {"white": 3, "red": 2.5, "weather": 5, "smooth": 0.8, "alternating": 0.6, "ringing": 0.7}
    )
    white = rng.normal(size=rows)
    if kind == "red":
        return red(rng, rows, log_uniform(rng, 0.5, 30))
    if kind == "weather":
        fast = red(rng, rows, log_uniform(rng, 0.5, max(cycle / 3, 2)), rng.choice([0, 0.5, 1 + cycle / 30]))
        slow = red(rng, rows, cycle * log_uniform(rng, 0.3, 6), rng.choice([0, 1 + cycle / 8]))
        sizes = np.exp(rng.normal([-1.2, -0.3, 0], [1.5, 0.8, 0.8]))
        return sizes @ [white, fast, slow] / np.linalg.norm(sizes)
    if kind == "smooth":
        smoothing = log_uniform(rng, 0.7, 20)
        curve = red(rng, rows, smoothing * log_uniform(rng, 1, 50), smoothing)
        pole = np.exp(-1 / (smoothing * log_uniform(rng, 0.03, 1)))
        return (
            lfilter([1 - pole], [1, -pole], curve, zi=[pole * curve[0]])[0]
            + log_uniform(rng, 1e-3, 0.1) * white
        )
    if kind == "alternating":
        white = lfilter([1], [1, rng.uniform(0.2, 0.9)], white)
    if kind == "ringing":
        radius, angle = 1 - log_uniform(rng, 0.02, 0.3), log_uniform(rng, 0.15, 2.5)
        white = lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], white)
    return white / white.std()


def trend(rng: Generator, rows: int, seen: int, brief: bool) -> Floats:
    """A slow path that moves by about 1 over the rows seen. In a `brief` record it is mostly weather."""
    t = np.arange(rows) / seen
    lasting = {"line": 3, "walk": 2.5, "drift": 2.5, "slope": 1.2, "bends": 0.8, "logistic": 0.5}
    kind = pick(rng, lasting | {"red": 10 if brief else 3, "swell": 4 if brief else 1.2})
    sign, walk = pick(rng, {1: 2, -1: 1}), rng.normal(size=rows).cumsum() / np.sqrt(seen)
    if kind == "line":
        return sign * t
    if kind == "walk":
        return walk
    if kind == "drift":
        return sign * t + log_uniform(rng, 0.03, 0.6) * walk
    if kind == "slope":
        wander = red(rng, rows, seen * log_uniform(rng, 0.03, 1)).cumsum() / seen
        return wander + sign * rng.uniform(0, 1.5) * t + log_uniform(rng, 0.01, 0.2) * walk
    if kind == "red":
        return 0.4 * red(rng, rows, seen * log_uniform(rng, 0.01, 0.5))
    if kind == "swell":
        memory = seen * log_uniform(rng, 0.03, 1)
        return 0.5 * red(rng, rows, memory, memory * rng.uniform(0.2, 1))
    if kind == "bends":
        pieces = (rng.random(rows) < rng.uniform(0.7, 4) / seen).cumsum()
        return rng.normal(0.6 * sign, 1.3, pieces[-1] + 1)[pieces].cumsum() / seen
    return sign / (1 + np.exp(-np.clip((t - rng.uniform(0, 1.2)) / log_uniform(rng, 0.01, 0.3), -50, 50)))


def shape(rng: Generator, rows: float, smooth: bool = False) -> Shape:
    """A random shape for a cycle of so many rows."""
    phase = np.arange(2048) / 2048
    odds = {"sine": 2, "harmonics": 5, "bumps": 3, "square": 1.3, "sun": 1, "saw": 0.3, "spike": 0.6}
    kind = pick(rng, {"sine": 3, "harmonics": 4, "bumps": 1} if smooth else odds)
    table = np.cos(2 * np.pi * phase)
    if kind == "harmonics":
        orders = np.arange(1, 25)
        amplitudes = rng.normal(size=(24, 2)) @ [1, 1j] * orders ** -rng.uniform(1.2 if smooth else 0.7, 3)
        table = np.fft.irfft(np.r_[0, amplitudes], 2048)
    elif kind == "bumps":
        table = table * rng.uniform(0, 0.7)
        for _ in range(rng.integers(1, 4)):
            distance = (phase - rng.random() + 0.5) % 1 - 0.5
            table = table + rng.normal(1, 1) * np.exp(-((distance / log_uniform(rng, 0.015, 0.15)) ** 2))
    elif kind == "square":
        table = np.tanh((table - rng.uniform(-0.7, 0.8)) / log_uniform(rng, 0.002, 0.3))
    elif kind == "sun":
        table = np.maximum(table - rng.uniform(-0.3, 0.4), 0) ** rng.uniform(0.8, 1.6)
    elif kind == "saw":
        table = phase ** rng.uniform(0.5, 2)
    elif kind == "spike":
        table = (
            1.0 * (phase < max(log_uniform(rng, 0.001, 0.05), 1.01 / rows)) + rng.choice([0, 0.05]) * table
        )
    table, offset = (table - table.mean()) / table.std(), rng.random()
    return lambda turns: table[((turns + offset) % 1 * 2048).astype(int) % 2048]


def week(rng: Generator) -> Floats:
    """A value for each weekday, with unit variance."""
    days = rng.normal(size=7) * log_uniform(rng, 0.05, 1)
    days[5:] += pick(rng, {-1: 3, 1: 1}) * np.array([rng.uniform(0, 1.1), 1])
    return (days - days.mean()) / days.std()


def evolving(rng: Generator, turns: Floats, rows: float, first: Floats) -> Floats:
    """The cycle `first`, with a size, a timing and a shape that each may wander."""
    result = first
    if rng.random() < 0.45:
        memory, size = rows * log_uniform(rng, 2, 100), log_uniform(rng, 0.04, 0.6)
        for _ in range(3):
            result = result + size * red(rng, len(turns), memory) * shape(rng, rows)(turns) / np.sqrt(3)
    if rng.random() < 0.45:
        swell = red(rng, len(turns), rows * log_uniform(rng, 0.5, 30), rows / 4)
        result = result * np.exp(log_uniform(rng, 0.05, 0.5) * swell)
    return result
