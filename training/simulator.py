"""Simulated series of many cadences, shapes and faults, each a function of its seed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from periodfit.core.arrays import Floats, Mask
from periodfit.core.observations import DAYS_PER_YEAR, Axis, Observations, Times
from training import processes
from training.faults import FAULTS, Parts
from training.processes import log_uniform, pick, red

STEADY, WANDERING = "steady", "wandering"
COMMON_FAULTS = ("epidemics", "opening hours", "moved pattern", "changed phases", "glitches", "running total")
CADENCES = {
    # Days per row, the fewest and the most rows seen, and the odds.
    (DAYS_PER_YEAR / 4, 12, 160): 0.3,
    (DAYS_PER_YEAR / 12, 20, 500): 1.0,
    (7.0, 40, 1200): 0.7,
    (1.0, 30, 4000): 2.5,
    (1 / 24, 100, 3000): 2.0,
    (1 / 24, 3000, 24000): 0.3,
    (1 / 48, 300, 8000): 0.4,
    (1 / 144, 500, 6000): 0.3,
    (1 / 288, 900, 14000): 0.4,
    (1 / 1440, 3000, 22000): 0.1,
    (None, 4000, 100_000): 0.2,
    (None, 8, 150): 0.5,
    (None, 150, 4000): 1.6,
}


@dataclass(frozen=True)
class Example:
    kind: str
    past: Observations
    future: Observations
    ideal: Floats | None = None
    """The future without its noise, where that noise is white."""
    mean: Floats | None = None
    """The future's expected values, where the past all but tells them."""


def simulate(seed: int, kind: str | None = None) -> Example:
    """`kind` is STEADY, WANDERING or a fault's name."""
    rng = np.random.default_rng(seed)
    if kind is None and (special := pick(rng, {_survey: 4, _walk: 3, None: 93})):
        return special(rng)
    kind = kind or pick(
        rng, {STEADY: 9, WANDERING: 14} | dict.fromkeys(FAULTS, 0.8) | dict.fromkeys(COMMON_FAULTS, 1.8)
    )
    step, fewest, most = pick(rng, CADENCES)
    seen = int(log_uniform(rng, fewest, most))
    rows = seen + int(seen * (pick(rng, {0.5: 3, 1.5: 1, 9: 1}) if seen < 10_000 else 0.5)) + 8
    steady = kind == STEADY or (kind != WANDERING and rng.random() < 0.6)
    cycles, period = (
        _free_cycles(rng, rows, seen, steady) if step is None else _clocks(rng, rows, step, steady)
    )
    level = np.zeros(rows)
    if steady and rng.random() < 0.4:
        level += rng.choice([-1, 1]) * log_uniform(rng, 0.3, 30) * np.arange(rows) / seen
    elif not steady and rng.random() < 0.7:
        level += log_uniform(rng, 0.2, 30 if (step or 1) > 5 else 8) * processes.trend(
            rng, rows, seen, (step or 1) < 1
        )
    parts = Parts(level, cycles, np.ones(rows), period, seen)
    if kind in FAULTS:
        FAULTS[kind](rng, parts)
    white = rng.random() < (0.6 if steady else 0.15)
    noise = rng.normal(size=rows) if white else processes.short_memory(rng, rows, min(period, 300))
    size = (
        log_uniform(rng, 1e-4, 0.02)
        if rng.random() < 0.04
        else log_uniform(rng, 0.02, 0.8 if kind in FAULTS else 2.5)
    )
    if step and rng.random() < 0.15:
        season = processes.shape(rng, DAYS_PER_YEAR)(np.arange(rows) * step / DAYS_PER_YEAR)
        noise = noise * np.exp(rng.uniform(0.2, 0.8) * season.clip(-1.5, 1.5))
    values, ideal = _measured(rng, parts, size * _uneven(rng, noise, steady, cycles), steady)
    if parts.accumulates:
        values, white = np.maximum(values, 0).cumsum(), False
    if rng.random() < (0.3 if parts.accumulates else 0.04):
        # The readings are coarse, as a disk's whole percents are.
        resolution = log_uniform(rng, 0.05, 1) * values[:seen].std() + 1e-9
        values, white = np.floor(values / resolution) * resolution, False
    time, kept = _sampling(rng, rows, seen, step)
    everything, past = Observations(Axis(0.0, step and 1.0), Times(time), values), np.arange(rows) < seen
    return Example(
        kind, everything[kept & past], everything[kept & ~past], ideal[kept & ~past] if white else None
    )


