import numpy as np
import pytest
from scipy.signal import lfilter

from periodfit.forecast.batch import silent
from periodfit.networks.sample import Sample
from periodfit.sine.detect.detection import detect

TIMES = np.arange(400.0)


@pytest.fixture
def sample(observed, settings, rng):
    def make(values, times=TIMES):
        observations = observed(times, values)
        return Sample.of(observations, detect(observations, settings("snake"), silent).lines, 10.0, rng)

    return make


def test_random_tones_are_found_at_any_spacing(sample, rng):
    for times in [TIMES] * 10 + [np.sort(rng.uniform(0, 400, 400)) for _ in range(10)]:
        cycles = rng.uniform(2.2, 190)
        values = np.sin(2 * np.pi * cycles * times / np.ptp(times) + rng.uniform(0, 7))
        found = sample(values + rng.normal(0, 0.3, 400), times).pilot
        assert found.repeats[0] == pytest.approx(cycles, abs=0.15)


@pytest.mark.parametrize("memory", [0, 0.9, 1])
def test_noise_seldom_has_a_peak(sample, rng, memory):
    records = lfilter([1], [1, -memory], rng.normal(size=(60, 400)))
    assert sum(len(sample(values).pilot.repeats) > 0 for values in records) <= 6


@pytest.mark.parametrize("weekly", [0, 3])
def test_weekends_do_not_turn_wander_into_cycles(sample, rng, weekly):
    days = np.arange(3000.0)
    days = days[days % 7 < 5]
    for walk in rng.normal(size=(5, len(days))).cumsum(axis=1):
        periods = np.ptp(days) / sample(walk + weekly * np.sin(2 * np.pi * days / 7), days).pilot.repeats
        # On five days of seven, the harmonics of the week can stand in for one another.
        harmonics = 7 / periods[periods < 30]
        assert bool(len(harmonics)) == bool(weekly)
        np.testing.assert_allclose(harmonics, harmonics.round(), atol=1e-3)


def test_a_trend_is_told_from_the_tilt_of_a_few_cycles(sample):
    wave = np.sin(2 * np.pi * 2.5 * TIMES / 400 + 1)
    assert sample(wave).scaling.rise == 0
    assert sample(wave + TIMES / 399).scaling.rise == pytest.approx(1, abs=0.02)


def test_white_noise_is_measured_under_a_cycle(sample, rng):
    noisy = sample(10 * np.sin(TIMES / 3) + rng.normal(0, 0.5, 400))
    assert noisy.pilot.white_noise * noisy.scaling.spread == pytest.approx(0.5, rel=0.15)


def test_fill_values_are_fenced_and_recurring_spikes_are_not(sample):
    filled = np.where(TIMES % 150 == 70, -9999, np.sin(TIMES))
    assert sample(filled).scaling.spread < 0.8
    spikes = 100.0 * (TIMES % 24 == 0)
    assert sample(spikes).scaling.spread == pytest.approx(spikes.std())
