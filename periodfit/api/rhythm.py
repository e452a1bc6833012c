"""The rhythms of fitted models, for `Fitted` and the command alike."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from periodfit.api.models import Models
from periodfit.core.options import build
from periodfit.forecast.batch import Id
from periodfit.forecast.spectrum_options import RhythmOptions

if TYPE_CHECKING:
    from periodfit.forecast.rhythm import Followed


def rhythms(models: Models, keywords: Mapping[str, Any]) -> dict[Id, Followed]:
    from periodfit.forecast.rhythm import followed  # SciPy's import is spared a saved model.

    task = partial(followed, build(RhythmOptions, keywords).period)
    return dict(models.workers.each(task, models.with_data("a rhythm")))
