import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from periodfit.sine.effects.days import RULES, Calendar, Position
from periodfit.sine.effects.positions import find_positions

pytestmark = pytest.mark.statistical

NO_HOLIDAYS = np.empty(0, np.int64)
NOISES = [
    lambda rng, days: rng.normal(size=len(days)),
    lambda rng, days: rng.standard_t(2, len(days)),
    lambda rng, days: lfilter([1], [1, -0.9], rng.normal(size=len(days))),
    lambda rng, days: rng.poisson(0.2, len(days)) * 1.0,
    lambda rng, days: rng.normal(0, 1.3 + np.sin(days / 58.13)),
    lambda rng, days: rng.lognormal(days / 2000, 0.2) * (1 + days % 7) ** 2,
]


def test_noise_gains_a_position_under_once_in_a_hundred(rng):
    spans = [np.arange(length) + 17000 for length in (200, 800, 2200)]
    found = [
        bool(find_positions(days, noise(rng, days), NO_HOLIDAYS, NO_HOLIDAYS))
        for days in spans * 40
        for noise in NOISES
    ]
    assert np.mean(found) <= 0.01


def test_hours_count_by_their_day(rng):
    stamps = pd.date_range("2019-01-01", "2022-12-31", freq="6h")
    values = rng.normal(size=len(stamps)) + 6 * (stamps.strftime("%m%d") == "0317")
    days = stamps.to_numpy().astype("M8[D]").astype(np.int64)
    assert find_positions(days, values, NO_HOLIDAYS, NO_HOLIDAYS)[0].name == "17 Mar"


@pytest.mark.parametrize(
    ("name", "dates"),
    [
        ("fourth Thursday of Nov", ["2023-11-23", "2024-11-28"]),
        ("last Monday of May", ["2023-05-29", "2024-05-27"]),
        ("Easter +1 d", ["2023-04-10", "2024-04-01"]),
        ("29 Feb", ["2024-02-29"]),
    ],
)
def test_a_position_falls_on_its_dates(name, dates):
    calendar = Calendar(
        *np.array(["2023-01-01", "2024-12-31"], "M8[D]").astype(int), NO_HOLIDAYS, NO_HOLIDAYS
    )
    every = {Position(rule, key).name: Position(rule, key) for rule in RULES for key in range(RULES[rule])}
    assert calendar.days_of(every[name]).astype("M8[D]").astype(str).tolist() == dates


def test_a_holiday_is_no_working_day():
    first, friday, last = np.array(["2024-03-01", "2024-03-29", "2024-03-31"], "M8[D]").astype(int)
    assert Calendar(first, last, np.array([friday]), NO_HOLIDAYS).days_of(
        Position("working", 1)
    ).tolist() == [friday - 1]
