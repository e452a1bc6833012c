"""What the summary says beside cycles, and what the forecast's plot shows of the record."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import num2date

import periodfit
from periodfit.core.findings import Findings
from periodfit.output.finding_words import beside_cycles
from periodfit.reading.options import ReadOptions
from periodfit.reading.read import read_series

DAY = np.arange(730)


def shop(change):
    values = 100 + 20 * np.cos(DAY * 2 * np.pi / 7) + np.random.default_rng(0).normal(0, 2, 730)
    return pd.DataFrame({"time": pd.date_range("2023", periods=730), "value": change(values)})


def drawn(axes):
    return {artist.get_label(): artist for artist in (*axes.lines, *axes.patches)}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda x: x + DAY * 100 / 365, r"The trend rises by (9[5-9]|10[0-5])\S* per year\."),
        (lambda x: x - 40 * (DAY >= 365), r"The level fell by (39|40)\S* on 2024-01-01\."),
        (lambda x: x * (abs(DAY - 105) > 15), "episode from 2023-04-01 to 2023-05-01, .* lower"),
        (lambda x: x * (DAY < 700), "The level fell by .* on 2024-12-01; it may well come back"),
        (lambda x: x + 60 * ((DAY % 7 == 3) & (DAY > 600)), "changed its shape around 2024-08-"),
        (lambda x: x + 99 * np.isin(DAY, [50, 300]), "Set aside 2 rows"),
        (lambda x: x, r"peak on Sun\.$"),
    ],
    ids=["trend", "shift", "episode", "outage", "pattern", "outliers", "nothing"],
)
def test_the_summary_says_what_was_found(change, said):
    summary = periodfit.fit(shop(change)).summary()
    assert re.search(said, summary), summary


def test_a_search_that_was_cut_short_says_so(hourly):
    timeline = read_series(hourly, ReadOptions()).timeline
    assert "limit of rounds" in beside_cycles(Findings(converged=False), timeline)


def test_the_plot_marks_changes_and_outliers_on_the_fitted_past():
    data = shop(lambda x: x * (abs(DAY - 105) > 15) + 40 * (DAY >= 365) + 99 * (DAY == 300))
    whole, close_up = map(drawn, periodfit.fit(data).plot().axes)
    assert f"{num2date(whole['shift'].get_xdata()[0]):%F}" == "2024-01-01" and "episode, left out" in whole
    assert list(whole["set aside"].get_ydata()) == [data.value[300]]
    assert np.abs(close_up["fitted"].get_ydata() - close_up["observed"].get_ydata()).mean() < 2.5


@pytest.mark.parametrize("options", [{}, {"resample": "1w", "aggregate": "sum"}, {"model": "naive"}])
def test_the_rows_after_train_until_are_drawn(options):
    data = shop(lambda x: x)
    fitted = periodfit.fit(data, train_until="2024-06-30", **options)
    rows = periodfit.read(data, **{name: value for name, value in options.items() if name != "model"})
    actual = drawn(fitted.plot(horizon=10).axes[0])["actual"].get_ydata()
    assert list(actual) == list(rows.value[rows.time.isin(fitted.forecast(horizon=10).time)])


def test_a_saved_model_draws_the_rows_that_it_keeps(hourly, tmp_path):
    periodfit.fit(hourly, timezone="Europe/Paris").save(tmp_path / "m.json")
    observed = drawn(periodfit.load(tmp_path / "m.json").plot().axes[0])["observed"]
    np.testing.assert_allclose(observed.get_ydata(), hourly.value)
    assert f"{num2date(observed.get_xdata()[0] + 1e-6):%F %R}" == "2023-12-31 23:00"
