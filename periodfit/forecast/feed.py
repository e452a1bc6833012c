"""The rows that a model holds, and how those of a later file join them. The last word on a time wins."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from periodfit.core.errors import PeriodfitWarning
from periodfit.forecast.spacing import step_of
from periodfit.reading.kept import MOST_STRAYS, near_the_rest
from periodfit.reading.last_bin import LastBin, points
from periodfit.reading.options import ReadOptions
from periodfit.reading.resample import binned
from periodfit.reading.series import Coverage, Series, count_of
from periodfit.timeline import clock
from periodfit.timeline.bins import Bins

AHEAD = 3
"""The time steps between a feed's newest row and a few held ones, past which those were stamped too late."""


@dataclass(frozen=True)
class Feed:
    rows: Series
    """The recent rows as they were read, or their bins."""
    strays: Series
    """A few rows far after the rest. They count once more rows have joined them."""
    last_bin: LastBin | None = None
    refit_at: int = 0
    """For a series that an update added, the number of rows at which it is fitted anew."""

    @classmethod
    def empty(cls, like: Series) -> Feed:
        nothing = replace(like.only(np.arange(0)), notes=(), held_out=None)
        return cls(nothing, nothing, like.last_bin)

    def joined(self, new: Series, options: ReadOptions) -> Feed:
        """Return the feed with these usable rows, which are not yet in bins."""
        if options.resample is not None:
            feed = self._without_a_bin_ahead(new)
            waiting = merged(feed.strays, new)
            far = _far_after(feed.rows.stamps.append(waiting.stamps))
            count = min(max(far, feed._stamped_ahead(waiting, new)), len(waiting))
            feed = feed._with_bins(waiting.only(slice(len(waiting) - count)), options)
            return replace(feed, strays=_trailing(waiting, count, new))
        rows = merged(self.rows, merged(self.strays, new))
        count = max(_far_after(rows.stamps), self._stamped_ahead(rows, new))
        return replace(self, rows=rows.only(slice(len(rows) - count)), strays=_trailing(rows, count, new))

    def _stamped_ahead(self, rows: Series, new: Series) -> int:
        """Return how many rows lie ahead of a feed that has gone on without reaching them."""
        if not len(new):
            return len(self.strays)
        later = rows.stamps[rows.stamps.searchsorted(new.stamps[-1], "right") - 1 :]
        goes_on = len(self.strays) or new.stamps[-1] not in self.rows.stamps
        if not (goes_on and 1 < len(later) <= MOST_STRAYS and new.timeline.cadence.regular):
            return 0
        leap = np.ptp(new.timeline.times(later[:2]).elapsed)
        return len(later) - 1 if leap > AHEAD * step_of(new.timeline) else 0

    def _without_a_bin_ahead(self, new: Series) -> Feed:
        """Return the feed with its last bin among the strays, if that is one row ahead of the new ones."""
        if not (self.last_bin and self.last_bin.count == 1 and len(new)):
            return self
        last = replace(new, **self.last_bin.rows(new.timeline)._asdict())
        is_later = np.asarray(self.rows.stamps > new.stamps[-1])
        if np.count_nonzero(self.rows.values[is_later]) > 1 or not self._stamped_ahead(
            merged(last, new), new
        ):
            return self
        return replace(self, rows=self.rows.only(~is_later), strays=merged(self.strays, last), last_bin=None)

    def _with_bins(self, new: Series, options: ReadOptions) -> Feed:
        """The bins are those that the old rows and the new would give in one file."""
        timeline, held, times = new.timeline, self.last_bin, points(new.stamps)
        rows = (
            merged(self.rows, self._trusted(binned(self._covered(new), options))) if len(new) else self.rows
        )
        if held:
            covers = np.count_nonzero((held.first <= times) & (times <= held.last)) >= held.count
            later = new.only(times >= held.first if covers else times > held.last)
            new = later if covers else merged(replace(new, **held.rows(timeline)._asdict()), later)
            latest = binned(self._covered(new), options, from_the_start=True)
            if not len(later):
                # No row has joined the last bin, but a log may have run on without events.
                return replace(self, rows=merged(latest, rows))
            rows = merged(rows, latest)
        elif not len(new):
            return self
        bins = Bins.of(options.resample, timeline.unit, timeline.first)
        return replace(self, rows=rows, last_bin=LastBin.of(new.measurements, bins, options))

    def _covered(self, rows: Series) -> Series:
        """Return the rows with the span that they vouch for. A log runs on to the last row of any id."""
        assert rows.coverage is not None
        stamps, end = rows.stamps, clock.in_zone(rows.coverage.ends[-1:], rows.timeline.zone)
        if rows.timeline.reading.pooled and not _far_after(self.rows.stamps.append(stamps).append(end)):
            stamps = stamps.append(end).sort_values()
        return replace(rows, coverage=Coverage.of(stamps, rows.coverage.holes))

    def _trusted(self, bins: Series) -> Series:
        """Return a file's bins that fill gaps, and those of an unbroken copy of the latest ones.

        A few late events would otherwise replace the totals of the bins that they fall in.
        """
        held, own = (points(each.stamps)[each.values != 0] for each in (self.rows, bins))
        times, lacking = points(bins.stamps), held[~np.isin(held, own)]
        # The first bin after one that the file lacks may be cut short.
        first = np.searchsorted(times, lacking[-1], "right") + 1 if len(lacking) else 1
        return bins.only(~np.isin(times, held) | (np.arange(len(bins)) >= first))

    def equals(self, other: Feed) -> bool:
        same = self.rows.equals(other.rows) and self.strays.equals(other.strays)
        return same and self.last_bin == other.last_bin


def merged(old: Series, new: Series) -> Series:
    """Return both in time order, without the old rows at the times of new ones, and described as the new."""
    old = old.only(~np.isin(points(old.stamps), points(new.stamps)))
    if not len(old):
        return new
    errors = None
    if old.errors is not None:
        errors = np.r_[
            old.errors, np.full(len(new), np.median(old.errors)) if new.errors is None else new.errors
        ]
    columns: dict[str, Any] = old.regressors
    both = replace(
        new,
        stamps=old.stamps.append(new.stamps),
        values=np.r_[old.values, new.values],
        errors=errors,
        regressors={name: np.r_[column, new.regressors[name]] for name, column in columns.items()},
    )
    return both.only(np.argsort(points(both.stamps), kind="stable"))


def _far_after(stamps: pd.Index) -> int:
    return int(np.argmax(near_the_rest(stamps.sort_values())[::-1])) if len(stamps) else 0


def _trailing(rows: Series, count: int, new: Series) -> Series:
    """Return so many last rows, with a warning if the new file has brought them."""
    strays = rows.only(slice(len(rows) - count, None))
    if count and strays.stamps[-1] in new.stamps:
        which = f"{count_of(count, 'row')} far after the rest, such as the one at {strays.stamps[-1]}"
        warnings.warn(f"{new.name}: set aside {which}, until more follow", PeriodfitWarning, stacklevel=2)
    return strays
