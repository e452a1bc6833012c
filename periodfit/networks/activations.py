"""The activations that the two papers compare."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional


class Snake(nn.Module):
    """`x + sin²(a·x) / a`, from Ziyin, Hartwig and Ueda, "Neural networks fail to learn periodic functions".

    `features` gives each entry of the input's last axis its own `a`. With `corrected`, the result is
    divided by its standard deviation on a standard normal input, so that a deep stack keeps unit variance.
    """

    a: Tensor

    def __init__(
        self, a: float = 1.0, *, learnable: bool = False, features: int = 1, corrected: bool = False
    ) -> None:
        super().__init__()
        if a == 0:
            raise ValueError("Snake divides by a, which cannot be 0")
        self.corrected = corrected
        initial = torch.full((features,) if features > 1 else (), float(a))
        if learnable:
            self.a = nn.Parameter(initial)
        else:
            self.register_buffer("a", initial)

    def forward(self, x: Tensor) -> Tensor:
        result = torch.addcdiv(x, torch.sin(self.a * x).square(), self.a)
        return result * self.variance().rsqrt() if self.corrected else result

    def variance(self) -> Tensor:
        """Of the uncorrected result, on a standard normal input."""
        return 1 + torch.expm1(-4 * self.a**2) ** 2 / (8 * self.a**2)


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "leaky-relu": functional.leaky_relu,
    "tanh": torch.tanh,
    "swish": functional.silu,
    "sin": torch.sin,
    "x+sin": lambda x: x + torch.sin(x),
    "sin+cos": lambda x: torch.sin(x) + torch.cos(x),
}
"""Those without parameters."""
