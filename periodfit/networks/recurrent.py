"""Recurrent networks, which read the last rows, predict the next, and then read their own predictions.

Elman's cell is h ← tanh(W·x + U·h). The LSTM's is c ← f·c + i·tanh(W·x + U·h) and h ← o·tanh(c), with
sigmoid gates i, f and o. They learn by backpropagation through time, at O(batch × reads × width²) a step.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import cycle, pairwise

import numpy as np
import torch
from torch import Tensor, nn

from periodfit.core.arrays import Floats, Mask
from periodfit.core.errors import UsageError
from periodfit.core.grid import grid_rate
from periodfit.networks.activations import Snake
from periodfit.networks.network import CHUNK, Dense, Job, Network, assign
from periodfit.networks.pilot import Pilot
from periodfit.networks.sample import Sample
from periodfit.networks.training import Autograd, Batch, Schedule, train

SCHEDULE = Schedule(steps=600, batch_size=32, rate=0.005)
LAYERS = (32,)
MOST_READS = 12
"""A longer lookback is read several rows at a time, which keeps a yearly cycle of days within reach."""
LONGEST_LOOKBACK = 18_000
"""Of the default: two years of hours."""
MOST_PATCHES = 20_000
"""In the record, so that a forecast as long as a record of any size takes seconds."""
MOST_KEPT = 20_000
"""The last rows, which a saved model holds in order to evaluate within the record."""
MOST_PREDICTIONS = 50_000
"""In a row, each of which waits for the one before: about half a minute."""
JITTER = 2.0
"""The fresh noise on what is read in training, as a multiple of the record's own white noise."""
JITTERS = 2000
"""The different stretches of that noise: more than the default steps, so that none comes twice."""
MISSING = 0.2
"""The share of the grid that may be empty. Beyond it, as without weekends, gaps are the record's pattern."""
STRONG = 0.2
"""The lookback holds every cycle that has this share of the strongest one's amplitude."""


class Cell(nn.Module):
    """One recurrent layer: Elman's with tanh, or an LSTM whose output is o · tanh(c) or o · snake(c).

    Written out because `nn.LSTM` has its tanh built in.
    """

    def __init__(self, kind: str, inputs: int, width: int, learn_a: bool) -> None:
        super().__init__()
        self.gated, self.width = kind != "rnn", width
        gates = 4 * width if self.gated else width
        self.read = Dense(inputs, gates)
        self.recall = nn.Parameter(torch.zeros(width, gates, dtype=torch.float64))
        self.squash = Snake(learnable=learn_a).double() if kind == "snake-lstm" else nn.Tanh()

    def randomise(self, rng: np.random.Generator, a: float) -> None:
        self.read.randomise(rng, gain=0.5)
        assign(self.recall, rng.uniform(-1, 1, self.recall.shape) / math.sqrt(self.width))
        if isinstance(self.squash, Snake):
            self.squash.a.detach().fill_(a)

    def forward(self, sequence: Tensor) -> Tensor:
        """From (time, batch, inputs) to (time, batch, width)."""
        hidden = memory = sequence.new_zeros(sequence.shape[1], self.width)
        states = []
        for drive in self.read(sequence):
            gates = torch.addmm(drive, hidden, self.recall)
            if self.gated:
                admit, keep, show = gates[:, : 3 * self.width].sigmoid().chunk(3, dim=1)
                memory = torch.addcmul(keep * memory, admit, gates[:, 3 * self.width :].tanh())
                hidden = show * self.squash(memory)
            else:
                hidden = self.squash(gates)
            states.append(hidden)
        return torch.stack(states)


