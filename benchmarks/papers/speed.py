"""CPU time: a step by hand against autograd, Snake against a recurrent network, and whole fits."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import nn

from benchmarks.papers import learners
from benchmarks.papers.lab import Lab, print_table
from periodfit.forecast.batch import silent
from periodfit.networks.model import FAMILIES
from periodfit.networks.perceptron import Perceptron
from periodfit.networks.sines import EPSILON, Penalty, SineObjective
from periodfit.networks.training import Autograd, Objective, Schedule, train

SIZES = ((32, 128), (160, 128), (50, 1000), (1000, 100))
"""Neurons and rows in a batch: the solver's narrowest and widest defaults, and two of the paper's."""


def gradient_step(lab: Lab) -> None:
    x = learners.random_times(1000)
    table = learners.table(x, learners.tones(1)(x))
    rows = []
    for width, batch_size in SIZES:
        schedule = Schedule(lab.steps(500), batch_size, 0.001, "sgd", settle=0)
        ours = _seconds_per_step(
            lab, SineObjective(learners.grid(width), table, Penalty("non-convex", schedule.rate)), schedule
        )
        eager = _fastest(lab, partial(_train_eagerly, width, table, schedule)) / schedule.steps
        rows.append([width, batch_size, 1e6 * ours, 1e6 * eager, eager / ours])
    print_table(["neurons", "batch", "solver, µs", "eager autograd, µs", "ratio"], rows)


def epoch(lab: Lab) -> None:
    """An epoch is one pass over T points: a single batch for Snake, a single sequence for the RNN."""
    rows = []
    for length in (100, 300, 1000):
        x = np.arange(float(length))
        table = learners.table(x / length, np.sin(0.1 * x))
        snake = Perceptron("snake", [64, 64])
        snake.randomise(np.random.default_rng(0), 1.0, a=30)
        schedule = Schedule(1 if lab.quick else 30, length, 0.001)
        objectives = snake.objective(table), _whole_sequence(table[:, 1:])
        forward, recurrent = (_seconds_per_step(lab, objective, schedule) for objective in objectives)
        rows.append([length, 1e3 * forward, 1e3 * recurrent, recurrent / forward])
    print_table(["T", "Snake, ms", "RNN, ms", "ratio"], rows)


def whole_fit(lab: Lab) -> None:
    """The table of docs/models.md: each network with its defaults and bands, on two cycles in noise."""
    long = () if lab.quick else ("sine-reg", "snake", "lstm")
    rows = []
    for count, periods, names in (2000, (7, 365.25), FAMILIES), (1_000_000, (24, 8766), long):
        x = np.arange(1.25 * count)
        signal = np.sin(2 * np.pi * x / periods[0]) + 2 * np.sin(2 * np.pi * x / periods[1])
        y = signal[:count] + np.random.default_rng(0).normal(0, 0.5, count)
        for name in names:
            solver = "gradient" if name == "sine-reg" else None
            started = time.process_time()
            fitted = learners.product(x[:count], y, model=name, solver=solver, **lab.product_options)
            seconds = time.process_time() - started
            misses = learners.forecasts(fitted)(x[count:]) - signal[count:]
            rows.append([name, f"{count:,}", f"{seconds:.1f}", float(np.sqrt(np.mean(misses**2)))])
    print_table(["model", "rows", "seconds", "forecast error"], rows)


def _train_eagerly(width: int, table: torch.Tensor, schedule: Schedule) -> None:
    """The same procedure, written the ordinary way."""
    frequencies, a, b = weights = [row.clone().requires_grad_() for row in learners.grid(width).neurons]
    optimizer = torch.optim.SGD(weights, lr=schedule.rate, momentum=0.9)
    penalty = Penalty("non-convex", schedule.rate)
    batches = torch.randint(len(table), (schedule.steps, schedule.batch_size))
    for step, batch in enumerate(batches, start=1):
        x, y = (table[batch] if schedule.batch_size < len(table) else table).unbind(1)
        phases = torch.outer(x, frequencies)
        loss = nn.functional.mse_loss(phases.sin() @ a + phases.cos() @ b, y)
        loss = loss - penalty.weight(step) * torch.exp(-torch.sqrt(a**2 + b**2 + EPSILON)).sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def _whole_sequence(values: torch.Tensor) -> Autograd:
    """Torch's own RNN, with backpropagation through all of time."""
    recurrent, output = nn.RNN(1, 64).double(), nn.Linear(64, 1).double()

    def loss(batch: object) -> torch.Tensor:
        return nn.functional.mse_loss(output(recurrent(values[:-1])[0]), values[1:])

    return Autograd(nn.ModuleList([recurrent, output]), loss, 1, {})


def _seconds_per_step(lab: Lab, objective: Objective, schedule: Schedule) -> float:
    return (
        _fastest(lab, lambda: train(objective, schedule, np.random.default_rng(0), silent)) / schedule.steps
    )


def _fastest(lab: Lab, work: Callable[[], None]) -> float:
    seconds = []
    for _ in lab.seeds(5):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    # A coarse clock can read zero in quick mode.
    return max(min(seconds), 1e-9)
