"""When the main cycle took a new shape: the best split of the folded window into a before and an after."""

from __future__ import annotations

import numpy as np

from periodfit.core.findings import Change
from periodfit.sine.track.bank import Bank

FEWEST_CYCLES = 2
EXPLAINED = 0.35
"""The share of the variation between cycles that the split must explain. A shape that drifts gives less."""
CLEAR = 6.0
"""The least change of any phase, in standard errors and in half standard deviations of a row."""


def pattern_change(bank: Bank) -> Change | None:
    """With times in slots."""
    seasons, repeats = bank.seasons, bank.history.periods.repeats
    if not seasons.period:
        return None
    splits = [_split(seasons.residuals.reshape(len(seasons.residuals) * parts, -1)) for parts in {1, repeats}]
    explained, share, size = max(splits)
    if explained < EXPLAINED:
        return None
    return Change(
        "pattern", bank.history.end + 1 - share * len(seasons.residuals) * seasons.period, None, size
    )


def _split(folded: np.ndarray) -> tuple[float, float, float]:
    """The share of variation that it explains, the share of the cycles that come after it, and its size."""
    seen, values = np.isfinite(folded), np.nan_to_num(folded)
    if len(folded) < 3 * FEWEST_CYCLES:
        return 0.0, 0.0, 0.0
    counts, sums = seen.cumsum(axis=0), values.cumsum(axis=0)
    before, after = counts[:-1], counts[-1] - counts[:-1]
    changes = (sums[-1] - sums[:-1]) / np.maximum(after, 1) - sums[:-1] / np.maximum(before, 1)
    evidence = before * after / np.maximum(counts[-1], 1) * (np.minimum(before, after) >= FEWEST_CYCLES)
    gains = np.sum(evidence * changes**2, axis=1)
    best, total = int(gains.argmax()), np.sum(values**2) - np.sum(sums[-1] ** 2 / np.maximum(counts[-1], 1))
    noise = np.sqrt(max(total - gains[best], 0) / max(seen.sum() - 2 * folded.shape[1], 1)) + 1e-9
    clarity = np.abs(changes[best]) * np.minimum(np.sqrt(evidence[best]), 2) / noise
    if clarity.max() < CLEAR:
        return 0.0, 0.0, 0.0
    return gains[best] / total, 1 - (best + 1) / len(folded), float(changes[best, clarity.argmax()])
