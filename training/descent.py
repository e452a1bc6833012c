"""Stochastic gradient descent on the gate's quantile loss."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from periodfit.core.arrays import Floats
from periodfit.core.normal import normal_chances
from periodfit.sine.track import gate
from periodfit.sine.track.distribution import FIXED_SHAPES, MASSES, RESIDUALS, SHAPES
from periodfit.sine.track.features import Sizes
from training.samples import PLACES, SCORES, Samples

Tensors = dict[str, Tensor]

WIDTH, BATCH, RATE, DECAY = 64, 512, 3e-3, 0.1
SERIES_NOISE, LEAD_NOISE = 0.5, 0.05
"""The noise that is added to the context, in its standard deviations. Without much of it on the features of a
whole series, the gate learns to recognise the series and to remember its future."""
IDEAL, PRECISE = torch.tensor([0.35, 1.5]), 0.03
"""The weight of the log distance from the ideal median or mean, where that is known, and the distance in past
losses below which it no longer matters. It teaches precision."""
FARTHEST_ODDS = 4.0
"""The most by which a far row is drawn more often than a near one."""
WILD = 50.0
"""The loss, in past losses, beyond which a row's pull fades."""

ALL_SCORES = np.r_[-SCORES, 0, SCORES]
PROBABILITIES = torch.tensor(normal_chances(ALL_SCORES), dtype=torch.float32)
_SPACINGS = np.gradient(np.r_[0, SCORES])[1:] * np.exp(-(SCORES**2) / 4)
_WEIGHTS = np.r_[_SPACINGS, 0.9, _SPACINGS]
WEIGHTS = torch.tensor(2 * _WEIGHTS / _WEIGHTS.sum(), dtype=torch.float32)
"""Of each quantile's loss. The median and the tails count for more than in the CRPS."""
_MASSES = np.gradient(np.r_[0, SCORES])[1:] * np.exp(-(SCORES**2) / 2)
_MASSES = np.r_[_MASSES, SCORES[0], _MASSES]
CRPS_WEIGHTS = torch.tensor(_MASSES / _MASSES.sum(), dtype=torch.float32)
"""The probability that each quantile stands for."""
SHAPES_AND_MEANS = torch.tensor(np.c_[FIXED_SHAPES[:, PLACES], FIXED_SHAPES @ MASSES], dtype=torch.float32)


def quantiles(parameters: gate.Parameters, rows: Tensors) -> tuple[Tensor, Tensor]:
    """Return rows × ALL_SCORES, and rows × sides: what each side adds to the mean beyond those quantiles."""
    answer = gate.forward(
        parameters, gate.GateInputs(*(rows[name].float() for name in gate.GateInputs._fields)), torch
    )
    median = (answer.weights * rows["forecasts"]).sum(1)[:, None]
    amplitudes = answer.amplitudes * rows["season"][:, None, None]
    offsets = amplitudes[:, :, :RESIDUALS] @ SHAPES_AND_MEANS
    offsets = offsets + amplitudes[:, :, RESIDUALS:] * rows["shape"]
    missed = offsets[:, :, -1] - offsets[:, :, :-1] @ CRPS_WEIGHTS[: len(SCORES)]
    return torch.cat([median - offsets[:, 0, :-1], median, median + offsets[:, 1, :-1]], 1), missed


def losses(parameters: gate.Parameters, rows: Tensors) -> Tensor:
    """Return each row's. Below a floor a quantile is as good as on it, but for a slight pull back."""
    floor = torch.minimum(rows["floor"], rows["truth"])[:, None]
    free, missed = quantiles(parameters, rows)
    lift = (floor - free).clip(0)
    limited, is_unbounded = free + 0.98 * lift, lift[:, len(SCORES) - 1] == 0
    mean = (free + lift) @ CRPS_WEIGHTS + missed[:, 1] - missed[:, 0] * is_unbounded
    centres = torch.stack([limited[:, len(SCORES)], mean], 1)
    distances = (centres - rows["ideal"].nan_to_num()).abs() * rows["ideal"].isfinite()
    # Rows at quiet phases count for more, or a closed shop's band would cost nothing.
    pinball = _pinball(limited, rows["truth"]) / rows["quiet"]
    return WILD * torch.log1p(pinball / WILD) + torch.log1p(distances / PRECISE) @ IDEAL