def _survey(rng: Generator) -> Example:
    """A steady cycle at uneven times, which may be many periods apart, as a star is observed."""
    seen = int(log_uniform(rng, 25, 600))
    time = np.cumsum(rng.exponential(size=2 * seen) ** rng.uniform(1, 2))
    period = log_uniform(rng, 0.1, time[seen] / 6)
    ideal = processes.shape(rng, 100, smooth=True)(time / period) + pick(rng, {0: 1, 15: 1})
    values = ideal + rng.normal(0, log_uniform(rng, 0.01, 0.7), len(time))
    rows = Observations(Axis(), Times(time), values)
    return Example(STEADY, rows[:seen], rows[seen:], ideal[seen:])


def skewed(seed: int) -> Example:
    """Independent daily amounts or counts, whose mean may follow the week. Totals need that mean."""
    rng = np.random.default_rng([seed, 2])
    seen = int(log_uniform(rng, 200, 4000))
    week = np.exp(rng.choice([0, rng.uniform(0, 1)]) * processes.week(rng))[np.arange(2 * seen) % 7]
    occurs = rng.random(len(week)) < rng.choice([1, log_uniform(rng, 0.03, 0.9)])
    amounts = [
        rng.lognormal(0, rng.uniform(0.2, 1.2), len(week)) * occurs * week,
        rng.gamma(log_uniform(rng, 0.5, 5), 1, len(week)) * occurs * week,
        rng.poisson(log_uniform(rng, 0.02, 5) * week),
    ]
    values = amounts[rng.integers(len(amounts))] * pick(rng, {1.0: 6, -1.0: 1})
    rows = Observations(Axis(0.0, 1.0), Times(np.arange(2.0 * seen)), values)
    return Example(
        STEADY, rows[:seen], rows[seen:], mean=week[seen:] * values[:seen].sum() / week[:seen].sum()
    )


