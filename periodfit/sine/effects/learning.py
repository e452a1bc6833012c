"""From the rows and what is known at them to `Effects`: switches, calendar positions, then one regression."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from periodfit.core.arrays import Floats, Ints, Mask
from periodfit.core.errors import UsageError
from periodfit.core.grid import MOSTLY_ON_GRID, grid_rate
from periodfit.core.observations import DAYS_PER_MONTH, Observations, Times
from periodfit.sine.effects.background import SHIFT, Background, has_months
from periodfit.sine.effects.candidates import finer_candidates, plain_candidates, scale_of
from periodfit.sine.effects.days import WEEKDAYS, Position, day_of, every_day, months_of_days, weekday_of
from periodfit.sine.effects.features import ANY, Backdrop, Feature
from periodfit.sine.effects.hints import Hints
from periodfit.sine.effects.inputs import Inputs
from periodfit.sine.effects.known import Effects, Switch
from periodfit.sine.effects.listing import listed, switch_effects
from periodfit.sine.effects.positions import find_positions
from periodfit.sine.effects.regression import centred, regress
from periodfit.sine.effects.solution import Solution
from periodfit.sine.effects.survey import Survey, survey
from periodfit.sine.effects.switches import find_switches, given_features
from periodfit.sine.linear.frame import commonest_first

if TYPE_CHECKING:
    from periodfit.sine.detect.detection import Detection

MOST_ROWS = 12_000
"""A longer record is thinned for the regression, which its noise's memory makes nearly free."""
RARE_ROWS = 200
"""Of each event and category, as many are kept however the record is thinned."""
MOST_EVENTS = 1000
"""Each is a column of the regression, whose cost grows with their square and cube."""
ROUNDS = 6
CONFIRMED = 3.0
"""Standard errors by which some position must still stand out, once the cycles have had their share."""


def row_length(times: Times) -> float:
    """0 unless most rows are a whole number of steps apart."""
    gaps = np.diff(times.elapsed[-2000:])
    gaps = gaps[gaps > 0]
    rate = grid_rate(gaps, MOSTLY_ON_GRID) if len(gaps) else None
    step = 1 / rate if rate and rate * np.median(gaps) < 1.5 else 0.0
    # Jitter, or a night that daylight saving shortens, must not make a day reach into the next.
    return float(round(step)) if times.epoch is not None and abs(step - round(step)) < 0.01 * step else step


def learn(observations: Observations, step: float, detection: Detection | None = None) -> Effects:
    """`detection` tells of cycles beside the day, the week and the year."""
    times, positions = observations.times, None
    if len(times.events) > MOST_EVENTS:
        raise UsageError(f"--events gives a series {len(times.events):,} names; the limit is {MOST_EVENTS:,}")
    if not (times.regressors or times.categories or times.events):
        positions = _positions(times, observations.values, step)
        if not (positions or times.holidays or has_months(times, step)):
            return Effects()
    layout = Backdrop(
        step,
        categories={name: commonest_first(name, texts) for name, texts in times.categories.items()},
        scales={name: scale_of(x) for name, x in times.regressors.items()},
    )
    attempts = [
        _Learning(observations, detection).result(replace(layout, lead=lead), positions)
        for lead in _leads(observations, step)
    ]
    return max(attempts, key=lambda attempt: attempt[0])[1].taking_in(times)


def _leads(observations: Observations, step: float) -> list[float]:
    """A row of several days or months may be stamped with its first or its last, and a week with any day."""
    times = observations.times
    if not (observations.axis.dated and (times.holidays or times.events or has_months(times, step))):
        return [0.0]
    shortest = DAYS_PER_MONTH if times.epoch is None else 1.0
    leads = [0.0, step - shortest] if step > 1.5 * shortest else [0.0]
    if step == len(WEEKDAYS) and (local := times.days) is not None:
        leads.append(float(weekday_of(day_of(local))[0]))
    return list(dict.fromkeys(leads))


def _positions(times: Times, values: Floats, step: float) -> list[Position]:
    if (local := times.days) is None or step > 1.01:
        return []
    return find_positions(day_of(local), values, every_day(times.holidays), times.worked)


@dataclass(frozen=True)
class _Sample:
    """The rows that the regression sees."""

    rows: Ints
    background: Background
    survey: Survey


