"""Cycles that hide from a plain periodogram, and shapes that pass for cycles."""

import numpy as np
import pytest
from scipy.signal import lfilter

from periodfit.sine.detect import search

pytestmark = pytest.mark.statistical


def wave(time, period, phase=0.0):
    return np.cos(2 * np.pi * time / period + phase)


def fundamentals(detection):
    return sorted({line.fundamental for line in detection.lines})


@pytest.mark.slow
def test_about_one_noise_series_in_a_hundred_has_a_line(found, rng):
    alarms = 0
    for pole in np.repeat([0.0, 0.9, 1.0], 150):
        rows = rng.integers(60, 800)
        noise = lfilter([1], [1, -pole], rng.normal(size=rows))
        alarms += bool(found(15_000 + np.arange(rows), noise, dated=True).lines)
    # At 1 %, more than nine come once in sixty draws; at 3 %, six times in seven.
    assert alarms <= 9


@pytest.mark.slow
def test_a_transit_beside_a_slow_wave_keeps_its_own_period(found, rng):
    time = np.arange(0, 90, 1 / 48.94)
    truth = 0.004 * wave(time, 12.3) - 0.003 * (np.abs((time + 0.9) % 5.7214 - 2) < 0.07)
    periods = [found(time, rng.normal(truth, 0.0003)).periods[:2] for _ in range(6)]
    assert np.isclose(periods, [12.3, 5.7214], rtol=0.003).all(axis=1).sum() >= 5


def test_a_dip_at_every_fifth_of_a_few_rows_has_the_period_five(found, rng):
    rows = np.arange(39)
    periods = [fundamentals(found(rows, rng.normal(-1.0 * (rows % 5 == 2), 0.05)))[-1] for _ in range(20)]
    assert np.isclose(periods, 5, rtol=0.02).sum() >= 18


def test_noise_that_alternates_is_no_cycle(found, rng):
    time = np.arange(600)
    for _ in range(10):
        noise = lfilter([1], [1, 0.8], rng.normal(size=600))
        assert fundamentals(found(time, 5 * wave(time, 48) + noise)) == pytest.approx([48], rel=0.01)


@pytest.mark.parametrize(("per_day", "nights", "height"), [(1440, 5, 90), (1440, 14, 15), (288, 10, 90)])
def test_a_nightly_spike_is_a_daily_cycle(found, rng, per_day, nights, height):
    row = np.arange(per_day * nights)
    spikes = row % per_day == 137
    detection = found(
        18_000 + row / per_day, rng.normal(height * spikes * rng.normal(1, 0.1, len(row))), dated=True
    )
    assert [cycle.name for cycle in detection.cycles] == ["daily"] and fundamentals(detection) == [1]
    assert not detection.outliers[spikes].any()


def test_a_spike_at_any_steady_interval_is_a_cycle_and_stray_ones_are_not(found, rng):
    row = np.arange(3000)
    steady = found(row, rng.normal(20 * (row % 437 == 200)))
    assert fundamentals(steady) == pytest.approx([437], rel=1e-3)
    stray = found(row, rng.normal(20 * np.isin(row, rng.choice(3000, 7))))
    assert not stray.cycles and stray.outliers.sum() == 7


def test_harmonics_past_a_familys_last_are_no_new_cycles(found, rng):
    row = np.arange(1440 * 10)
    detection = found(18_000 + row / 1440, rng.normal(10 * (row % 1440 < 500), 0.01), dated=True)
    assert [cycle.name for cycle in detection.cycles] == ["daily"] and detection.converged


def test_the_limit_of_rounds_is_reported(found, rng, monkeypatch):
    monkeypatch.setattr(search, "MOST_ROUNDS", 2)
    time = np.arange(500)
    assert not found(time, rng.normal(wave(time, 17.3) + 0.1 * wave(time, 17.3 / 3), 0.05)).converged


@pytest.mark.parametrize(("before", "gap", "after"), [(30, 365, 30), (15, 100, 50), (45, 800, 12)])
def test_a_new_level_after_a_long_gap_is_no_cycle(found, rng, before, gap, after):
    hour = np.r_[np.arange(24 * before), 24 * (before + gap) + np.arange(24 * after)]
    value = rng.normal(30 * (hour >= 24 * before) + 20 * wave(hour, 24))
    assert [cycle.name for cycle in found(18_000 + hour / 24, value, dated=True).cycles] == ["daily"]


@pytest.mark.parametrize("count", [3, 8, 25])
def test_close_equal_tones_are_all_found(found, rng, count):
    row, cycles = np.arange(1500), 60 + rng.uniform(2, 4, count).cumsum()
    value = rng.normal(sum(wave(row, 1500 / k, rng.uniform(0, 7)) for k in cycles), 0.2)
    assert sorted(1500 / line.period for line in found(row, value).lines) == pytest.approx(cycles, abs=0.05)


@pytest.mark.slow
def test_many_pulsation_modes_are_found_and_left_unrelated(found, rng):
    time = np.r_[np.arange(0, 13, 1 / 144), np.arange(14, 27, 1 / 144)]
    modes, sizes = rng.uniform(5, 40, 40), np.geomspace(0.05, 1, 40)
    value = sum(size * wave(time, 1 / mode, 9 * mode) for mode, size in zip(modes, sizes, strict=True))
    lines = found(time, rng.normal(value, 0.2)).lines
    misses = 27 * np.abs(modes[:, None] - [1 / line.period for line in lines]).min(axis=1)
    assert (misses < 0.2).sum() >= 37 and sum(line.fundamental > 1.01 * line.period for line in lines) <= 2


@pytest.mark.parametrize("period", [2.31, 5.72, 9.4])
@pytest.mark.slow
def test_a_narrow_dip_has_its_own_period_and_depth(found, rng, period):
    time = np.arange(0, 80, 0.02)
    value = rng.normal(1 - 0.003 * (np.abs(time % period - 1) < 0.06) + 0.004 * wave(time, 12.3), 0.0003)
    spots, dip = (line.waveform for line in found(time, value).lines if line.waveform)
    assert (spots.period, dip.period) == pytest.approx((12.3, period), rel=2e-3)
    assert dip.swing == pytest.approx(0.003, rel=0.4) and abs(dip.trough_time % period - 1) < 0.07


@pytest.mark.parametrize("hours", [8, 1.5, 84])
def test_the_fundamental_is_not_a_multiple_that_happens_to_be_a_clock(found, rng, hours):
    hour = np.arange(0, 24 * 40, 0.25)
    value = rng.normal(wave(hour, hours) + 0.4 * wave(hour, hours / 2), 0.5)
    assert fundamentals(found(18_000 + hour / 24, value, dated=True)) == pytest.approx([hours / 24], rel=1e-4)


@pytest.mark.parametrize(("period", "least"), [(24.0, 19), (24.3, 17), (24.9, 19)])
def test_the_day_stands_only_where_the_data_agrees(found, rng, period, least):
    hour = np.arange(0, 240, 0.5)
    lines = [found(hour, rng.normal(wave(hour, period), 0.7), days=1 / 24).lines[0] for _ in range(20)]
    right = [
        line.label == "daily" if period == 24 else abs(line.period - period) < 3 * line.period_error
        for line in lines
    ]
    assert sum(right) >= least
