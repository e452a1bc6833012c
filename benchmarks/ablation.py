"""The default solver with one part taken out. The parts are patched here, so the solver needs no switches."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from unittest.mock import patch

import numpy as np

from periodfit.sine.detect.families import Ladder


def _without(target: str, replacement: object) -> Callable[[], AbstractContextManager[object]]:
    return partial(patch, f"periodfit.sine.{target}", replacement)


def _nothing(*_: object) -> None:
    return None


ABLATIONS = {
    "known clocks": _without("ladders.Catalogue._add_clocks", _nothing),
    "tidal constituents": _without("search.Search._into_tides", _nothing),
    "side bands": _without("ladders._side_bands", lambda *_: Ladder((), 1e-9)),
    "families on probation": _without("search.next_guess", _nothing),
    "broad peaks": _without("scan.Scan.hump", lambda _, frequencies, *__: 0 * frequencies),
    "alias refits": _without("finding.best_rival", _nothing),
    "shrinkage": _without("shaping._kept_shares", lambda found: dict.fromkeys(found.finding.kept, 1.0)),
    "outliers set aside": _without("robust.GROSS", 1e100),
    "Huber refit": _without("shaping.HUBER", 1e100),
    "wandering amplitudes": _without("shaping._wander", _nothing),
    "growth with the level": _without("discovery.growth_exponent", lambda *_: 0.0),
    "level shifts": _without("slow.find_shifts", lambda *_: np.empty(0, int)),
    "unproved yearly swing": _without("slow._may_hide_a_year", lambda *_: False),
    "short memory": _without("assembly._with_short_memory", lambda _, slow, *__: (slow.knots, slow.level)),
    "calibration on the past": _without("slow._past_misfit", lambda *_: 1.0),
}
