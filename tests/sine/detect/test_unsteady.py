"""Cycles whose period or phase changed: in the spectrum, the summary and the forecast."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import periodfit

HOUR = np.arange(0, 24 * 24, 0.5)
LATER = HOUR[-1] + np.arange(1, 241) / 2


def wave(turns):
    return np.cos(2 * np.pi * turns)


def fit(values, hour=HOUR):
    return periodfit.fit(pd.DataFrame({"hour": hour, "value": values}))


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("turns", "period", "words"),
    [
        (lambda hour: np.where(hour < 288, hour / 24, 12 + (hour - 288) / 23), 23, "changed its period"),
        (lambda hour: np.where(hour < 300, hour / 15, 20 + (hour - 300) / 15.5), 15.5, "changed its period"),
        (lambda hour: (hour - 6 * (hour > 300)) / 24, 24, "later"),
    ],
    ids=["free-running", "free", "jet lag"],
)
def test_the_forecast_goes_on_from_the_period_and_phase_at_the_end(rng, turns, period, words):
    fitted = fit(rng.normal(wave(turns(HOUR)), 0.3))
    cycle = fitted.cycles().iloc[0]
    assert not cycle.steady and cycle.period == pytest.approx(period, abs=0.15)
    assert words in fitted.summary()
    assert np.abs(fitted.forecast(at=LATER).forecast - wave(turns(LATER))).mean() < 0.15


def test_a_cycle_keeps_its_own_clock_when_saved_and_folded(tmp_path):
    turns = np.where(HOUR < 288, HOUR / 24, 12 + (HOUR - 288) / 25)
    fitted = fit(np.random.default_rng(0).normal(wave(turns), 0.1))
    past = fitted.decompose()
    assert np.abs(wave(past.phase) - wave(turns)).max() < 0.2 and past.residual.std() < 0.12
    fitted.save(tmp_path / "model.json")
    loaded = periodfit.load(tmp_path / "model.json")
    assert loaded.cycles().equals(fitted.cycles()) and loaded.forecast().equals(fitted.forecast())


@pytest.mark.statistical
@pytest.mark.parametrize("period", [23.3, 24, 24.8])
def test_a_damped_rhythm_keeps_its_own_period(rng, period):
    hour = np.arange(0, 144, 0.25)
    values = 50 + 80 * np.exp(-hour / 40) + 40 * np.exp(-hour / 70) * wave(hour / period)
    assert fit(rng.normal(values, 1), hour).cycles().period[0] == pytest.approx(period, abs=0.15)


@pytest.mark.statistical
def test_cycles_that_beat_are_both_steady(rng):
    cycles = fit(rng.normal(wave(HOUR / 17) + 0.6 * wave(HOUR / 18.3), 0.3)).cycles()
    assert list(cycles.period) == pytest.approx([17, 18.3], abs=0.05) and cycles.steady.all()


@pytest.mark.slow
@pytest.mark.parametrize("memory", [0, 0.8])
def test_a_steady_cycle_is_seldom_marked(rng, memory):
    noises = (lfilter([0.3], [1, -memory], rng.normal(size=len(HOUR))) for _ in range(100))
    assert sum(not fit(wave(HOUR / 19.3) + noise).cycles().steady[0] for noise in noises) <= 6


def test_a_cycle_that_wanders_is_marked_and_not_trusted():
    fitted = periodfit.fit("sample_data/sunspots.csv")
    assert not fitted.cycles().steady[0] and "wanders" in fitted.summary()
    assert fitted.spectrum().period[0] == pytest.approx(11, abs=0.2)
