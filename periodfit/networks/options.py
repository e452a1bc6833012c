"""Options of the gradient-trained models. Importing this loads nothing numeric."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkOptions:
    """None leaves the choice to the model."""

    layers: tuple[int, ...] | None = None
    """The width of each hidden layer."""
    steps: int | None = None
    batch_size: int | None = None
    rate: float | None = None
    optimizer: str | None = None
    """adam, sgd, rmsprop or laprop."""
    start: str | None = None
    """grid or normal: the first frequencies of the gradient solver."""
    penalty: str | None = None
    """none, l1 or non-convex."""
    snake_a: float | None = None
    learn_a: bool | None = None
