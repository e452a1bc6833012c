"""--blend: a pretrained Chronos-2 forecasts the rows that each model holds, without their known effects."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.arrays import Floats
from periodfit.core.errors import DataError, UsageError
from periodfit.core.normal import normal_quantiles
from periodfit.core.paths import resolved
from periodfit.core.protocol import Progress
from periodfit.forecast.batch import Id, silent
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.options import Blending
from periodfit.sine.model import SineModel
from periodfit.sine.track.blending import BlendedTracker, Opinion, context_of

BATCH = 16
LONGEST_WAIT = 86_400
"""Seconds. The hub's HTTP client fails outright on a timeout of some weeks."""


@cache
def pipeline(options: Blending) -> Any:
    """Return the model from its folder, or else from the hub's cache, to which it is downloaded once."""
    try:
        import huggingface_hub as hub
        from chronos import Chronos2Pipeline
        from transformers.utils import logging
    except ImportError as error:
        raise UsageError("--blend needs Chronos: install periodfit with its 'blend' extra") from error
    from periodfit.networks.devices import choose_device

    device, folder = choose_device(options.device, math.inf), resolved(str(options.blend))
    hub.constants.HF_HUB_ETAG_TIMEOUT = min(hub.constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    logging.disable_progress_bar()
    try:
        return Chronos2Pipeline.from_pretrained(
            folder if folder.is_dir() else options.blend, device_map=device
        )
    except Exception as error:  # The hub, the disk and the model's own checks each have their errors.
        cause = str(error).partition("\n")[0]
        raise DataError(f"--blend {options.blend}: no Chronos-2 model can be loaded: {cause}") from error


def blended(
    options: Blending,
    forecasters: Mapping[Id, Forecaster],
    wanted: Mapping[Id, pd.Index],
    progress: Progress = silent,
) -> dict[Id, Forecaster]:
    """Return the forecasters, blended as far ahead as the times that are wanted of each."""
    chronos, result = pipeline(options), dict(forecasters)
    reach, patch = chronos.model_prediction_length, chronos.model_output_patch_size
    models = {id: model for id in wanted if isinstance(model := forecasters[id].causal("--blend"), SineModel)}
    # Series share a batch only if they have one shape, so that none changes another's forecast.
    shapes: dict[tuple[int, int], dict[Id, Floats]] = {}
    for id, model in models.items():
        tracker = model.tracker
        leads = tracker.grid.positions(forecasters[id].timeline.times(wanted[id])) - tracker.history.end
        if (
            len(leads := leads[(leads > 0) & (leads < reach)])
            and (context := context_of(tracker)) is not None
        ):
            context = context[-chronos.model_context_length :]
            shape = math.ceil(len(context) / patch), math.ceil(leads.max() / patch)
            shapes.setdefault(shape, {})[id] = context
    scores, done = normal_quantiles(chronos.quantiles), 0
    for (_, patches), contexts in shapes.items():
        # Single precision would round away the changes of a series that is far from zero.
        inputs = [(context - context[-1]).astype(np.float32) for context in contexts.values()]
        answers = chronos.predict(inputs, prediction_length=patches * patch, batch_size=BATCH)
        for (id, context), answer in zip(contexts.items(), answers, strict=True):
            opinion = Opinion(scores, np.sort(answer[0].double().numpy(), axis=0) + context[-1], reach)
            model = replace(models[id], tracker=BlendedTracker.adding(opinion, models[id].tracker))
            result[id] = replace(forecasters[id], model=model)
        done += len(contexts)
        progress(done / len(models), "Chronos-2")
    return result
