import numpy as np
import pytest

from periodfit.core.bands import Bands
from periodfit.core.observations import Times

TIMES, FUTURE = np.arange(600.0), Times(np.arange(600.0, 750))


def last_value(past, times):
    return np.full(len(times), past.values[-1])


def mean(past, times):
    return np.full(len(times), past.values.mean())


def calibrated(observations, forecaster=mean):
    return Bands.calibrate(observations, lambda times: forecaster(observations, times), forecaster)


def test_white_noise_is_covered_as_promised(observed, rng):
    coverages = []
    for values in rng.normal(size=(20, 750)):
        lower, upper = calibrated(observed(TIMES, values[:600])).quantiles(FUTURE, np.zeros(150), [0.1, 0.9])
        coverages.append(np.mean((lower < values[600:]) & (values[600:] < upper)))
    assert 0.78 < np.mean(coverages) < 0.84


@pytest.mark.statistical
def test_bands_of_a_random_walk_widen_and_cover(observed, rng):
    coverages, growths = [], []
    for values in rng.normal(size=(40, 750)).cumsum(axis=1):
        bands = Bands.calibrate(
            observed(TIMES, values[:600]),
            lambda times, walk=values: walk[times.elapsed.astype(int) - 1],
            last_value,
        )
        lower, upper = bands.quantiles(FUTURE, np.full(150, values[599]), [0.1, 0.9])
        coverages.append(np.mean((lower < values[600:]) & (values[600:] < upper)))
        growths.append((upper - lower)[-1] / (upper - lower)[0])
        assert (np.diff(upper) >= 0).all()
    assert 0.68 < np.mean(coverages) < 0.88 and np.median(growths) > 3


@pytest.mark.statistical
def test_far_tails_follow_the_errors(observed, rng):
    def one_in_a_million(values):
        return calibrated(observed(TIMES, values)).quantiles(FUTURE[:1], np.zeros(1), [1 - 1e-6]).item()

    assert 4.75 < one_in_a_million(rng.normal(size=600)) < 10
    assert one_in_a_million(rng.standard_t(3, size=600)) > 30


def test_a_trial_sees_nothing_from_its_future_even_at_repeated_times(observed, rng):
    gaps = []

    def spy(past, times):
        gaps.append(times.elapsed.min() - past.times.elapsed.max())
        return mean(past, times)

    Bands.calibrate(observed(TIMES // 7, rng.normal(size=600)), lambda times: np.zeros(len(times)), spy)
    assert gaps == [1, 1]


def test_lucky_trials_do_not_beat_the_fit_itself(observed, rng):
    values = rng.normal(size=600)
    bands = Bands.calibrate(
        observed(TIMES, values),
        lambda times: np.zeros(len(times)),
        lambda _, times: values[times.elapsed.astype(int)],
    )
    assert bands.quantiles(FUTURE[:1], np.zeros(1), [0.9]).item() == pytest.approx(1.28, rel=0.15)


@pytest.mark.parametrize("times", [[0, 1], [0, 0, 0, 1], [0, 1, 1, 1], [0, 1, 2], [0, 1, 2, 3, 4]])
def test_tiny_records_get_finite_bands_of_some_width(observed, times):
    bands = calibrated(observed(times, np.arange(len(times))))
    lower, upper = bands.quantiles(FUTURE, np.zeros(150), [1e-15, 1 - 1e-15])
    assert np.isfinite(upper).all() and (lower < 0).all() and (upper > 0).all()
