import numpy as np
import pytest
from scipy.signal import find_peaks

from periodfit.sine.detect import tides
from periodfit.sine.detect.tide_tables import filled_in

pytestmark = pytest.mark.statistical


def equilibrium(days):
    """The arguments of four constituents in degrees, each with its 18.6-year or 4.4-year modulation."""
    since = days - 10957.5
    solar, moon, sun = 360 * since, 218.3165 + 13.17639648 * since, 280.4665 + 0.98564736 * since
    perigee, node = np.radians([83.3532 + 0.11140353 * since, 125.0445 - 0.05295377 * since])
    like_m2 = 1 - 0.0373 * np.exp(1j * node)
    return {
        "M2": (2 * (solar - moon + sun), like_m2),
        # Under a year, S2 is taken to have its usual share of T2.
        "S2": (2 * solar, 1 + 0.059 * np.exp(1j * np.radians(282.94 - sun))),
        "O1": (solar - 2 * moon + sun + 90, 1 + 0.1885 * np.exp(1j * node)),
        "L2": (
            2 * solar - moon + 2 * sun - np.degrees(perigee) + 180,
            like_m2 - np.exp(2j * perigee) * (0.2505 + 0.1102 * np.exp(-1j * node)),
        ),
    }


CONSTANTS = {"M2": (1.0, 40), "S2": (0.3, 110), "O1": (0.2, 300), "L2": (0.1, 200)}


def tide(days):
    return sum(
        (CONSTANTS[name][0] * factor * np.exp(1j * np.radians(argument - CONSTANTS[name][1]))).real
        for name, (argument, factor) in equilibrium(days).items()
    )


def predicted(detection, elapsed):
    t = (elapsed - detection.frame.centre) / detection.frame.span
    return sum(cycle.at(t) for cycle in detection.cycles)


@pytest.mark.parametrize("start", [11_000, 11_800])
def test_the_constants_are_the_same_in_any_year(found, rng, start):
    days = start + np.arange(24 * 200) / 24
    detection = found(days, rng.normal(tide(days), 0.02), dated=True)
    assert [line.label for line in detection.lines] == list(CONSTANTS)
    for line in detection.lines:
        assert line.amplitude == pytest.approx(CONSTANTS[line.label][0], rel=0.03)
        assert line.greenwich_phase == pytest.approx(CONSTANTS[line.label][1], abs=2)
    # Without the perigee, L2 alone would be out by 0.04 two years on.
    assert np.std(predicted(detection, days - start + 800) - tide(days + 800)) < 0.01


def test_a_stated_constituent_is_kept_under_its_name(found, rng):
    days = 11_000 + np.arange(24 * 40) / 24
    periods = tuple(1 / tides.frequency(tides.known()[name], 1) for name in ("N2", "S2"))
    lines = {
        line.label: line for line in found(days, rng.normal(tide(days), 0.02), periods, dated=True).lines
    }
    assert lines["N2"].false_alarm > 0.001 and {"M2", "S2", "O1"} <= set(lines)


def test_a_table_of_high_and_low_waters_foretells_the_next(found):
    days = 11_000 + np.arange(1440 * 220) / 1440
    heights = tide(days)
    turns = np.sort(np.r_[find_peaks(heights)[0], find_peaks(-heights)[0]])
    detection = found(days[turns[:750]], heights[turns[:750]], dated=True)
    assert detection.lines[0].label == "M2" and len(detection.outliers) == 750
    later = predicted(detection, days[turns[750] - 60 :] - days[turns[0]])
    foretold = turns[750] - 60 + np.sort(np.r_[find_peaks(later)[0], find_peaks(-later)[0]])
    assert len(foretold) == len(turns) - 750 and np.abs(foretold - turns[750:]).mean() < 6
    assert np.std(later[turns[750:] - turns[750] + 60] - heights[turns[750:]]) < 0.03


@pytest.mark.parametrize("jitter", [0, 0.02])
def test_morning_and_evening_readings_are_no_tide_table(observed, rng, jitter):
    row = np.arange(200)
    assert (
        filled_in(observed(rng.normal(18_000 + row / 2, jitter), rng.normal(5 * (row % 2)), dated=True))
        is None
    )


def test_naming_a_constituent_keeps_the_others(found, rng):
    days = 11_000 + np.arange(24 * 40) / 24
    period = 1 / tides.frequency(tides.MAIN["N2"], 1)
    lines = found(days, rng.normal(tide(days), 0.02), dated=True, periods=(period,)).lines
    assert {"M2", "S2", "O1", "N2"} <= {line.label for line in lines}


def test_a_fortnight_counts_the_neighbours_that_it_cannot_separate(found, rng):
    days = rng.uniform(11_000, 12_000) + np.arange(24 * 15) / 24
    m2 = found(days, rng.normal(tide(days), 0.02), dated=True).lines[0]
    assert m2.label == "M2" and abs(m2.amplitude - 1) < 3 * m2.amplitude_error < 0.4


def test_a_constituent_is_not_hidden_by_its_neighbours(found, rng):
    days = np.arange(720) / 24
    sizes = {"M2": 1.8, "S2": 0.5, "N2": 0.3, "L2": 0.18, "MU2": 0.15, "EPS2": 0.04, "2SM2": 0.04}
    speeds = np.array([tides.frequency(tides.known()[name], 1) for name in sizes])
    heights = np.cos(2 * np.pi * (np.outer(days, speeds) + rng.random(len(sizes)))) @ list(sizes.values())
    lines = found(days, heights + rng.normal(0, 0.03, len(days)).cumsum(), days=1).lines
    assert {"M2", "S2", "N2", "L2", "MU2"} <= {line.label for line in lines}
