"""Each fast path against the dense, exact computation."""

import numpy as np
import pytest
from scipy.signal import lfilter

from periodfit.sine.detect.selection import log_tail
from periodfit.sine.linear import fourier
from periodfit.sine.linear.blocks import WEIGHTS, variograms
from periodfit.sine.linear.cycles import Cycle
from periodfit.sine.linear.fourier import Sweep, Waves, window
from periodfit.sine.linear.lattice import Base, Lattice, Tone
from periodfit.sine.linear.noise import Noise, fit_noise
from periodfit.sine.linear.regression import regress, settle


def dense(t, frequencies):
    return np.exp(2j * np.pi * np.outer(t, frequencies))


def covariance(t, noise):
    white = noise.white * (np.ones(len(t)) if noise.shape is None else noise.shape)
    return np.diag(white) + noise.red * np.exp(-np.abs(t[:, None] - t) / noise.memory)


def lattice_of(frequencies, free=False):
    bases = {str(k): Base(f, free=free) for k, f in enumerate(frequencies)}
    return Lattice(bases, tuple(Tone(name) for name in bases))


@pytest.mark.parametrize("cells", [10**9, 0], ids=["matrix", "transform"])
def test_sums_and_synthesis_match_the_matrix(record_of, rng, monkeypatch, cells):
    monkeypatch.setattr(fourier, "DIRECT_CELLS", cells)
    record, frequencies = record_of(777), rng.uniform(0, 400, 30)
    waves, matrix = Waves(record.clock(), frequencies), dense(record.t, frequencies)
    values, amplitudes = rng.normal(size=777), rng.normal(size=60).view(complex)
    np.testing.assert_allclose(waves.sums(values), values @ matrix.conj(), atol=1e-8)
    np.testing.assert_allclose(waves.synthesise(amplitudes), (matrix @ amplitudes).real, atol=1e-8)
    np.testing.assert_allclose(waves.matrix, matrix, atol=1e-10)


def test_window_matches_the_mean_phasor(record_of, rng):
    record, frequencies = record_of(500), np.r_[0, 499, rng.uniform(-1500, 1500, 40)]
    exact = dense(record.t, -frequencies).mean(axis=0)
    np.testing.assert_allclose(window(record.clock(), frequencies), exact, atol=1e-9)


def test_sweep_matches_the_direct_periodogram(record_of, rng):
    record, values = record_of(300), rng.normal(size=300)
    sweep = Sweep(record.clock(), 140, 4)
    exact = np.abs(values @ dense(record.t, sweep.spacing * np.arange(sweep.count))) ** 2
    # The transform is asked for five digits.
    np.testing.assert_allclose(sweep.power(values), exact, atol=1e-3 * exact.mean())
    assert sweep.spacing * (sweep.count - 1) >= 140


@pytest.mark.parametrize("red", [0.0, 2.0])
def test_banded_noise_matches_the_dense_covariance(record_of, rng, red):
    record, values = record_of(120), rng.normal(size=(3, 120))
    noise = Noise(record.gaps, 0.3, red, 0.05, rng.uniform(0.5, 2, 120))
    full = covariance(record.t, noise)
    np.testing.assert_allclose(noise.solve(values), np.linalg.solve(full, values.T).T, atol=1e-9)
    misses, variances = noise.innovations(values[0])
    assert np.log(variances).sum() == pytest.approx(np.linalg.slogdet(full)[1])
    assert (misses**2 / variances).sum() == pytest.approx(values[0] @ np.linalg.solve(full, values[0]))
    towards_last = red * np.exp((record.t - record.t[-1]) / 0.05)
    assert noise.last_state(values[0]) == pytest.approx(towards_last @ np.linalg.solve(full, values[0]))


def test_information_is_near_the_exact_quadratic_form(record_of):
    record, frequencies = record_of(600), np.array([5.0, 40.0, 200.0])
    noise, waves = Noise(record.gaps, 0.3, 2.0, 0.02), dense(record.t, frequencies)
    exact = (waves.conj() * np.linalg.solve(covariance(record.t, noise), waves)).sum(axis=0).real
    # Off an even grid it only preconditions and scales a measured level, so a rough value will do.
    np.testing.assert_allclose(
        noise.information(frequencies), exact, rtol=0.35 if np.ptp(record.gaps) > 1e-9 else 0.03
    )


