"""Refusals that come before any training."""

import math

from periodfit.core.errors import UsageError
from periodfit.core.network_options import (
    GRID_STARTS,
    OPTIMIZERS,
    PENALTIES,
    PERCEPTRON_STARTS,
    NetworkOptions,
)
from periodfit.networks.network import CHUNK

MOST_WEIGHTS = 20_000_000
"""Training holds several copies of them, and a saved model spells each one out."""
MOST_ACTIVATIONS = 200_000_000
"""Of a batch or a chunk, at 8 bytes each."""
USUAL_BATCH = 128


def check_options(model: str, options: NetworkOptions, rows: int) -> None:
    _check_choice("--optimizer", options.optimizer, OPTIMIZERS)
    _check_choice("--penalty", options.penalty, PENALTIES)
    _check_choice("--start", options.start, GRID_STARTS if model == "sine-reg" else PERCEPTRON_STARTS)
    for flag, count in ("--steps", options.steps), ("--batch-size", options.batch_size):
        _check_count(flag, count)
    for flag, number in ("--rate", options.rate), ("--snake-a", options.snake_a):
        if number is not None and not 0 < number < math.inf:
            raise UsageError(f"{flag} must be a positive number, not {number:g}")
    _check_count("--lookback", options.lookback)
    if options.lookback and options.lookback > rows // 2:
        raise UsageError(f"--lookback {options.lookback} is more than half of the {rows:,} rows")
    if options.layers is not None:
        _check_layers(model, options.layers, min(options.batch_size or USUAL_BATCH, rows))


def _check_layers(model: str, layers: tuple[int, ...], batch: int) -> None:
    if not layers:
        raise UsageError("--layers needs at least one width, such as 64,64")
    for width in layers:
        _check_count("each of --layers", width)
    if len(layers) > 1 and model in ("sine-reg", "sine"):
        raise UsageError(f"--model {model} has one hidden layer: give --layers a single width")
    # An LSTM has four weights for each pair of its neurons.
    widest, gates = max(layers), {"rnn": 1, "lstm": 4, "snake-lstm": 4}.get(model, 0)
    weights = widest**2 * (len(layers) - 1 + gates * len(layers))
    if weights > MOST_WEIGHTS or sum(layers) * max(batch, CHUNK) > MOST_ACTIVATIONS:
        raise UsageError("this network would exhaust memory; use narrower --layers or a smaller --batch-size")


def _check_choice(flag: str, given: str | None, choices: tuple[str, ...]) -> None:
    if given is not None and given not in choices:
        raise UsageError(f"{flag} {given!r} is unknown for this model: choose from {', '.join(choices)}")


def _check_count(flag: str, count: int | None) -> None:
    if count is not None and not (isinstance(count, int) and count >= 1):
        raise UsageError(f"{flag} must be a whole number from 1 up, not {count!r}")
