"""Other forecasters, each as a function of a case that returns the forecast of its future rows."""

from __future__ import annotations

import logging
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.collection import Case
from periodfit.core.arrays import Floats


def _days(time: pd.Series) -> Floats:
    if pd.api.types.is_numeric_dtype(time):
        return time.to_numpy(float)
    return ((time - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()


def mean(case: Case) -> Floats:
    return np.full(len(case.future), case.past["value"].mean())


def naive(case: Case) -> Floats:
    return np.full(len(case.future), case.past["value"].iloc[-1])


def prophet(case: Case) -> Floats:
    """With its defaults. Numeric time counts as days."""
    logging.disable(logging.WARNING)
    from prophet import Prophet

    shift = _days(case.past["time"])[0] if pd.api.types.is_numeric_dtype(case.past["time"]) else 0
    past, future = (
        pd.to_datetime(_days(part["time"]) - shift, unit="D") for part in (case.past, case.future)
    )
    model = Prophet().fit(pd.DataFrame({"ds": past, "y": case.past["value"].to_numpy()}))
    return model.predict(pd.DataFrame({"ds": future}))["yhat"].to_numpy()


def _seasons(case: Case) -> list[int]:
    return [length for length in case.seasons if 2 * length <= len(case.past) and length < 1000]


def _by_rows(model: object, case: Case) -> Floats:
    """statsforecast counts rows, so a few missing ones are filled in; opening hours are left closed."""
    past, future = _days(case.past["time"]), _days(case.future["time"])
    gaps = np.diff(np.r_[past, future])
    places = np.r_[0, np.cumsum(np.rint(gaps / np.median(gaps)))].astype(int)
    if places[-1] > 1.2 * len(places):
        places = np.arange(len(places))
    known, ahead = places[: len(past)], np.maximum(places[len(past) :] - places[len(past) - 1] - 1, 0)
    filled = np.interp(np.arange(known[-1] + 1), known, case.past["value"])
    return model.forecast(y=filled, h=ahead.max() + 1)["mean"][ahead]  # type: ignore[attr-defined]


def mstl(case: Case) -> Floats | None:
    """Given the true seasons."""
    from statsforecast.models import MSTL

    return _by_rows(MSTL(_seasons(case)), case) if _seasons(case) else None


def ets(case: Case) -> Floats | None:
    """Given the true season, if it is a short one."""
    from statsforecast.models import AutoETS

    return _by_rows(AutoETS(case.seasons[0]), case) if _seasons(case) and case.seasons[0] <= 12 else None


PEERS: dict[str, Callable[[Case], Floats | None]] = {
    peer.__name__: peer for peer in (mean, naive, prophet, mstl, ets)
}
