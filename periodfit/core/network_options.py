"""Options of the gradient-trained models. Importing this loads nothing numeric."""

from dataclasses import dataclass

OPTIMIZERS = ("adam", "sgd", "rmsprop", "laprop")
PENALTIES = ("none", "l1", "non-convex")
GRID_STARTS = ("grid", "normal")
PERCEPTRON_STARTS = ("peaks", "random")
DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class NetworkOptions:
    """None leaves the choice to the model."""

    layers: tuple[int, ...] | None = None
    """The width of each hidden layer."""
    steps: int | None = None
    batch_size: int | None = None
    rate: float | None = None
    optimizer: str | None = None
    """One of `OPTIMIZERS`; sgd has momentum 0.9."""
    start: str | None = None
    """The first frequencies: grid or normal for the gradient solver, peaks or random for a perceptron."""
    penalty: str | None = None
    """One of `PENALTIES`."""
    snake_a: float | None = None
    learn_a: bool | None = None
    lookback: int | None = None
    """The rows that a recurrent network reads before each prediction."""


_TRAINING = frozenset({"layers", "steps", "batch_size", "rate", "optimizer"})
_SNAKE = frozenset({"snake_a", "learn_a"})
_PERIODIC = _TRAINING | {"start"}
_RECURRENT = _TRAINING | {"lookback"}

MODEL_OPTIONS: dict[str, frozenset[str]] = {
    "sine-reg": _PERIODIC | {"penalty"},
    "sine": _TRAINING,
    "snake": _PERIODIC | _SNAKE,
    "relu": _TRAINING,
    "leaky-relu": _TRAINING,
    "tanh": _TRAINING,
    "swish": _TRAINING,
    "sin": _PERIODIC,
    "x+sin": _PERIODIC,
    "sin+cos": _PERIODIC,
    "rnn": _RECURRENT,
    "lstm": _RECURRENT,
    "snake-lstm": _RECURRENT | _SNAKE,
}
"""The `NetworkOptions` fields that each model uses; sine-reg uses them under `--solver gradient` alone.

No network uses known periods, period limits, row errors, holidays or regressors.
"""
