"""The numbers that are reported: unbiased, with honest errors and honest doubt."""

import numpy as np
import pytest

from periodfit.core.settings import Settings
from periodfit.sine.detect.periodogram import periodogram

pytestmark = pytest.mark.statistical


def wave(time, period, phase=0.0):
    return np.cos(2 * np.pi * time / period + phase)


def nights(rng, count):
    return np.sort(
        rng.choice(np.flatnonzero(np.arange(1500) % 365 < 120), count, replace=False)
        + rng.normal(0.3, 0.04, count)
    )


def sawtooth(time, period):
    return np.interp(time / period % 1, [0, 0.15, 1], [0.5, -0.5, 0.5])


@pytest.mark.slow
def test_a_stated_period_has_a_cosinors_power_size_and_errors(found, rng):
    hour = np.arange(0, 48, 2.0)

    def lines(amplitude):
        values = rng.normal(37 + amplitude * wave(hour, 24, -1), 0.4, (120, 24))
        return [
            next(line for line in found(hour, value, (24,), days=1 / 24).lines if line.label)
            for value in values
        ]

    rhythm = lines(0.5)
    assert np.mean([line.false_alarm < 0.05 for line in rhythm]) > 0.8
    assert np.mean([line.false_alarm < 0.05 for line in lines(0.0)]) < 0.11
    assert np.mean([line.amplitude for line in rhythm]) == pytest.approx(0.51, abs=0.035)
    assert 0.75 < np.std([(line.phase - np.degrees(1)) / line.phase_error for line in rhythm]) < 1.35
    # Where a chance harmonic is the larger, that line holds the waveform.
    assert np.std([line.waveform.mean for line in rhythm if line.waveform]) < 1.5 * 0.4 / np.sqrt(24)


@pytest.mark.slow
def test_the_errors_of_a_measured_phase_and_peak_are_honest(found, rng):
    time, phases, peaks = np.arange(100.0, 500), [], []
    turns = np.linspace(0, 1, 10_001)
    crest = 23.7 * turns[np.argmax(wave(turns, 1, -2) + 0.5 * wave(turns, 0.5))]
    for _ in range(50):
        line = found(time, rng.normal(wave(time, 23.7, -2) + 0.5 * wave(time, 23.7 / 2), 0.4)).lines[0]
        phases.append((line.phase - np.degrees(2)) / line.phase_error)
        shape = line.waveform
        peaks.append(((shape.peak_time + 100 - crest + 12) % 23.7 - 12) / shape.peak_time_error)
    assert (
        0.65 < np.sqrt(np.mean(np.square(phases))) < 1.35 and 0.6 < np.sqrt(np.mean(np.square(peaks))) < 1.35
    )


def test_the_mean_is_that_at_the_end_when_the_level_moves(found, rng):
    time = np.arange(600.0)
    shape = found(time, rng.normal(wave(time, 17.3) - time / 60, 0.2)).lines[0].waveform
    assert (shape.mean, shape.swing, shape.residual_rms) == pytest.approx((-10, 2, 0.2), rel=0.08)


@pytest.mark.slow
def test_the_probability_of_a_period_is_not_overstated(found, rng):
    chances, right, unflagged = [], [], 0
    for _ in range(40):
        time, period = nights(rng, 24), rng.uniform(0.3, 0.9)
        if lines := found(time, rng.normal(sawtooth(time, period), 0.08), days=1).lines:
            chances.append(lines[0].probability)
            right.append(abs(lines[0].fundamental / period - 1) < 1e-3)
            unflagged += not (right[-1] or lines[0].rival_period)
    assert unflagged <= 1
    assert sum(right) >= 24 and min(chances) < 0.7 and abs(np.mean(chances) - np.mean(right)) < 0.12


def test_like_eclipses_offer_the_orbit_and_a_sawtooth_does_not(found, rng):
    time = nights(rng, 250)
    dips = np.exp(3 * (wave(time, 0.61) - 1)) * (1 + 0.01 * wave(time, 1.22))
    binary = found(time, rng.normal(0.5 * dips, 0.03), days=1).lines[0]
    assert binary.rival_period == pytest.approx(1.22, rel=1e-4) and 0.5 < binary.probability < 0.99
    pulsator = found(time, rng.normal(sawtooth(time, 0.61), 0.03), days=1).lines[0]
    assert pulsator.rival_period is None and pulsator.probability > 0.99


