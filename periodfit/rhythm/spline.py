"""A penalized cubic spline (Eilers and Marx), whose bandwidth has the highest marginal likelihood.

Its coefficients c minimize Σ w (y − Bc)² + λ Σ s (Δ²c)². The weights w are inverse variances, so the
coefficients' covariance is the inverse of the banded matrix BᵀWB + λ DᵀSD. A large λ gives a straight line,
or a parabola if the penalty is on third differences.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpbsv, dpbtrs
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

from periodfit.core.arrays import TINY, Floats

ORDER = 4
"""The B-splines that overlap at any time."""
_PIECES = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6
"""Each of those as a polynomial in the share of the segment gone by."""
_SMOOTHING = (-14, 26)
"""The range of log λ, in units of a coefficient's mean weight. Beyond it the factor loses its digits."""
_TOLERANCE = 0.3
"""Of log λ, whose quarter is that of the bandwidth."""
_UNSOLVED = 1e100
"""The deviance of a λ at which the matrix cannot be factored."""


class BSplines:
    """The B-splines of equal segments from 0 to 1, at some times; or their slopes."""

    def __init__(self, times: Floats, segments: int, slopes: bool = False) -> None:
        self.size = segments + ORDER - 1
        self._first = np.clip((times * segments).astype(int), 0, segments - 1)
        pieces = np.polynomial.polynomial.polyder(_PIECES.T, slopes, segments)
        self._values = np.polynomial.polynomial.polyval(times * segments - self._first, pieces)
        columns = (self._first[:, None] + np.arange(ORDER)).ravel()
        starts = ORDER * np.arange(len(times) + 1)
        self.matrix = csr_array((self._values.T.ravel(), columns, starts), (len(times), self.size))

    def gram(self, weights: Floats) -> Floats:
        """Return the diagonal of BᵀWB and those below it."""
        bands = np.zeros((ORDER, self.size))
        for row in range(ORDER):
            columns, weighted = self._first + row, weights * self._values[row]
            for below in range(ORDER - row):
                bands[below] += np.bincount(columns, weighted * self._values[row + below], self.size)
        return bands


@dataclass(frozen=True)
class Spline:
    coefficients: Floats
    factor: Floats
    """The banded Cholesky factor of the coefficients' precision."""
    cost: float
    """What the curve's freedom adds to the misfit, in the deviance −2 log p(y)."""
    deviance: float
    """Up to a constant that splines from the same start and pulls share."""
    curvature: float
    """The fall in the deviance from that of the stiffest spline."""

    def at(self, basis: BSplines) -> Floats:
        return basis.matrix @ self.coefficients

    def errors(self, basis: BSplines) -> Floats:
        solved, _ = dpbtrs(self.factor, basis.matrix.T.toarray(), lower=True)
        return np.sqrt(basis.matrix.multiply(solved.T).sum(axis=1))


def smoothed(
    basis: BSplines,
    weights: Floats,
    pulls: Floats,
    start: Floats,
    stiffness: Floats | float = 1,
    degree: int = 2,
) -> Spline:
    """Return the spline nearest to the one with the coefficients `start` plus `pulls / weights`."""
    gram, gradient = basis.gram(weights), basis.matrix.T @ pulls
    shares, difference = stiffness * np.ones(basis.size - degree), np.diff(np.eye(degree + 1), degree)[:, 0]
    penalty, unit = np.zeros_like(gram), gram[0].mean() + TINY
    for row, first in enumerate(difference):
        for below, second in enumerate(difference[row:]):
            penalty[below, row : row + len(shares)] += unit * first * second * shares
    bends = np.diff(start, degree)
    tension = unit * np.convolve(shares * bends, difference)

    def solved(log_smoothing: float) -> tuple[float, Floats, Floats, float]:
        smoothing = np.exp(log_smoothing)
        factor, step, failed = dpbsv(gram + smoothing * penalty, gradient - smoothing * tension, lower=True)
        if failed:
            return _UNSOLVED, start, factor, _UNSOLVED
        roughness = smoothing * unit * shares @ (bends + np.diff(step, degree)) ** 2
        occam = 2 * np.log(factor[0]).sum() - np.log(smoothing * unit * shares).sum()
        misfit = gram[0] @ step**2 - 2 * gradient @ step
        misfit += 2 * sum(gram[k, :-k] @ (step[:-k] * step[k:]) for k in range(1, ORDER))
        return misfit + roughness + occam, start + step, factor, roughness + occam

    found = minimize_scalar(lambda x: solved(x)[0], bounds=_SMOOTHING, options={"xatol": _TOLERANCE})
    least, coefficients, factor, cost = solved(found.x)
    return Spline(coefficients, factor, cost, least, max(solved(_SMOOTHING[1])[0] - least, 0))
