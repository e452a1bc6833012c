"""Adam, SGD with momentum, RMSprop and LaProp, as directions of descent for one flat vector.

With m and v the running means of the gradient g and of g², the directions are m/√v (Adam), m (SGD), g/√v
(RMSprop), and the running mean of g/√v (LaProp). Each costs a few passes over the vector.

`torch.optim` lacks LaProp, and on networks this small its bookkeeping costs more than the gradient.
No rule reads a number back from the device.
"""

import torch
from torch import Tensor

MOMENTUM = 0.9
"""This, the decays and the ε below are each method's customary values."""


class Optimizer:
    """Remembers running means of the gradient and of its square."""

    def __init__(self, parameters: Tensor) -> None:
        self.mean = torch.zeros_like(parameters)
        self.square = torch.zeros_like(parameters)

    def direction(self, gradient: Tensor, step: int) -> Tensor:
        """What to subtract from the parameters at a rate of 1. Steps count from 1."""
        raise NotImplementedError

    def _mean_square(self, gradient: Tensor, decay: float) -> Tensor:
        return self.square.mul_(decay).addcmul_(gradient, gradient, value=1 - decay)

    def _unbiased_size(self, gradient: Tensor, step: int, epsilon: float) -> Tensor:
        return self._mean_square(gradient, 0.999).div(1 - 0.999**step).sqrt_().add_(epsilon)

    def _unbiased_mean(self, gradient: Tensor, step: int) -> Tensor:
        return self.mean.lerp_(gradient, 1 - MOMENTUM).div(1 - MOMENTUM**step)


class Sgd(Optimizer):
    def direction(self, gradient: Tensor, step: int) -> Tensor:
        return torch.add(gradient, self.mean, alpha=MOMENTUM, out=self.mean)


class RmsProp(Optimizer):
    def direction(self, gradient: Tensor, step: int) -> Tensor:
        return gradient / self._mean_square(gradient, 0.99).sqrt().add_(1e-8)


class Adam(Optimizer):
    def direction(self, gradient: Tensor, step: int) -> Tensor:
        return self._unbiased_mean(gradient, step).div_(self._unbiased_size(gradient, step, 1e-8))


class LaProp(Optimizer):
    """Adam with the gradient normalised before the momentum (Ziyin, Wang and Ueda, 2020)."""

    def direction(self, gradient: Tensor, step: int) -> Tensor:
        return self._unbiased_mean(gradient / self._unbiased_size(gradient, step, 1e-15), step)


RULES: dict[str, type[Optimizer]] = {"adam": Adam, "sgd": Sgd, "rmsprop": RmsProp, "laprop": LaProp}