def stationary(seed: int) -> Example:
    """A normal autoregression, perhaps with a steady cycle. Its bands should hedge against nothing."""
    rng = np.random.default_rng([seed, 3])
    seen = int(log_uniform(rng, 200, 3000))
    # Memory shows only in the first few rows, so some futures are that short.
    time = np.arange(float(seen + pick(rng, {3: 1, seen // 2: 2})))
    memory = rng.choice([0, rng.uniform(-0.9, 0), rng.uniform(0, 0.9), rng.uniform(0.8, 0.97)])
    noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=len(time)))
    period = pick(rng, {7: 1, log_uniform(rng, 4, seen / 10): 4})
    cycle = pick(rng, {0: 1, log_uniform(rng, 0.5, 15): 2}) * processes.shape(rng, period, True)(
        time / period
    )
    values = cycle + noise + rng.choice([0, log_uniform(rng, 3, 300)])
    rows = Observations(Axis(0.0, 1.0 if period == 7 else None), Times(time), values)
    remembered = noise[seen - 1] * memory ** np.arange(1, len(time) - seen + 1)
    return Example(STEADY, rows[:seen], rows[seen:], (values - noise)[seen:] + remembered)


def _walk(rng: Generator) -> Example:
    """A random walk, as a price makes, perhaps with a drift and a cycle."""
    seen = int(log_uniform(rng, 60, 4000))
    time = np.arange(2.0 * seen)
    steps = rng.standard_t(log_uniform(rng, 3, 50), len(time)) + rng.choice([0, rng.normal(0, 0.05)])
    values = steps.cumsum() + rng.choice([0, 0, 3]) * np.cos(time / log_uniform(rng, 1, 10))
    if rng.random() < 0.5:
        values = np.exp(values * log_uniform(rng, 0.001, 0.02))
    rows = Observations(Axis(0.0, 1.0), Times(time), values)
    return Example(WANDERING, rows[:seen], rows[seen:])


def diffusing(seed: int) -> Example:
    """A level or a phase that is a random walk. Its own past understates how far it will stray."""
    rng = np.random.default_rng([seed, 1])
    if rng.random() < 0.6:
        return _walk(rng)
    seen = int(log_uniform(rng, 300, 5000))
    period, time = log_uniform(rng, 8, seen / 15), np.arange(3.0 * seen)
    turns = time / period + rng.normal(0, log_uniform(rng, 0.01, 0.15) / np.sqrt(period), len(time)).cumsum()
    values = rng.normal(processes.shape(rng, period, smooth=True)(turns), log_uniform(rng, 0.05, 1))
    rows = Observations(Axis(), Times(time), values)
    return Example(WANDERING, rows[:seen], rows[seen:])


def _clocks(rng: Generator, rows: int, step: float, steady: bool) -> tuple[Floats, float]:
    """A day, a week and a year, where the cadence can show them, and the main period in rows."""
    days = (np.arange(rows) + rng.integers(10_000)) * step + 1e-9

    def cycle(period: float, values: Floats) -> Floats:
        return values if steady else processes.evolving(rng, days / period, period / step, values)

    if rng.random() < 0.12:
        return np.zeros(rows), 7.0
    year = processes.shape(rng, DAYS_PER_YEAR / step, smooth=step < 5 and rng.random() < 0.8)(
        days / DAYS_PER_YEAR
    )
    if step > 5:
        return cycle(DAYS_PER_YEAR, year), DAYS_PER_YEAR / step
    weekday, fast, period = days.astype(int) % 7, np.zeros(rows), 7 / step
    week, human = processes.week(rng), rng.random() < 0.65
    if step < 1:
        late = (
            0
            if steady or rng.random() < 0.5
            else red(rng, rows, 0.3 / step, 0.1 / step) * log_uniform(rng, 0.003, 0.05)
        )
        first, second = (processes.shape(rng, 1 / step)(days + late) for _ in range(2))
        if human:
            off = weekday >= 5
            if not steady and rng.random() < 0.5:
                off |= (rng.random(int(days[-1]) + 1) < 0.03)[days.astype(int)]
            rest = rng.uniform(0, 0.9) * (first - first.min()) + first.min() + rng.uniform(0, 0.5) * second
            first = np.where(off, rest, first) + log_uniform(rng, 0.02, 0.3) * week[weekday] * second
        if not steady and rng.random() < 0.5:
            daily = red(rng, int(days[-1]) + 2, log_uniform(rng, 0.3, 4)) * log_uniform(rng, 0.05, 0.6)
            quiet = days[np.argmin(first[: int(7 / step)])] % 1
            first = first.min() + (first - first.min()) * np.exp(daily[(days + 1 - quiet).astype(int)])
        fast = cycle(1, first) * (
            1 + rng.choice([0, rng.uniform(0, 0.5)]) * np.cos(2 * np.pi * days / DAYS_PER_YEAR)
        )
        period = period if human and rng.random() < 0.5 else 1 / step
    elif human:
        fast = cycle(7, week[weekday])
        if rng.random() < 0.35:
            season = processes.shape(rng, DAYS_PER_YEAR, smooth=True)(days / DAYS_PER_YEAR)
            fast = (
                fast
                + rng.uniform(0.1, 0.8)
                * season
                * (week if rng.random() < 0.5 else processes.week(rng))[weekday]
            )
        if not steady and rng.random() < 0.5:
            dates = np.where(rng.random(365) < 0.025, rng.normal(-2, 1.5, 365), 0)
            fast = fast + dates[(days % DAYS_PER_YEAR).astype(int) % 365]
    return fast + (rng.random() < 0.65) * log_uniform(rng, 0.2, 3) * cycle(DAYS_PER_YEAR, year), period


def _free_cycles(rng: Generator, rows: int, seen: int, steady: bool) -> tuple[Floats, float]:
    """Cycles on no clock, whose phase may drift."""
    total, periods = np.zeros(rows), [7.0]
    if rng.random() < 0.12:
        # Many steady lines that beat against each other, as tides and pulsating stars have.
        period = log_uniform(rng, 4, max(min(seen / 20, 100), 4))
        for order in range(rng.integers(2, 9)):
            length = period * (rng.choice([1, 1, 2]) * rng.uniform(0.93, 1.07) if order else 1)
            total += np.cos(2 * np.pi * (np.arange(rows) / length + rng.random())) * (
                log_uniform(rng, 0.05, 0.9) if order else 1.4
            )
        return total, period
    for order in range(pick(rng, {0: 1.5, 1: 4, 2: 1.5, 4: 0.5})):
        period = log_uniform(rng, 4, max(min(seen / 2.5, 1500), 4))
        if order and rng.random() < 0.5:
            period = periods[1] * rng.uniform(0.8, 1.25)
        period = round(period) if rng.random() < 0.3 else period
        turns = np.arange(rows) / period
        if not steady and rng.random() < 0.6:
            pace = red(rng, rows, period * log_uniform(rng, 0.2, 10)) * log_uniform(rng, 0.005, 0.2)
            turns = turns + pace.cumsum() / period
        values = processes.shape(rng, period, smooth=order > 0 or rng.random() < 0.4)(turns)
        values = values if steady else processes.evolving(rng, turns, period, values)
        total += values * (log_uniform(rng, 0.15, 1) if order else 1)
        periods.append(period)
    return total, periods[min(1, len(periods) - 1)]


def _uneven(rng: Generator, noise: Floats, steady: bool, cycles: Floats) -> Floats:
    """The noise, with a size that may follow the cycles or wander, and with bursts."""
    rows = len(noise)
    if rng.random() < 0.25:
        noise = noise * np.exp(rng.uniform(0, 1.2) * np.clip(cycles, -2, 2))
    if not steady and rng.random() < 0.3:
        noise = noise * np.exp(rng.uniform(0.2, 0.7) * red(rng, rows, log_uniform(rng, 1, rows / 5)))
    if rng.random() < 0.3:
        bursts = (rng.random(rows) < log_uniform(rng, 0.001, 0.04)) * rng.lognormal(1.3, 0.8, rows)
        signs = np.where(rng.random(rows) < rng.choice([0, 0.5, 1, 1]), 1, -1)
        tail = np.exp(-np.arange(100) / (0.01 if steady or rng.random() < 0.4 else log_uniform(rng, 0.5, 20)))
        noise = noise + np.convolve(bursts * signs, tail)[:rows]
    return noise


def _measured(rng: Generator, parts: Parts, noise: Floats, steady: bool) -> Floats:
    """Parts that add or multiply, seen as a measurement, a count or an amount such as rain.

    The second row is the same without the noise, or NaN where that is not the median.
    """
    swing, seen = parts.cycles + np.outer([1, 0], noise), parts.seen
    link = pick(rng, {"add": 5 + 5 * steady, "exp": 2.5, "gain": 2, "clip": 1, "saturate": 0.4})
    deviation = swing[0, :seen].std() + 1e-9
    size = np.hypot(deviation, parts.level[:seen].std())
    values = parts.level + swing
    if link == "exp":
        values = np.exp(np.clip(values / size * log_uniform(rng, 0.05, 1), -30, 6))
    elif link == "gain":
        level = np.logaddexp(
            0, 3 + (parts.level - parts.level[:seen].min()) / size * log_uniform(rng, 0.3, 6)
        )
        values = level * np.maximum(1 + swing / deviation * log_uniform(rng, 0.03, 0.7), 0)
    elif link == "saturate":
        values = 1.1 + np.tanh(
            (values - np.quantile(values[0, :seen], rng.uniform(0.2, 0.8))) / size * log_uniform(rng, 1, 8)
        )
        values[0] += rng.normal(0, log_uniform(rng, 0.005, 0.1), len(noise))
    elif link == "clip":
        low, high = np.quantile(values[0, :seen], [rng.uniform(0, 0.6), rng.uniform(0.75, 1)])
        values = np.clip(values, low, high if rng.random() < 0.3 else None) - low
    elif rng.random() < 0.7 or np.ptp(parts.factor) or parts.accumulates:
        values = values - values[0, :seen].min() + size * log_uniform(rng, 0.1, 30)
    values = values * parts.factor
    if values[0].min() < 0 or not values[0, :seen].any():
        return values
    way = pick(rng, {"exact": 8, "count": 2, "rain": 0.25})
    if way == "count":
        typical = np.median(values[0, :seen]) + 0.1 * values[0, :seen].mean()
        rates = np.clip(values / typical * log_uniform(rng, 0.05, 1000), 0, 1e12)
        spread = 1 if steady or rng.random() < 0.5 else rng.gamma(5, 0.2, len(noise))
        return np.array([rng.poisson(rates[0] * spread), np.where(rates[1] > 15, rates[1], np.nan)])
    if way == "rain":
        wet = rng.random(len(noise)) < rng.uniform(0.03, 0.7)
        return values * [wet * rng.lognormal(0, rng.uniform(0.4, 1.2), len(noise)), np.nan * noise]
    return values


def _sampling(rng: Generator, count: int, seen: int, step: float | None) -> tuple[Floats, Mask]:
    """Each row's time, and whether it was observed."""
    rows, kept = np.arange(count), np.ones(count, bool)
    time = rows * (step or 1.0)
    odds = {"all": 10, "holes": 1, "gap": 0.7, "weekdays": 0.7, "sparse": 0.7, "clusters": 0.5}
    way = pick(rng, odds) if seen > 40 else "all"
    if way == "holes":
        kept = rng.random(count) > log_uniform(rng, 0.005, 0.3)
    elif way == "gap":
        first, last = np.sort(rng.uniform(0.1, 0.97, 2)) * seen
        kept = (rows < first) | (rows > last)
    elif way == "weekdays" and step and step <= 1:
        kept = (time + 1e-9).astype(int) % 7 < 5
    elif way in ("sparse", "clusters"):
        density = (
            np.exp(2 * red(rng, count, seen * log_uniform(rng, 0.005, 0.1))) if way == "clusters" else kept
        )
        kept = rng.random(count) < density / density[:seen].mean() * min(
            log_uniform(rng, 40, 600) / seen, 0.6
        )
        kept[[0, seen - 1, seen, -1]] = True
        time = time + (step or 1.0) * rng.uniform(-0.1, 0.1, count) * (rng.random() < 0.5)
    return time, kept
