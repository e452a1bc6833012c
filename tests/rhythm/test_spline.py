import numpy as np
import pytest
from scipy.interpolate import BSpline

from periodfit.rhythm.spline import BSplines, smoothed


def test_the_basis_is_that_of_scipy(rng):
    times, coefficients = np.r_[0, rng.random(50), 1], rng.normal(size=10)
    exact = BSpline(np.arange(-3, 11) / 7, coefficients, 3)
    np.testing.assert_allclose(BSplines(times, 7).matrix @ coefficients, exact(times), atol=1e-12)
    np.testing.assert_allclose(
        BSplines(times, 7, slopes=True).matrix @ coefficients, exact(times, 1), atol=1e-10
    )


@pytest.mark.parametrize("degree", [2, 3])
def test_the_banded_fit_solves_the_dense_equations_from_any_start(degree, rng):
    times, weights = np.sort(rng.random(300)), rng.uniform(50, 150, 300)
    values, basis = np.sin(9 * times) + rng.normal(0, 0.1, 300), BSplines(times, 20)
    design, start = basis.matrix.toarray(), rng.normal(size=basis.size)
    spline = smoothed(basis, weights, weights * (values - design @ start), start, degree=degree)
    gram, differences = design.T * weights @ design, np.diff(np.eye(basis.size), degree, axis=0)
    precision = gram + (spline.factor[0, 0] ** 2 - gram[0, 0]) * differences.T @ differences
    np.testing.assert_allclose(spline.coefficients, np.linalg.solve(precision, design.T * weights @ values))
    variances = np.diag(design @ np.linalg.inv(precision) @ design.T)
    np.testing.assert_allclose(spline.errors(basis) ** 2, variances)
    assert np.std(spline.at(basis) - np.sin(9 * times)) < 0.05