@pytest.mark.statistical
def test_noise_parameters_are_recovered(rng):
    t = np.linspace(-0.5, 0.5, 4000)
    draws = lfilter([1], [1, -0.9], rng.normal(size=(15, 4000))) + rng.normal(0, 2, (15, 4000))
    noises = [fit_noise(t, np.diff(t), values, None, None) for values in draws]
    found = np.mean([(noise.white, noise.red, noise.memory * 4000) for noise in noises], axis=0)
    assert found == pytest.approx([4, 5.26, 9.5], rel=0.3)
    assert fit_noise(t, np.diff(t), rng.normal(size=4000), None, None).red == 0


def test_conjugate_gradients_match_dense_least_squares(record_of, rng):
    record, frequencies = record_of(6000), 20 + 25 * np.arange(80) + rng.uniform(0, 20, 80)
    noise, waves = Noise(record.gaps, 0.01, 0.1, 0.003), dense(record.t, frequencies)
    values = (waves @ rng.normal(0, 0.2, 160).view(complex)).real + rng.normal(0, 0.1, 6000)
    fit = regress(record, values, lattice_of(frequencies), noise)
    design = np.vstack([record.design.matrix, waves.conj().view(float).T])
    normal = noise.solve(design) @ design.T + np.diag(fit.system.precision)
    miss = fit.unknowns - np.linalg.solve(normal, design @ noise.solve(values))
    assert not fit.system.exact
    assert miss @ normal @ miss < 0.5  # In all, under one standard error.
    np.testing.assert_allclose(fit.residual, values - fit.unknowns @ design, atol=1e-7)


@pytest.mark.parametrize("rows", [400, 150_000], ids=["exact", "iterative"])
def test_gauss_newton_reaches_the_true_frequencies(record_of, rows):
    record, truth = record_of(rows), np.array([17.3, 41.9, 66.6])
    values = dense(record.t, truth).real.sum(axis=1)
    start = regress(
        record, values, lattice_of(truth + [0.2, -0.15, 0.1], free=True), Noise(record.gaps, 1e-14)
    )
    np.testing.assert_allclose(settle(start, steps=20).lattice.frequencies, truth, atol=1e-7)


def test_every_member_whitens_its_own_covariance(record_of):
    blocks = record_of(500).blocks
    times = blocks.sample_times(3)
    among = variograms(np.abs(times[:, None, :, None] - times[None, :, None, :])).mean(axis=(3, 4))
    differencing = np.c_[-np.ones(len(blocks) - 1), np.eye(len(blocks) - 1)]
    for weights, whitener in zip(WEIGHTS, blocks.processes.whiteners, strict=True):
        full = differencing @ (np.diag(blocks.white) - np.tensordot(weights, among, 1)) @ differencing.T
        np.testing.assert_allclose(whitener @ full @ whitener.T, np.eye(len(full)), atol=1e-5)


@pytest.mark.parametrize("rows", [50, 60_000], ids=["matrix", "by-knots"])
def test_changing_amplitudes_are_interpolated(rng, rows):
    knots, frequencies, table = (
        np.array([-0.5, 0.1, 2.0]),
        np.array([3.3, 70.1]),
        rng.normal(size=(3, 4)).view(complex),
    )
    t = rng.uniform(-1, 3, rows)
    amplitudes = np.array([np.interp(t, knots, column) for column in table.T]).T
    exact = (amplitudes * dense(t, frequencies)).real.sum(axis=1)
    np.testing.assert_allclose(Cycle("", "elapsed", frequencies, knots, table).at(t), exact, atol=1e-10)


def test_group_tail_is_the_f_distribution():
    from scipy.stats import f

    assert log_tail(40.0, 8, 35.0) == pytest.approx(f.logsf(40 / 8, 16, 2 * 40))
