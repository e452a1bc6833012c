"""The sums of a batch, each of which is fitted as a series, and the ids that have stopped."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence

import pandas as pd

from periodfit.core.errors import PeriodfitWarning
from periodfit.forecast.age import is_old
from periodfit.forecast.batch import Id
from periodfit.forecast.forecaster import Forecaster
from periodfit.forecast.pooling import like_members
from periodfit.forecast.two_way import TwoWayFit
from periodfit.reading.series import Series

NAMED = 5


def sum_ids(forecasters: Mapping[Id, Forecaster]) -> list[str]:
    """Return them with each after those that it is a part of."""
    return list(dict.fromkeys(id for forecaster in forecasters.values() for id in forecaster.sums))


def members_of_sums(forecasters: Mapping[Id, Forecaster]) -> dict[str, list[Id]]:
    """Return the series that each sum adds up, which are those that have not stopped."""
    members: dict[str, list[Id]] = {}
    others = {*sum_ids(forecasters), *stopped(forecasters)}
    for id in (id for id in forecasters if id not in others):
        for total in forecasters[id].sums:
            members.setdefault(total, []).append(id)
    return members


def stopped(forecasters: Mapping[Id, Forecaster]) -> list[Id]:
    """Return the series whose last row is long before the batch's.

    Where most are like that, the series merely cover different times, unless they are added up.
    """
    sums = set(sum_ids(forecasters))
    timelines = {id: one.timeline for id, one in forecasters.items() if id not in sums}
    end = max(timeline.last for timeline in timelines.values())
    ended = [id for id, timeline in timelines.items() if timeline.last < end and is_old(timeline, end)]
    return ended if sums or 2 * len(ended) < len(timelines) else []


def warn_of_stopped(forecasters: Mapping[Id, Forecaster], ids: Sequence[Id], outcome: str) -> None:
    timelines = {id: forecasters[id].timeline for id in ids[:NAMED]}
    named = ", ".join(f"{id!r} ({one.format(pd.Index([one.last]))[0]})" for id, one in timelines.items())
    more = f" and {len(ids) - NAMED:,} more" if ids[NAMED:] else ""
    message = f"series {named}{more} stopped long before the others: {outcome}"
    warnings.warn(message, PeriodfitWarning, stacklevel=2)


def summed(id: str, members: Sequence[Series]) -> Series:
    """Return the sum as if each series had always been there, so that its past is like its future."""
    table = TwoWayFit(members)
    return like_members(members, f"series {id!r}", table.stamps, table.total())
