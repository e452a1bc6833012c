"""The default solver with one part taken out. The parts are patched here, so the solver needs no switches."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from unittest.mock import patch

import numpy as np

from periodfit.sine.detect import proposals, search, trial_fits
from periodfit.sine.detect.families import Family

Removal = Callable[[], AbstractContextManager[object]]


def _without(target: str, replacement: object) -> Removal:
    return partial(patch, f"periodfit.sine.{target}", replacement)


def _without_proposer(proposer: object) -> Removal:
    assert proposer in search.PROPOSERS
    return _without("detect.search.PROPOSERS", tuple(one for one in search.PROPOSERS if one is not proposer))


def _nothing(*_: object) -> None:
    return None


ABLATIONS = {
    "known clocks": _without("detect.families.Catalogue._add_clocks", _nothing),
    "tidal constituents": _without_proposer(proposals.into_tides),
    "side bands": _without("detect.families._side_bands", lambda *_: Family((), 1e-9)),
    "trial fits": _without_proposer(trial_fits.next_trial),
    "growth with the level": _without("detect.discovery.growth_exponent", lambda *_: 0.0),
    "the main cycle as a table": _without("track.periods.MOST_STEPS", 3),
    "short memory": _without("track.autoregression.FEWEST_PAIRS", np.inf),
    "shifts and episodes": _without("robust.shifts.SHORTEST_SERIES", np.inf),
    "outliers": _without("robust.outliers.Leaps.outliers", lambda leaps, _: leaps.beyond(np.inf)),
}
