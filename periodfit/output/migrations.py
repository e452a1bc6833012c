"""Bring a saved model of an earlier format up to the current one, with the same forecasts."""

from __future__ import annotations

from typing import Any

import numpy as np

from periodfit.sine.track import tails


def upgrade(document: dict[str, Any]) -> None:
    if document["format"] < 2:
        for series in document["series"]:
            if series["solver"] == "newton":
                series["state"]["frame"] |= {"holiday_hours": False, "stand_in": None}
                _tabulate_tails(series["state"]["shape"])


def _tabulate_tails(shape: dict[str, Any]) -> None:
    """Format 1 gave each tail one weight, on the curve that `tails.growth_at` interpolates by."""
    shape["growths"] = np.outer(shape.pop("weights"), tails.past_shoulder(tails.SCORES)).tolist()