class _Learning:
    def __init__(self, observations: Observations, detection: Detection | None) -> None:
        self._observations, self._detection = observations, detection
        self._switches: list[Switch] = []
        self._on = np.ones(len(observations), bool)

    def result(self, layout: Backdrop, positions: list[Position] | None) -> tuple[float, Effects]:
        """The log evidence, and the effects. `positions` are None until they have been sought."""
        times = self._observations.times
        inputs = Inputs(layout, times)
        layout = inputs.layout = replace(layout, holidays=_met_holidays(inputs))
        self._switch(inputs, given_features(inputs))
        sample = None
        if positions is None:
            sample = self._sample(layout)
            positions = _positions(times[sample.rows], sample.survey.plain, layout.step)
        layout = replace(layout, positions=positions)
        if (
            self._switch(Inputs(layout, times), [Feature("calendar", one.name) for one in positions])
            or sample is None
        ):
            sample = self._sample(layout)
        solution = self._solution(replace(layout, shapes=sample.survey.shapes), sample)
        effects, curves = listed(solution)
        effects += switch_effects(self._switches, self._observations.values[self._on])
        if positions and not any(
            one.kind == "calendar" and abs(one.size) > CONFIRMED * one.error for one in effects
        ):
            unasked = not (layout.holidays or layout.scales or layout.categories or times.events)
            return (
                (0.0, Effects())
                if unasked
                else _Learning(self._observations, self._detection).result(layout, [])
            )
        return solution.posterior.evidence - solution.jacobian, Effects(
            solution.inputs.layout,
            sample.survey.link,
            solution.terms(),
            self._switches,
            *solution.scatters(),
            sorted(effects, key=lambda effect: -effect.swing),
            curves,
        )

    def _switch(self, inputs: Inputs, features: Iterable[Feature]) -> bool:
        found, self._on = find_switches(features, inputs, self._observations.values, self._on)
        self._switches += found
        return bool(found)

    def _sample(self, layout: Backdrop) -> _Sample:
        observations, detection = self._observations, self._detection
        rows = _thinned(Inputs(layout, observations.times), self._on)
        inputs = Inputs(layout, observations.times, rows)
        background = Background(inputs.times, layout.step, detection)
        errors = None if observations.errors is None else observations.errors[rows]
        # A band's own amplitude is the detection's to find, and a magnitude is a log already.
        may_multiply = errors is None and not (detection and detection.frame.gains)
        return _Sample(
            rows, background, survey(inputs, observations.values[rows], errors, background, may_multiply)
        )

    def _solution(self, layout: Backdrop, sample: _Sample) -> Solution:
        times, background = self._observations.times, sample.background
        inputs = Inputs(layout, times, sample.rows)
        with_lags = bool(layout.step and np.diff(times.elapsed).all())
        hints = Hints(inputs, sample.survey.residual)
        pairs = [*plain_candidates(inputs), *finer_candidates(inputs, hints, with_lags)]
        features = [feature for feature, _ in pairs]
        columns = centred(
            np.concatenate([background.columns, sample.survey.jumps, inputs.matrix(features)]),
            background.groups,
        )
        values, link = self._observations.values[sample.rows], sample.survey.link
        priors = background.priors + [SHIFT] * len(sample.survey.jumps) + [prior for _, prior in pairs]
        posterior = regress(columns, priors, link.inward(values), sample.survey.rows, ROUNDS)
        return Solution.of(inputs, link, values, features, posterior)


def _met_holidays(inputs: Inputs) -> list[str]:
    """In monthly rows, only those that do not keep to one month."""
    return [
        name
        for name, days in inputs.times.holidays.items()
        if name != ANY
        and (inputs.times.first_month is None or np.ptp(months_of_days(days) % 12))
        and inputs.column(Feature("holiday", name)).any()
    ]


def _thinned(inputs: Inputs, on: Mask) -> Ints:
    rows = np.flatnonzero(on)
    if len(rows) <= MOST_ROWS:
        return rows
    # Steps of the golden ratio within each run fall evenly on every phase of every cycle.
    count = np.arange(MOST_ROWS)
    kept = [rows[((count + count * 0.618033988749895 % 1) * (len(rows) / MOST_ROWS)).astype(np.int64)]]
    for feature in given_features(inputs):
        if feature.kind in ("event", "category"):
            own = np.flatnonzero((inputs.column(feature) > 0) & on)
            if len(own) * MOST_ROWS < RARE_ROWS * len(rows):
                kept.append(own[:: len(own) // RARE_ROWS + 1])
    return np.unique(np.concatenate(kept))
