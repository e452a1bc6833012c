"""The whitened periodogram of a residual, and the level of the noise around any frequency.

The power is |eᴴC⁻¹r|² / eᴴC⁻¹e, for the phasor e, the residual r and the noise's covariance C: one FFT.
The level is a clipped mean of the power in a window, which is a smoothed periodogram that ignores lines.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from periodfit.core.arrays import TINY, Floats, Ints
from periodfit.sine.linear.regression import Fit

NEAR = 4.0
"""Cycles per record: the narrowest half-width over which noise is measured."""
HUMPS = ((0.04, 0.2), (0.12, 0.15), (0.16, 0.6))
"""The half-widths of broad peaks and of their flanks, over their frequency."""
EDGE_WIDTH = 0.06
"""Of the Nyquist limit: the half-width of the peak of noise with a row-to-row correlation of −0.8."""
CLIP = 4.0
"""Power is clipped at this multiple of the level, so that an unfitted line does not count as noise."""


class Scan:
    """Powers are in units of the fitted noise's: noise alone gives 1 on average, if the fit suits it."""

    def __init__(self, fit: Fit) -> None:
        self.record, self._noise = fit.system.record, fit.system.noise
        self._residual = fit.residual
        self.spacing = self.record.sweep.spacing
        self._raw = self.record.sweep.power(fit.weighted * self.record.gain)
        self.top = (len(self._raw) - 1) * self.spacing
        self._lines = np.concatenate([[-1e9, 0.0], np.sort(fit.lattice.frequencies), [1e18]])
        self.spare = max((len(self.record) - len(fit.unknowns) - len(fit.lattice.free)) / 2, 0.5)
        """The independent frequencies that the residual has left."""
        self._overall = fit.residual @ fit.weighted / (2 * self.spare) + 1e-30
        # Away from a full grid, each fitted line also takes a little from every other frequency.
        self._kept = 1 - (1 - self.record.filled) * (1 - 2 * self.spare / len(self.record))
        self._knots = np.unique(np.r_[np.geomspace(0.5, self.top + 1, 80), np.linspace(0, self.top, 20)])
        self._information = self._noise.information(self._knots)

    def information(self, frequencies: Floats) -> Floats:
        return np.interp(frequencies, self._knots, self._information)

    def power(self, frequencies: Floats) -> Floats:
        """At the nearest bin."""
        bins = np.clip(np.rint(frequencies / self.spacing).astype(int), 0, len(self._raw) - 1)
        return self._raw[bins] / self.information(frequencies)

    def interpolated_power(self, frequencies: Floats) -> Floats:
        bins = np.clip(np.rint(frequencies / self.spacing).astype(int), 1, len(self._raw) - 2)
        left, middle, right = np.sqrt(self._raw[bins + np.array([[-1], [0], [1]])])
        x = np.clip(frequencies / self.spacing - bins, -1, 1)
        size = middle + x * (right - left) / 2 + x**2 * (left - 2 * middle + right) / 2
        return size**2 / self.information(frequencies)

    def distance(self, frequencies: Floats) -> Floats:
        """To the nearest fitted line, or to zero."""
        return np.minimum(*self._neighbours(frequencies))

    def _neighbours(self, frequencies: Floats) -> tuple[Floats, Floats]:
        above = np.searchsorted(self._lines, frequencies)
        return frequencies - self._lines[above - 1], self._lines[above] - frequencies

    def level(self, centres: Floats, half_widths: Floats | float, probes: int = 16) -> tuple[Floats, Floats]:
        """The noise power in each window, and the number of independent frequencies that it rests on.

        Fitted lines have emptied the frequencies beside them, which count for that much less.
        """
        low = np.clip(centres - half_widths, 1.0, max(self.top - NEAR, 1.0))
        high = np.clip(centres + half_widths, low, self.top)
        at = low[:, None] + (high - low)[:, None] * ((np.arange(probes) + 0.5) / probes)
        # exp(−π·d²) has the height and area of a line's sinc² response.
        room = 1 - sum(np.exp(-np.pi * np.minimum(d, 3) ** 2) for d in self._neighbours(at))
        room = np.maximum(room, 0.02) * self._kept
        power, total = self.power(at), room.sum(axis=1)
        level = (np.sqrt(power * room).sum(axis=1) / total) ** 2 * (4 / np.pi)
        for _ in range(2):
            clipped = np.minimum(power, CLIP * level[:, None] * np.maximum(room, 0.3))
            level = clipped.sum(axis=1) / total / -np.expm1(-CLIP)
        counts = np.minimum(high - low + 1, probes) * total / probes
        return level + 1e-30, np.minimum(counts, self.spare)

    @cached_property
    def _continuum(self) -> tuple[Floats, Floats, Floats]:
        centres = np.geomspace(min(8.0, self.top / 2), self.top, 2 + int(3 * np.log1p(self.top / 8)))
        widths = np.maximum(0.4 * centres, 20.0)
        probes = int(np.clip(0.4 * self.top, 48, 256))
        levels, counts = self.level(centres, widths, probes)
        # As far as chance explains the differences between windows, the fitted noise is right as it is.
        logs = np.log(levels / self._overall)
        chance = 1.5 / counts
        trust = np.maximum(np.mean(logs**2 - chance), (logs**2 - 4 * chance) / 2).clip(0)
        trust /= trust + chance
        counts = 1 / (trust / counts + (1 - trust) / self.spare)
        return centres, self._overall * np.exp(trust * logs), counts

    def continuum(self, frequencies: Floats) -> tuple[Floats, Floats]:
        """As `level`, over windows wide enough to ignore the skirts of single lines."""
        centres, levels, counts = self._continuum
        return np.interp(frequencies, centres, levels), np.interp(frequencies, centres, counts)

    def background(self, frequencies: Floats, distances: Floats) -> tuple[Floats, Floats]:
        """The continuum, or the skirt of a stronger line at these distances where that is clearly higher."""
        wide, wide_counts = self.continuum(frequencies)
        near, near_counts = self.level(frequencies, np.maximum(distances / 2, NEAR))
        near = near / (1 + 1.5 / np.sqrt(near_counts))
        if len(edge := self._at_the_edge(frequencies)):
            narrow, counts = self.level(frequencies[edge], max(EDGE_WIDTH * self.top, NEAR), 32)
            higher = narrow > 1.5 * np.maximum(wide, near)[edge]
            near[edge[higher]], near_counts[edge[higher]] = narrow[higher], counts[higher]
        return np.maximum(wide, near), np.where(near > 2 * wide, near_counts, wide_counts)

    def _at_the_edge(self, frequencies: Floats) -> Ints:
        """Those near the Nyquist limit, where noise that alternates has a peak that wide windows miss."""
        return np.flatnonzero(frequencies > (1 - 4 * EDGE_WIDTH) * (self.record.nyquist or np.inf))

    def hump(self, frequencies: Floats, fitted_power: Floats | float = 0.0) -> Floats:
        """−log p of the power in a band around each frequency, against both of its flanks.

        A cycle that wanders has no single tall line, but a broad peak.
        """
        centres, own = np.tile(frequencies, len(HUMPS)), np.tile(fitted_power + 0 * frequencies, len(HUMPS))
        widths, flanks = (np.outer(shares, frequencies).ravel() for shares in zip(*HUMPS, strict=True))
        widths, flanks = np.maximum(widths, 1.5), np.maximum(flanks, 3.0)
        powers = self.power(centres[:, None] + widths[:, None] * np.linspace(-1, 1, 25))
        band = powers.mean(axis=1) + own / (2 * widths)
        sides = centres + np.array([[-1], [1]]) * (widths + flanks)
        levels, counts = (x.reshape(2, -1) for x in self.level(sides.ravel(), np.tile(flanks, 2), 24))
        ratio = np.maximum(band / np.maximum(levels.mean(axis=0), levels.max(axis=0) / 1.3), 1)
        inside, outside = np.minimum(2 * widths, 24), np.minimum(counts.sum(axis=0), self.spare)
        # The likelihood ratio of two noise levels against one; a search meets fewer bands than lines.
        gain = (inside + outside) * np.log((inside * ratio + outside) / (inside + outside))
        gain += np.log(inside) - inside * np.log(ratio)
        gain += np.log1p(np.abs(gain)) / 2
        # A hump counts once, for its tallest line.
        clear = (own > 0) | (self.distance(centres) > 2 * widths)
        clear &= 1.3 * np.maximum(own, powers[:, 12]) > powers.max(axis=1)
        usable = (
            (ratio > 3)
            & clear
            & (centres > 8)
            & (centres + 2 * widths < self.top)
            & (self.record.filled > 0.5)
        )
        return np.where(usable, gain, 0).reshape(len(HUMPS), -1).max(axis=0)

    @cached_property
    def burstiness(self) -> float:
        """Noise that comes in bursts ties frequencies together: this many count as one."""
        rows = min(len(self._residual), 50_000)
        misses, variances = self._noise.head(rows).innovations(self._residual[:rows])
        squares = misses**2 / variances
        return float(np.clip(np.mean(squares**2) / (3 * squares.mean() ** 2 + TINY), 1, 3))

    def peaks(self, low: float, high: float, most: int) -> tuple[Floats, Floats]:
        """The frequency and power of the maxima that noise is least likely to have made, best first."""
        first = max(int(low / self.spacing), 1)
        raw = self._raw[first : int(high / self.spacing) + 2]
        if not len(raw):
            return np.empty(0), np.empty(0)
        # Only the tallest bin of each short run can be a peak worth having.
        run = max(1, int(1 / self.spacing), len(raw) // 20_000)
        whole = len(raw) // run * run
        bins = np.arange(0, whole, run) + raw[:whole].reshape(-1, run).argmax(axis=1)
        bins = first + np.concatenate([bins, np.arange(whole, len(raw))])
        after = np.where(bins + 1 < len(self._raw), bins + 1, bins - 1)
        is_peak = (self._raw[bins] > self._raw[bins - 1]) & (self._raw[bins] >= self._raw[after])
        bins, after = bins[is_peak], after[is_peak]
        at = bins * self.spacing
        ratios = self._raw[bins] / (self.information(at) * self.continuum(at)[0])
        best = np.argsort(np.log(self.record.search_trials(at)) - ratios)[:most]
        left, middle, right = np.sqrt(self._raw[np.array([bins - 1, bins, after])[:, best]])
        shift = 0.5 * (left - right) / (left - 2 * middle + right)
        frequencies = at[best] + shift * self.spacing
        inside = (frequencies >= low) & (frequencies <= high + 0.01)
        return frequencies[inside], self.interpolated_power(frequencies[inside])
