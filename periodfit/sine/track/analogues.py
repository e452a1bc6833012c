"""Lorenz's method of analogues: what followed the stretches of the past that are most like the present.

It follows a cycle whose beats come unevenly, and a series that switches between a few states. The cost is
O(window × taps × trials).
"""

from __future__ import annotations

import numpy as np

from periodfit.core.arrays import Floats

NEIGHBOURS, TRIALS, TAPS = 5, 10, 24
"""Analogues that are pooled, past origins at which that is scored, and rows that are compared."""


def analogues(series: Floats, length: float, knots: Floats) -> tuple[Floats, Floats] | None:
    """What followed the stretches most like the last `length` slots, and two measures of its error."""
    leads, known = int(knots[-1]), np.flatnonzero(np.isfinite(series))
    taps = np.unique(np.rint(np.linspace(0, 1, TAPS) ** 1.5 * np.clip(length, 6, 300))).astype(np.int64)
    ends = np.arange(taps[-1], len(series))
    if len(ends) < 2 * leads + 20 or len(known) < 0.9 * len(series):
        return None
    series = np.interp(np.arange(len(series)), known, series[known])
    stretches = (series - series.mean())[ends[:, None] - taps]
    origins = (
        len(ends)
        - 1
        - np.rint(np.linspace(0, 1, TRIALS + 1) ** 1.5 * min(3 * leads, len(ends) / 2)).astype(int)
    )
    distances = np.einsum("nk,nk->n", stretches, stretches) - 2 * stretches[origins] @ stretches.T
    # An analogue is the best of its own neighbourhood, and must have been followed by something.
    far = distances.max() - distances.min() + 1e-300
    distances[:, 1:-1] += far * (
        (distances[:, 1:-1] > distances[:, 2:]) | (distances[:, 1:-1] > distances[:, :-2])
    )
    distances += 2 * far * (np.arange(len(ends)) > origins[:, None] - taps[-1] / 2)
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    # One that runs into the present goes round again.
    gaps = np.maximum(origins[:, None] - nearest, 1)[:, None]
    followers = series[
        np.minimum(ends[nearest][:, None] + 1 + np.arange(leads)[:, None] % gaps, len(series) - 1)
    ]
    offsets = (series[ends[origins], None] - series[ends[nearest]])[:, None]
    followers = followers + offsets * np.exp(-np.arange(1, leads + 1) / (taps[-1] / 3))[:, None]
    forecasts = np.sort(followers)[:, :, 1:-1].mean(axis=2)
    targets = ends[origins, None] + 1 + np.arange(leads)
    seen = targets < len(series)
    misses = np.abs(forecasts - series[np.minimum(targets, len(series) - 1)]) * seen
    near = np.abs(np.log(np.arange(1, leads + 1)[:, None] / knots)) < 0.5
    errors = misses.sum(axis=0) @ near / np.maximum(seen.sum(axis=0) @ near, 1)
    disagreement = np.abs(followers[0] - forecasts[0, :, None]).mean(axis=1) @ near / near.sum(axis=0)
    return forecasts[0], np.column_stack([errors, disagreement])
