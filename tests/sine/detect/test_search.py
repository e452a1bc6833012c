"""What the default solver finds, and what it leaves alone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit
from periodfit.sine.detect import tides

pytestmark = pytest.mark.statistical


def wave(time, period, phase=0.0):
    return np.cos(2 * np.pi * np.asarray(time) / period + phase)


def spectrum(time, value, **options):
    return periodfit.fit(pd.DataFrame({"time": time, "value": value}), **options).spectrum()


def paper_signal(x, tones, omega):
    return sum((-0.8) ** k * np.cos((k + 1) * omega * x + np.pi / 12) for k in range(tones))


@pytest.mark.parametrize("tones", [1, 25])
@pytest.mark.parametrize("seed", [0, 14, 25, 28, 34, 53])
def test_the_papers_signal_is_exact_over_99_windows(tones, seed):
    rng = np.random.default_rng(seed)
    omega, x, far = rng.uniform(1.5, 3), rng.uniform(0, 10, 1000), rng.uniform(0, 990, 2000)
    fitted = periodfit.fit(pd.DataFrame({"time": x, "value": paper_signal(x, tones, omega)}))
    assert np.mean((fitted.forecast(at=far).forecast - paper_signal(far, tones, omega)) ** 2) < 1e-20
    np.testing.assert_allclose(fitted.spectrum().fundamental, np.full(tones, 2 * np.pi / omega))


@pytest.mark.slow
def test_frequency_error_is_near_the_bound_and_its_bar_is_honest(rng):
    errors, scores = [], []
    for _ in range(40):
        omega, x = rng.uniform(2, 15), rng.uniform(0, 10, 600)
        line = spectrum(x, np.cos(omega * x + rng.uniform(0, 6)) + rng.normal(0, 0.5, 600)).iloc[0]
        errors.append(2 * np.pi / line.period - omega)
        scores.append((line.period - 2 * np.pi / omega) / line.period_error)
    assert np.std(errors) < 1.3 * np.sqrt(24 / 600) * 0.5 / 10
    assert 0.6 < np.std(scores) < 1.4


@pytest.mark.slow
def test_smooth_noise_seldom_has_a_line(rng):
    alarms = 0
    for rows in rng.integers(60, 1500, 60):
        noise = lfilter([1], np.poly([1.0, 1.0]), rng.normal(size=rows))
        alarms += len(spectrum(pd.date_range("2010-01-01", periods=rows), noise)) > 0
    assert alarms <= 3


@pytest.mark.parametrize("noise", [0.5, 0.001])
@pytest.mark.slow
def test_a_tone_seen_three_or_four_times_is_not_lost(rng, noise):
    for _ in range(40):
        period, x = rng.uniform(2.4, 3.4), rng.uniform(0, 10, 100)
        lines = spectrum(x, wave(x, period, rng.uniform(0, 6)) + rng.normal(0, noise, 100))
        assert list(lines.fundamental[:1]) == pytest.approx([period], rel=0.08)


def test_noise_that_only_blows_by_day_adds_no_cycle(rng):
    stamps = pd.date_range("2024-01-01", periods=24 * 200, freq="h")
    daylight = np.maximum(-wave(stamps.hour, 24), 0)
    lines = spectrum(stamps, daylight * (5 + lfilter([1], [1, -0.8], rng.normal(0, 0.5, len(stamps)))))
    assert set(lines.fundamental) == {1.0}


@pytest.mark.parametrize("place", [0.2, 0.45, 0.5, 0.55])
@pytest.mark.parametrize("rows", [560, 700, 1000])
def test_a_level_shift_is_no_cycle(rng, rows, place):
    value = wave(np.arange(rows), 7) + 5 * (np.arange(rows) > place * rows) + rng.normal(0, 0.3, rows)
    assert list(spectrum(pd.date_range("2020-01-01", periods=rows), value).label) == ["weekly"]


@pytest.mark.slow
def test_a_one_off_shape_is_no_cycle(rng):
    for rows in rng.integers(500, 640, 15):
        time = np.arange(rows) / rows - rng.uniform(0.3, 0.7)
        for shape in (np.exp(-((time / 0.04) ** 2)), np.tanh(20 * time)):
            lines = spectrum(pd.date_range("2020", periods=rows), shape + rng.normal(0, 0.02, rows))
            assert (lines.fundamental < 100).all()


def test_a_weekend_gap_does_not_turn_a_trend_into_lines(rng):
    assert spectrum(pd.bdate_range("2015-01-01", periods=2000), np.cumsum(rng.normal(0.1, 1, 2000))).empty


@pytest.mark.parametrize(
    ("scale", "offset", "stretch"), [(1e-9, 0, 1), (1e6, 1e9, 1), (1, 0, 1e-4), (-1, 0, 1e5)]
)
def test_units_and_offsets_change_nothing(rng, scale, offset, stretch):
    time = np.arange(500.0)
    value = wave(time, 17.3) + 0.4 * wave(time, 6.1) + rng.normal(0, 0.2, 500)
    plain, moved = spectrum(time, value), spectrum(time * stretch, value * scale + offset)
    np.testing.assert_allclose(moved.period / stretch, plain.period, rtol=1e-5)
    np.testing.assert_allclose(moved.amplitude / abs(scale), plain.amplitude, rtol=1e-2)


@pytest.mark.parametrize(
    "periods",
    [[20, 1000 / 52], [2.0], [2.003], [400.0], [13, 1 / (1 / 13 + 1 / 450), 1 / (1 / 13 - 1 / 450)]],
    ids=["close-pair", "nyquist", "near-nyquist", "few-cycles", "modulated"],
)
def test_awkward_frequencies_are_resolved(rng, periods):
    time = np.arange(1000)
    value = sum(wave(time, period, k) / (1 + k) for k, period in enumerate(periods))
    assert list(spectrum(time, value + rng.normal(0, 0.1, 1000)).period) == pytest.approx(periods, rel=5e-3)


@pytest.mark.parametrize(("period", "label"), [(7.0, "weekly"), (7.05, ""), (29.53, "")])
def test_a_known_clock_is_taken_only_when_it_fits(rng, period, label):
    lines = spectrum(
        pd.date_range("2020-01-01", periods=500), wave(np.arange(500), period) + rng.normal(0, 0.2, 500)
    )
    assert list(lines.period) == pytest.approx([period], rel=1e-3) and list(lines.label.fillna("")) == [label]


def test_a_daily_cycle_is_not_a_tide(hourly):
    lines = periodfit.fit(hourly).spectrum()
    assert list(lines.label) == ["daily"] and lines.amplitude[0] == pytest.approx(5, abs=0.1)


def test_a_sharp_edge_folded_by_the_grid_is_one_family(rng):
    lines = spectrum(np.arange(1000), np.sign(wave(np.arange(1000), 50.3)) + rng.normal(0, 0.1, 1000))
    assert list(lines.fundamental) == pytest.approx([50.3] * len(lines), rel=1e-3) and len(lines) > 8


def test_unequal_eclipses_give_the_whole_orbit(rng):
    time = np.sort(rng.uniform(0, 900, 400))
    value = -np.exp(60 * (wave(time, 2.77) - 1)) - 0.6 * np.exp(60 * (wave(time, 2.77, np.pi) - 1))
    assert spectrum(time, value + rng.normal(0, 0.02, 400)).fundamental[0] == pytest.approx(2.77, rel=1e-4)


def test_red_noise_does_not_absorb_a_cycle_in_clustered_rows(rng):
    time = np.sort(np.r_[rng.uniform(0, 35, 65), rng.uniform(35, 190, 12)])
    value = np.exp(2 * wave(time, 12.3)) + rng.normal(0, 0.4, 77)
    assert spectrum(time, value).fundamental[0] == pytest.approx(12.3, rel=0.01)


def test_two_modes_and_their_combination(rng):
    time = np.sort(rng.choice(1200, 250, replace=False)) + rng.normal(0, 0.08, 250)
    periods = [1.84, 1.35, 1 / (1 / 1.84 + 1 / 1.35)]
    value = sum(size * wave(time, period) for size, period in zip((1, 0.7, 0.15), periods, strict=True))
    lines = spectrum(time, value + rng.normal(0, 0.1, 250))
    assert list(lines.period) == pytest.approx(periods, rel=1e-4)
    assert 1 / lines.period[2] == pytest.approx(1 / lines.period[0] + 1 / lines.period[1], rel=1e-12)


def test_an_alias_that_fits_as_well_is_named(rng):
    time = np.sort(rng.choice(900, 40, replace=False)) + rng.normal(0, 0.03, 40)
    line = spectrum(time, wave(time, 2.7) + rng.normal(0, 0.3, 40)).iloc[0]
    offsets = [(1 / line.period + sign / line.rival_period + 0.5) % 1 - 0.5 for sign in (1, -1)]
    assert np.abs(offsets).min() < 2e-3


def test_a_broad_peak_is_one_cycle(rng):
    value = lfilter(
        [1], np.poly(0.985 * np.exp([2j * np.pi / 25, -2j * np.pi / 25])).real, rng.normal(size=3000)
    )
    lines = spectrum(np.arange(3000), value)
    assert list(lines.period) == pytest.approx([25], rel=0.06) and lines.period_error[0] > 0.02


def test_the_sunspot_cycle_is_one_line():
    lines = periodfit.fit(Path(__file__).parents[3] / "sample_data" / "sunspots.csv").spectrum()
    assert list(lines.fundamental) == pytest.approx([11.0] * len(lines), abs=0.2) and len(lines)


def test_period_options_bound_the_search_and_keep_a_line(rng):
    time = np.arange(600)
    value = wave(time, 5.3) + wave(time, 41) + rng.normal(0, 0.1, 600)
    assert list(spectrum(time, value, min_period=10).period) == pytest.approx([41], rel=1e-2)
    assert list(spectrum(time, value, max_period=10).period) == pytest.approx([5.3], rel=1e-2)
    assert spectrum(time, value, period=13).period.iloc[-1] == pytest.approx(13)


def test_a_period_that_the_sampling_cannot_see_is_refused(rng):
    with pytest.raises(periodfit.UsageError, match="same phase"):
        spectrum(pd.date_range("2020", periods=50, freq="7D"), rng.normal(size=50), period="1d")


def test_a_search_past_the_limit_is_refused(rng):
    with pytest.raises(periodfit.UsageError, match="--min-period"):
        spectrum(np.sort(rng.uniform(0, 100, 50)), rng.normal(size=50), min_period=1e-9)


@pytest.mark.parametrize(
    ("name", "speed"),
    [("M2", 28.9841042), ("K1", 15.0410686), ("Q1", 13.3986609), ("2MS6", 87.9682084), ("2SM2", 31.0158958)],
)
def test_constituents_have_their_published_speeds(name, speed):
    wave = next(group[name] for group in tides.catalogue() if name in group)
    assert tides.frequency(wave, 1) * 15 == pytest.approx(speed, abs=1e-6)


def test_a_tide_is_named_and_follows_the_lunar_node(rng):
    days = np.arange(24 * 365 * 7) / 24
    node = np.radians(125.0445 - 0.05295377 * (days - 0.5))
    m2 = (1 - 0.0373 * np.cos(node)) * wave(days, 0.51752505, -np.radians(2.14) * np.sin(node))
    o1 = (1.009 + 0.187 * np.cos(node)) * wave(days, 1.07580590, np.radians(10.8) * np.sin(node))
    truth, year = m2 + 0.5 * o1 + 0.3 * wave(days, 0.5), 24 * 365
    stamps = pd.date_range("2000-01-01", periods=len(days), freq="h")
    fitted = periodfit.fit(
        pd.DataFrame({"time": stamps[:year], "value": truth[:year] + rng.normal(0, 0.05, year)})
    )
    assert list(fitted.spectrum().label) == ["M2", "O1", "S2"]
    # Without the modulation, the error in the seventh year is about 0.1.
    assert np.std(fitted.forecast(at=stamps[-year:]).forecast - truth[-year:]) < 0.02


@pytest.mark.parametrize(
    ("rows", "period", "fall", "noise"),
    [
        (2123, 379, 1e-9, 0.005),
        (2201, 368.8, 1e-9, 0.03),
        (1235, 365.3, 0.5, 0.15),
        (1509, 377, 0.5, 0.03),
        (1939, 140.1, 0.5, 0.005),
    ],
    ids=[
        "sawtooth",
        "sawtooth-near-the-month",
        "at-half-a-month",
        "near-half-a-month",
        "harmonic-on-the-week",
    ],
)
def test_a_shape_keeps_its_own_harmonics_among_the_known_clocks(rng, rows, period, fall, noise):
    value = np.interp((np.arange(rows) / period + 0.8) % 1, [0, 1 - fall, 1], [0, 1, 0])
    stamps = pd.date_range("2024-01-01", periods=rows, freq="h")
    lines = periodfit.fit(pd.DataFrame({"time": stamps, "value": rng.normal(value, noise)})).spectrum()
    assert len(lines) and np.allclose(lines.fundamental[:5] * 24, period, rtol=0.005)
    assert len(lines) < 2 or lines.period[1] > period / 24 / 3.1


def test_a_sharp_rise_tells_a_star_from_its_aliases():
    found = 0
    for seed in range(16):
        rng = np.random.default_rng(seed)
        nights = 365 * rng.choice(8, 30, p=[0.04] * 5 + [0.8 / 3] * 3) + rng.integers(0, 90, 30)
        time, period = nights + rng.normal(0.3, 0.04, 30), rng.uniform(0.52, 0.8)
        value = np.interp(time / period % 1, [0, 0.15, 0.5, 1], [1, 0, 0.65, 1]) + rng.normal(0, 0.04, 30)
        lines = periodfit.fit(pd.DataFrame({"time": time, "value": value})).spectrum()
        found += len(lines) > 0 and abs(lines.fundamental[0] / period - 1) < 1e-4
    assert found >= 14


@pytest.mark.parametrize(
    ("rows", "step", "cycles"),
    [
        (75, "h", [7.26, 13.63, 3.24]),
        (274, "W", [12.46, 24.92, 29.61, 5.49]),
        (181, "W", [3.39, 6.78, 10.17, 13.56]),
        (155, "D", [13.76, 27.52, 4.94, 9.11, 18.22]),
        (322, "15min", [6.21, 21.99, 3.19]),
    ],
)
def test_a_clean_slow_cycle_is_not_tied_to_a_tone_beside_it(rows, step, cycles):
    stamps, misses = pd.date_range("1990-01-01", periods=rows * 4 // 3, freq=step), []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        turns = np.outer(np.arange(len(stamps)) / rows, cycles) + rng.random(len(cycles))
        truth = np.cos(2 * np.pi * turns) @ rng.uniform(0.3, 1, len(cycles))
        fitted = periodfit.fit(pd.DataFrame({"time": stamps, "value": rng.normal(truth, 0.02)})[:rows])
        misses.append(np.abs(fitted.forecast(at=stamps[rows:]).forecast - truth[rows:]).mean())
    assert max(misses) < 0.05
