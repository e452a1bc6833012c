"""`sine-reg --solver newton`, as the registry sees it."""

from __future__ import annotations

from typing import Any

from periodfit.core.observations import Observations
from periodfit.core.protocol import Progress
from periodfit.core.settings import Settings
from periodfit.sine.track.fitted import SineModel


def fit(observations: Observations, settings: Settings, progress: Progress) -> SineModel:
    # A saved model needs neither the solver nor the time that SciPy takes to import.
    from periodfit.sine.track.assembly import assemble

    return assemble(observations, settings, progress)


def restore(state: dict[str, Any]) -> SineModel:
    return SineModel.restore(state)
