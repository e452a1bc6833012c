import numpy as np
import pytest
from scipy.signal import lfilter

from periodfit.core.observations import Axis, Observations, Times
from periodfit.rhythm.following import follow

pytestmark = [pytest.mark.statistical, pytest.mark.filterwarnings("error")]
HOURS = np.arange(0, 24 * 20.0)


def followed(values, period=24, times=HOURS, errors=None):
    return follow(Observations(Axis(), Times(times), values, errors), period)


def wave(turns):
    return np.cos(2 * np.pi * turns)


def test_a_new_period(rng):
    rhythm = followed(
        wave(HOURS / 24 + np.maximum(HOURS - 240, 0) * (1 / 23 - 1 / 24)) + rng.normal(0, 0.2, 480)
    )
    assert not rhythm.is_steady
    assert np.interp([100, 400], rhythm.time, rhythm.period) == pytest.approx([24, 23], abs=0.15)


def test_a_damped_rhythm_on_a_falling_level(rng):
    size, level = 10 * np.exp(-HOURS / 200), 50 * np.exp(-HOURS / 100)
    rhythm = followed(level + size * wave((HOURS - 5) / 25) + rng.normal(0, 0.2, 480))
    assert np.median(rhythm.period) == pytest.approx(25, abs=0.05)
    assert rhythm.amplitude[24:-24] == pytest.approx(size[24:-24], abs=0.3)
    assert rhythm.level[24:-24] == pytest.approx(level[24:-24], abs=0.3)
    assert np.abs((rhythm.turns - (HOURS - 5) / 25 + 0.5) % 1 - 0.5).max() < 0.03


def test_the_amplitude_and_the_phase_are_those_of_the_whole_shape(rng):
    rhythm = followed(wave(HOURS / 24) + 0.6 * wave(HOURS / 12 + 0.25) + rng.normal(0, 0.1, 480))
    turns = np.arange(1000) / 1000
    shape = wave(turns) + 0.6 * wave(2 * turns + 0.25)
    assert np.median(rhythm.amplitude) == pytest.approx(np.ptp(shape) / 2, rel=0.03)
    assert np.median((HOURS / 24 - rhythm.turns) % 1) == pytest.approx(turns[shape.argmax()], abs=0.01)


def test_a_sweep_needs_no_first_guess(rng):
    seconds = np.arange(4000) / 1000
    rhythm = followed(wave(60 * seconds - 5 * seconds**2) + rng.normal(0, 0.5, 4000), None, seconds)
    assert 1 / rhythm.period == pytest.approx(60 - 10 * rhythm.time, rel=0.01)


def test_scattered_rows_are_weighed_by_their_errors_and_gaps_left_out(rng):
    times = np.sort(rng.uniform(0, 700, 500))
    times, noise = times[abs(times - 350) > 60], rng.normal(size=500)
    errors = rng.choice([0.1, 5], len(times))
    rhythm = followed(wave(times / 24.3) + errors * noise[: len(times)], 24.2, times, errors)
    assert abs(rhythm.time - 350).min() > 30 and np.abs(rhythm.period - 24.3).mean() < 0.05


def test_errors_cover_a_wobble(rng):
    turns = HOURS / 24 + 0.1 * np.sin(HOURS / 60)
    truth = 1 / np.gradient(turns)
    found = [followed(wave(turns) + rng.normal(0, 0.3, 480)) for _ in range(4)]
    assert np.mean([abs(one.period - truth) < 2 * one.period_error for one in found]) > 0.85
    assert np.mean([abs(one.period - truth) < 0.3 * one.period_error for one in found]) < 0.5


@pytest.mark.parametrize("memory", [0, 0.9, 1])
def test_noise_has_no_ridge_and_leaves_a_steady_cycle_steady(memory, rng):
    noises = lfilter([1], [1, -memory], rng.normal(0, 0.15, (3, 480)))
    assert all(followed(noise, None) is None for noise in noises)
    assert all(followed(wave(HOURS / 24) + noise).is_steady for noise in noises)


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_an_exact_wave_in_any_unit(scale, offset):
    rhythm = followed(offset + scale * wave(HOURS / 24.5))
    assert rhythm.period == pytest.approx(24.5, abs=0.01) and rhythm.amplitude == pytest.approx(
        scale, rel=0.01
    )
