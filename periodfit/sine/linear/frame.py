"""The solver's coordinates: time in record lengths, so that frequency is cycles per record."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from periodfit.core.arrays import Floats, Texts
from periodfit.core.errors import UsageError
from periodfit.core.observations import DAYS_PER_MONTH, Times
from periodfit.core.plain import require
from periodfit.sine.linear.columns import Column
from periodfit.sine.linear.cycles import Cycle, usual_clock

MOST_CATEGORIES = 200
"""Each is a column of the regression."""


@dataclass(frozen=True)
class Frame:
    """The map from the series' time and columns to the solver's. The record spans t = −½ to ½."""

    centre: float
    span: float
    month_centre: float
    regressors: dict[str, tuple[float, float]]
    """The mean and standard deviation of each."""
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The names in each text regressor, commonest first. The others' effects are measured from the first."""
    gains: dict[str, dict[str, float]] = field(default_factory=dict)
    """The size of the cycles under each name, for the text regressors that change it."""
    leads: dict[str, Floats] = field(default_factory=dict)
    """For each cycle's own clock, a row of times and a row of how far it was ahead then. It ends on time."""

    def validate(self) -> None:
        for clock, leads in self.leads.items():
            require(leads.ndim == len(leads) == 2 and leads.size and " " in clock, "leads", "two rows")

    @classmethod
    def of(cls, times: Times) -> Frame:
        first, last = float(times.elapsed[0]), float(times.elapsed[-1])
        months = 0.0 if times.months is None else float(times.months[0] + times.months[-1]) / 2
        # The spread of a constant is its mean's rounding error, unless it is told apart.
        regressors = {
            name: (float(x.mean()), float(x.std())) if np.ptp(x) else (float(x[0]), 1.0)
            for name, x in times.regressors.items()
        }
        categories = {name: commonest_first(name, texts) for name, texts in times.categories.items()}
        return cls((first + last) / 2, last - first, months, regressors, categories)

    def time(self, times: Times, clock: str = "elapsed") -> Floats:
        if clock in self.leads:
            return self.time(times, usual_clock(clock)) + self.lead(times, clock)
        if clock == "months" and times.months is not None:
            return (times.months - self.month_centre) * (DAYS_PER_MONTH / self.span)
        reading = times.wall if clock == "wall" and times.wall is not None else times.elapsed
        return (reading - self.centre) / self.span

    def lead(self, times: Times, clock: str) -> Floats:
        return np.interp(self.time(times), *self.leads.get(clock, np.zeros((2, 1))))

    @property
    def columns(self) -> list[Column]:
        """What each of the `covariates` is."""
        return [
            *(Column(name, "regressor") for name in self.regressors),
            *(Column(f"{name}={text}", "category") for name, text in self._contrasts),
        ]

    @property
    def _contrasts(self) -> list[tuple[str, str]]:
        return [(name, text) for name, texts in self.categories.items() for text in texts[1:]]

    def cycle_gain(self, times: Times) -> Floats:
        """What multiplies the cycles at each row, such as a star's amplitude in that row's band."""
        result = np.ones(len(times))
        for name, gains in self.gains.items():
            for text, gain in gains.items():
                result[times.categories[name] == text] *= gain
        return result

    def cycles_at(self, cycles: list[Cycle], times: Times) -> list[Floats]:
        gain = self.cycle_gain(times)
        return [cycle.at(self.time(times, cycle.clock)) * gain if len(times) else gain for cycle in cycles]

    def covariates(self, times: Times) -> list[Floats]:
        """Standardised regressors, then indicators of categories."""
        columns = [(times.regressors[name] - mean) / size for name, (mean, size) in self.regressors.items()]
        return columns + [(times.categories[name] == text).astype(float) for name, text in self._contrasts]


def commonest_first(name: str, texts: Texts) -> list[str]:
    distinct, counts = np.unique(texts, return_counts=True)
    if len(distinct) > MOST_CATEGORIES:
        raise UsageError(
            f"--regressor {name!r} holds {len(distinct):,} different texts; the limit is {MOST_CATEGORIES}"
        )
    return distinct[np.argsort(-counts, kind="stable")].tolist()
