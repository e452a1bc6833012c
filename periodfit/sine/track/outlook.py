"""The forecast from one regime, at any leads.

    median = Σ weightₖ(lead) · expertₖ(lead)

The gate is asked at every lead in the first cycles. Further out it is asked at ever fewer cycles, and its
answers are interpolated between the two nearest at the same phase. The experts are exact at every row.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.sine.track import gate
from periodfit.sine.track.distribution import Distribution, shapes_of
from periodfit.sine.track.experts import LEVEL_TWINS, VIEW_OF
from periodfit.sine.track.mixture import Mixture
from periodfit.sine.track.views import VIEWS

ASKED_CYCLES = np.unique(np.rint(2 ** (np.arange(150) / 3))) - 1
"""The numbers of whole cycles ahead at which the gate is asked: three in each doubling."""
ROWS_AT_ONCE = 2048
"""So many rows of all the experts fit in a processor's cache."""
_SHARES = np.array([[view.fast, view.slow or view.indexed] for view in VIEWS.values()], float)[VIEW_OF]


class Outlook:
    def __init__(self, mixture: Mixture, leads: Floats, fast: Floats, slow: Floats) -> None:
        """`fast` and `slow` are the detected cycles at each lead."""
        self._mixture, self._leads, regime = mixture, leads, mixture.regime
        self._cycles = np.array([fast, slow])
        asked, self._around, self._fractions = _asked_leads(leads, regime.history.periods.main or 1)
        answers = [gate.answer(mixture.inputs(asked[rows])) for rows in _chunks(len(asked))]
        self._answer = gate.Answer(*map(np.concatenate, zip(*answers, strict=True)))
        self.distribution = Distribution(
            self._combined(self._cycles, slice(None)),
            self._at_rows(self._answer.amplitudes).transpose(1, 2, 0)
            * mixture.backtest.season(regime.history.end + leads),
            shapes_of(regime.residuals),
        )

    def _at_rows(self, answers: Floats, rows: slice = slice(None)) -> Floats:
        before, after = answers[self._around[:, rows]]
        return before + ((after - before).T * self._fractions[rows]).T

    def _combined(self, cycles: Floats, experts: Ints | slice) -> Floats:
        result = np.empty(len(self._leads))
        for rows in _chunks(len(result)):
            leads, (fast, slow) = self._leads[rows], cycles[:, rows]
            forecasts = self._mixture.forecasts(leads, fast, slow)[:, experts]
            first = forecasts[:, :1]  # Measured from one of them, experts that agree give exactly that.
            result[rows] = first[:, 0] + np.vecdot(
                self._at_rows(self._answer.weights, rows), forecasts - first
            )
        return result

    @cached_property
    def trend(self) -> Floats:
        """The level at each lead: the same rules with the same weights, and no cycle."""
        return self._combined(0 * self._cycles, LEVEL_TWINS)

    @cached_property
    def shares(self) -> Floats:
        """The weight on the fast and on the slow detected cycles, × leads."""
        return self._at_rows(self._answer.weights @ _SHARES).T * self._mixture.regime.gain


def _chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, count, ROWS_AT_ONCE))


def _asked_leads(leads: Floats, period: float) -> tuple[Floats, Ints, Floats]:
    """Return the leads to ask at, which two of them lie around each row, and how far it is between them."""
    cycles, phases = np.divmod(np.rint(leads).clip(1) - 1, period)
    places = np.asarray(np.interp(cycles, ASKED_CYCLES, np.arange(len(ASKED_CYCLES))))
    sides = ASKED_CYCLES[np.array([np.floor(places), np.ceil(places)], np.int64)]
    asked, around = np.unique(np.rint(1 + phases + period * sides), return_inverse=True)
    return asked, around.reshape(2, -1), places % 1
