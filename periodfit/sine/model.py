"""`sine-reg --solver newton`, as the registry sees it."""

from __future__ import annotations

from typing import Any

from periodfit.forecast.protocol import Observations, Progress
from periodfit.forecast.settings import Settings
from periodfit.sine.fitted import SineModel


def fit(observations: Observations, settings: Settings, progress: Progress) -> SineModel:
    # A saved model needs neither the solver nor the time that SciPy takes to import.
    from periodfit.sine.assembly import assemble

    return assemble(observations, settings, progress)


def restore(state: dict[str, Any]) -> SineModel:
    return SineModel.restore(state)
