import numpy as np

from periodfit.core.floats import float_text


def test_numbers_read_back_exactly():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=1000) * 10.0 ** rng.integers(-300, 300, 1000)
    assert list(map(float, float_text(numbers))) == list(numbers)


def test_special_values():
    numbers = np.array([-0.0, np.nan, np.inf, -np.inf, 10.05, 20.0])
    assert float_text(numbers) == ["0.0", "", "inf", "-inf", "10.05", "20.0"]
    assert float_text(numbers.reshape(2, 3), bare_integers=True) == ["0,,inf", "-inf,10.05,20"]
    assert float_text(numbers[:0]) == []
