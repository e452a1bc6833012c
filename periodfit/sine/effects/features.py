"""The columns that effects are made of: each is declared by a `Feature`, and read with a `Backdrop`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from periodfit.core.arrays import Floats, Ints
from periodfit.core.observations import Times
from periodfit.core.plain import require
from periodfit.sine.effects.days import (
    MOVES,
    RULES,
    SLACK,
    WEEKDAYS,
    WORKING_DAY,
    Position,
)

ANY = ""
"""As a holiday's name, every holiday."""
FAR = 10**6
"""Days to a holiday that never comes."""
LONGEST_ROW = 400
COUNTED = [WORKING_DAY, *WEEKDAYS]
HOURS = tuple(f"{hour:02}:00" for hour in range(24))
FORMS = {
    "holiday": ("days", "ramp", "bridge", "working", "put off", "worked", "unmet"),
    "calendar": ("days", "ramp", "count"),
    "event": ("days",),
    "category": ("is", "unmet"),
    "regressor": ("line", "above", "below", "least", "most"),
}
SPECIAL = ("holiday", "calendar", "event")
"""The kinds that mark some days as unlike the others."""


class Feature(NamedTuple):
    """A form of one source, times a shape.

    | kind | form | is |
    |---|---|---|
    | holiday, calendar | days | 1 from `first` to `last` days after it; negative is before |
    | | ramp | falls to 0 over as many days before it as `-first`, or after it as `last` |
    | holiday | bridge | 1 on a Monday before one, or a Friday after |
    | | working | 1 on one that falls from Monday to Friday |
    | | put off | 1 on the first working day after one of those |
    | | worked | 1 on a Saturday or Sunday that makes up for one |
    | calendar | count | 1 on each working day or on one weekday, less the usual share of those |
    | holiday, category | unmet | 1 for a name that the record never met |
    | event | days | 1 within its spans |
    | category | is | 1 where the text is `at` |
    | regressor | line | its mean from `first` to `last` rows ago, standardised |
    | | above, below | how far that is past the knot `at` |
    | | least, most | 1 where the regressor is at most, or at least, `at` |

    A row that is several days long adds up its days, and divides by their usual number.
    """

    kind: str
    name: str
    form: str = "days"
    first: int = 0
    last: int = 0
    at: float | str = 0.0
    shape: str = ""
    """None, a key of `Backdrop.shapes`, "work" (the way to midweek), a weekday, an hour, "cos" or "sin"."""


class Standard(NamedTuple):
    """A regressor is measured from its centre, in its own unit of spread."""

    centre: float
    unit: float
    low: float
    high: float
    """The range that was seen, standardised."""


@dataclass(frozen=True)
class Backdrop:
    """What features need beside the times."""

    step: float = 0.0
    """The length of a row, or 0 if rows are instants."""
    lead: float = 0.0
    """How long before its stamp a row starts, as when a week is stamped with its last day."""
    positions: list[Position] = field(default_factory=list)
    holidays: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    """The names that the record met, commonest first."""
    scales: dict[str, Standard] = field(default_factory=dict)
    shapes: dict[str, list[float]] = field(default_factory=dict)
    """Tables over the phase of the week: the way to the weekend's level, "rest", and to the "night"'s."""
    recent: dict[str, tuple[list[float], list[float]]] = field(default_factory=dict)
    """The last times and values of each regressor that acts with a lag."""

    def validate(self) -> None:
        require(0 <= self.lead <= self.step, "step", "no less than lead, nor that than 0")
        require(
            all(
                0 <= key < RULES.get("monthly" if rule in MOVES else rule, 0) for rule, key in self.positions
            ),
            "positions",
            "known ones",
        )
        require(all(scale.unit > 0 for scale in self.scales.values()), "scales", "of a positive unit")
        require(all(self.shapes.values()), "shapes", "tables with entries")
        require(
            all(len(when) == len(x) for when, x in self.recent.values()), "recent", "a value for each time"
        )

    @property
    def days_per_row(self) -> int:
        """Where times are dates."""
        return min(max(round(self.step), 1), LONGEST_ROW)

    def knows(self, feature: Feature) -> bool:
        kind, name, form, first, last, at, shape = feature
        positions = [position.name for position in self.positions] if form != "count" else COUNTED
        names: Any = {"regressor": self.scales, "category": self.categories, "calendar": positions}
        return (
            form in FORMS.get(kind, ())
            and name in names.get(kind, [name])
            and shape
            in ("", "cos", "sin", *WEEKDAYS, *HOURS, *self.shapes, *["work"] * ("rest" in self.shapes))
            and isinstance(at, str) == (form == "is")
            and -FAR < first <= last < FAR
            and bool(self.step or kind != "regressor" or not last)
        )

    def remembering(self, times: Times, lags: dict[str, int]) -> Backdrop:
        """With as much of these later rows as each regressor's longest lag reaches back to."""
        recent = {}
        for name, lag in lags.items():
            when, values = self.known(name, times)
            kept = slice(max(int(np.searchsorted(when, when[-1] - (lag + 1) * self.step)) - 1, 0), None)
            recent[name] = when[kept].tolist(), values[kept].tolist()
        return replace(self, recent=recent)

    def known(self, name: str, times: Times) -> tuple[Floats, Floats]:
        """A regressor's distinct times in order, and its values. The rows given overrule those remembered."""
        earlier, values = self.recent.get(name, ([], []))
        when, firsts = np.unique(np.concatenate([times.elapsed, earlier]), return_index=True)
        return when, np.concatenate([times.regressors[name], values])[firsts]


def week_slots(local: Floats, count: int) -> Ints:
    """The place of each time among so many even parts of the week, from Monday."""
    return np.floor((local + 3 + SLACK) % 7 * (count / 7)).astype(np.int64) % count


def bent(x: Floats, form: str, knot: float | str) -> Floats:
    """A regressor's line, or one of its hinges. All are 0 at the regressor's centre."""
    if form == "line":
        return x
    side, knot = 1 if form == "above" else -1, float(knot)
    return np.maximum(side * (x - knot), 0) - max(-side * knot, 0)
