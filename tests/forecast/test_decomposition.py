import numpy as np
import pandas as pd
import pytest

import periodfit
from periodfit.forecast.interpolation import _conditioned
from periodfit.sine.track.autoregression import burg


def test_the_parts_and_the_residual_make_up_each_row(command, hourly):
    truth = 20 + 5 * np.cos(2 * np.pi * (np.arange(480) - 16) / 24)
    hourly.loc[100, "value"] += 30
    hourly.to_csv("data.csv", index=False)
    done = command.ok("decompose", "data.csv", "--plot", "parts.svg")
    table = done.table
    assert done.out.startswith("time,value,fitted,residual,outlier,phase,part_trend,")
    assert table.outlier.dtype == int and list(np.flatnonzero(table.outlier)) == [100]
    assert np.abs(table.fitted - truth).max() < 0.2
    np.testing.assert_allclose(table.fitted + table.residual, hourly.value)
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.fitted)
    np.testing.assert_allclose(table.phase, hourly.time.dt.hour / 24, atol=1e-9)


def test_a_free_cycle_has_phase_zero_at_its_peak():
    rng = np.random.default_rng(0)
    time = np.sort(rng.uniform(0, 300, 200))
    data = pd.DataFrame(
        {"time": time, "value": np.cos(2 * np.pi * (time - 2) / 7.3) + rng.normal(0, 0.05, 200)}
    )
    phase = periodfit.fit(data).decompose().phase
    assert (
        phase.between(0, 1, "left").all() and np.abs((phase - (time - 2) / 7.3 + 0.5) % 1 - 0.5).max() < 0.01
    )


def test_a_gap_is_filled_from_both_sides(hourly):
    rng, surge = np.random.default_rng(1), np.zeros(480)
    for row in range(2, 480):
        surge[row] = 1.6 * surge[row - 1] - 0.7 * surge[row - 2] + rng.normal(0, 0.3)
    truth = 20 + 5 * np.cos(np.arange(480) * np.pi / 12) + surge
    gone = np.isin(np.arange(480) % 40, (20, 21))
    table = periodfit.fit(hourly.assign(value=truth)[~gone]).decompose(step="1h")
    assert list(table.time) == list(hourly.time) and (table.value.isna() == gone).all()
    assert np.std(table.fitted[gone] - truth[gone]) < 0.3 < surge.std() / 3
    assert not table.part_memory[~gone].any()
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.fitted)


def test_the_banded_solve_is_the_conditional_mean():
    rng = np.random.default_rng(0)
    series = np.convolve(rng.normal(size=200), 0.8 ** np.arange(40))[:200]
    gaps = np.isin(np.arange(200), [50, 51, 53, 90, 120, 121, 122])
    whitening = np.r_[1, -burg(series[None], ~gaps)[0]]
    matrix = sum(tap * np.eye(200, k=-lag) for lag, tap in enumerate(whitening))
    exact = np.linalg.lstsq(matrix[:, gaps], -matrix[:, ~gaps] @ series[~gaps])[0]
    assert whitening[1] == pytest.approx(-0.8, abs=0.1)
    np.testing.assert_allclose(
        _conditioned(np.where(gaps, np.nan, series), whitening)[gaps], exact, rtol=1e-6
    )


def test_a_jittery_logger_keeps_every_row_on_the_grid(hourly):
    hourly["time"] += pd.to_timedelta(np.random.default_rng(0).integers(-40, 40, 480), "s")
    table = periodfit.fit(hourly).decompose(step="1h")
    assert list(table.value) == list(hourly.value) and not table.time.dt.second.any()


def test_months_and_regressors_are_filled_too():
    rng = np.random.default_rng(0)
    price = np.linspace(1, 2, 120) ** 2
    value = 5 * np.cos(np.arange(120) * np.pi / 6) + price + rng.normal(0, 0.1, 120)
    data = pd.DataFrame(
        {"time": pd.date_range("2001", periods=120, freq="ME"), "value": value, "price": price}
    )
    table = periodfit.fit(data.drop(index=50), regressor="price").decompose(step="1mo")
    assert list(table.time) == list(data.time) and table.fitted[50] == pytest.approx(value[50], abs=0.4)


def test_a_batch_is_decomposed_series_by_series(sites, tmp_path):
    fitted = periodfit.fit(sites, id="site")
    table = fitted.decompose(plot=tmp_path / "all.svg")
    assert list(table.id) == list(sites.site) and list(table.value) == list(sites.value)
    assert list(table.fitted[table.id == "007"]) == list(fitted["007"].decompose().fitted)
    fitted.save(tmp_path / "m.json")
    with pytest.raises(periodfit.UsageError, match="needs the data"):
        periodfit.load(tmp_path / "m.json").decompose()


def test_without_a_trend_the_slow_changes_stay_in_the_residual(hourly):
    slow = np.linspace(-3, 3, len(hourly))
    fitted = periodfit.fit(hourly.assign(value=hourly.value + slow), trend="none")
    for table in (fitted.decompose(), fitted.decompose(step="1h")):
        assert table.part_trend.nunique() == 1 and np.std(table.residual - slow) < 0.4
        np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.fitted)
