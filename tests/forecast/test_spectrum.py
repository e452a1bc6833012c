import numpy as np
import pandas as pd
import pytest

import periodfit


@pytest.fixture(scope="module")
def tide():
    hour = np.arange(24 * 40)
    height = 3 + np.cos(2 * np.pi * hour / 12.4206012) + 0.3 * np.cos(2 * np.pi * hour / 12)
    stamps = pd.date_range("2024-01-01", periods=len(hour), freq="h")
    return pd.DataFrame({"time": stamps, "value": np.random.default_rng(0).normal(height, 0.01)})


def test_a_tide_is_one_cycle_about_its_mean_and_a_saved_model_knows_it(tide, tmp_path):
    fitted = periodfit.fit(tide)
    (cycle,) = fitted.cycles().itertuples()
    assert (cycle.label, cycle.lines) == ("tide", len(fitted.spectrum()))
    # So short a record is taken to have the usual share of K2, which this one lacks.
    assert cycle.mean == pytest.approx(3, abs=0.01) and cycle.swing == pytest.approx(2.6, abs=0.1)
    fitted.save(tmp_path / "m.json")
    loaded = periodfit.load(tmp_path / "m.json")
    pd.testing.assert_frame_equal(loaded.cycles(), fitted.cycles())
    with pytest.raises(periodfit.UsageError, match="needs the data"):
        loaded.periodogram()


def test_a_constituent_is_stated_by_name(tide):
    assert "K1" in set(periodfit.fit(tide, period="k1").spectrum().label)
    with pytest.raises(periodfit.UsageError, match="--period"):
        periodfit.fit(tide, period="M99")
    with pytest.raises(periodfit.UsageError, match="--time-unit"):
        periodfit.fit(tide.assign(time=range(len(tide))), period="M2")


def test_extremes_are_to_the_minute_without_a_step(tide):
    fitted = periodfit.fit(tide)
    turns = fitted.forecast(horizon="3d", extremes=True)
    assert len(turns) in (11, 12) and turns.time.dt.minute.nunique() > 6
    for minutes in (-1, 1):
        beside = fitted.forecast(at=turns.time + pd.Timedelta(minutes=minutes)).forecast
        assert ((turns.forecast > beside) == (turns.kind == "high")).all()


def test_the_command_writes_cycles_and_the_periodogram(command, hourly_csv):
    done = command.ok("spectrum", hourly_csv, "--cycles", "--periodogram", "power.csv")
    assert list(done.table.label) == ["daily"] and done.table.swing[0] == pytest.approx(10, abs=0.2)
    top = pd.read_csv("power.csv").nlargest(1, "power").iloc[0]
    assert top.period == pytest.approx(1, rel=0.01) and top.power == pytest.approx(12.5, rel=0.05)
    assert top.power > top.threshold > top.noise


def test_a_batch_has_rows_for_each_series(sites):
    fitted = periodfit.fit(sites, id="site")
    assert list(fitted.periodogram().id.unique()) == list(fitted.cycles().id.unique()) == fitted.ids


def test_a_table_groups_the_lines_under_their_cycles(command):
    time = np.arange(2000)
    sizes = {17.31: 3, 5.123: 2, 17.31 / 2: 1}
    value = sum(size * np.cos(2 * np.pi * time / period) for period, size in sizes.items())
    pd.DataFrame({"time": time, "value": np.random.default_rng(0).normal(value, 0.3)}).to_csv(
        "two.csv", index=False
    )
    first, harmonic, second = command.ok("spectrum", "two.csv", "--format", "table").out.splitlines()[2:]
    assert (
        first.startswith("17.3")
        and " ± 0.000" in first
        and harmonic.split()[0] == "2"
        and second.startswith("5.12")
    )


def test_a_stars_fold_runs_downward_with_bars_and_a_batch_has_folds():
    rng = np.random.default_rng(0)
    mjd = np.sort(rng.uniform(0, 300, 60))
    star = pd.DataFrame({"mjd": mjd, "mag": rng.normal(17 + np.cos(mjd * 3), 0.05), "mag_err": 0.05})
    fold = periodfit.fit(star, value="mag").plot_spectrum().axes[1]
    assert fold.yaxis_inverted() and len(fold.containers) == 1
    both = periodfit.fit(pd.concat([star.assign(id=1), star.assign(id=2)]), id="id", value="mag")
    assert [axes.yaxis_inverted() for axes in both.plot_spectrum().axes] == [False, True] * 2


def test_a_daily_fold_of_numbered_hours_has_clock_hours():
    hour = np.arange(200)
    value = np.random.default_rng(0).normal(np.cos(2 * np.pi * (hour - 18) / 24), 0.1)
    fold = periodfit.fit(pd.DataFrame({"hour": hour, "value": value})).plot_spectrum().axes[1]
    phase, shape = next(line for line in fold.lines if line.get_label() == "fitted shape").get_data()
    assert fold.get_xticklabels()[6].get_text() == "18:00" and phase[shape.argmax()] == pytest.approx(
        0.75, abs=0.01
    )
