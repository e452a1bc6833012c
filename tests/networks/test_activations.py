import numpy as np
import pytest
import torch

from periodfit.networks.activations import Snake


def test_snake_is_a_module_with_the_published_formula():
    x = torch.linspace(-3, 3, 50)
    stack = torch.nn.Sequential(Snake(2.5))
    torch.testing.assert_close(stack(x), x + torch.sin(2.5 * x) ** 2 / 2.5)
    assert not list(stack.parameters())


@pytest.mark.parametrize("a", [0.05, 0.56045, 1, 4])
def test_correction_gives_unit_variance_on_a_standard_normal(a):
    x = torch.linspace(-10, 10, 20_001, dtype=torch.float64)
    density = torch.softmax(-(x**2) / 2, 0)
    y = Snake(a, corrected=True).double()(x)
    assert float(density @ (y - density @ y) ** 2) == pytest.approx(1, abs=1e-9)


def test_each_feature_learns_its_own_a():
    snake = Snake(1.0, learnable=True, features=3).double()
    x = torch.tensor([[0.3, 1.0, 2.0]], dtype=torch.float64)
    snake(x).sum().backward()
    np.testing.assert_allclose(snake.a.grad, (x * torch.sin(2 * x) - torch.sin(x) ** 2)[0])


def test_a_cannot_be_zero():
    with pytest.raises(ValueError, match="cannot be 0"):
        Snake(0)