def _pinball(forecasts: Tensor, truth: Tensor) -> Tensor:
    misses = truth[:, None] - forecasts
    return torch.maximum(PROBABILITIES * misses, (PROBABILITIES - 1) * misses) @ WEIGHTS


def scores(parameters: gate.Parameters, samples: Samples) -> tuple[float, float]:
    """Return the mean log of one more than the quantile loss, and the share of rows within the 80 % band."""
    rows = _tensors(samples)
    forecasts = quantiles(_tensors(parameters), rows)[0]
    band = forecasts[:, [(PROBABILITIES - p).abs().argmin() for p in (0.1, 0.9)]]
    inside = (band[:, 0] <= rows["truth"]) & (rows["truth"] <= band[:, 1])
    return float(_pinball(forecasts, rows["truth"]).log1p().mean()), float(inside.float().mean())


def _tensors(arrays: gate.Parameters) -> Tensors:
    return {name: torch.as_tensor(array) for name, array in arrays.items()}


def untrained(samples: Samples, seed: int = 0) -> Tensors:
    _, experts, features = samples["experts"].shape
    chosen = WIDTH + features
    layers = {
        "input": (samples["context"].shape[1] + len(gate.POOLS) * features, WIDTH),
        "first": (WIDTH, WIDTH),
        "second": (WIDTH, WIDTH),
        "slopes": (WIDTH, features),
        "biases": (WIDTH, experts),
        "sizes": (chosen, 2 * samples["sizes"].shape[1]),
        "disagreement": (chosen, 1),
        "shapes": (chosen, 2 * SHAPES),
    }
    generator, parameters = torch.Generator().manual_seed(seed), {}
    for name, (inputs, outputs) in layers.items():
        size = (0.5 if name in ("input", "first", "second") else 0.05) / inputs**0.5
        parameters[name] = size * torch.randn(inputs, outputs, generator=generator)
        parameters[f"{name} bias"] = torch.zeros(outputs)
    return parameters


def descend(samples: Samples, odds: Floats, steps: int, seed: int = 0) -> dict[str, Floats]:
    """Return the gate's parameters. `odds` are those of drawing each row."""
    rows, sizes = _tensors(samples), Sizes(*samples["sizes"].T)
    # Leads past the backtest's reach are few, and there the experts' losses tell least.
    odds = odds * (sizes.grown / sizes.long).clip(1, FARTHEST_ODDS)
    context = rows["context"].float()
    deviation, mean = torch.std_mean(context, 0)
    deviation += 0.05
    of_series = (context[1:] == context[:-1]).float().mean(0) > 0.9
    noise = torch.where(of_series, SERIES_NOISE, LEAD_NOISE)
    parameters = {name: one.requires_grad_() for name, one in untrained(samples, seed).items()}
    optimizer = torch.optim.AdamW(parameters.values(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, total_steps=steps, pct_start=0.1)
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    for drawn in torch.from_numpy(
        np.random.default_rng(seed).choice(len(odds), (steps, BATCH), p=odds / odds.sum())
    ):
        batch = {name: column[drawn] for name, column in rows.items()}
        batch["context"] = (batch["context"] - mean) / deviation + noise * torch.randn(BATCH, len(noise))
        optimizer.zero_grad()
        losses(parameters, batch).mean().backward()
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        optimizer.step()
        schedule.step()
    # The context was standardised, which the first layer now does itself.
    with torch.no_grad():
        parameters["input"][: len(mean)] /= deviation[:, None]
        parameters["input bias"] -= mean @ parameters["input"][: len(mean)]
    return {name: one.detach().numpy() for name, one in parameters.items()}