@pytest.mark.parametrize("sizes", [(1.3, 1.0, 0.5), (1.0, 1.0, 1.0)], ids=["bands", "instruments"])
def test_each_name_has_its_level_and_its_amplitude_if_that_differs(found, rng, sizes):
    time, which = nights(rng, 90), np.repeat([0, 1, 2], [40, 30, 20])[rng.permutation(90)]
    value = rng.normal(np.array([0, 6700, -35])[which] + np.array(sizes)[which] * wave(time, 3.17), 0.1)
    detection = found(time, value, days=1, categories={"band": np.array(list("gri"))[which]})
    assert detection.lines[0].period == pytest.approx(3.17, rel=1e-4)
    np.testing.assert_allclose(detection.coefficients, [6700, -35], atol=0.1)
    gains = detection.frame.gains.get("band", {})
    assert bool(gains) == (len(set(sizes)) > 1)
    amplitudes = [detection.lines[0].amplitude * gains.get(band, 1) for band in "gri"]
    assert amplitudes == pytest.approx(sizes, abs=0.08)


def test_the_periodogram_shows_the_line_and_the_noise(observed, rng):
    time = np.arange(2000.0)
    scan = periodogram(observed(time, rng.normal(3 * wave(time, 17.3))), Settings())
    assert 1 / scan.frequency[scan.raw.argmax()] == pytest.approx(17.3, rel=1e-2)
    assert scan.raw.max() == pytest.approx(3, rel=0.05)
    assert np.median(scan.noise) == pytest.approx(2 / np.sqrt(2000), rel=0.1)
    assert (scan.threshold > 2.5 * scan.noise).all()


def test_in_sparse_data_the_lines_and_nothing_else_pass_the_threshold(found, observed, rng):
    time = nights(rng, 60)
    value = rng.normal(sawtooth(time, 0.57), 0.03)
    lines = np.array([1 / line.period for line in found(time, value, days=1).lines])
    scan = periodogram(observed(time, value, days=1), Settings())
    near = np.abs(scan.frequency[scan.raw > scan.threshold + scan.leakage, None] - lines) < 1 / 1500
    assert len(lines) > 3 and near.any(axis=0).all() and near.any(axis=1).all()


def test_a_decimated_record_reports_its_rows_and_not_their_means(found, rng):
    row = np.arange(300_000)
    (line,) = found(row, rng.normal(2 * wave(row, 41.3))).lines
    reported = (line.amplitude, line.waveform.swing, line.waveform.residual_rms)
    assert reported == pytest.approx((2, 4, 1), rel=0.02)


def test_replicates_measure_the_noise_of_a_stated_period(found, rng):
    hours = np.repeat(np.arange(0, 24, 4.0), 4)
    design = np.c_[np.ones(24), hours, np.cos(hours * np.pi / 12), np.sin(hours * np.pi / 12)]
    ratios = []
    for values in rng.normal(size=(15, 24)):
        line, cosinor = (np.linalg.lstsq(columns, values)[1][0] for columns in (design[:, :2], design))
        ratios.append(found(hours, values, periods=(24.0,)).lines[0].false_alarm / (cosinor / line) ** 10)
    assert np.quantile(ratios, [0.25, 0.75]) == pytest.approx([1, 1], abs=0.25)


@pytest.mark.parametrize("overtone", [0, 0.2])
def test_half_the_orbit_of_a_contact_binary_is_doubted(found, rng, overtone):
    time = nights(rng, 200)
    values = 0.25 * (wave(time, 0.1873) + overtone * wave(time, 0.1873 / 2))
    line = found(time, rng.normal(values, 0.015), days=1).lines[0]
    assert line.probability < 0.9 and line.rival_period == pytest.approx(2 * 0.1873, rel=1e-4)
