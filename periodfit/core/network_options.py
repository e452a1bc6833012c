"""Options of the gradient-trained models. Importing this loads nothing numeric."""

from dataclasses import dataclass

from periodfit.core.errors import UsageError
from periodfit.core.options import either, option

OPTIMIZERS = ("adam", "sgd", "rmsprop", "laprop")
PENALTIES = ("none", "l1", "non-convex")
GRID_STARTS = ("grid", "normal")
PERCEPTRON_STARTS = ("peaks", "random")
DEVICES = ("auto", "cpu", "cuda")


def _widths(text: str) -> list[int]:
    try:
        return [int(width) for width in text.split(",")]
    except ValueError:
        raise UsageError(f"--layers takes widths such as 64,64, not {text!r}") from None


@dataclass(frozen=True)
class NetworkOptions:
    """None leaves the choice to the model."""

    PANEL = "Networks (each model has its own defaults)"

    layers: tuple[int, ...] | None = option(
        "WIDTHS", "The width of each hidden layer, such as 64,64.", parse=_widths
    )
    steps: int | None = option("N", "Training steps.")
    batch_size: int | None = option("N", "Rows per step.")
    rate: float | None = option("RATE", "The learning rate.")
    optimizer: str | None = option("NAME", f"{either(OPTIMIZERS)}; sgd has momentum 0.9.")
    start: str | None = option(
        "NAME", "First frequencies: grid or normal (sine-reg), peaks or random (perceptrons)."
    )
    penalty: str | None = option("NAME", f"The gradient solver's penalty: {either(PENALTIES)}.")
    snake_a: float | None = option("A", "The frequency of the Snake activation.")
    learn_a: bool | None = option("", "Train Snake's frequency, or hold it.", flags=("--learn-a/--fixed-a",))
    lookback: int | None = option("N", "Rows that a recurrent network reads before each prediction.")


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
