import numpy as np
import pandas as pd
import pytest

import periodfit


@pytest.fixture(scope="module")
def load():
    rng, time = np.random.default_rng(0), pd.date_range("2024-01-01", periods=800, freq="h")
    heat = rng.normal(15, 5, 800)
    value = rng.normal(50 + 9 * np.cos(np.arange(800) * np.pi / 12) + 2 * np.abs(heat - 15))
    data = pd.DataFrame({"time": time, "value": value, "$heat$": heat})
    return periodfit.fit(data[:-5], value="value", regressor="$heat$"), data[-5:]


def test_the_panels_cover_the_past_a_whole_period_and_the_curve(load):
    fitted, at = load
    panels = {axes.get_title("left"): axes for axes in fitted.plot(at=at, components=True).axes}
    assert np.ptp(panels["Part: trend"].get_xlim()) > 30
    assert len(panels["Cycle of 24 h (daily)"].lines[0].get_xdata()) == 24
    heat, effect = panels["Effect of $heat$"].lines[-1].get_data()
    assert heat[np.argmin(effect)] == pytest.approx(15, abs=1.5)


def test_a_saved_model_has_them_too_without_the_past(load, tmp_path):
    load[0].save(tmp_path / "model.json")
    figure = periodfit.load(tmp_path / "model.json").plot(at=load[1], components=True)
    assert {"Part: trend", "Cycle of 24 h (daily)", "Effect of $heat$"} < {
        axes.get_title("left") for axes in figure.axes
    }


def test_the_summary_names_both_ends_of_a_curve(load):
    assert "Effects: $heat$ " in load[0].summary() and load[0].summary().count("per unit") == 2
