"""How far a statistic may go, judged by its own past at about the same phase, less a few past incidents."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from periodfit.core.arrays import Floats, Mask
from periodfit.forecast.alerts.phases import Phases, quantile
from periodfit.forecast.alerts.tails import tail_level

MOST_INCIDENTS = 6
CYCLES_PER_INCIDENT = 8
"""What has happened more often than this is a habit of the series."""
HIGHS_PER_INCIDENT = 8
"""Rows above the median, lest the few wet days of a dry record all count as incidents."""
INCIDENT_MARGIN, MOST_LEFT_OUT = 0.01, 0.4
"""Shares of the record: on each side of an incident, and in all of them."""
INCIDENT_CHANCE = 0.01
"""That a healthy record has a peak which is taken for an incident."""
SLOW_MARGIN = 0.25
"""On the level of a statistic that moves slowly, whose few excursions cannot show a heavy tail."""
COMMON = 4
"""A level that the record passed this often is read off it."""
HEAVIEST_TAIL, LIGHTEST_TAIL = 4, 40
"""Tail indices. A run of k rows whose tails have index 4 has index 4k."""
FENCE_TAIL = 8
"""The lightest tail by which a past peak is called an incident, since a wrong call invites false alarms."""
LONG_GATE = 4.0
"""How fast the fence rises for an excursion over a tenth of the record, which leaves the rest too calm."""
FENCE_GATE = 2.0
"""An incident is also at least this many times as high as the rest of the record."""


@dataclass(frozen=True)
class Threshold:
    """On one side of a statistic's median, as distances from it at every row."""

    reach: Floats
    inner: Floats
    """To the end of the central 80 %."""
    incidents: Mask
    """The past rows that were left out."""

    def since(self, row: int) -> Threshold:
        return Threshold(self.reach[row:], self.inner[row:], self.incidents)


def thresholds(
    excesses: list[Floats], phases: Phases, chance: float, tries: int, least: float, lasting: bool = False
) -> list[Threshold]:
    """For each side's past, with NaN for no value: what `tries` new values in a row pass with this chance.

    With `lasting`, an excursion that is still going on is the new normal, and no incident.
    """
    valid, scales = np.isfinite(excesses[0]), [phases.scales(excess) for excess in excesses]
    samples = [(excess / scale[: len(excess)])[valid] for excess, scale in zip(excesses, scales, strict=True)]
    most = min(MOST_INCIDENTS, math.ceil(phases.past_cycles / CYCLES_PER_INCIDENT))
    incidents, found = np.zeros(len(valid), bool), []
    incidents[valid] = np.any([_incidents(sample, most, least, lasting) for sample in samples], axis=0)
    for sample, scale in zip(samples, scales, strict=True):
        kept = sample[~incidents[valid]]
        cluster = _cluster_size(kept)
        level = _level(kept, chance / _independent(kept, chance, tries), cluster)
        level *= 1 + SLOW_MARGIN * (1 - 1 / cluster)
        inner = max(quantile(kept, 0.9), 0)
        found.append(Threshold(np.maximum(scale * level, least), scale * inner, incidents))
    return found


def _independent(sample: Floats, chance: float, tries: int) -> float:
    """Neighbouring values pass a level together, at the rate that Rice's formula and Pickands' give."""
    changes = np.diff(sample)
    roughness = (changes @ changes + 1e-300) / (2 * len(sample) * sample.var() + 1e-300)
    squared = NormalDist().inv_cdf(chance / tries) ** 2 * roughness
    return 1 + (tries - 1) * min(1, squared, math.sqrt(squared / math.pi))


def _incidents(sample: Floats, most: int, least: float, lasting: bool) -> Mask:
    """The rows around each peak that the rest cannot account for."""
    suspects, calm = _suspects(sample, min(most, max(int(np.sum(sample > 0)) // HIGHS_PER_INCIDENT, 1)))
    incidents, fence = np.zeros(len(sample), bool), max(least, FENCE_GATE * sample[calm].max())
    if suspects and suspects[0][0] > fence:
        rest = np.maximum(sample[calm], -fence)  # The other side may have incidents of its own.
        cluster = _cluster_size(rest)
        fence = max(fence, _level(rest, INCIDENT_CHANCE * cluster / len(sample), cluster, len(suspects)))
        for peak, rows in suspects:
            gate = 1 + LONG_GATE * max(len(sample[rows]) / len(sample) - 0.1, 0)
            incidents[rows] |= peak > gate * fence and not (lasting and rows.stop >= len(sample))
    return incidents


def _level(sample: Floats, chance: float, cluster: float, censored: int = 0) -> float:
    """The fitted tail's, but within bounds set by the highest value, lest a misfit claim too much."""
    highest = max(float(sample.max()), 0.0)
    rarity = (censored + 0.5) * cluster / (len(sample) * chance)
    if rarity <= 1:
        common = chance * len(sample) > COMMON * cluster
        return max(quantile(sample, 1 - chance) if common else tail_level(sample, chance, cluster), 0.0)
    index = min(HEAVIEST_TAIL * cluster, FENCE_TAIL if censored else LIGHTEST_TAIL)
    normal = _normal_level(sample, chance, cluster)
    bound = max(highest * rarity ** (1 / index), normal)
    return min(max(tail_level(sample, chance, cluster, censored), highest), bound)


def _normal_level(sample: Floats, chance: float, cluster: float) -> float:
    """Student's t by Wallace's approximation, on the larger of the variance and the upper semivariance."""
    freedom, above = max(len(sample) / cluster - 1, 3), np.maximum(sample, 0)
    variance = max(sample @ sample, 2 * above @ above) / len(sample)
    exponent = NormalDist().inv_cdf(chance) ** 2 * (freedom - 1.5) / (freedom - 1) ** 2
    return math.sqrt(variance * (freedom + 1) * math.expm1(exponent))


def _suspects(sample: Floats, count: int) -> tuple[list[tuple[float, slice]], Mask]:
    """The highest peaks, each with the rows of its excursion above the median, and the other rows."""
    left, suspects = sample.copy(), list[tuple[float, slice]]()
    calm = np.concatenate([[-1], np.flatnonzero(sample <= 0), [len(sample)]])
    margin = int(INCIDENT_MARGIN * len(sample))
    while len(suspects) < count and left[peak := int(left.argmax())] > 0:
        after = int(np.searchsorted(calm, peak))
        rows = slice(max(calm[after - 1] + 1 - margin, 0), calm[after] + margin)
        if np.count_nonzero(np.isinf(left)) + len(left[rows]) > MOST_LEFT_OUT * len(sample):
            break
        suspects.append((float(sample[peak]), rows))
        left[rows] = -np.inf
    return suspects, np.isfinite(left)


def _cluster_size(sample: Floats) -> float:
    """The rows that tell as much about a spread as one independent row: the sum of squared correlations."""
    size = 1 << (len(sample) * 5 // 4).bit_length()
    covariances = np.fft.irfft(np.abs(np.fft.rfft(sample - sample.mean(), size)) ** 2)[: len(sample) // 4 + 1]
    if covariances[0] <= 0:
        return 1.0
    correlations = covariances[: np.argmax(np.append(covariances, 0) <= 0)] / covariances[0]
    return float(2 * correlations @ correlations - 1)
