"""Morlet wavelet power over time and frequency, and the ridge that a cycle leaves in it.

Times run from 0 to 1, and frequencies are in cycles per record.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.fft import ifft, next_fast_len, rfft
from scipy.ndimage import gaussian_filter1d, median_filter

from periodfit.core.arrays import TINY, Floats

TIMES = 256
VOICES = 12
"""Frequencies in each octave."""
WIDTH = 1 / 6
"""The wavelet's standard deviation in frequency, as a share of its own: Morlet's usual one."""
FEWEST_CYCLES = 8
"""A ridge with fewer cannot be told from a level that wanders."""
MOST_CELLS = 1 << 20
BACKGROUND_OCTAVES = 4
JUMP_COST = 0.3
"""What a ridge pays, in log power, for the square of the voices that it crosses from one time to the next."""
CLEAR = 8.0
"""The median power of a ridge over the background's, which noise seldom reaches."""


@dataclass(frozen=True)
class Scalogram:
    frequencies: Floats
    power: Floats
    """The squared amplitude at each frequency and at `TIMES` even times."""

    @classmethod
    def of(cls, t: Floats, values: Floats, slowest: float, fastest: float, voices: int = VOICES) -> Scalogram:
        cells = next_fast_len(int(min(8 * fastest, MOST_CELLS)) + 1)
        frequencies = slowest * 2 ** np.arange(0, np.log2(min(fastest, cells / 2) / slowest), 1 / voices)
        remainder = values - np.polynomial.Polynomial.fit(t, values, 2)(t)
        # As much padding again keeps the record's end from wrapping round to its start.
        spectrum = rfft(np.bincount(np.rint(t * cells).astype(int), remainder), 2 * cells) * 2 / len(t)
        power = np.empty((len(frequencies), TIMES))
        for row, frequency in enumerate(frequencies):
            band = np.arange(1, min(4 * frequency, len(spectrum)), dtype=int)
            passed = spectrum[band] * np.exp(-(((band / 2 / frequency - 1) / WIDTH) ** 2) / 2)
            # Folding the spectrum samples its transform.
            folded = np.pad(passed, (0, -len(passed) % (2 * TIMES))).reshape(-1, 2 * TIMES).sum(axis=0)
            power[row] = np.abs(ifft(folded)[:TIMES] * TIMES) ** 2
        return cls(frequencies, power)

    def ridge(self) -> Floats | None:
        """Return the frequencies of the strongest smooth path, by Viterbi's algorithm, if it is clear."""
        background = median_filter(np.median(self.power, axis=1), BACKGROUND_OCTAVES * VOICES, mode="mirror")
        ratios, voices = self.power / (background[:, None] + TINY), np.arange(len(self.frequencies))
        costs, best, steps = JUMP_COST * (voices[:, None] - voices) ** 2, np.zeros(len(voices)), []
        for gains in np.log1p(ratios).T:
            reached = best - costs
            steps.append(reached.argmax(axis=1))
            best = reached[voices, steps[-1]] + gains
        path = [best.argmax()]
        for step in steps[:0:-1]:
            path.append(step[path[-1]])
        path.reverse()
        frequencies = gaussian_filter1d(self.frequencies[path], 2, mode="nearest")
        # Noise has fewer independent stretches along a slow ridge, and more often stays high in half of them.
        bar = CLEAR * (1 + 2 * FEWEST_CYCLES / frequencies.mean())
        return frequencies if np.median(ratios[path, np.arange(TIMES)]) > bar else None