class Recurrent(Network):
    """Makes `reads` reads of `patch` rows each, and predicts the next patch."""

    history: Tensor
    grid: Tensor
    """The input of the last row, and the step between rows."""

    def __init__(
        self, kind: str, layers: Sequence[int], patch: int, reads: int, kept: int, learn_a: bool = False
    ) -> None:
        super().__init__(kind=kind, layers=list(layers), patch=patch, reads=reads, kept=kept, learn_a=learn_a)
        self.patch, self.lookback = patch, patch * reads
        self.cells = nn.Sequential(*(Cell(kind, *sizes, learn_a) for sizes in pairwise([patch, *layers])))
        self.output = Dense(layers[-1], patch)
        self.register_buffer("history", torch.zeros(kept, dtype=torch.float64))
        self.register_buffer("grid", torch.zeros(2, dtype=torch.float64))

    @classmethod
    def fit(cls, job: Job) -> Recurrent:
        sample, options = job.sample, job.options
        values, present = _bridged(sample)
        rows = len(values)
        # A lookback that suits the record may be too long for the trial fits on its first part.
        lookback = min(options.lookback or _suited_lookback(sample.pilot, rows), max(rows // 2, 1))
        patch = math.ceil(max(lookback / MOST_READS, rows / MOST_PATCHES))
        kept = min(rows, max(MOST_KEPT, 2 * (lookback + patch)))
        reads = math.ceil(lookback / patch)
        network = cls(job.model, options.layers or LAYERS, patch, reads, kept, bool(options.learn_a))
        for cell in network.modules():
            if isinstance(cell, Cell):
                cell.randomise(job.rng, options.snake_a or 1.0)
        assign(network.history, values[-kept:])
        assign(network.grid, sample.inputs[-1] / np.array([1, rows - 1]))
        jitter = job.rng.normal(0, JITTER * sample.pilot.white_noise, network.lookback + JITTERS)
        schedule = SCHEDULE.overridden(options)
        device = job.device_for(network, schedule)
        tensors = (torch.tensor(array, device=device) for array in (values, present, jitter))
        train(network.to(device).objective(*tensors), schedule, job.rng, job.progress)
        return network.cpu()

    def forward(self, windows: Tensor) -> Tensor:
        """From (batch, lookback) to the same shape: each patch's prediction of the patch after it."""
        patches = windows.unflatten(1, (-1, self.patch)).transpose(0, 1)
        return self.output(self.cells(patches)).transpose(0, 1).flatten(1)

    def objective(self, values: Tensor, present: Tensor, jitter: Tensor) -> Autograd:
        """The squared error on the rows that are present. Those that bridge a gap are only read.

        Each step adds a new stretch of `jitter` to what is read, lest a short record be memorised.
        """
        jitters = cycle(jitter.unfold(0, self.lookback, 1))
        windows, counted = (rows.unfold(0, self.lookback + self.patch, 1) for rows in (values, present))
        # The early predictions of a window are made with too little to go on.
        scored = self.patch * math.ceil(self.lookback / self.patch / 3)

        def loss(batch: Batch) -> Tensor:
            chosen = windows[batch]
            predicted = self(chosen[:, : self.lookback] + next(jitters))
            return ((predicted[:, -scored:] - chosen[:, -scored:]) * counted[batch, -scored:]).square().mean()

        return Autograd(self, loss, len(windows), {})

    def curve(self, inputs: Floats) -> Floats:
        """Between rows, a straight line; before the first row that can be predicted, 0."""
        last, step = self.grid.tolist()
        ahead = (inputs - last) / step
        past = self._within() if (ahead < 1).any() else np.zeros(0)
        future = self._beyond(math.ceil(ahead.max(initial=1)) + 1)
        return np.interp(
            ahead, np.arange(1 - len(past), len(future) + 1), np.concatenate([past, future]), left=0
        )

    def _within(self) -> Floats:
        """The record's last rows, each patch as predicted from the true rows before it."""
        whole_patches = self.history[len(self.history) % self.patch : -self.patch]
        windows = whole_patches.unfold(0, self.lookback, self.patch)
        with torch.inference_mode():
            return torch.cat([self._next(chunk) for chunk in windows.split(CHUNK)]).flatten().numpy()

    def _beyond(self, rows: int) -> Floats:
        if rows > MOST_PREDICTIONS * self.patch:
            raise UsageError(
                f"this recurrent network forecasts at most {MOST_PREDICTIONS * self.patch:,} steps past its "
                "record, one after another; use a shorter --horizon or another --model"
            )
        # Fed its own output, a network can run away to values that it never learnt to read.
        low, high = self.history.min(), self.history.max()
        window, path = self.history[None, -self.lookback :], []
        with torch.inference_mode():
            for _ in range(math.ceil(rows / self.patch)):
                path.append(self._next(window).clamp(low, high))
                window = torch.cat([window[:, self.patch :], path[-1]], dim=1)
        return torch.cat(path, dim=1)[0].numpy()

    def _next(self, windows: Tensor) -> Tensor:
        return self(windows)[:, -self.patch :]


def check_even(model: str, elapsed: Floats) -> None:
    """A quarter of a step allows for rounded times, and for days that daylight saving makes 23 hours long."""
    places = _places(elapsed)
    if np.diff(places).min() >= 1 and places[-1] + 1 - len(elapsed) <= MISSING * (places[-1] + 1):
        step = (elapsed[-1] - elapsed[0]) / places[-1]
        if np.abs(elapsed - elapsed[0] - places * step).max() < step / 4:
            return
    raise UsageError(
        f"--model {model} needs evenly spaced times, and these have repeats or too many gaps; "
        "--resample at a step that leaves few, or choose a model such as sine-reg"
    )


def _places(times: Floats) -> Floats:
    """The number of usual steps from the first row to each. `check_even` judges how well they fit."""
    gaps = np.diff(times)
    return np.append(0, np.round(gaps * (grid_rate(gaps, share=0) or 0)).cumsum())


def _bridged(sample: Sample) -> tuple[Floats, Mask]:
    """A value at each place on the grid, and whether a row is there.

    The detected cycles run on through a gap, and only what they leave is interpolated across it.
    """
    places = _places(sample.inputs).astype(np.int64)
    present = np.bincount(places) > 0
    values = np.zeros(len(present))
    values[places] = sample.values
    gaps = np.flatnonzero(~present)
    if len(gaps):
        edges = np.setdiff1d(np.append(gaps - 1, gaps + 1), gaps)
        in_gaps, at_edges = (sample.pilot.waves(rows / places[-1]) for rows in (gaps, edges))
        values[gaps] = in_gaps + np.interp(gaps, edges, values[edges] - at_edges)
    return values, present


def _suited_lookback(pilot: Pilot, rows: int) -> int:
    """Two turns of the longest strong cycle."""
    strong = pilot.repeats[pilot.amplitudes >= STRONG * pilot.amplitudes.max(initial=0)]
    wanted = 2 * rows / strong
    within_reach = wanted[wanted <= LONGEST_LOOKBACK]
    shortest = MOST_READS * math.ceil(rows / MOST_PATCHES)
    return max(min(round(within_reach.max(initial=shortest)), rows // 3), 1)
